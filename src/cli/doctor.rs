//! `errand doctor`: tries what `errand serve` would need, migrates nothing, and says how to put each failure right.

use std::{
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    sync::Arc,
};

use anyhow::{Context, Result, anyhow};
use futures_util::{FutureExt, StreamExt, future::join_all, stream};
use secrecy::ExposeSecret;
use serde::Serialize;

use super::progress;
use crate::{
    auth::{Issuers, KeyCache, Login, Providers, Signer},
    clock::Clock,
    limits::Limits,
    local::{Purpose, Setup},
    server::{MASTER_KEY_FILE, Settings},
    source::{Environment, Source},
    store::{MasterKey, Store, local},
    tenant::{Definition, IS_ERRAND, LeftOut, Plan, Revision, Surroundings, TenantFile, TenantId},
    text::one_line,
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
        let lines = findings.iter().map(|Finding { subject, ok, detail, fix }| {
            let fix = fix.map_or(String::new(), |fix| format!("     Fix: {fix}\n"));
            format!("{} {subject}: {}\n{fix}", if *ok { "ok  " } else { "FAIL" }, one_line(detail))
        });
        let text = if self.json { serde_json::to_string(&findings)? + "\n" } else { lines.collect() };
        // A closed pipe must not hide the status.
        io::stdout().write_all(text.as_bytes()).ok();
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
        let environment = &Environment { egress: settings.egress()?, clock, signer: Some(signer.into()) };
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
                Ok(stored) => tenant(id.as_str(), &stored.unwrap_or_default().definition, environment).await,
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
            let own = || std::fs::read_to_string(folder.join(MASTER_KEY_FILE)).context("there is none");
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
    let failed = |LeftOut { name: source, why }: LeftOut| {
        let fix =
            "correct its entry, and let this machine reach it. To see a child's own messages, run its command yourself";
        let why = why.filter(|it| it != IS_ERRAND).map_or(Ok("it is skipped"), |it| Err(anyhow!(it)));
        Finding::of(format!("{name}: source `{source}`"), why, fix)
    };
    if file.host_spec(&mut Vec::new())?.is_some() {
        let local = Setup { file: Some(path.into()), purpose: Purpose::Show, ..Setup::default() }.open().await?;
        let working = local.revision.index.shelves.iter().map(|it| {
            Finding::of(
                format!("{name}: source `{}`", it.name),
                Ok(format!("it has {} tools", it.catalog.functions.len())),
                "",
            )
        });
        return Ok(working.chain(local.left_out.into_iter().map(failed)).collect());
    }
    let definition = Definition { spec: file.spec(&|name| std::env::var(name).ok())?, ..Definition::default() };
    let plan = Plan { folder: Some(file.folder()), ..Plan::default() };
    let (definition, left_out) = definition.import_what_works(&plan, environment).await?;
    let mut findings = tenant(&name, &definition, environment).await;
    // A policy can be judged only with all its sources, and its template.
    if left_out.is_empty() && definition.spec.extends.is_none() {
        let surroundings = Surroundings { ceilings: &Limits::UNBOUNDED, environment, template: None, previous: None };
        let compiled =
            Revision::compile(TenantId::local(), &definition, surroundings).and_then(|it| it.policy.lint(&it.index));
        let compiled = compiled.map(|_| "its policy and limits are valid").map_err(|error| file.locate(error));
        findings.push(Finding::of(&name, compiled, "correct the file"));
    }
    Ok(findings.into_iter().chain(left_out.into_iter().map(failed)).collect())
}

async fn tenant(name: &str, definition: &Definition, environment: &Environment) -> Vec<Finding> {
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
            let import = imports.get(source).context("it has no catalog")?.customised(spec)?;
            Source::new(source, spec, import, secrets, &Limits::DEFAULTS, environment)?.probe().await
        };
        let fix = "check its address and its credential, and that this machine can reach it";
        Finding::of(format!("{name}: source `{source}`"), probed.await, fix)
    });
    let (issuers, login, sources) = tokio::join!(join_all(issuers), join_all(login), join_all(sources));
    issuers.into_iter().chain(login).chain(sources).collect()
}
