//! Bounds what a document's functions may hold.
//!
//! Each function has its own copy of its arguments, so a small document in which every operation shares one huge body
//! would otherwise fill the memory of a server that other tenants use.

use anyhow::{Result, ensure};

use crate::catalog::{Function, Kind, Property, Schema};

const MOST_BYTES: usize = 256 << 20;

#[derive(Default)]
pub struct Budget {
    spent: usize,
}

impl Budget {
    pub fn spend(&mut self, function: &Function, body: Option<&Schema>) -> Result<()> {
        self.spent += function.input.properties.keys().map(String::len).sum::<usize>();
        self.spent += function.input.children().chain([&function.output]).chain(body).map(weight).sum::<usize>();
        ensure!(
            self.spent <= MOST_BYTES,
            "the functions' arguments come to more than {} MiB, since each has a copy of what operations share: \
             import a document with fewer operations",
            MOST_BYTES >> 20
        );
        Ok(())
    }
}

/// Roughly its bytes in memory, without the types that it names.
fn weight(schema: &Schema) -> usize {
    let of_value = |value: &serde_json::Value| size_of_val(value) + value.to_string().len();
    let own = match &schema.kind {
        Kind::Enum(values) => values.iter().map(of_value).sum(),
        Kind::Object(object) => object.properties.keys().map(String::len).sum(),
        _ => 0,
    };
    let notes = schema.notes.as_deref().map_or(0, |notes| {
        size_of_val(notes) + notes.description.len() + notes.format.len() + notes.default.as_ref().map_or(0, of_value)
    });
    size_of::<(String, Property)>() + own + notes + schema.children().into_iter().map(weight).sum::<usize>()
}
