//! Which time zone a name or an offset means, and its local time at any instant.

use icu::time::zone::iana::IanaParserExtended;
use jiff::{
    Timestamp,
    civil::DateTime,
    tz::{Offset, TimeZone},
};

use super::{CYCLE_MS, CYCLE_YEARS, FARTHEST_MS};

/// V8 still reports these zones by their former names.
const FORMER_NAMES: &[(&str, &str)] = &[
    ("Africa/Asmara", "Africa/Asmera"),
    ("America/Argentina/Buenos_Aires", "America/Buenos_Aires"),
    ("America/Argentina/Catamarca", "America/Catamarca"),
    ("America/Argentina/Cordoba", "America/Cordoba"),
    ("America/Argentina/Jujuy", "America/Jujuy"),
    ("America/Argentina/Mendoza", "America/Mendoza"),
    ("America/Atikokan", "America/Coral_Harbour"),
    ("America/Indiana/Indianapolis", "America/Indianapolis"),
    ("America/Kentucky/Louisville", "America/Louisville"),
    ("America/Nuuk", "America/Godthab"),
    ("Asia/Ho_Chi_Minh", "Asia/Saigon"),
    ("Asia/Kathmandu", "Asia/Katmandu"),
    ("Asia/Kolkata", "Asia/Calcutta"),
    ("Asia/Yangon", "Asia/Rangoon"),
    ("Atlantic/Faroe", "Atlantic/Faeroe"),
    ("Etc/UTC", "UTC"),
    ("Europe/Kyiv", "Europe/Kiev"),
    ("Pacific/Chuuk", "Pacific/Truk"),
    ("Pacific/Kanton", "Pacific/Enderbury"),
    ("Pacific/Pohnpei", "Pacific/Ponape"),
];

pub struct Zone {
    pub name: String,
    rules: TimeZone,
    pub id: icu::time::TimeZone,
}

pub struct Local {
    /// The year may be whole cycles away from that of `civil`.
    pub year: i64,
    pub civil: DateTime,
    pub offset: Offset,
    pub instant: Timestamp,
}

impl Zone {
    pub fn new(name: &str) -> Result<Self, String> {
        let zone = if name.starts_with(['+', '-']) { Self::fixed(name) } else { Self::named(name) };
        zone.ok_or_else(|| format!("Invalid time zone specified: {name}"))
    }

    fn named(name: &str) -> Option<Self> {
        // V8 takes these from ICU. They are not in the IANA database.
        let name = match name.to_ascii_uppercase().as_str() {
            "PST" => "America/Los_Angeles",
            "CST" => "America/Chicago",
            "IST" => "Asia/Kolkata",
            "JST" => "Asia/Tokyo",
            _ => name,
        };
        let parsed = IanaParserExtended::new().parse(name);
        if parsed.time_zone.is_unknown() {
            return None;
        }
        if parsed.canonical == "Etc/GMT" {
            return Self::named("UTC");
        }
        let former = FORMER_NAMES.iter().find(|(current, _)| *current == parsed.canonical);
        let name = former.map_or(parsed.canonical, |(_, former)| former).to_owned();
        Some(Self { name, rules: TimeZone::get(parsed.normalized).ok()?, id: parsed.time_zone })
    }

    fn fixed(name: &str) -> Option<Self> {
        let two =
            |tens: u8, ones: u8| Some((char::from(tens).to_digit(10)? * 10 + char::from(ones).to_digit(10)?) as i32);
        let (hours, minutes) = match *name.as_bytes() {
            [_, a, b] => (two(a, b)?, 0),
            [_, a, b, c, d] | [_, a, b, b':', c, d] => (two(a, b)?, two(c, d)?),
            _ => return None,
        };
        if hours > 23 || minutes > 59 {
            return None;
        }
        let seconds = (hours * 3600 + minutes * 60) * if name.starts_with('-') { -1 } else { 1 };
        Some(Self {
            name: format!("{}{hours:02}:{minutes:02}", if seconds < 0 { '-' } else { '+' }),
            rules: TimeZone::fixed(Offset::from_seconds(seconds).ok()?),
            id: icu::time::TimeZone::from_iana_id(if seconds == 0 { "Etc/GMT" } else { "Etc/Unknown" }),
        })
    }

    pub fn local(&self, ms: i64) -> Option<Local> {
        if !(-FARTHEST_MS..=FARTHEST_MS).contains(&ms) {
            return None;
        }
        // Two cycles from 1970, a zone is before its first rule or repeating its last, so further ones change nothing.
        let cycles = ms / CYCLE_MS - (ms / CYCLE_MS).clamp(-2, 2);
        let shifted = ms - cycles * CYCLE_MS;
        let instant = Timestamp::from_second(shifted.div_euclid(1000)).ok()?;
        let offset = self.rules.to_offset(instant);
        let civil = offset.to_datetime(Timestamp::from_millisecond(shifted).ok()?);
        Some(Local { year: i64::from(civil.year()) + cycles * CYCLE_YEARS, civil, offset, instant })
    }
}
