//! `Intl.ListFormat`.

use std::fmt;

use icu::{
    list::{
        ListFormatter,
        options::{ListFormatterOptions, ListLength},
    },
    locale::Locale,
};
use writeable::{Part, PartsWrite, Writeable};

use super::{coverage, options::Options, parts::Parts};

const MOST_ITEMS: usize = 10_000;

pub struct ListFormat(ListFormatter);

impl ListFormat {
    pub fn new(locale: &Locale, options: &mut Options) -> Result<Self, String> {
        let kind = options.choice("type", &["conjunction", "disjunction", "unit"])?;
        let style = options.choice("style", &["long", "short", "narrow"])?;
        coverage::require(locale, &format!("list {kind} {style}"))?;
        let make = match kind {
            "conjunction" => ListFormatter::try_new_and,
            "disjunction" => ListFormatter::try_new_or,
            _ => ListFormatter::try_new_unit,
        };
        let length = match style {
            "long" => ListLength::Wide,
            "short" => ListLength::Short,
            _ => ListLength::Narrow,
        };
        make(locale.into(), ListFormatterOptions::default().with_length(length))
            .map(Self)
            .map_err(|error| error.to_string())
    }

    pub fn format(&self, items: &[String]) -> Result<Parts, String> {
        if items.len() > MOST_ITEMS {
            return Err(format!("Intl.ListFormat takes at most {MOST_ITEMS} items"));
        }
        let mut sink = Sink::default();
        self.0.format(items.iter()).write_to_parts(&mut sink).map_err(|error| error.to_string())?;
        Ok(sink.parts)
    }
}

/// ICU4X writes all of a list's text inside parts, and never nests them.
#[derive(Default)]
struct Sink {
    parts: Parts,
    text: String,
}

impl fmt::Write for Sink {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.text.write_str(text)
    }
}

impl PartsWrite for Sink {
    type SubPartsWrite = Self;

    fn with_part(&mut self, part: Part, mut write: impl FnMut(&mut Self) -> fmt::Result) -> fmt::Result {
        write(self)?;
        self.parts.push(part.value, &std::mem::take(&mut self.text));
        Ok(())
    }
}
