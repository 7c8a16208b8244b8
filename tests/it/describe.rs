//! What the agent reads.

use serde_json::{Value, json};

use crate::{demo::demo, support::*};

fn tokens(text: &str) -> usize {
    tiktoken_rs::o200k_base_singleton().encode_ordinary(text).len()
}

/// Tenant `acme` with one source, `hr`, made from these paths and schemas.
async fn with_document(paths: Value, schemas: Value, changes: Value) -> (Errand, User) {
    let errand = Errand::start().await;
    let document = json!({ "openapi": "3.1.0", "info": { "title": "People and pay" }, "paths": paths, "components": { "schemas": schemas } });
    let source = json!({ "openapi": errand.write("hr.json", document.to_string()), "base_url": errand.upstream.url });
    let file = json!({ "sources": { "api": null, "hr": source }, "roles": { "all": { "grants": [{ "functions": ["*"], "write": true }] } } });
    errand.apply("acme", merged(file, changes)).await.unwrap();
    let user = errand.user("acme", json!({}));
    (errand, user)
}

fn returning(id: &str, schema: Value) -> Value {
    json!({ "operationId": id, "responses": { "200": { "content": { "application/json": { "schema": schema } } } } })
}

fn named(name: &str) -> Value {
    json!({ "$ref": format!("#/components/schemas/{name}") })
}

async fn large() -> (Errand, User) {
    let filler =
        (0..700).map(|n| (format!("/widgets{n}"), json!({ "get": returning(&format!("get_widget_{n}"), json!({})) })));
    let mut paths: Value = filler.collect();
    paths["/payslips"] =
        json!({ "get": merged(returning("list_payslips", named("Payslip")), json!({ "summary": "List payslips" })) });
    paths["/payslips/void"] =
        json!({ "post": merged(returning("void_payslip", named("Voided")), json!({ "summary": "Void a payslip" })) });
    let schemas = json!({ "Payslip": { "properties": { "net": { "type": "number" } } }, "Voided": { "properties": { "at": {} } } });
    with_document(paths, schemas, json!({ "deny": ["hr.void_payslip"] })).await
}

#[tokio::test]
async fn declarations_are_exact() {
    let person = json!({ "required": ["id", "name"], "properties": {
        "id": { "type": "string", "readOnly": true },
        "name": { "type": "string", "description": "Ends */ a comment\nexport const x = 1; /*" },
        "password": { "type": "string", "writeOnly": true },
        "nicknames": { "type": "array", "items": { "type": ["string", "null"] } },
        "manager": { "$ref": "#/components/schemas/Person", "properties": { "since": { "type": "string", "format": "date" } } },
        "pay-band": { "enum": ["a\"b", 2], "default": 2 },
    } });
    let body = json!({ "required": true, "content": { "application/json": { "schema": { "type": "array", "items": named("Person") } } } });
    let paths = json!({ "/people": { "post": merged(returning("new", named("Person")), json!({ "summary": "Hire", "requestBody": body })) } });
    let (_errand, user) = with_document(paths, json!({ "Person": person }), json!({})).await;
    let comment = r"/** Ends *\/ a comment export const x = 1; /* */";
    let expected = format!(
        "declare const codemode: {{\nhr: {{\n/** Hire. Writes. */ \"new\"(args: {{ body: PersonInput[] }}): Promise<Person>;\n}};\n}};\n\
         type PersonInput = {{ {comment} name: string; password?: string; nicknames?: (string | null)[]; \
         manager?: PersonInput & {{ /** YYYY-MM-DD */ since?: string }}; /** default 2 */ \"pay-band\"?: \"a\\\"b\" | 2 }};\n\
         type Person = {{ id: string; {comment} name: string; nicknames?: (string | null)[]; \
         manager?: Person & {{ /** YYYY-MM-DD */ since?: string }}; \"pay-band\"?: \"a\\\"b\" | 2 }};\n"
    );
    assert_eq!(user.value("await codemode.describe('hr.new')").await, expected);
    assert!(user.description().await.ends_with(&expected));
}

#[tokio::test]
async fn the_demo_is_cheap_to_read_and_its_header_stands_alone() {
    let (_errand, users) = demo().await;
    for (user, role) in users.iter().zip(["employee", "manager", "hr_admin"]) {
        let description = user.description().await;
        assert_eq!(user.tools().await.as_array().unwrap().len(), 1);
        assert!(tokens(&description) <= 4000, "{}", tokens(&description));
        insta::assert_snapshot!(role, description);

        let hello = json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        let instructions = user.rpc("initialize", hello).await.body["result"]["instructions"].take();
        let header = instructions.as_str().unwrap();
        assert!(description.starts_with(header) && header.encode_utf16().count() <= 2000);
        for name in user.value("Object.keys(codemode)").await.as_array().unwrap() {
            assert_has(header, name.as_str().unwrap());
        }
        assert_eq!(description.contains("create_draft_hire"), role != "employee", "a rule names it too");
    }
}

#[tokio::test]
async fn texts_that_do_not_fit_are_refused_and_the_longest_that_do_leave_a_whole_header() {
    let errand = Errand::start().await;
    for (changes, refusal) in [
        (
            json!({ "texts": { "purpose": "x".repeat(500), "rules": ["😀".repeat(199)] } }),
            "take 901 characters of the header",
        ),
        (json!({ "texts": { "guidance": "x".repeat(6001) } }), "texts.guidance: it has 6001 characters"),
        (
            json!({ "sources": { "api": { "functions": { "echo": { "summary": "x".repeat(161) } } } } }),
            "functions.echo.summary: it has 161",
        ),
    ] {
        assert_has(errand.apply("acme", changes).await.unwrap_err(), refusal);
    }
    for count in [1, 12, 90] {
        let source =
            json!({ "openapi": Upstream::document(), "base_url": errand.upstream.url, "description": "d".repeat(200) });
        let sources: Value = (0..count).map(|n| (format!("source_with_a_long_name_{n}"), source.clone())).collect();
        let texts = json!({ "purpose": "x".repeat(500), "rules": ["y".repeat(397)], "inline_tokens": 0 });
        errand.apply("acme", json!({ "sources": sources, "texts": texts, "roles": { "all": { "grants": [{ "functions": ["*"] }] } } })).await.unwrap();
        let description = errand.user("acme", json!({})).description().await;
        let header = description.split("\n\n").next().unwrap();
        assert!(
            header.encode_utf16().count() <= 2000 && header.ends_with('y') && header.contains("codemode.describe"),
            "{header}"
        );
    }
}

#[tokio::test]
async fn past_the_budget_the_description_is_an_index_and_search_appears() {
    let (_errand, user) = large().await;
    let tools = user.tools().await;
    assert_eq!([&tools[0]["name"], &tools[1]["name"]], ["code", "search"]);
    assert!(tokens(&tools.to_string()) < 1000);
    assert_has(user.description().await, "codemode.hr.* (701) People and pay");
    assert_has(user.call("search", json!({})).await.first, "codemode.hr.* (701) People and pay");

    let found = user.call("search", json!({ "query": "void payslip" })).await.first;
    assert_has(&found, "hr: {\n/** List payslips. */ list_payslips(): Promise<Payslip>;");
    assert_has(&found, "type Payslip = { net?: number };");
    assert!(!found.contains("void_"), "{found}");
    assert_has(user.call("search", json!({ "query": "zzzz" })).await.first, "No function matches");
}

#[tokio::test]
async fn search_and_describe_work_in_a_program_and_show_only_what_is_granted() {
    let (_errand, user) = large().await;
    assert_eq!(
        user.value("await codemode.search('payslip')").await,
        json!([{ "name": "hr.list_payslips", "summary": "List payslips" }])
    );
    assert_eq!(user.value("(await codemode.search({ query: 'hr.get_widget_7' }))[0].name").await, "hr.get_widget_7");
    assert_eq!(user.value("await codemode.describe('Payslip')").await, "type Payslip = { net?: number };\n");
    assert_has(user.run("await codemode.describe('hr')").await.first, "// hr.get_widget_699");
    for name in ["hr.void_payslip", "Voided"] {
        assert_eq!(user.thrown(&format!("describe('{name}')")).await["code"], "not_found");
    }
}

#[tokio::test]
async fn the_catalog_is_a_folder_of_files_that_programs_import() {
    let (_errand, user) = large().await;
    let first = user.rpc("resources/list", json!({})).await.body["result"].take();
    let second = user.rpc("resources/list", json!({ "cursor": first["nextCursor"] })).await.body["result"].take();
    let last = second["resources"].as_array().unwrap().last().unwrap();
    assert_eq!((&last["name"], &second["nextCursor"]), (&json!("servers/hr/list_payslips.ts"), &Value::Null));
    let file = user.rpc("resources/read", json!({ "uri": last["uri"] })).await.body;
    assert_has(
        file["result"]["contents"][0]["text"].as_str().unwrap(),
        "export declare function list_payslips(): Promise<Payslip>;",
    );
    assert!(
        user.rpc("resources/read", json!({ "uri": "file:///servers/hr/void_payslip.ts" })).await.body["error"]
            .is_object()
    );

    let program = "import * as hr from './servers/hr';\nimport all, { get_widget_1 as one, type Payslip } from './servers/hr/index.js';
        import two from './servers/hr/get_widget_2.ts';\nimport { list_payslips } from './servers/hr/list_payslips';
        const later = await import('./servers/hr');
        await Promise.all([hr.get_widget_0(), all.get_widget_0(), one(), two(), list_payslips(), later.get_widget_3()])";
    assert_eq!(user.value(program).await, json!([{}, {}, {}, {}, {}, {}]));
    for (program, refusal) in [
        ("import { void_payslip } from './servers/hr'; void_payslip()", "has no export `void_payslip`"),
        ("import run from './servers/hr/void_payslip'; run()", "no such module"),
        ("import './servers/crm'", "The only modules are ./servers/hr"),
        ("await import('./host.js')", "no such module"),
        ("await eval(\"import('./servers/hr')\")", "Error"),
    ] {
        assert_has(user.error(program).await, refusal);
    }
}

#[tokio::test]
async fn a_measured_p95_replaces_the_declared_one_on_every_replica() {
    let (errand, user) = Errand::acme(
        json!({ "sources": { "api": { "p95_ms": 45_000, "functions": { "save": { "p95_ms": 7500 } } } } }),
    )
    .await;
    let p95 = async |user: &User, name: &str| {
        let description = user.description().await;
        description
            .lines()
            .find_map(|line| Some(line.split_once(&format!(" */ {name}("))?.0.rsplit_once("p95 ")?.1.to_owned()))
            .unwrap()
    };
    assert_eq!([p95(&user, "echo").await, p95(&user, "save").await], ["60s", "10s"]);

    user.value("for (let value = 0; value < 25; value++) await codemode.echo({ value }); await codemode.reply(); 1")
        .await;
    errand.app.registry.exchange_latencies().await;
    let measured = p95(&user, "echo").await;
    assert!(measured != "60s" && p95(&user, "reply").await == "60s", "{measured}");

    let replica = Errand::with(errand.database.clone(), |_| {}).await;
    let there = User { url: user.url.replace(&errand.app.origin, &replica.app.origin), ..user.clone() };
    assert_eq!(there.description().await, user.description().await);
}

#[tokio::test]
async fn a_timeout_says_where_the_time_went_and_what_could_run_at_once() {
    let (_errand, user) = Errand::acme(json!({ "limits": { "answer_ms": 2500 } })).await;
    let apart = "for (let n = 0; ; n++) await codemode.save({ delay: 200, note: `item ${n}` })";
    let chained = r#"for (let status = 210; ; ) status = (await codemode.reply({ delay: 200, status, text: `{"next":${status + 1}}` })).next"#;
    let (apart, chained) = tokio::join!(user.error(apart), user.error(chained));
    for part in
        ["Where the time went:\n  ", "s save, ", " times in sequence", "used nothing from each other's answers: save ×"]
    {
        assert_has(&apart, part);
    }
    assert!(chained.contains("s reply, ") && !chained.contains("used nothing"), "{chained}");
}

#[tokio::test]
async fn a_schema_is_inferred_from_a_sample_without_its_values_and_can_be_adopted() {
    let (errand, user) = Errand::acme(json!({})).await;
    let sample = json!({
        "rows": [{ "id": 77, "note": null, "tags": ["secret"] }, { "id": 78.5, "note": "secret" }],
        "by_email": { "secret@example.com": 1 }, "by_name": { "Secret": 1, "Secreta": 2 }, "by_login": { "secret": { "pay": 1 }, "secreta": { "pay": 2 } },
    });
    let arguments = json!({ "text": sample.to_string() }).to_string();
    let (status, schema, error) = crate::cli::errand(
        &["infer", "reply", &arguments, "--openapi", Upstream::document(), "--base-url", &errand.upstream.url],
        "",
    )
    .await;
    assert!(status == 0 && !schema.to_lowercase().contains("secret") && !schema.contains("77"), "{schema}{error}");

    let adopted =
        json!({ "sources": { "api": { "functions": { "reply": { "output": schema.parse::<Value>().unwrap() } } } } });
    errand.apply("acme", adopted).await.unwrap();
    assert_has(
        user.description().await,
        "Promise<{ rows: { id: number; note: string | null; tags?: string[] }[]; by_email: { [key: string]: number };",
    );
}
