//! Writes a request's body in its operation's encoding.

use std::borrow::Cow;

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, engine::general_purpose::STANDARD};
use http::HeaderValue;
use serde_json::{Map, Value};

use super::{
    Body, Encoding, Field, Operation, Placement, Style,
    style::{self, plain, verbatim},
};

/// The content type and bytes, unless there is no body to send.
pub fn encode(
    operation: &Operation,
    arguments: &Map<String, Value>,
    secret_parameter: Option<&String>,
) -> Result<Option<(HeaderValue, Vec<u8>)>> {
    let Some(body) = &operation.body else { return Ok(None) };
    let given = match body.placement {
        Placement::Whole => arguments.get("body").cloned(),
        Placement::Beside => {
            let members =
                arguments.iter().filter(|(key, _)| !operation.parameters.iter().any(|it| it.argument == **key));
            let members: Map<_, _> = members.map(|(key, value)| (key.clone(), value.clone())).collect();
            (!members.is_empty() || body.required).then_some(members.into())
        }
    };
    let Some(mut value) = given.or_else(|| (!body.fixed.is_empty()).then(|| Map::new().into())) else {
        return Ok(None);
    };
    if let Some(members) = value.as_object_mut() {
        // A form's fields and the query's parameters are one set to most servers.
        let secret = secret_parameter.filter(|_| body.encoding != Encoding::Json);
        let is_withheld = |key: &&String| {
            body.withheld.iter().chain(body.fixed.keys()).chain(secret).any(|it| style::stands_for(key, it))
        };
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
        style::check_items(name, value, style, explode, true)?;
        style::field(name, value, style, explode)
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
        if field.style == Style::Deep && !field.file {
            for (key, text) in style::pairs(name, value, Style::Deep, true, verbatim) {
                part(&key, None, None, text.as_bytes());
            }
            continue;
        }
        let is_repeated = field.file || (field.explode && field.style != Style::Json);
        let items = value.as_array().filter(|_| is_repeated).map_or(std::slice::from_ref(value), Vec::as_slice);
        for item in items {
            if field.file || File::is_spelt_out(item) {
                let file = File::read(name, item)?;
                let content_type =
                    file.content_type.or(field.content_type.as_deref()).unwrap_or("application/octet-stream");
                part(name, Some(file.filename.unwrap_or(name)), Some(content_type), &file.bytes);
            } else if item.is_object() || field.style == Style::Json {
                part(name, None, Some("application/json"), plain(item).as_bytes());
            } else {
                style::check_items(name, item, field.style, false, false)?;
                let text = style::single(name, item, field.style, false, verbatim);
                part(name, None, field.content_type.as_deref(), text.as_bytes());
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
    /// How a program passes a file in a field that the document does not describe as one.
    fn is_spelt_out(value: &Value) -> bool {
        let is_known = |key: &String| matches!(&**key, "filename" | "content_type" | "text" | "base64");
        let has_content = value["text"].is_string() || value["base64"].is_string();
        value["filename"].is_string() && has_content && value.as_object().is_some_and(|it| it.keys().all(is_known))
    }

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
