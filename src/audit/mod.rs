//! The audit log's entries: one for each run, with its calls, and one for each admin's change.

mod redact;
mod tally;
mod writer;

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json, value::RawValue};
use utoipa::ToSchema;
use uuid::Uuid;

use redact::Redactor;
pub use tally::Tally;
pub use writer::Audit;

use crate::{
    is_default,
    principal::Principal,
    run::{CallRecord, Outcome},
    source::{Code, Fate},
    tenant::TenantId,
};

/// A run or a change.
#[derive(Clone, Debug, Serialize, ToSchema)]
#[schema(as = AuditEntry)]
pub struct Entry {
    /// In a search across tenants.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tenant: Option<String>,
    pub id: Uuid,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    /// What an admin did. A run has none.
    pub action: Option<String>,
    /// The user, or the admin's key.
    pub subject: String,
    pub client: Option<String>,
    /// `ok`, `error`, `timeout`, `limit`, `refused`, `cancelled`, `paused` or `duplicate`.
    pub outcome: String,
    pub duration_ms: i32,
    /// Returned to the model, estimated at four bytes each.
    pub tokens: i32,
    pub calls: i32,
    /// Of calls, or of the run itself.
    pub refusals: i32,
    /// A run's user, program and calls, or a change's differences. Lists leave it out.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Object>)]
    pub detail: Option<Box<RawValue>>,
}

/// An entry on its way to the store.
pub struct NewEntry {
    pub tenant: TenantId,
    pub entry: Entry,
    pub tallies: BTreeMap<String, Tally>,
}

/// A run's `detail`.
#[derive(Serialize, Deserialize)]
pub struct RunDetail {
    /// As the token had them, so that a what-if can be asked for this user.
    pub user: Principal,
    pub program: String,
    /// Why it was refused.
    #[serde(default, skip_serializing_if = "is_default")]
    pub reason: Option<String>,
    /// The paused run that it went on with.
    #[serde(default, skip_serializing_if = "is_default")]
    pub resumes: Option<Uuid>,
    pub calls: Vec<CallDetail>,
}

#[derive(Serialize, Deserialize)]
pub struct CallDetail {
    pub function: String,
    pub arguments: Box<RawValue>,
    /// Whether they were too long to keep whole.
    #[serde(default, skip_serializing_if = "is_default")]
    pub abridged: bool,
    /// As sent, where the policy pins any.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sent_arguments: Option<Box<RawValue>>,
    pub rule: String,
    pub refused: bool,
    /// For a write.
    #[serde(default, skip_serializing_if = "is_default")]
    pub fate: Option<Fate>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub error: Option<Code>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub status: Option<u16>,
    pub started_ms: u64,
    /// Whether it was sent, and the run ended before its answer came.
    #[serde(default, skip_serializing_if = "is_default")]
    pub unanswered: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub latency_ms: Option<u64>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rows_removed: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fields_removed: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub reply: Option<String>,
}

/// When a UUIDv7 was made.
pub fn time_of(id: Uuid) -> Timestamp {
    Timestamp::from_millisecond((id.as_u128() >> 80) as i64).unwrap_or(Timestamp::MAX)
}

/// The lowest UUIDv7 of a moment.
pub fn first_id_at(time: Timestamp) -> Uuid {
    Uuid::from_u128(u128::from(time.as_millisecond().max(0).unsigned_abs()) << 80)
}

impl Entry {
    fn new(id: Uuid, subject: &str, outcome: &str, detail: &impl Serialize) -> Self {
        Self {
            tenant: None,
            id,
            at: time_of(id),
            action: None,
            subject: subject.to_owned(),
            client: None,
            outcome: outcome.to_owned(),
            duration_ms: 0,
            tokens: 0,
            calls: 0,
            refusals: 0,
            detail: serde_json::value::to_raw_value(detail).ok(),
        }
    }

    pub fn of_change(admin: &str, action: &str, detail: &Value) -> Self {
        Self { action: Some(action.to_owned()), ..Self::new(Uuid::now_v7(), admin, "ok", detail) }
    }
}

impl NewEntry {
    /// A program's own error is not kept, since it may quote a reply.
    fn of_run(tenant: TenantId, user: &Principal, program: &str, outcome: Outcome) -> Self {
        let tokens = outcome.blocks().map(|block| block.len()).sum::<usize>().div_ceil(4) as i32;
        let is_refused = outcome.kind == crate::run::Kind::Refused;
        let tallies = Tally::of(&outcome, tokens);
        let mut redactor = Redactor::default();
        let calls: Vec<_> = outcome.calls.into_iter().map(|call| CallDetail::of(call, &mut redactor)).collect();
        let (count, refusals) =
            (calls.len() as i32, calls.iter().filter(|call| call.refused).count() as i32 + i32::from(is_refused));
        let detail = RunDetail {
            user: user.clone(),
            program: redactor.program(program),
            reason: is_refused.then_some(outcome.text),
            resumes: outcome.resumes,
            calls,
        };
        let entry = Entry::new(outcome.id, &user.subject, outcome.kind.name(), &detail);
        let entry = Entry {
            client: user.client.clone(),
            duration_ms: outcome.took.as_millis() as i32,
            tokens,
            calls: count,
            refusals,
            ..entry
        };
        Self { tenant, entry, tallies }
    }
}

impl CallDetail {
    /// The arguments, if they are kept just as the program passed them.
    pub fn exact_arguments(&self) -> Option<Value> {
        let json = self.arguments.get();
        // A call that was refused before the run has markers for what only running would tell.
        let is_exact = !self.abridged && !json.contains(redact::BLANK) && !json.contains("\\u0000unknown");
        serde_json::from_str(json).ok().filter(|it: &Value| is_exact && !it.is_null())
    }

    fn of(call: CallRecord, redactor: &mut Redactor) -> Self {
        let as_json = |arguments: &Map<String, Value>| json!(arguments).to_string();
        Self {
            arguments: redactor.arguments(&call.arguments),
            sent_arguments: call.sent_arguments.as_ref().map(|it| redactor.arguments(as_json(it).as_bytes())),
            refused: call.is_refused(),
            fate: call.is_write.then_some(call.fate),
            unanswered: call.sent.is_some() && call.ended.is_none(),
            started_ms: call.asked.as_millis() as u64,
            latency_ms: call.took().map(|took| took.as_millis() as u64),
            abridged: call.abridged,
            function: call.name,
            rule: call.rule,
            error: call.error,
            status: call.status,
            rows_removed: call.removed.rows,
            fields_removed: call.removed.fields,
            reply: call.reply,
        }
    }
}
