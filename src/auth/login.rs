//! Where a tenant's users sign in, and how the claims from there make a user.

use std::{collections::BTreeMap, num::NonZeroU16, time::Duration};

use anyhow::{Context, Result, ensure};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;

use super::{AssertionSpec, Authorization, Claims, TenantClaim, Tokens, check_trusted_transport, metadata_urls};
use crate::{
    document::At,
    is_default,
    principal::Principal,
    source::{Secret, Secrets},
    text::hash_of,
};

/// The OpenID provider at which users sign in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(deny_unknown_fields)]
pub struct LoginSpec {
    pub issuer: String,
    /// In place of OpenID Connect and its `client_id`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub assertion: Option<AssertionSpec>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub client_id: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub client_secret: Option<Secret>,
    /// By default, found from the issuer.
    #[serde(default, skip_serializing_if = "is_default")]
    pub discovery_url: Option<Url>,
    /// By default, those of `profile`, `email`, `groups` and `offline_access` that the provider lists.
    #[serde(default, skip_serializing_if = "is_default")]
    pub scopes: Option<Vec<String>>,
    /// Added to the authorization request.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parameters: BTreeMap<String, String>,
    /// By default, `groups`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub groups_claim: Option<String>,
    /// Members of these groups administer the tenant in the console.
    #[serde(default, skip_serializing_if = "is_default")]
    pub admin_groups: Vec<String>,
    /// Needed where the provider also signs in people of other companies.
    #[serde(default, skip_serializing_if = "is_default")]
    pub tenant_claim: Option<TenantClaim>,
    /// Whether to add the claims from the provider's userinfo endpoint. By default, yes.
    #[serde(default, skip_serializing_if = "is_default")]
    pub userinfo: Option<bool>,
    /// A change at the provider counts here within this time. By default, 15.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schema(value_type = Option<u16>, minimum = 1, maximum = 65535)]
    pub renew_minutes: Option<NonZeroU16>,
    /// How long a sign-in counts if there is no refresh token with which to ask again. By default, 8.
    #[serde(default, skip_serializing_if = "is_default")]
    #[schema(value_type = Option<u16>, minimum = 1, maximum = 65535)]
    pub unrenewed_hours: Option<NonZeroU16>,
}

pub struct Login {
    pub spec: LoginSpec,
    pub(super) secret: Option<String>,
    pub(super) discovery_url: Url,
}

impl LoginSpec {
    pub fn discovery_url(&self) -> Result<Url> {
        if let Some(assertion) = &self.assertion {
            return Ok(assertion.url.clone());
        }
        let usual =
            || metadata_urls(&self.issuer).map(|[.., openid]| openid).context("this must be a URL").at("issuer");
        self.discovery_url.clone().map_or_else(usual, Ok)
    }
}

impl Login {
    pub fn new(spec: &LoginSpec, secrets: &Secrets) -> Result<Self> {
        let discovery_url = spec.discovery_url()?;
        check_trusted_transport(&discovery_url)?;
        ensure!(spec.client_id.is_empty() == spec.assertion.is_some(), "give one of `client_id` and `assertion`");
        super::clients::check_issuer_name(&spec.issuer)?;
        spec.assertion.iter().try_for_each(|it| it.verifier(&spec.issuer, "errand").map(drop)).at("assertion")?;
        Authorization::check_parameters(&spec.parameters).at("parameters")?;
        let secret = spec.client_secret.as_ref().map(|it| it.reveal(secrets).map(str::to_owned)).transpose()?;
        Ok(Self { spec: spec.clone(), secret, discovery_url })
    }

    /// Changes with the place to which the provider's tokens would be sent.
    pub fn binding(&self) -> String {
        hash_of(&[&self.spec.issuer, &self.spec.client_id, self.discovery_url.as_str()])
    }

    pub fn renew_within(&self) -> Duration {
        Duration::from_secs(60 * u64::from(self.spec.renew_minutes.map_or(15, NonZeroU16::get)))
    }

    /// When what the provider last said of a user stops counting.
    pub fn good_until(&self, tokens: &Tokens) -> Timestamp {
        let life = if tokens.refresh.is_some() {
            self.renew_within()
        } else {
            Duration::from_secs(3600 * u64::from(self.spec.unrenewed_hours.map_or(8, NonZeroU16::get)))
        };
        tokens.identity.as_ref().map_or(Timestamp::UNIX_EPOCH, |(_, confirmed)| *confirmed + life)
    }

    /// Gives `None` for a person of another company.
    pub fn user(&self, claims: &Claims) -> Option<Principal> {
        let belongs = self.spec.tenant_claim.as_ref().is_none_or(|it| it.holds(claims));
        let user = Principal::from_claims(
            claims.clone(),
            self.spec.groups_claim.as_deref().unwrap_or(crate::principal::GROUPS_CLAIM),
        )?;
        let is_admin = user.groups.iter().any(|it| self.spec.admin_groups.contains(it));
        belongs.then(|| Principal {
            is_admin,
            issuer: self.spec.issuer.clone(),
            scopes: Vec::new(),
            client: None,
            ..user
        })
    }
}
