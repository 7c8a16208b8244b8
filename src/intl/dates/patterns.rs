//! Each locale's patterns, such as `{d}.{M}.{y}`, and names, from `patterns.txt`, which `record.mjs` writes.
//!
//! ICU4X cannot supply them. It keeps one pattern for each length of a set of fields, where V8 has one for `dateStyle`
//! and another for the same fields named singly: `02.01.26` and `2.1.2026` in German. Its CLDR is also
//! newer than V8's, and spells some months, halves of the day and offsets differently.

use std::{collections::HashMap, sync::LazyLock};

use icu::locale::Locale;

use super::options::Skeleton;

/// A field that the table may lack, and the one whose pattern is widened in its place. The first that applies is used.
const SIMPLER: [(&str, &str); 16] = [
    ("OOOO", "O"),
    ("O", "z"),
    ("zzzz", "z"),
    ("SSS", "S"),
    ("SS", "S"),
    ("ss", "s"),
    ("mm", "m"),
    ("hh", "h"),
    ("HH", "H"),
    ("yy", "y"),
    ("EEEEE", "E"),
    ("EEEE", "E"),
    ("dd", "d"),
    ("MM", "M"),
    ("MMMMM", "MMM"),
    ("MMMM", "MMM"),
];

static LOCALES: LazyLock<HashMap<&str, Patterns>> = LazyLock::new(|| {
    let mut locales = HashMap::<_, Patterns>::new();
    for section in include_str!("patterns.txt").split('@').skip(1) {
        let mut lines = section.lines();
        let mut header = lines.next().unwrap_or_default().split(' ');
        let [tag, resolved, parent] = std::array::from_fn(|_| header.next().unwrap_or_default());
        let mut table = locales.get(parent).map(|parent| parent.table.clone()).unwrap_or_default();
        table.extend(lines.filter_map(|line| line.split_once('=')));
        table.retain(|_, pattern| !pattern.is_empty());
        locales.insert(tag, Patterns { locale: resolved, table });
    }
    locales
});

pub struct Patterns {
    pub locale: &'static str,
    table: HashMap<&'static str, &'static str>,
}

impl Patterns {
    pub fn supports(tag: &str) -> bool {
        tag.parse::<Locale>().is_ok_and(|locale| LOCALES.contains_key(locale.to_string().as_str()))
    }

    pub fn choose(requested: &[String]) -> Result<&'static Self, String> {
        // These name no language, so V8 passes over them. Programs write "default" on purpose.
        let tag = requested.iter().map(String::as_str).find(|tag| !matches!(*tag, "default" | "und"));
        let locale: Locale = tag.unwrap_or("en-US").parse().map_err(|_| "Incorrect locale information provided")?;
        LOCALES.get(locale.to_string().as_str()).ok_or_else(|| {
            let mut known: Vec<_> = LOCALES.keys().copied().collect();
            known.sort_unstable();
            format!("Dates cannot be formatted in the locale {locale}. Use one of: {}", known.join(", "))
        })
    }

    fn get(&self, key: &str) -> Option<String> {
        self.table.get(key).map(|&pattern| pattern.to_owned())
    }

    /// The values of a field such as `MMM`, starting from January, Monday or the morning.
    pub fn names(&self, field: &str) -> Option<Vec<&'static str>> {
        Some(self.table.get(format!("names-{field}").as_str())?.split('|').collect())
    }

    /// How the offset -03:30 is written.
    pub fn offset_sample(&self) -> Option<&'static str> {
        self.table.get("offset").copied()
    }

    /// Only a few zones have their names here.
    pub fn zone_name(&self, long: bool, zone: &str, offset_seconds: i32) -> Option<String> {
        self.get(&format!("{} {zone} {offset_seconds}", if long { "zzzz" } else { "z" }))
    }

    pub fn hour_cycle(&self, hour12: Option<bool>) -> &'static str {
        let key = hour12.map_or(Some("cycle"), |twelve| twelve.then_some("cycle12"));
        key.and_then(|key| self.table.get(key)).unwrap_or(&"h23")
    }

    pub fn for_styles(&self, date: Option<&str>, time: Option<&str>, twelve_hours: bool) -> Option<String> {
        let date_key = format!("{}/", date.unwrap_or_default());
        let Some(time) = time else { return self.get(&date_key) };
        let time_key = format!("{time}-{}", if twelve_hours { 'h' } else { 'H' });
        self.get(&format!("{date_key}{time_key}"))
            .or_else(|| self.glue(date?, &self.get(&date_key)?, &self.get(&format!("/{time_key}"))?))
    }

    pub fn for_fields(&self, date: &Skeleton, time: &Skeleton) -> Option<String> {
        let [date, time] = [date, time].map(|fields| fields.iter().map(|(_, field)| *field).collect::<Vec<_>>());
        let only_weekday = date.iter().all(|field| field.starts_with('E'));
        if time.is_empty() || only_weekday {
            return self.derive(&[date, time].concat());
        }
        let style = match (date.contains(&"MMMM"), date.iter().any(|field| field.starts_with('E'))) {
            (true, true) => "full",
            (true, false) => "long",
            _ if date.contains(&"MMM") => "medium",
            _ => "short",
        };
        let time = match time[..] {
            [zone] if zone.starts_with(['z', 'O']) => format!("{{{zone}}}"),
            _ => self.derive(&time)?,
        };
        self.glue(style, &self.derive(&date)?, &time)
    }

    fn glue(&self, style: &str, date: &str, time: &str) -> Option<String> {
        Some(self.get(&format!("glue-{style}"))?.replace("{date}", date).replace("{time}", time))
    }

    /// The table holds only the patterns that differ from what widening a simpler one gives.
    fn derive(&self, skeleton: &[&str]) -> Option<String> {
        self.get(&skeleton.concat()).or_else(|| {
            let &(wide, simple) = SIMPLER.iter().find(|(wide, _)| skeleton.contains(wide))?;
            let simpler: Vec<_> = skeleton.iter().map(|&field| if field == wide { simple } else { field }).collect();
            let widened = |piece: Piece| match piece {
                Piece::Literal(text) => text.to_owned(),
                Piece::Field(field) => format!("{{{}}}", widen(field, wide)),
            };
            Some(pieces(&self.derive(&simpler)?).map(widened).collect())
        })
    }
}

fn widen(field: &str, wide: &str) -> String {
    match (&field[..1], &wide[..1]) {
        ("z" | "O", "z" | "O") => wide.to_owned(),
        // A month keeps its kind: Japanese writes even a long one as a number.
        ("M" | "L", "M") if (field.len() > 2) != (wide.len() > 2) => field.to_owned(),
        (letter @ "L", "M") | (letter @ "c", "E") => letter.repeat(wide.len()),
        (letter, wanted) if letter == wanted => wide.to_owned(),
        _ => field.to_owned(),
    }
}

pub enum Piece<'a> {
    Literal(&'a str),
    /// One ASCII letter, repeated.
    Field(&'a str),
}

pub fn pieces(pattern: &str) -> impl Iterator<Item = Piece<'_>> {
    let texts = pattern.split(['{', '}']).enumerate().filter(|(_, text)| !text.is_empty());
    texts.map(|(index, text)| if index % 2 == 0 { Piece::Literal(text) } else { Piece::Field(text) })
}
