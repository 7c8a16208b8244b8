//! `Date.parse`. Like V8, it reads as much of the ISO form as it can and the rest by loose rules, so it accepts and
//! refuses the same oddities: `Invoice 7` is a date, and `13/01/2026` is not. Local time is UTC.

use jiff::{civil::Date, tz::Offset};

use super::{
    CYCLE_MS, CYCLE_YEARS, DAY_MS, FARTHEST_MS,
    tokens::{Token, Tokens},
};

/// Milliseconds since 1970.
pub fn parse(text: &str) -> Option<i64> {
    let (mut tokens, mut fields) = (Tokens::new(text), Fields::default());
    fields.read_iso(&mut tokens)?;
    fields.saw_number = !fields.date.is_empty();
    while tokens.next != Token::End {
        fields.read_loosely(&mut tokens)?;
    }
    let ms = fields.midnight()? + fields.time_of_day()? - fields.offset()?;
    (ms.abs() <= FARTHEST_MS).then_some(ms)
}

#[derive(Default)]
struct Fields {
    /// Up to three numbers, in the order written.
    date: Vec<i64>,
    month: Option<i64>,
    is_iso: bool,
    /// Hour, minute, second and millisecond, as far as they have been read.
    time: Vec<i64>,
    half: Option<i64>,
    offset_sign: i64,
    offset_hours: Option<i64>,
    offset_minutes: Option<i64>,
    saw_number: bool,
}

impl Fields {
    /// Stops where the text leaves the ISO form, which after a `T` is an error.
    fn read_iso(&mut self, tokens: &mut Tokens) -> Option<()> {
        let year = match sign(tokens.next) {
            Some(sign) => {
                tokens.take();
                tokens.fixed(6, 0..=999_999).filter(|&year| year != 0 || sign > 0).map(|year| sign * year)
            }
            None => tokens.fixed(4, 0..=9999),
        };
        let Some(year) = year else { return Some(()) };
        self.date.push(year);
        for most in [12, 31] {
            if tokens.skip('-') {
                let Some(value) = tokens.fixed(2, 1..=most) else { return Some(()) };
                self.date.push(value);
            }
        }
        if tokens.next == Token::T {
            tokens.take();
            self.read_iso_time(tokens)?;
        }
        self.is_iso = tokens.next == Token::End;
        Some(())
    }

    fn read_iso_time(&mut self, tokens: &mut Tokens) -> Option<()> {
        self.time.push(tokens.fixed(2, 0..=24)?);
        require(tokens.skip(':'))?;
        self.time.push(tokens.fixed(2, 0..=59)?);
        if tokens.skip(':') {
            self.time.push(tokens.fixed(2, 0..=59)?);
            if tokens.skip('.') {
                self.time.push(milliseconds(tokens.take())?);
            }
        }
        if tokens.next == Token::Z {
            tokens.take();
        } else if let Some(sign) = sign(tokens.next) {
            tokens.take();
            let (hours, minutes) = match tokens.fixed(4, 0..=2359) {
                Some(both) => (both / 100, both % 100),
                None => (tokens.fixed(2, 0..=23).filter(|_| tokens.skip(':'))?, tokens.fixed(2, 0..=59)?),
            };
            require(minutes < 60)?;
            self.set_offset(sign, hours, Some(minutes));
        }
        require(tokens.next == Token::End)
    }

    fn read_loosely(&mut self, tokens: &mut Tokens) -> Option<()> {
        let in_utc = (self.offset_hours, self.offset_minutes) == (Some(0), Some(0));
        match tokens.take() {
            Token::Number { value, .. } => self.read_number(value, tokens)?,
            Token::Half(hour) if !self.time.is_empty() => self.half = Some(hour),
            Token::Month(month) => {
                self.month = Some(month);
                tokens.skip('-');
            }
            Token::Zone(hours) if self.saw_number => self.set_offset(hours.signum(), hours.abs(), Some(0)),
            Token::Z if self.saw_number => self.set_offset(1, 0, Some(0)),
            // Other words, such as a weekday, may only come first, and not touching a number.
            Token::Half(_) | Token::Zone(_) | Token::Z | Token::T | Token::Word => {
                require(!self.saw_number && !matches!(tokens.next, Token::Number { .. }))?;
            }
            token @ Token::Symbol('+' | '-') if in_utc || !self.time.is_empty() => {
                self.read_offset(sign(token)?, tokens)?;
            }
            Token::Symbol('+' | '-' | ')') => require(!self.saw_number)?,
            _ => {}
        }
        Some(())
    }

    fn read_number(&mut self, value: i64, tokens: &mut Tokens) -> Option<()> {
        self.saw_number = true;
        let continues_time = matches!((self.time.len(), value), (1 | 2, 0..60) | (3, 0..1000));
        if tokens.skip(':') {
            if tokens.skip(':') {
                require(self.time.is_empty())?;
                self.time.extend([value, 0]);
            } else {
                require(self.time.len() < 4)?;
                self.time.push(value);
                tokens.skip('.');
            }
        } else if tokens.skip('.') && continues_time {
            self.time.extend([value, milliseconds(tokens.take())?]);
            self.time.resize(4, 0);
        } else if self.offset_hours.is_some() && self.offset_minutes.is_none() && value < 60 {
            self.offset_minutes = Some(value);
        } else if continues_time {
            self.time.push(value);
            self.time.resize(4, 0);
            require(matches!(tokens.next, Token::End | Token::Space | Token::Z | Token::Symbol('+' | '-')))?;
        } else {
            require(self.date.len() < 3)?;
            self.date.push(value);
            tokens.skip('-');
        }
        Some(())
    }

    fn read_offset(&mut self, sign: i64, tokens: &mut Tokens) -> Option<()> {
        self.saw_number = true;
        let (mut number, mut width) = (0, 0);
        if let Token::Number { value, digits } = tokens.next {
            (number, width) = (value, digits);
            tokens.take();
        }
        match width {
            _ if tokens.next == Token::Symbol(':') => self.set_offset(sign, number, None),
            1 | 2 => self.set_offset(sign, number, Some(0)),
            3 | 4 => self.set_offset(sign, number / 100, Some(number % 100)),
            _ => return None,
        }
        Some(())
    }

    fn set_offset(&mut self, sign: i64, hours: i64, minutes: Option<i64>) {
        (self.offset_sign, self.offset_hours, self.offset_minutes) = (sign, Some(hours), minutes);
    }

    fn midnight(&self) -> Option<i64> {
        require(!self.date.is_empty())?;
        // A missing number is 1, which is why `Jan 2` falls in 2001.
        let [first, second, third] = std::array::from_fn(|index| self.date.get(index).copied().unwrap_or(1));
        let year_first = self.is_iso || !(1..=31).contains(&first);
        let (year, month, day) = match (self.month, year_first) {
            (None, true) => (first, second, third),
            (None, false) => (third, first, second),
            (Some(month), true) => (first, month, second),
            (Some(month), false) => (second, month, first),
        };
        let year = match year {
            0..50 if !self.is_iso => year + 2000,
            50..100 if !self.is_iso => year + 1900,
            _ => year,
        };
        require((1..=31).contains(&day) && year.abs() < 1_000_000)?;
        // Counting from the first of the month lets February 30 run over into March.
        let start = Date::new((year % CYCLE_YEARS) as i16, month.try_into().ok()?, 1).ok()?;
        let start = Offset::UTC.to_timestamp(start.into()).ok()?.as_millisecond();
        Some(start + year / CYCLE_YEARS * CYCLE_MS + (day - 1) * DAY_MS)
    }

    fn time_of_day(&self) -> Option<i64> {
        let [mut hour, minute, second, ms] = std::array::from_fn(|index| self.time.get(index).copied().unwrap_or(0));
        if let Some(half) = self.half {
            require(hour <= 12)?;
            hour = hour % 12 + half;
        }
        let total = ((hour * 60 + minute) * 60 + second) * 1000 + ms;
        (minute < 60 && second < 60 && ms < 1000 && total <= DAY_MS).then_some(total)
    }

    fn offset(&self) -> Option<i64> {
        let seconds = self.offset_hours.unwrap_or(0) * 3600 + self.offset_minutes.unwrap_or(0) * 60;
        (seconds <= i32::MAX.into()).then_some(self.offset_sign * seconds * 1000)
    }
}

fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}

fn sign(token: Token) -> Option<i64> {
    match token {
        Token::Symbol('+') => Some(1),
        Token::Symbol('-') => Some(-1),
        _ => None,
    }
}

fn milliseconds(fraction: Token) -> Option<i64> {
    let Token::Number { value, digits } = fraction else { return None };
    Some(value * 1000 / 10_i64.pow(digits.min(9) as u32))
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(512))]

        #[test]
        fn every_spelling_of_an_instant_reads_back(second in -30_000_000_000..200_000_000_000_i64, quarter in -48..56) {
            let zone = Offset::from_seconds(quarter * 900).unwrap().to_time_zone();
            let moment = Timestamp::from_second(second).unwrap().to_zoned_datetime(zone);
            for spelling in [
                "%Y-%m-%dT%H:%M:%S%:z",
                "%Y-%m-%d %H:%M:%S.000000%z",
                "%a, %d %b %Y %H:%M:%S %z",
                "%-m/%-d/%Y, %-I:%M:%S %p GMT%:z",
                "%A, %B %-d, %Y %H:%M:%S UTC%z (a (nested) comment)",
            ] {
                let text = moment.strftime(spelling).to_string();
                prop_assert_eq!(parse(&text), Some(second * 1000), "{}", text);
            }
        }

        #[test]
        fn any_text_gives_a_valid_date_or_none(text in "([0-9]{1,12}|[-+:./ ,()TZé\\x00]|jan|pm|gmt|est){0,16}") {
            prop_assert!(parse(&text).is_none_or(|ms| ms.abs() <= FARTHEST_MS));
        }
    }
}
