//! Reads JSON Schema, in every dialect that OpenAPI and MCP use, into a [`Schema`].
//!
//! It never fails. What it cannot read it treats as "any value", so a faulty schema loses precision and never
//! refuses a valid call.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};

use super::{Access, Extra, Kind, NamedType, Notes, Object, Property, Schema, TypeId, Types};
use crate::text::clip;

const LONGEST_DESCRIPTION: usize = 600;
/// Bounds on what following names, unions and intersections from one type may reach.
const DEEPEST_ALIAS: usize = 40;
const WIDEST_ALIAS: usize = 4000;

type Keywords = Map<String, Value>;

/// The target of a `#/...` reference. The way there may lead through other references, as where all of
/// `components/schemas` is in a file of its own.
fn pointed_at<'d>(root: &'d Value, reference: &str) -> Option<&'d Value> {
    fn walk<'d>(root: &'d Value, reference: &str, detours: &mut usize) -> Option<&'d Value> {
        let pointer = percent_decode_str(reference.strip_prefix('#')?).decode_utf8_lossy();
        root.pointer(&pointer).or_else(|| {
            pointer.strip_prefix('/')?.split('/').try_fold(root, |mut at, step| {
                loop {
                    if let Some(next) = at.pointer(&format!("/{step}")) {
                        return Some(next);
                    }
                    *detours = detours.checked_sub(1)?;
                    at = walk(root, at["$ref"].as_str()?, detours)?;
                }
            })
        })
    }
    walk(root, reference, &mut { DEEPEST_ALIAS })
}

/// What `value` stands for after any chain of `$ref`s, or the reference that leads nowhere.
pub fn follow<'d>(root: &'d Value, mut value: &'d Value) -> Result<&'d Value, &'d str> {
    for _ in 0..DEEPEST_ALIAS {
        let Some(reference) = value["$ref"].as_str() else { return Ok(value) };
        value = pointed_at(root, reference).ok_or(reference)?;
    }
    Err(value["$ref"].as_str().unwrap_or_default())
}

/// Converts schemas and gathers the named types that they refer to.
pub struct Converter<'d> {
    root: &'d Value,
    types: Vec<NamedType>,
    /// By the target's address, since one target can be spelt in several ways.
    known: HashMap<*const Value, TypeId>,
    /// Targets wait here, so that a long chain of references needs no deep recursion.
    pending: Vec<(TypeId, &'d Value, &'d Value)>,
    /// References that lead nowhere.
    pub dangling: Vec<String>,
}

impl<'d> Converter<'d> {
    pub fn new(root: &'d Value) -> Self {
        Self { root, types: Vec::new(), known: HashMap::new(), pending: Vec::new(), dangling: Vec::new() }
    }

    /// Adds to types that are already known.
    pub fn extending(types: Types) -> Self {
        Self { types: types.0, ..Self::new(&Value::Null) }
    }

    /// Converts a schema whose references point into itself, as an MCP tool's do.
    pub fn standalone(&mut self, schema: &'d Value) -> Schema {
        self.root = schema;
        self.convert(schema)
    }

    pub fn finish(&mut self) -> Types {
        while let Some((id, root, target)) = self.pending.pop() {
            self.root = root;
            self.types[id.0].schema = self.convert(target);
        }
        let mut reach = vec![None; self.types.len()];
        for id in 0..self.types.len() {
            self.bound_aliases(&mut Schema::from(Kind::Named(TypeId(id))), 0, &mut reach);
        }
        Types(std::mem::take(&mut self.types))
    }

    /// Upholds the invariant of [`Types`], by making a name that breaks it "any value". Gives the width and depth
    /// of what the schema reaches.
    fn bound_aliases(
        &mut self,
        schema: &mut Schema,
        depth: usize,
        reach: &mut [Option<(usize, usize)>],
    ) -> (usize, usize) {
        let (width, height) = match &mut schema.kind {
            Kind::Named(TypeId(id)) if reach[*id].is_none() && depth < DEEPEST_ALIAS => {
                // While it is being measured, a reference back to it counts as too wide.
                reach[*id] = Some((usize::MAX, 0));
                let mut target = std::mem::take(&mut self.types[*id].schema);
                let measured = self.bound_aliases(&mut target, depth + 1, reach);
                self.types[*id].schema = target;
                *reach[*id].insert(measured)
            }
            Kind::Named(TypeId(id)) => reach[*id].unwrap_or((usize::MAX, 0)),
            Kind::Union(parts) | Kind::All(parts) => parts.iter_mut().fold((0, 0), |(width, height), part| {
                let part = self.bound_aliases(part, depth + 1, reach);
                (width + part.0, height.max(part.1))
            }),
            _ => (1, 0),
        };
        if width > WIDEST_ALIAS || height >= DEEPEST_ALIAS {
            schema.kind = Kind::Any;
            return (1, 0);
        }
        (width, height + 1)
    }

    pub fn convert(&mut self, schema: &'d Value) -> Schema {
        let Some(keywords) = schema.as_object() else { return Schema::default() };
        let mut parts = Vec::new();
        parts.extend(schema["$ref"].as_str().map(|reference| self.named(reference)));
        parts.extend(list(keywords, "allOf").iter().map(|part| self.convert(part)));
        let has_alternatives = !list(keywords, "oneOf").is_empty() || !list(keywords, "anyOf").is_empty();
        let own = self.own_kind(keywords);
        // A bare `type` beside the schemas that say what is in it adds nothing.
        let is_bare = match &own {
            Kind::Object(object) => **object == Object::default(),
            Kind::Array(item) => item.kind == Kind::Any,
            Kind::Enum(_) => false,
            _ => true,
        };
        let choices: Vec<_> =
            ["oneOf", "anyOf"].into_iter().filter_map(|key| self.choice(list(keywords, key))).collect();
        if !is_bare || (parts.is_empty() && (!has_alternatives || choices.is_empty())) {
            parts.push(own.clone().into());
        }
        parts.extend(choices);

        let mut converted = intersection(parts);
        // OpenAPI 3.0 ignores what stands beside a `$ref`, so documents write `allOf: [$ref, { nullable: true }]`.
        let untyped_parts = list(keywords, "allOf").iter().filter(|part| part.get("type").is_none());
        let says_null = untyped_parts.chain([schema]).any(|it| it["nullable"] == true || it["x-nullable"] == true);
        if says_null || (type_names(keywords).contains(&"null") && !keywords.contains_key("enum")) {
            let notes = converted.notes.take();
            converted = Schema { notes, ..union(vec![converted, Kind::Null.into()]) };
        }
        annotate(&mut converted, keywords);
        converted
    }

    fn named(&mut self, reference: &str) -> Schema {
        let Some(target) = pointed_at(self.root, reference) else {
            self.dangling.push(reference.to_owned());
            return Schema::default();
        };
        self.shared(reference, target)
    }

    /// A schema that is used in many places, as one type named after `reference`.
    pub fn shared(&mut self, reference: &str, target: &'d Value) -> Schema {
        let id = *self.known.entry(target).or_insert_with(|| {
            let id = TypeId(self.types.len());
            self.types.push(NamedType { name: type_name(reference), schema: Schema::default() });
            self.pending.push((id, self.root, target));
            id
        });
        Kind::Named(id).into()
    }

    /// A choice whose alternatives only say which keys are required adds their names and no more.
    fn choice(&mut self, alternatives: &'d [Value]) -> Option<Schema> {
        let only_requires = |schema: &Schema| match &schema.kind {
            Kind::Object(object) => !object.properties.is_empty() && object.children().all(|it| it.kind == Kind::Any),
            kind => *kind == Kind::Any,
        };
        let alternatives: Vec<_> = alternatives.iter().map(|alternative| self.convert(alternative)).collect();
        if !alternatives.iter().all(only_requires) {
            return Some(union(alternatives));
        }
        let mut named = Object::default();
        for alternative in alternatives {
            let Kind::Object(object) = alternative.kind else { return None };
            named
                .properties
                .extend(object.properties.into_iter().map(|(name, it)| (name, Property { required: false, ..it })));
        }
        (!named.properties.is_empty()).then(|| Kind::Object(named.into()).into())
    }

    fn own_kind(&mut self, keywords: &'d Keywords) -> Kind {
        let mut names = type_names(keywords);
        let values = keywords.get("const").map_or(list(keywords, "enum"), std::slice::from_ref);
        if !values.is_empty() && !names.contains(&"array") {
            // YAML turns an unquoted `1` or `true` in a string's enum into something else.
            let as_declared = |value: &Value| match value {
                Value::Number(_) | Value::Bool(_) if names == ["string"] => value.to_string().into(),
                Value::String(text) if matches!(names[..], ["integer" | "number" | "boolean"]) => {
                    text.parse().unwrap_or_else(|_| value.clone())
                }
                _ => value.clone(),
            };
            return Kind::Enum(values.iter().map(as_declared).collect());
        }
        if names.is_empty() {
            let has = |keys: &[&str]| keys.iter().any(|key| keywords.contains_key(*key));
            let describes_object =
                has(&["properties", "additionalProperties"]) || !list(keywords, "required").is_empty();
            names.extend(describes_object.then_some("object").or(has(&["items", "prefixItems"]).then_some("array")));
        }
        if names.len() > 1 {
            names.retain(|name| *name != "null");
        }
        let kinds = names.into_iter().map(|name| match name.to_ascii_lowercase().as_str() {
            "null" => Kind::Null,
            "boolean" | "bool" => Kind::Boolean,
            "integer" | "int" => Kind::Integer,
            "number" => Kind::Number,
            "string" | "file" => Kind::String,
            "array" => Kind::Array(Box::new(self.item(keywords))),
            "object" => Kind::Object(Box::new(self.object(keywords))),
            _ => Kind::Any,
        });
        union(kinds.map(Schema::from).collect()).kind
    }

    /// A tuple is read as a list of any of its members.
    fn item(&mut self, keywords: &'d Keywords) -> Schema {
        let single = keywords.get("items").filter(|items| items.is_object());
        let members = list(keywords, "prefixItems").iter().chain(list(keywords, "items")).chain(single);
        union(members.map(|member| self.convert(member)).collect())
    }

    fn object(&mut self, keywords: &'d Keywords) -> Object {
        let mut object = Object::default();
        // A property may be named `$ref`, but then its value is a schema and not a string.
        let properties = keywords.get("properties").and_then(|properties| follow(self.root, properties).ok());
        for (name, schema) in properties.and_then(Value::as_object).into_iter().flatten() {
            let says = |key| schema[key] == true || follow(self.root, schema).is_ok_and(|target| target[key] == true);
            let access = match (says("readOnly"), says("writeOnly")) {
                (true, false) => Access::ReadOnly,
                (false, true) => Access::WriteOnly,
                _ => Access::Both,
            };
            let required = schema["required"] == true;
            object.properties.insert(name.clone(), Property { schema: self.convert(schema), required, access });
        }
        for name in list(keywords, "required").iter().filter_map(Value::as_str) {
            object.properties.entry(name.to_owned()).or_default().required = true;
        }
        let patterns = keywords.get("patternProperties").and_then(Value::as_object).into_iter().flat_map(Map::values);
        let additional = keywords.get("additionalProperties");
        let allowed: Vec<_> =
            patterns.chain(additional.filter(|it| **it != false)).map(|it| self.convert(it)).collect();
        if !allowed.is_empty() {
            object.extra = Extra::Allowed(union(allowed));
        } else if additional.is_some() {
            object.extra = Extra::Forbidden;
        }
        object
    }
}

fn list<'d>(keywords: &'d Keywords, key: &str) -> &'d [Value] {
    keywords.get(key).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn type_names(keywords: &Keywords) -> Vec<&str> {
    let names = list(keywords, "type").iter().map(|name| name.as_str().unwrap_or("null"));
    names.chain(keywords.get("type").and_then(Value::as_str)).collect()
}

/// The last part of a reference that says something, without a file's extension.
fn type_name(reference: &str) -> String {
    let reference = percent_decode_str(reference).decode_utf8_lossy().replace("~1", "/");
    let says_something = |part: &&str| !matches!(*part, "schema" | "items" | "#") && part.parse::<u32>().is_err();
    let name = reference.rsplit('/').find(says_something).unwrap_or("Item");
    [".json", ".yaml", ".yml"].iter().find_map(|suffix| name.strip_suffix(suffix)).unwrap_or(name).to_owned()
}

/// Null, if it is one of the alternatives, comes last.
fn union(alternatives: Vec<Schema>) -> Schema {
    let mut flat: Vec<Schema> = Vec::new();
    for alternative in alternatives {
        match alternative.kind {
            Kind::Any => return Schema::default(),
            Kind::Union(inner) => flat.extend(inner),
            _ => flat.push(alternative),
        }
    }
    flat.sort_by_key(|alternative| alternative.kind == Kind::Null);
    flat.dedup_by(|a, b| a.kind == Kind::Null && b.kind == Kind::Null);
    if flat.len() > 1 { Kind::Union(flat).into() } else { flat.pop().unwrap_or_default() }
}

fn intersection(mut parts: Vec<Schema>) -> Schema {
    let notes =
        parts.iter_mut().rfind(|part| part.kind == Kind::Any && part.notes.is_some()).and_then(|it| it.notes.take());
    let mut merged: Vec<Schema> = Vec::new();
    for part in parts {
        match (merged.last_mut().map(|last| &mut last.kind), part.kind) {
            (_, Kind::Any) => {}
            (Some(Kind::Object(earlier)), Kind::Object(later)) => earlier.merge(*later),
            (_, kind) => merged.push(Schema { kind, notes: part.notes }),
        }
    }
    let whole = if merged.len() > 1 { Kind::All(merged).into() } else { merged.pop().unwrap_or_default() };
    Schema { notes: notes.or(whole.notes), kind: whole.kind }
}

fn annotate(schema: &mut Schema, keywords: &Keywords) {
    let text = |key| keywords.get(key).and_then(Value::as_str).filter(|text| !text.trim().is_empty());
    let names = type_names(keywords);
    let number = |key: &str| {
        let value = keywords.get(key)?;
        value.as_f64().or_else(|| value.as_str()?.parse().ok()).filter(|it| it.is_finite())
    };
    let bound = |keys: [&str; 4]| match names.iter().filter(|name| **name != "null").collect::<Vec<_>>()[..] {
        [&"string"] => number(keys[2]),
        [&"array"] => number(keys[3]),
        [&"integer" | &"number"] => keys[..2].iter().find_map(|key| number(key)),
        _ => None,
    };
    let old = schema.notes.take().map(|notes| *notes).unwrap_or_default();
    let is_bytes = names == ["file"] || (text("contentMediaType").is_some() && text("contentEncoding").is_none());
    let notes = Notes {
        description: text("description").map_or(old.description, |it| clip(it.trim(), LONGEST_DESCRIPTION).into()),
        format: text("format").or(is_bytes.then_some("binary")).map_or(old.format, str::to_owned),
        default: keywords.get("default").filter(|value| !value.is_null()).cloned().or(old.default),
        least: bound(["minimum", "exclusiveMinimum", "minLength", "minItems"]).or(old.least),
        most: bound(["maximum", "exclusiveMaximum", "maxLength", "maxItems"]).or(old.most),
        deprecated: old.deprecated || keywords.get("deprecated") == Some(&Value::Bool(true)),
    };
    schema.notes = (notes != Notes::default()).then(|| Box::new(notes));
}
