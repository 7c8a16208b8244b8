//! Writes a request's body in its operation's encoding.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use http::HeaderValue;
use serde_json::{Map, Value};

use super::{
    Body, Encoding, Field, Operation, Placement, Style,
    style::{self, percent, plain, verbatim},
};

/// The content type and bytes, unless there is no body to send.
pub fn encode(
    operation: &Operation,
    arguments: &Map<String, Value>,
    expected: bool,
) -> Result<Option<(HeaderValue, Vec<u8>)>> {
    let Some(body) = &operation.body else { return Ok(None) };
    let given = match body.placement {
        Placement::Whole => arguments.get("body").cloned(),
        Placement::Beside => {
            let members =
                arguments.iter().filter(|(key, _)| !operation.parameters.iter().any(|it| it.argument == **key));
            let members: Map<_, _> = members.map(|(key, value)| (key.clone(), value.clone())).collect();
            (!members.is_empty() || body.required || expected).then_some(members.into())
        }
    };
    let Some(mut value) = given.or_else(|| (!body.fixed.is_empty()).then(|| Map::new().into())) else {
        return Ok(None);
    };
    if let Some(members) = value.as_object_mut() {
        let is_withheld =
            |key: &&String| body.withheld.iter().chain(body.fixed.keys()).any(|it| it.eq_ignore_ascii_case(key));
        if let Some(key) = members.keys().find(is_withheld) {
            bail!("`{key}` is set by the server");
        }
        members.extend(body.fixed.clone());
    }

    let mut content_type = Cow::from(&body.media_type);
    let bytes = match body.encoding {
        Encoding::Json => serde_json::to_vec(&value)?,
        Encoding::Text => plain(&value).into_owned().into_bytes(),
        Encoding::Bytes => {
            let file = File::read("body", &value)?;
            if let Some(named) = file.content_type.filter(|_| body.media_type == "application/octet-stream") {
                content_type = named.to_owned().into();
            }
            file.bytes
        }
        Encoding::Form => form(body, &value)?.into_bytes(),
        Encoding::Multipart => {
            // Random, so that no value can hold it.
            let boundary = uuid::Uuid::new_v4().simple().to_string();
            content_type = format!("{}; boundary={boundary}", body.media_type).into();
            multipart(body, &value, &boundary)?
        }
    };
    Ok(Some((HeaderValue::try_from(&*content_type).context("the content type is not valid")?, bytes)))
}

fn fields<'a>(body: &Body, value: &'a Value) -> Result<impl Iterator<Item = (&'a String, &'a Value, Option<Field>)>> {
    let members = value.as_object().context("`body` is a form, so it must be an object")?;
    Ok(members.iter().map(|(name, value)| (name, value, body.fields.get(name).cloned())))
}

fn form(body: &Body, value: &Value) -> Result<String> {
    let mut out = String::new();
    for (name, value, field) in fields(body, value)? {
        let Field { style, explode, .. } = field.unwrap_or_default();
        // Exploded, an object's keys would lose their owner and could stand in for other fields.
        let style = if value.is_object() && style == Style::Form && explode { Style::Deep } else { style };
        style::pairs(name, value, style, explode, percent)
            .iter()
            .for_each(|(key, text)| style::append(&mut out, "&", key, text));
    }
    Ok(out)
}

fn multipart(body: &Body, value: &Value, boundary: &str) -> Result<Vec<u8>> {
    let mut out = Vec::new();
    let mut part = |name: &str, filename: Option<&str>, content_type: Option<&str>, bytes: &[u8]| {
        // The escapes are those of the HTML standard's form encoding.
        let quoted =
            |text: &str| text.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A").replace('\\', "%5C");
        let mut head = format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{}\"", quoted(name));
        head.extend(filename.map(|it| format!("; filename=\"{}\"", quoted(it))));
        head.extend(content_type.map(|it| format!("\r\nContent-Type: {it}")));
        out.extend([head.as_bytes(), b"\r\n\r\n", bytes, b"\r\n"].concat());
    };
    for (name, value, field) in fields(body, value)?.filter(|(_, value, _)| !value.is_null()) {
        let field = field.unwrap_or_default();
        let is_repeated = field.file || (field.explode && field.style != Style::Json);
        let items = value.as_array().filter(|_| is_repeated).map_or(std::slice::from_ref(value), Vec::as_slice);
        for item in items {
            if field.file {
                let file = File::read(name, item)?;
                let content_type =
                    file.content_type.or(field.content_type.as_deref()).unwrap_or("application/octet-stream");
                part(name, Some(file.filename.unwrap_or(name)), Some(content_type), &file.bytes);
            } else if item.is_object() || field.style == Style::Json {
                part(name, None, Some("application/json"), plain(item).as_bytes());
            } else {
                part(name, None, None, style::single(name, item, field.style, false, verbatim).as_bytes());
            }
        }
    }
    out.extend(format!("--{boundary}--\r\n").bytes());
    Ok(out)
}

struct File<'a> {
    bytes: Vec<u8>,
    filename: Option<&'a str>,
    content_type: Option<&'a str>,
}

impl<'a> File<'a> {
    fn read(argument: &str, value: &'a Value) -> Result<Self> {
        let bytes = match (value.as_str().or(value["text"].as_str()), value["base64"].as_str()) {
            (Some(text), None) => text.into(),
            (None, Some(base64)) => {
                STANDARD.decode(base64).with_context(|| format!("`{argument}.base64` is not base64"))?
            }
            _ => bail!("`{argument}` must be a string, or an object with either `text` or `base64`"),
        };
        let content_type = value["content_type"].as_str();
        ensure!(
            content_type.is_none_or(|it| HeaderValue::try_from(it).is_ok()),
            "`{argument}.content_type` is not a content type"
        );
        Ok(Self { bytes, filename: value["filename"].as_str(), content_type })
    }
}
