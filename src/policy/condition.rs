//! CEL conditions. One that cannot be evaluated is never true.

use std::sync::{Arc, LazyLock};

use anyhow::{Result, anyhow, ensure};
use cel::{Context, Env, Program};
use serde_json::json;

use crate::principal::Principal;

const LONGEST_CONDITION: usize = 2000;

static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| Arc::new(Env::stdlib()));

pub struct Condition(Program);

/// The variables that conditions see.
pub struct Scope(Context<'static, 'static>);

impl Scope {
    pub fn of(user: &Principal) -> Self {
        let mut context = Context::with_env(STANDARD.clone());
        let user = json!({ "sub": user.subject, "iss": user.issuer, "groups": user.groups, "claims": user.claims });
        context.add_variable("user", user).ok();
        Self(context)
    }
}

impl Condition {
    pub fn compile(source: &str) -> Result<Self> {
        ensure!(source.len() <= LONGEST_CONDITION, "a condition may have at most {LONGEST_CONDITION} characters");
        STANDARD.compile(source).map(Self).map_err(|error| anyhow!("invalid CEL: {error}"))
    }

    pub fn holds(&self, scope: &Scope) -> bool {
        matches!(self.0.execute(&scope.0), Ok(cel::Value::Bool(true)))
    }
}
