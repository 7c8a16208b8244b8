//! The list of runs.

use axum::extract::{OriginalUri, Query};
use maud::html;

use super::{
    forms::Said,
    frame::{PAGE, badge, duration, number, older, table},
    session::At,
};
use crate::{
    oauth::Fields,
    pages::layout::{Shown, time},
    run::Kind,
    store::AuditFilter,
};

pub async fn show(at: At, OriginalUri(uri): OriginalUri) -> Shown {
    // An empty field is no filter.
    let query = Fields::parse(uri.query().unwrap_or_default().as_bytes())?;
    let given = super::frame::with(&query, "kind", "run");
    let filter =
        format!("/{given}").parse().map_err(anyhow::Error::new).and_then(|uri| Ok(Query::try_from_uri(&uri)?.0));
    let filter: AuditFilter = filter?;
    let mut runs =
        at.tenant.audit(&filter, query.get("cursor").and_then(|it| it.parse().ok()), PAGE as i64 + 1, false).await?;
    let next = older(&mut runs, &query, |it| it.id.to_string());
    let rows = html! { @for run in &runs { tr {
        td { a href=(at.url(&format!("/runs/{}", run.id))) { (time(run.at)) } }
        td.wide { (run.subject) @if let Some(client) = &run.client { small { (client) } } }
        td { (badge(&run.outcome)) }
        td { (number(run.calls)) @if run.refusals > 0 { " " span.badge.bad { (run.refusals) " refused" } } }
        td { (duration(run.duration_ms.into())) }
        td { (number(run.tokens)) }
    } } };
    let said = Said::default();
    let body = html! {
        form.filters {
            @for (label, name) in [("User", "subject"), ("Client", "client"), ("Function", "function")] { (said.input(label, name, query.get(name).unwrap_or_default())) }
            label.field { "Outcome" select name="outcome" {
                option value="" { "any" }
                @for name in Kind::NAMES { option selected[query.get("outcome") == Some(name)] { (name) } }
            } }
            label.check { input type="checkbox" name="refused" value="true" checked[filter.refused == Some(true)]; "With refusals" }
            button.plain { "Filter" }
        }
        (table(&["Started", "User", "Outcome", "Calls", "Time", "Tokens returned"], rows, "No run matches."))
        (next)
    };
    Ok(at.page(("Runs", "Runs"), &said, body))
}
