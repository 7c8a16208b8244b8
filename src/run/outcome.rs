//! What a run gives back, in the words that the model reads.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};
use uuid::Uuid;

use super::{CallRecord, Line, Pause, Proposal, events::End, receipt::receipt, timeline};
use crate::{
    limits::Limits,
    sandbox::{Ending, Stop},
    text::clip,
};

const LONGEST_ERROR: usize = 8000;
const NOTHING_RETURNED: &str = "The program returned nothing. `return` the value that you want to see.";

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
