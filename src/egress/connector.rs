//! Opens connections, and only to addresses that have just been checked: there is no second lookup to race.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    sync::Arc,
    task::{Context, Poll},
    time::Duration,
};

use futures_util::future::BoxFuture;
use http::Uri;
use hyper_util::{
    client::legacy::connect::{HttpConnector, dns::Name},
    rt::TokioIo,
};
use tokio::net::TcpStream;
use tower::{BoxError, Service, ServiceExt};

use super::Reach;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

/// Looks up a host name. Tests pass their own.
pub type Resolver = Arc<dyn Fn(String) -> BoxFuture<'static, io::Result<Vec<IpAddr>>> + Send + Sync>;

pub fn system_resolver() -> Resolver {
    Arc::new(|host| Box::pin(async { Ok(tokio::net::lookup_host((host, 0)).await?.map(|it| it.ip()).collect()) }))
}

#[derive(Debug, thiserror::Error)]
#[error("{0} is a private address. The operator can allow it with --allow-private")]
pub struct Forbidden(pub String);

#[derive(Clone)]
pub struct Connector {
    pub reach: Arc<Reach>,
    pub resolver: Resolver,
}

impl Connector {
    async fn connect(self, uri: Uri) -> Result<TokioIo<TcpStream>, BoxError> {
        let host = uri.host().unwrap_or_default().trim_matches(['[', ']']);
        let found = match host.parse() {
            Ok(address) => vec![address],
            Err(_) => (self.resolver)(host.to_owned()).await?,
        };
        let allowed = found.into_iter().filter(|&address| self.reach.allows(host, address));
        let allowed: Vec<_> = allowed.map(|address| SocketAddr::new(address, 0)).collect();
        if allowed.is_empty() {
            return Err(Forbidden(host.to_owned()).into());
        }
        let checked = tower::service_fn(move |_: Name| std::future::ready(io::Result::Ok(allowed.clone().into_iter())));
        let mut tcp = HttpConnector::new_with_resolver(checked);
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_TIMEOUT));
        Ok(tcp.oneshot(uri).await?)
    }
}

impl Service<Uri> for Connector {
    type Response = TokioIo<TcpStream>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Self::Response, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, uri: Uri) -> Self::Future {
        Box::pin(self.clone().connect(uri))
    }
}
