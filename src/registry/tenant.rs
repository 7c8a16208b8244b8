//! A tenant as the server has it: its revision, with whoever can vouch for its users.

use std::sync::Arc;

use anyhow::{Result, anyhow};

use super::Registry;
use crate::{
    auth::{Claims, ClientSpec, Issuers, Login, SERVICE_ISSUER, check_trusted_transport},
    document::At,
    policy::{Switch, names_client},
    principal::{self, Principal},
    run::Refusal,
    source::{Auth, Secrets},
    store::Suspensions,
    tenant::{Definition, Revision, ServiceSpec, Standing, Surroundings, TenantId, TenantSpec},
};

pub struct Tenant {
    pub revision: Arc<Revision>,
    /// Its own.
    pub issuers: Issuers,
    /// Its own, or the operator's.
    pub login: Option<Arc<Login>>,
    /// `None` for the operator's own settings.
    pub(super) operator: Option<Arc<Tenant>>,
    pub suspensions: Suspensions,
    pub switches: Arc<[Switch]>,
}

/// What a definition stands on.
#[derive(Clone, Default)]
pub struct Setting {
    pub operator: Option<Arc<Tenant>>,
    pub template: Option<Arc<Revision>>,
}

impl Registry {
    pub(super) fn revision(
        &self,
        id: &TenantId,
        definition: &Definition,
        template: Option<&Arc<Revision>>,
        previous: Option<Arc<Revision>>,
    ) -> Result<Arc<Revision>> {
        // Most changes, such as a revoked token, leave the definition as it was.
        if let Some(same) = previous.as_ref().filter(|it| it.has_template(template) && it.is_of(definition)) {
            return Ok(same.clone());
        }
        let surroundings = Surroundings {
            ceilings: &self.ceilings,
            environment: &self.environment,
            template,
            previous: previous.as_deref(),
        };
        Revision::compile(id.clone(), definition, surroundings).map(Arc::new)
    }

    pub fn compile(
        &self,
        id: &TenantId,
        definition: &Definition,
        setting: &Setting,
        previous: Option<Arc<Revision>>,
    ) -> Result<Tenant> {
        let Definition { spec, secrets, .. } = definition;
        spec.clients.iter().try_for_each(|(id, client)| client.check(id, secrets).at(format_args!("clients.{id}")))?;
        spec.service.iter().try_for_each(ServiceSpec::check).at("service")?;
        if spec.service.is_some() && spec.login.as_ref().is_some_and(|it| !it.admin_groups.is_empty()) {
            return Err(anyhow!("a login for all tenants names their admins with `service.admin_claim`"))
                .at("login.admin_groups");
        }
        spec.approvals.check(secrets).at("approvals")?;
        spec.permissions.iter().try_for_each(|it| check_trusted_transport(&it.url)).at("permissions.url")?;
        let mut login =
            spec.login.as_ref().map(|login| Login::new(login, secrets).map(Arc::new)).transpose().at("login")?;
        let mut issuers = spec.issuers.clone();
        if let Some(operator) = setting.operator.as_ref().filter(|_| spec.shares_login() || !id.is_tenant()) {
            if login.is_some() {
                return Err(anyhow!("this tenant signs in at the operator's login")).at("login");
            }
            // The operator may have taken a name since the tenant was saved.
            issuers.retain(|it| !operator.is_operators_issuer(&it.issuer));
            login.clone_from(&operator.login);
        }
        Ok(Tenant {
            revision: self.revision(id, definition, setting.template.as_ref(), previous)?,
            issuers: Issuers::new(&issuers)?,
            login,
            operator: setting.operator.clone(),
            suspensions: Suspensions::default(),
            switches: setting.operator.as_ref().map(|it| it.switches.clone()).unwrap_or_default(),
        })
    }
}

impl Tenant {
    pub fn spec(&self) -> &TenantSpec {
        self.revision.spec()
    }

    /// Users are known by their issuer's name, so a tenant that could use one of the operator's could be any of them.
    fn check_apart_from(&self, tenant: &TenantSpec) -> Result<()> {
        if let Some(name) = tenant.issuer_names().find(|name| self.is_operators_issuer(name)) {
            return Err(anyhow!("`{name}` is the operator's own issuer, whose users already come in")).at("issuers");
        }
        if let Some(id) = tenant.clients.keys().find(|id| self.spec().clients.contains_key(*id)) {
            return Err(anyhow!("the operator lists a client of this id")).at(format_args!("clients.{id}"));
        }
        Ok(())
    }

    pub fn is_operators_issuer(&self, name: &str) -> bool {
        name != SERVICE_ISSUER && self.spec().issuer_names().any(|it| it == name)
    }

    /// Mistakes that are refused when saved, and do no harm if a later change of the operator's makes them.
    pub fn check(&self) -> Result<()> {
        self.shared().into_iter().try_for_each(|operator| operator.check_apart_from(self.spec()))?;
        let needs_login = |auth: &Auth| self.login.is_none() && auth.needs_login();
        if let Some((name, _)) = self.spec().sources.iter().find(|(_, it)| it.auth.as_ref().is_some_and(needs_login)) {
            return Err(anyhow!("users have to sign in for this, so the tenant needs a `login`"))
                .at(format_args!("sources.{name}.auth"));
        }
        if let Some((id, _)) =
            self.spec().clients.iter().find(|(_, it)| self.operator.is_none() && it.service.is_some())
        {
            return Err(anyhow!("a service agent belongs to one tenant")).at(format_args!("clients.{id}.service"));
        }
        self.spec().check_members(self.issuer_names())?;
        self.revision.check_callable()
    }

    /// The operator's settings, if this tenant takes the operator's users.
    pub fn shared(&self) -> Option<&Tenant> {
        self.operator.as_deref().filter(|_| self.spec().shares_login() || !self.revision.id.is_tenant())
    }

    pub fn service(&self) -> Option<&ServiceSpec> {
        self.operator.as_deref().unwrap_or(self).spec().service.as_ref()
    }

    /// Everyone who can vouch for a user here.
    pub fn issuer_names(&self) -> impl Iterator<Item = &str> {
        self.shared().into_iter().chain([self]).flat_map(|it| it.spec().issuer_names())
    }

    /// A user of the operator's login or issuers, as a user of this tenant.
    pub fn member(&self, user: Principal) -> Option<Principal> {
        let (operator, groups) = (self.shared()?, user.groups.clone());
        let mut member = operator.service()?.member(user, &self.revision.id)?;
        if member.groups != groups {
            let spec = operator.spec();
            let names =
                spec.login.iter().map(|it| &it.groups_claim).chain(spec.issuers.iter().map(|it| &it.groups_claim));
            names.for_each(|name| {
                principal::remove_claim(&mut member.claims, name.as_deref().unwrap_or(crate::principal::GROUPS_CLAIM))
            });
        }
        Some(member)
    }

    /// The user of this tenant whom its login's claims describe, if they are one.
    pub fn user_of_login(&self, claims: &Claims) -> Option<Principal> {
        let user = self.login.as_ref()?.user(claims)?;
        if self.shared().is_some() { self.member(user) } else { Some(user) }
    }

    /// For asking what a token with these claims could do. It need not name the tenant.
    pub fn assumed_user(&self, claims: Claims) -> Result<Principal> {
        let is_shared = |operator: &&Tenant| match claims.get("iss").and_then(|it| it.as_str()) {
            Some(name) => operator.is_operators_issuer(name),
            None => operator.spec().issuer_names().next().is_some(),
        };
        let user = self.shared().filter(is_shared).unwrap_or(self).spec().assumed_user(claims)?;
        Ok(self.member(user.clone()).unwrap_or(user))
    }

    pub fn listed_client(&self, id: &str) -> Option<(&ClientSpec, &Secrets)> {
        self.shared().into_iter().chain([self]).find_map(|it| Some((it.spec().clients.get(id)?, it.revision.secrets())))
    }

    pub fn check_client(&self, user: &Principal) -> Result<(), Refusal> {
        let admits = |spec: &TenantSpec, user: &Principal| {
            spec.allowed_clients.as_ref().is_none_or(|list| list.iter().any(|it| names_client(it, user)))
        };
        // A tenant chooses the ids of its own clients, so in the template's list only their hosts count.
        let lists = |tenant: &Tenant| user.client.as_ref().is_some_and(|id| tenant.spec().clients.contains_key(id));
        let is_own = lists(self) && !self.shared().is_some_and(lists) && user.issuer != SERVICE_ISSUER;
        let unnamed = is_own.then(|| Principal { redirect_host: user.redirect_host.clone(), ..Principal::default() });
        let is_allowed = admits(self.spec(), user)
            && self.revision.template.iter().all(|it| admits(it.spec(), unnamed.as_ref().unwrap_or(user)));
        if self.switches.iter().any(|switch| switch.stops_client(user)) {
            return Err(Refusal::ClientOff);
        }
        is_allowed.then_some(()).ok_or(Refusal::ClientNotAllowed)
    }

    /// Without the operator's word on the user, which has to be fetched.
    pub fn standing(&self, user: &Principal) -> Standing {
        let is_operators = self.shared().is_some_and(|operator| operator.is_operators_issuer(&user.issuer));
        Standing { is_operators, switches: self.switches.clone(), ..Standing::default() }
    }
}
