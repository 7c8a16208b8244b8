//! One stretch of one run's record: its claim, its lease, and the lines that have yet to be saved.
//!
//! Writes that come together share one transaction. What became of a write is saved with the next one, with the next
//! heartbeat, or at the end. Until then the record says that its outcome is unknown, which is never wrong.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard},
    time::Duration,
};

use anyhow::{Context, Result};
use futures_util::future::BoxFuture;
use uuid::Uuid;

use super::{LOOK_EVERY, approvals, recall::Said};
use crate::{
    accounts::{LiveAuthority, Realm},
    run::{Authority, Halt, Kind, Ledger, Line, Outcome, Resumption},
    store::{Closing, LEASE, Lease, NewRun, RunState, UserId, WriteRun},
    text::hash_of,
};

/// How long after a write may have been applied a duplicate is held back.
pub const CLAIMED_FOR: Duration = Duration::from_secs(300);
/// How long a resumed run's outcome is kept for another resume.
const OUTCOME_KEPT: Duration = Duration::from_secs(86_400);
const HEARTBEAT: Duration = LEASE.checked_div(4).expect("not zero");
const TRIES_TO_CLOSE: usize = 3;

#[derive(Clone)]
pub struct Book(Arc<Inner>);

pub struct Inner {
    pub authority: Arc<LiveAuthority>,
    pub lease: Lease,
    /// `None` for a run that was resumed.
    program: Option<String>,
    state: Mutex<State>,
    /// Held while anything is being saved.
    turn: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    unsaved: BTreeMap<u32, Line>,
    repeat: bool,
    /// Whether the database may know of this run.
    is_open: bool,
    is_held: bool,
    is_closed: bool,
    halt: Option<Halt>,
    /// The run that has the claim instead.
    twin: Option<Uuid>,
    /// Until when the claim lasts whatever this run does.
    inherited: i64,
}

impl std::ops::Deref for Book {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.0
    }
}

impl Ledger for Book {
    fn note(&self, line: Line) {
        self.state().unsaved.insert(line.number, line);
    }

    fn flush(&self) -> BoxFuture<'_, Result<(), Halt>> {
        self.state().is_open = true;
        // A task of its own, so that the end of the run cannot leave a transaction in doubt.
        let book = self.clone();
        Box::pin(async { tokio::spawn(async move { book.save(true).await }).await.unwrap_or(Err(Halt::Unrecorded)) })
    }
}

impl Book {
    pub fn new(authority: Arc<LiveAuthority>, id: Uuid, program: &str, repeat: bool) -> Self {
        Self::with(
            authority,
            Lease { run: id, owner: id },
            Some(program.trim().to_owned()),
            State { repeat, ..State::default() },
        )
    }

    fn with(authority: Arc<LiveAuthority>, lease: Lease, program: Option<String>, state: State) -> Self {
        Self(Arc::new(Inner { authority, lease, program, state: state.into(), turn: Default::default() }))
    }

    /// Gives `None` if someone else has come first.
    pub async fn resume(
        authority: Arc<LiveAuthority>,
        run: &WriteRun,
        approval: Uuid,
    ) -> Result<Option<(Self, Box<Resumption>)>> {
        let (handle, inherited) = (run.id, run.claimed_until);
        let (realm, lease) = (authority.realm(), Lease { run: handle, owner: Uuid::now_v7() });
        let store = realm.store();
        if !store.take_lease(lease, approval).await? {
            return Ok(None);
        }
        let journal = store
            .left_by(handle, RunState::Paused, realm.accounts.now())
            .await?
            .context("the journal has just expired")?;
        let resumption = Resumption {
            handle,
            journal,
            lines: store.lines(handle).await?,
            decisions: approvals::decisions(&store, approval).await?,
        };
        let book = Self::with(authority, lease, None, State { is_open: true, inherited, ..State::default() });
        book.hold();
        Ok(Some((book, resumption.into())))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("no holder panics")
    }

    pub fn realm(&self) -> Realm {
        self.authority.realm()
    }

    pub fn is_open(&self) -> bool {
        self.state().is_open
    }

    /// Keeps the lease for as long as the book is in use.
    fn hold(&self) {
        self.state().is_held = true;
        let weak = Arc::downgrade(&self.0);
        tokio::spawn(async move {
            loop {
                tokio::time::sleep(HEARTBEAT).await;
                let Some(book) = weak.upgrade().map(Self).filter(|book| !book.state().is_closed) else { break };
                book.save(false).await.ok();
            }
        });
    }

    async fn save(&self, is_sending: bool) -> Result<(), Halt> {
        let _turn = self.turn.lock().await;
        let (lines, is_held) = {
            let mut state = self.state();
            if let Some(halt) = state.halt.filter(|_| is_sending).or(state.is_closed.then_some(Halt::Unrecorded)) {
                return Err(halt);
            }
            if is_sending && state.is_held && state.unsaved.is_empty() {
                return Ok(());
            }
            (std::mem::take(&mut state.unsaved).into_values().collect::<Vec<_>>(), state.is_held)
        };
        let (realm, accounts) = (self.realm(), self.realm().accounts);
        let saved = async {
            // A heartbeat may be the one to take a write's line, and then stands in for its flush.
            let is_sending = is_sending || lines.iter().any(|line| line.fate.may_be_applied());
            let counter = match is_held {
                true => realm
                    .store()
                    .extend(self.lease, &lines, accounts.now() + CLAIMED_FOR + LEASE, is_sending)
                    .await?
                    .context("the lease was lost")?,
                false => match self.claim(&realm, &lines).await? {
                    Some(counter) => counter,
                    None => return Ok(Err(Halt::Duplicate)),
                },
            };
            accounts.registry.catch_up(counter).await.map(Ok)
        };
        let saved = saved.await.unwrap_or_else(|error| {
            tracing::warn!("cannot record a run's writes: {error:#}");
            Err(Halt::Unrecorded)
        });
        // A heartbeat that carried nothing may fail, and the next succeed.
        if is_sending || !lines.is_empty() {
            let mut state = self.state();
            state.halt = state.halt.or(saved.err());
        }
        saved
    }

    fn claim_key(&self) -> String {
        hash_of(&(&self.authority.user.issuer, &self.authority.user.subject, &self.program))
    }

    /// A program that looks before it writes may find nothing left to do when it comes again, and is a duplicate all the
    /// same. One that names no write is not looked for, so that reads never wait for the database.
    pub async fn missed_twin(&self) -> Result<Option<Uuid>> {
        let Some(program) = self.program.as_deref().filter(|_| !self.state().repeat) else { return Ok(None) };
        let (realm, is_in_path) = (self.realm(), |it: char| it.is_alphanumeric() || "_$.".contains(it));
        let mut named = program.split("codemode.").skip(1).filter_map(|rest| rest.split(|it| !is_in_path(it)).next());
        if !named.any(|path| realm.tenant.revision.index.find(path).is_some_and(|it| it.function.write)) {
            return Ok(None);
        }
        let now = realm.accounts.now();
        let holder = realm.store().claim_holder(&self.claim_key(), now).await?;
        Ok(holder.filter(|run| run.claimed_until > now.as_second()).map(|run| run.id))
    }

    /// Gives the change counter, or `None` for a duplicate. A twin that is still running is waited for: it may yet end
    /// without a write, as when its client has gone.
    async fn claim(&self, realm: &Realm, lines: &[Line]) -> Result<Option<i64>> {
        let (user, claim) = (&self.authority.user, self.claim_key());
        loop {
            let (now, is_repeat) = (realm.accounts.now(), self.state().repeat);
            let new = NewRun {
                lease: self.lease,
                user: UserId::of(user),
                client: user.client.as_deref(),
                claim: &claim,
                is_repeat,
            };
            // A deliberate repeat can be re-sent too.
            let blocks = |run: &WriteRun| {
                (run.is_live() || run.claimed_until > now.as_second()) && (!is_repeat || run.is_unheard)
            };
            let twin = match realm.store().claim(&new, lines, (now, now + CLAIMED_FOR + LEASE), blocks).await? {
                Ok((counter, inherited)) => {
                    self.hold();
                    let mut state = self.state();
                    (state.twin, state.inherited) = (None, inherited);
                    return Ok(Some(counter));
                }
                Err(twin) => twin,
            };
            let is_closed = {
                let mut state = self.state();
                (state.twin, state.repeat) = (Some(twin.id), false);
                state.is_closed
            };
            if is_closed || !(twin.is_leased && twin.is_live()) {
                return Ok(None);
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    /// A run that has sent no write has no claim yet.
    pub async fn claim_for_pause(&self) -> Result<(), Halt> {
        if self.state().is_held { Ok(()) } else { self.flush().await }
    }

    /// After this, nothing is being saved and nothing more will be.
    pub async fn stop(&self) {
        self.state().is_closed = true;
        drop(self.turn.lock().await);
    }

    /// How a stretch ends that leaves this behind.
    pub fn closing<'a, T>(&self, outcome: &'a Outcome, left: (&'a T, jiff::Timestamp)) -> Closing<'a, T> {
        let is_claimed = outcome.writes.iter().any(|line| line.fate.may_be_applied());
        let claimed_until =
            if is_claimed { (self.realm().accounts.now() + CLAIMED_FOR).as_second() } else { self.state().inherited };
        Closing { lines: &outcome.writes, left, claimed_until, is_heard: outcome.kind != Kind::Cancelled }
    }

    /// Puts the run's end on record. Gives the run whose duplicate it was, if it was one.
    pub async fn close(&self, outcome: &Outcome) -> Option<Uuid> {
        self.stop().await;
        if let Some(twin) = self.state().twin {
            return Some(twin);
        }
        let (realm, was_resumed) = (self.realm(), self.program.is_none());
        let said = Said::of(outcome, self.authority.view().await.ok().as_ref(), &self.authority.user);
        let closing =
            self.closing(outcome, (&said, realm.accounts.now() + if was_resumed { OUTCOME_KEPT } else { CLAIMED_FOR }));
        let close = async || {
            // The approvals are not used up by a resume that never got as far as a write.
            let is_halted = self.state().halt.is_some();
            let never_began = was_resumed && (is_halted || matches!(outcome.kind, Kind::Refused | Kind::Cancelled));
            if never_began && realm.store().give_back_lease(self.lease).await? {
                return Ok(());
            }
            realm.store().end_run(self.lease, &closing).await
        };
        let tries = if self.state().halt.is_some() { 1 } else { TRIES_TO_CLOSE };
        for _ in 0..tries {
            match close().await {
                Ok(()) => break,
                Err(error) => tracing::warn!("cannot record a run's end: {error:#}"),
            }
        }
        None
    }
}
