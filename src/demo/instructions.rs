//! What `errand demo` prints.

use serde_json::json;

use super::Demo;

pub fn text(Demo { mcp_url: url, admin_url, admin_token, tokens }: &Demo) -> String {
    let listed: String = tokens.iter().map(|(role, token)| format!("  {role:8}  {token}\n")).collect();
    let token = &tokens["manager"];
    let headers = json!({ "Authorization": format!("Bearer {token}") });
    let cursor = json!({ "mcpServers": { "errand": { "url": url, "headers": headers } } });
    let vs_code = json!({ "name": "errand", "type": "http", "url": url, "headers": headers });
    format!(
        "The Errand demo is running at {url}

Tokens of the sample users, valid for 30 days:
{listed}
To connect as the manager:

Claude Code
  claude mcp add --transport http errand {url} --header \"Authorization: Bearer {token}\"

Codex
  export ERRAND_TOKEN={token}
  codex mcp add errand --url {url} --bearer-token-env-var ERRAND_TOKEN

Cursor, in ~/.cursor/mcp.json
  {cursor}

VS Code
  code --add-mcp '{vs_code}'

Then ask: \"Which of my team's launches in the next 30 days need attention?\"

To see what the agent did:
  curl -H \"Authorization: Bearer {admin_token}\" {admin_url}/tenants/demo/runs

Press Ctrl-C to stop."
    )
}
