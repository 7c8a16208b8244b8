//! An issuer's public keys, and how they are kept fresh.

use std::{
    sync::{Arc, RwLock},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use http::HeaderMap;
use jiff::Timestamp;
use jsonwebtoken::{DecodingKey, Header, jwk::Jwk};
use moka::sync::Cache;
use serde_json::Value;
use url::{Host, Url};

use crate::{clock::Clock, egress::Egress};

/// A key that the issuer has withdrawn stops working within this time.
const REFRESH_AFTER: Duration = Duration::from_secs(300);
/// Unknown key ids are free to make up, so they cause at most one fetch in this time.
const LEAST_BETWEEN_FETCHES: Duration = Duration::from_secs(10);
/// How long the last keys serve while the issuer cannot be reached.
const USABLE_FOR: Duration = Duration::from_secs(3600);
const FETCH_TIMEOUT: Duration = Duration::from_secs(5);
const MOST_TOKEN_BYTES: u64 = 16 << 20;
const LARGEST_DOCUMENT: usize = 1 << 20;

pub struct Key {
    id: Option<String>,
    algorithm: Option<Value>,
    pub public: DecodingKey,
}

#[derive(Clone, Default)]
pub struct KeySet(Arc<[Key]>);

impl KeySet {
    /// Keys that are not for signatures, are symmetric, or are of a kind that we do not know are passed over.
    pub fn parse(jwks: &Value) -> Result<Self> {
        let key = |jwk: &Value| {
            let is_usable = jwk.get("use").is_none_or(|it| it == "sig") && jwk["kty"] != "oct";
            let public =
                DecodingKey::from_jwk(&serde_json::from_value::<Jwk>(jwk.clone()).ok().filter(|_| is_usable)?).ok()?;
            Some(Key { id: jwk["kid"].as_str().map(str::to_owned), algorithm: jwk.get("alg").cloned(), public })
        };
        let keys: Arc<[Key]> =
            jwks["keys"].as_array().context("a JWKS needs a list `keys`")?.iter().filter_map(key).collect();
        ensure!(!keys.is_empty(), "the JWKS has no public signing key");
        Ok(Self(keys))
    }

    /// The keys that could have signed a token with this header.
    pub fn candidates(&self, header: &Header) -> impl Iterator<Item = &Key> {
        self.0.iter().filter(|key| {
            (key.id.is_none() || header.kid.is_none() || key.id == header.kid)
                && key.public.family().algorithms().contains(&header.alg)
                && key.algorithm.as_ref().is_none_or(|it| serde_json::to_value(header.alg).is_ok_and(|alg| alg == *it))
        })
    }
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Location {
    Url(Url),
    /// The issuer's identifier.
    Discovery(String),
}

/// The remote key sets of a process, so that tenants of one issuer, and a tenant's revisions, share theirs.
#[derive(Clone)]
pub struct KeyCache {
    egress: Egress,
    pub clock: Clock,
    sets: Cache<Location, Arc<Remote>>,
    /// By token, the keys of which one was found to have signed it. Nothing else about a token is remembered.
    signed: Cache<String, KeySet>,
}

#[derive(Default)]
struct Remote {
    /// With when they were fetched.
    keys: RwLock<(KeySet, Timestamp)>,
    last_attempt: tokio::sync::Mutex<Timestamp>,
}

impl KeyCache {
    pub fn new(egress: Egress, clock: Clock) -> Self {
        let signed = Cache::builder().weigher(|token: &String, _| token.len() as u32).max_capacity(MOST_TOKEN_BYTES);
        let sets = Cache::builder().max_capacity(10_000).time_to_idle(USABLE_FOR).build();
        Self { egress, clock, sets, signed: signed.time_to_live(REFRESH_AFTER).build() }
    }

    /// Runs `check` unless it has passed for this token and these very keys.
    pub fn is_signed(&self, token: &str, keys: &KeySet, check: impl FnOnce() -> bool) -> bool {
        let is_known = self.signed.get(token).is_some_and(|known| Arc::ptr_eq(&known.0, &keys.0));
        is_known || check().then(|| self.signed.insert(token.to_owned(), keys.clone())).is_some()
    }

    /// Gives `None` if the keys cannot be had.
    pub async fn get(&self, location: &Location, header: &Header) -> Option<KeySet> {
        let remote = self.sets.get_with_by_ref(location, Arc::default);
        let younger_than = |age| {
            let (keys, fetched) = &*remote.keys.read().expect("no holder panics");
            (self.clock.since(*fetched) < age).then(|| keys.clone())
        };
        let has_key = |keys: &KeySet| keys.candidates(header).next().is_some();
        if let Some(keys) = younger_than(REFRESH_AFTER).filter(has_key) {
            return Some(keys);
        }
        // While one request fetches, those that the old keys can serve do not wait for it.
        let mut last_attempt = match (remote.last_attempt.try_lock(), younger_than(USABLE_FOR).filter(has_key)) {
            (Ok(guard), _) => guard,
            (Err(_), Some(keys)) => return Some(keys),
            (Err(_), None) => remote.last_attempt.lock().await,
        };
        if self.clock.since(*last_attempt) >= LEAST_BETWEEN_FETCHES {
            let fetched = self.probe(location).await;
            *last_attempt = self.clock.now();
            match fetched {
                Ok(keys) => *remote.keys.write().expect("no holder panics") = (keys, *last_attempt),
                Err(error) => tracing::warn!("cannot refresh an issuer's keys: {error:#}"),
            }
        }
        younger_than(USABLE_FOR)
    }

    pub async fn probe(&self, location: &Location) -> Result<KeySet> {
        tokio::time::timeout(FETCH_TIMEOUT, self.fetch(location)).await.context("no answer in time").flatten()
    }

    async fn fetch(&self, location: &Location) -> Result<KeySet> {
        let url = match location {
            Location::Url(url) => url.clone(),
            Location::Discovery(issuer) => self.discover(issuer).await?,
        };
        KeySet::parse(&self.json(&url).await?)
    }

    async fn discover(&self, issuer: &str) -> Result<Url> {
        let [oauth, _, openid] = metadata_urls(issuer)?;
        let metadata = match self.json(&openid).await {
            Ok(metadata) => metadata,
            Err(error) => self.json(&oauth).await.map_err(|_| error)?,
        };
        ensure!(metadata["issuer"] == issuer, "the metadata of {issuer} names another issuer, {}", metadata["issuer"]);
        Ok(metadata["jwks_uri"].as_str().context("the metadata has no `jwks_uri`")?.parse()?)
    }

    async fn json(&self, url: &Url) -> Result<Value> {
        check_trusted_transport(url)?;
        let body = self.egress.download(url, HeaderMap::new(), LARGEST_DOCUMENT).await?;
        serde_json::from_slice(&body).with_context(|| format!("{url} is not JSON"))
    }
}

/// Where an issuer's metadata may be, in the order that MCP gives. The last is OpenID Connect's own.
pub fn metadata_urls(issuer: &str) -> Result<[Url; 3]> {
    let url = Url::parse(issuer)?;
    let path = url.path().trim_end_matches('/');
    Ok([
        url.join(&format!("/.well-known/oauth-authorization-server{path}"))?,
        url.join(&format!("/.well-known/openid-configuration{path}"))?,
        format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/')).parse()?,
    ])
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// Whoever can change keys or read tokens on their way can sign in as anyone.
pub fn check_trusted_transport(url: &Url) -> Result<()> {
    ensure!(
        url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url)),
        "keys and tokens travel only over https, not {url}"
    );
    Ok(())
}
