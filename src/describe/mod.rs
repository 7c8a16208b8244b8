//! What the agent reads. Every text is made from an [`Offer`], which holds only what one user may call.

mod type_names;
mod typescript;

use std::sync::{Arc, OnceLock};

use type_names::TypeNames;
use typescript::{Detail, Printer, key};

use crate::{
    catalog::{Entry, FunctionId, Index},
    text::{clip, did_you_mean},
};

/// The functions that one user may call.
pub struct Offer {
    index: Arc<Index>,
    /// In order.
    functions: Vec<FunctionId>,
    names: OnceLock<TypeNames>,
    description: OnceLock<String>,
}

impl Offer {
    pub fn new(index: Arc<Index>, functions: Vec<FunctionId>) -> Self {
        Self { index, functions, names: OnceLock::new(), description: OnceLock::new() }
    }

    pub fn entries(&self) -> impl ExactSizeIterator<Item = Entry<'_>> {
        self.functions.iter().map(|&id| self.index.get(id))
    }

    pub fn find(&self, path: &str) -> Option<Entry<'_>> {
        self.index.find(path).filter(|entry| self.functions.binary_search(&entry.id).is_ok())
    }

    /// The names right under `codemode.<prefix>`.
    pub fn members<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = &'a str> {
        self.entries().filter_map(move |entry| entry.path.strip_prefix(prefix)?.split('.').next())
    }

    /// What to tell a model that named a function that it does not have.
    pub fn unknown(&self, path: &str) -> String {
        let near = did_you_mean(path, self.entries().map(|entry| entry.path));
        format!("there is no such function.{near}")
    }

    fn printer(&self, detail: Detail) -> Printer<'_> {
        Printer::new(&self.index, self.names.get_or_init(|| TypeNames::of(&self.index)), detail)
    }

    /// One line, for an error message.
    pub fn signature(&self, entry: Entry) -> String {
        let signature = self.printer(Detail::BARE).signature(self.index.get(entry.id));
        let arguments = signature.rsplit_once("): Promise<").map_or(&*signature, |(arguments, _)| arguments);
        format!("codemode.{}{})", entry.path, clip(arguments, 1200))
    }

    /// The `code` tool's description.
    pub fn description(&self) -> &str {
        self.description.get_or_init(|| {
            let mut printer = self.printer(Detail::COMPACT);
            let mut text =
                "Runs a JavaScript program: async () => { ... return result; }\n\ndeclare const codemode: {\n"
                    .to_owned();
            for entry in self.entries() {
                text += &format!("{}{}{};\n", printer.doc(entry, ""), key(entry.path), printer.signature(entry));
            }
            text += "};\n";
            let mut printed = 0;
            while let Some(&key) = printer.used.get_index(printed) {
                text += &(printer.definition(key) + "\n");
                printed += 1;
            }
            text
        })
    }
}
