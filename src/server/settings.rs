//! The operator's settings, and what follows from them.

use std::{
    net::{IpAddr, SocketAddr},
    num::{NonZeroU16, NonZeroU32},
    path::PathBuf,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use etcetera::BaseStrategy;
use ipnet::IpNet;
use secrecy::{ExposeSecret, SecretString};
use url::Url;

use crate::{
    auth::is_loopback,
    egress::{Egress, Reach, system_resolver},
    limits::{self, Limits},
    ops, store,
    telemetry::logs,
};

pub const MASTER_KEY_FILE: &str = "master.key";
pub const ADMIN_KEY_FILE: &str = "admin.key";

#[derive(Clone, clap::Args)]
pub struct Settings {
    /// The address to listen on
    #[arg(long, env = "ERRAND_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080")]
    pub listen: SocketAddr,
    /// The URL at which clients reach this server [default: the listening address]
    #[arg(long, env = "ERRAND_PUBLIC_URL", value_name = "URL")]
    pub public_url: Option<Url>,
    /// Where the private Postgres and the generated master key are kept [default: errand/server in your data folder]
    #[arg(long, env = "ERRAND_DATA_DIR", value_name = "DIR")]
    pub data_dir: Option<PathBuf>,
    /// An outside Postgres, 14 or later
    #[arg(long, env = "DATABASE_URL", value_name = "URL", hide_env_values = true)]
    pub database_url: Option<SecretString>,
    /// Encrypts secrets at rest: 32 bytes in base64. Older keys may follow, after commas. Needed beyond loopback
    #[arg(long, env = "ERRAND_MASTER_KEY", value_name = "KEY", hide_env_values = true)]
    pub master_key: Option<SecretString>,
    /// An operator's API key, of 32 characters or more, to make the others with [default: on loopback, generated]
    #[arg(long, env = "ERRAND_ADMIN_KEY", value_name = "KEY", hide_env_values = true)]
    pub admin_key: Option<SecretString>,
    /// A private network that sources and issuers may be in
    #[arg(long, env = "ERRAND_ALLOW_PRIVATE", value_name = "CIDR", value_delimiter = ',')]
    pub allow_private: Vec<IpNet>,
    /// A web origin, besides our own, whose pages may call the MCP endpoint
    #[arg(long, env = "ERRAND_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',')]
    pub allow_origin: Vec<Url>,
    /// A network of proxies, whose X-Forwarded-For says who is calling
    #[arg(long, env = "ERRAND_TRUSTED_PROXY", value_name = "CIDR", value_delimiter = ',')]
    pub trusted_proxy: Vec<IpNet>,
    /// The most that a tenant may set a limit to, such as cpu_ms=20000
    #[arg(long, env = "ERRAND_CEILING", value_name = "LIMIT=N", value_delimiter = ',', value_parser = limits::setting)]
    pub ceiling: Vec<(String, u64)>,
    /// Requests a second from one address [default: 500, or 200000 on loopback]
    #[arg(long, env = "ERRAND_EDGE_RATE", value_name = "N")]
    pub edge_rate: Option<NonZeroU32>,
    /// Requests a second from one user [default: 50, or 200000 on loopback]
    #[arg(long, env = "ERRAND_USER_RATE", value_name = "N")]
    pub user_rate: Option<NonZeroU32>,
    /// How long a request's headers, and then its body, may take to arrive. An idle connection is kept as long
    #[arg(long, env = "ERRAND_READ_SECONDS", value_name = "N", default_value = "75")]
    pub read_seconds: NonZeroU16,
    /// How long to go on serving after SIGTERM, while /readyz fails [default: 5, or 0 on loopback]
    #[arg(long, env = "ERRAND_DRAIN_SECONDS", value_name = "N")]
    pub drain_seconds: Option<u16>,
    /// The memory that this process stays within [default: its container's, or the machine's]
    #[arg(long, env = "ERRAND_MEMORY_MIB", value_name = "N", value_parser = clap::value_parser!(u32).range(256..))]
    pub memory_mib: Option<u32>,
    /// Serve /metrics for Prometheus at this address, which should not be public
    #[arg(long, env = "ERRAND_METRICS_LISTEN", value_name = "ADDR")]
    pub metrics_listen: Option<SocketAddr>,
    /// [default: json, or text on loopback]
    #[arg(long, env = "ERRAND_LOG_FORMAT", value_name = "FORMAT")]
    pub log_format: Option<logs::Format>,
    /// How many runs this process holds at once
    #[arg(long, env = "ERRAND_MAX_RUNS", value_name = "N", default_value = "6000")]
    pub max_runs: NonZeroU32,
    /// How many of those start cheaply, in a slot that keeps its memory between runs [default: 32 for each core]
    #[arg(long, env = "ERRAND_WARM_RUNS", value_name = "N")]
    pub warm_runs: Option<u32>,
    /// Also stop a run after this many Wasm instructions. Counting them costs CPU
    #[arg(long, env = "ERRAND_FUEL", value_name = "N")]
    pub fuel: Option<u64>,
}

impl Settings {
    /// The defaults, whatever the environment says, with room for fewer runs.
    pub fn loopback(listen: SocketAddr, data_dir: PathBuf) -> Self {
        Self {
            listen,
            public_url: None,
            data_dir: Some(data_dir),
            database_url: None,
            master_key: None,
            admin_key: None,
            allow_private: Vec::new(),
            allow_origin: Vec::new(),
            trusted_proxy: Vec::new(),
            ceiling: Vec::new(),
            edge_rate: None,
            user_rate: None,
            read_seconds: NonZeroU16::new(75).expect("not zero"),
            drain_seconds: None,
            memory_mib: None,
            metrics_listen: None,
            log_format: None,
            max_runs: NonZeroU32::new(256).expect("not zero"),
            warm_runs: None,
            fuel: None,
        }
    }

    /// Production is any listener or public URL beyond loopback.
    pub fn is_production(&self) -> bool {
        !self.listen.ip().is_loopback() || self.public_url.as_ref().is_some_and(|url| !is_loopback(url))
    }

    pub fn check(&self) -> Result<()> {
        self.master_key.iter().try_for_each(|key| store::MasterKey::parse(key.expose_secret()).map(drop))?;
        ensure!(
            self.admin_key.as_ref().is_none_or(|it| it.expose_secret().trim().len() >= 32),
            "ERRAND_ADMIN_KEY needs 32 characters or more, such as the output of `openssl rand -hex 32`"
        );
        if let Some(url) = &self.public_url {
            ensure!(
                url.has_host() && url.path() == "/" && url.query().is_none(),
                "--public-url must be only a scheme and host, such as https://mcp.example.com"
            );
        }
        if self.is_production() {
            let is_secure = self.public_url.as_ref().is_some_and(|url| url.scheme() == "https");
            ensure!(
                is_secure,
                "beyond loopback, tokens must travel over TLS: put a proxy in front and set ERRAND_PUBLIC_URL to its https:// URL"
            );
            ensure!(
                self.master_key.is_some(),
                "beyond loopback, set ERRAND_MASTER_KEY, for example to the output of `openssl rand -base64 32`, and keep it safe"
            );
            ensure!(
                self.trusted_proxy.iter().all(|it| it.prefix_len() > 0),
                "if every address is a trusted proxy, callers choose their own: set ERRAND_TRUSTED_PROXY to your proxies' network"
            );
            ensure!(
                self.allow_private
                    .iter()
                    .all(|it| !it.contains(&IpAddr::from([169, 254, 169, 254])) || it.prefix_len() == 32),
                "ERRAND_ALLOW_PRIVATE would let a tenant's source reach the cloud's metadata service: list only your APIs' networks"
            );
        }
        Ok(())
    }

    pub fn ceilings(&self) -> Result<Limits> {
        let usual = if self.is_production() { Limits::CEILINGS } else { Limits::LOOPBACK_CEILINGS };
        usual.with(&self.ceiling.iter().cloned().collect()).context("--ceiling")
    }

    pub fn edge_rate(&self) -> u32 {
        self.edge_rate.map_or(if self.is_production() { 500 } else { 200_000 }, NonZeroU32::get)
    }

    pub fn user_rate(&self) -> u32 {
        self.user_rate.map_or(if self.is_production() { 50 } else { 200_000 }, NonZeroU32::get)
    }

    pub fn drain_time(&self) -> Duration {
        Duration::from_secs(self.drain_seconds.unwrap_or(if self.is_production() { 5 } else { 0 }).into())
    }

    pub fn log_format(&self) -> logs::Format {
        self.log_format.unwrap_or(if self.is_production() { logs::Format::Json } else { logs::Format::Text })
    }

    pub fn memory_bytes(&self) -> usize {
        let found = || {
            let mut system = sysinfo::System::new();
            system.refresh_memory();
            system.cgroup_limits().map_or(system.total_memory(), |it| it.total_memory) as usize
        };
        self.memory_mib.map_or_else(found, |mib| (mib as usize) << 20)
    }

    /// The first API key, which is never stored in the database.
    pub fn first_key(&self) -> Result<Option<String>> {
        match &self.admin_key {
            Some(key) => Ok(Some(key.expose_secret().trim().to_owned())),
            None if self.is_production() => Ok(None),
            None => store::secret_in_file(&self.data_folder()?.join(ADMIN_KEY_FILE), ops::generate_key).map(Some),
        }
    }

    /// The public URL with no slash at its end, once the listening port is known.
    pub fn origin(&self) -> String {
        self.public_url.as_ref().map_or(format!("http://{}", self.listen), |url| url.origin().ascii_serialization())
    }

    pub fn outside_database(&self) -> Result<Option<sqlx::postgres::PgConnectOptions>> {
        let url = self.database_url.as_ref().map(ExposeSecret::expose_secret);
        let has_scheme = |it: &str| it.starts_with("postgres://") || it.starts_with("postgresql://");
        ensure!(url.is_none_or(has_scheme), "DATABASE_URL must start with postgres://");
        let options = url.map(str::parse);
        options.transpose().context("DATABASE_URL is not a Postgres URL")
    }

    pub fn egress(&self) -> Result<Egress> {
        Egress::new(Reach { networks: self.allow_private.clone(), hosts: Vec::new() }, system_resolver())
    }

    pub fn data_path(&self) -> Result<PathBuf> {
        self.data_dir.clone().map_or_else(|| usual_data_folder("server"), Ok)
    }

    /// The data folder, created if need be.
    pub fn data_folder(&self) -> Result<PathBuf> {
        let folder = self.data_path()?;
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(folder)
    }
}

pub fn usual_data_folder(name: &str) -> Result<PathBuf> {
    Ok(etcetera::choose_base_strategy().context("pass --data-dir")?.data_dir().join("errand").join(name))
}
