//! The action header: the part of a description that stands alone, since some clients read only 2,048 characters.

use std::collections::HashSet;

use super::{Offer, texts::length};
use crate::text::{clip, one_line};

pub const LONGEST: usize = 2000;

impl Offer {
    pub(super) fn make_header(&self, is_inline: bool) -> String {
        let purpose = one_line(&self.texts.purpose);
        let purpose =
            if purpose.is_empty() { "Use this for any task that the functions below can do." } else { &purpose };
        let find = if is_inline {
            "Types follow below; if cut off, in a program use"
        } else {
            "Get types first with the `search` tool, or in a program"
        };
        let mut tail = format!(
            "\n{find} `await codemode.search(\"words\")` → [{{name, summary}}] and `await codemode.describe(name)` → declarations.\n\
             Time: {}s per run. Calls in sequence add up; calls in Promise.all cost only the slowest. Plan with each function's p95.",
            self.answer_ms as f64 / 1000.0
        );
        let rules = self.only_of_offered(self.texts.rules.iter().map(String::as_str));
        if !rules.is_empty() {
            tail += "\nRules:";
            tail.extend(rules.iter().map(|rule| format!("\n- {}", one_line(rule))));
        }
        let head = format!(
            "{purpose}\nSend one JavaScript program that does the whole task: async () => {{ const x = await codemode.NAME({{ arg }}); return answer; }}\n\
             Only the returned value reaches you, so filter and total in code. No network or imports from npm. A failed call throws.\n"
        );
        let room = LONGEST.saturating_sub(length(&head) + length(&tail));
        let lists = [self.names(), self.sources(100), self.sources(50), self.sources(0)];
        let list = lists.iter().find(|list| length(list) <= room).cloned();
        head + &list.unwrap_or_else(|| format!("{} functions in many sources.", self.functions.len())) + &tail
    }

    fn names(&self) -> String {
        let lines = self.shelves().map(|(shelf, entries)| {
            let prefix = if self.index.shelves[shelf].flat {
                String::new()
            } else {
                format!("{}.", self.index.namespaces[shelf])
            };
            let listed = |writes| {
                entries
                    .iter()
                    .filter(|it| it.function.write == writes)
                    .map(|it| it.member_name())
                    .collect::<Vec<_>>()
                    .join(" ")
            };
            let parts =
                [("reads", listed(false)), ("writes", listed(true))].into_iter().filter(|(_, names)| !names.is_empty());
            format!(
                "codemode.{prefix}NAME {}",
                parts.map(|(kind, names)| format!("{kind}: {names}")).collect::<Vec<_>>().join("; ")
            )
        });
        let names = lines.collect::<Vec<_>>().join("\n");
        if names.is_empty() { "You have no functions here.".into() } else { names }
    }

    /// Each source with its number of functions, and up to `about` characters on what it is for.
    pub(super) fn sources(&self, about: usize) -> String {
        let lines = self.shelves().map(|(number, entries)| {
            let shelf = &self.index.shelves[number];
            let place = if shelf.flat {
                "codemode.*".to_owned()
            } else {
                format!("codemode.{}.*", self.index.namespaces[number])
            };
            let about = if about > 0 { clip(&one_line(&shelf.description), about).into_owned() } else { String::new() };
            format!("{place} ({}) {about}", entries.len()).trim_end().to_owned()
        });
        format!("Sources (functions):\n{}", lines.collect::<Vec<_>>().join("\n"))
    }

    /// Leaves out each text that names a function which this user does not have.
    pub(super) fn only_of_offered<'t>(&self, texts: impl Iterator<Item = &'t str>) -> Vec<&'t str> {
        let offered: HashSet<&str> = self.entries().map(|entry| entry.member_name()).collect();
        let withheld: HashSet<&str> =
            self.index.entries().map(|entry| entry.member_name()).filter(|name| !offered.contains(name)).collect();
        let names_one = |text: &str| {
            let is_word = |it: char| it.is_ascii_alphanumeric() || it == '_';
            text.split(|it| !is_word(it)).filter(|word| withheld.contains(word)).any(|word| {
                // A function may be named `save`, which in prose is only a word.
                word.contains(|it: char| it == '_' || it.is_uppercase())
                    || text.contains(&format!("{word}("))
                    || text.contains(&format!(".{word}"))
            })
        };
        texts.filter(|text| !text.trim().is_empty() && !names_one(text)).collect()
    }
}
