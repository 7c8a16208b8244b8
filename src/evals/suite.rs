//! A suite's files: `suite.yaml`, which names the tenant and its users, and the cases in `cases/`.

use std::{
    collections::{BTreeMap, HashSet},
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};
use jiff::civil::Date;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::stubs::Stub;
use crate::{
    auth::Claims,
    document::At,
    is_default,
    principal::Principal,
    sandbox::{self, Sandbox},
    source::FunctionSpec,
    tenant::{Opening, Revision, Standalone, TenantFile, TenantSpec},
    text::{did_you_mean, hash_of},
};

/// How many programs can be under way at once.
pub const MOST_AT_ONCE: u16 = 64;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteSpec {
    /// A tenant file.
    tenant: PathBuf,
    /// Token claims, by a name of the suite's own.
    #[serde(default)]
    users: BTreeMap<String, Claims>,
    pub date: Date,
    #[serde(default = "usual_latency")]
    pub latency_ms: u32,
    /// What answers a call that no stub does.
    pub backend: Option<Backend>,
    #[serde(default)]
    pub stubs: Vec<Stub>,
    /// Reads that a careful agent may add. One call of each costs no marks.
    #[serde(default)]
    pub free: Vec<String>,
}

fn usual_latency() -> u32 {
    100
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Backend {
    Demo,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Case {
    pub id: String,
    /// One of the suite's users, or token claims.
    pub user: Value,
    pub prompt: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub date: Option<Date>,
    /// By function. The agent is shown these as its p95.
    #[serde(default, skip_serializing_if = "is_default")]
    pub latency_ms: BTreeMap<String, u32>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stubs: Vec<Stub>,
    pub program: String,
    /// What the program returns.
    pub answer: Value,
}

pub struct Suite {
    pub folder: PathBuf,
    pub spec: SuiteSpec,
    pub cases: Vec<Case>,
    pub(super) tenant_file: TenantFile,
    pub(super) tenant: Standalone,
    /// As the file has it.
    pub(super) revision: Arc<Revision>,
    pub(super) sandbox: Sandbox,
    /// Changes with the catalog and the suite's settings.
    pub(super) mark: String,
}

impl Suite {
    /// With `only`, it has just the cases whose ids match one of these patterns.
    pub async fn open(folder: &Path, only: &[String]) -> Result<Self> {
        let settings = sandbox::Settings { slots: MOST_AT_ONCE.into(), ..Default::default() };
        let sandbox = tokio::task::spawn_blocking(move || Sandbox::new(&settings));
        let file = TenantFile::open(&folder.join("suite.yaml"))?;
        let spec: SuiteSpec = file.typed()?;
        let tenant_file = TenantFile::open(&folder.join(&spec.tenant))?;
        // No call is sent, so a credential need not be at hand.
        let mut tenant = tenant_file.spec(&|name| Some(std::env::var(name).unwrap_or_default()))?;
        for source in tenant.sources.values_mut() {
            source.auth.take_if(|_| source.openapi.as_ref().is_some_and(|it| tenant_file.folder().join(it).exists()));
        }
        let compile = async {
            let is_open_to_all = tenant.roles.is_empty();
            let tenant =
                Standalone::import(tenant, tenant_file.folder(), Opening { is_open_to_all, ..Opening::default() })
                    .await?;
            tenant.warnings.iter().for_each(crate::cli::warn);
            anyhow::Ok((tenant.compile(tenant.spec().clone())?, tenant))
        };
        let (revision, tenant) = compile.await.map_err(|error| tenant_file.locate(error))?;
        let catalogs: Vec<_> = revision.index.shelves.iter().map(|it| &it.catalog).collect();
        let mark = hash_of(&(env!("CARGO_PKG_VERSION"), &spec, catalogs));
        let (folder, sandbox) = (folder.to_owned(), sandbox.await??);
        let mut suite = Self { folder, spec, cases: Vec::new(), tenant_file, tenant, revision, sandbox, mark };
        suite.check_stubs(&suite.spec.stubs).map_err(|error| file.locate(error))?;
        let free = suite.spec.free.iter().try_for_each(|name| suite.check_function(name));
        free.at("free").map_err(|error| file.locate(error))?;
        suite.read_cases()?;
        for pattern in only {
            let ids = || suite.cases.iter().map(|it| it.id.as_str());
            let is_known = ids().any(|id| crate::pattern::matches(pattern, id));
            ensure!(is_known, "there is no case `{pattern}`.{}", did_you_mean(pattern, ids()));
        }
        suite.cases.retain(|case| only.is_empty() || crate::pattern::any_matches(only, &case.id));
        Ok(suite)
    }

    fn read_cases(&mut self) -> Result<()> {
        let folder = self.folder.join("cases");
        if !folder.exists() {
            return Ok(());
        }
        let entries = std::fs::read_dir(&folder).with_context(|| format!("cannot read {}", folder.display()))?;
        let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        paths.retain(|path| {
            let is_hidden = path.file_name().is_some_and(|it| it.as_encoded_bytes().starts_with(b"."));
            !is_hidden && path.extension().is_some_and(|it| ["yaml", "yml", "json"].iter().any(|known| it == *known))
        });
        paths.sort();
        let mut ids = HashSet::new();
        for path in paths {
            let file = TenantFile::open(&path)?;
            for (number, case) in file.typed::<Vec<Case>>()?.into_iter().enumerate() {
                let mut check = || {
                    ensure!(ids.insert(case.id.clone()), "another case has the id `{}`", case.id);
                    self.check_case(&case)
                };
                check().at(format_args!("[{number}]")).map_err(|error| file.locate(error))?;
                self.cases.push(case);
            }
        }
        Ok(())
    }

    pub(super) fn check_case(&self, case: &Case) -> Result<()> {
        let is_plain = case.id.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
        ensure!(is_plain && !case.id.is_empty(), "an id is made of letters, digits, `-` and `_`");
        self.user(case).at("user")?;
        case.latency_ms.keys().try_for_each(|name| self.check_function(name)).at("latency_ms")?;
        self.check_stubs(&case.stubs)
    }

    fn check_stubs(&self, stubs: &[Stub]) -> Result<()> {
        let check = |stub: &Stub| self.check_function(&stub.function).and_then(|()| stub.check());
        stubs.iter().enumerate().try_for_each(|(number, stub)| check(stub).at(format_args!("stubs[{number}]")))
    }

    fn check_function(&self, path: &str) -> Result<()> {
        let index = &self.revision.index;
        let near = || did_you_mean(path, index.entries().map(|it| it.path));
        index.find(path).map(drop).with_context(|| format!("there is no function `{path}`.{}", near()))
    }

    pub(super) fn user(&self, case: &Case) -> Result<Principal> {
        let claims = match &case.user {
            Value::Object(claims) => claims,
            Value::String(name) => self.spec.users.get(name).with_context(|| {
                format!("the suite has no user `{name}`.{}", did_you_mean(name, self.spec.users.keys().map(|it| &**it)))
            })?,
            _ => bail!("expected the name of one of the suite's users, or token claims"),
        };
        self.tenant.spec().assumed_user(claims.clone())
    }

    /// Where a tenant file has its settings for a function: the source's name, and the key under `functions`.
    pub(super) fn place_of(&self, path: &str) -> Result<(String, String)> {
        self.check_function(path)?;
        let entry = self.revision.index.find(path).context("it was just found")?;
        let source = &entry.shelf.name;
        Ok((source.clone(), self.tenant.spec().sources[source].key_of(&entry.function.name)))
    }

    pub(super) fn settings_of<'s>(&self, spec: &'s mut TenantSpec, path: &str) -> Result<&'s mut FunctionSpec> {
        let (source, key) = self.place_of(path)?;
        Ok(spec.sources[&source].functions.entry(key).or_default())
    }

    pub(super) fn need_cases(&self) -> Result<()> {
        ensure!(!self.cases.is_empty(), "there are no cases in {}", self.folder.join("cases").display());
        Ok(())
    }
}
