//! Reads an options object with JavaScript's coercions, and collects what `resolvedOptions` reports.
//!
//! Reading an option removes it, and `finish` refuses what is left, so no option can be ignored.

use std::{fmt::Display, ops::RangeInclusive};

use icu::locale::Locale;
use serde_json::{Map, Value};

pub struct Options {
    given: Map<String, Value>,
    /// The locale's `-u-` keywords that have not been read.
    keywords: Vec<(String, String)>,
    tag: String,
    tag_keywords: String,
    resolved: Map<String, Value>,
}

impl Options {
    pub fn new(locale: &Locale, given: Map<String, Value>) -> Self {
        let keywords = locale.extensions.unicode.keywords.iter();
        Self {
            given,
            keywords: keywords.map(|(key, value)| (key.to_string(), value.to_string())).collect(),
            tag: locale.id.to_string(),
            tag_keywords: String::new(),
            resolved: Map::from_iter([("locale".into(), Value::Null)]),
        }
    }

    pub fn take(&mut self, name: &str) -> Option<Value> {
        self.given.remove(name)
    }

    pub fn text(&mut self, name: &str) -> Option<String> {
        self.take(name).map(|value| value.as_str().map_or_else(|| value.to_string(), str::to_owned))
    }

    /// One of `allowed`, the first by default, without reporting it.
    pub fn peek(&mut self, name: &str, allowed: &[&'static str]) -> Result<&'static str, String> {
        let given = self.text(name);
        let found = allowed.iter().find(|value| given.as_ref().is_none_or(|given| given == *value));
        found.copied().ok_or_else(|| {
            format!("{}; use one of: {}", unsupported(name, given.unwrap_or_default()), allowed.join(", "))
        })
    }

    /// One of `allowed`, the first by default.
    pub fn choice(&mut self, name: &str, allowed: &[&'static str]) -> Result<&'static str, String> {
        self.peek(name, allowed).inspect(|value| self.report(name, *value))
    }

    pub fn flag(&mut self, name: &str) -> Option<bool> {
        self.take(name).as_ref().map(is_truthy)
    }

    pub fn integer(&mut self, name: &str, range: RangeInclusive<i16>) -> Result<Option<i16>, String> {
        let Some(text) = self.text(name) else { return Ok(None) };
        match text.trim().parse::<f64>() {
            Ok(number) if (f64::from(*range.start())..=f64::from(*range.end())).contains(&number) => {
                Ok(Some(number as i16))
            }
            _ => Err(format!("{name} value is out of range.")),
        }
    }

    /// A setting that the locale's `-u-` extension can also give. The option wins. Read them in the order of their keys.
    pub fn or_keyword(&mut self, option: Option<String>, key: &str) -> Option<String> {
        let Some(index) = self.keywords.iter().position(|(found, _)| found == key) else { return option };
        let (_, written) = self.keywords.remove(index);
        let value = if written.is_empty() { "true" } else { &written };
        if option.as_ref().is_none_or(|option| option == value) {
            self.tag_keywords += format!("-{key}-{written}").trim_end_matches('-');
        }
        option.or_else(|| Some(value.to_owned()))
    }

    /// Reports the locale as its language alone, as V8 does where its data has nothing for the region.
    pub fn report_language(&mut self, locale: &Locale, except: &[&str]) {
        if !except.contains(&self.tag.as_str()) {
            self.tag = locale.id.language.to_string();
        }
    }

    pub fn report(&mut self, name: &str, value: impl Into<Value>) {
        self.resolved.insert(name.into(), value.into());
    }

    /// Gives the resolved options. Keywords that were not read belong to other formatters, as `-u-ca-` does.
    pub fn finish(mut self) -> Result<Map<String, Value>, String> {
        if let Some(name) = self.given.keys().next() {
            return Err(format!("The option {name:.50} is not supported"));
        }
        let extension = if self.tag_keywords.is_empty() { "" } else { "-u" };
        self.report("locale", format!("{}{extension}{}", self.tag, self.tag_keywords));
        Ok(self.resolved)
    }
}

pub fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || value == false || value == 0 || value == "")
}

pub fn unsupported(name: &str, value: impl Display) -> String {
    format!("The value \"{:.50}\" of the option {name} is not supported", value.to_string())
}
