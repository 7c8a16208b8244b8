//! `toLocaleUpperCase` and `toLocaleLowerCase`, for the languages that have rules of their own.

use icu::{casemap::CaseMapper, locale::Locale};

/// In bytes. The copies that conversion makes are outside the run's memory limit.
const LONGEST: usize = 1 << 20;

pub fn convert(tag: &str, upper: bool, text: &str) -> Result<String, String> {
    if text.len() > LONGEST {
        return Err(format!("Changing case by a locale's rules takes at most {LONGEST} bytes"));
    }
    let language = tag.parse::<Locale>().map_err(|_| format!("Invalid language tag: {tag:.50}"))?.id;
    let mapper = CaseMapper::new();
    let converted =
        if upper { mapper.uppercase_to_string(text, &language) } else { mapper.lowercase_to_string(text, &language) };
    Ok(converted.into_owned())
}
