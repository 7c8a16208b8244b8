//! The only HTTP client. It dials no private address unless the operator allowed it, follows a redirect to another
//! origin only without the caller's headers, and reads no more of a body than it is told to.

mod address;
mod body;
mod connector;

use std::{error::Error as _, sync::Arc, time::Duration};

use anyhow::{Context, ensure};
use bytes::Bytes;
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, Uri, header};
use http_body_util::Full;
use hyper::body::Incoming;
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::{
    client::legacy::{self, Client},
    rt::{TokioExecutor, TokioTimer},
};
use serde::de::DeserializeOwned;
use thread_local::ThreadLocal;
use tower::ServiceExt;
use tower_http::decompression::{Decompression, DecompressionBody};
use url::Url;

use crate::document;
pub use address::Reach;
pub use body::{Allowance, Held, read, read_up_to};
use connector::{Connector, Forbidden};
pub use connector::{Resolver, system_resolver};

const USER_AGENT: &str = concat!("errand/", env!("CARGO_PKG_VERSION"));
const MOST_REDIRECTS: usize = 5;
pub const EXCHANGE_TIMEOUT: Duration = Duration::from_secs(15);
const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(30);

/// A reply's body, decompressed as it is read.
pub type Body = DecompressionBody<Incoming>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Forbidden(String),
    /// The request was not sent.
    #[error("cannot connect: {0}")]
    Connect(String),
    /// The request may have been received.
    #[error("the connection failed: {0}")]
    Interrupted(String),
    #[error("{0}")]
    Redirect(String),
    #[error("the reply is larger than {0} bytes")]
    TooLarge(usize),
    #[error("more than {0} bytes of arguments and replies are held at once (limit held_bytes)")]
    TooMuchHeld(usize),
    #[error(transparent)]
    Busy(#[from] crate::capacity::Shortage),
}

#[derive(Clone)]
pub struct Egress {
    reach: Arc<Reach>,
    connector: HttpsConnector<Connector>,
    /// Each thread has its own connections, so that no call has to wake another.
    clients: Arc<ThreadLocal<Client<HttpsConnector<Connector>, Full<Bytes>>>>,
}

impl Egress {
    pub fn new(reach: Reach, resolver: Resolver) -> anyhow::Result<Self> {
        let tls = HttpsConnectorBuilder::new()
            .with_provider_and_platform_verifier(rustls::crypto::aws_lc_rs::default_provider())
            .context("cannot load the system's root certificates")?;
        let reach = Arc::new(reach);
        let connector =
            tls.https_or_http().enable_all_versions().wrap_connector(Connector { reach: reach.clone(), resolver });
        Ok(Self { reach, connector, clients: Arc::default() })
    }

    /// For a server that the operator named, whose address may therefore be private.
    pub fn allowing_host_of(url: &Url) -> anyhow::Result<Self> {
        let hosts = url.host_str().map(str::to_owned).into_iter().collect();
        Self::new(Reach { networks: Vec::new(), hosts }, system_resolver())
    }

    #[expect(clippy::disallowed_methods, reason = "this is the one client")]
    fn client(&self) -> &Client<HttpsConnector<Connector>, Full<Bytes>> {
        self.clients.get_or(|| {
            let mut builder = Client::builder(TokioExecutor::new());
            builder
                .pool_timer(TokioTimer::new())
                .pool_idle_timeout(Duration::from_secs(50))
                .build(self.connector.clone())
        })
    }

    /// Why a URL is sure to be refused, where that is plain without a lookup.
    pub fn objection(&self, url: &Url) -> Option<String> {
        let host = url.host_str()?.trim_matches(['[', ']']);
        let addresses = if host == "localhost" { vec!["127.0.0.1", "::1"] } else { vec![host] };
        let is_refused = addresses.iter().all(|it| it.parse().is_ok_and(|address| !self.reach.allows(host, address)));
        is_refused.then(|| Forbidden(host.to_owned()).to_string())
    }

    pub async fn send(&self, request: &Request<Bytes>) -> Result<Response<Body>, Error> {
        let mut redirected = None;
        for _ in 0..=MOST_REDIRECTS {
            let current = redirected.as_ref().unwrap_or(request);
            let mut response = self.send_once(current).await.map_err(|error| match error {
                // The first request did arrive.
                Error::Connect(cause) if redirected.is_some() => Error::Interrupted(cause),
                Error::Forbidden(cause) if redirected.is_some() => Error::Redirect(cause),
                error => error,
            })?;
            match redirect(current, response.status(), response.headers())? {
                Some(next) => redirected = Some(next),
                None => {
                    if current.method() != request.method() {
                        response.extensions_mut().insert(SeenElsewhere);
                    }
                    return Ok(response);
                }
            }
        }
        Err(Error::Redirect(format!("more than {MOST_REDIRECTS} redirects")))
    }

    async fn send_once(&self, request: &Request<Bytes>) -> Result<Response<Body>, Error> {
        let mut request = request.clone().map(Full::new);
        request.headers_mut().entry(header::USER_AGENT).or_insert(HeaderValue::from_static(USER_AGENT));
        Decompression::new(self.client()).oneshot(request).await.map_err(Error::from)
    }

    /// One request and its whole reply, with no redirect followed: for protocols in which the address is the proof.
    pub async fn exchange(&self, request: Request<Bytes>, most_bytes: usize) -> anyhow::Result<Response<Bytes>> {
        let exchange = async {
            let (head, body) = self.send_once(&request).await?.into_parts();
            Ok(Response::from_parts(head, read_up_to(body, most_bytes).await?))
        };
        let exchanged = tokio::time::timeout(EXCHANGE_TIMEOUT, exchange).await;
        exchanged.unwrap_or_else(|_| Err(anyhow::anyhow!("no answer in {EXCHANGE_TIMEOUT:?}")))
    }

    /// The JSON that a request is answered with, as by [`Self::exchange`].
    pub async fn json<T: DeserializeOwned>(&self, mut request: Request<Bytes>, most_bytes: usize) -> anyhow::Result<T> {
        let uri = request.uri().clone();
        request.headers_mut().insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        let fetch = async {
            let response = self.exchange(request, most_bytes).await?;
            ensure!(response.status().is_success(), "HTTP {}", response.status());
            document::typed(serde_json::from_str(document::text(response.body())?).context("the reply is not JSON")?)
        };
        fetch
            .await
            .map_err(|error| anyhow::anyhow!("cannot use {}{}: {error:#}", uri.host().unwrap_or_default(), uri.path()))
    }

    /// The body at a URL, which must answer with success.
    pub async fn download(&self, url: &Url, headers: HeaderMap, most_bytes: usize) -> anyhow::Result<Bytes> {
        let download = async {
            let mut request = get(url)?;
            *request.headers_mut() = headers;
            let response = self.send(&request).await?;
            ensure!(response.status().is_success(), "HTTP {}", response.status());
            Ok(read_up_to(response.into_body(), most_bytes).await?)
        };
        let downloaded = tokio::time::timeout(DOWNLOAD_TIMEOUT, download).await;
        let downloaded = downloaded.unwrap_or_else(|_| Err(anyhow::anyhow!("no answer in {DOWNLOAD_TIMEOUT:?}")));
        downloaded.with_context(|| format!("cannot fetch {}{}", url.origin().ascii_serialization(), url.path()))
    }
}

/// An `http` or `https` URL as a request's target.
pub fn uri(url: &Url) -> anyhow::Result<Uri> {
    ensure!(matches!(url.scheme(), "http" | "https"), "a URL must start with http:// or https://");
    ensure!(url.username().is_empty() && url.password().is_none(), "a URL must not hold a user name or password");
    Ok(url[..url::Position::AfterQuery].parse()?)
}

pub fn get(url: &Url) -> anyhow::Result<Request<Bytes>> {
    Ok(Request::get(uri(url)?).body(Bytes::new())?)
}

/// The request that a reply redirects to, if it does.
fn redirect(
    request: &Request<Bytes>,
    status: StatusCode,
    headers: &HeaderMap,
) -> Result<Option<Request<Bytes>>, Error> {
    let is_read = matches!(*request.method(), Method::GET | Method::HEAD);
    let keeps_method = match status.as_u16() {
        307 | 308 => true,
        301 | 302 if is_read => true,
        303 => is_read,
        // Repeating a write as a GET, as browsers do, would report a write that never happened as a success.
        _ => return Ok(None),
    };
    let Some(location) = headers.get(header::LOCATION) else { return Ok(None) };
    let invalid = || Error::Redirect("a redirect leads to an invalid URL".into());
    let from = Url::parse(&request.uri().to_string()).map_err(|_| invalid())?;
    let to = from.join(&String::from_utf8_lossy(location.as_bytes())).map_err(|_| invalid())?;

    let mut next = request.clone();
    *next.uri_mut() = uri(&to).map_err(|_| invalid())?;
    if !keeps_method {
        *next.method_mut() = Method::GET;
        next.body_mut().clear();
        next.headers_mut().remove(header::CONTENT_TYPE);
        next.headers_mut().remove(header::CONTENT_LENGTH);
    }
    if to.origin() != from.origin() {
        // An upstream may copy the query, and so a key in it, into the redirect.
        let repeats_secret = request
            .extensions()
            .get::<SecretInQuery>()
            .is_some_and(|it| to.query_pairs().any(|(_, value)| value == it.0));
        let is_downgrade = from.scheme() == "https" && to.scheme() != "https";
        if repeats_secret || is_downgrade || (keeps_method && (!is_read || !next.body().is_empty())) {
            let origin = to.origin().ascii_serialization();
            return Err(Error::Redirect(format!(
                "a redirect to {origin} was not followed, as it would expose the request"
            )));
        }
        let accept = next.headers_mut().remove(header::ACCEPT);
        *next.headers_mut() = accept.into_iter().map(|accept| (header::ACCEPT, accept)).collect();
    }
    Ok(Some(next))
}

/// Marks the reply to the GET that a 303 led to, which says nothing of the request before it.
#[derive(Clone)]
pub struct SeenElsewhere;

/// Marks a request whose query holds this secret.
#[derive(Clone)]
pub struct SecretInQuery(pub String);

impl From<legacy::Error> for Error {
    fn from(error: legacy::Error) -> Self {
        let causes = || std::iter::successors(error.source(), |cause| (*cause).source());
        let cause = causes().last().map_or_else(|| error.to_string(), ToString::to_string);
        if causes().any(|cause| cause.is::<Forbidden>()) {
            Self::Forbidden(cause)
        } else if error.is_connect() {
            Self::Connect(cause)
        } else {
            Self::Interrupted(cause)
        }
    }
}
