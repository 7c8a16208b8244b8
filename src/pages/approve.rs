//! The page on which a person sees exactly what an agent wants to change, and approves or rejects each write.

use axum::extract::Path;
use maud::{Markup, html};
use serde_json::Value;
use uuid::Uuid;

use super::{
    browser::{Posted, Visitor},
    layout::{Shown, Stop, go_to, page, time},
};
use crate::{
    accounts::{Error, Fault},
    ledger::{self, Approval, Decider, Item, Verdicts},
    oauth::Fields,
    store::UserId,
    text::UNSEEN,
};

impl Visitor {
    pub(super) async fn decider(&self) -> Result<Decider, Error> {
        let (view, _) = self.realm.view(&self.user).await?;
        Ok(Decider::Person {
            user: UserId::of(&self.user),
            name: self.user.name().to_owned(),
            roles: view.role_names(),
        })
    }

    async fn decide(&self, path: &Fields, verdicts: &Verdicts) -> Result<(Decider, Approval, Vec<Item>), Stop> {
        let (id, decider) = (path.need("id")?.parse().unwrap_or(Uuid::nil()), self.decider().await?);
        let (about, mut items) =
            ledger::decide(&self.realm.store(), id, &decider, verdicts, self.realm.accounts.now()).await?;
        items.retain(|item| decider.may_see(item, &about));
        Ok((decider, about, items))
    }
}

/// Characters that show nothing or turn text around are written out, so that what is read is what is sent.
fn visible(text: &str) -> Markup {
    let mut marks = UNSEEN.find_iter(text).flat_map(|it| it.as_str().chars());
    html! { @for part in UNSEEN.split(text) { (part) @if let Some(it) = marks.next() { mark { (format!("U+{:04X}", u32::from(it))) } } } }
}

fn plain(value: &Value) -> Markup {
    html! {
        @match value {
            Value::String(text) if text.is_empty() => em { "empty text" },
            Value::String(text) => span.text { (visible(text)) },
            Value::Array(items) if items.is_empty() => em { "empty list" },
            Value::Array(items) => ol { @for item in items { li { (plain(item)) } } },
            Value::Object(members) if members.is_empty() => em { "nothing" },
            Value::Object(members) => dl { @for (name, member) in members { dt { (visible(name)) } dd { (plain(member)) } } },
            other => code { (other) },
        }
    }
}

/// `may` is whether it can be approved, and whether it can be rejected.
pub fn card(item: &Item, may: (bool, bool)) -> Markup {
    let (it, name) = (&item.proposal, format!("write-{}", item.proposal.number));
    let mut arguments = it.arguments.clone();
    it.unseen.iter().for_each(|name| arguments[name] = "(set by your organisation's policy)".into());
    html! {
        fieldset.write {
            legend { (it.function) }
            @if !it.summary.is_empty() { p { (it.summary) } }
            (plain(&arguments.into()))
            small { (it.address) }
            @if let Some(by) = &item.rejected_by {
                p.verdict { "Rejected by " (by) }
            } @else if !item.is_open() {
                p.verdict { "Approved by " (item.approved_by.join(" and ")) }
            } @else {
                @let roles: Vec<_> = it.needs.iter().flatten().filter_map(|by| by.role()).collect();
                @if !may.0 && may.1 && !roles.is_empty() {
                    p.verdict { "Waits for someone else with the role " (roles.join(" or ")) ". Send them this page's link." }
                }
                div.verdicts {
                    @if may.0 { label.choice { input type="radio" name=(name) value="approve" required; "Approve" } }
                    @if may.1 { label.choice { input type="radio" name=(name) value="reject" required[may.0]; (if may.0 { "Reject" } else { "Withdraw" }) } }
                }
            }
        }
    }
}

pub async fn show(visitor: Visitor, Path(path): Path<Fields>) -> Shown {
    let (decider, about, items) = visitor.decide(&path, &Verdicts::default()).await?;
    if items.is_empty() {
        let body = html! { p role="alert" { "Nothing in this request is left for you to decide." } (visitor.byline()) };
        return Err(Stop::with(Fault::AccessDenied.status(), page("This request is not for you", body)));
    }
    let is_live = visitor.realm.accounts.now() < about.expires_at;
    let may = |item| (is_live && decider.may_approve(item, &about), is_live && decider.may_reject(item, &about));
    let approvable = items.iter().filter(|it| may(it).0).count();
    let title = match (about.is_decided, is_live, approvable) {
        (true, ..) => "All is decided",
        (_, false, _) => "This request has expired",
        (.., 0) => "Waiting for approval",
        _ => "Approve these changes?",
    };
    let body = html! {
        @if about.is_decided {
            p { "The agent can now go on, and will make only the changes that were approved. Tell it to, if it is not waiting." }
        } @else {
            p { "An agent of " strong { (about.user_name) } " wants to make them. None has been made." }
            p.note { @if let Some(client) = &about.client { "Through " (client) " · " } "Open until " (time(about.expires_at)) }
        }
        form method="post" {
            (visitor.browser.proof())
            @for item in &items { (card(item, may(item))) }
            @if items.iter().any(|it| may(it).1) {
                label.field { "If you reject any, tell the agent why (optional)" input type="text" name="reason" maxlength="500"; }
                div.actions {
                    button { "Submit decisions" }
                    @if approvable > 1 { button.plain name="rest" value="approve" formnovalidate { "Approve all not rejected" } }
                    @if approvable > 1 { button.plain name="rest" value="reject" formnovalidate { "Reject all not approved" } }
                }
            }
        }
        (visitor.byline())
    };
    Ok(page(title, body))
}

pub async fn submit(visitor: Visitor, Path(path): Path<Fields>, Posted(form): Posted) -> Shown {
    let (decider, about, items) = visitor.decide(&path, &Verdicts::default()).await?;
    let mut verdicts = Verdicts { reason: form.get("reason").map(str::to_owned), ..Verdicts::default() };
    for item in &items {
        let number = item.proposal.number;
        match form.get(&format!("write-{number}")).or(form.get("rest").filter(|_| decider.may_approve(item, &about))) {
            Some("approve") => drop(verdicts.approve.insert(number)),
            Some(_) => drop(verdicts.reject.insert(number)),
            None => {}
        }
    }
    visitor.decide(&path, &verdicts).await?;
    Ok(go_to(about.url))
}
