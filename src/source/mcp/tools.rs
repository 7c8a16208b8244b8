//! An MCP server's tools as functions, and a tool's result as a value.

use std::collections::{HashMap, HashSet};

use rmcp::model::{CallToolResult, Tool};
use serde_json::Value;

use crate::{
    catalog::{Catalog, Converter, Extra, Function, Object, Schema, identifier},
    source::{CallError, Code, Content, Import, Route, ToolRoute},
    text::{sha256_hex, summary_and_rest},
};

pub fn import(mut tools: Vec<Tool>, title: String) -> Import {
    let mut listed = HashSet::new();
    tools.retain(|tool| listed.insert(tool.name.clone()));
    let mut wanted = HashMap::<String, usize>::new();
    tools.iter().for_each(|it| *wanted.entry(identifier(&it.name)).or_default() += 1);
    let schemas: Vec<_> = tools
        .iter()
        .map(|tool| {
            [Some(&tool.input_schema), tool.output_schema.as_ref()]
                .map(|it| it.map_or(Value::Null, |it| (**it).clone().into()))
        })
        .collect();
    let mut converter = Converter::new(&Value::Null);
    let shapes: Vec<_> =
        schemas.iter().map(|pair| pair.each_ref().map(|schema| converter.standalone(schema))).collect();
    let types = converter.finish();

    let describe = |((tool, [input, output]), [schema, _]): ((&Tool, [Schema; 2]), &[Value; 2])| {
        let (summary, description) =
            summary_and_rest("", tool.description.as_deref().or(tool.title.as_deref()).unwrap_or_default());
        let mut input =
            types.as_object(&input).unwrap_or(Object { extra: Extra::Allowed(Schema::default()), ..Object::default() });
        // A schema that names no arguments and does not close the list says nothing of them.
        if schema.get("properties").is_none() && input.properties.is_empty() && input.extra == Extra::Unstated {
            input.extra = Extra::Allowed(Schema::default());
        }
        let write = tool.annotations.as_ref().and_then(|it| it.read_only_hint) != Some(true);
        let keywords = tool.title.clone().unwrap_or_default();
        let function = Function {
            name: name_of(tool, &wanted),
            summary,
            description,
            input,
            output,
            write,
            keywords,
            ..Function::default()
        };
        let mirrors_headers = schema.to_string().contains("\"x-mcp-header\"");
        (function, Route::Tool(ToolRoute { name: tool.name.to_string(), mirrors_headers, fixed: Default::default() }))
    };
    let (functions, routes) = tools.iter().zip(shapes).zip(&schemas).map(describe).unzip();
    Import { catalog: Catalog { functions, types }.into(), routes, title, ..Import::default() }
}

/// Where several tools come to one identifier, the one that has it as its own name keeps it. The others' names then
/// depend on their own alone, and not on the order of the list.
fn name_of(tool: &Tool, wanted: &HashMap<String, usize>) -> String {
    let name = identifier(&tool.name);
    let is_contested = name != tool.name && wanted[&name] > 1;
    if is_contested { format!("{name}_{}", &sha256_hex(tool.name.as_bytes())[..6]) } else { name }
}

/// `structuredContent`, else text that parses as JSON, else the text. Content of other kinds is kept: as the list of
/// blocks, or beside structured content as `_content`.
pub fn value(result: CallToolResult) -> Result<Content, CallError> {
    let texts: Vec<&str> = result.content.iter().filter_map(|block| Some(block.as_text()?.text.as_str())).collect();
    if result.is_error == Some(true) {
        let body = result
            .structured_content
            .as_ref()
            .filter(|_| texts.is_empty())
            .map_or_else(|| Content::maybe_json(texts.join("\n")), Content::json);
        return Err(CallError {
            body: Some(body),
            // MCP does not say whether a tool that failed has done its work.
            ..CallError::new(Code::Upstream, "the tool failed").with_fate(crate::source::Fate::Unknown)
        });
    }
    let has_other_kinds = texts.len() < result.content.len();
    Ok(match result.structured_content {
        Some(Value::Object(mut structured)) if has_other_kinds => {
            let others: Vec<_> = result.content.iter().filter(|block| block.as_text().is_none()).collect();
            structured.entry("_content").or_insert(serde_json::json!(others));
            Content::wrapped(&structured.into())
        }
        Some(structured) if !structured.is_null() => Content::json(&structured),
        _ if has_other_kinds => Content::wrapped(&serde_json::json!(result.content)),
        _ if texts.is_empty() => Content::json(&Value::Null),
        // Some servers send a list as one block of JSON for each item.
        _ if texts.len() > 1
            && texts.iter().all(|text| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok()) =>
        {
            Content::maybe_json(format!("[{}]", texts.join(",")))
        }
        _ => Content::maybe_json(texts.join("\n")),
    })
}
