//! `Intl.NumberFormat`: round, write the digits, then add the compact label, the style's label and the sign.

mod compact;
mod currency;
mod digits;
mod rounding;
mod unit;

use fixed_decimal::{Decimal, FloatPrecision, Sign, SignDisplay};
use icu::{
    experimental::{dimension::provider::percent::DecimalPercentV1, provider::Baked},
    locale::Locale,
    plurals::{PluralOperands, PluralRules},
};
use icu_provider::DataPayload;
use serde_json::Value;

use self::{compact::Compact, currency::Currency};
pub use self::{digits::Digits, rounding::Rounding};
use super::{
    coverage,
    data::{cardinal_rules, load},
    options::{Options, is_truthy, unsupported},
    parts::Parts,
};

pub enum Number {
    Finite(Decimal),
    Infinite(Sign),
    Nan,
}

impl Number {
    /// Keeps every magnitude far inside the `i16` that `Decimal` counts in.
    const LONGEST: usize = 1000;

    /// Reads a double as JavaScript prints it, or an exact decimal with no exponent.
    pub fn parse(text: &str) -> Result<Self, String> {
        if text.len() > Self::LONGEST {
            return Err(format!("A number to format may have at most {} digits", Self::LONGEST));
        }
        let finite = match text {
            "NaN" => return Ok(Self::Nan),
            "Infinity" => return Ok(Self::Infinite(Sign::None)),
            "-Infinity" => return Ok(Self::Infinite(Sign::Negative)),
            _ if text.contains(['e', 'E']) => {
                text.parse().ok().and_then(|double| Decimal::try_from_f64(double, FloatPrecision::RoundTrip).ok())
            }
            _ => text.parse().ok(),
        };
        finite.map(Self::Finite).ok_or_else(|| format!("Invalid number: {text}"))
    }
}

/// What plural rules look at, for digits that count a power of ten.
pub fn operands(number: &Decimal, exponent: u8) -> PluralOperands {
    PluralOperands::from_significand_and_exponent(&number.absolute, exponent)
}

enum Style {
    Decimal,
    Percent(DataPayload<DecimalPercentV1>),
    Currency(Currency),
    Unit(unit::Names),
}

pub struct NumberFormat {
    style: Style,
    digits: Digits,
    rounding: Rounding,
    compact: Option<Compact>,
    sign_display: SignDisplay,
    rules: PluralRules,
    not_a_number: &'static str,
}

impl NumberFormat {
    pub fn new(locale: &Locale, options: &mut Options) -> Result<Self, String> {
        let mut digits = Digits::new(locale, options)?;
        let style_name = options.choice("style", &["decimal", "percent", "currency", "unit"])?;
        coverage::require(locale, style_name)?;
        let style = match style_name {
            "percent" => Style::Percent(load(&Baked, locale, "")?),
            "currency" => Style::Currency(Currency::new(locale, options, &mut digits)?),
            "unit" => Style::Unit(unit::names(locale, options)?),
            _ => Style::Decimal,
        };
        // ECMA-402 gives these no effect under another style, and programs do pass them.
        for name in ["currency", "currencyDisplay", "currencySign", "unit", "unitDisplay"] {
            options.take(name);
        }

        let notation = options.peek("notation", &["standard", "compact"])?;
        let is_compact = notation == "compact";
        let usual = match &style {
            Style::Currency(currency) if !is_compact => currency.fraction_digits..=currency.fraction_digits,
            Style::Percent(_) => 0..=0,
            _ => 0..=3,
        };
        let rounding = Rounding::new(options, usual, is_compact)?;
        read_grouping(options, &mut digits, is_compact)?;
        options.report("notation", notation);
        let width = options.peek("compactDisplay", &["short", "long"])?;
        let compact = if is_compact {
            if style_name == "percent" {
                return Err(format!("{} with the style percent", unsupported("notation", notation)));
            }
            options.report("compactDisplay", width);
            coverage::require(locale, &format!("compact {style_name} {width}"))?;
            // CLDR has only short forms for use with a currency symbol.
            let has_symbol = matches!(&style, Style::Currency(currency) if !currency.is_named());
            Some(Compact::new(locale, width == "long" && !has_symbol)?)
        } else {
            None
        };
        let sign_display =
            match options.choice("signDisplay", &["auto", "always", "never", "exceptZero", "negative"])? {
                "always" => SignDisplay::Always,
                "never" => SignDisplay::Never,
                "exceptZero" => SignDisplay::ExceptZero,
                "negative" => SignDisplay::Negative,
                _ => SignDisplay::Auto,
            };
        rounding.report_mode(options);
        let rules = cardinal_rules(locale)?;
        Ok(Self { style, digits, rounding, compact, sign_display, rules, not_a_number: not_a_number(locale) })
    }

    pub fn format(&self, text: &str) -> Result<Parts, String> {
        // A hundred stands in for NaN and infinity, because its plural form is "other" in most languages.
        let other = PluralOperands::from(100_u32);
        let (number, signed, count) = match Number::parse(text)? {
            Number::Nan => (Parts::of("nan", self.not_a_number), Decimal::from(0), other),
            Number::Infinite(sign) => (Parts::of("infinity", "∞"), Decimal::from(1).with_sign(sign), other),
            Number::Finite(number) => self.write_finite(number),
        };
        let sign = signed.with_sign_display(self.sign_display).sign;
        let mut parts = self.digits.sign(sign);
        Ok(match &self.style {
            Style::Currency(currency) => currency.write(&number, sign, &self.digits, count, &self.rules),
            Style::Percent(patterns) if sign == Sign::None => {
                number.within(&patterns.get().unsigned_pattern, "percentSign")
            }
            Style::Percent(patterns) => number
                .beside(&parts, &patterns.get().signed_pattern, |parts, text| parts.push_trimmed("percentSign", text)),
            Style::Unit(names) => {
                parts.append(&number);
                parts.within(names.get().get(count, &self.rules), "unit")
            }
            Style::Decimal => {
                parts.append(&number);
                parts
            }
        })
    }

    /// Gives the unsigned text, the rounded number, and what a label beside it must agree with.
    fn write_finite(&self, mut number: Decimal) -> (Parts, Decimal, PluralOperands) {
        if matches!(self.style, Style::Percent(_)) {
            number.multiply_pow10(2);
        }
        let (rounded, exponent) = match &self.compact {
            Some(compact) => compact.scale(&number, &self.rounding),
            None => (self.rounding.apply(number), 0),
        };
        let mut parts = self.digits.write(&rounded);
        if let Some(compact) = &self.compact {
            parts = compact.label(parts, &rounded, exponent, &self.rules);
        }
        let count = operands(&rounded, exponent);
        (parts, rounded, count)
    }
}

fn read_grouping(options: &mut Options, digits: &mut Digits, compact: bool) -> Result<(), String> {
    let usual = if compact { "min2" } else { "auto" };
    let given = options.take("useGrouping").unwrap_or(usual.into());
    if !is_truthy(&given) {
        digits.grouping.primary = 0;
        options.report("useGrouping", false);
        return Ok(());
    }
    let strategy = match &given {
        Value::Bool(_) => "always",
        Value::String(text) if text == "true" || text == "false" => usual,
        other => other.as_str().unwrap_or_default(),
    };
    match strategy {
        "always" => digits.grouping.min_grouping = 1,
        "min2" => digits.grouping.min_grouping = 2,
        "auto" => {}
        _ => return Err(unsupported("useGrouping", &given)),
    }
    options.report("useGrouping", strategy);
    Ok(())
}

/// ICU4X does not carry this symbol.
fn not_a_number(locale: &Locale) -> &'static str {
    match locale.id.to_string().as_str() {
        "ru" | "ru-RU" => "не\u{a0}число",
        "fi" | "fi-FI" => "epäluku",
        "lv" | "lv-LV" => "NS",
        "zh-TW" | "zh-HK" | "zh-Hant" | "zh-Hant-TW" => "非數值",
        "ar" | "ar-AE" | "ar-SA" | "ar-EG" => "ليس\u{a0}رقمًا",
        _ => "NaN",
    }
}
