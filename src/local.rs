//! One tenant with no server or database, as the local commands and the library set it up.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use anyhow::{Context, Result, bail, ensure};

use crate::{
    auth::Claims,
    catalog::identifier,
    clock::Clock,
    document::Misplaced,
    limits::Limits,
    pattern,
    principal::Principal,
    run::Runner,
    sandbox::{self, Sandbox},
    tenant::{LOCAL_ROLE, LeftOut, Opening, Revision, Standalone, Standing, TenantFile, TenantSpec, View},
    text::did_you_mean,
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
    pub left_out: Vec<LeftOut>,
}

impl Setup {
    pub async fn open(&self) -> Result<Local> {
        let Some(path) = &self.file else {
            return self.build(TenantSpec::default(), Path::new(""), self.forgives, Vec::new()).await;
        };
        let (file, mut left_out) = (TenantFile::open(path)?, Vec::new());
        let hosts = file.host_spec(&mut left_out)?;
        let forgives = self.forgives || hosts.is_some();
        let spec = hosts.map_or_else(|| file.spec(&|name| std::env::var(name).ok()), Ok)?;
        self.build(spec, file.folder(), forgives, left_out)
            .await
            .map_err(|error| if error.is::<Misplaced>() { file.locate(error) } else { error })
    }

    async fn build(
        &self,
        mut spec: TenantSpec,
        folder: &Path,
        forgives: bool,
        mut left_out: Vec<LeftOut>,
    ) -> Result<Local> {
        let added = self.added.clone();
        for (name, source) in added.sources {
            ensure!(spec.sources.insert(name.clone(), source).is_none(), "two sources are named `{name}`");
        }
        for (name, role) in added.roles {
            ensure!(spec.roles.insert(name.clone(), role).is_none(), "two roles are named `{name}`");
        }
        spec.deny.extend(added.deny);
        Limits::DEFAULTS.with(&added.limits)?;
        spec.limits.extend(added.limits);
        let will_call = self.purpose != Purpose::Show;
        let is_open_to_all = spec.roles.is_empty() || !(will_call || self.has_users);
        ensure!(is_open_to_all || self.allow.is_empty(), "with roles, their grants are the allow-list");

        let mut tenant = Standalone::import(spec, folder, Opening { will_call, is_open_to_all, forgives }).await?;
        left_out.append(&mut tenant.left_out);
        let reasons =
            left_out.iter().filter_map(|it| Some(format!("source `{}` is left out: {}", it.name, it.why.as_ref()?)));
        let mut warnings: Vec<_> = reasons.chain(tenant.warnings.clone()).collect();
        let mut spec = tenant.spec().clone();
        if !self.allow.is_empty() || !left_out.is_empty() {
            self.narrow(&tenant, &mut spec, &left_out)?;
        }
        let revision = tenant.compile(spec)?;
        warnings.extend(revision.policy.lint(&revision.index)?);
        if will_call {
            revision.check_callable()?;
        }
        Ok(Local { revision, warnings, left_out })
    }

    /// Applies the allow-list, and drops the patterns that match nothing only because a source was left out. Any other
    /// that matches nothing is still a mistake.
    fn narrow(&self, tenant: &Standalone, spec: &mut TenantSpec, left_out: &[LeftOut]) -> Result<()> {
        let bare = tenant.compile(TenantSpec { roles: Default::default(), deny: Vec::new(), ..spec.clone() })?;
        let names = bare.index.qualified_names();
        let is_met = |wanted: &str| names.iter().any(|name| pattern::matches(wanted, name));
        let is_moot = |wanted: &str| {
            let source = wanted.rsplit_once('.').map_or(wanted, |(source, _)| source);
            !is_met(wanted)
                && left_out.iter().any(|it| pattern::matches(source, &it.name) || source == identifier(&it.name))
        };
        // A source may be named as programs name it.
        let respelled = |wanted: &String| {
            let (source, function) = wanted.rsplit_once('.')?;
            spec.sources.keys().find(|it| identifier(it) == source).map(|source| format!("{source}.{function}"))
        };
        let allowed: Vec<_> = self.allow.iter().map(|it| respelled(it).unwrap_or(it.clone())).collect();
        if let Some(idle) = allowed.iter().find(|it| !is_met(it) && !is_moot(it)) {
            bail!("the allowed `{idle}` matches no function.{}", did_you_mean(idle, names.iter().map(String::as_str)));
        }
        for grants in spec.roles.values_mut().map(|role| &mut role.grants) {
            grants.retain_mut(|grant| {
                if !allowed.is_empty() {
                    grant.functions.clone_from(&allowed);
                }
                grant.functions.retain(|it| !is_moot(it));
                !grant.functions.is_empty()
            });
        }
        spec.deny.retain(|it| !is_moot(it));
        Ok(())
    }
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
