//! Gathers sources, policy and limits. Every mistake is reported by `build`.

use std::{path::PathBuf, sync::Arc};

use anyhow::{Context, Result, ensure};
use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use super::{Errand, Error, Shared, Source};
use crate::{
    document::{self, Repeats},
    local::{self, Setup},
    policy::RoleSpec,
};

/// Each reserves 4 GiB of address space, though no memory.
const MOST_SLOTS: u64 = 10_000;

/// Sets up an [`Errand`].
#[derive(Default)]
#[must_use]
pub struct Builder {
    setup: Setup,
    sources: Vec<(String, Source)>,
    policy: Option<String>,
    claims: Option<Value>,
    allows_writes: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PolicySpec {
    roles: IndexMap<String, RoleSpec>,
    deny: Vec<String>,
}

impl Builder {
    /// Adds a source, whose functions a program calls as `codemode.<name>.<function>(arguments)`.
    pub fn source(mut self, name: impl Into<String>, source: Source) -> Self {
        self.sources.push((name.into(), source));
        self
    }

    /// Starts from a tenant file or a host's `.mcp.json`. The paths of all sources then start in its folder.
    pub fn config(mut self, path: impl Into<PathBuf>) -> Self {
        self.setup.file = Some(path.into());
        self
    }

    /// Offers only the functions that match, such as `github.get_*`. Call it again to add a pattern.
    pub fn allow(mut self, pattern: impl Into<String>) -> Self {
        self.setup.allow.push(pattern.into());
        self
    }

    /// Offers the functions that write, too. Those that a policy wants approved are still refused.
    pub fn allow_writes(mut self) -> Self {
        self.allows_writes = true;
        self
    }

    /// Sets `roles` and `deny`, in YAML or JSON, as a tenant file has them. Roles need a [`user`](Self::user).
    pub fn policy(mut self, text: impl Into<String>) -> Self {
        self.policy = Some(text.into());
        self
    }

    /// Says who is calling, as [`Errand::for_user`] does.
    pub fn user(mut self, claims: Value) -> Self {
        self.claims = Some(claims);
        self
    }

    /// Sets one of a tenant file's limits, such as `answer_ms`, `cpu_ms`, `memory_mib` or `runs_per_minute`.
    pub fn limit(mut self, name: impl Into<String>, value: u64) -> Self {
        self.setup.added.limits.insert(name.into(), value);
        self
    }

    /// Imports the sources, in parallel, and compiles the sandbox. That takes seconds once, and is then cached on disk.
    pub async fn build(self) -> Result<Errand, Error> {
        self.try_build().await.map_err(Error)
    }

    async fn try_build(self) -> Result<Errand> {
        let Self { mut setup, sources, policy, claims, allows_writes } = self;
        for (name, Source(spec)) in sources {
            let spec = spec.with_context(|| format!("sources.{name}"))?;
            ensure!(setup.added.sources.insert(name.clone(), spec).is_none(), "two sources are named `{name}`");
        }
        if let Some(text) = policy {
            let read = document::text(text.as_bytes()).and_then(|it| document::parse(it, Repeats::Refuse));
            let policy: PolicySpec = read.and_then(document::typed).context("the policy")?;
            (setup.added.roles, setup.added.deny) = (policy.roles, policy.deny);
        }
        let local = setup.open().await?;
        ensure!(claims.is_some() || !local.needs_user(), "there are roles, so say who is calling with `user`");
        let claims = claims.map(serde_json::from_value).transpose().context("claims are an object")?;
        let no_writes = (!allows_writes).then_some("this function writes, and this application allows only reads");
        let (view, user) = local.user(claims, no_writes)?;
        let runner = local::runner(local.revision.limits.concurrent_runs.min(MOST_SLOTS) as u32).await?;
        Ok(Errand { shared: Arc::new(Shared { local, runner, no_writes }), view, user })
    }
}
