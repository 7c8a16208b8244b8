//! Which locales and features give the same text as V8.
//!
//! ICU4X and V8 carry different releases of CLDR, and ICU4X lacks some tables. A locale is listed only after its output
//! has been compared with Node's, and whatever differed is refused. Compare again when either of them is upgraded.

use icu::locale::Locale;

/// Lines of `TAG TAG: gap, gap`, where a gap is a feature to refuse.
const LOCALES: &str = include_str!("coverage.txt");

/// Lines of `TAG TAG: USD, CHFn`: the currencies that V8 writes as their code where ICU4X, having no entry for the
/// locale, falls back to a symbol such as "US$". A final `n` means the narrow symbol.
const CODES: &str = include_str!("currency-codes.txt");

pub fn covers(locale: &Locale) -> bool {
    entries(LOCALES, locale).is_some()
}

/// A gap such as `compact` also covers the features that start with it, such as `compact decimal long`.
pub fn require(locale: &Locale, feature: &str) -> Result<(), String> {
    if entries(LOCALES, locale).is_some_and(|mut gaps| gaps.any(|gap| feature.starts_with(gap))) {
        return Err(format!("The format \"{feature}\" is not supported for the locale {}", locale.id));
    }
    Ok(())
}

pub fn writes_code(locale: &Locale, currency: &str) -> bool {
    entries(CODES, locale).is_some_and(|mut codes| codes.any(|code| code == currency))
}

fn entries(table: &'static str, locale: &Locale) -> Option<impl Iterator<Item = &'static str>> {
    let tag = locale.id.to_string();
    table.lines().find_map(|line| {
        let (tags, entries) = line.split_once(": ").unwrap_or((line, ""));
        tags.split(' ').any(|listed| listed == tag).then(|| entries.split_terminator(", "))
    })
}
