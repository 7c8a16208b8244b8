//! Wires the service together: the store, the sandbox, the tenants and the routes.

mod connections;
mod edge;
mod health;
mod routes;
mod settings;
mod threads;

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result};
use axum::Router;
use secrecy::ExposeSecret;
use tokio::net::{TcpListener, TcpSocket};
use tokio_util::sync::CancellationToken;
use url::Url;

pub use settings::{ADMIN_KEY_FILE, MASTER_KEY_FILE, Settings, usual_data_folder};

use crate::{
    accounts::Accounts,
    admin,
    audit::Audit,
    auth::{KeyCache, Signer},
    capacity::Capacity,
    clock::Clock,
    console::{self, Console},
    egress::{Egress, Reach, system_resolver},
    ledger::Desk,
    oauth,
    ops::Ops,
    pages,
    registry::Registry,
    run::Runner,
    sandbox::{self, Sandbox},
    source::Environment,
    store::{MasterKey, Store, local::LocalPostgres},
    tenant::TenantId,
};

const LATENCIES_EVERY: Duration = Duration::from_secs(15);
const RETENTION_EVERY: Duration = Duration::from_secs(1800);
const SAVING_PATIENCE: Duration = Duration::from_secs(30);
const BACKLOG: u32 = 8192;

/// What the routes share.
pub struct App {
    /// The public URL, with no slash at its end.
    pub origin: String,
    pub store: Store,
    pub environment: Environment,
    pub keys: KeyCache,
    signer: Arc<Signer>,
    pub registry: Arc<Registry>,
    pub ops: Arc<Ops>,
    accounts: Arc<Accounts>,
    audit: Audit,
    desk: Arc<Desk>,
    capacity: Arc<Capacity>,
    draining: CancellationToken,
}

/// A server that has its address and is ready, and accepts no connection until it is told to serve.
pub struct Server {
    pub app: Arc<App>,
    /// Served beside the usual ones.
    pub more_routes: Router,
    settings: Settings,
    socket: TcpSocket,
    threads: threads::Threads,
    postgres: Option<LocalPostgres>,
}

impl Server {
    pub async fn prepare(mut settings: Settings, clock: Clock) -> Result<Self> {
        settings.check()?;
        let ceilings = settings.ceilings()?;
        let socket = if settings.listen.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket
            .bind(settings.listen)
            .with_context(|| format!("cannot listen on {}; pass another --listen", settings.listen))?;
        settings.listen = socket.local_addr()?;
        let origin = settings.origin();
        let (slots, memory) = (settings.max_runs.get(), settings.memory_bytes());
        let threads = threads::Threads::start()?;
        let capacity = Capacity::shared(memory, slots as usize, threads.handles.clone())?;
        let sandbox_settings =
            sandbox::Settings { slots, idle_bytes: Some(memory / 4), warm: settings.warm_runs, fuel: settings.fuel };
        let sandbox = tokio::task::spawn_blocking(move || Sandbox::new(&sandbox_settings));
        let (store, postgres) = open_store(&settings).await?;
        let signer = Arc::new(Signer::with_keys(origin.clone(), store.signing_keys().await?, clock.clone()));
        let egress = settings.egress()?;
        let environment = Environment { egress: egress.clone(), clock: clock.clone(), signer: Some(signer.clone()) };
        let registry = Arc::new(Registry::new(store.clone(), environment.clone(), ceilings));
        let audit = Audit::start(store.clone());
        // Anyone can name a client's metadata document, so in production none is fetched from a private network.
        let public_egress =
            if settings.is_production() { Egress::new(Reach::default(), system_resolver())? } else { egress.clone() };
        let keys = KeyCache::new(egress, clock.clone());
        let accounts =
            Arc::new(Accounts::new(store.clone(), registry.clone(), signer.clone(), keys.clone(), public_egress));
        let app = App {
            origin,
            keys,
            signer,
            ops: Arc::new(Ops::new(store.clone(), accounts.clone(), audit.clone(), settings.first_key()?.as_deref())),
            desk: Arc::new(Desk::new(
                Runner::sharing(sandbox.await??, clock, capacity.clone()),
                audit.clone(),
                accounts.clone(),
            )),
            capacity,
            draining: CancellationToken::new(),
            accounts,
            registry,
            audit,
            store,
            environment,
        };
        Ok(Self { app: app.into(), more_routes: Router::new(), settings, socket, threads, postgres })
    }

    /// Starts to listen, and gives the future that serves until `shutdown` and then lets the requests under way end.
    pub async fn listen(
        self,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<impl Future<Output = Result<()>>> {
        let Self { app, more_routes, settings, socket, threads, postgres } = self;
        let front_ends = [
            admin::router(app.ops.clone())?,
            oauth::router(app.accounts.clone()),
            pages::router(app.accounts.clone()),
            console::router(Console { ops: app.ops.clone(), accounts: app.accounts.clone(), desk: app.desk.clone() }),
            more_routes,
        ];
        let (endpoint, sweep_users) = routes::routes(&app, &settings)?;
        let routes = front_ends.into_iter().fold(endpoint, Router::merge);
        let (routes, sweep_addresses) = edge::guard(routes, &settings, &Url::parse(&app.origin)?)?;
        let routes = routes.merge(health::probes(&app));
        app.registry.poll().await?;
        let replica = uuid::Uuid::new_v4();
        app.report_use(replica).await?;
        let patience = Duration::from_secs(settings.read_seconds.get().into());
        let manners =
            connections::Manners { patience, draining: app.draining.clone(), threads: threads.handles.clone() };
        health::observe(&app);
        if let Some(address) = settings.metrics_listen {
            let listener =
                TcpListener::bind(address).await.with_context(|| format!("cannot serve metrics on {address}"))?;
            tokio::spawn(connections::serve(listener, health::metrics(), manners.clone(), std::future::pending()));
        }
        let listener = socket.listen(BACKLOG).with_context(|| format!("cannot listen on {}", settings.listen))?;
        Ok(async move {
            let kept = app.clone();
            let upkeep = tokio::spawn(async move {
                let retention = || async {
                    kept.tidy()
                        .await
                        .unwrap_or_else(|error| tracing::warn!("cannot delete what has expired: {error:#}"))
                };
                tokio::join!(
                    kept.registry.watch(),
                    kept.desk.announce(),
                    sweep_addresses,
                    sweep_users,
                    kept.share_quotas(replica),
                    every(LATENCIES_EVERY, || kept.registry.exchange_latencies()),
                    every(RETENTION_EVERY, retention)
                )
            });
            let draining = app.draining.clone();
            let end = async move {
                shutdown.await;
                draining.cancel();
                tokio::time::sleep(settings.drain_time()).await;
            };
            let served = tokio::spawn(connections::serve(listener, routes, manners, end)).await;
            let saved = async {
                app.audit.close().await;
                app.accounts.close().await;
                app.registry.exchange_latencies().await;
            };
            if tokio::time::timeout(app.registry.ceilings.run_time() + SAVING_PATIENCE, saved).await.is_err() {
                tracing::error!("stopping without Postgres, so the last runs are missing from the audit log");
            }
            upkeep.abort();
            // It waits for every connection, and one may be stuck.
            tokio::time::timeout(Duration::from_secs(2), app.store.close()).await.ok();
            drop(threads);
            if let Some(postgres) = postgres {
                postgres.stop().await;
            }
            Ok(served?)
        })
    }
}

async fn every<F: Future<Output = ()>>(period: Duration, work: impl Fn() -> F) {
    loop {
        tokio::time::sleep(period).await;
        work().await;
    }
}

async fn open_store(settings: &Settings) -> Result<(Store, Option<LocalPostgres>)> {
    let key = match &settings.master_key {
        Some(key) => MasterKey::parse(key.expose_secret())?,
        None => MasterKey::in_file(&settings.data_folder()?.join(MASTER_KEY_FILE))?,
    };
    match settings.outside_database()? {
        Some(options) => Ok((Store::open(options, key).await?, None)),
        None => {
            let postgres = LocalPostgres::start(&settings.data_folder()?).await?;
            Ok((Store::open(postgres.options(), key).await?, Some(postgres)))
        }
    }
}

impl App {
    pub fn mcp_url(&self, tenant: &TenantId) -> String {
        format!("{}/mcp", self.accounts.base(tenant))
    }

    pub async fn console_link(&self, key: &str, tenant: &TenantId) -> Result<String> {
        console::link(&self.accounts, key, tenant).await
    }

    async fn report_use(&self, replica: uuid::Uuid) -> Result<()> {
        self.desk.runner.quotas.report(|uses| self.store.report_use(replica, uses)).await
    }

    async fn share_quotas(&self, replica: uuid::Uuid) {
        loop {
            self.desk.runner.quotas.next_report(self.report_use(replica).await.is_err()).await;
        }
    }

    /// Deletes what has expired.
    pub async fn tidy(&self) -> Result<()> {
        self.ops.retire_signing_keys().await?;
        self.store.forget_use_before(self.accounts.now()).await?;
        self.accounts.forget_expired().await?;
        self.ops.enforce_retention().await
    }
}
