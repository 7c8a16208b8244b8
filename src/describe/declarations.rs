//! Declarations ready to use: functions with the types that they need, in as much detail as there is room for.

use super::{
    Offer,
    latency::{self, Shown},
    type_names::TypeKey,
    typescript::{Detail, Printer, key},
};
use crate::{catalog::Entry, text::clip};

impl Offer {
    pub(super) fn latency(&self, entry: Entry, shown: &Shown) -> String {
        shown
            .get(entry.path)
            .copied()
            .or(entry.function.p95_ms)
            .or(entry.shelf.p95_ms)
            .map(latency::label)
            .unwrap_or_default()
    }

    /// The type of `codemode`, for these functions in this order.
    fn members(&self, printer: &mut Printer, entries: &[Entry], shown: &Shown) -> String {
        let mut shelves: indexmap::IndexMap<usize, String> = indexmap::IndexMap::new();
        for &entry in entries {
            let doc = printer.doc(entry, &self.latency(entry, shown));
            *shelves.entry(entry.shelf_number).or_default() +=
                &format!("{doc}{}{};\n", key(entry.member_name()), printer.signature(entry));
        }
        let nested = |(shelf, members): (usize, String)| match self.index.shelves[shelf].flat {
            true => members,
            false => format!("{}: {{\n{members}}};\n", key(&self.index.namespaces[shelf])),
        };
        shelves.into_iter().map(nested).collect()
    }

    /// Everything in this detail, unless that is longer than `room`.
    pub(super) fn whole(&self, entries: &[Entry], detail: Detail, room: usize, shown: &Shown) -> Option<String> {
        let mut printer = self.printer(detail);
        let members = format!("declare const codemode: {{\n{}}};\n", self.members(&mut printer, entries, shown));
        let (types, left_out) = printer.definitions("", room.checked_sub(members.len())?);
        left_out.is_empty().then(|| members + &types)
    }

    /// The functions in the most detail that fits in most of `room`, and as many of their types as the rest allows.
    pub(super) fn within(&self, entries: &[Entry], room: usize, shown: &Shown) -> String {
        self.whole(entries, Detail::FULL, room, shown).unwrap_or_else(|| {
            let attempts = [Detail::COMPACT, Detail::TERSE, Detail::BARE].into_iter().map(|detail| {
                let mut printer = self.printer(detail);
                (self.members(&mut printer, entries, shown), printer)
            });
            let (members, printer) = first_or_last(attempts, |(members, _)| members.len() <= room * 3 / 4);
            with_types(format!("declare const codemode: {{\n{members}}};\n"), printer, room)
        })
    }

    /// A named type that one of the user's functions leads to.
    pub(super) fn named_type(&self, name: &str, room: usize) -> Option<String> {
        let reachable = self.reachable.get_or_init(|| {
            let mut printer = self.printer(Detail { depth: usize::MAX, ..Detail::BARE });
            self.entries().for_each(|entry| drop(printer.signature(entry)));
            printer.definitions("", usize::MAX);
            printer.used.iter().map(|&key| (printer.name(key).to_owned(), key)).collect()
        });
        let key: TypeKey = *reachable.get(name)?;
        let mut printer = self.printer(Detail::COMPACT);
        printer.used.insert(key);
        let size = printer.definition(key).len();
        Some(with_types(String::new(), printer, room.max(size + 1)))
    }

    /// Everything, as a `.d.ts` file. It is a module, so that no type can clash with the DOM's.
    pub fn declaration_file(&self) -> String {
        let mut printer = self.printer(Detail::FULL);
        let members = self.members(&mut printer, &self.entries().collect::<Vec<_>>(), &Shown::default());
        format!(
            "declare global {{\n  const codemode: Codemode;\n}}\n\nexport interface Codemode {{\n\
             search(query: string): Promise<{{ name: string; summary: string }}[]>;\n\
             describe(name: string): Promise<string>;\n\
             headers(reply: unknown): {{ next?: Record<string, any>; [name: string]: any }};\n{members}}}\n\n{}",
            printer.definitions("export ", usize::MAX).0
        )
    }
}

fn first_or_last<T>(attempts: impl Iterator<Item = T>, fits: impl Fn(&T) -> bool) -> T {
    let mut last = None;
    for attempt in attempts {
        if fits(last.insert(attempt)) {
            break;
        }
    }
    last.expect("there is an attempt")
}

pub(super) fn with_types(mut text: String, mut printer: Printer, room: usize) -> String {
    let (types, left_out) = printer.definitions("", room.saturating_sub(text.len()));
    text += &types;
    if !left_out.is_empty() {
        text += &format!("// For the other types, use codemode.describe(name): {}\n", clip(&left_out.join(", "), 300));
    }
    text
}
