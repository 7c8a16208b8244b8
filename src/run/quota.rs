//! Runs and calls in each minute of the clock, for each user and each tenant, across replicas.
//!
//! A replica may admit a little that the others have not heard of: its part of a tenth of the quota. It reports in the
//! background once half of that is used, and waits for the report only when all is. So a quota is exceeded by a tenth
//! at most, and a run seldom waits for the database.

use std::{
    sync::{
        Arc, Mutex, MutexGuard,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use moka::sync::Cache;
use tokio::sync::{Notify, watch};

use crate::{clock::Clock, limits::Limits, principal::Principal, tenant::TenantId, text::hash_of};

const LONGEST_WAIT: Duration = Duration::from_secs(3);
/// A replica reports this often even with nothing to say, so that the others count it.
const REPORT_EVERY: Duration = Duration::from_secs(2);
const RETRY_AFTER: Duration = Duration::from_millis(200);

/// A tenant and, for a user, their issuer and subject.
type Owner = (TenantId, Option<(String, String)>);

pub struct Quotas {
    clock: Clock,
    /// Runs, then calls.
    counters: Cache<Owner, [Arc<Counter>; 2]>,
    /// 0 where there are no others to hear from, ever.
    replicas: AtomicU64,
    due: Mutex<Vec<Arc<Counter>>>,
    is_due: Notify,
    reported: watch::Sender<()>,
}

/// What one run draws on: its user's counters and its tenant's, each with its limit.
pub struct Quota<'a> {
    quotas: &'a Quotas,
    runs: [(Arc<Counter>, u64); 2],
    calls: [(Arc<Counter>, u64); 2],
}

struct Counter {
    key: String,
    count: Mutex<Count>,
}

#[derive(Clone, Copy, Default)]
struct Count {
    minute: i64,
    own: u64,
    /// How much of `own` the others can see.
    reported: u64,
    others: u64,
    is_due: bool,
}

/// More use of one quota in one minute.
pub struct Use {
    pub key: String,
    pub minute: i64,
    pub more: i64,
}

/// The answer to a report: how many replicas there are, and each quota's total, in order.
pub type Totals = (i64, Vec<i64>);

impl Counter {
    fn count(&self) -> MutexGuard<'_, Count> {
        self.count.lock().expect("no holder panics")
    }
}

impl Quotas {
    pub fn new(clock: Clock) -> Self {
        let counters = Cache::builder().time_to_idle(Duration::from_secs(600)).build();
        let (replicas, due, is_due, reported) = Default::default();
        Self { clock, counters, replicas, due, is_due, reported }
    }

    pub fn of(&self, tenant: &TenantId, user: &Principal, limits: &Limits) -> Quota<'_> {
        let counters = |owner: Owner| {
            let new = |what| Counter { key: hash_of(&(&owner, what)), count: Mutex::default() }.into();
            self.counters.get_with_by_ref(&owner, || ["runs", "calls"].map(new))
        };
        let [runs, calls] = counters((tenant.clone(), Some((user.issuer.clone(), user.subject.clone()))));
        let [all_runs, all_calls] = counters((tenant.clone(), None));
        Quota {
            quotas: self,
            runs: [(runs, limits.runs_per_minute), (all_runs, limits.tenant_runs_per_minute)],
            calls: [(calls, limits.calls_per_minute), (all_calls, limits.tenant_calls_per_minute)],
        }
    }

    /// Gives whether there was one left, or `None` if that cannot be found out.
    async fn take(&self, counter: &Arc<Counter>, limit: u64, minute: i64) -> Option<bool> {
        let Some(credit) = (limit / 10).checked_div(self.replicas.load(Ordering::Relaxed)) else {
            return Some(counter.count().take(limit, minute).is_some());
        };
        let place = {
            let mut count = counter.count();
            let Some(place) = count.take(limit, minute) else { return Some(false) };
            if place - count.reported > credit / 2 {
                self.make_due(counter, &mut count);
            }
            if place - count.reported <= credit {
                return Some(true);
            }
            place
        };
        let is_heard = |(): &()| Some(*counter.count()).is_some_and(|it| it.minute > minute || it.reported >= place);
        let mut reports = self.reported.subscribe();
        Box::pin(tokio::time::timeout(LONGEST_WAIT, reports.wait_for(is_heard))).await.ok()?.ok()?;
        let count = *counter.count();
        if count.minute > minute {
            return Box::pin(self.take(counter, limit, count.minute)).await;
        }
        Some(count.others + place <= limit)
    }

    fn make_due(&self, counter: &Arc<Counter>, count: &mut Count) {
        if !std::mem::replace(&mut count.is_due, true) {
            self.due.lock().expect("no holder panics").push(counter.clone());
            self.is_due.notify_one();
        }
    }

    /// Makes one report, of what is due. The first also starts the sharing.
    pub async fn report<F: Future<Output = anyhow::Result<Totals>>>(
        &self,
        send: impl FnOnce(Vec<Use>) -> F,
    ) -> anyhow::Result<()> {
        let mut due = std::mem::take(&mut *self.due.lock().expect("no holder panics"));
        // In order, so that two replicas cannot wait for each other's rows.
        due.sort_by(|a, b| a.key.cmp(&b.key));
        due.dedup_by(|a, b| a.key == b.key);
        let mut sent = Vec::new();
        let note = |counter: &Arc<Counter>| {
            let mut count = counter.count();
            count.is_due = false;
            sent.push(*count);
            Use { key: counter.key.clone(), minute: count.minute, more: (count.own - count.reported) as i64 }
        };
        let uses: Vec<_> = due.iter().map(note).collect();
        let (replicas, totals) =
            send(uses).await.inspect_err(|_| self.due.lock().expect("no holder panics").extend(due.clone()))?;
        let have_joined = self.replicas.swap(replicas.max(1) as u64, Ordering::Relaxed) < replicas as u64;
        for ((counter, Count { minute, own, .. }), total) in due.iter().zip(sent).zip(totals) {
            let mut count = counter.count();
            if count.minute == minute {
                (count.reported, count.others) = (own, (total as u64).saturating_sub(own));
            }
        }
        // What is unreported was allowed by a larger part than this replica now has.
        for counter in have_joined.then(|| self.counters.iter()).into_iter().flatten().flat_map(|(_, pair)| pair) {
            let mut count = counter.count();
            if count.own > count.reported {
                self.make_due(&counter, &mut count);
            }
        }
        self.reported.send_replace(());
        Ok(())
    }

    /// Waits until it is time for the next report.
    pub async fn next_report(&self, has_failed: bool) {
        if has_failed {
            return tokio::time::sleep(RETRY_AFTER).await;
        }
        tokio::time::timeout(REPORT_EVERY, self.is_due.notified()).await.ok();
    }
}

impl Count {
    /// Gives the place of this use among the replica's own.
    fn take(&mut self, limit: u64, minute: i64) -> Option<u64> {
        if minute > self.minute {
            *self = Self { minute, is_due: self.is_due, ..Self::default() };
        }
        (self.others + self.own < limit).then(|| {
            self.own += 1;
            self.own
        })
    }
}

impl Quota<'_> {
    pub async fn run(&self) -> Result<(), String> {
        self.take(&self.runs, "runs").await
    }

    pub async fn call(&self) -> Result<(), String> {
        self.take(&self.calls, "calls").await
    }

    /// The user's comes first, so that what they are refused costs their tenant nothing.
    async fn take(&self, counters: &[(Arc<Counter>, u64); 2], what: &str) -> Result<(), String> {
        let now = self.quotas.clock.now().as_second();
        let owners = [("you have used your", ""), ("your organisation has used its", "tenant_")];
        for ((counter, limit), (who, prefix)) in counters.iter().zip(owners) {
            let taken = self.quotas.take(counter, *limit, now / 60).await;
            if !taken.ok_or("your quota cannot be confirmed at the moment. Try again shortly")? {
                let wait = 60 - now % 60;
                return Err(format!(
                    "{who} {limit} {what} a minute (limit {prefix}{what}_per_minute). Try again in {wait} s"
                ));
            }
        }
        Ok(())
    }
}
