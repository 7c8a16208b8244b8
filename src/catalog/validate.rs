//! Checks a call's arguments against the same shapes that its declaration shows.
//!
//! An argument that the function does not have is an error, because the upstream would ignore it and answer another
//! question. Patterns and formats are left to the upstream.

use std::fmt;

use serde_json::{Map, Value};

use super::{Access, Extra, Function, Kind, Object, Schema, Types};
use crate::text::{clip, did_you_mean};

const LARGEST_EXACT_INTEGER: u64 = (1 << 53) - 1;
/// Nested unions can take exponential time. Past this many failed alternatives, the upstream decides.
const MOST_BACKTRACKS: usize = 20_000;

#[derive(Debug)]
pub struct Mismatch {
    path: Vec<Step>,
    problem: String,
    /// Whether the value was of another type altogether.
    wrong_type: bool,
}

/// Whether arguments may hold placeholders for values that are not known yet.
#[derive(Clone, Copy, PartialEq)]
pub enum Unknowns {
    None,
    Allowed,
}

#[derive(Clone, Debug)]
enum Step {
    Key(String),
    Item(usize),
}

impl fmt::Display for Mismatch {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut path = String::new();
        for step in self.path.iter().rev() {
            match step {
                Step::Key(key) => path += &format!("{}{}", if path.is_empty() { "" } else { "." }, clip(key, 80)),
                Step::Item(index) => path += &format!("[{index}]"),
            }
        }
        if path.is_empty() {
            write!(out, "the argument {}", self.problem)
        } else {
            write!(out, "`{path}` {}", self.problem)
        }
    }
}

impl Mismatch {
    fn new(problem: String) -> Self {
        Self { path: Vec::new(), problem, wrong_type: false }
    }

    fn under(mut self, step: Step) -> Self {
        self.path.push(step);
        self
    }

    fn at(key: &str, problem: String) -> Self {
        Self::new(problem).under(Step::Key(key.to_owned()))
    }
}

impl Function {
    /// Gives the arguments as they will be sent: a long integer's string is a number again, and a read's optional
    /// argument that is `null`, as a first page's cursor often is, is left out.
    pub fn check(&self, types: &Types, arguments: Value, unknowns: Unknowns) -> Result<Map<String, Value>, Mismatch> {
        let mut checker = Checker { types, unknowns, backtracks: 0, long_integers: Vec::new() };
        let mut arguments = match arguments {
            Value::Object(arguments) => arguments,
            unknown if checker.is_unknown(&unknown) => return Ok(Map::new()),
            other => return Err(Mismatch::new(format!("must be one object of named arguments, not {}", show(&other)))),
        };
        if !self.write {
            let is_absent = |key: &String| self.input.properties.get(key).is_some_and(|it| !it.required);
            arguments.retain(|key, value| !(value.is_null() && is_absent(key)));
        }
        checker.object(&self.input, &arguments, true)?;
        if !checker.long_integers.is_empty() {
            checker.long_integers.sort();
            arguments.values_mut().for_each(|value| restore_integers(value, &checker.long_integers));
        }
        Ok(arguments)
    }
}

struct Checker<'a> {
    types: &'a Types,
    unknowns: Unknowns,
    backtracks: usize,
    /// The addresses of the strings that stand for integers.
    long_integers: Vec<*const Value>,
}

impl Checker<'_> {
    /// The marker is `UNKNOWN` in `guest/program`.
    fn is_unknown(&self, value: &Value) -> bool {
        self.unknowns == Unknowns::Allowed && value == "\0unknown"
    }

    fn value(&mut self, schema: &Schema, value: &Value) -> Result<(), Mismatch> {
        if self.is_unknown(value) || self.backtracks > MOST_BACKTRACKS {
            return Ok(());
        }
        match (&schema.kind, value) {
            (Kind::Any, _) | (Kind::Null, Value::Null) | (Kind::Boolean, Value::Bool(_)) => {}
            (Kind::String, Value::String(_)) | (Kind::Number, Value::Number(_)) => {}
            (Kind::Integer, Value::Number(number)) if number.as_f64().is_some_and(|it| it.fract() == 0.0) => {}
            (Kind::Integer | Kind::Number, Value::String(text)) if is_long_integer(text) => {
                self.long_integers.push(value);
                return Ok(());
            }
            (Kind::Enum(allowed), _) => {
                let equal = |it: &Value| it == value || (it.is_number() && it.as_f64() == value.as_f64());
                if !allowed.iter().any(equal) {
                    return Err(self.wrong_type(schema, value));
                }
            }
            (Kind::Array(item), Value::Array(items)) => {
                for (index, value) in items.iter().enumerate() {
                    self.value(item, value).map_err(|mismatch| mismatch.under(Step::Item(index)))?;
                }
            }
            (Kind::Object(object), Value::Object(members)) => self.object(object, members, false)?,
            (Kind::Named(id), _) => self.value(&self.types[*id].schema, value)?,
            (Kind::Union(alternatives), _) => self.any_of(schema, alternatives, value)?,
            (Kind::All(parts), _) => match (value, self.types.as_object(schema)) {
                (Value::Object(members), Some(merged)) => self.object(&merged, members, false)?,
                // A part that forbids other keys does not mean those of the parts beside it.
                (Value::Object(_), None) => {}
                _ => {
                    // Each part walks a list again, which doubles the work at every level of a recursive one.
                    self.backtracks += usize::from(value.is_array());
                    parts.iter().try_for_each(|part| self.value(part, value))?;
                }
            },
            _ => return Err(self.wrong_type(schema, value)),
        }
        within_bounds(schema, value)
    }

    fn any_of(&mut self, whole: &Schema, alternatives: &[Schema], value: &Value) -> Result<(), Mismatch> {
        let (mut nearest, mut needs_conversion): (Option<Mismatch>, _) = (None, None);
        let start = self.long_integers.len();
        for alternative in alternatives {
            match self.value(alternative, value) {
                // Where a string is allowed too, it stays one.
                Ok(()) if value.is_string() && self.long_integers.len() > start => needs_conversion = Some(value),
                Ok(()) => return Ok(()),
                Err(mismatch) => {
                    self.backtracks += usize::from(value.is_object() || value.is_array());
                    let is_near = !(mismatch.wrong_type && mismatch.path.is_empty());
                    if is_near && nearest.as_ref().is_none_or(|other| mismatch.path.len() > other.path.len()) {
                        nearest = Some(mismatch);
                    }
                }
            }
            self.long_integers.truncate(start);
        }
        match needs_conversion {
            Some(value) => self.long_integers.push(value),
            None => return Err(nearest.unwrap_or_else(|| self.wrong_type(whole, value))),
        }
        Ok(())
    }

    fn object(&mut self, object: &Object, members: &Map<String, Value>, closed: bool) -> Result<(), Mismatch> {
        for (key, value) in members {
            let schema = match (object.properties.get(key), &object.extra) {
                (Some(property), _) => &property.schema,
                (None, Extra::Allowed(schema)) => schema,
                (None, Extra::Unstated) if !closed => continue,
                // It may turn out to be `undefined`, and then it is not sent.
                (None, _) if self.is_unknown(value) => continue,
                (None, _) => {
                    let near = did_you_mean(key, object.properties.keys().map(String::as_str));
                    let what = if closed { "an argument of this function" } else { "a known field" };
                    return Err(Mismatch::at(key, format!("is not {what}.{near}")));
                }
            };
            self.value(schema, value).map_err(|mismatch| mismatch.under(Step::Key(key.clone())))?;
        }
        let group = &object.optional_together;
        let is_waived =
            |key| group.contains(key) && !group.iter().any(|it| members.get(it).is_some_and(|it| !self.is_unknown(it)));
        let mut required = object.properties.iter().filter(|(_, it)| it.required && it.access != Access::ReadOnly);
        match required.find(|(key, _)| !members.contains_key(*key) && !is_waived(*key)) {
            Some((key, _)) => Err(Mismatch::at(key, "is required, but is missing or undefined".into())),
            None => Ok(()),
        }
    }

    fn wrong_type(&self, schema: &Schema, value: &Value) -> Mismatch {
        let mut expected: Vec<String> = Vec::new();
        for alternative in self.types.alternatives(schema) {
            match &alternative.kind {
                Kind::Enum(values) => expected.extend(values.iter().map(Value::to_string)),
                Kind::Null => expected.push("null".into()),
                Kind::Boolean => expected.push("a boolean".into()),
                Kind::Integer => expected.push("an integer".into()),
                Kind::Number => expected.push("a number".into()),
                Kind::String => expected.push("a string".into()),
                Kind::Array(_) => expected.push("an array".into()),
                _ => expected.push("an object".into()),
            }
        }
        expected.dedup();
        let problem = format!("must be {}, not {}", clip(&expected.join(" or "), 400), show(value));
        Mismatch { wrong_type: true, ..Mismatch::new(problem) }
    }
}

fn within_bounds(schema: &Schema, value: &Value) -> Result<(), Mismatch> {
    let Some(notes) = schema.notes.as_deref().filter(|it| it.least.is_some() || it.most.is_some()) else {
        return Ok(());
    };
    let (size, unit) = match value {
        Value::Number(number) => (number.as_f64().unwrap_or_default(), ""),
        Value::String(text) => (text.chars().count() as f64, " characters long"),
        Value::Array(items) => (items.len() as f64, " items long"),
        _ => return Ok(()),
    };
    match (notes.least, notes.most) {
        (Some(least), _) if size < least => Err(Mismatch::new(format!("must be at least {least}{unit}, not {size}"))),
        (_, Some(most)) if size > most => Err(Mismatch::new(format!("must be at most {most}{unit}, not {size}"))),
        _ => Ok(()),
    }
}

fn is_long_integer(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let is_integer = !digits.is_empty() && !digits.starts_with('0') && digits.bytes().all(|it| it.is_ascii_digit());
    is_integer && digits.parse().ok().is_none_or(|size: u64| size > LARGEST_EXACT_INTEGER)
}

/// One beyond 64 bits stays a string, which keeps its digits.
fn restore_integers(value: &mut Value, addresses: &[*const Value]) {
    let is_marked = addresses.binary_search(&std::ptr::from_ref(value)).is_ok();
    match value {
        Value::String(text) if is_marked => {
            if let Ok(number) = text.parse::<i64>().map(Value::from).or(text.parse::<u64>().map(Value::from)) {
                *value = number;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|item| restore_integers(item, addresses)),
        Value::Object(members) => members.values_mut().for_each(|member| restore_integers(member, addresses)),
        _ => {}
    }
}

fn show(value: &Value) -> String {
    match value {
        Value::Array(_) => "an array".into(),
        Value::Object(_) => "an object".into(),
        value => clip(&value.to_string(), 60).into_owned(),
    }
}
