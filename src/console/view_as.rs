//! Exactly what one user's agent reads. Nothing here runs a program or touches a credential.

use anyhow::Context;
use axum::extract::Query;
use maud::{Markup, html};
use serde_json::json;

use super::{
    forms::Said,
    frame::{badge, code, number},
    session::At,
};
use crate::{
    auth::Claims,
    describe::{CLIENTS_CUT, length},
    oauth::Fields,
    ops,
    pages::layout::Shown,
    text::count_tokens,
};

async fn seen(at: &At, query: &Fields, subject: &str) -> ops::Result<Markup> {
    let more = query.get("claims").filter(|it| !it.trim().is_empty()).map(serde_json::from_str::<Claims>);
    let mut claims = more.transpose().context("the other claims are not a JSON object")?.unwrap_or_default();
    let groups: Vec<_> =
        query.get("groups").unwrap_or_default().split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
    claims.insert("sub".into(), subject.into());
    let tenant = at.tenant.live().await?;
    let mut user = tenant.assumed_user(claims)?;
    user.groups.extend(groups.into_iter().map(str::to_owned));
    let Some(view) = at.tenant.view_of(&tenant, &user).await? else {
        return Ok(html! { p.empty { "This user holds no role, so their agent gets nothing." } });
    };
    let tools = crate::tools::list(&view);
    let text = tools.first().and_then(|it| it.description.as_deref()).unwrap_or_default();
    let cut = text
        .char_indices()
        .map(|it| it.0)
        .take(CLIENTS_CUT + 1)
        .filter(|at| length(&text[..*at]) <= CLIENTS_CUT)
        .last();
    let (head, tail) = text.split_at(cut.filter(|_| length(text) > CLIENTS_CUT).unwrap_or(text.len()));
    let whole = json!(tools).to_string();
    let tokens = tokio::task::spawn_blocking(move || count_tokens(&whole)).await.map_err(anyhow::Error::new)?;
    Ok(html! {
        div.card.facts {
            div { small { "Roles" } @for role in view.role_names() { (badge(&role)) " " } @if tenant.suspensions.cover(&user) { (badge("suspended")) } }
            div { small { "Functions" } (number(view.offer.entries().len())) }
            div { small { "Tools" } (tools.iter().map(|it| &*it.name).collect::<Vec<_>>().join(", ")) }
            div { small { "Tokens of the tool list" } (number(tokens)) }
        }
        h2 { "The description of " code { "code" } }
        (code(head))
        @if !tail.is_empty() { p.cut { "Some clients, such as Claude Code, stop here, at " (number(CLIENTS_CUT)) " characters" } (code(tail)) }
        details { summary { "The whole tool list, as JSON" } (code(&format!("{:#}", json!(tools)))) }
    })
}

pub async fn show(at: At, Query(query): Query<Fields>) -> Shown {
    let result = match query.get("subject").map(str::trim).filter(|it| !it.is_empty()) {
        Some(subject) => seen(&at, &query, subject).await,
        None => Ok(html! {}),
    };
    let fields = [("User (sub)", "subject"), ("Groups, with commas", "groups"), ("Other claims, as JSON", "claims")];
    let said =
        Said { status: result.as_ref().map_or_else(ops::Error::status, |_| Default::default()), ..Said::default() };
    let body = html! {
        form.filters { @for (label, name) in fields { (said.input(label, name, query.get(name).unwrap_or_default())) } button { "View" } }
        @match result { Ok(seen) => (seen), Err(error) => div.notice.bad role="alert" { (error) } }
    };
    Ok(at.page(("View as a user", "View as a user"), &said, body))
}
