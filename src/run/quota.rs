//! Each user's runs and calls per minute. A minute's worth may be used in one burst.

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use governor::{DefaultDirectRateLimiter, RateLimiter, clock::Clock};
use moka::sync::Cache;

use crate::{limits::Limits, principal::Principal, tenant::TenantId};

/// A tenant, an issuer, a subject, and the two rates.
type Key = (TenantId, String, String, u64, u64);

pub struct Quotas(Cache<Key, Arc<Quota>>);

pub struct Quota {
    runs: Rate,
    calls: Rate,
}

struct Rate {
    per_minute: u64,
    limiter: DefaultDirectRateLimiter,
}

impl Default for Quotas {
    /// An idle user's quota is full again long before it is dropped.
    fn default() -> Self {
        Self(Cache::builder().time_to_idle(Duration::from_secs(600)).build())
    }
}

impl Quotas {
    pub fn of(&self, tenant: &TenantId, user: &Principal, limits: &Limits) -> Arc<Quota> {
        let (runs, calls) = (limits.runs_per_minute, limits.calls_per_minute);
        let key = (tenant.clone(), user.issuer.clone(), user.subject.clone(), runs, calls);
        self.0.get_with(key, || Arc::new(Quota { runs: Rate::new(runs), calls: Rate::new(calls) }))
    }
}

impl Quota {
    pub fn run(&self) -> Result<(), String> {
        self.runs.take("runs")
    }

    pub fn call(&self) -> Result<(), String> {
        self.calls.take("calls")
    }
}

impl Rate {
    fn new(per_minute: u64) -> Self {
        let count = u32::try_from(per_minute).ok().and_then(NonZeroU32::new).unwrap_or(NonZeroU32::MAX);
        Self { per_minute, limiter: RateLimiter::direct(governor::Quota::per_minute(count)) }
    }

    fn take(&self, what: &str) -> Result<(), String> {
        self.limiter.check().map_err(|until| {
            let wait = until.wait_time_from(self.limiter.clock().now()).as_secs() + 1;
            format!(
                "you have used your {} {what} a minute (limit {what}_per_minute). Try again in {wait} s",
                self.per_minute
            )
        })
    }
}
