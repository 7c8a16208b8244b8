//! Reads the file in which an MCP host lists its servers: `.mcp.json`, or `mcp.json` in `.cursor` or `.vscode`.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{TenantFile, TenantSpec, file::expand};
use crate::{
    document,
    source::{Secret, SourceSpec},
};

/// Set for each child, so that one which starts Errand again in some roundabout way does not go on for ever.
pub const NESTED: &str = "ERRAND_NESTED";
/// What the official clients pass on to a child, besides PATH.
const INHERITED: [&str; 5] = ["HOME", "LOGNAME", "SHELL", "TERM", "USER"];

/// Hosts add keys of their own, which are ignored.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Entry {
    r#type: String,
    command: Option<String>,
    args: Vec<String>,
    env: BTreeMap<String, Value>,
    env_file: Option<String>,
    cwd: Option<PathBuf>,
    url: Option<url::Url>,
    headers: BTreeMap<String, String>,
}

impl Entry {
    fn source(self, project: &std::path::Path) -> Result<SourceSpec> {
        ensure!(self.r#type != "sse", "the old SSE transport is not supported. Use its streamable HTTP address");
        ensure!(self.env_file.is_none(), "`envFile` is not supported. Put its variables in `env`");
        let secret = |(name, value): (String, String)| (name, Secret::Inline(value.into()));
        let Some(command) = self.command else {
            let mcp = Some(self.url.context("it has no `command` or `url`")?);
            return Ok(SourceSpec {
                mcp,
                headers: self.headers.into_iter().map(secret).collect(),
                ..SourceSpec::default()
            });
        };
        if std::path::Path::new(&command).file_stem().is_some_and(|it| it == "errand") {
            bail!("it is Errand itself");
        }
        let inherited = INHERITED.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?)));
        let own = self.env.into_iter().filter(|(_, it)| !it.is_null());
        let own = own.map(|(name, it)| (name, it.as_str().map_or_else(|| it.to_string(), str::to_owned)));
        Ok(SourceSpec {
            command: Some(command),
            args: self.args,
            env: inherited.chain(own).chain([(NESTED.into(), "1".into())]).map(secret).collect(),
            cwd: Some(project.join(self.cwd.unwrap_or_default())),
            ..SourceSpec::default()
        })
    }
}

impl TenantFile {
    /// Gives `None` for any other kind of file. An entry that cannot be used is left out, with a warning.
    pub fn host_spec(&self, warnings: &mut Vec<String>) -> Result<Option<TenantSpec>> {
        let parsed = jsonc_parser::parse_to_serde_value::<Value>(&self.text, &Default::default());
        let is_named_so = self.path.to_string_lossy().ends_with("mcp.json");
        let file = match parsed {
            Err(error) if is_named_so => {
                let cause = document::likely_cause(&self.text).filter(|it| !it.contains("`//`")).unwrap_or_default();
                return Err(self.locate(anyhow!("{error}{cause}")));
            }
            parsed => parsed.unwrap_or_default(),
        };
        let Some(entries) = ["mcpServers", "servers"].iter().find_map(|key| file[key].as_object()) else {
            ensure!(
                !is_named_so || file.get("sources").is_some(),
                "{}: it has no `mcpServers` or `servers`",
                self.path.display()
            );
            return Ok(None);
        };
        let mut project = std::path::absolute(&self.path)?;
        project.pop();
        if project.ends_with(".vscode") || project.ends_with(".cursor") {
            project.pop();
        }
        let variable = |name: &str| match name {
            "workspaceFolder" => Some(project.display().to_string()),
            "workspaceFolderBasename" => Some(project.file_name()?.to_string_lossy().into_owned()),
            "userHome" => std::env::var("HOME").ok(),
            "pathSeparator" | "/" => Some("/".into()),
            _ => std::env::var(name.strip_prefix("env:").unwrap_or(name)).ok(),
        };
        let mut spec = TenantSpec::default();
        for (name, entry) in entries.iter().filter(|(_, it)| it["disabled"] != true) {
            let mut entry = entry.clone();
            let read = expand(&mut entry, &variable).and_then(|()| document::typed::<Entry>(entry)?.source(&project));
            match read {
                Ok(source) => drop(spec.sources.insert(name.clone(), source)),
                Err(error) => warnings.push(format!("source `{name}`: it is left out: {error:#}")),
            }
        }
        Ok(Some(spec))
    }
}
