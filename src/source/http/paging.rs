//! What `codemode.headers(reply)` gives: the paging headers, and under `next` the arguments that the next link changes.

use http::{HeaderMap, header};
use serde_json::{Map, Value};

use super::{Operation, Place};
use crate::{
    catalog::Kind,
    source::{Call, Content},
};

/// No other header reaches a program: any could hold a session or a secret.
fn is_for_paging(name: &str) -> bool {
    const WORDS: [&str; 7] = ["page", "paginat", "total", "cursor", "next", "hasmore", "has-more"];
    matches!(name, "link" | "content-range" | "x-ms-continuation") || WORDS.iter().any(|word| name.contains(word))
}

pub fn headers(headers: &HeaderMap, operation: &Operation, call: &Call) -> Option<Content> {
    let mut found = Map::new();
    for name in headers.keys().filter(|name| is_for_paging(name.as_str())) {
        let values: Vec<_> = headers.get_all(name).iter().map(|it| String::from_utf8_lossy(it.as_bytes())).collect();
        found.insert(name.to_string(), values.join(", ").into());
    }
    if let Some(query) = found.get(header::LINK.as_str()).and_then(|link| next_query(link.as_str()?)) {
        found.insert("next".into(), arguments(query, operation, call).into());
    }
    (!found.is_empty()).then(|| Content::json(&found.into()).with_exact_integers())
}

/// The query of the `rel="next"` target in an RFC 8288 header.
fn next_query(link: &str) -> Option<&str> {
    link.split('<').filter_map(|entry| entry.split_once('>')).find_map(|(target, attributes)| {
        let relations = attributes
            .split(';')
            .filter_map(|it| it.split_once('='))
            .find(|(key, _)| key.trim().eq_ignore_ascii_case("rel"))?
            .1;
        let is_next = relations.split([' ', '"', ',']).any(|relation| relation.eq_ignore_ascii_case("next"));
        target.split('#').next()?.split_once('?').map(|(_, query)| query).filter(|_| is_next)
    })
}

/// The function's scalar arguments that a query sets, each in its declared type.
fn arguments(query: &str, operation: &Operation, call: &Call) -> Map<String, Value> {
    let argument = |(name, text): (std::borrow::Cow<str>, std::borrow::Cow<str>)| {
        let parameter = operation.parameters.iter().find(|it| it.place == Place::Query && it.name == name)?;
        let schema = &call.function.input.properties.get(&parameter.argument)?.schema;
        let value = match &call.types.alternatives(schema).first()?.kind {
            Kind::Integer | Kind::Number | Kind::Boolean => text.parse().ok()?,
            Kind::Enum(values) => values.iter().find(|it| super::style::plain(it) == text)?.clone(),
            Kind::Array(_) | Kind::Object(_) => return None,
            _ => Value::from(text),
        };
        Some((parameter.argument.clone(), value))
    };
    let pairs = url::form_urlencoded::parse(query.as_bytes());
    let mut next: Map<_, _> = pairs.filter_map(argument).collect();
    // Where the link moves on only by a parameter that the document leaves out, a program would fetch this page for
    // ever. Given that parameter, its next call fails and says why.
    if next.iter().all(|(key, value)| call.arguments.get(key) == Some(value)) {
        let is_unknown = |name: &str| {
            let declared = operation.parameters.iter().map(|it| &it.name);
            !declared.chain(&operation.withheld).any(|it| super::style::stands_for(name, it))
        };
        next.extend(pairs.filter(|(name, _)| is_unknown(name)).map(|(name, text)| (name.into(), text.into())));
    }
    next
}
