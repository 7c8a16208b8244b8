//! A tenant as its file describes it. With its secrets moved out, this is also what a revision stores.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{ApprovalsSpec, Liberty, PermissionsSpec, ServiceSpec, TenantId};
use crate::{
    auth::{Claims, ClientSpec, IssuerSpec, LoginSpec, SERVICE_ISSUER},
    describe::Texts,
    document::At,
    is_default, limits,
    policy::RoleSpec,
    principal::Principal,
    source::{Secret, Secrets, SourceSpec},
};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TenantSpec {
    /// Needed by a server, not by the local commands.
    #[serde(skip_serializing_if = "is_default")]
    pub tenant: Option<TenantId>,
    /// In place of `tenant`, makes this a template of that name.
    #[serde(skip_serializing_if = "is_default")]
    pub template: Option<TenantId>,
    /// In place of `tenant`, makes this the operator's settings for all tenants.
    #[serde(skip_serializing_if = "is_default")]
    pub service: Option<ServiceSpec>,
    /// The template that gives this tenant its sources, roles and texts. Its own policy can only narrow that.
    #[serde(skip_serializing_if = "is_default")]
    pub extends: Option<TenantId>,
    /// Lets in the users of the operator's login and issuers, as `extends` does.
    #[serde(skip_serializing_if = "is_default")]
    pub shared_login: bool,
    /// Patterns for the ids or redirect hosts of the only clients that may connect.
    #[serde(skip_serializing_if = "is_default")]
    pub allowed_clients: Option<Vec<String>>,
    /// In a template: what its tenants' admins may add.
    #[serde(skip_serializing_if = "is_default")]
    pub allow: Vec<Liberty>,
    /// In a template: the operator's endpoint that says what each user may do.
    #[serde(skip_serializing_if = "is_default")]
    pub permissions: Option<PermissionsSpec>,
    #[serde(skip_serializing_if = "is_default")]
    pub issuers: Vec<IssuerSpec>,
    #[serde(skip_serializing_if = "is_default")]
    pub login: Option<LoginSpec>,
    /// By client id.
    #[serde(skip_serializing_if = "is_default")]
    pub clients: IndexMap<String, ClientSpec>,
    #[serde(skip_serializing_if = "is_default")]
    pub sources: IndexMap<String, SourceSpec>,
    #[serde(skip_serializing_if = "is_default")]
    pub roles: IndexMap<String, RoleSpec>,
    /// Patterns that beat every grant.
    #[serde(skip_serializing_if = "is_default")]
    pub deny: Vec<String>,
    #[serde(skip_serializing_if = "is_default")]
    #[schema(value_type = std::collections::BTreeMap<String, u64>, required = false)]
    pub limits: limits::Settings,
    #[serde(skip_serializing_if = "is_default")]
    pub texts: Texts,
    #[serde(skip_serializing_if = "is_default")]
    pub audit: AuditSpec,
    #[serde(skip_serializing_if = "is_default")]
    pub approvals: ApprovalsSpec,
    /// Also offers a tool that can only read, which clients need not ask about.
    #[serde(skip_serializing_if = "is_default")]
    pub read_only_tool: bool,
}

/// What the audit log keeps, and for how long.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct AuditSpec {
    /// By default, 90.
    #[serde(skip_serializing_if = "is_default")]
    #[schema(value_type = Option<u16>, minimum = 1, maximum = 65535)]
    pub retention_days: Option<std::num::NonZeroU16>,
    /// Also keeps the start of each reply, as the program got it.
    #[serde(skip_serializing_if = "is_default")]
    pub keep_replies: bool,
}

impl AuditSpec {
    pub fn retention(&self) -> Duration {
        Duration::from_secs(86_400 * u64::from(self.retention_days.map_or(90, |days| days.get())))
    }
}

impl TenantSpec {
    /// Whose file this is.
    pub fn owner(&self) -> Result<TenantId> {
        let (template, operator) =
            (self.template.as_ref().map(TenantId::as_template), self.service.as_ref().map(|_| TenantId::operator()));
        self.tenant
            .clone()
            .or(template)
            .or(operator)
            .context("a server needs the tenant's name, or else `template` or `service`")
            .at("tenant")
    }

    /// Names the spec as its owner's, and refuses a key that means nothing for an owner of that kind.
    pub fn assign_to(&mut self, owner: &TenantId) -> Result<()> {
        if self.owner().is_ok_and(|named| named != *owner) {
            return Err(anyhow!("this is the file of `{owner}`")).at("tenant");
        }
        let (kind, keys) = if owner.is_tenant() {
            self.tenant = Some(owner.clone());
            (
                "a tenant",
                "tenant extends shared_login allowed_clients login issuers clients sources roles deny limits texts audit approvals read_only_tool",
            )
        } else if let Some(name) = owner.template_name() {
            self.template = Some(name);
            (
                "a template",
                "template allow permissions allowed_clients sources roles deny limits texts audit approvals read_only_tool",
            )
        } else {
            self.service.get_or_insert_default();
            ("the service's file", "service login issuers clients")
        };
        let given = serde_json::to_value(&*self)?;
        let stray = given
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| key)
            .find(|key| !keys.split(' ').any(|it| it == *key));
        stray.map_or(Ok(()), |key| Err(anyhow!("{kind} cannot have this key")).at(key))
    }

    pub fn shares_login(&self) -> bool {
        self.shared_login || self.extends.is_some()
    }

    /// Refuses a role whose members could be mistaken for another issuer's users.
    pub fn check_members<'a>(&self, issuers: impl Iterator<Item = &'a str>) -> Result<()> {
        let issuers: std::collections::BTreeSet<_> = issuers.collect();
        for (name, role) in &self.roles {
            let checked = match &role.members.issuer {
                Some(named) if !issuers.contains(named.as_str()) => {
                    Err(anyhow!("`{named}` is not one of the tenant's issuers"))
                }
                None if !role.members.subjects.is_empty() && issuers.len() > 1 => {
                    Err(anyhow!("a subject is unique only within its issuer, and the tenant has several: add `issuer`"))
                }
                _ => Ok(()),
            };
            checked.at(format_args!("roles.{name}.members"))?;
        }
        Ok(())
    }

    /// Replaces each secret that is written out with a name, and gives the values.
    pub fn take_secrets(&mut self) -> Secrets {
        let mut secrets = Secrets::new();
        let of_sources = self
            .sources
            .iter_mut()
            .flat_map(|(source, spec)| spec.secrets_mut().map(move |(key, it)| (format!("{source}.{key}"), it)));
        let of_login = self
            .login
            .iter_mut()
            .filter_map(|login| Some(("login:client_secret".to_owned(), login.client_secret.as_mut()?)));
        let of_clients =
            self.clients.iter_mut().filter_map(|(id, client)| Some((format!("client:{id}"), client.secret.as_mut()?)));
        let of_webhook = self.approvals.webhook.iter_mut().map(|it| ("approvals:webhook".to_owned(), &mut it.secret));
        for (name, secret) in
            of_sources.chain(of_login).chain(of_clients).chain(of_webhook).filter(|(_, it)| it.name().is_none())
        {
            if let Secret::Inline(value) = std::mem::replace(secret, Secret::Named { secret: name.clone() }) {
                secrets.insert(name, value);
            }
        }
        secrets
    }

    /// The issuers that this file names. A name may come twice.
    pub fn issuer_names(&self) -> impl Iterator<Item = &str> {
        let services = self.clients.values().any(|client| client.service.is_some()).then_some(SERVICE_ISSUER);
        self.login.iter().map(|it| &*it.issuer).chain(self.issuers.iter().map(|it| &*it.issuer)).chain(services)
    }

    pub fn service_user(&self, client: &str) -> Option<Principal> {
        let service = self.clients.get(client)?.service.clone()?;
        let (issuer, subject) = (SERVICE_ISSUER.to_owned(), client.to_owned());
        let (groups, claims, read_only) = (service.groups, service.claims, service.read_only);
        Some(Principal {
            issuer,
            client: Some(subject.clone()),
            subject,
            groups,
            claims,
            read_only,
            ..Principal::default()
        })
    }

    /// The user that a token with these claims would be, for asking what they may do. By default it is the first
    /// issuer's, counting from the login.
    pub fn assumed_user(&self, mut claims: Claims) -> Result<Principal> {
        let issuer = self.issuer_names().find(|name| claims.get("iss").is_none_or(|named| named == name));
        ensure!(issuer.is_some() || self.issuer_names().next().is_none(), "`iss` is not one of the tenant's issuers");
        if issuer == Some(SERVICE_ISSUER) {
            return claims
                .get("sub")
                .and_then(|it| self.service_user(it.as_str()?))
                .context("`sub` is no service agent's id");
        }
        claims.extend(issuer.map(|name| ("iss".to_owned(), name.into())));
        let logins = self.login.iter().map(|it| (&it.issuer, &it.groups_claim));
        let mut known = logins.chain(self.issuers.iter().map(|it| (&it.issuer, &it.groups_claim)));
        let groups_claim =
            known.find(|(name, _)| Some(name.as_str()) == issuer).and_then(|(_, claim)| claim.as_deref());
        Principal::from_claims(claims, groups_claim.unwrap_or(crate::principal::GROUPS_CLAIM))
            .context("the claims need a `sub`")
    }
}

pub(super) fn check_source_name(name: &str) -> Result<()> {
    let is_plain = name.chars().all(|it| it.is_ascii_alphanumeric() || "-_. @/".contains(it));
    ensure!(
        is_plain && (1..=64).contains(&name.len()),
        "a source's name is 1 to 64 ASCII letters, digits, spaces or `-_.@/`"
    );
    Ok(())
}
