//! Small helpers for text: messages that people and models read, hashes and secrets.

use std::borrow::Cow;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};

/// ` Did you mean `a` or `b`?`, or nothing if no candidate is near.
pub fn did_you_mean<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    // Case and separators are the commonest slips, and a long name is no misspelling.
    let fold =
        |name: &str| -> String { name.to_lowercase().chars().filter(|c| c.is_alphanumeric()).take(80).collect() };
    let last_part = |name: &str| fold(name.rsplit('.').next().unwrap_or(name));
    let (whole, last) = (fold(wanted), last_part(wanted));
    let likeness = |name: &str| {
        let (folded, own) = (fold(name), last_part(name));
        let spelling = strsim::normalized_damerau_levenshtein(&last, &own);
        spelling.max(strsim::sorensen_dice(&whole, &folded)).max(strsim::sorensen_dice(&last, &own))
    };
    let mut near: Vec<_> = candidates.into_iter().map(|name| (likeness(name), name)).filter(|it| it.0 >= 0.5).collect();
    near.sort_by(|a, b| b.0.total_cmp(&a.0));
    let Some(&(best, _)) = near.first() else { return String::new() };
    let names = near.iter().take(3).filter(|it| it.0 >= best - 0.15).map(|(_, name)| format!("`{name}`"));
    format!(" Did you mean {}?", names.collect::<Vec<_>>().join(" or "))
}

/// At most `most` characters of `text`, the last of them `…` if it was longer.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    let mut starts = text.char_indices().map(|(at, _)| at).skip(most.saturating_sub(1));
    match (starts.next(), starts.next()) {
        (Some(end), Some(_)) => format!("{}…", &text[..end]).into(),
        _ => text.into(),
    }
}

/// `text` with each run of white space as one space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn sha256_hex(bytes: &[u8]) -> String {
    aws_lc_rs::digest::digest(&aws_lc_rs::digest::SHA256, bytes).as_ref().iter().map(|it| format!("{it:02x}")).collect()
}

/// Of a value's JSON, so the order of keys counts.
pub fn hash_of(value: &(impl serde::Serialize + ?Sized)) -> String {
    sha256_hex(serde_json::json!(value).to_string().as_bytes())
}

/// 256 random bits, which can stand in a URL or a cookie as they are.
pub fn random_token() -> String {
    URL_SAFE_NO_PAD.encode(rand::random::<[u8; 32]>())
}

/// Takes as long wherever two secrets differ.
pub fn is_same_secret(a: &str, b: &str) -> bool {
    aws_lc_rs::constant_time::verify_slices_are_equal(hash_of(a).as_bytes(), hash_of(b).as_bytes()).is_ok()
}

pub const LONGEST_SUMMARY: usize = 160;
pub const LONGEST_DESCRIPTION: usize = 1000;

/// A one-line summary, from the description if need be, and what the description adds to it.
pub fn summary_and_rest(summary: &str, description: &str) -> (String, String) {
    let first_paragraph = description.split("\n\n").next().unwrap_or_default();
    let first_sentence = first_paragraph.split_inclusive(". ").next().unwrap_or_default();
    let summary = one_line(if summary.is_empty() { first_sentence } else { summary });
    let description = one_line(&clip(description, LONGEST_DESCRIPTION));
    let (summary, full) = (clip(&summary, LONGEST_SUMMARY).into_owned(), description.as_str());
    let rest = full.strip_prefix(summary.trim_end_matches('.')).filter(|rest| rest.is_empty() || rest.starts_with('.'));
    let description = rest.map_or(full, |rest| rest.trim_start_matches('.').trim_start()).to_owned();
    (summary, description)
}

/// In o200k_base, whose tables are loaded on first use and take about 50 MB.
#[cfg(feature = "cli")]
pub fn count_tokens(text: &str) -> u64 {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len() as u64
}

/// A character that shows nothing, or turns text around.
pub static UNSEEN: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
    regex::Regex::new(r"[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}--[ \n]]").expect("it is valid")
});
