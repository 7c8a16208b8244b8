//! What a run, a user and a tenant may use. To add a limit, add a row to the table and enforce it.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Result, bail, ensure};

use crate::text::did_you_mean;

/// Limits by name, as a tenant or an operator writes them.
pub type Settings = BTreeMap<String, u64>;

/// One of them, from a command line.
pub fn setting(text: &str) -> Result<(String, u64)> {
    let Some((name, number)) = text.split_once('=') else { bail!("expected LIMIT=N") };
    Ok((name.to_owned(), number.parse()?))
}

macro_rules! limits {
    ($($(#[$doc:meta])* $name:ident: $floor:expr, $default:expr, $ceiling:expr;)*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub struct Limits {
            $($(#[$doc])* pub $name: u64,)*
        }

        impl Limits {
            const FLOORS: Self = Self { $($name: $floor,)* };
            pub const DEFAULTS: Self = Self { $($name: $default,)* };
            /// The most that a tenant may set, unless the operator says otherwise.
            pub const CEILINGS: Self = Self { $($name: $ceiling,)* };
            /// For the local commands, whose user is the operator.
            pub const UNBOUNDED: Self = Self { $($name: u64::MAX,)* };

            fn fields(&mut self) -> impl Iterator<Item = (&'static str, &mut u64)> {
                [$((stringify!($name), &mut self.$name),)*].into_iter()
            }

            /// Each limit, lowered to its ceiling.
            pub fn under(&self, ceilings: &Self) -> Self {
                Self { $($name: self.$name.min(ceilings.$name),)* }
            }
        }
    };
}

limits! {
    // name: floor, default, ceiling
    /// From the start of a run to its answer.
    answer_ms: 50, 60_000, 300_000;
    cpu_ms: 10, 10_000, 60_000;
    memory_mib: 8, 128, 512;
    program_bytes: 1, 256 << 10, 1 << 20;
    reply_bytes: 1, 16 << 20, 64 << 20;
    /// Arguments and replies that the host holds for one run at one time.
    held_bytes: 1024, 64 << 20, 256 << 20;
    calls_per_run: 0, 1_000, 10_000;
    /// Further calls wait their turn.
    calls_in_flight: 1, 64, 256;
    writes_per_run: 0, 100, 1_000;
    result_chars: 100, 24_000, 1_000_000;
    log_chars: 0, 8_000, 100_000;
    /// For each user.
    runs_per_minute: 1, 300, 60_000;
    /// For each user.
    calls_per_minute: 1, 10_000, 1_000_000;
    tenant_runs_per_minute: 1, 10_000, 600_000;
    tenant_calls_per_minute: 1, 300_000, 10_000_000;
    /// For each user: runs that wait for a decision.
    pending_approvals: 0, 20, 1_000;
    /// For the tenant.
    concurrent_runs: 1, 100, 1_000;
    /// For each of the tenant's sources. Further calls wait their turn.
    concurrent_calls: 1, 512, 4_096;
}

impl Limits {
    /// On loopback the only tenants are the operator's own, so the quotas may be set high enough for a load test.
    pub const LOOPBACK_CEILINGS: Self = Self {
        runs_per_minute: 100_000_000,
        calls_per_minute: 1_000_000_000,
        tenant_runs_per_minute: 100_000_000,
        tenant_calls_per_minute: 1_000_000_000,
        concurrent_runs: 100_000,
        concurrent_calls: 100_000,
        ..Self::CEILINGS
    };

    /// The largest memory that the sandbox's 32-bit instances are given.
    pub const MOST_MEMORY_MIB: u64 = 2048;

    /// These limits, with the named ones replaced.
    pub fn with(&self, settings: &Settings) -> Result<Self> {
        let (mut limits, mut floors) = (self.clone(), Self::FLOORS);
        for (name, &value) in settings {
            let found = limits.fields().zip(floors.fields()).find(|((known, _), _)| known == name);
            let Some(((_, limit), (_, &mut floor))) = found else {
                bail!("there is no limit `{name}`.{}", did_you_mean(name, floors.fields().map(|(known, _)| known)));
            };
            let most = if name == "memory_mib" { Self::MOST_MEMORY_MIB } else { u32::MAX.into() };
            ensure!((floor..=most).contains(&value), "`{name}` must be from {floor} to {most}, not {value}");
            *limit = value;
        }
        // Whoever raises a user's quota, and says nothing of the tenant's, means it to be usable.
        let pairs = [
            ("runs", limits.runs_per_minute, &mut limits.tenant_runs_per_minute),
            ("calls", limits.calls_per_minute, &mut limits.tenant_calls_per_minute),
        ];
        for (what, user, tenant) in pairs {
            if settings.contains_key(&format!("{what}_per_minute"))
                && !settings.contains_key(&format!("tenant_{what}_per_minute"))
            {
                *tenant = user.max(*tenant);
            }
        }
        Ok(limits)
    }

    /// Refuses settings that ask for more than these ceilings.
    pub fn admit(&self, settings: &Settings) -> Result<()> {
        for (name, &mut ceiling) in self.clone().fields() {
            let asked = settings.get(name).copied().unwrap_or_default();
            ensure!(asked <= ceiling, "limits: `{name}` is {asked}, above the operator's ceiling of {ceiling}");
        }
        Ok(())
    }

    /// How long a program may run, which leaves time to send the answer.
    pub fn run_time(&self) -> Duration {
        Duration::from_millis(self.answer_ms - (self.answer_ms / 20).min(1000))
    }
}
