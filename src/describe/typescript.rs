//! Prints functions and their types as TypeScript. An upstream's text appears only inside a comment that it cannot
//! close, or as a JSON string.

use indexmap::IndexSet;
use serde_json::Value;

use super::type_names::{Direction, TypeKey, TypeNames};
use crate::{
    catalog::{Access, Entry, Extra, Index, Kind, Object, Schema, identifier},
    text::{clip, one_line},
};

const INHERITED: [&str; 7] =
    ["constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf"];

/// How many characters of each kind of description to keep.
#[derive(Clone, Copy)]
pub struct Detail {
    pub function: usize,
    pub argument: usize,
    pub field: usize,
    /// A longer enum is shown as its first values and `string`.
    pub enum_values: usize,
    /// An object that is written out deeper than this is shown as `object`.
    pub depth: usize,
}

impl Detail {
    pub const FULL: Self =
        Self { function: 1000, argument: 600, field: 200, enum_values: usize::MAX, depth: usize::MAX };
    pub const COMPACT: Self = Self { function: 300, argument: 160, field: 80, enum_values: 60, depth: usize::MAX };
    pub const TERSE: Self = Self { function: 0, argument: 80, field: 0, enum_values: 20, depth: 3 };
    pub const BARE: Self = Self { function: 0, argument: 0, field: 0, enum_values: 12, depth: 2 };
}

pub struct Printer<'a> {
    index: &'a Index,
    names: &'a TypeNames,
    pub detail: Detail,
    /// The named types that what was printed refers to, nearest first.
    pub used: IndexSet<TypeKey>,
}

/// Where in a catalog a schema stands.
#[derive(Clone, Copy)]
struct Side {
    shelf: usize,
    direction: Direction,
    doc_chars: usize,
    depth: usize,
}

pub fn comment(text: &str) -> String {
    let text = one_line(&text.replace(char::is_control, " ")).replace("*/", "*\\/");
    if text.is_empty() { text } else { format!("/** {text} */ ") }
}

/// A member's name, in quotes unless it is an identifier. Bare, `new(` would declare a constructor.
pub fn key(name: &str) -> String {
    if identifier(name) == name && name != "new" { name.to_owned() } else { literal(&name.into()) }
}

/// JSON leaves two characters as they are that end a line in TypeScript.
fn literal(value: &Value) -> String {
    value.to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

impl<'a> Printer<'a> {
    pub fn new(index: &'a Index, names: &'a TypeNames, detail: Detail) -> Self {
        Self { index, names, detail, used: IndexSet::new() }
    }

    /// The function's doc comment, with `extra` at its end.
    pub fn doc(&self, entry: Entry, extra: &str) -> String {
        let function = entry.function;
        let stop =
            if function.summary.ends_with(['.', '?', '!', '…']) || function.summary.is_empty() { "" } else { "." };
        let description =
            if self.detail.function > 0 { clip(&function.description, self.detail.function) } else { "".into() };
        let write = if function.write { "Writes." } else { "" };
        let deprecated = if function.deprecated { "Deprecated." } else { "" };
        comment(&format!("{}{stop} {description} {write} {deprecated} {extra}", function.summary))
    }

    pub fn name(&self, key: TypeKey) -> &str {
        self.names.name(key)
    }

    /// `args: {...}`, or nothing.
    pub fn arguments(&mut self, entry: Entry) -> String {
        let input = &entry.function.input;
        if input.properties.is_empty() && !matches!(input.extra, Extra::Allowed(_)) {
            return String::new();
        }
        let is_needed =
            input.properties.iter().any(|(name, it)| it.required && !input.optional_together.contains(name));
        let side =
            Side { shelf: entry.shelf_number, direction: Direction::Sent, doc_chars: self.detail.argument, depth: 0 };
        let mut shape = self.object(input, side);
        let mut without_body = input.clone();
        without_body.properties.retain(|name, _| !input.optional_together.contains(name));
        if !input.optional_together.is_empty() && !without_body.properties.is_empty() {
            shape += &format!(" | {}", self.object(&without_body, Side { doc_chars: 0, ..side }));
        }
        format!("args{}: {shape}", if is_needed { "" } else { "?" })
    }

    /// `(args: {...}): Promise<...>`
    pub fn signature(&mut self, entry: Entry) -> String {
        let side =
            Side { shelf: entry.shelf_number, direction: Direction::Received, doc_chars: self.detail.field, depth: 0 };
        format!("({}): Promise<{}>", self.arguments(entry), self.schema(&entry.function.output, side))
    }

    /// `type Name = ...;`
    pub fn definition(&mut self, key: TypeKey) -> String {
        self.defined("", key)
    }

    fn defined(&mut self, prefix: &str, key: TypeKey) -> String {
        let schema = &self.index.shelves[key.shelf].catalog.types[key.id].schema;
        let side = Side { shelf: key.shelf, direction: key.direction, doc_chars: self.detail.field, depth: 0 };
        format!("{}{prefix}type {} = {};\n", notes(schema, side), self.names.name(key), self.schema(schema, side))
    }

    /// The types that have been used, and those that they use, nearest first, as far as `room` goes. Also gives the
    /// names of those that are used and did not fit.
    pub fn definitions(&mut self, prefix: &str, room: usize) -> (String, Vec<String>) {
        let (mut text, mut left_out, mut done) = (String::new(), Vec::new(), 0);
        while let Some(&key) = self.used.get_index(done) {
            let known = self.used.len();
            // Once a few have not fitted, the rest are not worth printing to find out.
            match (left_out.len() < 5).then(|| self.defined(prefix, key)).filter(|it| text.len() + it.len() <= room) {
                Some(definition) => text += &definition,
                None => {
                    self.used.truncate(known);
                    left_out.push(self.names.name(key).to_owned());
                }
            }
            done += 1;
        }
        (text, left_out)
    }

    fn schema(&mut self, schema: &Schema, side: Side) -> String {
        self.alternatives(schema, side).into_iter().collect::<Vec<_>>().join(" | ")
    }

    /// In parentheses where `|` or `&` would otherwise bind the wrong way.
    fn operand(&mut self, schema: &Schema, side: Side) -> String {
        let alternatives: Vec<_> = self.alternatives(schema, side).into_iter().collect();
        let joined = alternatives.join(" | ");
        if alternatives.len() > 1 || matches!(schema.kind, Kind::All(_) | Kind::Union(_)) {
            format!("({joined})")
        } else {
            joined
        }
    }

    fn alternatives(&mut self, schema: &Schema, side: Side) -> IndexSet<String> {
        let only = match &schema.kind {
            Kind::Any => "unknown".into(),
            Kind::Null => "null".into(),
            Kind::Boolean => "boolean".into(),
            Kind::Integer | Kind::Number => "number".into(),
            Kind::String => "string".into(),
            Kind::Enum(values) => {
                let rest =
                    values.get(self.detail.enum_values).map(|it| if it.is_number() { "number" } else { "string" });
                return values
                    .iter()
                    .take(self.detail.enum_values)
                    .map(literal)
                    .chain(rest.map(str::to_owned))
                    .collect();
            }
            Kind::Array(item) => self.operand(item, side) + "[]",
            Kind::Object(_) if side.depth >= self.detail.depth => "object".into(),
            Kind::Object(object) => self.object(object, side),
            Kind::Union(parts) => return parts.iter().flat_map(|part| self.alternatives(part, side)).collect(),
            Kind::All(parts) => parts.iter().map(|part| self.operand(part, side)).collect::<Vec<_>>().join(" & "),
            Kind::Named(id) => {
                let target = self.index.shelves[side.shelf].catalog.types.resolve(schema);
                // A name for a plain string or number costs more than it says.
                if matches!(target.kind, Kind::Any | Kind::Boolean | Kind::Integer | Kind::Number | Kind::String) {
                    return self.alternatives(target, side);
                }
                let key = self.names.key(side.shelf, *id, side.direction);
                self.used.insert(key);
                self.names.name(key).to_owned()
            }
        };
        IndexSet::from([only])
    }

    fn object(&mut self, object: &Object, side: Side) -> String {
        let side = Side { depth: side.depth + 1, ..side };
        let other_way = if side.direction == Direction::Sent { Access::ReadOnly } else { Access::WriteOnly };
        let types = &self.index.shelves[side.shelf].catalog.types;
        let mut members = Vec::new();
        for (name, property) in object.properties.iter().filter(|(_, it)| it.access != other_way) {
            // An inlined name's description would otherwise be lost.
            let target = types.resolve(&property.schema);
            let described =
                if property.schema.notes.is_none() && target.children().is_empty() { target } else { &property.schema };
            let optional = if property.required { "" } else { "?" };
            let mut shape = self.schema(&property.schema, side);
            // Where such a member is missing, the one that every object inherits shows through.
            if !property.required && INHERITED.contains(&name.as_str()) {
                shape += &format!(" | Object[\"{name}\"]");
            }
            members.push(format!("{}{}{optional}: {shape}", notes(described, side), key(name)));
        }
        match &object.extra {
            Extra::Allowed(schema) if members.is_empty() => {
                members.push(format!("[key: string]: {}", self.schema(schema, side)))
            }
            // TypeScript would hold the named members to the type of the others too.
            Extra::Allowed(_) => members.push("[key: string]: unknown".into()),
            Extra::Unstated if members.is_empty() => return "Record<string, unknown>".into(),
            _ if members.is_empty() => return "{}".into(),
            _ => {}
        }
        format!("{{ {} }}", members.join("; "))
    }
}

/// The comment for a member: its description, and for an argument what else a caller needs.
fn notes(schema: &Schema, side: Side) -> String {
    let Some(notes) = schema.notes.as_deref().filter(|_| side.doc_chars > 0) else { return String::new() };
    let mut parts = vec![clip(&one_line(&notes.description), side.doc_chars).trim_end_matches('.').to_owned()];
    parts.extend(match &*notes.format {
        "date" => Some("YYYY-MM-DD".to_owned()),
        "date-time" => Some("ISO 8601".to_owned()),
        "unix-time" => Some("Unix seconds".to_owned()),
        _ => None,
    });
    if side.direction == Direction::Sent {
        let is_number = matches!(schema.kind, Kind::Integer | Kind::Number);
        parts.extend(notes.most.filter(|most| is_number && *most < 1e9).map(|most| format!("max {most}")));
        parts.extend(notes.default.as_ref().map(|value| format!("default {}", clip(&value.to_string(), 40))));
    }
    parts.extend(notes.deprecated.then(|| "deprecated".to_owned()));
    parts.retain(|part| !part.is_empty());
    comment(&parts.join("; "))
}
