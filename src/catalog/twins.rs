//! Merges named types that have the same name and shape, so that each is declared once.

use std::collections::HashMap;

use super::{Catalog, Extra, Kind, Object, Schema, TypeId, Types};

impl Catalog {
    pub fn with_twins_merged(mut self) -> Self {
        // Types start in one class for each name. A class is split until its members are alike in terms of classes,
        // which also finds recursive twins.
        let types = &self.types.0;
        let mut classes = numbered(types.iter().map(|it| it.name.clone()));
        loop {
            let shapes = types.iter().zip(&classes).map(|(named, class)| {
                let mut schema = named.schema.clone();
                renumber(&mut schema, &classes);
                format!("{class} {schema:?}")
            });
            let split = numbered(shapes);
            if split == classes {
                break;
            }
            classes = split;
        }
        let mut merged = Vec::new();
        for (mut named, &class) in std::mem::take(&mut self.types.0).into_iter().zip(&classes) {
            renumber(&mut named.schema, &classes);
            merged.extend((class == merged.len()).then_some(named));
        }
        for function in &mut self.functions {
            renumber_members(&mut function.input, &classes);
            renumber(&mut function.output, &classes);
        }
        Self { types: Types(merged), ..self }
    }
}

/// Equal keys get equal numbers, in the order in which they first appear.
fn numbered(keys: impl Iterator<Item = String>) -> Vec<usize> {
    let mut numbers = HashMap::new();
    keys.map(|key| {
        let next = numbers.len();
        *numbers.entry(key).or_insert(next)
    })
    .collect()
}

fn renumber(schema: &mut Schema, classes: &[usize]) {
    match &mut schema.kind {
        Kind::Named(id) => *id = TypeId(classes[id.0]),
        Kind::Array(item) => renumber(item, classes),
        Kind::Object(object) => renumber_members(object, classes),
        Kind::Union(parts) | Kind::All(parts) => parts.iter_mut().for_each(|part| renumber(part, classes)),
        _ => {}
    }
}

fn renumber_members(object: &mut Object, classes: &[usize]) {
    object.properties.values_mut().for_each(|property| renumber(&mut property.schema, classes));
    if let Extra::Allowed(schema) = &mut object.extra {
        renumber(schema, classes);
    }
}
