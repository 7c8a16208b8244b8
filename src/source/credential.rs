//! What the host adds to a request to prove who is calling, and keeps out of whatever comes back.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderMap, HeaderName, HeaderValue, header};
use memchr::memmem::Finder;

use super::{Auth, Caller, Content, Environment, Secrets, SourceSpec, client_credentials::TokenSource};
use crate::{auth::Signer, document::At};

/// A shorter secret could be an ordinary word in a successful reply, where blanking it would corrupt the data.
const SHORTEST_REDACTED_IN_DATA: usize = 12;
const SHORTEST_REDACTED: usize = 4;

/// A credential as it goes on the wire.
#[derive(Clone, Default)]
pub struct Presented {
    pub headers: HeaderMap,
    pub query: Option<(String, String)>,
    secrets: Vec<Finder<'static>>,
}

pub enum Credential {
    Static(Arc<Presented>),
    ClientCredentials(Box<TokenSource>),
    Signed { base: Presented, signer: Arc<Signer>, audience: String },
}

/// A header or variable such as an API version is no credential, and must not be blanked in replies.
fn names_a_secret(name: &str) -> bool {
    ["auth", "token", "key", "secret", "cookie", "password"].iter().any(|word| name.to_lowercase().contains(word))
}

impl Presented {
    /// Equal for equal credentials of one source.
    pub fn fingerprint(&self) -> Vec<u8> {
        self.headers.get(header::AUTHORIZATION).map(|it| it.as_bytes().to_vec()).unwrap_or_default()
    }

    /// The part of a source's credential that never changes.
    pub fn fixed(spec: &SourceSpec, secrets: &Secrets) -> Result<Self> {
        let mut fixed = Self::default();
        for (name, value) in &spec.headers {
            let added = value.reveal(secrets).and_then(|value| {
                fixed.watch(value.split_whitespace().last().filter(|_| names_a_secret(name)).unwrap_or_default());
                fixed.header(name, value)
            });
            added.at(format_args!("headers.{name}"))?;
        }
        for (_, value) in spec.env.iter().filter(|(name, _)| names_a_secret(name)) {
            fixed.watch(value.reveal(secrets).at("env")?);
        }
        spec.auth.as_ref().map_or(Ok(()), |auth| fixed.add(auth, secrets)).at("auth")?;
        Ok(fixed)
    }

    fn add(&mut self, auth: &Auth, secrets: &Secrets) -> Result<()> {
        match auth {
            Auth::Bearer(token) => self.bearer(token.reveal(secrets)?.trim())?,
            Auth::Header { name, value } => {
                let value = value.reveal(secrets)?;
                self.watch(value.split_whitespace().last().unwrap_or_default());
                self.header(name, value)?;
            }
            Auth::Query { name, value } => {
                let value = value.reveal(secrets)?.trim();
                self.watch(value);
                self.query = Some((name.clone(), value.to_owned()));
            }
            Auth::Basic { username, password } => {
                let password = password.reveal(secrets)?;
                self.watch(password);
                self.basic(username, password)?;
            }
            Auth::ClientCredentials(_) | Auth::SignedJwt { .. } => {}
        }
        Ok(())
    }

    pub fn with_bearer(&self, token: &str) -> Result<Self> {
        let mut presented = self.clone();
        presented.bearer(token).map(|()| presented)
    }

    fn bearer(&mut self, token: &str) -> Result<()> {
        ensure!(!token.is_empty(), "the token is empty");
        self.watch(token);
        self.header(header::AUTHORIZATION.as_str(), &format!("Bearer {token}"))
    }

    pub fn basic(&mut self, username: &str, password: &str) -> Result<()> {
        let encoded = STANDARD.encode(format!("{username}:{password}"));
        self.watch(&encoded);
        self.header(header::AUTHORIZATION.as_str(), &format!("Basic {encoded}"))
    }

    fn header(&mut self, name: &str, value: &str) -> Result<()> {
        let mut value =
            HeaderValue::try_from(value.trim()).ok().context("a header's value cannot hold a line break")?;
        value.set_sensitive(true);
        self.headers
            .insert(HeaderName::try_from(name).ok().with_context(|| format!("`{name}` is no header name"))?, value);
        Ok(())
    }

    /// Notes a secret in each spelling in which an upstream may echo it.
    fn watch(&mut self, secret: &str) {
        let in_json = serde_json::Value::from(secret).to_string();
        let in_json = &in_json[1..in_json.len() - 1];
        let in_url: String = url::form_urlencoded::byte_serialize(secret.as_bytes()).collect();
        for spelling in [in_json, &in_json.replace('/', "\\/"), secret, &in_url] {
            if spelling.len() >= SHORTEST_REDACTED && !self.secrets.iter().any(|it| it.needle() == spelling.as_bytes())
            {
                self.secrets.push(Finder::new(spelling).into_owned());
            }
        }
    }

    /// Blanks the credential wherever an upstream has echoed it. With `even_short`, whatever its length.
    pub fn redact(&self, mut content: Content, even_short: bool) -> Content {
        for secret in self.secrets.iter().filter(|it| even_short || it.needle().len() >= SHORTEST_REDACTED_IN_DATA) {
            let (mut clean, mut copied) = (Vec::new(), 0);
            for at in secret.find_iter(&content.bytes) {
                clean.extend_from_slice(&content.bytes[copied..at]);
                clean.extend_from_slice(b"[redacted]");
                copied = at + secret.needle().len();
            }
            if copied > 0 {
                clean.extend_from_slice(&content.bytes[copied..]);
                content.bytes = clean.into();
            }
        }
        content
    }
}

impl Credential {
    pub fn new(spec: &SourceSpec, secrets: &Secrets, environment: &Environment) -> Result<Self> {
        let base = Presented::fixed(spec, secrets)?;
        Ok(match &spec.auth {
            Some(Auth::ClientCredentials(client)) => {
                Self::ClientCredentials(TokenSource::new(client, base, secrets, environment).at("auth")?.into())
            }
            Some(Auth::SignedJwt { audience }) => {
                let signer =
                    environment.signer.clone().context("`signed_jwt` needs a server, whose key the backend trusts");
                Self::Signed { base, signer: signer.at("auth")?, audience: audience.clone() }
            }
            _ => Self::Static(base.into()),
        })
    }

    /// For importing the source, when no user is calling.
    pub async fn present_as_server(&self) -> Result<Arc<Presented>> {
        match self {
            Self::Static(fixed) => Ok(fixed.clone()),
            Self::ClientCredentials(tokens) => tokens.current().await,
            Self::Signed { base, signer, audience } => base.with_bearer(&signer.as_server(audience)?).map(Arc::new),
        }
    }

    pub async fn present(&self, source: &str, caller: &Caller) -> Result<Arc<Presented>> {
        let Self::Signed { base, signer, audience } = self else { return self.present_as_server().await };
        caller.once_per_run(source, audience, || base.with_bearer(&signer.on_behalf(caller, audience)?))
    }

    /// Takes note that the upstream refused a credential. Gives whether a fresh one may do better.
    pub async fn refused(&self, presented: &Arc<Presented>) -> bool {
        let Self::ClientCredentials(tokens) = self else { return false };
        tokens.discard(presented).await;
        true
    }
}
