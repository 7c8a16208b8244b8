//! One TypeScript name for each named type of every source, the same in every text that shows it.

use std::collections::{HashMap, HashSet};

use crate::catalog::{Access, Index, Kind, Schema, TypeId, Types};

/// Names that our own declarations use.
const RESERVED: [&str; 5] = ["Array", "Codemode", "Object", "Promise", "Record"];

/// Whether a value is sent or received. A type with read-only or write-only fields has a form for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Direction {
    Sent,
    Received,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeKey {
    pub shelf: usize,
    pub id: TypeId,
    pub direction: Direction,
}

pub struct TypeNames {
    /// By shelf and type: the name when received and, if it then differs, when sent.
    names: Vec<Vec<(String, Option<String>)>>,
}

impl TypeNames {
    pub fn of(index: &Index) -> Self {
        let mut taken: HashSet<String> = RESERVED.map(str::to_owned).into();
        let mut counts: HashMap<String, usize> = HashMap::new();
        let mut claim = |choices: &[String]| {
            let mut name = choices.iter().find(|it| !taken.contains(*it)).unwrap_or(&choices[0]).clone();
            while !taken.insert(name.clone()) {
                let count = counts.entry(choices[0].clone()).or_insert(1);
                *count += 1;
                name = format!("{}{count}", choices[0]);
            }
            name
        };
        let names = index.shelves.iter().map(|shelf| {
            let types = &shelf.catalog.types;
            let named = types.0.iter().zip(has_two_forms(types)).map(|(named, differs)| {
                // `io.k8s.api.core.v1.Pod` is `Pod` if that is free, else `V1Pod`, and so on.
                let parts: Vec<_> = named.name.split('.').collect();
                let first = usize::from(!parts[parts.len() - 1].starts_with(char::is_uppercase)) * (parts.len() - 1);
                let mut choices: Vec<_> =
                    (first..parts.len()).map(|it| pascal(&parts[parts.len() - 1 - it..].join("."))).collect();
                choices.push(pascal(&format!("{} {}", shelf.name, choices[0])));
                let received = claim(&choices);
                let sent = differs.then(|| claim(&[format!("{received}Input")]));
                (received, sent)
            });
            named.collect()
        });
        Self { names: names.collect() }
    }

    /// The key under which a type is declared: one for both directions, where they are alike.
    pub fn key(&self, shelf: usize, id: TypeId, direction: Direction) -> TypeKey {
        let direction = if self.names[shelf][id.0].1.is_some() { direction } else { Direction::Received };
        TypeKey { shelf, id, direction }
    }

    pub fn name(&self, key: TypeKey) -> &str {
        let (received, sent) = &self.names[key.shelf][key.id.0];
        sent.as_ref().filter(|_| key.direction == Direction::Sent).unwrap_or(received)
    }
}

fn pascal(name: &str) -> String {
    let words = name.split(|it: char| !it.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let joined: String = words.flat_map(|word| [word[..1].to_ascii_uppercase(), word[1..].to_owned()]).collect();
    if joined.starts_with(|it: char| it.is_ascii_alphabetic()) { joined } else { format!("Type{joined}") }
}

/// Whether each type has, or leads to, a field that is only sent or only received.
fn has_two_forms(types: &Types) -> Vec<bool> {
    fn scan(schema: &Schema, owner: usize, users: &mut [Vec<usize>], found: &mut Vec<usize>) {
        match &schema.kind {
            Kind::Named(id) => users[id.0].push(owner),
            Kind::Object(object) if object.properties.values().any(|it| it.access != Access::Both) => found.push(owner),
            _ => {}
        }
        schema.children().into_iter().for_each(|child| scan(child, owner, users, found));
    }
    let (mut users, mut found) = (vec![Vec::new(); types.0.len()], Vec::new());
    types.0.iter().enumerate().for_each(|(owner, named)| scan(&named.schema, owner, &mut users, &mut found));
    let mut differs = vec![false; types.0.len()];
    while let Some(id) = found.pop() {
        if !std::mem::replace(&mut differs[id], true) {
            found.extend(&users[id]);
        }
    }
    differs
}
