//! Wires the service together: the store, the sandbox, the tenants and the routes.

mod edge;
mod routes;
mod settings;
mod tenants;

use std::{collections::BTreeMap, net::SocketAddr, path::Path, sync::Arc};

use anyhow::{Context, Result};
use axum::serve::ListenerExt;
use secrecy::ExposeSecret;
use tokio::net::TcpSocket;
use url::Url;

pub use routes::bearer;
pub use settings::{Settings, usual_data_folder};
use tenants::Tenants;

use crate::{
    auth::{KeyCache, Signer},
    clock::Clock,
    document::At,
    egress::{Egress, Reach, system_resolver},
    run::Runner,
    sandbox::{self, Sandbox},
    source::{Changes, Environment},
    store::{MasterKey, Store, local::LocalPostgres},
    tenant::{Definition, Plan, TenantFile, TenantId},
};

const LATENCIES_EVERY: std::time::Duration = std::time::Duration::from_secs(15);
const BACKLOG: u32 = 8192;

/// What the routes share.
pub struct App {
    /// The public URL, with no slash at its end.
    pub origin: String,
    pub store: Store,
    pub environment: Environment,
    pub keys: KeyCache,
    signer: Arc<Signer>,
    pub tenants: Arc<Tenants>,
    runner: Arc<Runner>,
}

/// A server that has its address and is ready, and accepts no connection until it is told to serve.
pub struct Server {
    pub app: Arc<App>,
    settings: Settings,
    socket: TcpSocket,
    postgres: Option<LocalPostgres>,
}

impl Server {
    pub async fn prepare(settings: Settings, clock: Clock) -> Result<Self> {
        settings.check()?;
        let ceilings = settings.ceilings()?;
        let socket = if settings.listen.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
        socket.set_reuseaddr(true)?;
        socket
            .bind(settings.listen)
            .with_context(|| format!("cannot listen on {}; pass another --listen", settings.listen))?;
        let origin = match &settings.public_url {
            Some(url) => url.origin().ascii_serialization(),
            None => format!("http://{}", socket.local_addr()?),
        };

        let sandbox_settings = sandbox::Settings { slots: settings.max_runs.get(), fuel: settings.fuel };
        let sandbox = tokio::task::spawn_blocking(move || Sandbox::new(&sandbox_settings));
        let (store, postgres) = open_store(&settings).await?;
        let key = store.server_key("upstream tokens", Signer::generate_key).await?;
        let signer = Arc::new(Signer::new(origin.clone(), &key, clock.clone())?);
        let egress =
            Egress::new(Reach { networks: settings.allow_private.clone(), hosts: Vec::new() }, system_resolver())?;
        let environment = Environment { egress: egress.clone(), clock: clock.clone(), signer: Some(signer.clone()) };
        let app = App {
            origin,
            keys: KeyCache::new(egress, clock.clone()),
            signer,
            tenants: Arc::new(Tenants::new(store.clone(), environment.clone(), ceilings)),
            runner: Arc::new(Runner::new(sandbox.await??, clock)),
            store,
            environment,
        };
        Ok(Self { app: app.into(), settings, socket, postgres })
    }

    /// Starts to listen, and gives the future that serves until `shutdown` and then lets the requests under way end.
    pub async fn listen(
        self,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> Result<impl Future<Output = Result<()>>> {
        let Self { app, settings, socket, postgres } = self;
        let (routes, sweep) = edge::guard(routes::routes(&app), &settings, &Url::parse(&app.origin)?)?;
        let service = routes.merge(routes::probes(&app)).into_make_service_with_connect_info::<SocketAddr>();
        let seen = app.tenants.poll(i64::MAX).await?;
        let listener = socket.listen(BACKLOG).with_context(|| format!("cannot listen on {}", settings.listen))?;
        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        Ok(async move {
            let tenants = app.tenants.clone();
            let upkeep = tokio::spawn(async move {
                let latencies = async {
                    loop {
                        tokio::time::sleep(LATENCIES_EVERY).await;
                        tenants.exchange_latencies().await;
                    }
                };
                tokio::join!(tenants.watch(seen), sweep, latencies)
            });
            let served =
                tokio::spawn(axum::serve(listener, service).with_graceful_shutdown(shutdown).into_future()).await;
            upkeep.abort();
            app.tenants.exchange_latencies().await;
            app.store.close().await;
            if let Some(postgres) = postgres {
                postgres.stop().await;
            }
            Ok(served??)
        })
    }
}

async fn open_store(settings: &Settings) -> Result<(Store, Option<LocalPostgres>)> {
    let key = match &settings.master_key {
        Some(key) => MasterKey::parse(key.expose_secret())?,
        None => MasterKey::in_file(&settings.data_folder()?.join("master.key"))?,
    };
    match &settings.database_url {
        Some(url) => Ok((
            Store::open(url.expose_secret().parse().context("DATABASE_URL is not a Postgres URL")?, key).await?,
            None,
        )),
        None => {
            let postgres = LocalPostgres::start(&settings.data_folder()?).await?;
            Ok((Store::open(postgres.options(), key).await?, Some(postgres)))
        }
    }
}

impl App {
    pub fn mcp_url(&self, tenant: &TenantId) -> String {
        format!("{}/t/{tenant}/mcp", self.origin)
    }

    /// Applies one of the operator's own tenant files, and gives what that changed in its catalogs.
    pub async fn apply_file(&self, path: &Path, refresh: &[String]) -> Result<(TenantId, BTreeMap<String, Changes>)> {
        let file = TenantFile::open(path)?;
        let spec = file.spec(&|name| std::env::var(name).ok())?;
        let applied = async {
            let id = spec.tenant.clone().context("a server needs the tenant's name").at("tenant")?;
            let current = self.store.tenant(&id).load().await?.map(|stored| stored.definition);
            let plan = Plan { folder: Some(file.folder()), current: current.as_ref(), refresh };
            let definition = Definition::import(spec, &plan, &self.environment).await?;
            Ok((self.apply(&definition).await?, definition.catalog_changes(&current.unwrap_or_default())))
        };
        applied.await.map_err(|error| file.locate(error))
    }

    /// Checks a definition, and makes it its tenant's current revision.
    pub async fn apply(&self, definition: &Definition) -> Result<TenantId> {
        let id = definition.spec.tenant.clone().context("a server needs the tenant's name").at("tenant")?;
        self.tenants.ceilings.admit(&definition.spec.limits)?;
        let revision = self.tenants.compile(&id, definition)?.revision;
        revision.check_callable()?;
        if let Some(old) = self.store.tenant(&id).load().await? {
            let old = self.tenants.compile(&id, &old.definition)?.revision;
            revision.policy.check_orphans(&revision.index, &old.policy, &old.index)?;
        }
        revision.policy.lint(&revision.index)?;
        definition.warnings().for_each(|warning| tracing::warn!("tenant `{id}`: {warning}"));
        self.store.tenant(&id).save(definition, "operator").await?;
        self.tenants.forget(&id);
        Ok(id)
    }
}
