//! The commands that work on a running server, through its admin API.

use std::{collections::BTreeMap, io::Write, path::Path};

use anyhow::{Context, Result, anyhow, ensure};
use http::{Method, Request, header};
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Value, json};
use url::Url;

use super::{progress, warn};
use crate::{
    admin::{self, Problem},
    audit::RunDetail,
    auth::is_loopback,
    document::{At, LARGEST_DOCUMENT, Misplaced},
    egress::{self, Egress},
    ops::Report,
    server::{ADMIN_KEY_FILE, usual_data_folder},
    source::{load::as_url, openapi::bundle},
    tenant::{TenantFile, TenantId},
};

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Remote {
    /// The server's URL
    #[arg(long, env = "ERRAND_URL", value_name = "URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
    /// An API key [default: on loopback, the one in the server's usual data folder]
    #[arg(long, env = "ERRAND_ADMIN_KEY", value_name = "KEY", hide_env_values = true)]
    admin_key: Option<SecretString>,
}

#[derive(clap::Args)]
pub struct Manner {
    /// Show what would change, and save nothing
    #[arg(long)]
    dry_run: bool,
    /// Give a template's new revision to only these tenants for now
    #[arg(long, value_name = "TENANT", value_delimiter = ',')]
    only: Vec<TenantId>,
    /// Leave tenants whose policy does not fit a template's new revision on the one that they have
    #[arg(long)]
    hold_back: bool,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
}

fn route_of(owner: &TenantId) -> String {
    match owner.template_name() {
        Some(name) => format!("/templates/{name}"),
        None if owner.is_tenant() => format!("/tenants/{owner}"),
        None => "/service".into(),
    }
}

impl Remote {
    fn key(&self) -> Result<String> {
        ensure!(
            self.url.scheme() == "https" || is_loopback(&self.url),
            "beyond loopback, an API key is sent only over https"
        );
        let own = || {
            std::fs::read_to_string(usual_data_folder("server").ok()?.join(ADMIN_KEY_FILE))
                .ok()
                .filter(|_| is_loopback(&self.url))
        };
        let key = self.admin_key.as_ref().map(|key| key.expose_secret().to_owned()).or_else(own);
        Ok(key.with_context(|| format!("set ERRAND_ADMIN_KEY. A server on loopback keeps its first key in {ADMIN_KEY_FILE} in its data folder"))?.trim().to_owned())
    }

    async fn send(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Value> {
        let request =
            Request::builder().method(method).uri(egress::uri(&self.url.join(&format!("{}{path}", admin::PREFIX))?)?);
        let request = request
            .header(header::AUTHORIZATION, format!("Bearer {}", self.key()?))
            .header(header::CONTENT_TYPE, "application/json");
        let request = request.body(body.map(Value::to_string).unwrap_or_default().into())?;
        let (head, body) = Egress::allowing_host_of(&self.url)?
            .send(&request)
            .await
            .with_context(|| format!("no answer from {}", self.url))?
            .into_parts();
        let body = egress::read_up_to(body, LARGEST_DOCUMENT).await?;
        if head.status.is_success() {
            return Ok(serde_json::from_slice(&body)?);
        }
        let problem: Problem =
            serde_json::from_slice(&body).map_err(|_| anyhow!("{} answered {}", self.url, head.status))?;
        ensure!(head.status == http::StatusCode::UNPROCESSABLE_ENTITY, "{}: {}", self.url, problem.detail);
        Err(Misplaced { place: problem.place, message: problem.detail }.into())
    }

    pub async fn apply(&self, path: &Path, refresh: &[String], manner: &Manner) -> Result<()> {
        let dry_run = manner.dry_run;
        let file = TenantFile::open(path)?;
        let mut spec = file.spec(&|name| std::env::var(name).ok())?;
        let secrets = spec.take_secrets();
        let applied = async {
            let mut route = format!("{}?dry_run={dry_run}", route_of(&spec.owner()?));
            if !manner.only.is_empty() {
                route += &format!("&only={}", manner.only.iter().map(TenantId::as_str).collect::<Vec<_>>().join(","));
            }
            route.extend(manner.hold_back.then_some("&hold_back=true"));
            ensure!(
                spec.template.is_some() || (manner.only.is_empty() && !manner.hold_back),
                "--only and --hold-back are for a template"
            );
            // The server reads no file for an API caller, so each document goes with the request.
            let mut documents = BTreeMap::new();
            for (name, location) in spec
                .sources
                .iter()
                .filter_map(|(name, it)| Some((name, it.openapi.as_ref().filter(|it| as_url(it).is_none())?)))
            {
                let document = file.folder().join(location);
                // An exported file names a document that may not be on this machine.
                if !document.exists() {
                    warn(format_args!(
                        "{} is not here, so source `{name}` keeps the catalog that the server has",
                        document.display()
                    ));
                    continue;
                }
                let load = async {
                    bundle::Loader { egress: &Egress::allowing_host_of(&self.url)?, headers: None }
                        .load(&bundle::locate(&document)?)
                        .await
                };
                let (document, unread) = load.await.at(format_args!("sources.{name}.openapi"))?;
                unread.iter().for_each(|warning| warn(format_args!("source `{name}`: {warning}")));
                documents.insert(name, document);
            }
            let secrets: BTreeMap<_, _> = secrets.iter().map(|(name, value)| (name, value.expose_secret())).collect();
            let body = json!({ "spec": spec, "secrets": secrets, "documents": documents, "refresh": refresh });
            Ok(serde_json::from_value(self.send(Method::PUT, &route, Some(&body)).await?)?)
        };
        let report: Report = progress("Applying", applied)
            .await
            .map_err(|error: anyhow::Error| if error.is::<Misplaced>() { file.locate(error) } else { error })?;
        if manner.json {
            return Ok(writeln!(std::io::stdout(), "{}", json!(report))?);
        }
        report.warnings.iter().for_each(warn);
        let end = if dry_run {
            "This was a dry run: nothing was saved.".to_owned()
        } else {
            let kind = if spec.template.is_some() {
                "template"
            } else if spec.service.is_some() {
                "service"
            } else {
                "tenant"
            };
            format!("The {kind} is at revision {}.", report.revision)
        };
        Ok(writeln!(std::io::stdout(), "{report}\n{end}")?)
    }

    pub async fn run(&self, tenant: &TenantId, id: uuid::Uuid) -> Result<RunDetail> {
        let mut run = self.send(Method::GET, &format!("{}/runs/{id}", route_of(tenant)), None).await?;
        // Raw values can be read only from text.
        serde_json::from_str(&run["detail"].take().to_string()).context("that is not a run")
    }

    pub async fn export(&self, tenant: &TenantId, as_json: bool) -> Result<()> {
        let spec = self.send(Method::GET, &route_of(tenant), None).await?;
        let text = if as_json { format!("{spec:#}\n") } else { serde_saphyr::to_string(&spec)? };
        // What is text here must not read as a variable when the file is applied.
        Ok(write!(std::io::stdout(), "{}", text.replace("${", "$${"))?)
    }
}
