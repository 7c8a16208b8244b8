//! What a time zone is called at an instant: its recorded name, or ICU4X's, or else its offset as V8 writes it.

use icu::{
    datetime::{
        NoCalendarFormatter,
        fieldsets::{enums::ZoneFieldSet, zone},
    },
    locale::Locale,
    time::zone::{UtcOffset, ZoneNameTimestamp},
};

use super::{
    patterns::Patterns,
    zone::{Local, Zone},
};

pub struct Namer {
    /// Absent when only the offset is wanted.
    names: Option<Names>,
    long: bool,
    patterns: &'static Patterns,
    prefix: &'static str,
    minus: char,
    separator: &'static str,
}

struct Names {
    specific: NoCalendarFormatter<ZoneFieldSet>,
    /// What `specific` gives for a zone without a name, which is the only way to tell that it has none.
    fallback: NoCalendarFormatter<ZoneFieldSet>,
}

impl Namer {
    pub fn new(patterns: &'static Patterns, field: &str) -> Option<Self> {
        let locale: Locale = patterns.locale.parse().ok()?;
        let load = |specific, fallback| {
            let load = |style| NoCalendarFormatter::try_new((&locale).into(), style).ok();
            Some(Names { specific: load(specific)?, fallback: load(fallback)? })
        };
        let names = match field {
            "z" => Some(load(
                ZoneFieldSet::SpecificShort(zone::SpecificShort),
                ZoneFieldSet::LocalizedOffsetShort(zone::LocalizedOffsetShort),
            )?),
            "zzzz" => Some(load(
                ZoneFieldSet::SpecificLong(zone::SpecificLong),
                ZoneFieldSet::LocalizedOffsetLong(zone::LocalizedOffsetLong),
            )?),
            _ => None,
        };
        let (signed, separator) = patterns.offset_sample()?.strip_suffix("30")?.split_once("03")?;
        let minus = signed.chars().next_back()?;
        Some(Self { names, long: field.len() == 4, patterns, prefix: signed.strip_suffix(minus)?, minus, separator })
    }

    pub fn name(&self, zone: &Zone, local: &Local) -> String {
        let seconds = local.offset.seconds();
        let Some(names) = &self.names else { return self.offset(seconds) };
        if let Some(name) = self.patterns.zone_name(self.long, &zone.name, seconds) {
            return name;
        }
        let when = ZoneNameTimestamp::from_epoch_seconds(local.instant.as_second());
        let info = zone.id.with_offset(Some(UtcOffset::from_seconds_unchecked(seconds))).with_zone_name_timestamp(when);
        let name = names.specific.format(&info).to_string();
        if name == names.fallback.format(&info).to_string() { self.offset(seconds) } else { name }
    }

    fn offset(&self, seconds: i32) -> String {
        let Self { prefix, separator, .. } = self;
        let sign = if seconds < 0 { self.minus } else { '+' };
        let (hours, minutes, seconds) = (seconds.abs() / 3600, seconds.abs() / 60 % 60, seconds.abs() % 60);
        let digits = if self.long { 2 } else { 1 };
        let start = format!("{prefix}{sign}{hours:0digits$}");
        match (minutes, seconds) {
            (0, 0) if !self.long => start,
            (_, 0) => format!("{start}{separator}{minutes:02}"),
            _ => format!("{start}{separator}{minutes:02}{separator}{seconds:02}"),
        }
    }
}
