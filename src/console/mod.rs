//! The console: an admin's pages, rendered here, as a thin front end over [`ops`](crate::ops).
//!
//! A tenant's page takes an [`At`](session::At), and one that changes anything takes a `Posted` form and
//! [`At::writer`](session::At::writer). A route is added to [`tenant_routes`], which the tests walk.

mod approvals;
mod charts;
mod forms;
mod frame;
mod functions;
mod history;
mod keys;
mod members;
mod overview;
mod playground;
mod policy;
mod run;
mod runs;
mod session;
mod sources;
mod tenants;
mod texts;
mod view_as;

use std::sync::Arc;

use axum::{
    Router,
    extract::DefaultBodyLimit,
    middleware,
    routing::{MethodRouter, get, post},
};
use http::header;

pub use session::link;

use crate::{accounts::Accounts, document::LARGEST_DOCUMENT, ledger::Desk, ops::Ops, pages::browser};

const LARGEST_FORM: usize = 2 << 20;

#[derive(Clone)]
pub struct Console {
    pub ops: Arc<Ops>,
    pub accounts: Arc<Accounts>,
    pub desk: Arc<Desk>,
}

/// By what follows `/t/{tenant}/console`.
pub fn tenant_routes() -> Vec<(&'static str, MethodRouter<Console>)> {
    let takes_document = DefaultBodyLimit::max(LARGEST_DOCUMENT);
    vec![
        ("", get(overview::show)),
        ("/runs", get(runs::show)),
        ("/runs/{id}", get(run::show)),
        ("/sources", get(sources::list).post(sources::add).layer(takes_document)),
        ("/sources/{source}", get(sources::show).post(sources::change).layer(takes_document)),
        ("/functions/{function}", get(functions::show).post(functions::change)),
        ("/texts", get(texts::show).post(texts::change)),
        ("/policy", get(policy::grid)),
        ("/policy/edit", get(policy::edit).post(policy::change)),
        ("/history", get(history::show).post(history::roll_back)),
        ("/view-as", get(view_as::show)),
        ("/playground", get(playground::show).post(playground::run)),
        ("/approvals", get(approvals::list)),
        ("/approvals/{id}", get(approvals::show).post(approvals::decide)),
        ("/members", get(members::show).post(members::change)),
        ("/keys", get(keys::show).post(keys::change)),
    ]
}

pub fn router(console: Console) -> Router {
    let guarded = |routes: Router<Console>| {
        let recognise = middleware::from_fn_with_state(console.accounts.clone(), browser::recognise);
        routes.layer(DefaultBodyLimit::max(LARGEST_FORM)).layer(recognise)
    };
    let tenant = Router::new().route("/console/sign-in", get(session::at_provider));
    let tenant = tenant_routes().into_iter().fold(tenant, |all, (path, it)| all.route(&format!("/console{path}"), it));
    let own = Router::new()
        .route("/console", get(session::home).post(session::sign_in))
        .route("/console/sign-out", post(session::sign_out))
        .route("/console/tenants", get(tenants::show).post(tenants::change));
    let asset = |kind, text: &'static str| {
        get(async move || ([(header::CONTENT_TYPE, kind), (header::CACHE_CONTROL, "max-age=3600")], text))
    };
    guarded(own)
        .nest("/t/{tenant}", guarded(tenant))
        .route(frame::STYLE, asset("text/css", include_str!("style.css")))
        .route(frame::SCRIPT, asset("text/javascript", include_str!("script.js")))
        .with_state(console)
}
