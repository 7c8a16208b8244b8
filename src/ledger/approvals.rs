//! A paused run's batch of writes, and people's decisions on them. A decision comes only from a browser's session or
//! an API key, and an MCP client has neither.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::time::Instant;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{Desk, Pending, book::Book};
use crate::{
    accounts::{self, Fault, Realm},
    audit::Entry,
    auth::SERVICE_ISSUER,
    policy::Approver,
    run::{Decision, Need, Outcome, Proposal},
    store::{NewApproval, TenantStore, UserId},
    text::{clip, one_line},
};

/// A batch, without its writes.
#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Approval {
    pub id: Uuid,
    /// The handle of the run that waits.
    pub run: Uuid,
    pub url: String,
    pub user: UserId,
    /// For people: their email address, or else their name.
    pub user_name: String,
    pub client: Option<String>,
    pub functions: BTreeSet<String>,
    /// Everyone who could still decide some of it.
    pub approvers: BTreeSet<Approver>,
    pub is_decided: bool,
    #[schema(value_type = String, format = DateTime)]
    pub expires_at: Timestamp,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
#[schema(as = ApprovalItem)]
pub struct Item {
    /// Its `needs` are those that are still open.
    #[serde(flatten)]
    pub proposal: Proposal,
    pub approved_by: Vec<String>,
    pub rejected_by: Option<String>,
    pub reason: Option<String>,
}

/// Who decides.
pub enum Decider {
    /// With the roles that they hold now.
    Person { user: UserId, name: String, roles: Vec<String> },
    /// By its name. It stands for whoever is needed.
    Key(String),
}

/// By the writes' numbers. Those in neither list stay as they are.
#[derive(Default, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Verdicts {
    pub approve: BTreeSet<u32>,
    pub reject: BTreeSet<u32>,
    /// Given to the program with each rejection.
    pub reason: Option<String>,
}

impl Item {
    pub fn is_open(&self) -> bool {
        self.rejected_by.is_none() && !self.proposal.needs.is_empty()
    }
}

impl Decider {
    pub fn is(&self, approver: &Approver, about: &Approval) -> bool {
        match (self, approver) {
            (Self::Key(_), _) => true,
            (Self::Person { user, .. }, Approver::User) => *user == about.user,
            (Self::Person { user, name, roles }, Approver::Role(role)) => {
                // One person may have a subject at each of two issuers, so there only email addresses tell two apart.
                let is_comparable = [&*user.issuer, SERVICE_ISSUER].contains(&&*about.user.issuer);
                let has_other_email =
                    name.contains('@') && about.user_name.contains('@') && !name.eq_ignore_ascii_case(&about.user_name);
                user.subject != about.user.subject && (is_comparable || has_other_email) && roles.contains(role)
            }
        }
    }

    fn meets(&self, need: &Need, about: &Approval) -> bool {
        need.iter().any(|approver| self.is(approver, about))
    }

    pub fn may_approve(&self, item: &Item, about: &Approval) -> bool {
        item.is_open() && item.proposal.needs.iter().any(|need| self.meets(need, about))
    }

    /// The requester can always take a write back.
    pub fn may_reject(&self, item: &Item, about: &Approval) -> bool {
        self.may_approve(item, about) || (item.is_open() && self.is(&Approver::User, about))
    }

    /// The requester sees all, and anyone else what they are asked to decide or have decided.
    pub fn may_see(&self, item: &Item, about: &Approval) -> bool {
        let has_decided = item.approved_by.iter().chain(&item.rejected_by).any(|name| name == self.name());
        has_decided || self.is(&Approver::User, about) || self.may_approve(item, about)
    }

    fn name(&self) -> &str {
        match self {
            Self::Person { user, .. } => &user.subject,
            Self::Key(name) => name,
        }
    }

    fn apply(&self, verdicts: &Verdicts, about: &Approval, items: &mut [Item]) -> accounts::Result<()> {
        for &number in verdicts.approve.union(&verdicts.reject) {
            let (approves, rejects) = (verdicts.approve.contains(&number), verdicts.reject.contains(&number));
            let item = items.iter_mut().find(|it| it.proposal.number == number).filter(|_| approves != rejects);
            let item = item.ok_or_else(|| {
                Fault::InvalidRequest.because(format!("there is no write {number}, or it is given twice"))
            })?;
            Fault::InvalidRequest
                .unless(item.is_open(), &format!("write {number} has already been decided, so nothing was changed"))?;
            let may = if approves { self.may_approve(item, about) } else { self.may_reject(item, about) };
            Fault::AccessDenied.unless(may, "that write is for someone else to decide")?;
            if approves {
                item.proposal.needs.retain(|need| !self.meets(need, about));
                item.approved_by.push(self.name().to_owned());
            } else {
                item.rejected_by = Some(self.name().to_owned());
                item.reason = verdicts
                    .reason
                    .as_deref()
                    .map(|it| clip(&one_line(it), 500).into_owned())
                    .filter(|it| !it.is_empty());
            }
        }
        Ok(())
    }
}

fn approvers(items: &[Item]) -> BTreeSet<Approver> {
    items.iter().filter(|it| it.is_open()).flat_map(|it| &it.proposal.needs).flatten().cloned().collect()
}

pub async fn read(store: &TenantStore, id: Uuid) -> Result<Option<(Approval, Vec<Item>)>> {
    store.edit_approval(id, |_, _| None).await
}

/// All of the verdicts count, or none. A decision is final. With no verdicts, this only reads.
pub async fn decide(
    store: &TenantStore,
    id: Uuid,
    decider: &Decider,
    verdicts: &Verdicts,
    now: Timestamp,
) -> accounts::Result<(Approval, Vec<Item>)> {
    let mut result = Ok(());
    let edit = |about: &mut Approval, items: &mut Vec<Item>| {
        verdicts.approve.union(&verdicts.reject).next()?;
        result = Fault::InvalidRequest
            .unless(now < about.expires_at, "this request has expired")
            .and_then(|()| decider.apply(verdicts, about, items));
        result.as_ref().ok()?;
        about.approvers = approvers(items);
        about.is_decided = about.approvers.is_empty();
        let detail = json!({ "approval": id, "run": about.run, "user": about.user, "approved": verdicts.approve, "rejected": verdicts.reject });
        Some((Entry::of_change(decider.name(), "decide approval", &detail), about.is_decided))
    };
    let found = store
        .edit_approval(id, edit)
        .await?
        .ok_or_else(|| Fault::NotFound.because("there is no such request. It may have expired"))?;
    result.map(|()| found)
}

pub(super) async fn decisions(store: &TenantStore, id: Uuid) -> Result<BTreeMap<u32, Decision>> {
    let (_, items) = read(store, id).await?.context("an approval is gone")?;
    let decision = |item: Item| {
        let reason = item.reason.map_or(String::new(), |it| format!(". They said: {it}"));
        let rejection = item.rejected_by.map(|_| {
            format!("a person rejected this write, so it was not sent. Do not try it again unless asked{reason}")
        });
        (item.proposal.number, Decision { mark: item.proposal.mark, rejection })
    };
    Ok(items.into_iter().filter(|it| !it.is_open()).map(decision).collect())
}

/// Makes an outcome say that its run waits for this batch.
pub(super) fn present(realm: &Realm, about: &Approval, items: &[Item], outcome: &mut Outcome) -> Pending {
    let signs_in = realm.tenant.login.as_ref().map(|login| login.spec.issuer == about.user.issuer);
    let is_users = signs_in == Some(true) && items.iter().all(|it| it.proposal.is_users());
    let roles = about.approvers.iter().filter_map(|it| it.role()).collect::<Vec<_>>().join(" or ");
    let who = match signs_in {
        _ if about.is_decided => None,
        _ if is_users => Some(Approver::User.advice()),
        Some(_) if !roles.is_empty() => Some(Approver::Role(roles).advice()),
        _ => Some("This user cannot sign in here, so an admin has to decide through the admin API.".to_owned()),
    };
    outcome.tell_of_pause(about.run, &about.url, items.iter().map(|it| &it.proposal), who);
    Pending { handle: about.run, url: about.url.clone(), is_users }
}

impl Desk {
    /// Gives why not, for the model, if the run cannot pause.
    pub(super) async fn pause(&self, book: &Book, outcome: &mut Outcome, started: Instant) -> Result<Pending, String> {
        let unrecorded = || {
            "the run could not be saved to wait for approval, so the writes that need it were not sent. Try again shortly".to_owned()
        };
        let (pause, realm, user) = (outcome.pause.take().ok_or_else(unrecorded)?, book.realm(), &book.authority.user);
        let revision = &realm.tenant.revision;
        let claimed = tokio::time::timeout_at(started + revision.limits.run_time(), book.claim_for_pause()).await;
        book.stop().await;
        claimed.ok().and_then(Result::ok).ok_or_else(unrecorded)?;

        let (id, now, store) = (Uuid::now_v7(), self.accounts.now(), realm.store());
        let items: Vec<_> = pause
            .proposals
            .into_iter()
            .map(|proposal| Item { proposal, approved_by: Vec::new(), rejected_by: None, reason: None })
            .collect();
        let about = Approval {
            id,
            run: book.lease.run,
            url: format!("{}/approvals/{id}", realm.base()),
            user: UserId::of(user),
            user_name: user.name().to_owned(),
            client: user.redirect_host.clone().or(user.client.clone()),
            functions: items.iter().map(|it| it.proposal.function.clone()).collect(),
            approvers: approvers(&items),
            is_decided: false,
            expires_at: now
                + revision
                    .approvals()
                    .filter_map(|(_, it)| it.life())
                    .min()
                    .unwrap_or(std::time::Duration::from_secs(86_400)),
        };
        let failed = |error: anyhow::Error| {
            tracing::warn!("cannot pause a run: {error:#}");
            unrecorded()
        };
        let most = revision.limits.pending_approvals;
        if store.count_pending(&about.user, now).await.map_err(failed)?.unsigned_abs() >= most {
            return Err(format!(
                "{most} of your runs already wait for approval (limit pending_approvals). Have those decided first"
            ));
        }
        let webhooks = revision
            .approvals()
            .filter(|(_, it)| it.webhook.is_some())
            .map(|(owner, _)| owner.id != realm.id)
            .collect();
        let announcement =
            json!({ "type": "approval.requested", "timestamp": now, "tenant": realm.id, "data": about }).to_string();
        let new = NewApproval { id, about: &about, writes: &items, webhooks, announcement };
        if !store
            .pause_run(book.lease, &book.closing(outcome, (&pause.journal, about.expires_at)), &new)
            .await
            .map_err(failed)?
        {
            return Err(unrecorded());
        }
        self.announced.notify_one();
        Ok(present(&realm, &about, &items, outcome))
    }
}
