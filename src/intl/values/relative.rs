//! `Intl.RelativeTimeFormat`.

use fixed_decimal::Sign;
use icu::{
    experimental::{provider::Baked, relativetime::provider::*},
    locale::Locale,
    pattern::PatternItem,
    plurals::PluralRules,
};
use icu_provider::{DataPayload, marker::ErasedMarker};

use super::{
    coverage,
    data::{cardinal_rules, load},
    number::{Digits, Number, Rounding, operands},
    options::Options,
    parts::Parts,
};

pub struct RelativeTimeFormat {
    locale: Locale,
    style: &'static str,
    /// Whether to say "yesterday" for "1 day ago".
    words: bool,
    digits: Digits,
    rules: PluralRules,
}

impl RelativeTimeFormat {
    pub fn new(locale: &Locale, options: &mut Options) -> Result<Self, String> {
        let style = options.choice("style", &["long", "short", "narrow"])?;
        coverage::require(locale, &format!("relative {style}"))?;
        let words = options.choice("numeric", &["always", "auto"])? == "auto";
        let digits = Digits::new(locale, options)?;
        Ok(Self { locale: locale.clone(), style, words, digits, rules: cardinal_rules(locale)? })
    }

    pub fn format(&self, text: &str, unit: &str) -> Result<Parts, String> {
        let (Number::Finite(number), Ok(offset)) = (Number::parse(text)?, text.parse::<f64>()) else {
            return Err(format!("Invalid relative time: {text} is not finite"));
        };
        let patterns = self.patterns(unit)?;
        let patterns = patterns.get();
        // V8 takes a value within half a hundredth of a whole number for that number, and has words only up to two.
        let hundredths = (offset * 100.0).round();
        if self.words
            && offset.abs() < 2.1
            && hundredths % 100.0 == 0.0
            && let Some(word) = patterns.get_relative((hundredths / 100.0) as i8)
        {
            return Ok(Parts::of("literal", word));
        }
        let forms = if number.sign == Sign::Negative { &patterns.past } else { &patterns.future };
        let number = Rounding::RELATIVE_TIME.apply(number);
        let mut parts = Parts::default();
        for item in forms.get(operands(&number, 0), &self.rules).iter() {
            match item {
                PatternItem::Literal(text) => parts.push("literal", text),
                PatternItem::Placeholder(_) => parts.append(&self.digits.write(&number)),
            }
        }
        Ok(parts)
    }

    fn patterns(&self, unit: &str) -> Result<DataPayload<ErasedMarker<RelativeTimePatternData<'static>>>, String> {
        macro_rules! by_style {
            ($long:ty, $short:ty, $narrow:ty) => {
                match self.style {
                    "long" => load::<$long>(&Baked, &self.locale, "")?.cast(),
                    "short" => load::<$short>(&Baked, &self.locale, "")?.cast(),
                    _ => load::<$narrow>(&Baked, &self.locale, "")?.cast(),
                }
            };
        }
        Ok(match unit.strip_suffix('s').unwrap_or(unit) {
            "second" => {
                by_style!(DatetimeRelativeSecondLongV1, DatetimeRelativeSecondShortV1, DatetimeRelativeSecondNarrowV1)
            }
            "minute" => {
                by_style!(DatetimeRelativeMinuteLongV1, DatetimeRelativeMinuteShortV1, DatetimeRelativeMinuteNarrowV1)
            }
            "hour" => by_style!(DatetimeRelativeHourLongV1, DatetimeRelativeHourShortV1, DatetimeRelativeHourNarrowV1),
            "day" => by_style!(DatetimeRelativeDayLongV1, DatetimeRelativeDayShortV1, DatetimeRelativeDayNarrowV1),
            "week" => by_style!(DatetimeRelativeWeekLongV1, DatetimeRelativeWeekShortV1, DatetimeRelativeWeekNarrowV1),
            "month" => {
                by_style!(DatetimeRelativeMonthLongV1, DatetimeRelativeMonthShortV1, DatetimeRelativeMonthNarrowV1)
            }
            "quarter" => by_style!(
                DatetimeRelativeQuarterLongV1,
                DatetimeRelativeQuarterShortV1,
                DatetimeRelativeQuarterNarrowV1
            ),
            "year" => by_style!(DatetimeRelativeYearLongV1, DatetimeRelativeYearShortV1, DatetimeRelativeYearNarrowV1),
            _ => return Err(format!("Invalid unit argument for format() '{unit:.50}'")),
        })
    }
}
