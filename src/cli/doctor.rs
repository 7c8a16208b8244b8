//! `errand doctor`: tries what `errand serve` would need, changes nothing, and says how to put each failure right.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, Result};
use futures_util::{FutureExt, StreamExt, future::join_all, stream};
use secrecy::ExposeSecret;
use serde::Serialize;

use super::progress;
use crate::{
    auth::{Issuers, KeyCache, Login, Providers, Signer},
    clock::Clock,
    egress::{Egress, Reach, system_resolver},
    limits::Limits,
    local::{Purpose, Setup},
    server::Settings,
    source::{Environment, Source, load},
    store::{MasterKey, Store, local},
    tenant::{Definition, TenantFile},
};

const TENANTS_AT_ONCE: usize = 8;

#[derive(clap::Args)]
pub struct Doctor {
    /// Tenant files, or an MCP host's .mcp.json [default: the tenants in the database]
    files: Vec<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    #[command(flatten, next_help_heading = "The server's settings")]
    settings: Settings,
}

#[derive(Serialize)]
struct Finding {
    subject: String,
    ok: bool,
    detail: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<&'static str>,
}

impl Finding {
    fn of(subject: impl ToString, result: Result<impl ToString>, fix: &'static str) -> Self {
        let ok = result.is_ok();
        let detail = result.map_or_else(|error| format!("{error:#}"), |it| it.to_string());
        Self { subject: subject.to_string(), ok, detail, fix: (!ok).then_some(fix) }
    }
}

impl Doctor {
    pub async fn execute(self) -> Result<ExitCode> {
        let findings = progress("Checking", self.examine()).await?;
        let mut out = io::stdout();
        if self.json {
            writeln!(out, "{}", serde_json::to_string(&findings)?)?;
        } else {
            for Finding { subject, ok, detail, fix } in &findings {
                writeln!(out, "{} {subject}: {}", if *ok { "ok  " } else { "FAIL" }, crate::text::one_line(detail))?;
                fix.iter().try_for_each(|fix| writeln!(out, "     Fix: {fix}"))?;
            }
        }
        Ok(if findings.iter().all(|it| it.ok) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
    }

    async fn examine(&self) -> Result<Vec<Finding>> {
        let settings = &self.settings;
        let mode = if settings.is_production() { "for production" } else { "for loopback only" };
        let checked = settings.check().and_then(|()| settings.ceilings()).map(|_| mode);
        let mut findings = vec![Finding::of("settings", checked, "change the flag or variable that this names")];
        let store = self.database(&mut findings).await;

        let clock = Clock::default();
        let signer = match &store {
            Some(store) => Signer::with_keys(settings.origin(), store.signing_keys().await?, clock.clone()),
            None => Signer::new(settings.origin(), &Signer::generate_key()?, clock.clone())?,
        };
        let reach = Reach { networks: settings.allow_private.clone(), hosts: Vec::new() };
        let environment =
            &Environment { egress: Egress::new(reach, system_resolver())?, clock, signer: Some(signer.into()) };
        for path in &self.files {
            let fix = "correct the file";
            findings.extend(
                file(path, environment)
                    .await
                    .unwrap_or_else(|it| vec![Finding::of(path.display(), Err::<u8, _>(it), fix)]),
            );
        }
        if let Some(store) = store.as_ref().filter(|_| self.files.is_empty()) {
            let stored = stream::iter(store.owners().await?).map(async |id| match store.tenant(&id).load().await {
                Ok(stored) => tenant(id.as_str(), &stored.unwrap_or_default().definition, None, environment).await,
                Err(error) => {
                    vec![Finding::of(id, Err::<u8, _>(error), "list the key that sealed it in ERRAND_MASTER_KEY")]
                }
            });
            findings.extend(stored.buffered(TENANTS_AT_ONCE).concat().await);
        }
        Ok(findings)
    }

    /// Gives the store, if there is one that this version can read.
    async fn database(&self, findings: &mut Vec<Finding>) -> Option<Store> {
        let mut note = |subject, result: Result<String>, fix| {
            findings.push(Finding::of(subject, result, fix));
            findings.last().filter(|it| it.ok).map(drop)
        };
        let folder = self.settings.data_path().unwrap_or_default();
        let options = match (self.settings.outside_database(), local::running_in(&folder)) {
            (Ok(None), None) => {
                let installed =
                    local::installed().context("no Postgres 14 or later is installed, so a start downloads one");
                let detail = installed
                    .map(|it| format!("the private Postgres is not running. It will start from {}", it.display()));
                return note("database", detail, "install Postgres, or set DATABASE_URL").and(None);
            }
            (outside, private) => outside.map(|it| it.or(private)).transpose()?,
        };
        let inspected = async {
            let options = options?;
            anyhow::Ok((Store::inspect(&options).await?, options))
        };
        let inspected = inspected.await;
        let fix =
            "check the host, user, password and database in DATABASE_URL, and that Postgres 14 or later runs there";
        let ((is_current, detail), options) = match inspected {
            Ok(found) => found,
            Err(error) => return note("database", Err(error), fix).and(None),
        };
        note("database", Ok(detail), fix).filter(|()| is_current)?;
        let opened = async {
            let own = || std::fs::read_to_string(folder.join("master.key")).context("there is none");
            let key = self.settings.master_key.as_ref().map_or_else(own, |it| Ok(it.expose_secret().into()))?;
            let store = Store::open(options, MasterKey::parse(&key)?).await?;
            store.signing_keys().await.map(|_| store)
        };
        let fix = "set ERRAND_MASTER_KEY to the key with which this database was written";
        match opened.await {
            Ok(store) => note("master key", Ok("it opens the stored secrets".into()), fix).and(Some(store)),
            Err(error) => note("master key", Err(error), fix).and(None),
        }
    }
}

async fn file(path: &Path, environment: &Environment) -> Result<Vec<Finding>> {
    let (file, name) = (TenantFile::open(path)?, path.display().to_string());
    if file.host_spec(&mut Vec::new())?.is_none() {
        let mut spec = file.spec(&|name| std::env::var(name).ok())?;
        let definition = Definition { secrets: spec.take_secrets(), spec, ..Definition::default() };
        return Ok(tenant(&name, &definition, Some(file.folder()), environment).await);
    }
    let local = Setup { file: Some(path.into()), purpose: Purpose::Show, ..Setup::default() }.open().await?;
    let working = local.revision.index.shelves.iter().map(|it| {
        Finding::of(
            format!("{name}: source `{}`", it.name),
            Ok(format!("{} functions", it.catalog.functions.len())),
            "",
        )
    });
    let fix = "run its command yourself to see its own messages, or check its `url` and `headers`";
    let failed = local.warnings.iter().map(|it| Finding::of(&name, Err::<u8, _>(anyhow::anyhow!("{it}")), fix));
    Ok(working.chain(failed).collect())
}

/// A definition from a file has a `folder`, and no imports yet.
async fn tenant(name: &str, definition: &Definition, folder: Option<&Path>, environment: &Environment) -> Vec<Finding> {
    let Definition { spec, secrets, imports } = definition;
    let keys = &KeyCache::new(environment.egress.clone(), environment.clock.clone());
    let issuers = spec.issuers.iter().map(|issuer| {
        async move { Issuers::new(std::slice::from_ref(issuer))?.probe(keys).await.map(|()| "its keys can be read") }
            .map(move |it| {
                let fix = "make `issuer` equal to the tokens' `iss`, or give `jwks_url`, and let this machine reach it";
                Finding::of(format!("{name}: issuer {}", issuer.issuer), it, fix)
            })
    });
    let login = spec.login.iter().filter(|it| it.assertion.is_none()).map(async |login| {
        let found =
            async { Providers::new(environment.egress.clone()).of(&Arc::new(Login::new(login, secrets)?)).await };
        let fix = "make `issuer` equal to the one in the provider's metadata, or give `discovery_url`";
        Finding::of(
            format!("{name}: login {}", login.issuer),
            found.await.map(|_| "its metadata and keys can be read"),
            fix,
        )
    });
    let sources = spec.sources.iter().map(async |(source, spec)| {
        let probed = async {
            let mut spec = spec.clone();
            spec.cwd = spec
                .command
                .as_ref()
                .map(|_| folder.unwrap_or(Path::new("")).join(".").join(spec.cwd.clone().unwrap_or_default()));
            let import = match imports.get(source) {
                Some(import) => import.clone(),
                None => load::import(source, &spec, secrets, folder, None, environment).await?.into(),
            };
            let source =
                Source::new(source, &spec, import.customised(&spec)?, secrets, &Limits::DEFAULTS, environment)?;
            source.probe().await.map(|()| format!("it answers, and has {} functions", source.import.routes.len()))
        };
        let fix = "check its address and its credential, and that this machine can reach it";
        Finding::of(format!("{name}: source `{source}`"), probed.await, fix)
    });
    let (issuers, login, sources) = tokio::join!(join_all(issuers), join_all(login), join_all(sources));
    issuers.into_iter().chain(login).chain(sources).collect()
}
