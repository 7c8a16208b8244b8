//! What goes over HTTP for a call, and what a program gets back.

use std::collections::HashMap;

use axum::{Router, extract::Query, routing::get};
use base64::{Engine, engine::general_purpose::STANDARD};
use http::{HeaderMap, HeaderName, StatusCode};
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn parameters_follow_the_table_of_styles_in_the_specification() {
    #[rustfmt::skip]
    let table = [
        ("path", "matrix", false, [";color=blue", ";color=blue,black", ";color=R,100,G,200"]),
        ("path", "matrix", true, [";color=blue", ";color=blue;color=black", ";R=100;G=200"]),
        ("path", "label", false, [".blue", ".blue,black", ".R,100,G,200"]),
        ("path", "label", true, [".blue", ".blue.black", ".R=100.G=200"]),
        ("path", "simple", false, ["blue", "blue,black", "R,100,G,200"]),
        ("path", "simple", true, ["blue", "blue,black", "R=100,G=200"]),
        ("header", "simple", false, ["blue", "blue,black", "R,100,G,200"]),
        ("header", "simple", true, ["blue", "blue,black", "R=100,G=200"]),
        ("query", "form", false, ["color=blue", "color=blue,black", "color=R,100,G,200"]),
        ("query", "form", true, ["color=blue", "color=blue&color=black", "R=100&G=200"]),
        ("query", "spaceDelimited", false, ["color=blue", "color=blue%20black", "color=R%20100%20G%20200"]),
        ("query", "pipeDelimited", false, ["color=blue", "color=blue%7Cblack", "color=R%7C100%7CG%7C200"]),
        ("query", "deepObject", true, ["color=blue", "color%5B0%5D=blue&color%5B1%5D=black", "color%5BR%5D=100&color%5BG%5D=200"]),
        ("cookie", "form", false, ["color=blue", "color=blue,black", "color=R,100,G,200"]),
        ("cookie", "cookie", true, ["color=blue", "color=blue; color=black", "R=100; G=200"]),
    ];
    let items = table.iter().enumerate().map(|(row, (place, style, explode, _))| {
        let parameter = json!({ "name": "color", "in": place, "style": style, "explode": explode });
        let path = format!("/{row}{}", if *place == "path" { "/{color}" } else { "" });
        (path, json!({ "get": { "operationId": format!("row{row}"), "parameters": [parameter] } }))
    });
    let api = Api::of(&json!({ "openapi": "3.2.0", "paths": items.collect::<Value>() }).to_string()).await;
    for (row, (place, style, _, expected)) in table.into_iter().enumerate() {
        for (value, expected) in ["'blue'", "['blue', 'black']", "{ R: 100, G: 200 }"].into_iter().zip(expected) {
            let sent = api.call(&format!("row{row}({{ color: {value} }})")).await;
            let (found, expected) = match place {
                "path" => (&sent["line"], format!("GET /{row}/{expected}")),
                "query" => (&sent["line"], format!("GET /{row}?{expected}")),
                "header" => (&sent["headers"]["color"], expected.into()),
                _ => (&sent["headers"]["cookie"], expected.into()),
            };
            assert_eq!(*found, expected, "{style} in {place}");
        }
    }
}

#[tokio::test]
async fn a_value_cannot_leave_its_place() {
    let api = Api::of(&paths(
        "/files/{file-id}:
          get:
            operationId: read
            parameters:
              - { name: X-Note, in: header }
              - { name: 'page[size]', in: query }
              - { name: file-id, in: query }
              - { name: tags, in: query, style: pipeDelimited }
              - { name: where, in: query, content: { application/json: {} } }",
    ))
    .await;
    let sent =
        api.call("read({ 'file-id': 'a/b?c#d%', 'page[size]': '1&x=2', 'query_file-id': 2, where: { a: 1 } })").await;
    assert_eq!(sent["line"], "GET /files/a%2Fb%3Fc%23d%25?page%5Bsize%5D=1%26x%3D2&file-id=2&where=%7B%22a%22%3A1%7D");
    assert_has(sent["headers"]["user-agent"].as_str().unwrap().to_lowercase(), "errand/");
    for id in ["", ".", "..", "a/../b"] {
        api.refuses(&format!("read({{ 'file-id': '{id}' }})"), "is part of the path").await;
    }
    api.refuses(r"read({ 'file-id': 'a', 'X-Note': 'a\r\nX-Admin: 1' })", "line break").await;
    api.refuses("read({ 'file-id': 'a', 'X-Note': ['a,b'] })", "none can hold one").await;
    api.refuses("read({ 'file-id': 'a', tags: ['a|b'] })", "none can hold one").await;
    assert_eq!(api.call("read({ 'file-id': 'a', 'X-Note': 'a, b' })").await["headers"]["x-note"], "a, b");
}

#[tokio::test]
async fn bodies_take_the_form_of_their_media_type() {
    let api = Api::of(&paths(
        "/patch: { patch: { operationId: patch, requestBody: { content: { application/merge-patch+json: { schema: { properties: { a: {} } } } } } } }
        /maybe: { post: { operationId: maybe, requestBody: { content: { application/json: { schema: { required: [a] } } } } } }
        /list: { post: { operationId: list, requestBody: { content: { application/json: { schema: { type: array } } } } } }
        /clash/{a}: { put: { operationId: clash, requestBody: { content: { '*/*': { schema: { required: [a] } } } } } }
        /form: { post: { operationId: form, requestBody: { content: { application/x-www-form-urlencoded: { schema: { properties: { a: {}, b: {} } } } } } } }
        /text: { post: { operationId: text, requestBody: { content: { text/csv: {} } } } }
        /bytes: { put: { operationId: bytes, requestBody: { content: { image/png: {} } } } }
        /loose: { post: { operationId: loose, requestBody: { content: { multipart/form-data: { schema: { type: array } } } } } }
        /parts:
          post:
            operationId: parts
            requestBody:
              content:
                multipart/form-data:
                  schema: { properties: { file: { anyOf: [{ type: string, format: binary }, { type: 'null' }] }, meta: {}, link: {} } }
                  encoding: { link: { style: deepObject } }",
    ))
    .await;
    for (call, content_type, body) in [
        ("patch({ a: null })", Some("application/merge-patch+json"), r#"{"a":null}"#),
        ("patch()", Some("application/merge-patch+json"), "{}"),
        ("maybe()", None, ""),
        ("list({ body: [1] })", Some("application/json"), "[1]"),
        ("clash({ a: 'x', body: { a: 2 } })", Some("application/json"), r#"{"a":2}"#),
        (
            "form({ a: { x: [{ y: '&' }] }, b: [1, 2] })",
            Some("application/x-www-form-urlencoded"),
            "a%5Bx%5D%5B0%5D%5By%5D=%26&b=1&b=2",
        ),
        ("text({ body: 'a,é' })", Some("text/csv"), "a,é"),
    ] {
        let sent = api.call(call).await;
        assert_eq!((sent["headers"]["content-type"].as_str(), &sent["body"]), (content_type, &json!(body)), "{call}");
    }
    let sent = api.call("loose({ body: { file: { filename: 'a.txt', text: 'hi' } } })").await;
    assert_has(sent["body"].as_str().unwrap(), r#"name="file"; filename="a.txt""#);
    assert_eq!(api.call("bytes({ body: { base64: 'AP+A' } })").await["base64"], "AP+A");

    let sent =
        api.call(r#"parts({ file: { filename: 'a".txt', text: 'hi' }, meta: { a: 1 }, link: { on: true } })"#).await;
    let boundary = sent["headers"]["content-type"].as_str().unwrap().strip_prefix("multipart/form-data; boundary=");
    let parts =
        sent["body"].as_str().unwrap().replace(boundary.unwrap(), "").replace("Content-Disposition: form-data; ", "");
    assert_eq!(
        parts.replace("\r\n", "|"),
        r#"--|name="file"; filename="a%22.txt"|Content-Type: application/octet-stream||hi|--|name="meta"|Content-Type: application/json||{"a":1}|--|name="link[on]"||true|----|"#
    );
}

#[tokio::test]
async fn a_program_cannot_see_or_set_a_credential() {
    let document = paths(
        "/find?mode=safe:
          post:
            operationId: find
            parameters:
              - { name: sesame, in: query, required: true }
              - { name: access_token, in: query }
              - { name: Authorization, in: header }
              - { name: own_key, in: query }
              - { name: filter, in: query, schema: { type: object } }
            requestBody:
              content: { application/x-www-form-urlencoded: { schema: { properties: { a: {} }, additionalProperties: true } } }
        /plain: { get: { operationId: plain } }",
    );
    let api =
        Api::of(&(document + "\ncomponents: { securitySchemes: { key: { type: apiKey, in: query, name: sesame } } }"))
            .await;
    api.set(json!({ "auth": { "query": { "name": "own_key", "value": "k" } } })).await.unwrap();
    let description = api.user.description().await;
    assert_has(&description, "filter");
    for name in ["sesame", "access_token", "own_key"] {
        assert!(!description.contains(name), "{description}");
        api.refuses(&format!("plain({{ {name}: 'x' }})"), "is not an argument").await;
        for key in [name.into(), name.to_uppercase(), format!("{name}[]")] {
            api.refuses(&format!("find({{ filter: {{ '{key}': 'x' }} }})"), "cannot have the key").await;
            api.refuses(&format!("find({{ '{key}': 'x' }})"), "is set by the server").await;
        }
    }
    api.refuses("find({ filter: { mode: 'x' } })", "cannot have the key").await;
    let sent = api.call("find({ filter: { b: 1 }, Authorization: 'x' })").await;
    assert_eq!(
        (&sent["line"], &sent["headers"]["authorization"]),
        (&json!("POST /find?mode=safe&b=1&own_key=k"), &Value::Null)
    );
}

/// Replies with the bytes in `base64`, and with every other parameter as a header.
async fn dictated(Query(mut query): Query<HashMap<String, String>>) -> (StatusCode, HeaderMap, axum::body::Body) {
    let body = STANDARD.decode(query.remove("base64").unwrap()).unwrap();
    let headers = query.iter().map(|(name, it)| (HeaderName::try_from(name).unwrap(), it.parse().unwrap()));
    (if body.is_empty() { StatusCode::NO_CONTENT } else { StatusCode::OK }, headers.collect(), body.into())
}

#[tokio::test]
async fn replies_are_decoded_and_never_held_to_their_schema() {
    let api = Api::of(&paths(
        "/reply:
          get:
            operationId: reply
            parameters: [{ name: with, in: query }]
            responses: { 200: { content: { application/json: { schema: { required: [id], additionalProperties: false } } } } }",
    ))
    .await;
    api.set(json!({ "base_url": listen(Router::new().fallback(dictated)).await })).await.unwrap();
    let cases: [(&str, &[u8], Value); 9] = [
        ("application/json", b"[1]", json!([1])),
        ("application/hal+json", b"\xef\xbb\xbf{\"a\":1}", json!({ "a": 1 })),
        ("application/json", b"not JSON", json!("not JSON")),
        ("application/json", b"", Value::Null),
        ("text/html", b"{\"a\":1}", json!({ "a": 1 })),
        ("text/plain", b"[INFO] up", json!("[INFO] up")),
        ("text/plain", b"12", json!("12")),
        ("text/csv; Charset=ISO-8859-1", b"\xe9", json!("é")),
        ("image/png", b"\0\xff\x80", json!({ "content_type": "image/png", "base64": "AP+A" })),
    ];
    for (content_type, bytes, expected) in cases {
        let with = json!({ "content-type": content_type, "base64": STANDARD.encode(bytes) });
        assert_eq!(api.call(&format!("reply({{ with: {with} }})")).await, expected, "{with}");
    }
    for (encoding, base64) in [
        ("gzip", "H4sIAAAAAAAAA6tWys9WsiopKk2tBQCQX9SnCwAAAA=="),
        ("deflate", "eJyrVsrPVrIqKSpNrQUAFuMEEQ=="),
        ("br", "CwWAeyJvayI6dHJ1ZX0D"),
    ] {
        let with = json!({ "content-encoding": encoding, "base64": base64 });
        assert_eq!(api.call(&format!("reply({{ with: {with} }})")).await, json!({ "ok": true }), "{encoding}");
    }
}

#[tokio::test]
async fn a_program_pages_by_cursor_and_by_link() {
    let page = async |Query(query): Query<HashMap<String, u32>>| {
        let page = query.get("page").copied().unwrap_or(1);
        let next = (page < 3).then_some(page + 1);
        let link = next.map_or(String::new(), |next| format!(", </pages?page={next}>; rel=\"next\""));
        let headers = [("link", format!("</pages?page=1>; rel=first{link}")), ("set-cookie", "a=b".into())];
        (headers, axum::Json(json!({ "page": page, "cursor": next })))
    };
    let api = Api::of(&paths(
        "/pages: { get: { operationId: pages, parameters: [{ name: page, in: query, schema: { type: integer } }] } }
        /undocumented: { get: { operationId: undocumented } }",
    ))
    .await;
    api.set(json!({ "base_url": listen(Router::new().fallback(get(page))).await })).await.unwrap();
    let paging = |function: &str, next: &str| {
        format!(
            "const seen = [];
            for (let args = {{}}; args; ) {{ const reply = await codemode.{function}(args); seen.push(reply.page); args = {next} }}
            return seen"
        )
    };
    for next in ["reply.cursor && { page: reply.cursor }", "codemode.headers(reply).next"] {
        assert_eq!(api.user.value(&paging("pages", next)).await, json!([1, 2, 3]));
    }
    assert_eq!(api.call("pages({ page: null })").await["page"], 1);
    assert_eq!(api.user.value("Object.keys(codemode.headers(await codemode.pages()))").await, json!(["link", "next"]));
    assert_has(
        api.user.error(&paging("undocumented", "codemode.headers(reply).next")).await,
        "`page` is not an argument",
    );
}
