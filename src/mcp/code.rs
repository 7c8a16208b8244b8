//! A server's answers to the `code` tool and its twin that only reads, and approval by URL elicitation.

use std::{collections::BTreeMap, time::Duration};

use opentelemetry::context::FutureExt;
use rmcp::{
    RoleServer,
    model::{CallToolRequestParams, CallToolResponse, InputRequiredResult, ProtocolVersion},
    service::RequestContext,
};
use serde_json::json;
use tokio::sync::oneshot;
use uuid::Uuid;

use super::{Session, Tools, result};
use crate::{
    ledger::Pending,
    run::Outcome,
    tools::{Ask, READ_TOOL, ask, refusal},
};

/// A client is kept waiting for a decision in rounds, each well within its own timeout, and then given the link.
const ROUND: Duration = Duration::from_secs(25);
const MOST_ROUNDS: u8 = 7;
const LOOK_EVERY: Duration = Duration::from_millis(300);

pub fn refuse(why: &str) -> CallToolResponse {
    result(true, [refusal(why)].into_iter())
}

pub fn answer(outcome: &Outcome) -> CallToolResponse {
    result(outcome.is_error, outcome.blocks())
}

/// Asks the client to come back. The state grants nothing: only its own user can resume a run.
fn come_back(handle: Uuid, round: u8, link: Option<&str>) -> CallToolResponse {
    let message = "Your agent wants to make changes that need your approval.";
    let request = link.map(
        |url| json!({ "method": "elicitation/create", "params": { "mode": "url", "message": message, "url": url } }),
    );
    let requests =
        request.and_then(|it| serde_json::from_value(it).ok()).map(|it| BTreeMap::from([("approval".to_owned(), it)]));
    InputRequiredResult::new(requests, Some(format!("{handle} {round}"))).into()
}

/// Only the revision with no sessions lets a server that keeps none ask anything.
fn opens_links(context: &RequestContext<RoleServer>) -> bool {
    context.protocol_version().is_some_and(|it| it >= ProtocolVersion::V_2026_07_28)
        && context.client_capabilities().and_then(|it| it.elicitation?.url).is_some()
}

impl Tools {
    pub(super) async fn code(
        &self,
        request: CallToolRequestParams,
        session: &Session,
        context: &RequestContext<RoleServer>,
    ) -> CallToolResponse {
        let mut ask = match ask(request.arguments.unwrap_or_default(), request.name == READ_TOOL) {
            Ok(ask) => ask,
            Err(why) => return refuse(&why),
        };
        let mut may_elicit = true;
        if let Some(state) = request.request_state.filter(|_| request.name != READ_TOOL) {
            let Some((Ok(handle), Ok(round))) =
                state.split_once(' ').map(|(handle, round)| (handle.parse(), round.parse::<u8>()))
            else {
                return refuse("that `requestState` is not ours");
            };
            let is_declined =
                request.input_responses.iter().flat_map(BTreeMap::values).any(|it| it["action"] != "accept");
            let is_undecided = || Box::pin(async { self.desk.is_undecided(&session.0, handle).await.unwrap_or(false) });
            may_elicit = !is_undecided().await;
            if !may_elicit && !is_declined && round < MOST_ROUNDS {
                let wait = async {
                    while is_undecided().await {
                        tokio::time::sleep(LOOK_EVERY).await;
                    }
                };
                context.ct.run_until_cancelled(tokio::time::timeout(ROUND, wait)).await;
                // Even once it is decided, so that the run has a whole request's time.
                return come_back(handle, round + 1, None);
            }
            ask = Ask::Resume(handle);
        }

        let (desk, session, cancelled) = (self.desk.clone(), session.clone(), context.ct.clone());
        let (may_elicit, (overdue, early)) = (may_elicit && opens_links(context), oneshot::channel());
        let mut run = Box::pin(async move {
            let overdue = |outcome| drop(overdue.send(answer(&outcome)));
            let tell = |outcome: &Outcome, pending| match pending {
                Some(Pending { handle, url, is_users: true }) if may_elicit => come_back(handle, 0, Some(&url)),
                _ => answer(outcome),
            };
            desk.serve(&session.0, ask, cancelled.cancelled(), overdue, tell).await
        });
        tokio::select! {
            biased;
            response = &mut run => response,
            // Its last writes are still followed, and recorded.
            Ok(response) = early => {
                tokio::spawn(run.with_current_context());
                response
            }
        }
    }
}
