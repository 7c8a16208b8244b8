//! One tenant with no server or database, as the local commands and the library set it up.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, ensure};

use crate::{
    auth::Claims,
    clock::Clock,
    pattern,
    principal::Principal,
    run::Runner,
    sandbox::{self, Sandbox},
    tenant::{LOCAL_ROLE, Opening, Revision, Standalone, Standing, TenantFile, TenantSpec, View},
};

/// Whether the functions will be called, or only shown.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Call,
    /// Only those that read are.
    DryRun,
    Show,
}

#[derive(Default)]
pub struct Setup {
    /// A tenant file, or a host's file of servers.
    pub file: Option<PathBuf>,
    /// Its sources, roles, `deny` and limits are added to the file's.
    pub added: TenantSpec,
    pub purpose: Purpose,
    /// Patterns for the only functions to offer, where there are no roles.
    pub allow: Vec<String>,
    /// Whether a source that fails is left out. One in a host's file always is.
    pub forgives: bool,
    /// Whether callers will be named. If not, what is shown is everything.
    pub has_users: bool,
}

pub struct Local {
    pub revision: Arc<Revision>,
    pub warnings: Vec<String>,
}

impl Setup {
    pub async fn open(&self) -> Result<Local> {
        let Some(path) = &self.file else {
            return self.build(TenantSpec::default(), Path::new(""), self.forgives, Vec::new()).await;
        };
        let (file, mut warnings) = (TenantFile::open(path)?, Vec::new());
        let hosts = file.host_spec(&mut warnings)?;
        let forgives = self.forgives || hosts.is_some();
        let spec = hosts.map_or_else(|| file.spec(&|name| std::env::var(name).ok()), Ok)?;
        self.build(spec, file.folder(), forgives, warnings).await.map_err(|error| file.locate(error))
    }

    async fn build(
        &self,
        mut spec: TenantSpec,
        folder: &Path,
        forgives: bool,
        mut warnings: Vec<String>,
    ) -> Result<Local> {
        let added = self.added.clone();
        for (name, source) in added.sources {
            ensure!(spec.sources.insert(name.clone(), source).is_none(), "two sources are named `{name}`");
        }
        for (name, role) in added.roles {
            ensure!(spec.roles.insert(name.clone(), role).is_none(), "two roles are named `{name}`");
        }
        spec.deny.extend(added.deny);
        spec.limits.extend(added.limits);
        let will_call = self.purpose != Purpose::Show;
        let is_open_to_all = spec.roles.is_empty() || !(will_call || self.has_users);
        ensure!(is_open_to_all || self.allow.is_empty(), "with roles, their grants are the allow-list");

        let mut tenant = Standalone::import(spec, folder, Opening { will_call, is_open_to_all, forgives }).await?;
        warnings.append(&mut tenant.warnings);
        let mut spec = tenant.spec().clone();
        if let Some(role) = spec.roles.get_mut(LOCAL_ROLE).filter(|_| !self.allow.is_empty()) {
            role.grants.iter_mut().for_each(|grant| grant.functions.clone_from(&self.allow));
        }
        if !tenant.is_whole || !warnings.is_empty() && forgives {
            drop_idle_patterns(&tenant, &mut spec, &mut warnings)?;
        }
        let revision = tenant.compile(spec)?;
        warnings.extend(revision.policy.lint(&revision.index)?);
        if will_call {
            revision.check_callable()?;
        }
        Ok(Local { revision, warnings })
    }
}

/// A pattern that matches nothing is a mistake, unless its source was left out: that must not stop the others.
fn drop_idle_patterns(tenant: &Standalone, spec: &mut TenantSpec, warnings: &mut Vec<String>) -> Result<()> {
    let bare = TenantSpec { roles: Default::default(), deny: Vec::new(), ..spec.clone() };
    let bare = tenant.compile(bare)?;
    let names = bare.index.qualified_names();
    let grants = spec.roles.values_mut().flat_map(|role| &mut role.grants);
    for patterns in grants.map(|grant| &mut grant.functions).chain([&mut spec.deny]) {
        let idle = patterns.extract_if(.., |it| !names.iter().any(|name| pattern::matches(it, name)));
        warnings.extend(idle.map(|it| format!("`{it}` matches no function")));
    }
    spec.roles.values_mut().for_each(|role| role.grants.retain(|grant| !grant.functions.is_empty()));
    Ok(())
}

impl Local {
    /// The user with these claims or, where there are no roles, whoever is here. `no_writes` says why they only read.
    pub fn user(&self, claims: Option<Claims>, no_writes: Option<&'static str>) -> Result<(View, Arc<Principal>)> {
        let user = match claims {
            Some(claims) => self.revision.spec().assumed_user(claims)?,
            None => Principal { subject: "local".into(), ..Principal::default() },
        };
        let view = self.revision.view(&user, Standing { no_writes, ..Standing::default() });
        Ok((view.context("that user holds no role")?, user.into()))
    }

    pub fn needs_user(&self) -> bool {
        !self.revision.spec().roles.contains_key(LOCAL_ROLE)
    }
}

/// Starts to compile the guest at once, so that sources can be read meanwhile.
pub fn runner(slots: u32) -> impl Future<Output = Result<Runner>> {
    let sandbox = tokio::task::spawn_blocking(move || Sandbox::new(&sandbox::Settings { slots, ..Default::default() }));
    async { Ok(Runner::new(sandbox.await??, Clock::default())) }
}
