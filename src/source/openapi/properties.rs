//! Whatever is done to a document or to arguments, importing, checking and encoding end without a panic.

use std::collections::HashSet;

use proptest::{collection::vec, prelude::*, sample::Index};
use serde_json::{Value, json};

use super::{Origin, import};
use crate::{
    catalog::{Unknowns, identifier},
    source::{Route, http::Target},
};

fn document() -> Value {
    let to = |name: &str| json!({ "$ref": format!("#/definitions/{name}") });
    let operation = |media_type: &str| {
        json!({
            "operationId": "save",
            "parameters": [
                { "name": "id", "in": "path", "style": "label", "schema": to("List") },
                { "name": "filter", "in": "query", "explode": true, "schema": to("Node") },
            ],
            "requestBody": { "content": { media_type: { "schema": to("Node"), "encoding": { "next": { "style": "deepObject" } } } } },
            "responses": { "200": { "content": { "application/json": { "schema": to("Either") } } } },
        })
    };
    json!({
        "openapi": "3.1.0",
        "servers": [{ "url": "https://{host}/v1", "variables": { "host": { "default": "api.example" } } }],
        "paths": { "/a/{id}": { "put": operation("application/json"), "post": operation("multipart/form-data") } },
        "definitions": {
            "Node": { "properties": { "next": to("Either"), "file": { "type": "string", "format": "binary" } } },
            "Either": { "oneOf": [to("Node"), to("List"), { "enum": [1, "a"] }], "nullable": true },
            "List": { "allOf": [{ "items": to("List") }, { "items": to("List") }] },
        },
    })
}

fn arguments() -> Value {
    json!({ "id": [[]], "filter": { "next": 1 }, "next": { "next": [[], [[]]] }, "file": { "base64": "AA==" } })
}

fn pointers(value: &Value, here: &str) -> Vec<String> {
    let inside: Vec<_> = match value {
        Value::Array(items) => items.iter().enumerate().map(|(index, it)| (index.to_string(), it)).collect(),
        _ => super::members(value).map(|(key, it)| (key.replace('/', "~1"), it)).collect(),
    };
    let below = inside.into_iter().flat_map(|(step, it)| pointers(it, &format!("{here}/{step}")));
    below.chain([here.to_owned()]).collect()
}

/// Each change replaces one part with another part, a reference to one, or something out of place.
fn mutated(mut value: Value, changes: &[(Index, Index, u8)]) -> Value {
    let odd = json!([null, true, -1, 1e300, "", "{é", "..", "body", "querystring", "99999999999999999999", [], {}]);
    for (place, other, how) in changes {
        let places = pointers(&value, "");
        let replacement = match how % 3 {
            0 => value.pointer(other.get(&places).as_str()).unwrap().clone(),
            1 => json!({ "$ref": format!("#{}", other.get(&places)) }),
            _ => other.get(super::list(&odd)).clone(),
        };
        *value.pointer_mut(place.get(&places).as_str()).unwrap() = replacement;
    }
    value
}

proptest! {
    #![proptest_config(crate::seeded(1000))]

    #[test]
    fn nothing_panics(in_document in vec(any::<(Index, Index, u8)>(), 0..6), in_arguments in vec(any::<(Index, Index, u8)>(), 0..3)) {
        let Ok(import) = import(&mutated(document(), &in_document), &Origin::default()) else { return Ok(()) };
        let (target, mut names) = (Target::new(Some("https://api.example"), "").unwrap(), HashSet::new());
        for (function, route) in import.catalog.functions.iter().zip(&import.routes) {
            prop_assert!(identifier(&function.name) == function.name && names.insert(&function.name));
            let operation = Route::operation(route).unwrap();
            if let Ok(checked) = function.check(&import.catalog.types, mutated(arguments(), &in_arguments), Unknowns::None) {
                drop(target.request(operation, &checked, &Default::default()));
            }
        }
    }
}

#[test]
fn a_recursive_intersection_is_checked_in_bounded_time() {
    let catalog = import(&document(), &Origin::default()).unwrap().catalog;
    let deep = (0..60).fold(json!([]), |inner, _| json!([inner]));
    assert!(catalog.functions[0].check(&catalog.types, json!({ "id": deep }), Unknowns::None).is_ok());
}
