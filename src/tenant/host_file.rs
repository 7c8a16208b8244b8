//! Reads the file in which an MCP host lists its servers: `.mcp.json`, or `mcp.json` in `.cursor` or `.vscode`.

use std::{collections::BTreeMap, path::PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::{LeftOut, TenantFile, TenantSpec, file::expand, spec::check_source_name};
use crate::{
    catalog::identifier,
    document,
    source::{Secret, SourceSpec},
};

pub const IS_ERRAND: &str = "it is Errand itself";
const KEYS: [&str; 8] = ["type", "command", "args", "env", "envFile", "cwd", "url", "headers"];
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
            bail!(IS_ERRAND);
        }
        let inherited = INHERITED.iter().filter_map(|name| Some((name.to_string(), std::env::var(name).ok()?)));
        let own = self.env.into_iter().filter(|(_, it)| !it.is_null());
        let own = own.map(|(name, it)| (name, it.as_str().map_or_else(|| it.to_string(), str::to_owned)));
        Ok(SourceSpec {
            command: Some(command),
            args: self.args,
            env: inherited.chain(own).map(secret).collect(),
            cwd: Some(project.join(self.cwd.unwrap_or_default())),
            ..SourceSpec::default()
        })
    }
}

impl TenantFile {
    /// Gives `None` for any other kind of file. An entry that cannot be used is added to `left_out`.
    pub fn host_spec(&self, left_out: &mut Vec<LeftOut>) -> Result<Option<TenantSpec>> {
        let parsed = jsonc_parser::parse_to_serde_value::<Value>(&self.text, &Default::default());
        let is_named_so = self.path.to_string_lossy().ends_with("mcp.json");
        let file = match parsed {
            Err(error) if is_named_so => {
                let cause = document::likely_cause(&self.text).filter(|it| !it.contains("`//`")).unwrap_or_default();
                return Err(self.locate(anyhow!("{error}{cause}")));
            }
            parsed => parsed.unwrap_or_default(),
        };
        let lists: Vec<_> = ["mcpServers", "servers"].iter().filter_map(|key| file[key].as_object()).collect();
        if lists.is_empty() {
            ensure!(
                !is_named_so || file.get("sources").is_some(),
                "{}: it has no `mcpServers` or `servers`",
                self.path.display()
            );
            return Ok(None);
        }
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
        for (name, entry) in lists.into_iter().flatten() {
            let read = || {
                check_source_name(name)?;
                ensure!(
                    spec.sources.keys().all(|it| identifier(it) != identifier(name)),
                    "another has nearly that name"
                );
                let mut entry: Value = KEYS.iter().filter_map(|key| Some((*key, entry.get(key)?.clone()))).collect();
                ensure!(!entry.to_string().contains("${input:"), "`${{input:...}}` is not supported. Use a variable");
                expand(&mut entry, &variable)?;
                document::typed::<Entry>(entry).map_err(without_values)?.source(&project)
            };
            match (entry["disabled"] != true).then(read) {
                Some(Ok(source)) => drop(spec.sources.insert(name.clone(), source)),
                Some(Err(error)) => left_out.push(LeftOut { name: name.clone(), why: Some(format!("{error:#}")) }),
                None => left_out.push(LeftOut { name: name.clone(), why: None }),
            }
        }
        Ok(Some(spec))
    }
}

/// A parser quotes the value that it refuses, which may be a secret.
fn without_values(error: anyhow::Error) -> anyhow::Error {
    let quoted = regex::Regex::new(r#"(?s):? ".*""#).expect("it is valid");
    anyhow!("{}", quoted.replace(&error.to_string(), ""))
}
