//! What the gate notes of each call, for the outcome and the audit log.

use std::time::Duration;

use serde_json::{Map, Value};

use super::{Line, receipt::KEPT_CHARS, timeline::Sample};
use crate::{
    policy::Removed,
    source::{Code, Fate},
    tenant::View,
    text::clip,
};

/// The most that is kept of a call's arguments, or of its reply.
pub const LONGEST_KEPT: usize = 8 << 10;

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
