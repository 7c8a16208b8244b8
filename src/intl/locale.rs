//! Which locale a list of requested ones means.

use icu::{
    experimental::{provider::Baked, relativetime::provider::DatetimeRelativeDayLongV1},
    locale::{Locale, LocaleCanonicalizer, locale},
};
use icu_provider::prelude::*;

const MOST_TAGS: usize = 100;
const LONGEST_TAG: usize = 100;

/// The first of the list that there is data for, or en-US for an empty list.
///
/// V8 knows more languages than ICU4X, so falling back to en-US for a list of unknown ones could differ silently.
pub fn choose(requested: &[String]) -> Result<Locale, String> {
    let locales = canonical(&requested.iter().filter(|tag| *tag != "default").cloned().collect::<Vec<_>>())?;
    match locales.iter().find(|locale| !locale.id.language.is_unknown()) {
        None => Ok(locale!("en-US")),
        Some(first) => {
            let known = locales.iter().find(|locale| has_data(locale));
            known.cloned().ok_or_else(|| format!("The locale {first} is not supported"))
        }
    }
}

/// The tags in their standard spelling, without repeats.
pub fn canonical(requested: &[String]) -> Result<Vec<Locale>, String> {
    if requested.len() > MOST_TAGS || requested.iter().any(|tag| tag.len() > LONGEST_TAG) {
        return Err(format!("A list may have at most {MOST_TAGS} locales of {LONGEST_TAG} characters each"));
    }
    let mut locales = Vec::new();
    for tag in requested {
        let mut locale: Locale = tag.parse().map_err(|_| format!("Invalid language tag: {tag}"))?;
        LocaleCanonicalizer::new_common().canonicalize(&mut locale);
        if !locales.contains(&locale) {
            locales.push(locale);
        }
    }
    Ok(locales)
}

/// ICU4X has no list of its locales, but every language that it covers has its own word for "yesterday".
pub fn has_data(locale: &Locale) -> bool {
    let wanted = DataLocale::from(&locale.id);
    let request = DataRequest { id: DataIdentifierBorrowed::for_locale(&wanted), ..Default::default() };
    DataProvider::<DatetimeRelativeDayLongV1>::load(&Baked, request)
        .is_ok_and(|response| !response.metadata.locale.unwrap_or(wanted).language.is_unknown())
}
