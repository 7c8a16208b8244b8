//! The filter language of `list_custom_records`.
//!
//! ```text
//! any   = all { OR all }
//! all   = term { AND term }
//! term  = NOT term | "(" any ")" | field test
//! test  = ("==" | "!=" | "<" | "<=" | ">" | ">=") value | CONTAINS string | [NOT] IN "(" [value { "," value }] ")"
//! value = string | number | true | false | null
//! ```
//!
//! Keywords may be in any case. Strings take either quote, and a backslash escapes the next character.
//! `CONTAINS` ignores case and accents. Null equals null, and is neither above nor below any other value.

mod lexer;
mod parser;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;

use serde_json::Value;

use super::custom::Values;
use super::text;

pub use parser::parse;

#[derive(Debug, thiserror::Error)]
#[error("at position {position}: {problem}")]
pub struct FilterError {
    /// In characters, from 1.
    position: usize,
    problem: String,
}

/// Chains are lists rather than pairs, so that the parser's nesting limit bounds the depth of the tree.
#[derive(Debug)]
pub enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Compare { field: String, operator: Operator, value: Value },
    Contains { field: String, folded: String },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operator {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Filter {
    pub fn matches(&self, record: &Values) -> bool {
        let cell = |field: &str| record.get(field).unwrap_or(&Value::Null);
        match self {
            Self::Any(parts) => parts.iter().any(|part| part.matches(record)),
            Self::All(parts) => parts.iter().all(|part| part.matches(record)),
            Self::Not(inner) => !inner.matches(record),
            Self::Compare { field, operator, value } => operator.accepts(compare(cell(field), value)),
            Self::Contains { field, folded } => {
                cell(field).as_str().is_some_and(|cell| text::fold(cell).contains(folded))
            }
        }
    }
}

impl Operator {
    fn accepts(self, ordering: Option<Ordering>) -> bool {
        match self {
            Self::Equal => ordering.is_some_and(Ordering::is_eq),
            Self::NotEqual => ordering.is_none_or(Ordering::is_ne),
            Self::Less => ordering.is_some_and(Ordering::is_lt),
            Self::LessOrEqual => ordering.is_some_and(Ordering::is_le),
            Self::Greater => ordering.is_some_and(Ordering::is_gt),
            Self::GreaterOrEqual => ordering.is_some_and(Ordering::is_ge),
        }
    }
}

fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Null, Value::Null) => Some(Ordering::Equal),
        (Value::Bool(left), Value::Bool(right)) => Some(left.cmp(right)),
        (Value::Number(left), Value::Number(right)) => left.as_f64()?.partial_cmp(&right.as_f64()?),
        (Value::String(left), Value::String(right)) => Some(left.cmp(right)),
        _ => None,
    }
}
