//! An operation's request and reply bodies: which of their media types to use, and their shapes.

use anyhow::Result;
use serde_json::{Value, json};

use super::{
    Site, members,
    parameters::{self, Credentials, is_required},
};
use crate::{
    catalog::{Converter, Extra, Kind, Object, Schema, Types},
    source::http::{Body, Encoding, Field, Place, Style},
};

pub struct RequestBody {
    pub schema: Schema,
    pub wire: Body,
}

/// Of several media types, the one that a program can use best. A JSON Patch is harder to write than a merge patch.
fn best<'d, T>(choices: impl Iterator<Item = (&'d str, T)>) -> Option<(&'d str, T)> {
    choices.min_by_key(|(media_type, _)| {
        let is_plain = media_type.starts_with("application/json") && !media_type.contains("patch");
        (Encoding::of(media_type), !is_plain, !media_type.contains("/merge-patch"), media_type.contains('*'))
    })
}

pub fn of_request<'d>(
    site: &Site<'d>,
    declared: &[&'d Value],
    credentials: &Credentials,
    converter: &mut Converter<'d>,
) -> Result<Option<RequestBody>> {
    if let Some(parameter) = declared.iter().find(|parameter| parameter["in"] == "body") {
        let media_type = best(site.media_types("consumes").map(|it| (it, ()))).map_or("application/json", |it| it.0);
        return Ok(Some(request_body(site, media_type, &parameter["schema"], is_required(parameter), converter)));
    }
    if declared.iter().any(|parameter| parameter["in"] == "formData") {
        return swagger_form(site, declared, credentials, converter).map(Some);
    }
    let request = site.follow(&site.operation["requestBody"])?;
    let Some((media_type, media)) = best(members(&request["content"])) else { return Ok(None) };
    let media = site.follow(media)?;
    let mut body = request_body(site, media_type, &media["schema"], is_required(request), converter);
    for (name, encoding) in members(&media["encoding"]) {
        let (mut style, explode) = parameters::style(site, encoding, Place::Query);
        let content_type = encoding["contentType"].as_str().and_then(|list| list.split(',').next());
        if encoding.get("style").is_none() && content_type.is_some_and(|it| it.contains("json")) {
            style = Style::Json;
        }
        let content_type =
            content_type.filter(|it| !it.contains('*') && !it.contains(char::is_control)).map(str::to_owned);
        body.wire.fields.insert(name.to_owned(), Field { style, explode, content_type, file: false });
    }
    if matches!(body.wire.encoding, Encoding::Form | Encoding::Multipart) {
        let names = members(&site.follow(&media["schema"]).unwrap_or(&Value::Null)["properties"]).map(|it| it.0);
        body.wire.withheld = names.filter(|name| credentials.hold("formData", name)).map(str::to_owned).collect();
    }
    Ok(Some(body))
}

fn request_body<'d>(
    site: &Site<'d>,
    media_type: &str,
    schema: &'d Value,
    required: bool,
    converter: &mut Converter<'d>,
) -> RequestBody {
    let is_bytes = site.follow(schema).is_ok_and(|schema| schema["format"] == "binary");
    let media_type = match (media_type.contains('*'), Encoding::of(media_type)) {
        (false, _) => media_type,
        (true, Encoding::Json) if !is_bytes => "application/json",
        (true, Encoding::Text) => "text/plain",
        (true, _) => "application/octet-stream",
    };
    let wire = Body::new(media_type, required);
    let schema = match wire.encoding {
        Encoding::Text => described(Kind::String.into(), &format!("The {media_type} text")),
        Encoding::Bytes => file_schema(),
        _ => converter.convert(schema),
    };
    RequestBody { schema, wire }
}

fn swagger_form<'d>(
    site: &Site<'d>,
    declared: &[&'d Value],
    credentials: &Credentials,
    converter: &mut Converter<'d>,
) -> Result<RequestBody> {
    let fields = || declared.iter().copied().filter(|parameter| parameter["in"] == "formData");
    let consumes = |encoding| site.media_types("consumes").any(|it| Encoding::of(it) == encoding);
    let is_multipart =
        fields().any(|it| it["type"] == "file") || (consumes(Encoding::Multipart) && !consumes(Encoding::Form));
    let mut wire =
        Body::new(if is_multipart { "multipart/form-data" } else { "application/x-www-form-urlencoded" }, false);
    let mut object = Object { extra: Extra::Forbidden, ..Object::default() };
    for field in fields() {
        let name = parameters::name_of(field)?;
        if credentials.hold("formData", &name) {
            continue;
        }
        let (style, explode) = parameters::style(site, field, Place::Query);
        wire.fields.insert(name.clone(), Field { style, explode, content_type: None, file: false });
        wire.required |= is_required(field);
        object.properties.insert(name, parameters::property(field, converter.convert(field)));
    }
    Ok(RequestBody { schema: Kind::Object(object.into()).into(), wire })
}

/// Gives a multipart body's files the shape in which a program can pass them. Gives the body as an object, if it is one.
pub fn with_files(schema: &mut Schema, wire: &mut Body, types: &Types) -> Option<Object> {
    // A form is made of named fields. Where a document describes something else, the program must name them.
    let may_have_fields = |it: &&Schema| matches!(it.kind, Kind::Object(_) | Kind::Any);
    if matches!(wire.encoding, Encoding::Form | Encoding::Multipart)
        && !types.alternatives(schema).iter().any(may_have_fields)
    {
        let files = if wire.encoding == Encoding::Multipart { ". A file is { filename, text or base64 }" } else { "" };
        *schema = described(Kind::Object(Box::default()).into(), &format!("The form's fields{files}"));
    }
    let mut object = types.as_object(schema)?;
    if wire.encoding == Encoding::Multipart {
        let is_file = |schema: &Schema| {
            [schema, types.resolve(schema)]
                .into_iter()
                .chain(types.alternatives(schema))
                .any(|it| it.format() == "binary")
        };
        let is_list_of_files = |schema: &&Schema| matches!(&schema.kind, Kind::Array(item) if is_file(item));
        for (name, property) in &mut object.properties {
            let file = match types.alternatives(&property.schema).iter().any(is_list_of_files) {
                true => Kind::Array(file_schema().into()).into(),
                false if is_file(&property.schema) => file_schema(),
                false => continue,
            };
            property.schema = described(file, property.schema.description());
            wire.fields.entry(name.clone()).or_default().file = true;
        }
        *schema = Kind::Object(object.clone().into()).into();
    }
    Some(object)
}

fn described(mut schema: Schema, description: &str) -> Schema {
    if !description.is_empty() {
        schema.notes_mut().description = description.to_owned();
    }
    schema
}

fn fixed_schema(schema: &Value) -> Schema {
    Converter::new(schema).convert(schema)
}

/// Text, or an object with text or base64. A binary reply has that shape too, so it can be passed on as it is.
fn file_schema() -> Schema {
    let text = json!({ "type": "string" });
    let properties = json!({ "filename": text, "content_type": text, "text": text, "base64": text });
    fixed_schema(&json!({ "anyOf": [text, { "properties": properties, "additionalProperties": false }] }))
}

/// The shape of a successful reply, and the `Accept` header that asks for it.
pub fn of_reply<'d>(site: &Site<'d>, converter: &mut Converter<'d>) -> (Schema, Option<String>) {
    let responses: Vec<_> = members(&site.operation["responses"]).collect();
    let wanted = if responses.iter().any(|(status, _)| status.starts_with('2')) { "2" } else { "default" };
    let (mut shapes, mut accept): (Vec<Schema>, _) = (Vec::new(), None);
    for (status, response) in responses.into_iter().filter(|(status, _)| status.starts_with(wanted)) {
        let reference = response["$ref"].as_str();
        let response = site.follow(response).unwrap_or(&Value::Null);
        let content = match response.get("schema") {
            Some(schema) => {
                best(site.media_types("produces").map(|it| (it, schema))).or(Some(("application/json", schema)))
            }
            None => best(members(&response["content"]))
                .map(|(it, media)| (it, &site.follow(media).unwrap_or(media)["schema"])),
        };
        let shape = match content {
            None if status == "204" || site.method == "HEAD" => Kind::Null.into(),
            None => Schema::default(),
            Some((media_type, schema)) => {
                accept = accept.or(Some(media_type.to_owned()).filter(|it| http::HeaderValue::try_from(it).is_ok()));
                let is_bytes = site.follow(schema).is_ok_and(|it| it["format"] == "binary" || it["type"] == "file");
                let text = json!({ "type": "string" });
                match Encoding::of(media_type) {
                    // Copied into every operation, a shared reply would cost their number times its size.
                    Encoding::Json if !is_bytes => match reference.filter(|_| schema.get("properties").is_some()) {
                        Some(reference) => converter.shared(reference, schema),
                        None => converter.convert(schema),
                    },
                    Encoding::Text | Encoding::Form => Kind::String.into(),
                    _ => fixed_schema(
                        &json!({ "properties": { "content_type": text, "base64": text }, "required": ["content_type", "base64"] }),
                    ),
                }
            }
        };
        if shape.kind != Kind::Any && !shapes.iter().any(|known| known.kind == shape.kind) {
            shapes.push(shape);
        }
    }
    shapes.sort_by_key(|shape| shape.kind == Kind::Null);
    (if shapes.len() > 1 { Kind::Union(shapes).into() } else { shapes.pop().unwrap_or_default() }, accept)
}
