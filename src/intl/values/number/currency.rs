//! Puts a currency's symbol, code or name beside a number.

use fixed_decimal::Sign;
use icu::{
    experimental::{
        dimension::{
            currency::CurrencyType,
            provider::currency::{
                essentials::CurrencyEssentialsV1,
                extended::CurrencyExtendedDataV1,
                fractions::CurrencyFractionsV1,
                patterns::CurrencyPatternsDataV1,
                symbols::{CurrencyDecimalSymbolsV1, CurrencySymbolsV1},
            },
        },
        provider::Baked,
    },
    locale::Locale,
    pattern::PatternItem,
    plurals::{PluralOperands, PluralRules},
    properties::{
        CodePointMapData,
        props::{GeneralCategory, GeneralCategoryGroup},
    },
};
use icu_provider::DataPayload;

use super::Digits;
use crate::intl::values::{coverage, data::load, options::Options, parts::Parts};

pub struct Currency {
    pub fraction_digits: i16,
    label: Label,
}

enum Label {
    Symbol {
        symbol: String,
        patterns: DataPayload<CurrencyEssentialsV1>,
        accounting: bool,
    },
    Name {
        code: String,
        names: Option<DataPayload<CurrencyExtendedDataV1>>,
        patterns: DataPayload<CurrencyPatternsDataV1>,
    },
}

impl Currency {
    /// Some locales and currencies have their own separators for money, so this may change `digits`.
    pub fn new(locale: &Locale, options: &mut Options, digits: &mut Digits) -> Result<Self, String> {
        let given = options.text("currency").unwrap_or_default();
        let currency =
            CurrencyType::try_from_str(&given).map_err(|_| format!("Invalid currency code : {given:.50}"))?;
        let code = given.to_ascii_uppercase();
        options.report("currency", code.as_str());
        let display = options.choice("currencyDisplay", &["symbol", "narrowSymbol", "code", "name"])?;
        let accounting = options.choice("currencySign", &["standard", "accounting"])? == "accounting";
        coverage::require(locale, &format!("currency {display} {code}"))?;
        if accounting {
            coverage::require(locale, "accounting")?;
        }

        // ICU4X has these only where they depend on the currency.
        match locale.id.to_string().as_str() {
            "de-AT" => digits.group = ".".into(),
            "fr-CH" => digits.decimal = ".".into(),
            _ => {}
        }
        if let Ok(symbols) = load::<CurrencyDecimalSymbolsV1>(&Baked, locale, &code) {
            digits.decimal = symbols.get().decimal_separator().into();
            digits.group = symbols.get().grouping_separator().into();
        }
        let label = if display == "name" {
            Label::Name { names: load(&Baked, locale, &code).ok(), patterns: load(&Baked, locale, "")?, code }
        } else {
            let find = |key: &str| load::<CurrencySymbolsV1>(&Baked, locale, key).ok();
            let narrow = format!("{code}n");
            let symbol = match display {
                "narrowSymbol" if !coverage::writes_code(locale, &narrow) => find(&narrow).or_else(|| find(&code)),
                "symbol" if !coverage::writes_code(locale, &code) => find(&code),
                _ => None,
            };
            let symbol = symbol.map_or(code, |symbol| symbol.get().as_str().into());
            Label::Symbol { symbol, patterns: load(&Baked, locale, "")?, accounting }
        };
        // V8's release of CLDR gives the Pakistani rupee no minor unit.
        let fraction_digits = if given.eq_ignore_ascii_case("PKR") {
            0
        } else {
            load::<CurrencyFractionsV1>(&Baked, locale, "")?.get().resolve(currency).digits.into()
        };
        Ok(Self { fraction_digits, label })
    }

    pub fn is_named(&self) -> bool {
        matches!(self.label, Label::Name { .. })
    }

    pub fn write(
        &self,
        number: &Parts,
        sign: Sign,
        digits: &Digits,
        count: PluralOperands,
        rules: &PluralRules,
    ) -> Parts {
        let mut parts = digits.sign(sign);
        match &self.label {
            Label::Name { code, names, patterns } => {
                let name = names.as_ref().map_or(code.as_str(), |names| names.get().get(count, rules));
                parts.append(number);
                parts.beside(&Parts::of("currency", name), patterns.get().get(count, rules), |parts, text| {
                    parts.push("literal", text)
                })
            }
            Label::Symbol { symbol, patterns, accounting } => {
                // V8 does not use CLDR's patterns for symbols that are letters: it adds a space to the plain ones.
                let patterns = patterns.get();
                let (positive, negative) = if *accounting {
                    (patterns.get_positive_accounting(false, false), patterns.get_negative_accounting(false, false))
                } else {
                    (patterns.get_positive(false, false), patterns.get_negative(false, false))
                };
                let signed = negative.filter(|pattern| match sign {
                    Sign::Negative => true,
                    Sign::Positive => {
                        pattern.iter().any(|item| matches!(item, PatternItem::Literal(text) if text.contains(MINUS)))
                    }
                    Sign::None => false,
                });
                let mut label = Parts::default();
                label.push_trimmed("currency", symbol);
                let mut body = number.beside(&label, signed.unwrap_or(positive), |parts, text| {
                    // The pattern has the locale's minus written out, direction marks and all.
                    for (index, piece) in text.replace(&digits.minus, "-").split(MINUS).enumerate() {
                        if index > 0 {
                            parts.append(&digits.sign(sign));
                        }
                        parts.push("literal", piece);
                    }
                });
                let categories = CodePointMapData::<GeneralCategory>::new();
                body.space_currency(|c| !GeneralCategoryGroup::Symbol.contains(categories.get(c)));
                if signed.is_some() {
                    return body;
                }
                parts.append(&body);
                parts
            }
        }
    }
}

const MINUS: [char; 2] = ['-', '\u{2212}'];
