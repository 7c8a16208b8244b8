//! A program that calls Rust functions, under a policy: `cargo run --example functions`.

use errand::{Errand, Function, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

#[derive(Deserialize, JsonSchema)]
struct Query {
    /// Such as "Design"
    team: String,
}

#[derive(Serialize, JsonSchema)]
struct Worker {
    name: &'static str,
    team: &'static str,
    salary: u32,
}

async fn list_workers(query: Query) -> Result<Vec<Worker>, String> {
    let all = [("Ada", "Design", 91_000), ("Grace", "Design", 87_000), ("Alan", "Sales", 78_000)];
    let workers = all.into_iter().map(|(name, team, salary)| Worker { name, team, salary });
    Ok(workers.filter(|worker| worker.team == query.team).collect())
}

const POLICY: &str = "
roles:
  staff:
    members: { groups: [staff] }
    grants: [{ functions: [hr.*], hide: [salary] }]
";

#[tokio::main]
async fn main() -> Result<(), errand::Error> {
    let errand = Errand::builder()
        .source("hr", Source::functions([Function::read("list_workers", "Lists a team's workers", list_workers)]))
        .policy(POLICY)
        .user(json!({ "sub": "ada", "groups": ["staff"] }))
        .limit("cpu_ms", 1000)
        .build()
        .await?;

    for tool in errand.tools() {
        println!("The model is given `{}`:\n{}\n", tool.name, tool.description);
    }
    let program = "async () => await codemode.hr.list_workers({ team: 'Design' })";
    println!("{}", errand.call("code", json!({ "code": program })).await);
    Ok(())
}
