//! Matching and checking the text that callers send.

use icu::normalizer::DecomposingNormalizerBorrowed;

use super::error::{Result, ensure};

pub const MAX_CHARS: usize = 500;

/// Lower case without accents, so that "jose" finds "José".
pub fn fold(text: &str) -> String {
    DecomposingNormalizerBorrowed::new_nfd()
        .normalize(&text.to_lowercase())
        .chars()
        .filter(|letter| !('\u{300}'..='\u{36f}').contains(letter))
        // Unicode gives these letters no decomposition.
        .map(|letter| match letter {
            'ø' => 'o',
            'ł' => 'l',
            'ı' => 'i',
            'đ' => 'd',
            other => other,
        })
        .collect()
}

/// The folded ASCII words of a text, joined by the separator.
pub fn slug(text: &str, separator: &str) -> String {
    let folded = fold(text).replace('\'', "");
    let words = folded.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(separator)
}

/// A search, which matches when each of its words occurs in one of a record's texts.
pub struct Keywords(String);

impl Keywords {
    pub fn new(query: Option<&str>) -> Self {
        Self(fold(query.unwrap_or_default()))
    }

    pub fn matches(&self, texts: &[&str]) -> bool {
        if self.0.is_empty() {
            return true;
        }
        let text = fold(&texts.join(" "));
        self.0.split_whitespace().all(|word| text.contains(word))
    }
}

/// Checks a text that must say something.
pub fn check_filled(name: &str, text: &str) -> Result<()> {
    ensure!(!text.trim().is_empty(), Invalid, "{name} must not be blank");
    check_length(name, Some(text))
}

pub fn check_length(name: &str, text: Option<&str>) -> Result<()> {
    let length = text.unwrap_or_default().chars().count();
    ensure!(length <= MAX_CHARS, Invalid, "{name} is longer than {MAX_CHARS} characters");
    Ok(())
}
