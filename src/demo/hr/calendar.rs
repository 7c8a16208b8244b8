//! Date arithmetic. The working week is Monday to Friday, with no holidays.

use jiff::civil::{Date, Weekday};
use jiff::{SignedDuration, ToSpan};

/// The date that many days later, or earlier if negative.
pub fn shift(date: Date, days: i32) -> Date {
    date.saturating_add(SignedDuration::from_hours(24 * i64::from(days)))
}

/// The working days on and after a date.
pub fn working_days(from: Date) -> impl Iterator<Item = Date> {
    from.series(1.day()).filter(|date| !matches!(date.weekday(), Weekday::Saturday | Weekday::Sunday))
}

/// The last date of a leave of that many working days. A half day takes up its whole date.
pub fn last_day_of_leave(start: Date, days: f64) -> Date {
    working_days(start).take(days.ceil() as usize).last().unwrap_or(start)
}
