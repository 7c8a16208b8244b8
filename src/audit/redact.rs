//! Keeps the secrets that a program handles out of the audit log: the values of arguments whose names say that they
//! are secret, there and wherever the program's text spells them out.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, value::RawValue};

const BLANK: &str = "[redacted]";
/// A shorter value would blank ordinary code too.
const SHORTEST_IN_TEXT: usize = 6;
const MOST_VALUES: usize = 50;

const SECRET_NAME: &str =
    r"(?i-u:passw(?:or)?d|passphrase|secret|token|(?:api|private|access)[_-]?key|credential|authorization)";
static NAMES_SECRET: LazyLock<Regex> = LazyLock::new(|| Regex::new(SECRET_NAME).expect("valid"));
/// A page token is no secret, and an admin needs it to follow a run.
static NAMES_CURSOR: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)page|next|continuation|sync|tokens").expect("valid"));
/// `password: "..."` and `apiKey = '...'`.
static ASSIGNS_SECRET: LazyLock<Regex> = LazyLock::new(|| {
    let literal = r#""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`[^`]*`"#;
    Regex::new(&format!(r#"({SECRET_NAME}[A-Za-z0-9_]*["']?\s*[:=]\s*)(?:{literal})"#)).expect("valid")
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
                    self.blank(it, is_secret || (NAMES_SECRET.is_match(key) && !NAMES_CURSOR.is_match(key)))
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
        let text = ASSIGNS_SECRET.replace_all(text, format!("${{1}}\"{BLANK}\"")).into_owned();
        self.found.iter().fold(text, |text, secret| text.replace(secret, BLANK))
    }
}
