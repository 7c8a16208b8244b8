//! Which locale a list of requested ones means.

use icu::locale::{Locale, locale};

/// The first of the list, or en-US.
pub fn choose(requested: &[String]) -> Result<Locale, String> {
    requested
        .first()
        .map_or(Ok(locale!("en-US")), |tag| tag.parse().map_err(|_| "Incorrect locale information provided".into()))
}
