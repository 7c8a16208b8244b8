//! CEL expressions. One that cannot be evaluated is never true.

use std::{
    collections::{BTreeMap, HashMap},
    sync::{Arc, LazyLock},
};

use anyhow::{Result, anyhow, bail, ensure};
use cel::{
    Context, Env, IdedExpr, Program, RuntimeOptions,
    common::ast::{EntryExpr, Expr},
    objects::Key,
};
use serde_json::{Map, Value, json};

use crate::{principal::Principal, text::did_you_mean};

const LONGEST_CONDITION: usize = 2000;
const MOST_ITERATIONS: u64 = 10_000;
const DEEPEST: usize = 24;
const MOST_READS: usize = 60;
/// The parser needs about 150 KiB for each level of nesting in a debug build, and stops itself at 96.
const PARSER_STACK: usize = 128 << 20;
const USER_FIELDS: [&str; 7] = ["tenant", "sub", "iss", "groups", "scopes", "client", "claims"];

static STANDARD: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib();
    environment.set_options(RuntimeOptions::default().with_max_iterations(MOST_ITERATIONS));
    Arc::new(environment)
});

pub struct Condition {
    program: Program,
    /// Each `variable.field` that it reads. A field of `None` is the whole variable.
    reads: Vec<(String, Option<String>)>,
}

/// A user, as conditions see them.
pub struct Scope(Context<'static, 'static>);

/// The other variables.
#[derive(Clone, Copy, Default)]
pub struct Variables<'a> {
    pub args: Option<&'a Map<String, Value>>,
    pub row: Option<&'a Value>,
}

impl Scope {
    pub fn of(user: &Principal, tenant: &str) -> Self {
        let Principal { subject, issuer, groups, scopes, client, claims, .. } = user;
        let user = json!({ "tenant": tenant, "sub": subject, "iss": issuer, "groups": groups, "scopes": scopes, "client": client, "claims": claims });
        let mut context = Context::with_env(STANDARD.clone());
        context.add_variable_from_value("user", to_cel(&user));
        Self(context)
    }
}

impl Condition {
    /// `variables` are those that it may use besides `user`.
    pub fn compile(source: &str, variables: &[&str]) -> Result<Self> {
        std::thread::scope(|scope| {
            let parsing = std::thread::Builder::new()
                .stack_size(PARSER_STACK)
                .spawn_scoped(scope, || Self::parse(source, variables))?;
            parsing.join().unwrap_or_else(|_| bail!("invalid CEL"))
        })
    }

    fn parse(source: &str, variables: &[&str]) -> Result<Self> {
        ensure!(source.len() <= LONGEST_CONDITION, "a condition may have at most {LONGEST_CONDITION} characters");
        let program = STANDARD.compile(source).map_err(|error| anyhow!("invalid CEL: {error}"))?;
        const TYPE_NAMES: [&str; 10] =
            ["bool", "bytes", "double", "int", "list", "map", "null_type", "string", "type", "uint"];
        let is_known = |name: &&str| *name == "user" || variables.contains(name) || TYPE_NAMES.contains(name);
        if let Some(unknown) = program.references().variables().into_iter().find(|name| !is_known(name)) {
            let known: String = variables.iter().map(|name| format!(" or `{name}`")).collect();
            bail!("invalid CEL: `{unknown}` means nothing here. Use `user`{known}, and put text in quotes");
        }
        let mut reads = Vec::new();
        check_cost(program.expression(), 0)?;
        gather(program.expression(), &mut reads);
        ensure!(
            reads.len() <= MOST_READS,
            "a condition may use its variables {MOST_READS} times. Use `in` with a list"
        );
        let condition = Self { program, reads };
        if let Some(unknown) = condition.fields_of("user").find(|field| !USER_FIELDS.contains(field)) {
            bail!(
                "a user has no `{unknown}`; a token's own claims are under `user.claims`.{}",
                did_you_mean(unknown, USER_FIELDS)
            );
        }
        Ok(condition)
    }

    pub fn fields_of<'a>(&'a self, variable: &'a str) -> impl Iterator<Item = &'a str> {
        self.reads.iter().filter(move |(name, _)| name == variable).filter_map(|(_, field)| field.as_deref())
    }

    fn evaluate(&self, scope: &Scope, variables: Variables) -> Option<cel::Value> {
        let mut context = scope.0.new_inner_scope();
        // Converting only what it reads keeps a rule's cost apart from a row's width.
        let mut add = |name: &str, members: &Map<String, Value>| {
            let is_read = |key: &String| {
                self.reads.iter().any(|(read, field)| read == name && field.as_ref().is_none_or(|it| it == key))
            };
            context.add_variable_from_value(name, map_to_cel(members.iter().filter(|(key, _)| is_read(key))));
        };
        variables.args.filter(|_| self.reads.iter().any(|(name, _)| name == "args")).inspect(|args| add("args", args));
        match variables.row {
            Some(Value::Object(row)) => add("row", row),
            Some(row) => context.add_variable_from_value("row", to_cel(row)),
            None => {}
        }
        self.program.execute(&context).ok()
    }

    pub fn is(&self, wanted: bool, scope: &Scope, variables: Variables) -> bool {
        matches!(self.evaluate(scope, variables), Some(cel::Value::Bool(value)) if value == wanted)
    }

    /// The value of a pin. Null is none: an argument that is left out pins nothing.
    pub fn value(&self, scope: &Scope) -> Option<Value> {
        from_cel(&self.evaluate(scope, Variables::default())?)
    }
}

/// All that these conditions could read of a user, besides who they are. Other claims, such as a token's expiry, may
/// differ each time.
pub fn read_of<'a>(user: &Principal, conditions: impl Iterator<Item = &'a String>) -> Value {
    let text: String = conditions.flat_map(|it| [it, " "]).collect();
    let is_edge = |beside: Option<char>| !beside.is_some_and(|it| it.is_alphanumeric() || it == '_');
    let names = |word: &str| {
        let is_whole =
            |at: usize| is_edge(text[..at].chars().next_back()) && is_edge(text[at + word.len()..].chars().next());
        text.match_indices(word).any(|(at, _)| is_whole(at))
    };
    // Such as `claims[row.kind]`, which may be any of them.
    let by_key = text.split("claims[").skip(1).any(|rest| !rest.trim_start().starts_with(['\'', '"']));
    let reads_any = by_key
        || ["exists", "exists_one", "all", "filter", "map"].iter().any(|it| text.contains(&format!("claims.{it}(")));
    let is_read = |name: &str| {
        if reads_any {
            !crate::principal::TOKEN_CLAIMS.contains(&name) || names(name)
        } else {
            names("claims") && names(name)
        }
    };
    let claims: BTreeMap<_, _> = user.claims.iter().filter(|(name, _)| is_read(name)).collect();
    let (groups, scopes) = (names("groups").then_some(&user.groups), names("scopes").then_some(&user.scopes));
    json!([claims, groups, scopes, names("client").then_some(&user.client)])
}

fn children(expression: &IdedExpr) -> Vec<&IdedExpr> {
    fn of_entry(entry: &EntryExpr) -> Vec<&IdedExpr> {
        match entry {
            EntryExpr::StructField(field) => vec![&field.value],
            EntryExpr::MapEntry(entry) => vec![&entry.key, &entry.value],
        }
    }
    match &expression.expr {
        Expr::Select(select) => vec![&select.operand],
        Expr::Call(call) => call.target.as_deref().into_iter().chain(&call.args).collect(),
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => map.entries.iter().flat_map(|entry| of_entry(&entry.expr)).collect(),
        Expr::Struct(value) => value.entries.iter().flat_map(|entry| of_entry(&entry.expr)).collect(),
        Expr::Comprehension(it) => vec![&it.iter_range, &it.accu_init, &it.loop_cond, &it.loop_step, &it.result],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Unspecified => Vec::new(),
    }
}

fn gather(expression: &IdedExpr, reads: &mut Vec<(String, Option<String>)>) {
    let (variable, field) = match &expression.expr {
        Expr::Select(select) => (&select.operand.expr, Some(select.field.clone())),
        other => (other, None),
    };
    match variable {
        Expr::Ident(name) => reads.push((name.trim_start_matches('.').to_owned(), field)),
        _ => children(expression).into_iter().for_each(|child| gather(child, reads)),
    }
}

/// Evaluation runs in the host, and nothing bounds the size of its values. So a loop may go only over what is given
/// or written out, and may build nothing but a part of that: no value can then be doubled again and again.
fn check_cost(expression: &IdedExpr, depth: usize) -> Result<()> {
    fn is_given(expression: &IdedExpr) -> bool {
        match &expression.expr {
            Expr::Ident(_) | Expr::Literal(_) => true,
            Expr::List(list) => list.elements.iter().all(|item| matches!(item.expr, Expr::Literal(_))),
            Expr::Select(_) => children(expression).into_iter().all(is_given),
            Expr::Call(call) => call.func_name == "_[_]" && call.args.iter().all(is_given),
            _ => false,
        }
    }
    ensure!(depth <= DEEPEST, "a condition may be nested {DEEPEST} deep");
    if let Expr::Comprehension(each) = &expression.expr {
        // `filter` is `keep ? result + [item] : result`, and `map` has something else for the item.
        let adds_item = || {
            let choice = children(&each.loop_step);
            let added = choice.get(1).and_then(|sum| children(sum).pop()).and_then(|list| children(list).pop());
            choice.len() == 3
                && added.is_some_and(|item| matches!(&item.expr, Expr::Ident(name) if *name == each.iter_var))
        };
        ensure!(
            !matches!(each.accu_init.expr, Expr::List(_) | Expr::Map(_)) || adds_item(),
            "`map` is not available: use `exists`, `all` or `filter`"
        );
        ensure!(is_given(&each.iter_range), "`exists`, `all` and `filter` go over a field or a list of plain values");
    }
    children(expression).into_iter().try_for_each(|child| check_cost(child, depth + 1))
}

/// The crate's own conversion makes whole numbers unsigned, and then `args.days * 2` has no meaning.
fn to_cel(value: &Value) -> cel::Value {
    match value {
        Value::Null => cel::Value::Null,
        Value::Bool(value) => cel::Value::Bool(*value),
        Value::Number(number) => {
            let whole = number.as_i64().map(cel::Value::Int).or(number.as_u64().map(cel::Value::UInt));
            whole.unwrap_or(cel::Value::Float(number.as_f64().unwrap_or(f64::NAN)))
        }
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => cel::Value::List(Arc::new(items.iter().map(to_cel).collect())),
        Value::Object(members) => map_to_cel(members.iter()),
    }
}

fn map_to_cel<'a>(members: impl Iterator<Item = (&'a String, &'a Value)>) -> cel::Value {
    let map: HashMap<Key, cel::Value> = members.map(|(key, value)| (key.as_str().into(), to_cel(value))).collect();
    cel::Value::Map(cel::objects::Map { map: map.into() })
}

fn from_cel(value: &cel::Value) -> Option<Value> {
    Some(match value {
        cel::Value::Bool(value) => (*value).into(),
        cel::Value::Int(value) => (*value).into(),
        cel::Value::UInt(value) => (*value).into(),
        cel::Value::Float(value) => serde_json::Number::from_f64(*value)?.into(),
        cel::Value::String(text) if !text.is_empty() => text.as_str().into(),
        // An empty text or list would be sent as no filter at all.
        cel::Value::List(items) if !items.is_empty() => items.iter().map(from_cel).collect::<Option<_>>()?,
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_condition_that_could_exhaust_the_host_is_refused() {
        let nested = |open: &str, close: &str, depth| format!("{}true{}", open.repeat(depth), close.repeat(depth));
        for (source, refusal) in [
            (nested("[", "]", 90), "nested"),
            (nested("(", ")", 900), "invalid CEL"),
            (format!("1{} > 0", "+1".repeat(900)), ""),
            ("user.groups.map(a, a + a).size() > 0".into(), "`map` is not available"),
            ("user.groups.map(a, true, user).size() > 0".into(), "`map` is not available"),
            ("[user.sub + user.sub].all(a, a != '')".into(), "go over a field"),
            (format!("[{}].size() > 0", ["user"; 61].join(",")), "60 times"),
        ] {
            let error = Condition::compile(&source, &[]).err().unwrap_or_else(|| panic!("{source}")).to_string();
            assert!(error.contains(refusal), "{error}");
        }
        let scope = Scope::of(&Principal { groups: vec!["hr".into()], ..Principal::default() }, "acme");
        for source in [
            nested("(", ")", 40),
            nested("!(!(", "))", 11),
            "user.groups.filter(it, it.startsWith('h')).size() == 1 && ['hr', 'x'].exists(it, it in user.groups)"
                .into(),
            "{'k': user.groups}['k'][0] == 'hr'".into(),
        ] {
            assert!(Condition::compile(&source, &[]).unwrap().is(true, &scope, Variables::default()), "{source}");
        }
    }

    #[test]
    fn a_computed_key_may_read_any_claim_of_the_user() {
        let read = |condition: &str, claims: Value| {
            let user = Principal { claims: serde_json::from_value(claims).unwrap(), ..Principal::default() };
            read_of(&user, [condition.to_owned()].iter())
        };
        let (before, after) = (json!({ "teams": [1], "exp": 1 }), json!({ "teams": [2], "exp": 2 }));
        assert_eq!(read("user.claims['site'] == 1", before.clone()), read("user.claims['site'] == 1", after.clone()));
        let computed = "row.id in user.claims[row.kind]";
        assert_ne!(read(computed, before.clone()), read(computed, after));
        assert_eq!(read(computed, before), read(computed, json!({ "teams": [1], "exp": 2 })));
    }
}
