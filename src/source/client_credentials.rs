//! OAuth's client credentials grant (RFC 6749, section 4.4). One request serves all the calls that wait for a token.

use std::{sync::Arc, time::Duration};

use anyhow::{Context, Result, anyhow, bail};
use bytes::Bytes;
use http::{HeaderValue, Request, header};
use jiff::Timestamp;
use serde_json::Value;
use tokio::sync::Mutex;
use url::form_urlencoded::{Serializer, byte_serialize};

use super::{Environment, Secrets, credential::Presented, spec::ClientCredentials};
use crate::{
    egress::{self, Allowance},
    text::clip,
};

const LARGEST_REPLY: usize = 64 << 10;
/// Assumed where the server does not say. A token that dies sooner is replaced at its first 401.
const USUAL_LIFE_SECONDS: u64 = 3600;
/// How long a failure is given to further callers, so that they do not each ask again.
const FAILURE_KEPT: Duration = Duration::from_secs(2);

type Outcome = Result<Arc<Presented>, String>;

pub struct TokenSource {
    request: Request<Bytes>,
    base: Presented,
    environment: Environment,
    latest: Mutex<Option<(Outcome, Timestamp)>>,
}

impl TokenSource {
    pub fn new(
        client: &ClientCredentials,
        base: Presented,
        secrets: &Secrets,
        environment: &Environment,
    ) -> Result<Self> {
        let secret = client.client_secret.reveal(secrets)?;
        let mut form = Serializer::new(String::new());
        form.append_pair("grant_type", "client_credentials");
        form.extend_pairs(
            client.scope.iter().map(|it| ("scope", it)).chain(client.audience.iter().map(|it| ("audience", it))),
        );
        let mut own = Presented::default();
        if client.in_body {
            form.append_pair("client_id", &client.client_id).append_pair("client_secret", secret);
        } else {
            // Section 2.3.1 has both form-encoded before they are joined.
            let encoded = |text: &str| byte_serialize(text.as_bytes()).collect::<String>();
            own.basic(&encoded(&client.client_id), &encoded(secret))?;
        }
        own.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        own.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        let mut request = Request::post(egress::uri(&client.token_url)?).body(form.finish().into())?;
        *request.headers_mut() = own.headers;
        Ok(Self { request, base, environment: environment.clone(), latest: Mutex::default() })
    }

    pub async fn current(&self) -> Result<Arc<Presented>> {
        let mut latest = self.latest.lock().await;
        let clock = &self.environment.clock;
        let outcome = match &*latest {
            Some((outcome, until)) if clock.now() < *until => outcome,
            _ => {
                let (outcome, life) = match self.fetch().await {
                    Ok((presented, life)) => (Ok(presented.into()), life - (life / 10).min(Duration::from_secs(60))),
                    Err(error) => (Err(format!("cannot get a token: {error:#}")), FAILURE_KEPT),
                };
                &latest.insert((outcome, clock.now() + life)).0
            }
        };
        outcome.clone().map_err(|message| anyhow!(message))
    }

    pub async fn discard(&self, refused: &Arc<Presented>) {
        self.latest.lock().await.take_if(|(outcome, _)| outcome.as_ref().is_ok_and(|it| Arc::ptr_eq(it, refused)));
    }

    async fn fetch(&self) -> Result<(Presented, Duration)> {
        let (head, body) = self.environment.egress.send(&self.request).await?.into_parts();
        let body = egress::read(body, LARGEST_REPLY, &mut Allowance::new(LARGEST_REPLY).hold()).await?;
        let reply: Value = serde_json::from_slice(&body).unwrap_or_default();
        if !head.status.is_success() {
            bail!("HTTP {} {}", head.status.as_u16(), clip(reply["error"].as_str().unwrap_or_default(), 40));
        }
        let presented =
            self.base.with_bearer(reply["access_token"].as_str().context("the reply has no `access_token`")?)?;
        let life = &reply["expires_in"];
        let seconds = life.as_u64().or_else(|| life.as_str()?.parse().ok()).unwrap_or(USUAL_LIFE_SECONDS);
        Ok((presented, Duration::from_secs(seconds.min(86_400))))
    }
}
