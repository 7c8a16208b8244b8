//! The shape of a value. Declarations, validation and policy checks all read this one form, so they cannot disagree.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::is_default;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schema {
    pub kind: Kind,
    #[serde(skip_serializing_if = "is_default")]
    pub notes: Option<Box<Notes>>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    #[default]
    Any,
    Null,
    Boolean,
    Integer,
    Number,
    String,
    /// Exactly one of these values.
    Enum(Vec<Value>),
    Array(Box<Schema>),
    Object(Box<Object>),
    /// At least one of these. `oneOf` is read so too, since real documents' alternatives overlap.
    Union(Vec<Schema>),
    /// All of these.
    All(Vec<Schema>),
    Named(TypeId),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    #[serde(skip_serializing_if = "is_default")]
    pub description: String,
    #[serde(skip_serializing_if = "is_default")]
    pub format: String,
    #[serde(skip_serializing_if = "is_default")]
    pub default: Option<Value>,
    /// Inclusive bounds on a number, a string's length or a list's.
    #[serde(skip_serializing_if = "is_default")]
    pub least: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub most: Option<f64>,
    #[serde(skip_serializing_if = "is_default")]
    pub deprecated: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Object {
    pub properties: IndexMap<String, Property>,
    #[serde(skip_serializing_if = "is_default")]
    pub extra: Extra,
    /// Properties that may all be left out together, required or not: those of an optional request body.
    #[serde(skip_serializing_if = "is_default")]
    pub optional_together: Vec<String>,
}

/// What an object says of keys that it does not name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extra {
    #[default]
    Unstated,
    Forbidden,
    Allowed(Schema),
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Property {
    pub schema: Schema,
    #[serde(skip_serializing_if = "is_default")]
    pub required: bool,
    #[serde(skip_serializing_if = "is_default")]
    pub access: Access,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    #[default]
    Both,
    ReadOnly,
    WriteOnly,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct TypeId(pub usize);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NamedType {
    pub name: String,
    pub schema: Schema,
}

/// A source's named types. A type refers to itself only from inside an object or a list, and following names, unions
/// and intersections from any type reaches a bounded number of others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Types(pub Vec<NamedType>);

impl From<Kind> for Schema {
    fn from(kind: Kind) -> Self {
        Self { kind, notes: None }
    }
}

impl Schema {
    pub fn notes_mut(&mut self) -> &mut Notes {
        self.notes.get_or_insert_default()
    }

    pub fn description(&self) -> &str {
        self.notes.as_ref().map_or("", |notes| &notes.description)
    }

    pub fn format(&self) -> &str {
        self.notes.as_ref().map_or("", |notes| &notes.format)
    }

    /// The schemas directly inside this one.
    pub fn children(&self) -> Vec<&Schema> {
        match &self.kind {
            Kind::Array(item) => vec![item],
            Kind::Object(object) => object.children().collect(),
            Kind::Union(parts) | Kind::All(parts) => parts.iter().collect(),
            _ => Vec::new(),
        }
    }
}

impl Object {
    pub fn children(&self) -> impl Iterator<Item = &Schema> {
        let extra = if let Extra::Allowed(schema) = &self.extra { Some(schema) } else { None };
        self.properties.values().map(|property| &property.schema).chain(extra)
    }

    /// Adds what `other` says. Where both describe a property, the later description is the more specific.
    pub fn merge(&mut self, other: Object) {
        for (name, property) in other.properties {
            let merged = self.properties.entry(name).or_default();
            merged.required |= property.required;
            if property.access != Access::Both {
                merged.access = property.access;
            }
            if property.schema.kind != Kind::Any || merged.schema == Schema::default() {
                merged.schema = property.schema;
            }
        }
        if matches!(other.extra, Extra::Allowed(_)) || self.extra == Extra::Unstated {
            self.extra = other.extra;
        }
    }
}

impl std::ops::Index<TypeId> for Types {
    type Output = NamedType;

    fn index(&self, id: TypeId) -> &NamedType {
        &self.0[id.0]
    }
}

impl Types {
    /// The schema behind any names.
    pub fn resolve<'a>(&'a self, mut schema: &'a Schema) -> &'a Schema {
        while let Kind::Named(id) = schema.kind {
            schema = &self[id].schema;
        }
        schema
    }

    /// Every schema that a value of this one may have to match, behind names, unions and intersections.
    pub fn alternatives<'a>(&'a self, schema: &'a Schema) -> Vec<&'a Schema> {
        let schema = self.resolve(schema);
        match &schema.kind {
            Kind::Union(parts) | Kind::All(parts) => parts.iter().flat_map(|part| self.alternatives(part)).collect(),
            _ => vec![schema],
        }
    }

    /// The one object that `schema` describes, if it is a plain one, null aside.
    pub fn as_object(&self, schema: &Schema) -> Option<Object> {
        match &self.resolve(schema).kind {
            Kind::Object(object) => Some((**object).clone()),
            Kind::Union(parts) => match parts.as_slice() {
                [only, Schema { kind: Kind::Null, .. }] => self.as_object(only),
                _ => None,
            },
            Kind::All(parts) => {
                let mut described = parts.iter().filter(|part| self.resolve(part).kind != Kind::Any);
                described.try_fold(Object::default(), |mut whole, part| {
                    whole.merge(self.as_object(part)?);
                    Some(whole)
                })
            }
            _ => None,
        }
    }
}
