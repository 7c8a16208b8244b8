//! Sources and Rust functions, as a library's user names them.

use std::{fmt::Display, sync::Arc};

use anyhow::{Context, Result};
use futures_util::FutureExt;
use rmcp::model::{JsonObject, Tool, ToolAnnotations, object};
use schemars::{JsonSchema, generate::SchemaSettings};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::{Value, json};

use crate::source::{CallError, Code, Content, Fate, Handler, Native, Secret, SourceSpec};

/// Where functions come from. It may reach the addresses that you name, private ones too.
#[must_use]
pub struct Source(pub(super) Result<SourceSpec>);

/// An async Rust function. Its types, and their doc comments, become the declaration that the model reads.
pub struct Function(Tool, Handler);

impl Source {
    /// Functions in this process.
    pub fn functions(functions: impl IntoIterator<Item = Function>) -> Self {
        let native = Native(functions.into_iter().map(|Function(tool, handler)| (tool, handler)).collect());
        Self(Ok(SourceSpec { native: Some(native), ..SourceSpec::default() }))
    }

    /// An OpenAPI document, by its path or URL.
    pub fn openapi(location: impl Into<String>) -> Self {
        Self(Ok(SourceSpec { openapi: Some(location.into()), ..SourceSpec::default() }))
    }

    /// An MCP server's streamable HTTP endpoint. A tool counts as a write unless it has `readOnlyHint`.
    pub fn mcp(url: &str) -> Self {
        Self(url.parse().context("not a URL").map(|url| SourceSpec { mcp: Some(url), ..SourceSpec::default() }))
    }

    /// An MCP server to run as a child. Its environment is `PATH` and what [`env`](Self::env) adds.
    pub fn command(program: impl Into<String>, arguments: impl IntoIterator<Item = impl Into<String>>) -> Self {
        let args = arguments.into_iter().map(Into::into).collect();
        Self(Ok(SourceSpec { command: Some(program.into()), args, ..SourceSpec::default() }))
    }

    /// Replaces an OpenAPI document's server URL.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        self.with(|spec| spec.base_url = Some(url.into()))
    }

    /// Adds a header, such as `Authorization`, to every request. No program sees it.
    pub fn header(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|spec| drop(spec.headers.insert(name.into(), Secret::Inline(value.into().into()))))
    }

    /// Adds a variable to a child's environment.
    pub fn env(self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.with(|spec| drop(spec.env.insert(name.into(), Secret::Inline(value.into().into()))))
    }

    /// Sets how long one call may take. By default, 30 s.
    pub fn timeout(self, time: std::time::Duration) -> Self {
        self.with(|spec| spec.timeout_ms = Some(time.as_millis().try_into().unwrap_or(u32::MAX)))
    }

    /// Lets programs leave the source's name out: `codemode.<function>(arguments)`.
    pub fn flat(self) -> Self {
        self.with(|spec| spec.flat = true)
    }

    fn with(mut self, change: impl FnOnce(&mut SourceSpec)) -> Self {
        self.0.as_mut().map(change).ok();
        self
    }
}

impl Function {
    /// A function that changes nothing. It takes a struct with named fields, or `()`.
    ///
    /// The program can catch its error, and the model may read that error's text.
    pub fn read<A, R, E, F>(name: &str, description: &str, function: impl Fn(A) -> F + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize + JsonSchema,
        E: Display,
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        let input = schema::<A>(SchemaSettings::draft2020_12().for_deserialize());
        let takes_nothing = input.get("type").is_some_and(|it| it == "null");
        let input = if takes_nothing { object(json!({ "type": "object", "properties": {} })) } else { input };
        let mut tool = Tool::new(name.to_owned(), description.to_owned(), input);
        tool.output_schema = Some(schema::<R>(SchemaSettings::draft2020_12().for_serialize()).into());
        let handler = move |arguments| {
            let arguments = serde_path_to_error::deserialize(if takes_nothing { Value::Null } else { arguments });
            let running = arguments.map(&function).map_err(|it| CallError::new(Code::InvalidArguments, it.to_string()));
            async { content(running?.await) }.boxed()
        };
        Self(tool.with_annotations(ToolAnnotations::new().read_only(true)), Arc::new(handler))
    }

    /// The same, for one that changes something. It is offered only after [`allow_writes`](super::Builder::allow_writes),
    /// and appears in the run's receipt.
    pub fn write<A, R, E, F>(name: &str, description: &str, function: impl Fn(A) -> F + Send + Sync + 'static) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize + JsonSchema,
        E: Display,
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        let Self(tool, handler) = Self::read(name, description, function);
        Self(tool.with_annotations(ToolAnnotations::new().read_only(false)), handler)
    }
}

fn schema<T: JsonSchema>(settings: SchemaSettings) -> JsonObject {
    let mut schema = settings.into_generator().into_root_schema_for::<T>();
    // The name of a Rust type, such as `Array_of_Order`, tells a model nothing.
    schema.remove("title");
    std::mem::take(schema.ensure_object())
}

/// An error does not say whether the function had done its work.
fn content(result: Result<impl Serialize, impl Display>) -> Result<Content, CallError> {
    let failed = |error: &dyn Display| CallError {
        body: Some(Content::text(format!("{error:#}"))),
        ..CallError::new(Code::Upstream, "the function failed").with_fate(Fate::Unknown)
    };
    let value = result.map_err(|error| failed(&error))?;
    serde_json::to_string(&value).map(Content::maybe_json).map_err(|error| failed(&error))
}
