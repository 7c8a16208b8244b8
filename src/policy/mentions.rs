//! Whether arguments or a text name a hidden field. Filtering or sorting by one would give its values away.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::{Grant, paths::Path, returned_fields, shapes};
use crate::catalog::Entry;

/// Arguments whose text is a query, whatever it looks like.
const QUERY_WORDS: [&str; 10] =
    ["filter", "filters", "where", "sort", "order", "orderby", "fields", "select", "expand", "groupby"];
const QUERY_SYNTAX: &str =
    "and or not in is null true false asc desc ascending descending eq ne gt ge gte lt le lte like contains between";
/// More parts than any field's name has.
const LONGEST_NAME: usize = 12;

/// The fields that one role may not name in a call of one function. All names are folded.
pub struct Secrecy {
    pub hidden: HashSet<String>,
    /// Fields that are shown, although a hidden name may be part of theirs, as `salary` is of `salary_band`.
    shown: HashSet<String>,
    /// Under an allow-list, a field that no schema mentions is hidden too.
    allows_only_shown: bool,
}

/// Lower-case letters and digits, so that `base_pay`, `basePay` and `BASE-PAY` are one name.
pub fn fold(name: &str) -> String {
    name.chars().filter(|it| it.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// `minBasePay2` as `min`, `base`, `pay` and `2`.
fn parts(word: &str) -> impl Iterator<Item = String> {
    let letters: Vec<char> = word.chars().collect();
    let mut parts: Vec<String> = Vec::new();
    for (at, &letter) in letters.iter().enumerate().filter(|(_, it)| it.is_alphanumeric()) {
        let before = at.checked_sub(1).map(|at| letters[at]).filter(|it| it.is_alphanumeric());
        let opens_word = letter.is_uppercase() && letters.get(at + 1).is_some_and(|it| it.is_lowercase());
        let continues = before
            .is_some_and(|it| it.is_numeric() == letter.is_numeric() && !(it.is_lowercase() && letter.is_uppercase()));
        match parts.last_mut().filter(|_| continues && !opens_word) {
            Some(part) => part.extend(letter.to_lowercase()),
            None => parts.push(letter.to_lowercase().collect()),
        }
    }
    parts.into_iter()
}

impl Secrecy {
    pub(super) fn of<'p>(grants: impl Iterator<Item = &'p Grant>, entry: Entry) -> Self {
        let mut known = returned_fields(entry);
        let (mut hidden, mut allows_only_shown) = (HashSet::new(), false);
        for (grant, filter) in grants.filter_map(|grant| Some((grant, grant.filter.as_ref()?))) {
            hidden.extend(
                filter.hidden.iter().filter_map(|path| path.keys.iter().rfind(|key| *key != "*")).map(|key| fold(key)),
            );
            let Some(paths) = &filter.listed else { continue };
            let listed = listed_names(paths, entry);
            let others = grant.fields.iter().filter(|_| entry.function.write);
            hidden.extend(known.iter().chain(others).filter(|name| !listed.contains(*name)).cloned());
            known = if allows_only_shown { &known & &listed } else { listed };
            allows_only_shown = true;
        }
        Self { shown: &known - &hidden, hidden, allows_only_shown }
    }

    pub fn is_empty(&self) -> bool {
        self.hidden.is_empty() && !self.allows_only_shown
    }

    pub fn is_in_text(&self, text: &str) -> bool {
        // An upstream may decode a value once more than we encoded it.
        let decoded = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
        let mut recent: Vec<String> = Vec::new();
        words(&decoded).any(|word| {
            let whole = fold(word);
            if self.hidden.contains(&whole) || self.shown.contains(&whole) {
                recent.clear();
                return self.hidden.contains(&whole);
            }
            parts(word).any(|part| {
                recent.truncate(LONGEST_NAME);
                recent.iter_mut().for_each(|run| *run += &part);
                recent.insert(0, part);
                recent.iter().any(|run| self.hidden.contains(run))
            })
        })
    }

    /// In a string at any depth.
    pub fn is_in_strings(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.is_in_text(text),
            Value::Array(items) => items.iter().any(|item| self.is_in_strings(item)),
            Value::Object(members) => members.values().any(|member| self.is_in_strings(member)),
            _ => false,
        }
    }

    pub fn is_in_arguments<'a>(
        &self,
        arguments: impl IntoIterator<Item = (&'a String, &'a Value)>,
        is_write: bool,
    ) -> bool {
        !self.is_empty()
            && arguments
                .into_iter()
                .any(|(key, value)| self.is_in_text(key) || self.is_in_value(value, is_query(key), is_write))
    }

    fn is_in_value(&self, value: &Value, in_query: bool, is_write: bool) -> bool {
        let in_members = |members: &Map<String, Value>| {
            members.iter().any(|(key, it)| {
                // In a structured filter the keys are the fields, and the strings are values.
                self.is_in_text(key)
                    || (in_query && self.is_unlisted(key))
                    || self.is_in_value(it, is_query(key) || (in_query && key == "field"), is_write)
            })
        };
        match value {
            Value::String(text) if in_query => self.is_in_text(text) || self.is_unlisted(text),
            // A note may speak of salaries. A path, a field's name or a document may not.
            Value::String(text) if is_write && is_prose(text) => false,
            Value::String(text) => self.is_in_text(text),
            Value::Array(items) => items.iter().any(|item| self.is_in_value(item, in_query, is_write)),
            Value::Object(members) => in_members(members),
            _ => false,
        }
    }

    fn is_unlisted(&self, query: &str) -> bool {
        let mut quote = None;
        let is_quoted = |letter: char| {
            let was_open = quote.is_some();
            quote = if quote == Some(letter) { None } else { quote.or(matches!(letter, '\'' | '"').then_some(letter)) };
            was_open || quote.is_some()
        };
        let is_known = |word: &str| {
            let is_syntax = |word: &str| {
                QUERY_SYNTAX.split(' ').any(|it| it == word) || ["field", "op", "operator", "value"].contains(&word)
            };
            word.starts_with(char::is_numeric)
                || self.shown.contains(&parts(word).filter(|part| !is_syntax(part)).collect::<String>())
                || self.shown.contains(&fold(word))
                || is_syntax(&fold(word))
        };
        self.allows_only_shown && !query.split(is_quoted).flat_map(words).all(is_known)
    }
}

/// The folded names that an allow-list shows: its own, those inside them, and the containers that lead to them.
fn listed_names(paths: &[Path], entry: Entry) -> HashSet<String> {
    let types = entry.types();
    let roots = shapes::objects(types, &entry.function.output).0;
    let mut names: Vec<&String> = paths.iter().flat_map(|path| &path.keys).collect();
    for path in paths {
        let inside = shapes::find(types, roots.clone(), path, false)
            .fields
            .into_iter()
            .flat_map(|it| shapes::objects(types, it).0);
        names.extend(
            shapes::all_objects(types, inside.collect()).into_iter().flat_map(|object| object.properties.keys()),
        );
    }
    let leads_to_one = |schema| {
        paths.iter().any(|path| !shapes::find(types, shapes::objects(types, schema).0, path, false).fields.is_empty())
    };
    names.extend(
        roots.iter().flat_map(|root| &root.properties).filter(|(_, it)| leads_to_one(&it.schema)).map(|(name, _)| name),
    );
    names.into_iter().map(|name| fold(name)).collect()
}

fn is_query(key: &str) -> bool {
    parts(key).any(|part| QUERY_WORDS.contains(&&*part))
        && !parts(key).any(|part| part == "id" || part == "ids" || part == "number")
}

fn is_prose(text: &str) -> bool {
    text.split_whitespace().count() >= 3 && !text.contains(['=', '<', '>', '{', '}', '[', ']', '"', '/', '_', ':'])
}
