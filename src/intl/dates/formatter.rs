//! A pattern made ready to fill in. Whatever can be refused is refused in `new`, so that formatting is only look-ups.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};

use super::{
    options::{Options, WIDTHS, ZONE_NAMES},
    patterns::{Patterns, Piece, pieces},
    zone::{Local, Zone},
    zone_name::Namer,
};

/// In the order of `resolvedOptions`.
const KINDS: [&str; 9] =
    ["weekday", "year", "month", "day", "hour", "minute", "second", "fractionalSecond", "timeZoneName"];

pub struct Formatter {
    items: Vec<Item>,
    zone: Zone,
}

struct Item {
    /// The `type` in `formatToParts`.
    kind: &'static str,
    content: Content,
}

type Read = fn(&Local) -> i64;

enum Content {
    Literal(String),
    Number { read: Read, digits: usize },
    Name { read: Read, names: Vec<&'static str> },
    Zone(Box<Namer>),
}

#[derive(Serialize)]
pub struct Part<'a> {
    r#type: &'static str,
    pub value: Cow<'a, str>,
}

impl Formatter {
    /// Also gives the answer to `resolvedOptions`.
    pub fn new(locales: &[String], mut options: Options) -> Result<(Self, Value), String> {
        let patterns = Patterns::choose(locales)?;
        options.check()?;
        options.add_defaults();
        let zone = Zone::new(options.time_zone.as_deref().unwrap_or("UTC"))?;
        let cycle = match (options.hour12, options.hour_cycle.as_deref()) {
            (None, Some(cycle)) => cycle,
            (hour12, _) => patterns.hour_cycle(hour12),
        };
        // For these rare cycles V8 may switch to other patterns, which are not recorded.
        let unusual = match cycle {
            "h24" => true,
            "h11" => options.date_style.is_some() && patterns.hour_cycle(Some(true)) != "h11",
            _ => false,
        };
        if unusual && !matches!(patterns.locale, "en" | "en-US") {
            return Err(format!("The date option hourCycle \"{cycle}\" is not supported in {}", patterns.locale));
        }
        let twelve_hours = matches!(cycle, "h11" | "h12");
        let (date, time) = options.skeletons(twelve_hours)?;
        let pattern = if options.is_styled() {
            patterns.for_styles(options.date_style.as_deref(), options.time_style.as_deref(), twelve_hours)
        } else {
            patterns.for_fields(&date, &time)
        };
        let pattern = pattern.ok_or_else(|| {
            let asked: Vec<_> = date.iter().chain(&time).map(|(option, _)| *option).collect();
            format!("This combination of date options is not supported: {}", asked.join(", "))
        })?;

        let no_data = || format!("There is no data for this date format in the locale {}", patterns.locale);
        let items = pieces(&pattern).map(|piece| Item::new(piece, patterns, cycle)).collect::<Option<Vec<_>>>();
        let formatter = Self { items: items.ok_or_else(no_data)?, zone };
        let resolved = formatter.resolved(patterns.locale, &pattern, cycle, &options);
        Ok((formatter, resolved))
    }

    fn resolved(&self, locale: &str, pattern: &str, cycle: &str, options: &Options) -> Value {
        let mut resolved =
            json!({ "locale": locale, "calendar": "gregory", "numberingSystem": "latn", "timeZone": self.zone.name });
        if self.items.iter().any(|item| item.kind == "hour") {
            resolved["hourCycle"] = cycle.into();
            resolved["hour12"] = matches!(cycle, "h11" | "h12").into();
        }
        if options.is_styled() {
            for (name, style) in [("dateStyle", &options.date_style), ("timeStyle", &options.time_style)] {
                if let Some(style) = style {
                    resolved[name] = style.as_str().into();
                }
            }
            return resolved;
        }
        for kind in KINDS {
            let found = pieces(pattern).zip(&self.items).find(|(_, item)| item.kind == kind);
            let Some((Piece::Field(field), _)) = found else { continue };
            match ZONE_NAMES.iter().find(|(_, zone)| *zone == field) {
                Some((style, _)) => resolved[kind] = (*style).into(),
                None if kind == "fractionalSecond" => resolved["fractionalSecondDigits"] = field.len().into(),
                None => resolved[kind] = WIDTHS[field.len() - 1].into(),
            }
        }
        resolved
    }

    pub fn parts(&self, ms: i64) -> Result<Vec<Part<'_>>, String> {
        let local = self.zone.local(ms).ok_or("Invalid time value")?;
        let parts = self.items.iter().map(|Item { kind, content }| Part {
            r#type: kind,
            value: match content {
                Content::Literal(text) => text.into(),
                Content::Number { read, digits } => format!("{:0digits$}", read(&local)).into(),
                Content::Name { read, names } => names[read(&local) as usize].into(),
                Content::Zone(namer) => namer.name(&self.zone, &local).into(),
            },
        });
        Ok(parts.collect())
    }
}

impl Item {
    fn new(piece: Piece, patterns: &'static Patterns, cycle: &str) -> Option<Self> {
        let field = match piece {
            Piece::Literal(text) => return Some(Self { kind: "literal", content: Content::Literal(text.into()) }),
            Piece::Field(field) => field,
        };
        let number = |read: Read| Content::Number { read, digits: field.len() };
        let name = |read: Read| patterns.names(field).map(|names| Content::Name { read, names });
        let (kind, content) = match (field.as_bytes()[0], field.len()) {
            (b'y', 2) => ("year", number(|at| year_of_era(at) % 100)),
            (b'y', _) => ("year", number(year_of_era)),
            (b'M', 1 | 2) => ("month", number(|at| at.civil.month().into())),
            (b'M' | b'L', _) => ("month", name(|at| i64::from(at.civil.month()) - 1)?),
            (b'd', _) => ("day", number(|at| at.civil.day().into())),
            (b'E' | b'c', _) => ("weekday", name(|at| at.civil.weekday().to_monday_zero_offset().into())?),
            (b'a', _) => ("dayPeriod", name(|at| hour(at) / 12)?),
            (b'h' | b'H', _) => match cycle {
                "h11" => ("hour", number(|at| hour(at) % 12)),
                "h12" => ("hour", number(|at| (hour(at) + 11) % 12 + 1)),
                "h24" => ("hour", number(|at| (hour(at) + 23) % 24 + 1)),
                _ => ("hour", number(hour)),
            },
            (b'm', _) => ("minute", number(|at| at.civil.minute().into())),
            (b's', _) => ("second", number(|at| at.civil.second().into())),
            (b'S', 1) => ("fractionalSecond", number(|at| (at.civil.millisecond() / 100).into())),
            (b'S', 2) => ("fractionalSecond", number(|at| (at.civil.millisecond() / 10).into())),
            (b'S', _) => ("fractionalSecond", number(|at| at.civil.millisecond().into())),
            (b'z' | b'O', _) => ("timeZoneName", Content::Zone(Box::new(Namer::new(patterns, field)?))),
            _ => return None,
        };
        Some(Self { kind, content })
    }
}

fn hour(at: &Local) -> i64 {
    at.civil.hour().into()
}

fn year_of_era(at: &Local) -> i64 {
    if at.year > 0 { at.year } else { 1 - at.year }
}
