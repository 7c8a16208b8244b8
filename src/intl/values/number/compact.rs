//! Compact notation: 1.2M, or 1.2 million.

use fixed_decimal::{Decimal, Sign, UnsignedDecimal};
use icu::{
    decimal::provider::{Baked, DecimalCompactLongV1, DecimalCompactShortV1},
    locale::Locale,
    plurals::PluralRules,
};
use icu_provider::DataPayload;

use super::{Rounding, operands};
use crate::intl::values::{data::load, parts::Parts};

pub struct Compact(DataPayload<DecimalCompactShortV1>);

impl Compact {
    pub fn new(locale: &Locale, long: bool) -> Result<Self, String> {
        Ok(Self(if long {
            load::<DecimalCompactLongV1>(&Baked, locale, "")?.cast()
        } else {
            load(&Baked, locale, "")?
        }))
    }

    /// Gives the rounded digits to show and the power of ten that they count.
    pub fn scale(&self, number: &Decimal, rounding: &Rounding) -> (Decimal, u8) {
        let at = |magnitude: i16| {
            let entry = self.0.get().0.iter().filter(|entry| i16::from(entry.sized) <= magnitude).last();
            let exponent = entry.map_or(0, |entry| entry.sized.saturating_sub(entry.variable.get_default().0.get()));
            let mut scaled = number.clone();
            scaled.multiply_pow10(-i16::from(exponent));
            (rounding.apply(scaled), exponent)
        };
        // Rounding can carry into the next unit, as 999,999 does.
        let (rounded, exponent) = at(number.nonzero_magnitude_start());
        at(number.nonzero_magnitude_start().max(rounded.nonzero_magnitude_start() + i16::from(exponent)))
    }

    pub fn label(&self, digits: Parts, scaled: &Decimal, exponent: u8, rules: &PluralRules) -> Parts {
        let magnitude = scaled.nonzero_magnitude_start() + i16::from(exponent);
        let Some(entry) = self.0.get().0.iter().filter(|entry| i16::from(entry.sized) <= magnitude).last() else {
            return digits;
        };
        // A form for exactly one, such as the French "mille", is not for minus one. 1.0 selects the ordinary form.
        let mut count = scaled.clone();
        if scaled.sign == Sign::Negative && scaled.absolute == UnsignedDecimal::ONE {
            count.absolute.pad_end(-1);
        }
        let agrees = rules.category_for(&count) == rules.category_for(scaled);
        digits.within(entry.variable.get(operands(if agrees { &count } else { scaled }, 0), rules).1, "compact")
    }
}
