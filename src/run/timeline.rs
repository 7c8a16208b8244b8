//! Where the time of a run that ran out of it went, and which of its calls could have been made at once.

use std::time::Duration;

use serde_json::Value;

use super::{CallRecord, outcome::counted};

/// Enough of a reply to find a cursor or an id in, at each of its ends.
const SAMPLE_BYTES: usize = 4096;
const MOST_STEPS_SHOWN: usize = 8;

/// What a slow call was asked and answered. A quick one needs no explaining, and keeps nothing.
#[derive(Clone, Debug, Default)]
pub struct Sample {
    values: Vec<String>,
    reply: String,
}

impl Sample {
    pub const SLOW: Duration = Duration::from_millis(20);

    pub fn new(arguments: &[u8], reply: &[u8]) -> Self {
        fn gather(value: &Value, values: &mut Vec<String>) {
            match value {
                Value::Array(items) => items.iter().for_each(|item| gather(item, values)),
                Value::Object(members) => members.values().for_each(|member| gather(member, values)),
                Value::String(_) | Value::Number(_) => values.push(value.to_string()),
                _ => {}
            }
        }
        let mut values = Vec::new();
        gather(
            &serde_json::from_slice(&arguments[..arguments.len().min(SAMPLE_BYTES)]).unwrap_or_default(),
            &mut values,
        );
        let (head, rest) = reply.split_at(reply.len().min(SAMPLE_BYTES));
        let tail = &rest[rest.len().saturating_sub(SAMPLE_BYTES)..];
        Self { values, reply: String::from_utf8_lossy(&[head, tail].concat()).into_owned() }
    }

    /// Whether this call passed on something that the earlier one's reply had and its arguments did not.
    fn builds_on(&self, earlier: &Self) -> bool {
        let is_apart = |beside: Option<char>| !beside.is_some_and(char::is_alphanumeric);
        let reply = &earlier.reply;
        let occurs = |value: &String| {
            reply.match_indices(value).any(|(at, _)| {
                is_apart(reply[..at].chars().next_back()) && is_apart(reply[at + value.len()..].chars().next())
            })
        };
        self.values.iter().any(|value| !earlier.values.contains(value) && occurs(value))
    }
}

/// Calls that overlap in time.
struct Wave<'a> {
    calls: Vec<&'a CallRecord>,
    start: Duration,
    end: Duration,
}

impl Wave<'_> {
    fn names(&self) -> impl Iterator<Item = String> {
        self.calls.iter().map(|call| call.name.clone())
    }

    fn took(&self) -> Duration {
        self.end - self.start
    }

    /// Without a sample, as for a call that never ended, it is assumed to.
    fn builds_on(&self, earlier: &Self) -> bool {
        let pairs =
            self.calls.iter().take(20).flat_map(|call| earlier.calls.iter().take(20).map(move |other| (call, other)));
        pairs
            .into_iter()
            .any(|(call, other)| call.sample.as_ref().zip(other.sample.as_ref()).is_none_or(|(a, b)| a.builds_on(b)))
    }
}

fn seconds(time: Duration) -> String {
    format!("{:.1}s", time.as_secs_f64())
}

pub fn explain(calls: &[CallRecord], total: Duration) -> String {
    let mut waves: Vec<Wave> = Vec::new();
    for call in calls {
        let end = call.ended.unwrap_or(total).max(call.asked);
        match waves.last_mut().filter(|wave| call.asked < wave.end) {
            Some(wave) => {
                wave.calls.push(call);
                wave.end = wave.end.max(end);
            }
            None => waves.push(Wave { calls: vec![call], start: call.asked, end }),
        }
    }
    let time = |waves: &[Wave]| waves.iter().map(Wave::took).sum::<Duration>();

    let mut steps: Vec<(Duration, String)> = Vec::new();
    for alike in waves.chunk_by(|a, b| a.names().eq(b.names())) {
        let what = counted(alike[0].names()) + if alike[0].calls.len() > 1 { " at once" } else { "" };
        let times = if alike.len() > 1 { format!(", {} times in sequence", alike.len()) } else { String::new() };
        let unfinished = alike.iter().flat_map(|wave| &wave.calls).any(|call| call.ended.is_none());
        steps.push((time(alike), format!("{what}{times}{}", if unfinished { " (unfinished)" } else { "" })));
    }
    steps.push((total.saturating_sub(time(&waves)), "the program's own work and timers".into()));
    let mut longest: Vec<_> = steps.iter().map(|(took, _)| *took).collect();
    longest.sort_by(|a, b| b.cmp(a));
    let least = longest.get(MOST_STEPS_SHOWN - 1).copied().unwrap_or_default().max(total / 50);
    let shown = steps.iter().filter(|(took, _)| *took >= least).take(MOST_STEPS_SHOWN);
    let mut text = "\nWhere the time went:".to_owned();
    text.extend(shown.map(|(took, what)| format!("\n  {} {what}", seconds(*took))));

    // The stretch of waves that would save most by running together.
    let (mut best, mut first): (&[Wave], usize) = (&[], 0);
    let slowest = |waves: &[Wave]| waves.iter().map(Wave::took).max().unwrap_or_default();
    for last in 0..waves.len() {
        if let Some(needed) =
            (first.max(last.saturating_sub(5))..last).rfind(|&earlier| waves[last].builds_on(&waves[earlier]))
        {
            first = needed + 1;
        }
        let stretch = &waves[first..=last];
        if time(stretch) - slowest(stretch) > time(best) - slowest(best) {
            best = stretch;
        }
    }
    if time(best) - slowest(best) > total / 20 {
        text += &format!(
            "\nThese calls used nothing from each other's answers: {}. Unless their order matters, Promise.all would take {} instead of {}.",
            counted(best.iter().flat_map(Wave::names)),
            seconds(slowest(best)),
            seconds(time(best))
        );
    }
    text
}
