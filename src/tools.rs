//! The tools that an agent is given, and what their arguments ask for, whatever carries them.

use std::sync::{Arc, LazyLock};

use rmcp::model::{JsonObject, Tool, ToolAnnotations};
use serde_json::{Value, json};
use uuid::Uuid;

use crate::{run::Manner, tenant::View};

pub const READ_TOOL: &str = "code_read";
pub const NOTHING_PAUSED: &str = "no run is paused here. Pass a program as `code`";

/// What a client asks of the `code` tool.
pub enum Ask {
    Program { text: String, manner: Manner, repeat: bool },
    Resume(Uuid),
}

static READ: LazyLock<Tool> = LazyLock::new(|| {
    let description = "The `code` tool with the same functions, except that the server refuses every write. Use this for any program that only reads.";
    Tool::new(READ_TOOL, description, READ_INPUT.clone()).with_annotations(ToolAnnotations::new().read_only(true))
});

static SEARCH: LazyLock<Tool> = LazyLock::new(|| {
    let query = json!({ "type": "string", "description": "Words for what you want to do, or a function's exact name" });
    let input = rmcp::model::object(json!({ "type": "object", "properties": { "query": query } }));
    let description = "Finds functions for the `code` tool, and gives their TypeScript declarations. With no query, lists the sources.";
    Tool::new("search", description, input).with_annotations(ToolAnnotations::new().read_only(true))
});

pub fn list(View { offer, revision, .. }: &View) -> Vec<Tool> {
    let only_reads = !offer.entries().any(|entry| entry.function.write);
    let code = Tool::new("code", offer.description(&revision.latencies.shown()).to_string(), INPUT.clone());
    let mut tools = vec![code.with_annotations(ToolAnnotations::new().read_only(only_reads))];
    tools.extend((!only_reads && revision.has_read_tool()).then(|| READ.clone()));
    tools.extend((!offer.is_inline()).then(|| SEARCH.clone()));
    tools
}

fn program_input() -> Value {
    json!({ "type": "string", "description": "The program: async () => { ...; return result; }" })
}

static INPUT: LazyLock<Arc<JsonObject>> = LazyLock::new(|| {
    let properties = json!({
        "code": program_input(),
        "resume": { "type": "string", "description": "In place of code: a paused run's handle" },
        "dry_run": { "type": "boolean", "description": "List its writes, and send none" },
        "repeat": { "type": "boolean", "description": "Make the same program's writes again" },
    });
    Arc::new(rmcp::model::object(json!({ "type": "object", "properties": properties })))
});

static READ_INPUT: LazyLock<Arc<JsonObject>> = LazyLock::new(|| {
    Arc::new(rmcp::model::object(
        json!({ "type": "object", "properties": { "code": program_input() }, "required": ["code"] }),
    ))
});

/// What is asked, or why these arguments ask nothing. An option that would be ignored, such as a dry run, must not be.
pub fn ask(mut arguments: JsonObject, read_only: bool) -> Result<Ask, String> {
    // Some clients fill in every argument.
    arguments.retain(|_, value| {
        !matches!(value, Value::Null | Value::Bool(false)) && value.as_str().is_none_or(|it| !it.trim().is_empty())
    });
    let mut flag = |name| match arguments.remove(name) {
        None => Ok(false),
        Some(value) => value.as_bool().ok_or_else(|| format!("`{name}` is true or false")),
    };
    let (dry_run, repeat) = (flag("dry_run")?, flag("repeat")?);
    let (code, resume) = (arguments.remove("code"), if read_only { None } else { arguments.remove("resume") });
    if let Some(key) = arguments.keys().next() {
        return Err(format!("this tool has no argument `{key}`. Pass the program as `code`"));
    }
    match (code, resume) {
        (Some(Value::String(text)), None) => Ok(Ask::Program { text, manner: Manner { dry_run, read_only }, repeat }),
        (None, Some(handle)) if !dry_run && !repeat => handle
            .as_str()
            .and_then(|it| it.trim().parse().ok())
            .map(Ask::Resume)
            .ok_or_else(|| "`resume` takes the `handle` of a paused run".into()),
        (_, Some(_)) => Err("pass `resume` alone: the paused run has its program".into()),
        _ => Err("pass the program as a string in `code`, such as: async () => { return 1 + 1; }".into()),
    }
}

pub fn refusal(why: &str) -> String {
    format!("Error: {why}. Nothing was run.")
}

/// The `search` tool's answer, or its error.
pub fn search(view: &View, arguments: Option<&JsonObject>) -> Result<String, String> {
    match arguments.and_then(|it| it.get("query")).unwrap_or(&Value::Null) {
        query @ (Value::Null | Value::String(_)) => {
            Ok(view.offer.search_text(query.as_str().unwrap_or_default(), &view.revision.latencies.shown()))
        }
        _ => Err("Error: pass the query as a string".into()),
    }
}

pub fn no_such_tool(name: &str) -> String {
    format!("there is no tool `{name}`: call functions from a program, with `code`")
}

/// What a call of any tool asks to run. If it runs nothing, this gives its answer or its error.
pub fn read(view: &View, tool: &str, arguments: JsonObject) -> Result<Ask, Result<String, String>> {
    match tool {
        "search" => Err(search(view, Some(&arguments))),
        "code" | READ_TOOL => ask(arguments, tool == READ_TOOL).map_err(|why| Err(refusal(&why))),
        _ => Err(Err(format!("Error: {}", no_such_tool(tool)))),
    }
}
