//! OpenAPI documents as they are found, and an admin's changes to them.

use axum::{Router, routing::get};
use serde_json::{Value, json};

use crate::{cli::errand, support::*};

/// Each function's name by its method and path, and the warnings.
async fn imported(location: &str) -> (Value, String) {
    let (status, out, warnings) = errand(&["functions", "--json", "--openapi", location], "").await;
    assert_eq!(status, 0, "{warnings}");
    let route = |it: &Value| format!("{} {}", it["method"].as_str().unwrap(), it["path"].as_str().unwrap());
    let listed: Vec<Value> = serde_json::from_str(&out).unwrap();
    (listed.iter().map(|it| (route(it), it["name"].clone())).collect(), warnings)
}

async fn imported_text(document: &str) -> (Value, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, document).unwrap();
    imported(file.path().to_str().unwrap()).await
}

#[tokio::test]
async fn swagger_2_has_its_own_lists_forms_and_bodies() {
    let api = Api::of(
        "swagger: 2.0
paths:
  /a:
    get:
      parameters:
        - { name: c, in: query, type: array, items: { type: integer } }
        - { name: m, in: query, type: array, collectionFormat: multi }
        - { name: t, in: query, type: array, collectionFormat: tsv }
    put: { parameters: [{ name: pet, in: body, schema: { properties: { age: { type: integer, x-nullable: true } } } }] }
    post: { parameters: [{ name: note, in: formData, type: string, required: 'true' }] }
    patch: { parameters: [{ name: photo, in: formData, type: file }] }",
    )
    .await;
    assert_eq!(api.line("get_a({ c: [1, 2], m: [1, 2], t: [1, 2] })").await, "GET /a?c=1,2&m=1&m=2&t=1%092");
    assert_eq!(api.call("put_a({ age: null })").await["body"], r#"{"age":null}"#);
    assert_eq!(api.call("post_a({ note: 'a b' })").await["body"], "note=a%20b");
    api.refuses("post_a()", "`note` is required").await;
    assert_has(api.call("patch_a({ photo: 'x' })").await["body"].as_str().unwrap(), r#"filename="photo""#);
}

#[tokio::test]
async fn openapi_3_2_has_more_methods_and_whole_queries() {
    let api = Api::of(&paths(
        "/a:
          query: { requestBody: { content: { application/json: { schema: { required: [q] } } } } }
          additionalOperations: { PURGE: {} }
          get: { parameters: [{ name: all, in: querystring, content: { application/x-www-form-urlencoded: {} } }] }
        /b: { get: { parameters: [{ name: all, in: querystring, content: { application/json: {} } }] } }",
    ))
    .await;
    let sent = api.call("query_a({ q: 1 })").await;
    assert_eq!((&sent["line"], &sent["body"]), (&json!("QUERY /a"), &json!(r#"{"q":1}"#)));
    assert_eq!(api.line("purge_a()").await, "PURGE /a");
    assert_eq!(api.line("get_a({ all: { all: 1, b: { c: 2 } } })").await, "GET /a?all=1&b%5Bc%5D=2");
    assert_eq!(api.line("get_b({ all: { a: 1 } })").await, "GET /b?%7B%22a%22%3A1%7D");
}

#[tokio::test]
async fn schemas_are_read_in_every_dialect() {
    for version in ["3.0.3", "3.1"] {
        let api = Api::of(&format!("openapi: {version}\n{SCHEMAS}")).await;
        let valid = "{ name: 'a', old: null, new: null, beside: null, one: 1, any: [true], lost: 1, loop: 1, country: 'no', null: 1,
            password: 'p', unlisted: 1, parent: { name: 'b', parent: { name: 'c' } } }";
        assert_eq!(api.line(&format!("save({valid})")).await, "POST /nodes");
        for (arguments, reason) in [
            ("", "`name` is required"),
            ("name: null", "`name` must be a string"),
            ("name: 'a', id: 1", "`id` is not an argument"),
            ("name: 'a', one: true", "`one` must be a string or an integer"),
            ("name: 'a', any: [1]", "`any[0]` must be a boolean"),
            ("name: 'a', size: 0", "`size` must be at least 1"),
            ("name: 'a', parent: { name: 'b', parent: {} }", "`parent.parent.name` is required"),
        ] {
            api.refuses(&format!("save({{ {arguments} }})"), reason).await;
        }
        assert_eq!(api.line("list({ page: 2 })").await, "GET /nodes?page=2");
        let declarations = api.user.description().await;
        ["from_range", "from_default", "from_shared"].iter().for_each(|it| assert_has(&declarations, it));
        assert!(!declarations.contains("from_error") && !declarations.contains("never_returned"), "{declarations}");
    }
}

const SCHEMAS: &str = "
x-page: &page { name: page, schema: { type: integer } }
paths:
  /nodes:
    get:
      operationId: list
      parameters: [{ <<: *page, in: query }]
      responses:
        2XX: { content: { application/json: { schema: { properties: { from_range: {}, never_returned: { writeOnly: true } } } } } }
        default: { content: { application/json: { schema: { properties: { from_error: {} } } } } }
    put: { responses: { default: { content: { application/json: { schema: { properties: { from_default: {} } } } } } } }
    post:
      operationId: save
      requestBody: { required: true, content: { application/json: { schema: { $ref: '#/components/schemas/Node' } } } }
      responses: { 201: { $ref: '#/components/responses/Saved' } }
components:
  responses:
    Saved: { content: { application/json: { schema: { properties: { from_shared: {} } } } } }
  schemas:
    Text: { type: string }
    Ping: { $ref: '#/components/schemas/Pong' }
    Pong: { $ref: '#/components/schemas/Ping' }
    Named: { required: [id, name], properties: { id: { readOnly: true }, name: { type: string } } }
    Node:
      anyOf: [{ required: [name] }, { required: [unlisted] }]
      allOf:
        - $ref: '#/components/schemas/Named'
        - properties:
            parent: { $ref: '#/components/schemas/Node' }
            old: { type: string, nullable: true }
            new: { type: [string, 'null'] }
            beside: { $ref: '#/components/schemas/Text', nullable: true }
            one: { oneOf: [{ type: string }, { type: integer }] }
            any: { anyOf: [{ type: string }, { items: { type: boolean } }] }
            lost: { $ref: '#/components/schemas/Lost' }
            loop: { $ref: '#/components/schemas/Ping' }
            country: { enum: [no, se] }
            size: { type: integer, minimum: '1', maximum: 18446744073709552000 }
            null: { type: integer }
            password: { type: string, writeOnly: true }
";

#[tokio::test]
async fn names_are_readable_and_do_not_depend_on_order() {
    let mut lines = [
        "/api/v1/users/{id}: { get: {} }",
        "/users: { get: { operationId: list } }",
        "/groups/all: { get: { operationId: list } }",
        "/hash: { get: { operationId: 5f4dcc3b5aa765d61d8327deb882cf99 } }",
        "/java: { get: { operationId: com.example.rest.Things.getThing_get } }",
        "/repos: { get: { operationId: repos/list-for-org } }",
        "/api/v2/users/{id}: { get: {} }",
    ];
    let (names, _) = imported_text(&paths(&lines.join("\n  "))).await;
    let found: Vec<_> = names.as_object().unwrap().values().map(|it| it.as_str().unwrap()).collect();
    assert_eq!(found[..6], ["get_users_by_id", "list", "get_groups_all", "get_hash", "getThing", "repos_list_for_org"]);
    assert!(found[6].starts_with("get_users_by_id_"));
    lines.reverse();
    assert_eq!(imported_text(&paths(&lines.join("\n  "))).await.0, names);
}

#[tokio::test]
async fn a_bad_operation_is_skipped_with_its_reason() {
    let (names, warnings) = imported_text(&paths(
        "/good: { get: {}, GET: {} }
        /a: { get: { parameters: [{ $ref: '#/lost' }] }, put: text, post: { parameters: { name: x } } }
        /b/{id: { get: {} }",
    ))
    .await;
    assert_eq!(names, json!({ "GET /good": "get_good" }));
    assert_has(&warnings, "skipped GET /good: it is described twice");
    assert_has(&warnings, "skipped GET /a: the reference `#/lost` leads nowhere");
    assert_has(&warnings, "skipped PUT /a: it is not a mapping");
    assert_has(&warnings, "skipped POST /a: its `parameters` are not a list");
    assert_has(&warnings, "skipped GET /b/{id: its path has unbalanced braces");
}

#[tokio::test]
async fn damage_from_pasting_is_named() {
    for (text, cause) in [
        ("openapi:\u{a0}3.0.0\npaths: {}", "line 1 has a no-break space"),
        ("```yaml\nopenapi: 3.0.0\n```", "line 1 has a Markdown fence"),
        ("// Ours\n{\n\"openapi\": \"3.0.0\"\n}", "line 1 has a `//` comment"),
    ] {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, text).unwrap();
        assert_has(errand(&["functions", "--openapi", file.path().to_str().unwrap()], "").await.2, cause);
    }
}

#[tokio::test]
async fn what_operations_share_cannot_fill_the_memory() {
    let sharing = |operation: Value, shared: Value| {
        let paths: Value = (0..700).map(|it| (format!("/a{it}"), json!({ "post": operation }))).collect();
        json!({ "openapi": "3.0.0", "paths": paths, "x-shared": shared }).to_string()
    };
    let zone = json!({ "name": "zone", "schema": { "enum": (0..10_000).collect::<Value>() } });
    let (names, _) = imported_text(&sharing(json!({ "parameters": [{ "$ref": "#/x-shared" }] }), zone)).await;
    assert_eq!(names.as_object().unwrap().len(), 700);

    let fields: Value = (0..700).map(|it| (format!("f{it}"), json!({ "description": "x".repeat(600) }))).collect();
    let body = json!({ "requestBody": { "content": { "application/json": { "schema": { "$ref": "#/x-shared" } } } } });
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, sharing(body, json!({ "properties": fields }))).unwrap();
    assert_has(errand(&["functions", "--openapi", file.path().to_str().unwrap()], "").await.2, "more than 256 MiB");
}

#[tokio::test]
async fn server_variables_have_defaults_that_an_admin_can_replace() {
    let api = Api::of(&paths("/a: { get: {} }")).await;
    let servers =
        format!("servers: [{{ url: '{}/{{area}}/v{{n}}', variables: {{ n: {{ default: 2 }} }} }}]", api.mirror);
    api.errand.write("servers.yaml", paths("/a: { get: {} }") + "\n" + &servers);
    let source = json!({ "openapi": "servers.yaml", "base_url": null });
    assert_has(api.set(source.clone()).await.unwrap_err(), "no value for `area`");
    api.set(merged(source, json!({ "server_variables": { "area": "eu" } }))).await.unwrap();
    assert_eq!(api.line("get_a()").await, "GET /eu/v2/a");
}

#[tokio::test]
async fn a_document_may_be_split_over_files_or_urls() {
    const FILES: [(&str, &str); 4] = [
        (
            "root.yaml",
            "{ openapi: 3.0.0, paths: { $ref: parts/paths.yaml }, components: { $ref: parts/components.json } }",
        ),
        ("parts/paths.yaml", "/a: { $ref: 'item.yaml', delete: {} }"),
        ("parts/item.yaml", "get: { parameters: [{ $ref: '../root.yaml#/components/parameters/n' }] }"),
        (
            "parts/components.json",
            r#"{ "parameters": { "n": { "name": "n", "in": "query", "schema": { "type": "integer" } } } }"#,
        ),
    ];
    let api = Api::of(&paths("/other: { get: {} }")).await;
    std::fs::create_dir_all(api.errand.folder.path().join("split/parts")).unwrap();
    let mut routes = Router::new();
    for (name, text) in FILES {
        api.errand.write(&format!("split/{name}"), text);
        routes = routes.route(&format!("/{name}"), get(async move || text));
    }
    for location in ["split".into(), "split/root.yaml".into(), listen(routes).await + "/root.yaml"] {
        api.set(json!({ "openapi": location })).await.unwrap();
        assert_eq!(api.line("get_a({ n: 1 })").await, "GET /a?n=1");
        assert_eq!(api.line("delete_a()").await, "DELETE /a");
        api.refuses("get_a({ n: 'x' })", "must be an integer").await;
    }
}

#[tokio::test]
async fn only_a_document_on_disk_can_refer_to_files() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, "get: { operationId: on_disk }").unwrap();
    let document = paths(&format!("/a: {{ get: {{}} }}\n  /b: {{ $ref: 'file://{}' }}", file.path().display()));
    assert_eq!(imported_text(&document).await.0["GET /b"], "on_disk");
    let (names, warnings) = imported(&listen(Router::new().fallback(async move || document)).await).await;
    assert_eq!(names, json!({ "GET /a": "get_a" }));
    assert_has(warnings, "skipped /b: the reference `file://");
}

#[tokio::test]
async fn an_admin_chooses_renames_describes_and_fixes() {
    let api = Api::of(&paths(
        "/{org}/a:
          get: { summary: Old words }
          delete: {}
          post: { requestBody: { content: { application/json: { schema: { required: [kind], additionalProperties: true } } } } }
        /b: { get: {} }",
    ))
    .await;
    let functions =
        json!({ "get_a": { "name": "read", "summary": "New words" }, "post_a": { "fixed": { "kind": "k" } } });
    let changes =
        json!({ "include": ["*_a"], "exclude": ["delete_*"], "fixed": { "org": "acme" }, "functions": functions });
    api.set(changes).await.unwrap();
    assert_eq!(api.line("read()").await, "GET /acme/a");
    assert_eq!(api.call("post_a({ more: 1 })").await["body"], r#"{"more":1,"kind":"k"}"#);
    api.refuses("read({ org: 'other' })", "is not an argument").await;
    api.refuses("post_a({ org: 'other' })", "`org` is set by the server").await;
    api.refuses("post_a({ kind: 'other' })", "`kind` is set by the server").await;
    let description = api.user.description().await;
    assert_has(&description, "New words");
    assert!(["Old words", "get_a", "get_b", "delete_a"].iter().all(|it| !description.contains(it)), "{description}");
    assert_has(api.set(json!({ "exclude": ["nothing"] })).await.unwrap_err(), "matches no function");
    assert_has(api.set(json!({ "fixed": { "nothing": 1 } })).await.unwrap_err(), "no function has the argument");
}
