//! What a function is: a name, the shapes of its arguments and result, and whether it writes.
//!
//! Nothing here knows where a function came from. These types are stored as JSON, so a change to them is a change
//! of the stored format.

mod index;
mod json_schema;
mod outline;
mod schema;
mod twins;
mod validate;

use serde::{Deserialize, Serialize};

pub use index::{Entry, FunctionId, HELPERS, Index, Shelf, check_identifier, identifier};
pub use json_schema::{Converter, follow};
pub use schema::{Access, Extra, Kind, NamedType, Notes, Object, Property, Schema, TypeId, Types};
pub use validate::Unknowns;

/// The functions of one source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Catalog {
    pub functions: Vec<Function>,
    pub types: Types,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Function {
    /// An identifier, unique within the source.
    pub name: String,
    pub summary: String,
    pub description: String,
    pub input: Object,
    pub output: Schema,
    pub write: bool,
    pub deprecated: bool,
    /// Further words that a search should find it by, such as its tags and path.
    pub keywords: String,
    /// What an admin says that it takes, until it has been measured.
    #[serde(skip)]
    pub p95_ms: Option<u32>,
}
