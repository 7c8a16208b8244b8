//! The value that a call gives, kept as bytes so that it can reach the guest without being parsed here.

use std::ops::Range;

use bytes::Bytes;
use serde_json::Value;

use crate::document;

/// About twice what the largest default reply of ordinary records has.
const MOST_PARSED_VALUES: usize = 1_500_000;
/// 2^53 − 1. JavaScript rounds integers beyond it.
const LARGEST_EXACT: &[u8] = b"9007199254740991";

#[derive(Clone, Debug)]
pub struct Content {
    /// UTF-8.
    pub bytes: Bytes,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    /// It claims to be, and may turn out not to be.
    Json,
    Text,
    /// Our own JSON around a file or other content that no field rule can see into.
    Wrapped,
}

impl Content {
    pub fn json(value: &Value) -> Self {
        Self { bytes: value.to_string().into(), form: Form::Json }
    }

    pub fn wrapped(value: &Value) -> Self {
        Self { form: Form::Wrapped, ..Self::json(value) }
    }

    /// The value, if its fields can be read.
    pub fn parsed(&self) -> Option<Value> {
        let is_readable = self.form == Form::Json && !document::has_more_values_than(&self.bytes, MOST_PARSED_VALUES);
        is_readable.then(|| serde_json::from_slice(&self.bytes).ok())?
    }

    pub fn text(text: String) -> Self {
        Self { bytes: text.into(), form: Form::Text }
    }

    /// Text that reaches the program parsed if it is JSON.
    pub fn maybe_json(text: String) -> Self {
        Self { bytes: text.into(), form: Form::Json }
    }

    /// Puts quotes around each integer that JavaScript would round.
    pub fn with_exact_integers(self) -> Self {
        let long = if self.form != Form::Text && has_long_digit_run(&self.bytes) {
            long_integers(&self.bytes)
        } else {
            Vec::new()
        };
        if long.is_empty() || serde_json::from_slice::<serde::de::IgnoredAny>(&self.bytes).is_err() {
            return self;
        }
        let (mut quoted, mut copied) = (Vec::with_capacity(self.bytes.len() + 2 * long.len()), 0);
        for range in long {
            [&self.bytes[copied..range.start], b"\"", &self.bytes[range.clone()], b"\""]
                .iter()
                .for_each(|it| quoted.extend_from_slice(it));
            copied = range.end;
        }
        quoted.extend_from_slice(&self.bytes[copied..]);
        Self { bytes: quoted.into(), ..self }
    }
}

/// A run of 16 digits covers a whole aligned block of 8, so most replies are cleared at a word per step.
fn has_long_digit_run(bytes: &[u8]) -> bool {
    bytes.as_chunks::<8>().0.iter().any(|block| block.iter().fold(true, |all, byte| all & byte.is_ascii_digit()))
}

fn long_integers(json: &[u8]) -> Vec<Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(&byte) = json.get(at) {
        let start = at;
        at += 1;
        if byte == b'"' {
            while let Some(offset) = json.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)) {
                let is_escape = json[at + offset] == b'\\';
                at += offset + 1 + usize::from(is_escape);
                if !is_escape {
                    break;
                }
            }
        } else if byte == b'-' || byte.is_ascii_digit() {
            at +=
                json[at..].iter().take_while(|it| matches!(it, b'0'..=b'9' | b'.' | b'e' | b'E' | b'+' | b'-')).count();
            let digits = &json[start + usize::from(byte == b'-')..at];
            if digits.iter().all(u8::is_ascii_digit) && (digits.len(), digits) > (LARGEST_EXACT.len(), LARGEST_EXACT) {
                found.push(start..at);
            }
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(1000))]

        #[test]
        fn only_integers_that_would_be_rounded_become_strings(
            integer in prop_oneof![any::<i64>(), (1i64 << 53) - 3..(1i64 << 53) + 3, -9i64..9],
            float in any::<f64>(),
            text in r#"["\\ 0-9é-]{0,40}"#,
        ) {
            let content = Content::json(&json!([text, integer, float, { &text: integer }])).with_exact_integers();
            let exact = if integer.unsigned_abs() < 1 << 53 { json!(integer) } else { json!(integer.to_string()) };
            let parsed: Value = serde_json::from_slice(&content.bytes).unwrap();
            prop_assert_eq!(parsed, json!([text, exact, float, { &text: exact }]));
        }
    }
}
