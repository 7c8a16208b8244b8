//! `Intl.DateTimeFormat` and `Date.parse`, with V8's answers.
//!
//! `options` turns a request into a skeleton, `patterns` finds the locale's pattern for it, and `formatter` fills the
//! pattern in, with local time from `zone`.

mod formatter;
mod options;
mod parse;
mod patterns;
mod tokens;
mod zone;
mod zone_name;

use serde_json::json;

use self::{formatter::Formatter, options::Options, patterns::Patterns};
use super::Table;
use crate::sandbox::answer;

/// A `Date` lies at most this many milliseconds from 1970.
const FARTHEST_MS: i64 = 8_640_000_000_000_000;
const DAY_MS: i64 = 86_400_000;
/// The Gregorian calendar repeats every 400 years, weekdays included, which brings any `Date` within jiff's range.
const CYCLE_YEARS: i64 = 400;
const CYCLE_MS: i64 = 146_097 * DAY_MS;
const LONGEST_QUESTION: usize = 16 * 1024;

#[derive(Default)]
pub struct Dates {
    formatters: Table<Formatter>,
}

impl Dates {
    /// Answers the topics that start with `date.`.
    pub fn ask(&mut self, topic: &str, question: &str) -> Result<String, String> {
        if question.len() > LONGEST_QUESTION {
            return Err("The locales and options of a date format are too long".into());
        }
        match topic {
            "date.parse" => answer(question, |text: String| Ok(parse::parse(&text))),
            "date.open" => answer(question, |(locales, options): (Vec<String>, Options)| {
                let (formatter, resolved) = Formatter::new(&locales, options)?;
                Ok(json!({ "id": self.formatters.add(formatter)?, "resolved": resolved }))
            }),
            "date.format" => answer(question, |(id, ms): (u32, i64)| {
                Ok(self.formatters.get(id)?.parts(ms)?.into_iter().map(|part| part.value).collect::<String>())
            }),
            "date.parts" => answer(question, |(id, ms): (u32, i64)| self.formatters.get(id)?.parts(ms)),
            "date.locales" => answer(question, |(mut locales, _): (Vec<String>, serde::de::IgnoredAny)| {
                locales.retain(|tag| Patterns::supports(tag));
                Ok(locales)
            }),
            _ => Err(format!("There is no service `{topic}`")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn open(dates: &mut Dates, locale: &str, mut options: serde_json::Value) -> Result<String, String> {
        options["method"] = "toLocaleString".into();
        dates.ask("date.open", &json!([[locale], options]).to_string())
    }

    #[test]
    fn formats_up_to_the_ends_of_time_and_no_further() {
        let mut dates = Dates::default();
        open(&mut dates, "en-US", json!({ "timeZone": "Asia/Tokyo" })).unwrap();
        let mut format = |ms: i64| dates.ask("date.format", &format!("[0,{ms}]"));
        assert_eq!(format(FARTHEST_MS).unwrap(), r#""9/13/275760, 9:00:00 AM""#);
        assert_eq!(format(-FARTHEST_MS).unwrap(), r#""4/20/271822, 9:18:59 AM""#);
        for ms in [FARTHEST_MS + 1, -FARTHEST_MS - 1, i64::MIN, i64::MAX] {
            assert_eq!(format(ms).unwrap_err(), "Invalid time value");
        }
    }

    #[test]
    fn a_refusal_names_its_cause() {
        for (locale, options, cause) in [
            ("th-TH", json!({}), "th-TH"),
            ("en-US-u-ca-hebrew", json!({}), "ca-hebrew"),
            ("en-US", json!({ "era": "long" }), "era"),
            ("en-US", json!({ "calendar": "hebrew" }), "calendar"),
            ("en-US", json!({ "timeZoneName": "longGeneric" }), "longGeneric"),
            ("en-US", json!({ "timeZone": "Mars/Olympus" }), "Mars/Olympus"),
            ("en-US", json!({ "hour": "numeric", "second": "numeric" }), "hour, second"),
        ] {
            let refusal = open(&mut Dates::default(), locale, options).unwrap_err();
            assert!(refusal.contains(cause), "{refusal}");
        }
    }
}
