//! Fetches what a source's settings point to, and imports it.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use url::Url;

use super::{
    Environment, Import, Secrets, SourceSpec,
    credential::{Credential, Presented},
    mcp,
    openapi::{self, Origin, bundle},
};
use crate::document::{At, LARGEST_DOCUMENT};

/// The URL, if that is what a source's `openapi` is.
pub fn as_url(location: &str) -> Option<Url> {
    Url::parse(location).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// `folder` is where paths start. Without one, as for an API caller, no file can be read.
pub async fn import(
    spec: &SourceSpec,
    secrets: &Secrets,
    folder: Option<&Path>,
    environment: &Environment,
) -> Result<Import> {
    spec.check_kind()?;
    let Some(location) = &spec.openapi else {
        ensure!(spec.command.is_none() || folder.is_some(), "only the operator's own files may name a `command`");
        let server = mcp::Server::new(spec, secrets, LARGEST_DOCUMENT, &environment.egress)?;
        return server.import(&Credential::new(spec, secrets, environment)?.present_as_server().await?).await;
    };
    // A document behind the API's own login gets the API's credential. One on another origin does not.
    let remote = as_url(location);
    let api = spec.base_url.as_deref().and_then(as_url).or(remote.clone());
    let headers = Presented::fixed(spec, secrets)?.headers;
    let loader = bundle::Loader { egress: &environment.egress, headers: api.map(|url| (url.origin(), headers)) };
    let imported = async {
        let url = match &remote {
            Some(url) => url.clone(),
            None => bundle::locate(&folder.context("a file cannot be read here: give a URL")?.join(location))?,
        };
        let (document, unread) = loader.load(&url).await?;
        let origin = Origin { url: remote.clone(), server_variables: spec.server_variables.clone() };
        let mut import = tokio::task::spawn_blocking(move || openapi::import(&document, &origin)).await??;
        import.warnings.splice(..0, unread);
        anyhow::Ok(import)
    };
    imported.await.at("openapi")
}
