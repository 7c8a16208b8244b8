//! The options of `Intl.DateTimeFormat`: checking them, adding the defaults, and saying which fields they ask for.

use serde::Deserialize;

pub const STYLES: [&str; 4] = ["full", "long", "medium", "short"];
pub const ZONE_NAMES: [(&str, &str); 4] =
    [("short", "z"), ("long", "zzzz"), ("shortOffset", "O"), ("longOffset", "OOOO")];
/// By the length of a field, as in `M` to `MMMMM`.
pub const WIDTHS: [&str; 5] = ["numeric", "2-digit", "short", "long", "narrow"];

/// Who is asking, which decides the fields that are shown by default.
#[derive(Clone, Copy, Deserialize, PartialEq)]
pub enum Method {
    #[serde(rename = "DateTimeFormat")]
    Constructor,
    #[serde(rename = "toLocaleString")]
    Both,
    #[serde(rename = "toLocaleDateString")]
    Date,
    #[serde(rename = "toLocaleTimeString")]
    Time,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Options {
    method: Method,
    pub time_zone: Option<String>,
    pub date_style: Option<String>,
    pub time_style: Option<String>,
    pub hour12: Option<bool>,
    pub hour_cycle: Option<String>,
    weekday: Option<String>,
    year: Option<String>,
    month: Option<String>,
    day: Option<String>,
    hour: Option<String>,
    minute: Option<String>,
    second: Option<String>,
    fractional_second_digits: Option<String>,
    time_zone_name: Option<String>,
    era: Option<String>,
    day_period: Option<String>,
    calendar: Option<String>,
    numbering_system: Option<String>,
    locale_matcher: Option<String>,
    format_matcher: Option<String>,
}

/// The fields to show, in CLDR's letters, each with the option that asked for it.
pub type Skeleton = Vec<(&'static str, &'static str)>;

impl Options {
    /// Refuses what is not a field and cannot be matched.
    pub fn check(&self) -> Result<(), String> {
        pick("dateStyle", &self.date_style, &STYLES)?;
        pick("timeStyle", &self.time_style, &STYLES)?;
        pick("hourCycle", &self.hour_cycle, &["h11", "h12", "h23", "h24"])?;
        pick("era", &self.era, &[])?;
        pick("dayPeriod", &self.day_period, &[])?;
        pick("calendar", &self.calendar, &["gregory"])?;
        pick("numberingSystem", &self.numbering_system, &["latn"])?;
        pick("localeMatcher", &self.locale_matcher, &["best fit", "lookup"])?;
        pick("formatMatcher", &self.format_matcher, &["best fit", "basic"]).map(drop)
    }

    pub fn is_styled(&self) -> bool {
        self.date_style.is_some() || self.time_style.is_some()
    }

    pub fn add_defaults(&mut self) {
        let has_date = [&self.weekday, &self.year, &self.month, &self.day].into_iter().any(Option::is_some);
        let has_time =
            [&self.hour, &self.minute, &self.second, &self.fractional_second_digits].into_iter().any(Option::is_some);
        let (date, time) = match self.method {
            _ if self.is_styled() => (false, false),
            Method::Date => (!has_date, false),
            Method::Time => (false, !has_time),
            _ if has_date || has_time => (false, false),
            Method::Constructor => (true, false),
            Method::Both => (true, true),
        };
        let numeric = || std::array::from_fn(|_| Some("numeric".to_owned()));
        if date {
            [self.year, self.month, self.day] = numeric();
        }
        if time {
            [self.hour, self.minute, self.second] = numeric();
        }
    }

    /// The fields of the date and those of the time, in the order of the keys in `patterns.txt`.
    pub fn skeletons(&self, twelve_hours: bool) -> Result<(Skeleton, Skeleton), String> {
        let (mut date, mut time) = (Skeleton::new(), Skeleton::new());
        let add = |to: &mut Skeleton, name, value, values: &[&str], fields: &[&'static str]| {
            pick(name, value, values).map(|index| to.extend(index.map(|index| (name, fields[index]))))
        };
        let numeric = &WIDTHS[..2];
        add(&mut date, "year", &self.year, numeric, &["y", "yy"])?;
        add(&mut date, "month", &self.month, &WIDTHS, &["M", "MM", "MMM", "MMMM", "MMMMM"])?;
        add(&mut date, "weekday", &self.weekday, &WIDTHS[2..], &["E", "EEEE", "EEEEE"])?;
        add(&mut date, "day", &self.day, numeric, &["d", "dd"])?;
        add(&mut time, "hour", &self.hour, numeric, if twelve_hours { &["h", "hh"] } else { &["H", "HH"] })?;
        add(&mut time, "minute", &self.minute, numeric, &["m", "mm"])?;
        add(&mut time, "second", &self.second, numeric, &["s", "ss"])?;
        add(
            &mut time,
            "fractionalSecondDigits",
            &self.fractional_second_digits,
            &["1", "2", "3"],
            &["S", "SS", "SSS"],
        )?;
        let (names, fields) = (ZONE_NAMES.map(|(name, _)| name), ZONE_NAMES.map(|(_, field)| field));
        add(&mut time, "timeZoneName", &self.time_zone_name, &names, &fields)?;
        Ok((date, time))
    }
}

fn pick(name: &str, value: &Option<String>, values: &[&str]) -> Result<Option<usize>, String> {
    let Some(value) = value else { return Ok(None) };
    match values.iter().position(|known| known == value) {
        None if values.is_empty() => Err(format!("The date option {name} is not supported")),
        None => Err(format!("The date option {name} cannot be \"{value}\" here. Use one of: {}", values.join(", "))),
        index => Ok(index),
    }
}
