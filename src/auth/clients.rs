//! OAuth clients as a tenant file lists them.

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Claims, is_loopback};
use crate::{
    document::At,
    is_default,
    source::{Secret, Secrets},
};

/// The issuer of service agents, whose subject is their client id.
pub const SERVICE_ISSUER: &str = "errand:service";
/// Stands as the issuer of an API key that runs a program in the console.
pub const CONSOLE_ISSUER: &str = "errand:console";
/// How the ids of clients that registered themselves begin.
pub const DYNAMIC_PREFIX: &str = "dcr_";
/// Schemes that a browser would run or open itself, or hand to something that is no OAuth client.
const NOT_APPS: [&str; 14] = [
    "javascript",
    "data",
    "vbscript",
    "file",
    "blob",
    "about",
    "filesystem",
    "view-source",
    "ftp",
    "ws",
    "wss",
    "mailto",
    "tel",
    "intent",
];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ClientSpec {
    /// Shown to users. By default, its id.
    #[serde(skip_serializing_if = "is_default")]
    pub name: Option<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub redirect_uris: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    pub secret: Option<Secret>,
    /// Lets it get a token as itself, with client credentials.
    #[serde(skip_serializing_if = "is_default")]
    pub service: Option<ServiceSpec>,
}

/// A service agent, as roles see it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct ServiceSpec {
    #[serde(skip_serializing_if = "is_default")]
    pub groups: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    #[schema(value_type = Object, required = false)]
    pub claims: Claims,
    #[serde(skip_serializing_if = "is_default")]
    pub read_only: bool,
}

impl ClientSpec {
    pub fn check(&self, id: &str, secrets: &Secrets) -> Result<()> {
        let is_plain = id.bytes().all(|it| it.is_ascii_alphanumeric() || b"-_.".contains(&it));
        ensure!(
            is_plain && (1..=64).contains(&id.len()) && !id.starts_with(DYNAMIC_PREFIX),
            "a client's id is 1 to 64 letters, digits, `-`, `_` or `.`, and does not start with `{DYNAMIC_PREFIX}`"
        );
        for (number, uri) in self.redirect_uris.iter().enumerate() {
            check_redirect_uri(uri).at(format_args!("redirect_uris[{number}]"))?;
        }
        ensure!(self.service.is_some() || !self.redirect_uris.is_empty(), "give `redirect_uris`, or `service: {{}}`");
        match &self.secret {
            Some(secret) => {
                ensure!(secret.reveal(secrets)?.len() >= 16, "a client's `secret` needs 16 characters or more")
            }
            None => ensure!(self.service.is_none(), "a `service` needs a `secret`"),
        }
        Ok(())
    }
}

/// https, http on the user's own machine, or an app's own scheme (RFC 8252).
pub fn check_redirect_uri(uri: &str) -> Result<Url> {
    let url = Url::parse(uri).ok().filter(|url| {
        uri.len() <= 2000 && url.fragment().is_none() && url.username().is_empty() && url.password().is_none()
    });
    let url = url.filter(|url| !NOT_APPS.contains(&url.scheme()) && (url.scheme() != "http" || is_loopback(url)));
    // A scheme such as `microsoft-edge:https://…` only opens a web address, which the consent page would not show.
    let wraps_web = |url: &Url| {
        ["http", "browser", "chrome", "edge", "firefox", "opera", "safari", "brave"]
            .iter()
            .any(|it| url.scheme().contains(it))
            || percent_encoding::percent_decode_str(&url[url::Position::BeforeUsername..])
                .decode_utf8_lossy()
                .contains("://")
    };
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https") || !wraps_web(url));
    url.ok_or_else(|| {
        anyhow::anyhow!(
            "a redirect URI is https, http on loopback, or an app's own scheme, and has no fragment or user name"
        )
    })
}

pub(super) fn check_issuer_name(name: &str) -> Result<()> {
    ensure!(![SERVICE_ISSUER, CONSOLE_ISSUER].contains(&name), "that name is kept for service agents and the console");
    Ok(())
}
