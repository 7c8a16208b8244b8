//! `errand demo`: the real server, in front of a sample HR backend that it reaches over HTTP like any other.

mod backend;
pub mod hr;
mod instructions;
mod login;

use std::{io::Write, net::SocketAddr, path::PathBuf, sync::Arc};

use anyhow::{Result, ensure};
use indexmap::IndexMap;
use serde_json::json;

use crate::{
    admin,
    auth::Signer,
    clock::Clock,
    document::{self, Repeats},
    ops::{Access, Draft, Manner, Reach},
    server::{Server, Settings, usual_data_folder},
    tenant::TenantSpec,
};

/// `.example` is reserved, so this can be nobody's real issuer.
const ISSUER: &str = "https://login.demo.example";
const AUDIENCE: &str = "errand-demo";
const TOKEN_LIFE_SECONDS: i64 = 30 * 86_400;
/// Each with its name, and the seed of its data. The first is a tenant of its own, and the second extends a template.
const COMPANIES: [(&str, &str, u64); 2] = [("demo", "Demo Inc.", SEED), ("globex", "Globex", 2)];
pub const SEED: u64 = 1;
const TEMPLATE: &str = "hr";
const USERS: [User; 3] = [
    User {
        role: "employee",
        worker: hr::EMPLOYEE,
        groups: &[],
        title: "Employee",
        about: "Sees the directory and their own pay",
    },
    User {
        role: "manager",
        worker: hr::MANAGER,
        groups: &["managers"],
        title: "Manager",
        about: "Also sees their ten reports' pay",
    },
    User {
        role: "hr_admin",
        worker: hr::HR_ADMIN,
        groups: &["hr"],
        title: "HR admin",
        about: "Works for both companies, and may use every function",
    },
];

struct User {
    role: &'static str,
    worker: &'static str,
    groups: &'static [&'static str],
    title: &'static str,
    about: &'static str,
}

impl User {
    fn claims(&self, audience: &str, companies: &[(&str, &str, u64)]) -> serde_json::Value {
        let membership = |(id, name, _): &(&str, &str, u64)| json!({ "id": id, "name": name, "groups": self.groups, "admin": self.role == "hr_admin" });
        json!({ "aud": audience, "sub": self.worker, "name": self.title, "tenant": companies.iter().map(membership).collect::<Vec<_>>() })
    }
}

/// What a client needs to connect.
#[derive(serde::Serialize)]
pub struct Demo {
    pub mcp_url: String,
    pub admin_url: String,
    pub admin_token: String,
    /// Signs one browser in.
    pub console_url: String,
    pub tokens: IndexMap<&'static str, String>,
    /// The same roles at the second company.
    pub globex_tokens: IndexMap<&'static str, String>,
}

pub async fn serve(
    listen: SocketAddr,
    data_dir: Option<PathBuf>,
    as_json: bool,
    shutdown: impl Future<Output = ()> + Send + 'static,
) -> Result<()> {
    ensure!(listen.ip().is_loopback(), "the demo prints its tokens, so it listens only on loopback");
    let mut settings = Settings::loopback(listen, data_dir.map_or_else(|| usual_data_folder("demo"), Ok)?);
    settings.allow_private = vec!["127.0.0.1/32".parse()?, listen.ip().into()];
    let admin_token = settings.first_key()?.unwrap_or_default();
    let mut server = Server::prepare(settings, Clock::default()).await?;
    let demo = install(&mut server, admin_token).await?;
    let serving = server.listen(shutdown).await?;
    writeln!(std::io::stdout(), "{}", if as_json { serde_json::to_string(&demo)? } else { instructions::text(&demo) })?;
    serving.await
}

/// Starts the backend, and sets its tenant up on a server.
pub async fn install(server: &mut Server, admin_token: String) -> Result<Demo> {
    let app = &server.app;
    // Kept in the database, so that a token pasted into a client still works after a restart.
    let key = app.store.server_key("demo sign-in", Signer::generate_key).await?;
    let login = Arc::new(Signer::new(ISSUER.into(), &key, app.environment.clock.clone())?);
    server.more_routes = login::router(&app.origin, login.clone());

    let discovery_url = format!("{}{}/metadata", app.origin, login::PATH);
    let service = json!({
        "service": {},
        "issuers": [{ "issuer": ISSUER, "audience": AUDIENCE, "jwks": login.jwks() }],
        "login": { "issuer": ISSUER, "client_id": login::CLIENT, "discovery_url": discovery_url },
    });
    let mut policy = document::parse(include_str!("tenant.yaml"), Repeats::Refuse)?;
    policy["sources"]["hr"]["base_url"] = format!("http://{}", backend::start(app).await?).into();
    let (mut template, mut first) = (policy.clone(), policy);
    (template["template"], first["tenant"], first["shared_login"]) =
        (json!(TEMPLATE), json!(COMPANIES[0].0), json!(true));
    let document = document::parse(hr::OPENAPI, Repeats::Refuse)?;
    for spec in [service, first, template, json!({ "tenant": COMPANIES[1].0, "extends": TEMPLATE })] {
        let spec: TenantSpec = document::typed(spec)?;
        let edit = |draft: &mut Draft| {
            let documents = spec.sources.keys().map(|name| (name.clone(), document.clone())).collect();
            *draft = Draft { spec: spec.clone(), documents, ..Draft::default() };
            Ok(())
        };
        let manner =
            Manner { may_create: true, reach: Reach { hold_back: true, ..Reach::default() }, ..Manner::default() };
        app.ops.local_admin().tenant(&spec.owner()?, Access::Write)?.change("apply", manner, edit).await?;
    }

    let tokens = |company: usize| {
        let token = |user: &User| {
            Ok((user.role, login.sign(&user.claims(AUDIENCE, &COMPANIES[company..=company]), TOKEN_LIFE_SECONDS)?))
        };
        USERS.iter().map(token).collect::<Result<_>>()
    };
    Ok(Demo {
        mcp_url: app.mcp_url(&COMPANIES[0].0.parse()?),
        admin_url: format!("{}{}", app.origin, admin::PREFIX),
        console_url: app.console_link(&admin_token, &COMPANIES[0].0.parse()?).await?,
        admin_token,
        tokens: tokens(0)?,
        globex_tokens: tokens(1)?,
    })
}
