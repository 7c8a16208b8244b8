//! Loads CLDR data from ICU4X directly. Its own currency, compact and relative-time formatters fix the rounding and
//! give no parts, so they cannot follow ECMA-402.

use icu::{
    locale::Locale,
    plurals::{PluralRules, PluralRulesPreferences},
};
use icu_provider::prelude::*;

/// `attributes` picks one entry of a keyed table, such as a currency.
pub fn load<M: DataMarker>(
    provider: &impl DataProvider<M>,
    locale: &Locale,
    attributes: &str,
) -> Result<DataPayload<M>, String> {
    load_ranked(provider, locale, attributes).map(|(payload, _)| payload)
}

/// Like `load`, and ranks the locale that had the data: 0 for the root, and more for each subtag.
pub fn load_ranked<M: DataMarker>(
    provider: &impl DataProvider<M>,
    locale: &Locale,
    attributes: &str,
) -> Result<(DataPayload<M>, u8), String> {
    let missing = || format!("There is no data for the locale {locale} {attributes:.50}");
    let attributes = DataMarkerAttributes::try_from_str(attributes).map_err(|_| missing())?;
    let wanted = if M::INFO.is_singleton { DataLocale::default() } else { M::make_locale(locale.into()) };
    let id = DataIdentifierBorrowed::for_marker_attributes_and_locale(attributes, &wanted);
    let mut metadata = DataRequestMetadata::default();
    metadata.silent = true;
    let response = provider.load(DataRequest { id, metadata }).map_err(|_| missing())?;
    let found = response.metadata.locale.unwrap_or(wanted);
    let subtags = [!found.language.is_unknown(), found.script.is_some(), found.region.is_some()];
    Ok((response.payload, subtags.into_iter().map(u8::from).sum()))
}

pub fn cardinal_rules(locale: &Locale) -> Result<PluralRules, String> {
    PluralRules::try_new_cardinal(PluralRulesPreferences::from(locale)).map_err(|error| error.to_string())
}
