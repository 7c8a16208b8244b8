//! Functions in the process that embeds Errand. They are described as MCP tools are, and called directly.

use std::{fmt, panic::AssertUnwindSafe, sync::Arc};

use anyhow::{Result, ensure};
use futures_util::{FutureExt, future::BoxFuture};
use rmcp::model::Tool;
use serde_json::Value;

use super::{Attempt, Call, CallError, Code, Content, Fate, Import, Reply, ToolRoute, mcp};
use crate::{catalog::check_identifier, egress};

pub type Handler = Arc<dyn Fn(Value) -> BoxFuture<'static, Result<Content, CallError>> + Send + Sync>;

#[derive(Clone)]
pub struct Native(pub Arc<[(Tool, Handler)]>);

impl Native {
    pub fn import(&self) -> Result<Import> {
        for (number, (Tool { name, input_schema, .. }, _)) in self.0.iter().enumerate() {
            check_identifier(name)?;
            ensure!(self.0[..number].iter().all(|(it, _)| it.name != *name), "two functions are named `{name}`");
            let takes_object = input_schema.get("type").is_some_and(|it| it == "object");
            ensure!(takes_object, "`{name}` must take a struct with named fields, a map, or `()`");
        }
        Ok(mcp::tools::import(self.0.iter().map(|(tool, _)| tool.clone()).collect(), String::new()))
    }

    pub async fn attempt(&self, route: &ToolRoute, call: &Call<'_>) -> Result<Reply, Attempt> {
        let (_, handler) = self.0.iter().find(|(tool, _)| tool.name == route.name).expect("the routes came from these");
        let arguments = call.arguments.clone().into_iter().chain(route.fixed.clone()).collect();
        let panicked = |_| Err(CallError::new(Code::Upstream, "the function panicked").with_fate(Fate::Unknown));
        let result = AssertUnwindSafe(async { handler(arguments).await }).catch_unwind().await;
        let content =
            result.unwrap_or_else(panicked).map_err(|error| Attempt::Answered { error, headers: Box::default() })?;
        if content.bytes.len() > call.reply_bytes {
            return Err(egress::Error::TooLarge(call.reply_bytes).into());
        }
        let mut held = call.allowance.hold();
        held.grow(content.bytes.len())?;
        Ok(Reply { content, headers: None, status: None, _held: held })
    }
}

impl PartialEq for Native {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl fmt::Debug for Native {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_list().entries(self.0.iter().map(|(tool, _)| &tool.name)).finish()
    }
}
