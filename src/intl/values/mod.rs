//! Collation, numbers, plurals, lists and relative times.
//!
//! A topic named after a constructor makes a formatter and gives its id and resolved options. The others use one.

mod case;
mod collator;
mod coverage;
mod data;
mod list;
mod number;
mod options;
mod parts;
mod plural;
mod relative;

use std::cmp::Ordering;

use icu::locale::Locale;
use serde_json::{Map, Value, json};

use self::{
    collator::Collators, list::ListFormat, number::NumberFormat, options::Options, plural::Plurals,
    relative::RelativeTimeFormat,
};
use super::{Table, locale};
use crate::sandbox::answer;

#[derive(Default)]
pub struct Values {
    collators: Collators,
    numbers: Table<NumberFormat>,
    plurals: Table<Plurals>,
    lists: Table<ListFormat>,
    relative_times: Table<RelativeTimeFormat>,
}

impl Values {
    /// Answers the topics that start with `intl.`.
    pub fn ask(&mut self, topic: &str, question: &str) -> Result<String, String> {
        match topic {
            "intl.Collator" => open(question, |locale, options| self.collators.add(locale, options)),
            "intl.NumberFormat" => {
                open(question, |locale, options| self.numbers.add(NumberFormat::new(locale, options)?))
            }
            "intl.PluralRules" => open(question, |locale, options| self.plurals.add(Plurals::new(locale, options)?)),
            "intl.ListFormat" => open(question, |locale, options| self.lists.add(ListFormat::new(locale, options)?)),
            "intl.RelativeTimeFormat" => {
                open(question, |locale, options| self.relative_times.add(RelativeTimeFormat::new(locale, options)?))
            }
            "intl.number" => answer(question, |(id, split, number): (u32, bool, String)| {
                Ok(self.numbers.get(id)?.format(&number)?.into_json(split))
            }),
            "intl.list" => answer(question, |(id, split, items): (u32, bool, Vec<String>)| {
                Ok(self.lists.get(id)?.format(&items)?.into_json(split))
            }),
            "intl.relative" => answer(question, |(id, split, number, unit): (u32, bool, String, String)| {
                Ok(self.relative_times.get(id)?.format(&number, &unit)?.into_json(split))
            }),
            "intl.plural" => answer(question, |(id, number): (u32, String)| self.plurals.get(id)?.select(&number)),
            "intl.case" => {
                answer(question, |(tag, upper, text): (String, bool, String)| case::convert(&tag, upper, &text))
            }
            "intl.canonical" => answer(question, |(tags, _): Request| tags_where(&tags, |_| true)),
            "intl.supported" => answer(question, |(tags, _): Request| tags_where(&tags, coverage::covers)),
            _ => Err(format!("There is no service `{topic}`")),
        }
    }

    /// Collator 0 is that of en-US, and needs no opening.
    pub fn collate(&self, collator: u32, a: &[u8], b: &[u8]) -> Option<Ordering> {
        Some(self.collators.get(collator)?.compare_utf8(a, b))
    }
}

/// Locales and options, as the guest's `open` sends them.
type Request = (Vec<String>, Map<String, Value>);

fn open(question: &str, add: impl FnOnce(&Locale, &mut Options) -> Result<u32, String>) -> Result<String, String> {
    answer(question, |(tags, given): Request| {
        let locale = locale::choose(&tags)?;
        if !coverage::covers(&locale) {
            return Err(format!("The locale {locale} is not supported; try its language alone, or en-US"));
        }
        let mut options = Options::new(&locale, given);
        options.peek("localeMatcher", &["best fit", "lookup"])?;
        let id = add(&locale, &mut options)?;
        Ok(json!({ "id": id, "resolved": options.finish()? }))
    })
}

fn tags_where(tags: &[String], keep: impl Fn(&Locale) -> bool) -> Result<Vec<String>, String> {
    Ok(locale::canonical(tags)?.into_iter().filter(keep).map(|locale| locale.to_string()).collect())
}
