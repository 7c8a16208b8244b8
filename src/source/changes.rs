//! What a refresh changes in a catalog.

use std::{
    collections::{HashMap, HashSet},
    fmt,
};

use serde::{Deserialize, Serialize};

use super::Import;
use crate::catalog::{Extra, Kind, Object, Schema, TypeId, Types};

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Changes {
    pub added: Vec<String>,
    pub changed: Vec<Changed>,
    pub removed: Vec<String>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
pub struct Changed {
    pub name: String,
    /// Any of `arguments`, `result`, `write`, `route` and `text`.
    pub parts: Vec<String>,
}

impl Changes {
    pub fn between(old: &Import, new: &Import) -> Self {
        let before = old.catalog.functions.iter().zip(&old.routes);
        let mut before: HashMap<_, _> = before.map(|(function, route)| (&function.name, (function, route))).collect();
        let mut changes = Self::default();
        let mut shapes =
            Comparison { old: &old.catalog.types, new: &new.catalog.types, alike: HashSet::new(), open: Vec::new() };
        for (function, route) in new.catalog.functions.iter().zip(&new.routes) {
            let Some((was, old_route)) = before.remove(&function.name) else {
                changes.added.push(function.name.clone());
                continue;
            };
            let parts = [
                ("arguments", shapes.differ(|it| it.objects(&was.input, &function.input))),
                ("result", shapes.differ(|it| it.schemas(&was.output, &function.output))),
                ("write", was.write != function.write),
                ("route", old_route != route || old.base_url != new.base_url),
                ("text", (&was.summary, &was.description) != (&function.summary, &function.description)),
            ];
            let parts: Vec<_> =
                parts.into_iter().filter(|(_, differs)| *differs).map(|(part, _)| part.to_owned()).collect();
            changes.changed.extend((!parts.is_empty()).then(|| Changed { name: function.name.clone(), parts }));
        }
        changes.removed =
            old.catalog.functions.iter().map(|it| it.name.clone()).filter(|name| before.contains_key(name)).collect();
        changes
    }

    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

impl fmt::Display for Changes {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} added, {} changed, {} removed", self.added.len(), self.changed.len(), self.removed.len())?;
        self.added.iter().try_for_each(|name| write!(out, "\n  + {name}"))?;
        self.changed.iter().try_for_each(|it| write!(out, "\n  ~ {} ({})", it.name, it.parts.join(", ")))?;
        self.removed.iter().try_for_each(|name| write!(out, "\n  - {name}"))
    }
}

/// Compares shapes across two imports, in which one type may have two numbers.
struct Comparison<'a> {
    old: &'a Types,
    new: &'a Types,
    /// Pairs of named types that are alike, or are taken to be while they are compared.
    alike: HashSet<(TypeId, TypeId)>,
    /// The pairs that the comparison under way has added.
    open: Vec<(TypeId, TypeId)>,
}

impl Comparison<'_> {
    fn differ(&mut self, first: impl FnOnce(&mut Self) -> bool) -> bool {
        let (old, new) = (self.old, self.new);
        let (mut same, mut done) = (first(self), 0);
        while same && let Some(&(a, b)) = self.open.get(done) {
            same = self.schemas(&old[a].schema, &new[b].schema);
            done += 1;
        }
        for pair in self.open.drain(..).filter(|_| !same) {
            self.alike.remove(&pair);
        }
        !same
    }

    fn schemas(&mut self, a: &Schema, b: &Schema) -> bool {
        a.notes == b.notes
            && match (&a.kind, &b.kind) {
                (Kind::Named(a), Kind::Named(b)) => {
                    self.open.extend(self.alike.insert((*a, *b)).then_some((*a, *b)));
                    true
                }
                (Kind::Array(a), Kind::Array(b)) => self.schemas(a, b),
                (Kind::Object(a), Kind::Object(b)) => self.objects(a, b),
                (Kind::Union(a), Kind::Union(b)) | (Kind::All(a), Kind::All(b)) => {
                    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| self.schemas(a, b))
                }
                (a, b) => a == b,
            }
    }

    fn objects(&mut self, a: &Object, b: &Object) -> bool {
        let extras = match (&a.extra, &b.extra) {
            (Extra::Allowed(a), Extra::Allowed(b)) => self.schemas(a, b),
            (a, b) => a == b,
        };
        extras
            && a.properties.len() == b.properties.len()
            && a.properties.iter().all(|(name, a)| {
                b.properties.get(name).is_some_and(|b| {
                    (a.required, a.access) == (b.required, b.access) && self.schemas(&a.schema, &b.schema)
                })
            })
    }
}
