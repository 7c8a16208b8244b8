//! Formatted text as the typed pieces that `formatToParts` gives.

use icu::pattern::{DoublePlaceholderKey, DoublePlaceholderPattern, PatternItem, SinglePlaceholderPattern};
use serde_json::{Value, json};

#[derive(Clone, Default)]
pub struct Parts(Vec<(&'static str, String)>);

impl Parts {
    pub fn of(kind: &'static str, text: &str) -> Self {
        let mut parts = Self::default();
        parts.push(kind, text);
        parts
    }

    pub fn push(&mut self, kind: &'static str, text: &str) {
        match self.0.last_mut() {
            Some(("literal", last)) if kind == "literal" => last.push_str(text),
            _ if text.is_empty() && kind != "element" => {}
            _ => self.0.push((kind, text.to_owned())),
        }
    }

    /// Spaces and direction marks around the text are literals, as in V8.
    pub fn push_trimmed(&mut self, kind: &'static str, text: &str) {
        let is_padding = |c: char| c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}' | '\u{61c}');
        let rest = text.trim_start_matches(is_padding);
        let core = rest.trim_end_matches(is_padding);
        self.push("literal", &text[..text.len() - rest.len()]);
        self.push(kind, core);
        self.push("literal", &rest[core.len()..]);
    }

    pub fn append(&mut self, other: &Self) {
        other.0.iter().for_each(|(kind, text)| self.push(kind, text));
    }

    /// Puts these parts into a pattern whose own text is of the given kind.
    pub fn within(&self, pattern: &SinglePlaceholderPattern, kind: &'static str) -> Self {
        let mut parts = Self::default();
        for item in pattern.iter() {
            match item {
                PatternItem::Literal(text) => parts.push_trimmed(kind, text),
                PatternItem::Placeholder(_) => parts.append(self),
            }
        }
        parts
    }

    /// Puts these parts and `second` into a pattern, whose own text goes through `write`.
    pub fn beside(&self, second: &Self, pattern: &DoublePlaceholderPattern, write: impl Fn(&mut Self, &str)) -> Self {
        let mut parts = Self::default();
        for item in pattern.iter() {
            match item {
                PatternItem::Literal(text) => write(&mut parts, text),
                PatternItem::Placeholder(DoublePlaceholderKey::Place0) => parts.append(self),
                PatternItem::Placeholder(_) => parts.append(second),
            }
        }
        parts
    }

    /// CLDR's currency spacing: a no-break space between a digit and a currency whose nearest character is a `word`.
    pub fn space_currency(&mut self, word: impl Fn(char) -> bool) {
        let touching = self.0.windows(2).position(|pair| match pair {
            [("currency", symbol), ("integer", _)] => symbol.ends_with(&word),
            [("integer" | "fraction", _), ("currency", symbol)] => symbol.starts_with(&word),
            _ => false,
        });
        if let Some(index) = touching {
            self.0.insert(index + 1, ("literal", "\u{a0}".into()));
        }
    }

    /// An array of parts if `split`, or else one string.
    pub fn into_json(self, split: bool) -> Value {
        let parts = self.0.into_iter();
        if split {
            parts.map(|(kind, text)| json!({ "type": kind, "value": text })).collect()
        } else {
            parts.map(|(_, text)| text).collect::<String>().into()
        }
    }
}
