//! Whether arguments or a text name a hidden field. Filtering or sorting by one would give its values away.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value};

use super::{
    Grant,
    filter::{Cursor, Filter, Sight, at_member},
    returned_fields, shapes,
};
use crate::catalog::{Entry, Object, Schema, Types};

/// Arguments whose text is a query, whatever it looks like.
const QUERY_WORDS: [&str; 10] =
    ["filter", "filters", "where", "sort", "order", "orderby", "fields", "select", "expand", "groupby"];
const QUERY_SYNTAX: &str = "and or not in is null true false asc desc ascending descending eq ne gt ge gte lt le lte like contains between \
    min max sort order by from to before after field op operator value";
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
    let mut letters = word.chars().peekable();
    std::iter::from_fn(move || {
        let mut last = letters.find(|it| it.is_alphanumeric())?;
        let mut part: String = last.to_lowercase().collect();
        while let Some(&letter) =
            letters.peek().filter(|it| it.is_alphanumeric() && it.is_numeric() == last.is_numeric())
        {
            if letter.is_uppercase() && (last.is_lowercase() || letters.clone().nth(1).is_some_and(char::is_lowercase))
            {
                break;
            }
            part.extend(letter.to_lowercase());
            last = letters.next()?;
        }
        Some(part)
    })
}

impl Secrecy {
    pub(super) fn of<'p>(grants: impl Iterator<Item = &'p Grant>, entry: Entry) -> Self {
        let filters: Vec<_> = grants.filter_map(|grant| Some((grant, grant.filter.as_ref()?))).collect();
        let sight: Sight = filters.iter().map(|(_, filter)| (*filter, filter.at_fields())).collect();
        let mut shown = HashSet::new();
        gather_shown(entry.types(), &entry.function.output, sight, &mut shown, &mut HashMap::new());
        // An allow-list may name fields that no schema declares.
        let lists: Vec<HashSet<_>> = filters
            .iter()
            .filter_map(|(_, it)| {
                Some(it.listed.as_ref()?.iter().flat_map(|path| &path.keys).map(|key| fold(key)).collect())
            })
            .collect();
        let mut hidden = &returned_fields(entry) - &shown;
        shown.extend(
            lists
                .iter()
                .flatten()
                .filter(|name| !hidden.contains(*name) && lists.iter().all(|list| list.contains(*name)))
                .cloned(),
        );
        for (grant, filter) in &filters {
            hidden.extend(
                filter.hidden.iter().filter_map(|path| path.keys.iter().rfind(|key| *key != "*")).map(|key| fold(key)),
            );
            hidden.extend(grant.fields.iter().filter(|name| entry.function.write && !shown.contains(*name)).cloned());
        }
        Self { shown: &shown - &hidden, hidden, allows_only_shown: !lists.is_empty() }
    }

    pub fn is_empty(&self) -> bool {
        self.hidden.is_empty() && !self.allows_only_shown
    }

    pub fn is_in_text(&self, text: &str) -> bool {
        // An upstream may decode a value once more than we encoded it.
        let decoded = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
        let longest = self.hidden.iter().map(String::len).max().unwrap_or_default();
        // The folded parts so far, and where those begin that a hidden name could still have started at.
        let (mut folded, mut starts) = (String::new(), Vec::new());
        longest > 0
            && words(&decoded).any(|word| {
                let whole = fold(word);
                if self.hidden.contains(&whole) || self.shown.contains(&whole) {
                    starts.clear();
                    return self.hidden.contains(&whole);
                }
                parts(word).any(|part| {
                    starts.push(folded.len());
                    folded += &part;
                    starts.retain(|start| folded.len() - start <= longest);
                    starts.iter().rev().take(LONGEST_NAME).any(|&start| self.hidden.contains(&folded[start..]))
                })
            })
    }

    /// In a key or a string, at any depth.
    pub fn is_in_strings(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.is_in_text(text),
            Value::Array(items) => items.iter().any(|item| self.is_in_strings(item)),
            Value::Object(members) => {
                members.iter().any(|(key, member)| self.is_in_text(key) || self.is_in_strings(member))
            }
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
            let is_syntax = |word: &str| QUERY_SYNTAX.split(' ').any(|it| it == word);
            word.starts_with(char::is_numeric)
                || self.shown.contains(&parts(word).filter(|part| !is_syntax(part)).collect::<String>())
                || self.shown.contains(&fold(word))
                || is_syntax(&fold(word))
        };
        // The word after `=`, `:`, `<` or `>` is a value.
        let clauses = query.split(is_quoted).flat_map(|bare| bare.split(['=', ':', '<', '>']).enumerate());
        self.allows_only_shown
            && !clauses.flat_map(|(number, clause)| words(clause).skip(usize::from(number > 0))).all(is_known)
    }
}

/// Adds the folded names of the fields in a schema that a role shows, and gives whether there are any.
fn gather_shown(types: &Types, schema: &Schema, sight: Sight, shown: &mut HashSet<String>, seen: &mut Seen) -> bool {
    let mut any = false;
    for object in shapes::objects(types, schema).0 {
        let key = (
            std::ptr::from_ref(object),
            sight.iter().map(|(filter, cursor)| (std::ptr::from_ref(*filter), cursor.clone())).collect(),
        );
        if !seen.contains_key(&key) {
            seen.insert(key.clone(), false);
            for (name, property) in &object.properties {
                let Some(inner) = at_member(std::slice::from_ref(&sight), name).pop() else { continue };
                let is_whole = inner.iter().all(|(_, cursor)| cursor.shows_all());
                if gather_shown(types, &property.schema, inner, shown, seen) || is_whole {
                    shown.insert(fold(name));
                    seen.insert(key.clone(), true);
                }
            }
        }
        any |= seen[&key];
    }
    any
}

type Seen = HashMap<(*const Object, Vec<(*const Filter, Cursor)>), bool>;

fn is_query(key: &str) -> bool {
    parts(key).any(|part| QUERY_WORDS.contains(&&*part))
        && !parts(key).any(|part| part == "id" || part == "ids" || part == "number")
}

fn is_prose(text: &str) -> bool {
    text.split_whitespace().count() >= 3 && !text.contains(['=', '<', '>', '{', '}', '[', ']', '"', '/', '_', ':'])
}
