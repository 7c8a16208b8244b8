//! Writes that can be trusted: each is on record before it is sent, a program that comes twice runs once, and a run
//! that waits for approval can go on at any replica.
//!
//! A run that neither attempts a write nor names one never reaches the database from here.

mod approvals;
mod book;
mod recall;
mod webhook;

use std::{sync::Arc, time::Duration};

use tokio::{sync::Notify, time::Instant};
use uuid::Uuid;

pub use approvals::{Approval, Decider, Item, Verdicts, decide};
use book::Book;

use crate::{
    accounts::{Accounts, LiveAuthority},
    audit::Audit,
    run::{Authority, Job, Kind, Manner, Outcome, Resumption, Runner},
    store::{RunState, WriteRun},
    tools::Ask,
};

/// How often another replica's run is looked at while it is waited for.
const LOOK_EVERY: Duration = Duration::from_millis(100);

/// Runs programs on a server.
pub struct Desk {
    pub runner: Runner,
    pub audit: Audit,
    accounts: Arc<Accounts>,
    /// Wakes the sending of webhooks.
    announced: Notify,
}

struct Served {
    program: String,
    outcome: Outcome,
    pending: Option<Pending>,
}

/// A run that is paused.
pub struct Pending {
    pub handle: Uuid,
    pub url: String,
    /// Whether the user can decide all of it themselves.
    pub is_users: bool,
}

fn unavailable(error: impl std::fmt::Display) -> Outcome {
    tracing::error!("cannot reach the record of writes: {error:#}");
    Outcome::refused("the record of writes cannot be reached, so nothing more was sent. Try again shortly".into())
}

impl Desk {
    pub fn new(runner: Runner, audit: Audit, accounts: Arc<Accounts>) -> Self {
        Self { runner, audit, accounts, announced: Notify::new() }
    }

    /// As [`Runner::run`], and with an entry in the audit log. It gives what `tell` makes of the outcome.
    pub async fn serve<T>(
        &self,
        authority: &Arc<LiveAuthority>,
        ask: Ask,
        cancelled: impl Future<Output = ()>,
        overdue: impl FnOnce(Outcome),
        tell: impl FnOnce(&Outcome, Option<Pending>) -> T,
    ) -> T {
        let Some(pass) = self.audit.pass().await else {
            return tell(
                &Outcome::refused("the audit log cannot keep up. Try again shortly. Nothing was run.".into()),
                None,
            );
        };
        let Served { program, outcome, pending } = self.run(authority, ask, cancelled, overdue).await;
        let told = tell(&outcome, pending);
        pass.record(authority.realm().id, authority.user.clone(), &program, outcome);
        told
    }

    async fn run(
        &self,
        authority: &Arc<LiveAuthority>,
        ask: Ask,
        cancelled: impl Future<Output = ()>,
        overdue: impl FnOnce(Outcome),
    ) -> Served {
        let (id, started) = (Uuid::now_v7(), Instant::now());
        let (program, manner, book, resumption) = match ask {
            Ask::Program { text, manner, repeat } => {
                let book = Book::new(authority.clone(), id, &text, repeat);
                (text, manner, book, None)
            }
            Ask::Resume(handle) => match Box::pin(self.take_up(authority, handle, started)).await {
                Ok(Ok((book, mut resumption))) => {
                    (std::mem::take(&mut resumption.journal.program), Manner::default(), book, Some(resumption))
                }
                Ok(Err((outcome, pending))) => return Served { program: String::new(), outcome, pending },
                Err(error) => return Served { program: String::new(), outcome: unavailable(error), pending: None },
            },
        };
        let user = authority.user.clone();
        let job = Job {
            id,
            authority: &**authority,
            user,
            program: &program,
            manner,
            ledger: Some(&book),
            resumption,
            started,
        };
        let outcome = self.runner.run(job, cancelled, overdue).await;
        let may_write = !manner.dry_run && !manner.read_only && !authority.user.read_only;
        let (outcome, pending) = if book.is_open() || outcome.pause.is_some() {
            Box::pin(self.conclude(&book, outcome, started)).await
        } else if may_write
            && outcome.kind != Kind::Refused
            && let Ok(Some(twin)) = book.missed_twin().await
        {
            Box::pin(self.recall(&book, twin, outcome, started)).await
        } else {
            (outcome, None)
        };
        Served { program, outcome, pending }
    }

    async fn conclude(&self, book: &Book, mut outcome: Outcome, started: Instant) -> (Outcome, Option<Pending>) {
        if outcome.pause.is_some() {
            match self.pause(book, &mut outcome, started).await {
                Ok(pending) => return (outcome, Some(pending)),
                Err(why) => {
                    (outcome.kind, outcome.is_error) = (Kind::Error, true);
                    outcome.text = format!("Error: {why}");
                }
            }
        }
        let Some(twin) = book.close(&outcome).await else { return (outcome, None) };
        self.recall(book, twin, outcome, started).await
    }

    /// Gives the outcome of `twin` in place of its duplicate's.
    async fn recall(&self, book: &Book, twin: Uuid, outcome: Outcome, started: Instant) -> (Outcome, Option<Pending>) {
        let recall = async {
            let (realm, view) = (book.realm(), book.authority.view().await?);
            let run = realm
                .store()
                .write_run(twin, self.accounts.now())
                .await?
                .ok_or_else(|| anyhow::anyhow!("the first run is gone"))?;
            let mut recalled = recall::outcome_of(&realm, &view, &book.authority.user, &run).await?;
            let wrote = recalled.0.writes.iter().any(|line| line.fate.may_be_applied());
            if run.state == RunState::Ended && !wrote && run.claimed_until > 0 {
                recalled.0.notices.push(recall::EARLIER_STILL.into());
            }
            if run.is_unheard && outcome.kind != Kind::Cancelled {
                realm.store().note_heard(twin).await?;
            }
            anyhow::Ok(recalled)
        };
        let (mut first, pending) = recall.await.unwrap_or_else(|error| (unavailable(error), None));
        first.notices.insert(0, recall::NOT_RUN_AGAIN.into());
        (Outcome { id: outcome.id, took: started.elapsed(), calls: outcome.calls, ..first }, pending)
    }

    /// Gives what a paused run needs to go on here, or else the answer.
    async fn take_up(
        &self,
        authority: &Arc<LiveAuthority>,
        handle: Uuid,
        started: Instant,
    ) -> anyhow::Result<Result<(Book, Box<Resumption>), (Outcome, Option<Pending>)>> {
        let (realm, refuse) = (authority.realm(), |why: &str| Ok(Err((Outcome::refused(why.into()), None))));
        let view = &match authority.view().await {
            Ok(view) => view,
            Err(refusal) => return refuse(&refusal.to_string()),
        };
        // Time that is spent waiting is the run's own, so half of it is left for a run whose other resumer dies.
        let patience = started + view.revision.limits.run_time() / 2;
        loop {
            let Some(run) = self.own_run(authority, handle).await? else {
                return refuse("you have no paused run with that handle. It may have expired");
            };
            let is_elsewhere = run.is_leased && run.is_live();
            match run.approval.filter(|_| run.state == RunState::Paused) {
                _ if is_elsewhere && Instant::now() < patience => tokio::time::sleep(LOOK_EVERY).await,
                Some(approval) if !is_elsewhere && realm.store().is_decided(approval).await? => {
                    if authority.user.read_only {
                        return refuse("this client may only read, so it cannot resume a run that writes");
                    }
                    if let Some(taken) = Book::resume(authority.clone(), &run, approval).await? {
                        return Ok(Ok(taken));
                    }
                }
                _ => {
                    let (outcome, pending) = recall::outcome_of(&realm, view, &authority.user, &run).await?;
                    return Ok(Err((Outcome { resumes: Some(handle), ..outcome }, pending)));
                }
            }
        }
    }

    async fn own_run(&self, authority: &LiveAuthority, handle: Uuid) -> anyhow::Result<Option<WriteRun>> {
        let run = authority.realm().store().write_run(handle, self.accounts.now()).await?;
        Ok(run.filter(|run| run.user == crate::store::UserId::of(&authority.user)))
    }

    /// Whether a user's run is paused, and not all of its writes have been decided.
    pub async fn is_undecided(&self, authority: &LiveAuthority, handle: Uuid) -> anyhow::Result<bool> {
        let run = self.own_run(authority, handle).await?.filter(|run| run.state == RunState::Paused);
        let Some(approval) = run.and_then(|run| run.approval) else { return Ok(false) };
        Ok(!authority.realm().store().is_decided(approval).await?)
    }
}
