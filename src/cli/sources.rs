//! The options with which the local commands name their sources and their user.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::{progress, warn};
use crate::{
    auth::Claims,
    document::{self, Repeats},
    local::{Purpose, Setup},
    principal::Principal,
    source::{Secret, SourceSpec},
    tenant::View,
};

#[derive(clap::Args)]
#[command(next_help_heading = "Sources")]
pub struct Sources {
    /// A tenant file, or an MCP host's .mcp.json
    #[arg(long, value_name = "FILE", conflicts_with = "openapi")]
    config: Option<PathBuf>,
    /// An OpenAPI document, as one flat source
    #[arg(long, value_name = "FILE_OR_URL")]
    openapi: Option<String>,
    /// Replaces the document's server URL, path and all
    #[arg(long, value_name = "URL", requires = "openapi")]
    base_url: Option<String>,
    /// Sent with every call, such as "Authorization: Bearer ..."
    #[arg(long, value_name = "NAME: VALUE", requires = "openapi")]
    header: Vec<String>,
    /// Who is calling, as a JSON file of token claims. Needed if the file has roles
    #[arg(long = "as", value_name = "CLAIMS.json", requires = "config")]
    claims: Option<PathBuf>,
    /// Let programs call functions that write
    #[arg(long)]
    allow_writes: bool,
    /// Offer only these functions, such as 'github.get_*'
    #[arg(long, value_name = "PATTERN", value_delimiter = ',', conflicts_with = "claims")]
    allow: Vec<String>,
    /// Set a limit, such as answer_ms=120000
    #[arg(long, value_name = "LIMIT=N", value_delimiter = ',', value_parser = crate::limits::setting)]
    limit: Vec<(String, u64)>,
}

impl Sources {
    /// With `forgives`, a file's source that fails is left out.
    pub async fn open(&self, purpose: Purpose, forgives: bool) -> Result<(View, Arc<Principal>)> {
        let claims = self.claims()?;
        let mut setup = Setup {
            file: self.config.clone(),
            purpose,
            allow: self.allow.clone(),
            forgives: forgives && self.config.is_some(),
            has_users: claims.is_some(),
            ..Setup::default()
        };
        setup.added.limits.extend(self.limit.clone());
        setup.added.sources.extend(self.named_source()?.map(|it| ("api".to_owned(), it)));
        let local = progress("Reading the sources", setup.open()).await.map_err(|error| {
            // The place would name a file that the user never wrote.
            match (error.downcast::<document::Misplaced>(), &self.openapi) {
                (Ok(fault), Some(name)) if fault.place.starts_with("sources") => {
                    anyhow::anyhow!("{name}: {}", fault.message)
                }
                (Ok(fault), _) => anyhow::anyhow!(fault.message),
                (Err(other), _) => other,
            }
        })?;
        local.warnings.iter().for_each(warn);
        ensure!(
            claims.is_some() || !local.needs_user(),
            "the file has roles, so say who is calling with --as CLAIMS.json"
        );
        let why = "this function writes: start Errand with --allow-writes to permit that";
        let user = local.user(claims, (purpose == Purpose::Call && !self.allow_writes).then_some(why));
        user.with_context(|| self.claims.clone().unwrap_or_default().display().to_string())
    }

    fn named_source(&self) -> Result<Option<SourceSpec>> {
        let (openapi, base_url) = (self.openapi.clone(), self.base_url.clone());
        let mut source = SourceSpec { openapi, base_url, flat: true, ..SourceSpec::default() };
        for header in &self.header {
            let (name, value) = header.split_once(':').context("--header takes \"Name: value\"")?;
            source.headers.insert(name.trim().to_owned(), Secret::Inline(value.into()));
        }
        Ok(self.openapi.is_some().then_some(source))
    }

    fn claims(&self) -> Result<Option<Claims>> {
        let Some(path) = &self.claims else { return Ok(None) };
        let read = || match document::parse(document::text(&std::fs::read(path)?)?, Repeats::Refuse)? {
            Value::Object(claims) => Ok(Some(claims)),
            _ => anyhow::bail!("expected an object of claims"),
        };
        read().with_context(|| path.display().to_string())
    }
}
