//! Who is calling.

use serde_json::{Map, Value};

/// They describe the token, not the user.
pub const TOKEN_CLAIMS: [&str; 10] = ["aud", "azp", "exp", "iat", "nbf", "jti", "nonce", "at_hash", "c_hash", "sid"];
/// Where a user's groups are, unless their issuer's settings say.
pub const GROUPS_CLAIM: &str = "groups";

/// A user of one tenant, as a verified token describes them. The user is the pair of issuer and subject.
#[derive(Clone, Debug, Default, serde::Serialize, serde::Deserialize)]
pub struct Principal {
    pub issuer: String,
    pub subject: String,
    pub groups: Vec<String>,
    pub scopes: Vec<String>,
    /// The OAuth client that the user came through.
    pub client: Option<String>,
    pub claims: Map<String, Value>,
    /// Whether the user let their client only read.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub read_only: bool,
    /// Whether their login says that they administer the tenant.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub is_admin: bool,
    /// Where the client was sent its code.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub redirect_host: Option<String>,
    /// The grant behind a token that Errand issued.
    #[serde(default, skip_serializing_if = "crate::is_default")]
    pub grant: Option<uuid::Uuid>,
}

impl Principal {
    /// For people.
    pub fn name(&self) -> &str {
        ["email", "preferred_username", "name"]
            .iter()
            .find_map(|it| self.claims.get(*it)?.as_str())
            .unwrap_or(&self.subject)
    }

    /// Gives `None` without a subject.
    pub fn from_claims(claims: Map<String, Value>, groups_claim: &str) -> Option<Self> {
        let text = |name: &str| claims.get(name)?.as_str().filter(|it| !it.is_empty()).map(str::to_owned);
        let texts = |value: Option<&Value>| match value {
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).map(str::to_owned).collect(),
            Some(Value::String(only)) => vec![only.clone()],
            _ => Vec::new(),
        };
        let scopes: Vec<String> = texts(claims.get("scope").or(claims.get("scp")));
        Some(Self {
            issuer: text("iss").unwrap_or_default(),
            subject: text("sub")?,
            groups: texts(claim(&claims, groups_claim)),
            scopes: scopes.iter().flat_map(|list| list.split_whitespace()).map(str::to_owned).collect(),
            client: ["client_id", "azp", "cid", "appid"].into_iter().find_map(text),
            claims,
            ..Self::default()
        })
    }
}

/// The claim of this exact name, which may be a URL, or else the one at this dotted path.
pub fn claim<'a>(claims: &'a Map<String, Value>, name: &str) -> Option<&'a Value> {
    claims.get(name).or_else(|| {
        let mut steps = name.split('.');
        let first = claims.get(steps.next()?)?;
        steps.try_fold(first, |value, step| value.get(step))
    })
}

pub fn remove_claim(claims: &mut Map<String, Value>, name: &str) {
    if claims.shift_remove(name).is_none()
        && let Some((first, rest)) = name.split_once('.')
        && let Some(Value::Object(inner)) = claims.get_mut(first)
    {
        remove_claim(inner, rest);
    }
}
