//! The crate's public interface, over the same run path as the server's.

mod builder;
#[cfg(feature = "rig")]
mod rig;
mod source;

use std::{fmt, sync::Arc};

use serde_json::Value;

pub use builder::Builder;
pub use source::{Function, Source};

use crate::{
    local::Local,
    principal::Principal,
    run::{Job, Manner, Runner},
    tenant::View,
    tools::{self, Ask},
};

/// The tools, as one user has them. Clones are cheap, and share the sandbox, the limits and the connections.
///
/// It needs a Tokio runtime with I/O and time. A run stops when its future is dropped.
#[derive(Clone)]
pub struct Errand {
    shared: Arc<Shared>,
    view: View,
    user: Arc<Principal>,
}

struct Shared {
    local: Local,
    runner: Runner,
    no_writes: Option<&'static str>,
}

/// A tool's definition, for a model's API.
#[derive(Clone, Debug, serde::Serialize)]
#[non_exhaustive]
pub struct Tool {
    /// `code` and, for a catalog that is too large to show whole, `search`.
    pub name: String,
    /// It has the functions' TypeScript declarations, or says how to find them.
    pub description: String,
    /// A JSON Schema of its arguments.
    pub input_schema: Value,
}

/// A tool's answer. Its `Display` is all that the model should read.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Output {
    /// Whether the program failed or was refused.
    pub is_error: bool,
    /// The program's result, a string as it is and anything else as JSON. An error starts with `Error:`.
    pub text: String,
    /// The program's log, notices, and the receipt for its writes.
    pub notes: Vec<String>,
}

/// A mistake in the set-up, or a source that cannot be imported.
#[derive(thiserror::Error)]
#[error("{0:#}")]
pub struct Error(anyhow::Error);

impl Errand {
    /// Starts with no sources, no writes and the default limits.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// The same tools for the user with these token claims, such as `{ "sub": "ada", "groups": ["hr"] }`.
    ///
    /// The claims are taken as true. It fails if the user holds no role.
    pub fn for_user(&self, claims: Value) -> Result<Self, Error> {
        let claims = serde_json::from_value(claims).map_err(|_| Error(anyhow::anyhow!("claims are an object")))?;
        let (view, user) = self.shared.local.user(Some(claims), self.shared.no_writes).map_err(Error)?;
        Ok(Self { shared: self.shared.clone(), view, user })
    }

    /// The definitions to give a model.
    pub fn tools(&self) -> Vec<Tool> {
        let tool = |it: rmcp::model::Tool| Tool {
            name: it.name.into(),
            description: it.description.unwrap_or_default().into(),
            input_schema: (*it.input_schema).clone().into(),
        };
        tools::list(&self.view).into_iter().map(tool).collect()
    }

    /// Answers a model's call of one of those tools. A mistake of the model's is an [`Output`] that explains it.
    pub async fn call(&self, tool: &str, arguments: Value) -> Output {
        let arguments = serde_json::from_value::<Option<_>>(arguments);
        let arguments = arguments.map_err(|_| Err(tools::refusal("a tool's arguments are an object")));
        let said = match arguments.and_then(|it| tools::read(&self.view, tool, it.unwrap_or_default())) {
            Ok(Ask::Program { text, manner, .. }) => return self.execute(&text, manner).await,
            Ok(Ask::Resume(_)) => Err(tools::refusal(tools::NOTHING_PAUSED)),
            Err(said) => said,
        };
        Output { is_error: said.is_err(), text: said.unwrap_or_else(|error| error), notes: Vec::new() }
    }

    /// Runs a program, as the `code` tool does.
    pub async fn run(&self, program: &str) -> Output {
        self.execute(program, Manner::default()).await
    }

    /// What the set-up skipped or found doubtful, such as an operation that could not be imported.
    pub fn warnings(&self) -> &[String] {
        &self.shared.local.warnings
    }

    async fn execute(&self, program: &str, manner: Manner) -> Output {
        let job = Job::new(&self.view, self.user.clone(), program, manner);
        let outcome = Box::pin(self.shared.runner.run(job, std::future::pending(), drop)).await;
        Output { notes: outcome.further_blocks().collect(), is_error: outcome.is_error, text: outcome.text }
    }
}

impl fmt::Debug for Errand {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Errand").field("user", &self.user.subject).finish_non_exhaustive()
    }
}

impl fmt::Display for Output {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)?;
        self.notes.iter().try_for_each(|note| write!(out, "\n\n{note}"))
    }
}

/// This is what `main` prints.
impl fmt::Debug for Error {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}
