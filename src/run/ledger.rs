//! What a run needs of whoever keeps its writes on record, and what it hands over when it pauses.

use std::collections::{BTreeMap, BTreeSet};

use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Journal, Line};
use crate::policy::Approver;

pub trait Ledger: Send + Sync {
    /// Takes note of a write, or of what has become of one. It is saved with the next flush at the latest.
    fn note(&self, line: Line);

    /// Once this succeeds, every line that was noted is on record, this run is the only one of its user and program,
    /// and the authority has heard of every change until now.
    fn flush(&self) -> BoxFuture<'_, Result<(), Halt>>;
}

/// Keeps no record, and still lets a run pause.
pub struct Unrecorded;

impl Ledger for Unrecorded {
    fn note(&self, _: Line) {}

    fn flush(&self) -> BoxFuture<'_, Result<(), Halt>> {
        Box::pin(std::future::ready(Ok(())))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Halt {
    /// Another run has the claim, so this one is to end.
    Duplicate,
    /// No further write of this run can be sent.
    Unrecorded,
}

/// Any one of these must approve.
pub type Need = BTreeSet<Approver>;

/// A write that waits.
#[derive(Clone, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Proposal {
    pub number: u32,
    pub function: String,
    pub summary: String,
    /// Where it would go.
    pub address: String,
    /// Exactly as they would be sent.
    #[schema(value_type = Object)]
    pub arguments: Map<String, Value>,
    /// Those that the policy filled in under a rule that hides anything. Their values are not shown on the page.
    pub unseen: Vec<String>,
    /// Each of these lists must have an approval from one of its entries.
    #[schema(value_type = Vec<Vec<Approver>>)]
    pub needs: Vec<Need>,
    /// What a decision is bound to.
    pub mark: String,
}

impl Proposal {
    /// Whether its user can approve it alone.
    pub fn is_users(&self) -> bool {
        self.needs.iter().all(|need| need.contains(&Approver::User))
    }
}

pub struct Decision {
    /// That of the proposal that was decided.
    pub mark: String,
    /// Why it was rejected, if it was.
    pub rejection: Option<String>,
}

pub struct Pause {
    pub journal: Journal,
    pub proposals: Vec<Proposal>,
}

pub struct Resumption {
    pub handle: uuid::Uuid,
    pub journal: Journal,
    /// The receipt so far.
    pub lines: Vec<Line>,
    /// By number.
    pub decisions: BTreeMap<u32, Decision>,
}
