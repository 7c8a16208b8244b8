//! Keeps the secrets that a program handles out of the audit log: the values of arguments whose names say that they
//! are secret, there and wherever the program's text spells them out.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, value::RawValue};

pub const BLANK: &str = "[redacted]";
/// A shorter value would blank ordinary code too.
const SHORTEST_IN_TEXT: usize = 6;
const MOST_VALUES: usize = 50;

const SECRET_NAME: &str =
    r"(?i-u:passw(?:or)?d|passphrase|secret|token|(?:api|private|access)[_-]?key|credential|authorization)";
static NAMES_SECRET: LazyLock<Regex> = LazyLock::new(|| Regex::new(SECRET_NAME).expect("valid"));
/// A page token is no secret, and an admin needs it to follow a run.
static NAMES_NO_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i-u)(?:page|next|continuation|sync)[_-]?token$|token(?:s|[_-]?id|[_-]?type)$").expect("valid")
});
/// `password: "..."` and `apiKey = '...'`.
static ASSIGNS_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let literal = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"#;
    Regex::new(&format!(r#"{SECRET_NAME}[A-Za-z0-9_]*["']?\s*[:=]\s*({literal})"#)).expect("valid")
});

#[derive(Default)]
pub struct Redactor {
    found: Vec<String>,
}

impl Redactor {
    /// Null, for bytes that are not JSON.
    pub fn arguments(&mut self, json: &[u8]) -> Box<RawValue> {
        let text = String::from_utf8_lossy(json);
        if !NAMES_SECRET.is_match(&text) {
            return RawValue::from_string(text.into_owned()).unwrap_or_default();
        }
        let mut value = serde_json::from_slice(json).unwrap_or_default();
        self.blank(&mut value, false);
        serde_json::value::to_raw_value(&value).unwrap_or_default()
    }

    fn blank(&mut self, value: &mut Value, is_secret: bool) {
        match value {
            Value::Array(items) => items.iter_mut().for_each(|item| self.blank(item, is_secret)),
            Value::Object(members) => {
                members.iter_mut().for_each(|(key, it)| {
                    self.blank(it, is_secret || (NAMES_SECRET.is_match(key) && !NAMES_NO_SECRET.is_match(key)))
                });
            }
            Value::String(_) | Value::Number(_) if is_secret => {
                let secret = std::mem::replace(value, BLANK.into());
                let text = secret.as_str().map_or_else(|| secret.to_string(), str::to_owned);
                if text.len() >= SHORTEST_IN_TEXT && self.found.len() < MOST_VALUES && !self.found.contains(&text) {
                    self.found.push(text);
                }
            }
            _ => {}
        }
    }

    /// Call it after `arguments`.
    pub fn program(&self, text: &str) -> String {
        // All places are found in the text as it came, so that no blank can be blanked again and grow.
        let spelt_out =
            self.found.iter().flat_map(|secret| text.match_indices(secret).map(|(at, it)| at..at + it.len()));
        let assigned =
            ASSIGNS_SECRET.captures_iter(text).filter_map(|it| it.get(1)).map(|it| it.start() + 1..it.end() - 1);
        let mut places: Vec<_> = spelt_out.chain(assigned).filter(|place| !place.is_empty()).collect();
        places.sort_by_key(|place| place.start);
        let (mut clean, mut copied) = (String::new(), 0);
        for place in places {
            clean.extend(text.get(copied..place.start).map(|kept| [kept, BLANK]).into_iter().flatten());
            copied = copied.max(place.end);
        }
        clean + &text[copied..]
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn blanks_do_not_feed_on_each_other() {
        let mut redactor = Redactor::default();
        redactor.arguments(json!({ "password": ["aaaaaa", "redact", "dacted", "[redac"] }).to_string().as_bytes());
        assert_eq!(redactor.program("aaaaaa; token = 'aaaaaab'"), "[redacted]; token = '[redacted]'");
    }

    #[test]
    fn only_a_cursor_is_exempt() {
        let arguments =
            json!({ "pagerduty_api_key": "a", "nextcloud_password": "b", "nextPageToken": "c", "token_id": 4 });
        let clean = Redactor::default().arguments(arguments.to_string().as_bytes());
        assert_eq!(
            clean.get(),
            r#"{"pagerduty_api_key":"[redacted]","nextcloud_password":"[redacted]","nextPageToken":"c","token_id":4}"#
        );
    }
}
