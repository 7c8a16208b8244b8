//! The functions of all of a tenant's sources, under the names that programs and policies use.

use std::{
    collections::HashMap,
    sync::{Arc, OnceLock},
};

use anyhow::{Result, bail};

use super::{Catalog, Function, Types};

/// Members of `codemode` itself, and names that JavaScript looks up on any object.
pub const HELPERS: [&str; 3] = ["search", "describe", "headers"];
const IMPLICIT: [&str; 6] = ["then", "toJSON", "toString", "valueOf", "constructor", "hasOwnProperty"];

/// `text` with each run of characters that an identifier cannot hold as one `_`.
pub fn identifier(text: &str) -> String {
    let mut name = String::with_capacity(text.len() + 1);
    let mut in_run = false;
    for character in text.chars() {
        let is_kept = character.is_ascii_alphanumeric() || character == '_';
        if is_kept || !in_run {
            name.push(if is_kept { character } else { '_' });
        }
        in_run = !is_kept;
    }
    if name.is_empty() || name.starts_with(|first: char| first.is_ascii_digit()) {
        name.insert(0, '_');
    }
    name
}

pub fn check_identifier(name: &str) -> anyhow::Result<()> {
    anyhow::ensure!(identifier(name) == name, "the name `{name}` is not an identifier: try `{}`", identifier(name));
    Ok(())
}

/// One source's place in the index.
#[derive(Clone)]
pub struct Shelf {
    /// As the tenant wrote it. Policy patterns use this.
    pub name: String,
    /// Whether its functions stand right under `codemode`.
    pub flat: bool,
    pub description: String,
    pub catalog: Arc<Catalog>,
    /// For its functions that declare none.
    pub p95_ms: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub usize);

/// A function, with where it stands.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub id: FunctionId,
    /// What follows `codemode.`.
    pub path: &'a str,
    pub shelf: &'a Shelf,
    pub shelf_number: usize,
    /// Its place in the source's catalog.
    pub number: usize,
    pub function: &'a Function,
}

impl<'a> Entry<'a> {
    pub fn types(&self) -> &'a Types {
        &self.shelf.catalog.types
    }

    /// `source.function`, as a policy names it.
    pub fn qualified_name(&self) -> String {
        format!("{}.{}", self.shelf.name, self.function.name)
    }

    /// The last part of its path.
    pub fn member_name(&self) -> &'a str {
        self.path.rsplit('.').next().unwrap_or(self.path)
    }
}

pub struct Index {
    pub shelves: Vec<Shelf>,
    /// Each shelf's name in programs.
    pub namespaces: Vec<String>,
    places: Vec<(Arc<str>, usize, usize)>,
    by_path: HashMap<Arc<str>, FunctionId>,
    qualified_names: OnceLock<Vec<String>>,
}

impl Index {
    pub fn new(shelves: Vec<Shelf>) -> Result<Self> {
        let mut namespaces: Vec<String> = Vec::new();
        for shelf in &shelves {
            let name = identifier(&shelf.name);
            let name = if HELPERS.contains(&&*name) || IMPLICIT.contains(&&*name) { name + "_" } else { name };
            if let Some(twin) = namespaces.iter().position(|other| *other == name) {
                bail!("sources `{}` and `{}` would both be `codemode.{name}`", shelves[twin].name, shelf.name);
            }
            namespaces.push(name);
        }
        let is_namespace = |name: &str| shelves.iter().zip(&namespaces).any(|(it, own)| !it.flat && own == name);

        let (mut places, mut by_path) = (Vec::new(), HashMap::new());
        for (shelf_number, shelf) in shelves.iter().enumerate() {
            let functions = &shelf.catalog.functions;
            let is_reserved = |name: &str| {
                IMPLICIT.contains(&name) || (shelf.flat && (HELPERS.contains(&name) || is_namespace(name)))
            };
            for (number, function) in functions.iter().enumerate() {
                let mut name = function.name.clone();
                while is_reserved(&name) || (name != function.name && functions.iter().any(|it| it.name == name)) {
                    name.push('_');
                }
                let path: Arc<str> =
                    if shelf.flat { name } else { format!("{}.{name}", namespaces[shelf_number]) }.into();
                if let Some(FunctionId(twin)) = by_path.insert(path.clone(), FunctionId(places.len())) {
                    let (_, other, _): (_, usize, _) = places[twin];
                    let (first, second) = (&shelves[other].name, &shelf.name);
                    bail!("flat sources `{first}` and `{second}` both have `{path}`: rename one, or drop `flat`");
                }
                places.push((path, shelf_number, number));
            }
        }
        Ok(Self { shelves, namespaces, places, by_path, qualified_names: OnceLock::new() })
    }

    /// The same functions under the same names, as other shelves describe them.
    pub fn with_shelves(&self, shelves: Vec<Shelf>) -> Self {
        Self {
            shelves,
            namespaces: self.namespaces.clone(),
            places: self.places.clone(),
            by_path: self.by_path.clone(),
            qualified_names: OnceLock::new(),
        }
    }

    /// By function. Every tenant of a template compiles its policy against these.
    pub fn qualified_names(&self) -> &[String] {
        self.qualified_names.get_or_init(|| self.entries().map(|entry| entry.qualified_name()).collect())
    }

    pub fn get(&self, id: FunctionId) -> Entry<'_> {
        let (ref path, shelf_number, number) = self.places[id.0];
        let shelf = &self.shelves[shelf_number];
        Entry { id, path, shelf, shelf_number, number, function: &shelf.catalog.functions[number] }
    }

    pub fn find(&self, path: &str) -> Option<Entry<'_>> {
        self.by_path.get(path).map(|&id| self.get(id))
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'_>> {
        (0..self.places.len()).map(|id| self.get(FunctionId(id)))
    }
}
