//! OpenAPI's parameter styles. No item can add a separator: it is escaped, or else refused by [`check_items`].

use std::borrow::Cow;

use anyhow::{Result, ensure};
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

/// Refuses a list or an object with an item that the server would read as two. Escaping helps only against a comma,
/// and only where values are escaped: the other separators mean the same either way.
pub fn check_items(argument: &str, value: &Value, style: Style, explode: bool, is_escaped: bool) -> Result<()> {
    let separator = match style {
        Style::Spaces if !explode => ' ',
        Style::Tabs if !explode => '\t',
        Style::Pipes if !explode => '|',
        Style::Label if explode => '.',
        Style::Simple | Style::Form if !is_escaped => ',',
        _ => return Ok(()),
    };
    let splits = |item: &Value| !item.is_object() && plain(item).contains(separator);
    let is_ambiguous = match value {
        Value::Array(items) => items.iter().any(splits),
        Value::Object(members) => members.iter().any(|(key, member)| key.contains(separator) || splits(member)),
        _ => false,
    };
    ensure!(!is_ambiguous, "the items of `{argument}` are sent with {separator:?} between them, so none can hold one");
    Ok(())
}

/// Whether a server may read the key as `name`: `Token` and `token[]` are both `token` to some.
pub fn stands_for(key: &str, name: &str) -> bool {
    key.eq_ignore_ascii_case(name)
        || key.split(['[', ']']).find(|it| !it.is_empty()).is_some_and(|it| it.trim().eq_ignore_ascii_case(name))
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

/// The pairs for one field of a form.
pub fn field(name: &str, value: &Value, style: Style, explode: bool) -> Vec<(String, String)> {
    // Exploded, an object's keys would lose their owner and could stand in for other fields.
    let style = if value.is_object() && style == Style::Form && explode { Style::Deep } else { style };
    pairs(name, value, style, explode, percent)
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

#[cfg(test)]
mod tests {
    use percent_encoding::percent_decode_str;
    use proptest::{collection::vec, prelude::*};

    use super::*;

    const ITEM: &str = "[a-c ,.;=&|%+/?#\t\né😀]{1,6}";

    fn decoded(text: &str) -> String {
        percent_decode_str(text).decode_utf8().unwrap().into_owned()
    }

    proptest! {
        #![proptest_config(crate::seeded(500))]

        #[test]
        fn a_list_arrives_intact_or_is_refused(items in vec(ITEM, 1..4)) {
            let value = Value::from(items.clone());
            for (style, explode, start, between) in [
                (Style::Simple, false, "", ","),
                (Style::Label, false, ".", ","),
                (Style::Label, true, ".", "."),
                (Style::Matrix, false, ";n=", ","),
                (Style::Matrix, true, ";n=", ";n="),
                (Style::Form, false, "", ","),
                (Style::Spaces, false, "", "%20"),
                (Style::Tabs, false, "", "%09"),
                (Style::Pipes, false, "", "%7C"),
            ] {
                let text = single("n", &value, style, explode, percent);
                let read: Vec<_> = text.strip_prefix(start).unwrap().split(between).map(decoded).collect();
                prop_assert_eq!(read == items, check_items("n", &value, style, explode, true).is_ok());
                prop_assert!(!text.contains(['/', '?', '#', '&']));
            }
        }

        #[test]
        fn an_object_arrives_intact(members in proptest::collection::btree_map(ITEM, ITEM, 1..4), is_deep: bool) {
            let (value, mut query) = (members.clone().into_iter().collect(), String::new());
            for (key, text) in pairs("n", &value, if is_deep { Style::Deep } else { Style::Form }, true, percent) {
                append(&mut query, "&", &key, &text);
            }
            let read: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
            let sent = members.into_iter().map(|(key, text)| (if is_deep { format!("n[{key}]") } else { key }, text));
            prop_assert_eq!(read, sent.collect::<Vec<_>>());
        }
    }
}
