//! OpenAPI's parameter styles. Each value is escaped on its own, so none can add a separator.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use super::Style;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub type Escape = fn(&str) -> Cow<str>;

pub fn percent(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, RESERVED).into()
}

pub fn verbatim(text: &str) -> Cow<'_, str> {
    text.into()
}

/// A scalar as it is written in a URL. Anything else is JSON.
pub fn plain(value: &Value) -> Cow<'_, str> {
    match value {
        Value::String(text) => text.into(),
        Value::Null => "".into(),
        value => value.to_string().into(),
    }
}

/// A list's items, or an object's keys and values, with `between` after each item and `within` after each key.
fn joined(value: &Value, between: &str, within: &str, escape: Escape) -> String {
    let text = |value| escape(&plain(value)).into_owned();
    match value {
        Value::Array(items) => items.iter().map(text).collect::<Vec<_>>().join(between),
        Value::Object(members) => members
            .iter()
            .map(|(key, value)| format!("{}{within}{}", escape(key), text(value)))
            .collect::<Vec<_>>()
            .join(between),
        value => text(value),
    }
}

/// The text that stands for a value in a path or a header, or after one name in a query.
pub fn single(name: &str, value: &Value, style: Style, explode: bool, escape: Escape) -> String {
    let delimited = |by| joined(value, &escape(by), &escape(by), escape);
    let within = if explode { "=" } else { "," };
    match style {
        Style::Json => escape(&value.to_string()).into_owned(),
        Style::Spaces => delimited(" "),
        Style::Tabs => delimited("\t"),
        Style::Pipes => delimited("|"),
        Style::Label => format!(".{}", joined(value, if explode { "." } else { "," }, within, escape)),
        Style::Matrix => {
            let pairs = pairs(name, value, Style::Form, explode, escape).into_iter();
            pairs
                .map(|(key, value)| format!(";{}{}{value}", escape(&key), if value.is_empty() { "" } else { "=" }))
                .collect()
        }
        Style::Simple | Style::Form | Style::Deep => joined(value, ",", within, escape),
    }
}

/// The pairs that stand for a value in a query, a form or a cookie. Values are escaped; keys are not yet.
pub fn pairs(name: &str, value: &Value, style: Style, explode: bool, escape: Escape) -> Vec<(String, String)> {
    let is_nested = |value: &Value| value.is_object() || value.is_array();
    let pair = |key: &str, value| (key.to_owned(), escape(&plain(value)).into_owned());
    match value {
        _ if style == Style::Json => vec![(name.to_owned(), single(name, value, style, explode, escape))],
        // No style says how to write a list of objects, and brackets are what servers that take one expect.
        Value::Array(items) if style == Style::Deep || items.iter().any(is_nested) => bracketed(name, value, escape),
        Value::Object(members) if style == Style::Deep || members.values().any(Value::is_object) => {
            bracketed(name, value, escape)
        }
        Value::Array(items) if explode || items.is_empty() => items.iter().map(|item| pair(name, item)).collect(),
        Value::Object(members) if explode => {
            members.iter().flat_map(|(key, it)| pairs(key, it, style, true, escape)).collect()
        }
        value => vec![(name.to_owned(), single(name, value, style, false, escape))],
    }
}

/// `a[b][0]=c`.
fn bracketed(name: &str, value: &Value, escape: Escape) -> Vec<(String, String)> {
    let inside = |key: &dyn std::fmt::Display, value| bracketed(&format!("{name}[{key}]"), value, escape);
    match value {
        Value::Array(items) => items.iter().enumerate().flat_map(|(index, item)| inside(&index, item)).collect(),
        Value::Object(members) => members.iter().flat_map(|(key, member)| inside(key, member)).collect(),
        value => vec![(name.to_owned(), escape(&plain(value)).into_owned())],
    }
}

/// Appends `key=value`, after `separator` unless it is the first.
pub fn append(out: &mut String, separator: &str, key: &str, escaped_value: &str) {
    if !out.is_empty() {
        out.push_str(separator);
    }
    out.extend([&*percent(key), "=", escaped_value]);
}
