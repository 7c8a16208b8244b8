//! A reply's bytes as JSON or text. Nothing is checked against the operation's schema.

use base64::{Engine, engine::general_purpose::STANDARD};
use bytes::Bytes;
use http::{HeaderMap, header};
use serde_json::json;

use super::Encoding;
use crate::source::{Content, Form};

/// With `expects_json`, a body that looks like JSON is taken for it whatever its content type says.
pub fn decode(headers: &HeaderMap, body: Bytes, expects_json: bool) -> Content {
    if body.is_empty() {
        return Content::json(&serde_json::Value::Null);
    }
    let content_type = headers.get(header::CONTENT_TYPE).and_then(|it| it.to_str().ok());
    let is_json = match content_type.map(Encoding::of) {
        Some(Encoding::Json) => true,
        _ if expects_json
            && matches!(body.trim_ascii_start().first(), Some(b'{' | b'['))
            && str::from_utf8(&body).is_ok() =>
        {
            true
        }
        Some(Encoding::Text | Encoding::Form) => false,
        None if str::from_utf8(&body).is_ok() => false,
        _ => {
            let content_type = content_type.unwrap_or("application/octet-stream");
            return Content::wrapped(&json!({ "content_type": content_type, "base64": STANDARD.encode(&body) }));
        }
    };
    let mut parameters = content_type.unwrap_or_default().split(';').filter_map(|it| it.split_once('='));
    let charset = parameters.find(|(key, _)| key.trim().eq_ignore_ascii_case("charset")).map(|(_, label)| label);
    let charset = charset.and_then(|label| encoding_rs::Encoding::for_label(label.trim_matches('"').as_bytes()));
    let bytes = match charset.unwrap_or(encoding_rs::UTF_8).decode(&body).0 {
        std::borrow::Cow::Borrowed(text) => body.slice_ref(text.as_bytes()),
        std::borrow::Cow::Owned(text) => text.into(),
    };
    Content { bytes, form: if is_json { Form::Json } else { Form::Text } }
}
