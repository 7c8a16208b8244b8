//! The catalog as files, `servers/<source>/<function>.ts`: what MCP resources show, and what programs may import.

use std::collections::BTreeMap;

use super::{Offer, declarations::with_types, latency::Shown, typescript::Detail};
use crate::{
    catalog::Entry,
    text::{clip, did_you_mean},
};

const LONGEST_FILE: usize = 24_000;

/// Words that a function cannot be declared with, although it can be exported under them.
const RESERVED: &str = "await break case catch class const continue debugger default delete do else enum export extends \
    false finally for function if implements import in instanceof interface let new null package private protected \
    public return static super switch this throw true try typeof var void while with yield eval arguments";

enum File<'a> {
    Source(Vec<Entry<'a>>),
    Function(Entry<'a>),
}

impl Offer {
    pub fn file_name(&self, entry: Entry) -> String {
        format!("servers/{}/{}.ts", self.index.namespaces[entry.shelf_number], entry.member_name())
    }

    fn file(&self, path: &str) -> Option<File<'_>> {
        let path = path.trim_start_matches("./").strip_prefix("servers/")?.trim_end_matches('/');
        let path = path.strip_suffix(".ts").or(path.strip_suffix(".js")).unwrap_or(path);
        let (source, name) = path.split_once('/').unwrap_or((path, "index"));
        let is_named =
            |shelf: usize| self.index.namespaces[shelf] == source || self.index.shelves[shelf].name == source;
        let entries: Vec<_> = self.entries().filter(|entry| is_named(entry.shelf_number)).collect();
        let function = entries.iter().find(|entry| entry.member_name() == name && path != source).copied();
        function.map(File::Function).or((name == "index" && !entries.is_empty()).then_some(File::Source(entries)))
    }

    pub fn read_file(&self, path: &str, shown: &Shown) -> Option<String> {
        let entry = match self.file(path)? {
            File::Function(entry) => entry,
            File::Source(entries) => {
                return Some(
                    entries.iter().map(|it| format!("export {{ {0} }} from \"./{0}\";\n", it.member_name())).collect(),
                );
            }
        };
        let mut printer = self.printer(Detail::COMPACT);
        let (doc, signature, name) =
            (printer.doc(entry, &self.latency(entry, shown)), printer.signature(entry), entry.member_name());
        let text = match RESERVED.split(' ').any(|word| word == name) {
            true => format!("{doc}\ndeclare function {name}_{signature};\nexport {{ {name}_ as {name} }};\n"),
            false => format!("{doc}\nexport declare function {name}{signature};\n"),
        };
        Some(with_types(text, printer, LONGEST_FILE))
    }

    /// A module's exports, each with the function that it stands for: the `wanted` one, or else all.
    pub fn import(&self, path: &str, wanted: Option<&str>) -> Result<BTreeMap<String, String>, String> {
        let mut exports: BTreeMap<&str, &str> = match self.file(path) {
            Some(File::Function(entry)) => [(entry.member_name(), entry.path), ("default", entry.path)].into(),
            Some(File::Source(entries)) => entries.iter().map(|entry| (entry.member_name(), entry.path)).collect(),
            None => {
                let sources: Vec<_> =
                    self.shelves().map(|(shelf, _)| format!("./servers/{}", self.index.namespaces[shelf])).collect();
                let known = if sources.is_empty() {
                    String::new()
                } else {
                    format!(" The only modules are {}, and their functions.", clip(&sources.join(", "), 400))
                };
                return Err(format!(
                    "Cannot import `{}`: there is no such module, and there are no Node or npm modules.{known}",
                    clip(path, 100)
                ));
            }
        };
        match wanted {
            Some(name) if exports.contains_key(name) => exports.retain(|key, _| *key == name),
            // A source's default export is all of it.
            None | Some("default") => {}
            Some(name) => {
                return Err(format!("`{path}` has no export `{name}`.{}", did_you_mean(name, exports.keys().copied())));
            }
        }
        Ok(exports.into_iter().map(|(name, path)| (name.to_owned(), path.to_owned())).collect())
    }
}
