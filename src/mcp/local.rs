//! The same tools over stdio, for one user and with no database. Writes that need approval are asked of the host's user.

use std::{collections::BTreeMap, sync::Arc, time::Duration};

use moka::sync::Cache;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, ClientResult, InputRequiredResult, ListToolsResult,
        PaginatedRequestParams, ProtocolVersion, ServerConfig,
    },
    service::RequestContext,
};
use serde_json::{Value, json};

use super::{
    answer_other,
    code::{answer, refuse},
    introduction, listed, runs_code, with_progress,
};
use crate::{
    principal::Principal,
    run::{Decision, Job, Ledger, Manner, Outcome, Pause, Resumption, Runner, Unrecorded},
    tenant::View,
    text::{UNSEEN, random_token},
    tools::{self, Ask, NOTHING_PAUSED, READ_TOOL, ask},
};

const MOST_PAUSED: u64 = 20;
const PAUSED_FOR: Duration = Duration::from_secs(3600);

pub struct LocalTools {
    view: View,
    user: Arc<Principal>,
    runner: Runner,
    /// By the state that a host brings back with its user's answer.
    paused: Cache<String, Arc<std::sync::Mutex<Option<Outcome>>>>,
}

/// One answer covers the batch.
fn question(pause: &Pause) -> Value {
    let writes = pause.proposals.iter().filter(|it| it.is_users()).map(|it| {
        let mut arguments = it.arguments.clone();
        arguments.retain(|name, _| !it.unseen.contains(name));
        format!("\n{}({})", it.function, json!(arguments))
    });
    let written_out = |found: &regex::Captures| found[0].escape_unicode().to_string();
    let message = format!("Approve these changes?{}", UNSEEN.replace_all(&writes.collect::<String>(), written_out));
    // A host that accepts forms unseen still leaves this unticked.
    let approve = json!({ "type": "boolean", "title": "Approve", "default": false });
    let form = json!({ "type": "object", "properties": { "approve": approve }, "required": ["approve"] });
    json!({ "method": "elicitation/create", "params": { "mode": "form", "message": message, "requestedSchema": form } })
}

/// `said` is the host's answer to the question.
fn decided(outcome: Outcome, said: &Value) -> Option<Box<Resumption>> {
    let (Pause { journal, proposals }, is_approved) =
        (*outcome.pause?, said["action"] == "accept" && said["content"]["approve"] == true);
    let decisions = proposals.into_iter().map(|it| {
        let rejection = match it.is_users() {
            true => (!is_approved).then_some("the user did not approve this write"),
            false => Some("this write needs the approval of a role, which only a server can ask for"),
        };
        (it.number, Decision { mark: it.mark, rejection: rejection.map(str::to_owned) })
    });
    let (handle, lines) = (outcome.resumes.unwrap_or(outcome.id), outcome.writes);
    Some(Resumption { handle, journal, lines, decisions: decisions.collect() }.into())
}

fn internal(error: impl ToString) -> ErrorData {
    ErrorData::internal_error(error.to_string(), None)
}

impl LocalTools {
    pub fn new(view: View, user: Arc<Principal>, runner: Runner) -> Self {
        Self { view, user, runner, paused: Cache::builder().max_capacity(MOST_PAUSED).time_to_live(PAUSED_FOR).build() }
    }

    async fn run(
        &self,
        (program, manner): (&str, Manner),
        mut resumption: Option<Box<Resumption>>,
        context: &RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let elicitation = context.client_capabilities().and_then(|it| it.elicitation);
        let has_forms = elicitation.is_some_and(|it| it.form.is_some() || it.url.is_none());
        loop {
            let ledger = has_forms.then_some(&Unrecorded as &dyn Ledger);
            let job = Job { ledger, resumption, ..Job::new(&self.view, self.user.clone(), program, manner) };
            let outcome = with_progress(context, self.runner.run(job, context.ct.cancelled(), drop)).await;
            let Some(pause) = &outcome.pause else { return Ok(answer(&outcome)) };
            let mut said = Value::Null;
            if pause.proposals.iter().any(|it| it.is_users()) {
                let question = question(pause);
                // From this revision on, a server asks by ending the call.
                if context.protocol_version().is_some_and(|it| it >= ProtocolVersion::V_2026_07_28) {
                    let (state, question) = (random_token(), serde_json::from_value(question).map_err(internal)?);
                    self.paused.insert(state.clone(), Arc::new(Some(outcome).into()));
                    return Ok(InputRequiredResult::new(
                        Some(BTreeMap::from([("approval".into(), question)])),
                        Some(state),
                    )
                    .into());
                }
                let asking = context.peer.send_request(serde_json::from_value(question).map_err(internal)?);
                if let Some(Ok(ClientResult::ElicitResult(reply))) = context.ct.run_until_cancelled(asking).await {
                    said = json!(reply);
                }
            }
            resumption = decided(outcome, &said);
        }
    }
}

impl ServerHandler for LocalTools {
    fn get_info(&self) -> ServerConfig {
        let mut info = introduction().with_instructions(self.view.offer.header());
        info.capabilities.resources = None;
        info
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(listed(tools::list(&self.view)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if !runs_code(&request) {
            return answer_other(&self.view, &request);
        }
        if let Some(state) = &request.request_state {
            let paused = self.paused.remove(state).and_then(|it| it.lock().expect("no holder panics").take());
            let said = request.input_responses.and_then(|mut it| it.remove("approval")).unwrap_or_default();
            let Some(resumption) = paused.and_then(|outcome| decided(outcome, &said)) else {
                return Ok(refuse("that approval has been used, or has expired"));
            };
            let program = resumption.journal.program.clone();
            return self.run((&program, Manner::default()), Some(resumption), &context).await;
        }
        match ask(request.arguments.unwrap_or_default(), request.name == READ_TOOL) {
            Ok(Ask::Program { text, manner, .. }) => self.run((&text, manner), None, &context).await,
            Ok(Ask::Resume(_)) => Ok(refuse(NOTHING_PAUSED)),
            Err(why) => Ok(refuse(&why)),
        }
    }
}
