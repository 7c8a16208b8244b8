//! The one reader of YAML and JSON files, and the way from a place in a document back to its line.

mod loose;
mod strict;

use std::fmt;

use anyhow::{Context, Result, anyhow};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IgnoredAny};
use serde_json::Value;
use serde_saphyr::{DuplicateKeyPolicy, Options};

use loose::Loose;

pub const LARGEST_DOCUMENT: usize = 64 << 20;

/// What to do with a key that a mapping has twice.
#[derive(Clone, Copy, PartialEq)]
pub enum Repeats {
    /// For policy, where a silently dropped rule would be a leak.
    Refuse,
    /// For other people's documents, which must work as they are.
    LastWins,
}

pub fn text(bytes: &[u8]) -> Result<&str> {
    anyhow::ensure!(bytes.len() <= LARGEST_DOCUMENT, "the file is larger than {} MiB", LARGEST_DOCUMENT >> 20);
    let text = str::from_utf8(bytes).context("the file is not UTF-8 text; save it as UTF-8")?;
    Ok(text.trim_start_matches('\u{feff}'))
}

pub fn parse(text: &str, repeats: Repeats) -> Result<Value> {
    // JSON is YAML too, but its own parser is ten times faster.
    let is_json = text.trim_start().strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"'));
    let yaml = match repeats {
        Repeats::LastWins if is_json => return serde_json::from_str(text).map_err(|it| anyhow!("invalid JSON: {it}")),
        Repeats::LastWins => serde_saphyr::from_str_with_options(text, options(repeats)).map(|Loose(value)| value),
        Repeats::Refuse => serde_saphyr::from_str_with_options(text, options(repeats)),
    };
    yaml.map_err(|error| anyhow!("{error}{}", likely_cause(text).unwrap_or_default()))
}

/// What pasting does to a file, which a parser's message does not name and an editor may not show.
pub fn likely_cause(text: &str) -> Option<String> {
    text.lines().zip(1..).find_map(|(line, number)| {
        let cause = match line.trim_start_matches(' ') {
            line if line.starts_with('\u{a0}') || line.contains(":\u{a0}") => "a no-break space: use a plain one",
            _ if line.starts_with("```") => "a Markdown fence: remove it",
            line if line.starts_with("// ") => "a `//` comment, which neither JSON nor YAML allows",
            _ => return None,
        };
        Some(format!(" (line {number} has {cause})"))
    })
}

fn options(repeats: Repeats) -> Options {
    let mut options = Options::default();
    // YAML 1.2: `no` is Norway, not false.
    options.strict_booleans = true;
    options.leading_zero_numbers_as_strings = true;
    options.non_finite_float_policy = serde_saphyr::NonFiniteFloatPolicy::AsString;
    // A snippet could show a secret.
    options.with_snippet = false;
    options.duplicate_keys =
        if repeats == Repeats::Refuse { DuplicateKeyPolicy::Error } else { DuplicateKeyPolicy::LastWins };
    if let Some(budget) = &mut options.budget {
        (budget.max_events, budget.max_nodes, budget.max_depth) = (20_000_000, 10_000_000, 127);
        (budget.max_aliases, budget.max_anchors, budget.max_merge_keys) = (1_000_000, 1_000_000, 1_000_000);
        budget.enforce_alias_anchor_ratio = false;
    }
    options
}

/// A fault at a place in a document, such as `roles.manager.grants[0]`.
#[derive(Debug, thiserror::Error)]
#[error("{}{message}", if place.is_empty() { String::new() } else { format!("{place}: ") })]
pub struct Misplaced {
    pub place: String,
    pub message: String,
}

pub trait At<T> {
    /// Says where the error is. Called again further out, it puts the outer place in front.
    fn at(self, place: impl fmt::Display) -> Result<T>;
}

impl<T, E: Into<anyhow::Error>> At<T> for Result<T, E> {
    fn at(self, place: impl fmt::Display) -> Result<T> {
        self.map_err(|error| match error.into().downcast::<Misplaced>() {
            Ok(inner) => {
                let dot = if inner.place.starts_with('[') || inner.place.is_empty() { "" } else { "." };
                Misplaced { place: format!("{place}{dot}{}", inner.place), ..inner }.into()
            }
            Err(error) => Misplaced { place: place.to_string(), message: format!("{error:#}") }.into(),
        })
    }
}

pub fn typed<T: DeserializeOwned>(value: Value) -> Result<T> {
    serde_path_to_error::deserialize(strict::Strict(value)).map_err(|error| {
        let place = error.path().to_string().trim_start_matches('.').to_owned();
        Misplaced { place, message: error.inner().to_string() }.into()
    })
}

/// The line of a place in a document, or of the nearest place above it that exists.
pub fn line_of(text: &str, place: &str) -> Option<u64> {
    let seek = |deserializer: serde_saphyr::Deserializer| Seek(place).deserialize(deserializer);
    let found = serde_saphyr::with_deserializer_from_str_with_options(text, options(Repeats::LastWins), seek);
    match found {
        Ok(Some(line)) => Some(line),
        _ => line_of(text, &place[..place.rfind(['.', '['])?]),
    }
}

struct Seek<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for Seek<'_> {
    type Value = Option<u64>;

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<Option<u64>, D::Error> {
        if self.0.is_empty() {
            let value: serde_saphyr::Spanned<IgnoredAny> = de::Deserialize::deserialize(deserializer)?;
            return Ok(Some(value.referenced.line()));
        }
        deserializer.deserialize_any(self)
    }
}

impl<'de> de::Visitor<'de> for Seek<'_> {
    type Value = Option<u64>;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("a mapping or a list")
    }

    fn visit_map<A: de::MapAccess<'de>>(self, mut map: A) -> Result<Option<u64>, A::Error> {
        let mut found = None;
        while let Some(key) = map.next_key::<String>()? {
            match self
                .0
                .trim_start_matches('.')
                .strip_prefix(&key)
                .filter(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
            {
                Some(rest) => found = map.next_value_seed(Seek(rest))?,
                None => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(found)
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, mut list: A) -> Result<Option<u64>, A::Error> {
        let (wanted, rest) = self.0.trim_start_matches('[').split_once(']').unwrap_or_default();
        for _ in 0..wanted.parse().unwrap_or(0) {
            list.next_element::<IgnoredAny>()?;
        }
        let found = list.next_element_seed(Seek(rest))?.flatten();
        while list.next_element::<IgnoredAny>()?.is_some() {}
        Ok(found)
    }
}

/// Whether JSON holds more than `most` values. Parsed, each takes up to 50 times the room that it does as text.
pub fn has_more_values_than(json: &[u8], most: usize) -> bool {
    let (mut in_string, mut is_escaped) = (false, false);
    let mut separators = json.iter().filter(|&&byte| {
        let is_separator = !in_string && matches!(byte, b',' | b'[' | b'{');
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        is_separator
    });
    json.len() > most && separators.nth(most).is_some()
}
