//! What differs between two specs, for people to read.

use serde_json::Value;

use crate::text::clip;

/// Lines such as `+ roles.manager`, `- deny[0]: "hr.*"` and `~ limits.cpu_ms: 500 → 900`.
pub fn lines(old: &Value, new: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    compare("", Some(old), Some(new), &mut lines);
    lines
}

fn compare(place: &str, old: Option<&Value>, new: Option<&Value>, lines: &mut Vec<String>) {
    let show = |value: &Value| clip(&value.to_string(), 300).into_owned();
    match (old, new) {
        _ if old == new => {}
        (Some(Value::Object(old)), Some(Value::Object(new))) => {
            for key in new.keys().chain(old.keys().filter(|key| !new.contains_key(*key))) {
                compare(format!("{place}.{key}").trim_start_matches('.'), old.get(key), new.get(key), lines);
            }
        }
        (Some(Value::Array(old)), Some(Value::Array(new))) => {
            // An item that was added or removed in the middle should not make all those after it look changed.
            let same_end = old.iter().rev().zip(new.iter().rev()).take_while(|(a, b)| a == b).count();
            let (old, new) = (&old[..old.len() - same_end], &new[..new.len() - same_end]);
            (0..old.len().max(new.len()))
                .for_each(|at| compare(&format!("{place}[{at}]"), old.get(at), new.get(at), lines));
        }
        (Some(old), Some(new)) => lines.push(format!("~ {place}: {} → {}", show(old), show(new))),
        (None, Some(new)) => lines.push(format!("+ {place}: {}", show(new))),
        (Some(old), None) => lines.push(format!("- {place}: {}", show(old))),
        (None, None) => {}
    }
}
