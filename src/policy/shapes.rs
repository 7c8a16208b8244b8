//! Questions about the fields in a schema.

use std::collections::HashSet;

use super::paths::{Path, Paths, Progress};
use crate::catalog::{Extra, Kind, Object, Schema, Types};

/// The objects that a value of this schema, or its items, may be, and whether it may be anything at all.
pub fn objects<'a>(types: &'a Types, schema: &'a Schema) -> (Vec<&'a Object>, bool) {
    let (mut found, mut is_any, mut open, mut seen) = (Vec::new(), false, vec![schema], HashSet::new());
    while let Some(schema) = open.pop() {
        for alternative in types.alternatives(schema).into_iter().filter(|it| seen.insert(std::ptr::from_ref(*it))) {
            match &alternative.kind {
                Kind::Array(item) => open.push(item),
                Kind::Object(object) => found.push(&**object),
                kind => is_any |= *kind == Kind::Any,
            }
        }
    }
    (found, is_any)
}

pub fn is_open(object: &Object) -> bool {
    matches!(object.extra, Extra::Allowed(_)) || (object.properties.is_empty() && object.extra == Extra::Unstated)
}

/// Every object at any depth.
pub fn all_objects<'a>(types: &'a Types, roots: Vec<&'a Object>) -> Vec<&'a Object> {
    let mut seen: HashSet<_> = roots.iter().map(|it| std::ptr::from_ref(*it)).collect();
    let (mut found, mut done) = (roots, 0);
    while let Some(&object) = found.get(done) {
        let inside = object.children().flat_map(|child| objects(types, child).0);
        found.extend(inside.filter(|it| seen.insert(std::ptr::from_ref(*it))));
        done += 1;
    }
    found
}

/// What a path finds in a schema.
#[derive(Default)]
pub struct Found<'a> {
    /// The schemas of the fields at which it ends.
    pub fields: Vec<&'a Schema>,
    /// Whether it leads into an object whose fields are not declared.
    pub enters_open: bool,
    /// Whether there is such an object anywhere that it might start.
    pub passes_open: bool,
}

pub fn find<'a>(types: &'a Types, roots: Vec<&'a Object>, path: &Path, ignores_case: bool) -> Found<'a> {
    let paths = if ignores_case { Paths::new([path]).ignoring_case() } else { Paths::new([path]) };
    let mut open: Vec<(&Object, Progress)> = roots.into_iter().map(|root| (root, paths.start())).collect();
    let (mut found, mut seen) = (Found::default(), HashSet::new());
    while let Some((object, progress)) = open.pop() {
        if !seen.insert((std::ptr::from_ref(object), progress.clone())) {
            continue;
        }
        found.enters_open |= is_open(object) && !progress.is_empty();
        found.passes_open |= is_open(object);
        let extra = if let Extra::Allowed(schema) = &object.extra { Some(("*", schema)) } else { None };
        for (key, schema) in object.properties.iter().map(|(key, it)| (key.as_str(), &it.schema)).chain(extra) {
            let (next, ended) = paths.advance(&progress, key);
            found.fields.extend((!ended.is_empty()).then_some(schema));
            if paths.may_match(&next) {
                let (inside, is_any) = objects(types, schema);
                found.enters_open |= is_any && !next.is_empty();
                open.extend(inside.into_iter().map(|object| (object, next.clone())));
            }
        }
    }
    found
}
