//! Errand as an ordinary OpenID Connect client of a company's provider.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, ensure};
use http::{HeaderValue, header};
use jiff::Timestamp;
use moka::future::Cache;
use openidconnect::{
    ClientId, Nonce,
    core::{CoreClientAuthMethod, CoreIdToken, CoreIdTokenVerifier, CoreProviderMetadata},
};
use url::Url;

use super::{Authorization, Claims, Login, OAuthClient, Tokens, check_trusted_transport};
use crate::{
    egress::{self, Egress},
    principal,
};

const LARGEST_DOCUMENT: usize = 1 << 20;
const METADATA_KEPT: Duration = Duration::from_secs(300);
const USUAL_SCOPES: [&str; 4] = ["profile", "email", "groups", "offline_access"];

/// A login, with what its provider publishes.
pub struct Provider {
    login: Arc<Login>,
    metadata: Arc<CoreProviderMetadata>,
    providers: Providers,
    pub client: OAuthClient,
}

/// Providers' metadata and keys, shared by the tenants of a process.
#[derive(Clone)]
pub struct Providers {
    egress: Egress,
    known: Cache<Url, Arc<CoreProviderMetadata>>,
}

impl Providers {
    pub fn new(egress: Egress) -> Self {
        Self { egress, known: Cache::builder().max_capacity(10_000).time_to_live(METADATA_KEPT).build() }
    }

    pub async fn of(&self, login: &Arc<Login>) -> Result<Provider> {
        let metadata = self.known.try_get_with_by_ref(&login.discovery_url, self.fetch(&login.discovery_url)).await;
        let metadata = metadata.map_err(|error| anyhow!("{error:#}"))?;
        let (issuer, wanted) = (metadata.issuer().as_str(), &login.spec.issuer);
        ensure!(issuer == wanted, "the provider calls itself {issuer}, and the login's `issuer` is {wanted}");
        let token_url = metadata.token_endpoint().context("the provider has no token endpoint")?.url().clone();
        [&token_url, metadata.authorization_endpoint().url()].into_iter().try_for_each(check_trusted_transport)?;
        let methods = metadata.token_endpoint_auth_methods_supported();
        let in_body = methods.is_some_and(|it| !it.contains(&CoreClientAuthMethod::ClientSecretBasic));
        let client = OAuthClient { token_url, id: login.spec.client_id.clone(), secret: login.secret.clone(), in_body };
        Ok(Provider { login: login.clone(), metadata, providers: self.clone(), client })
    }

    async fn fetch(&self, url: &Url) -> Result<Arc<CoreProviderMetadata>> {
        let metadata: CoreProviderMetadata = self.egress.json(egress::get(url)?, LARGEST_DOCUMENT).await?;
        check_trusted_transport(metadata.jwks_uri().url())?;
        let keys = self.egress.json(egress::get(metadata.jwks_uri().url())?, LARGEST_DOCUMENT).await?;
        Ok(metadata.set_jwks(keys).into())
    }
}

impl Provider {
    /// Where to send the browser. `offline` asks for a refresh token.
    pub fn authorization_url(&self, request: &Authorization, offline: bool) -> Url {
        let spec = &self.login.spec;
        let is_listed =
            |scope: &&str| self.metadata.scopes_supported().into_iter().flatten().any(|it| it.as_str() == *scope);
        let mut scopes: Vec<&str> = match &spec.scopes {
            Some(own) => own.iter().map(String::as_str).collect(),
            None => USUAL_SCOPES.into_iter().filter(is_listed).collect(),
        };
        scopes.retain(|scope| *scope != "openid" && (offline || *scope != "offline_access"));
        let mut parameters = BTreeMap::from([("nonce", request.nonce.as_str())]);
        // OpenID Connect Core, section 11: without this, a provider may ignore `offline_access`.
        parameters.extend(scopes.contains(&"offline_access").then_some(("prompt", "consent")));
        parameters.extend(spec.parameters.iter().map(|(name, value)| (name.as_str(), value.as_str())));
        // Google's way to ask for a refresh token, of which it keeps only so many for each user.
        parameters.retain(|name, value| {
            offline || !matches!((*name, *value), ("access_type", "offline") | ("prompt", "consent"))
        });
        let scope = [&["openid"], &scopes[..]].concat().join(" ");
        parameters.insert("scope", &scope);
        request.url(self.metadata.authorization_endpoint().url(), &spec.client_id, parameters)
    }

    /// Whether these tokens bring or lead to any claims.
    pub fn can_identify(&self, tokens: &Tokens) -> bool {
        tokens.id_token.is_some()
            || (self.metadata.userinfo_endpoint().is_some() && self.login.spec.userinfo != Some(false))
    }

    /// What the provider says of the user whom these tokens are for. A sign-in has a `nonce`. A renewal has none, and
    /// need not bring an ID token.
    pub async fn identify(&self, tokens: &Tokens, nonce: Option<&str>, now: Timestamp) -> Result<Claims> {
        let mut claims = Claims::new();
        ensure!(tokens.id_token.is_some() || nonce.is_none(), "the provider gave no ID token");
        if let Some(token) = &tokens.id_token {
            if self.verify(token, nonce, now).is_err() {
                // It may have a new key.
                self.providers.known.invalidate(&self.login.discovery_url).await;
                self.providers.of(&self.login).await?.verify(token, nonce, now).context("the ID token is not valid")?;
            }
            claims = jsonwebtoken::dangerous::insecure_decode::<Claims>(token)?.claims;
        }
        if let Some(url) = self.metadata.userinfo_endpoint().filter(|_| self.login.spec.userinfo != Some(false)) {
            check_trusted_transport(url.url())?;
            let mut request = egress::get(url.url())?;
            request
                .headers_mut()
                .insert(header::AUTHORIZATION, HeaderValue::try_from(format!("Bearer {}", tokens.access))?);
            let more: Claims = self.providers.egress.json(request, LARGEST_DOCUMENT).await?;
            ensure!(claims.is_empty() || claims.get("sub") == more.get("sub"), "userinfo describes another user");
            claims = more.into_iter().chain(claims).collect();
        }
        let earlier = tokens.identity.as_ref().and_then(|(claims, _)| claims.get("sub"));
        ensure!(
            claims.get("sub").is_some_and(|it| earlier.is_none_or(|was| was == it)),
            "the provider did not confirm the user"
        );
        // The company of a subject does not change, and userinfo need not repeat it.
        if let (None, Some(name), Some((earlier, _))) =
            (&tokens.id_token, &self.login.spec.tenant_claim, &tokens.identity)
            && let Some(value) =
                principal::claim(earlier, &name.name).filter(|_| principal::claim(&claims, &name.name).is_none())
        {
            claims.insert(name.name.clone(), value.clone());
        }
        claims.retain(|name, _| !crate::principal::TOKEN_CLAIMS.contains(&name.as_str()));
        Ok(claims)
    }

    fn verify(&self, token: &str, nonce: Option<&str>, now: Timestamp) -> Result<()> {
        let client = ClientId::new(self.client.id.clone());
        let token: CoreIdToken = token.parse()?;
        // With no secret, the library takes only public-key algorithms. It leaves `azp` to its caller.
        let verifier = CoreIdTokenVerifier::new_public_client(
            client.clone(),
            self.metadata.issuer().clone(),
            self.metadata.jwks().clone(),
        )
        .allow_any_alg()
        .set_other_audience_verifier_fn(|_| true)
        .set_time_fn(move || (std::time::UNIX_EPOCH + now.as_duration().unsigned_abs()).into());
        let is_ours = |given: Option<&Nonce>| match nonce {
            Some(nonce) if given.is_none_or(|it| it.secret() != nonce) => Err("it is for another sign-in".to_owned()),
            _ => Ok(()),
        };
        let claims = token.claims(&verifier, is_ours)?;
        let is_for_us = claims.authorized_party().map_or(claims.audiences().len() == 1, |party| *party == client);
        is_for_us.then_some(()).context("it was issued to another client")
    }
}
