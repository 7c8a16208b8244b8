//! What a run gives back, in the words that the model reads.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};
use uuid::Uuid;

use super::{
    Line, Pause, Proposal,
    events::End,
    receipt::{KEPT_CHARS, receipt},
    timeline::{self, Sample},
};
use crate::{
    limits::Limits,
    policy::Removed,
    sandbox::{Ending, Stop},
    source::{Code, Fate},
    tenant::View,
    text::clip,
};

const LONGEST_ERROR: usize = 8000;
const NOTHING_RETURNED: &str = "The program returned nothing. `return` the value that you want to see.";

/// The most that is kept of a call's arguments, or of its reply.
pub const LONGEST_KEPT: usize = 8 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, utoipa::ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Ok,
    Error,
    Timeout,
    Limit,
    /// It never started.
    #[default]
    Refused,
    Cancelled,
    /// It waits for approvals.
    Paused,
    /// It was given the outcome of an earlier run.
    Duplicate,
}

impl Kind {
    pub const NAMES: [&str; 8] = ["ok", "error", "timeout", "limit", "refused", "cancelled", "paused", "duplicate"];

    pub fn name(self) -> &'static str {
        Self::NAMES[self as usize]
    }
}

#[derive(Default)]
pub struct Outcome {
    pub id: Uuid,
    pub kind: Kind,
    pub took: Duration,
    /// The result, or the error.
    pub text: String,
    pub is_error: bool,
    pub log: String,
    pub notices: Vec<String>,
    pub calls: Vec<CallRecord>,
    /// The receipt, with what came before a pause.
    pub writes: Vec<Line>,
    /// Those that were called, also before a pause. It is filled in only if there were writes.
    pub functions: BTreeSet<String>,
    pub pause: Option<Box<Pause>>,
    /// The paused run that this went on with.
    pub resumes: Option<Uuid>,
}

/// What became of one call. Times count from the start of the run.
#[derive(Clone, Debug, Default)]
pub struct CallRecord {
    /// Its place among all the run's calls.
    pub number: u32,
    pub name: String,
    /// Whether the tenant has such a function.
    pub exists: bool,
    pub is_write: bool,
    /// JSON. Long ones are abridged or, if that is not enough, left out.
    pub arguments: Vec<u8>,
    pub abridged: bool,
    /// As sent, where the policy pins any.
    pub sent_arguments: Option<Map<String, Value>>,
    /// Its start, if the tenant keeps replies.
    pub reply: Option<String>,
    pub reply_bytes: usize,
    pub asked: Duration,
    /// When the gate let it through.
    pub sent: Option<Duration>,
    pub ended: Option<Duration>,
    /// The place in the policy that decided it.
    pub rule: String,
    /// The upstream's own, whatever the program was told.
    pub status: Option<u16>,
    pub fate: Fate,
    pub removed: Removed,
    pub error: Option<Code>,
    /// Where the user can connect the source, if the call failed for want of that.
    pub url: Option<String>,
    /// Whether the program ended without its answer.
    pub abandoned: bool,
    pub(super) sample: Option<Box<Sample>>,
}

impl CallRecord {
    pub(super) fn new(view: &View, name: String, arguments: &[u8], asked: Duration) -> Self {
        let entry = view.revision.index.find(&name);
        let abridged = arguments.len() > LONGEST_KEPT;
        let arguments = if abridged { Vec::new() } else { arguments.to_vec() };
        Self {
            exists: entry.is_some(),
            is_write: entry.is_some_and(|it| it.function.write),
            name,
            arguments,
            abridged,
            asked,
            ..Self::default()
        }
    }

    pub(super) fn keep_abridged(&mut self, arguments: &Value) {
        fn abridged(value: &Value) -> Value {
            match value {
                Value::String(text) => clip(text, 200).into(),
                Value::Array(items) => items.iter().take(5).map(abridged).collect(),
                Value::Object(members) => {
                    members.iter().take(100).map(|(key, it)| (key.clone(), abridged(it))).collect()
                }
                value => value.clone(),
            }
        }
        self.arguments = Some(abridged(arguments).to_string().into_bytes())
            .filter(|it| it.len() <= LONGEST_KEPT)
            .unwrap_or_default();
    }

    pub fn is_refused(&self) -> bool {
        self.sent.is_none() && self.error.is_some()
    }

    /// How long the source took, if it was asked and the call ended.
    pub fn took(&self) -> Option<Duration> {
        Some(self.ended?.saturating_sub(self.sent?))
    }

    pub(super) fn line(&self) -> Line {
        let arguments = clip(&String::from_utf8_lossy(&self.arguments), KEPT_CHARS).into_owned();
        Line { number: self.number, function: self.name.clone(), arguments, fate: self.fate, status: self.status }
    }
}

impl Outcome {
    pub fn refused(message: String) -> Self {
        Self { id: Uuid::now_v7(), text: format!("Error: {message}"), is_error: true, ..Self::default() }
    }

    /// `earlier` is the receipt from before a pause.
    pub(super) fn new(
        end: &End,
        mut notices: Vec<String>,
        log: String,
        calls: Vec<CallRecord>,
        earlier: &[Line],
        limits: &Limits,
    ) -> Self {
        let kind = match end {
            End::Finished(Ending::Result(_) | Ending::Nothing) => Kind::Ok,
            End::Finished(Ending::Error(_)) | End::Stalled | End::Stopped(Stop::Fault(_)) => Kind::Error,
            End::Stopped(_) => Kind::Limit,
            End::OutOfTime => Kind::Timeout,
            End::Cancelled => Kind::Cancelled,
            End::Blocked => Kind::Paused,
            End::Duplicate => Kind::Duplicate,
            End::Changed(_) => Kind::Error,
            End::Postponed(_) => Kind::Refused,
        };
        let result = match end {
            // An honest guest has already cut the result.
            End::Finished(Ending::Result(text)) => Ok(clip(text, limits.result_chars as usize).into_owned()),
            End::Finished(Ending::Nothing) => Ok(NOTHING_RETURNED.to_owned()),
            End::Finished(Ending::Error(text)) => Err(clip(text, LONGEST_ERROR).into_owned()),
            End::Stopped(stop) => Err(explain(stop, limits)),
            End::Cancelled => Err("The call was cancelled".to_owned()),
            // Whoever keeps the ledger has the words for these.
            End::Blocked | End::Duplicate => Ok(String::new()),
            End::Changed(why) => Err(format!(
                "The paused run has ended and sent nothing more, because {why}. Start again if the work is still wanted"
            )),
            End::Postponed(why) => Err(format!("{why}. The run stays paused, so resume it later")),
            End::Stalled => Err("The program awaits a promise that can never settle: no call or timer is pending. \
                Check that every `new Promise` calls `resolve` or `reject`"
                .to_owned()),
            End::OutOfTime => Err(format!(
                "The program did not finish within {:?} (limit answer_ms). Make independent calls at once with Promise.all, or split the work.{}",
                Duration::from_millis(limits.answer_ms),
                timeline::explain(&calls, limits.run_time())
            )),
        };
        if kind == Kind::Ok && calls.iter().any(|call| call.abandoned) {
            let names = counted(calls.iter().filter(|call| call.abandoned).map(|call| call.name.clone()));
            notices.push(format!(
                "The program returned before these calls had ended, so it never saw their answers: {names}. \
                 Await each call; `forEach(async ...)` does not wait, `await Promise.all(items.map(...))` does."
            ));
        }
        // A program that catches its errors would hide the link from the user.
        let (Ok(said) | Err(said)) = &result;
        let links: IndexSet<_> =
            calls.iter().filter_map(|call| call.url.as_ref()).filter(|url| !said.contains(*url)).collect();
        notices.extend(
            links.into_iter().map(|url| {
                format!("Calls failed because the user has to connect an account. Give them this link: {url}")
            }),
        );
        let mut writes: BTreeMap<_, _> = earlier.iter().map(|line| (line.number, line.clone())).collect();
        writes.extend(calls.iter().filter(|call| call.is_write).map(|call| (call.number, call.line())));
        Self {
            kind,
            is_error: result.is_err(),
            text: result.unwrap_or_else(|message| format!("Error: {message}")),
            log,
            notices,
            calls,
            writes: writes.into_values().collect(),
            ..Self::default()
        }
    }

    /// Turns a blocked dry run into the list of its writes.
    pub(super) fn list_unsent(&mut self, proposals: Vec<Proposal>, limits: &Limits) {
        let listed = |most_chars: usize| {
            let writes = proposals.iter().map(|it| {
                let arguments = Some(json!(it.arguments)).filter(|all| all.to_string().len() <= most_chars);
                let arguments = arguments.unwrap_or_else(|| clip(&json!(it.arguments).to_string(), most_chars).into());
                json!({ "function": it.function, "arguments": arguments, "needs_approval": !it.needs.is_empty() })
            });
            json!({ "status": "dry_run", "writes": writes.collect::<Value>() }).to_string()
        };
        let whole = Some(listed(usize::MAX)).filter(|it| it.len() as u64 <= limits.result_chars);
        (self.kind, self.text) =
            (Kind::Ok, whole.unwrap_or_else(|| listed((limits.result_chars as usize / proposals.len() / 2).max(20))));
        self.writes.retain(|line| !proposals.iter().any(|it| it.number == line.number));
        self.notices.push("Nothing was written. The program stopped at these writes, so any that depend on their replies are not listed.".into());
    }

    /// `who` says how the writes get decided, if they are not yet.
    pub fn tell_of_pause<'p>(
        &mut self,
        handle: Uuid,
        url: &str,
        waiting: impl Iterator<Item = &'p Proposal> + Clone,
        who: Option<String>,
    ) {
        let functions = counted(waiting.clone().map(|it| it.function.clone()));
        let state = who
            .map_or(format!("These writes have been decided, and are not sent yet: {functions}. Now"), |who| {
                format!("These writes need approval, and have not been sent: {functions}. {who} Once that is done,")
            });
        self.notices.push(format!(
            "{state} call `code` with only {{\"resume\": \"{handle}\"}}. Do not send the program again."
        ));
        self.writes.retain(|line| !waiting.clone().any(|it| it.number == line.number));
        (self.is_error, self.text) =
            (false, json!({ "status": "pending_approval", "handle": handle, "url": url }).to_string());
    }

    /// The result or the error, and what follows it.
    pub fn blocks(&self) -> impl Iterator<Item = String> {
        [self.text.clone()].into_iter().chain(self.further_blocks())
    }

    /// What follows the result: the log, the notices, and the receipt.
    pub fn further_blocks(&self) -> impl Iterator<Item = String> {
        let log = (!self.log.is_empty()).then(|| format!("Logs:\n{}", self.log));
        let notices = self.notices.iter().map(|notice| format!("Notice: {notice}"));
        log.into_iter().chain(notices).chain(receipt(&self.writes, !self.is_error))
    }
}

/// `a, b ×3`.
pub fn counted(items: impl Iterator<Item = String>) -> String {
    let mut counts: IndexMap<String, usize> = IndexMap::new();
    items.for_each(|item| *counts.entry(item).or_default() += 1);
    let parts = counts.into_iter().map(|(item, count)| if count > 1 { format!("{item} ×{count}") } else { item });
    clip(&parts.collect::<Vec<_>>().join(", "), 2000).into_owned()
}

pub(super) fn explain(stop: &Stop, limits: &Limits) -> String {
    match stop {
        Stop::Busy(shortage) => format!("The program cannot go on, because {shortage}. Try again shortly"),
        Stop::Cpu => format!(
            "The program used more than {:?} of CPU time (limit cpu_ms). Look for a loop that never ends, or replace nested loops with a Map",
            Duration::from_millis(limits.cpu_ms)
        ),
        Stop::Fuel => {
            "The program ran more instructions than the operator allows (fuel). Look for a loop that never ends".into()
        }
        Stop::Memory => format!(
            "The program used more than {} MiB of memory (limit memory_mib). Keep only the fields that you need, and work page by page",
            limits.memory_mib
        ),
        Stop::Stack => {
            "Maximum call stack size exceeded: the program's recursion, its text or its data is nested too deeply. \
            Look for recursion with no base case, or use a loop"
                .into()
        }
        Stop::Flood => {
            "The program queued too many calls or timers at once (limit held_bytes). Await some before you start more"
                .into()
        }
        Stop::Fault(cause) => {
            tracing::warn!("the sandbox failed: {cause}");
            "The sandbox failed while running this program. Try writing it another way".into()
        }
    }
}
