//! Runs a program as whoever is at the console, on the same path as an agent's, and as nobody else.

use std::sync::Arc;

use maud::{Markup, html};

use super::{
    forms::{Said, text},
    frame::code,
    run,
    session::At,
};
use crate::{
    accounts::{LiveAuthority, Realm},
    auth::CONSOLE_ISSUER,
    oauth::Fields,
    ops::{self, Error},
    pages::{
        browser::Posted,
        layout::{Shown, Stop},
    },
    principal::Principal,
    run::{Manner, Outcome},
    tools::Ask,
};

const EXAMPLE: &str = "return await codemode.search(\"people\");";

/// In a tenant with a login, it is the person who is signed in. In any other, it is the key, under a name of its own.
async fn runner(at: &At) -> Result<(Realm, Option<Principal>), Stop> {
    let realm = at.console.accounts.realm(at.id()).await?;
    let user = match (&realm.tenant.login, at.browser.session(&realm)) {
        (None, _) => Some(Principal {
            issuer: CONSOLE_ISSUER.into(),
            subject: format!("key: {}", at.admin.name),
            ..Principal::default()
        }),
        (Some(_), Some(secret)) => realm.session(secret).await?,
        (Some(_), None) => None,
    };
    Ok((realm, user.map(|user| Principal { client: Some("console".into()), ..user })))
}

async fn page(at: &At, said: Said, result: Markup) -> Shown {
    let (realm, user) = runner(at).await?;
    let form = html! {
        (said.area("Program", ("program", 12), EXAMPLE))
        div.actions {
            button disabled[user.is_none()] { "Run" }
            label.check { input type="checkbox" name="for_real" checked[!said.value("for_real", "").is_empty()]; "Send its writes. Otherwise they are only listed" }
            label.check { input type="checkbox" name="repeat"; "Repeat writes that it has just made" }
            progress hidden aria-label="Running" {}
        }
    };
    let body = html! {
        @match &user {
            Some(user) => p.note { "It runs as " strong { (user.name()) } ", with that user's roles." },
            None => div.notice { p { "A program runs as you, so it needs your own sign-in." } a.button href=(at.url("/sign-in?for=playground")) { "Sign in" } },
        }
        @if user.as_ref().is_some_and(|it| realm.tenant.check_client(it).is_err()) {
            div.notice.warn { "The playground is the client " code { "console" } ", which " code { "allowed_clients" } " or the operator does not allow." }
        }
        div.card { (at.form(form)) }
        (result)
    };
    Ok(at.page(("Playground", "Playground"), &said, body))
}

pub async fn show(at: At) -> Shown {
    page(&at, Said::default(), html! {}).await
}

async fn execute(at: &At, form: &Fields, (realm, user): (Realm, Option<Principal>)) -> ops::Result<Markup> {
    at.writer(form)?;
    let user = Arc::new(user.ok_or(Error::Forbidden("you are not signed in as a person"))?);
    let manner = Manner { dry_run: form.get("for_real").is_none(), ..Manner::default() };
    let program = || Ask::Program { text: text(form, "program"), manner, repeat: form.get("repeat").is_some() };
    let (ask, desk) =
        (form.get("resume").and_then(|it| it.parse().ok()).map_or_else(program, Ask::Resume), at.console.desk.clone());
    // A task of its own, so that it is recorded even if the browser leaves.
    let running = tokio::spawn(async move {
        let tell = |outcome: &Outcome, pending| (outcome.id, outcome.blocks().collect::<Vec<_>>(), pending);
        desk.serve(&LiveAuthority::new(realm, user).into(), ask, std::future::pending(), drop, tell).await
    });
    let (id, blocks, pending) = running.await.map_err(anyhow::Error::new)?;
    Ok(html! {
        h2 #result { "Result" }
        @for block in &blocks { (code(block)) }
        @if let Some(pending) = pending { (at.form(html! { div.actions {
            input type="hidden" name="program" value=(text(form, "program"));
            a.button.plain href=(at.url("/approvals")) target="_blank" { "Open the approvals" }
            button name="resume" value=(pending.handle) { "Resume, once decided" }
        } })) }
        @if let Ok((entry, detail)) = run::load(at, id).await { (run::waterfall(&entry, &detail.calls)) }
        p { a href=(at.url(&format!("/runs/{id}"))) { "See it in the audit log" } }
    })
}

pub async fn run(at: At, Posted(form): Posted) -> Shown {
    match execute(&at, &form, runner(&at).await?).await {
        Ok(result) => page(&at, Said { kept: Some(form), ..Said::default() }, result).await,
        Err(error) => page(&at, Said::of(form, Err(error)), html! {}).await,
    }
}
