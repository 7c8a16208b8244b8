//! A locale's digits, separators and signs.

use fixed_decimal::{Decimal, Sign};
use icu::{
    decimal::provider::{Baked, DecimalDigitsV1, DecimalSymbolsV1, GroupingSizes},
    locale::Locale,
};

use crate::intl::values::{
    data::load,
    options::{Options, unsupported},
    parts::Parts,
};

pub struct Digits {
    digits: [char; 10],
    pub decimal: String,
    pub group: String,
    /// A `primary` size of 0 turns grouping off.
    pub grouping: GroupingSizes,
    pub minus: String,
    plus: String,
}

impl Digits {
    pub fn new(locale: &Locale, options: &mut Options) -> Result<Self, String> {
        let symbols = load::<DecimalSymbolsV1>(&Baked, locale, "")?;
        let symbols = symbols.get();
        let system = symbols.numsys();
        let asked = options.text("numberingSystem");
        // Another system brings its own currency and percent patterns, which ICU4X has only in part.
        if let Some(asked) = options.or_keyword(asked, "nu").filter(|asked| asked != system) {
            return Err(format!("{} for the locale {}", unsupported("numberingSystem", asked), locale.id));
        }
        options.report("numberingSystem", system);
        Ok(Self {
            digits: *load::<DecimalDigitsV1>(&Baked, &Locale::UNKNOWN, system)?.get(),
            decimal: symbols.decimal_separator().into(),
            group: symbols.grouping_separator().into(),
            grouping: symbols.grouping_sizes,
            minus: symbols.minus_sign_prefix().into(),
            plus: symbols.plus_sign_prefix().into(),
        })
    }

    pub fn sign(&self, sign: Sign) -> Parts {
        let mut parts = Parts::default();
        match sign {
            Sign::Negative => parts.push_trimmed("minusSign", &self.minus),
            Sign::Positive => parts.push_trimmed("plusSign", &self.plus),
            Sign::None => {}
        }
        parts
    }

    /// The number without its sign.
    pub fn write(&self, number: &Decimal) -> Parts {
        let (lowest, highest) = number.magnitude_range().into_inner();
        let digit = |magnitude| self.digits[usize::from(number.digit_at(magnitude))];
        let primary = i16::from(self.grouping.primary);
        let secondary = if self.grouping.secondary == 0 { primary } else { self.grouping.secondary.into() };
        let grouped = primary > 0 && highest + 1 >= primary + i16::from(self.grouping.min_grouping);

        let mut parts = Parts::default();
        let mut run = String::new();
        for magnitude in (0..=highest).rev() {
            run.push(digit(magnitude));
            if grouped && magnitude >= primary && (magnitude - primary) % secondary == 0 {
                parts.push("integer", &std::mem::take(&mut run));
                parts.push("group", &self.group);
            }
        }
        parts.push("integer", &run);
        if lowest < 0 {
            parts.push("decimal", &self.decimal);
            parts.push("fraction", &(lowest..0).rev().map(digit).collect::<String>());
        }
        parts
    }
}
