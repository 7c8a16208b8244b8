//! `codemode.search` and `codemode.describe`, which pass the gate as calls do and reach no source.

use serde_json::Value;

use crate::{
    catalog,
    source::{CallError, Code, Content},
    tenant::View,
};

/// Whether a name is one of `codemode`'s own members.
pub fn is_helper(name: &str) -> bool {
    catalog::HELPERS.contains(&name)
}

/// Answers `codemode.search` and `codemode.describe`. Each also takes its argument inside an object.
pub fn help(view: &View, name: &str, arguments: &Value) -> Result<Content, CallError> {
    let key = if name == "search" { "query" } else { "name" };
    let text = arguments[key].as_str().or(arguments[key][key].as_str());
    let text = text.ok_or_else(|| CallError::new(Code::InvalidArguments, format!("pass the {key} as a string")))?;
    if name == "search" {
        return Ok(Content::json(&view.offer.search_json(text)));
    }
    let declarations = view.offer.describe(text, &view.revision.latencies.shown());
    declarations.map(Content::text).ok_or_else(|| CallError::new(Code::NotFound, view.offer.unknown(text)))
}
