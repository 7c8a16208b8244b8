//! `Intl.PluralRules`.

use icu::{
    locale::Locale,
    plurals::{PluralCategory, PluralRules},
};

use super::{
    coverage,
    number::{Number, Rounding, operands},
    options::Options,
};

pub struct Plurals {
    rules: PluralRules,
    rounding: Rounding,
}

impl Plurals {
    pub fn new(locale: &Locale, options: &mut Options) -> Result<Self, String> {
        let kind = options.choice("type", &["cardinal", "ordinal"])?;
        coverage::require(locale, &format!("plural {kind}"))?;
        options.report_language(locale, &["pt-PT"]);
        options.choice("notation", &["standard"])?;
        let make = if kind == "ordinal" { PluralRules::try_new_ordinal } else { PluralRules::try_new_cardinal };
        let rules = make(locale.into()).map_err(|error| error.to_string())?;
        let rounding = Rounding::new(options, 0..=3, false)?;
        options.report("pluralCategories", rules.categories().map(name).collect::<Vec<_>>());
        rounding.report_mode(options);
        Ok(Self { rules, rounding })
    }

    pub fn select(&self, number: &str) -> Result<&'static str, String> {
        Ok(match Number::parse(number)? {
            Number::Finite(number) => name(self.rules.category_for(operands(&self.rounding.apply(number), 0))),
            _ => "other",
        })
    }
}

fn name(category: PluralCategory) -> &'static str {
    match category {
        PluralCategory::Zero => "zero",
        PluralCategory::One => "one",
        PluralCategory::Two => "two",
        PluralCategory::Few => "few",
        PluralCategory::Many => "many",
        PluralCategory::Other => "other",
    }
}
