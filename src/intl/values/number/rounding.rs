//! The digit options of ECMA-402. Like V8, it rounds a double's shortest decimal form, so 1.005 becomes 1.01.

use std::ops::RangeInclusive;

use fixed_decimal::{Decimal, SignedRoundingMode as Mode, UnsignedRoundingMode as Unsigned};

use crate::intl::values::options::{Options, unsupported};

const MODES: [(&str, Mode); 9] = [
    ("halfExpand", Mode::Unsigned(Unsigned::HalfExpand)),
    ("halfEven", Mode::Unsigned(Unsigned::HalfEven)),
    ("halfTrunc", Mode::Unsigned(Unsigned::HalfTrunc)),
    ("halfCeil", Mode::HalfCeil),
    ("halfFloor", Mode::HalfFloor),
    ("expand", Mode::Unsigned(Unsigned::Expand)),
    ("trunc", Mode::Unsigned(Unsigned::Trunc)),
    ("ceil", Mode::Ceil),
    ("floor", Mode::Floor),
];

pub struct Rounding {
    integer: i16,
    /// The least and the most digits. With both `fraction` and `significant`, `priority` decides.
    fraction: Option<(i16, i16)>,
    significant: Option<(i16, i16)>,
    priority: &'static str,
    mode: (&'static str, Mode),
    trailing_zeros: &'static str,
}

impl Rounding {
    pub const RELATIVE_TIME: Self = Self {
        integer: 1,
        fraction: Some((0, 3)),
        significant: None,
        priority: "auto",
        mode: MODES[1],
        trailing_zeros: "auto",
    };

    /// `usual` is the style's own range of fraction digits.
    pub fn new(options: &mut Options, usual: RangeInclusive<i16>, compact: bool) -> Result<Self, String> {
        let integer = options.integer("minimumIntegerDigits", 1..=21)?.unwrap_or(1);
        let fraction =
            (options.integer("minimumFractionDigits", 0..=100)?, options.integer("maximumFractionDigits", 0..=100)?);
        let significant = (
            options.integer("minimumSignificantDigits", 1..=21)?,
            options.integer("maximumSignificantDigits", 1..=21)?,
        );
        let mut priority = options.peek("roundingPriority", &["auto", "morePrecision", "lessPrecision"])?;
        options.peek("roundingIncrement", &["1"])?;
        let mode = match options.text("roundingMode") {
            None => MODES[0],
            Some(name) => {
                MODES.into_iter().find(|mode| mode.0 == name).ok_or_else(|| unsupported("roundingMode", name))?
            }
        };
        let trailing_zeros = options.peek("trailingZeroDisplay", &["auto", "stripIfInteger"])?;

        let (has_fraction, has_significant) = (fraction != (None, None), significant != (None, None));
        let least = fraction.0.unwrap_or(fraction.1.map_or(*usual.start(), |most| most.min(*usual.start())));
        let fraction = (least, fraction.1.unwrap_or(least.max(*usual.end())));
        let significant = (significant.0.unwrap_or(1), significant.1.unwrap_or(21));
        let (fraction, significant) = if priority != "auto" {
            (Some(fraction), Some(significant))
        } else if has_significant {
            (None, Some(significant))
        } else if compact && !has_fraction {
            priority = "morePrecision";
            (Some((0, 0)), Some((1, 2)))
        } else {
            (Some(fraction), None)
        };

        options.report("minimumIntegerDigits", integer);
        for (name, range) in [("Fraction", fraction), ("Significant", significant)] {
            let Some((least, most)) = range else { continue };
            if least > most {
                return Err(format!("maximum{name}Digits value is out of range."));
            }
            options.report(&format!("minimum{name}Digits"), least);
            options.report(&format!("maximum{name}Digits"), most);
        }
        Ok(Self { integer, fraction, significant, priority, mode, trailing_zeros })
    }

    /// Apart from `new` because these come last in `resolvedOptions`.
    pub fn report_mode(&self, options: &mut Options) {
        options.report("roundingIncrement", 1);
        options.report("roundingMode", self.mode.0);
        options.report("roundingPriority", self.priority);
        options.report("trailingZeroDisplay", self.trailing_zeros);
    }

    /// Rounds, and pads with the zeros that are to be shown.
    pub fn apply(&self, mut number: Decimal) -> Decimal {
        let last_significant = |number: &Decimal, digits: i16| number.nonzero_magnitude_start() - digits + 1;
        let significant = self.significant.filter(|&(_, most)| {
            self.fraction.is_none_or(|(_, places)| {
                // V8 settles a tie after rounding, which may have added a digit in front.
                let mut last = last_significant(&number, most);
                if last == -places {
                    last = last_significant(&number.clone().rounded_with_mode(last, self.mode.1), most);
                }
                (last <= -places) == (self.priority == "morePrecision")
            })
        });
        let (least, most) = self.fraction.unwrap_or_default();
        number.round_with_mode(significant.map_or(-most, |(_, most)| last_significant(&number, most)), self.mode.1);
        number.absolute.trim_end();
        number.absolute.trim_start();
        if self.trailing_zeros == "auto" || number.nonzero_magnitude_end() < 0 {
            let last = significant.map_or(-least, |(least, _)| last_significant(&number, least));
            number.absolute.pad_end(last);
        }
        number.absolute.pad_start(self.integer);
        number
    }
}
