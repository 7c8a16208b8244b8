//! Fetches what a source's settings point to, and imports it.

use std::path::Path;

use anyhow::{Context, Result, anyhow, ensure};
use serde_json::Value;
use url::Url;

use super::{
    Attempt, Environment, Import, Secrets, SourceSpec, Wallet,
    credential::{Credential, Presented},
    mcp,
    openapi::{self, Origin, bundle},
};
use crate::document::{At, LARGEST_DOCUMENT};

/// The URL, if that is what a source's `openapi` is.
pub fn as_url(location: &str) -> Option<Url> {
    Url::parse(location).ok().filter(|url| matches!(url.scheme(), "http" | "https"))
}

/// `folder` is where paths start. Without one, as for an API caller, no file can be read. `lister` is the
/// wallet of the source's `list_as`.
pub async fn import(
    name: &str,
    spec: &SourceSpec,
    secrets: &Secrets,
    folder: Option<&Path>,
    lister: Option<&dyn Wallet>,
    environment: &Environment,
) -> Result<Import> {
    if let Some(native) = &spec.native {
        return native.import();
    }
    spec.check_kind()?;
    let Some(location) = &spec.openapi else {
        ensure!(spec.command.is_none() || folder.is_some(), "only the operator's own files may name a `command`");
        let server = mcp::Server::new(spec, secrets, LARGEST_DOCUMENT, &environment.egress)?;
        return match (Credential::new(name, spec, None, secrets, environment)?, lister) {
            (Credential::Personal(personal), Some(wallet)) => {
                let token =
                    wallet.token(&personal, None).await.map_err(|error| anyhow!(error.message)).at("list_as")?;
                server.import(&personal.present(&token)?.into()).await
            }
            // The source has to be saved before anyone can connect to it.
            (Credential::Personal(_), None) => match server.import(&Presented::fixed(spec, secrets)?.into()).await {
                Err(error) if error.downcast_ref().is_some_and(Attempt::is_unauthorized) => {
                    let warning = "it lists its tools only to a user, so it has none yet. Connect your account, then set `list_as` to your subject";
                    Ok(Import { warnings: vec![warning.into()], ..Import::default() })
                }
                imported => imported,
            },
            (credential, _) => server.import(&credential.present_as_server().await?).await,
        };
    };
    // A document behind the API's own login gets the API's credential. One on another origin does not.
    let remote = as_url(location);
    let api = spec.base_url.as_deref().and_then(as_url).or(remote.clone());
    let headers = Presented::fixed(spec, secrets)?.headers;
    let loader = bundle::Loader { egress: &environment.egress, headers: api.map(|url| (url.origin(), headers)) };
    let imported = async {
        let url = match &remote {
            Some(url) => url.clone(),
            None => bundle::locate(
                &folder
                    .context("a file cannot be read here: give a URL, or send the document with `errand apply`")?
                    .join(location),
            )?,
        };
        import_bundled(loader.load(&url).await?, remote.clone(), spec).await
    };
    imported.await.at("openapi")
}

/// Imports a document that was sent to us in place of the one that `openapi` names.
pub async fn uploaded(spec: &SourceSpec, document: Value, environment: &Environment) -> Result<Import> {
    spec.check_kind()?;
    ensure!(spec.openapi.is_some(), "a document was sent for a source that has no `openapi`");
    let loader = bundle::Loader { egress: &environment.egress, headers: None };
    async { import_bundled(loader.bundle(document, None).await?, None, spec).await }.await.at("openapi")
}

async fn import_bundled(
    (document, unread): (Value, Vec<String>),
    url: Option<Url>,
    spec: &SourceSpec,
) -> Result<Import> {
    let origin = Origin { url, server_variables: spec.server_variables.clone() };
    let mut import = tokio::task::spawn_blocking(move || openapi::import(&document, &origin)).await??;
    import.warnings.splice(..0, unread);
    Ok(import)
}
