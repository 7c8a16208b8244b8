//! Each rule of a policy by example, from both sides. `policy_model` tries them in combination.

use std::sync::{Arc, Mutex};

use axum::Router;
use http::{Response, Uri};
use serde_json::{Value, json};

use crate::support::*;

const DOCUMENT: &str = r##"
openapi: 3.1.0
paths:
  /workers:
    get:
      operationId: list_workers
      summary: List workers.
      parameters:
        - { name: team, in: query, schema: { type: string } }
        - { name: filter, in: query, schema: { type: string } }
        - { name: min_salary, in: query, schema: { type: integer } }
        - { name: sort, in: query, schema: { enum: [name, salary, SALARY_DESC] } }
      responses:
        200:
          content:
            application/json:
              schema:
                properties:
                  workers: { type: array, items: { $ref: "#/components/schemas/Worker" } }
                  total: { type: integer }
                  next_cursor: { type: string }
    post:
      operationId: update_worker
      summary: Change a worker.
      requestBody:
        content:
          application/json:
            schema:
              properties: { name: { type: string }, salary: { type: integer }, note: { type: string }, extra: { type: object } }
      responses: &worker
        200: { content: { application/json: { schema: { $ref: "#/components/schemas/Worker" } } } }
    delete: { operationId: delete_worker, responses: *worker }
  /person:
    get: { operationId: lookup_person, summary: Look up one person., responses: *worker }
  /everyone:
    get:
      operationId: everyone
      responses:
        200: { content: { application/json: { schema: { type: array, items: { $ref: "#/components/schemas/Worker" } } } } }
  /time_off:
    post:
      operationId: request_time_off
      parameters:
        - { name: worker_id, in: query, required: true, schema: { type: string } }
        - { name: days, in: query, schema: { type: integer } }
      responses:
        200: { content: { application/json: { schema: { properties: { state: { type: string } } } } } }
components:
  schemas:
    Worker:
      properties:
        name: { type: string }
        manager_id: { type: string }
        salary: { type: integer }
        ssn: { type: string }
        boss: { properties: { name: { type: string }, salary: { type: integer } } }
"##;

const MINE: &str = "row.manager_id == user.sub";

fn bo() -> Value {
    json!({ "name": "Bo", "manager_id": "ada", "salary": 71_001, "ssn": "ssn-bo", "boss": { "name": "Ada", "salary": 93_003 } })
}

fn cy() -> Value {
    json!({ "name": "Cy", "manager_id": "eve", "salary": 82_002, "ssn": "ssn-cy" })
}

fn page() -> Value {
    json!({ "workers": [bo(), cy()], "total": 2, "next_cursor": "c2" })
}

#[track_caller]
fn assert_lacks(text: impl ToString, part: &str) {
    assert!(!text.to_string().to_lowercase().contains(part), "did not expect {part:?} in:\n{}", text.to_string());
}

#[derive(Default)]
struct Backend {
    instead: Option<Response<Vec<u8>>>,
    requests: Vec<String>,
}

/// Tenant `acme` with the source `hr`, and its user Ada.
struct Hr {
    errand: Errand,
    ada: User,
    url: String,
    backend: Arc<Mutex<Backend>>,
}

impl Hr {
    async fn start() -> Self {
        let (errand, backend) = (Errand::start().await, Arc::<Mutex<Backend>>::default());
        let shared = backend.clone();
        let answer = async move |method: http::Method, uri: Uri| {
            let mut backend = shared.lock().unwrap();
            backend.requests.push(uri.to_string());
            let usual = match (method.as_str(), uri.path()) {
                ("GET", "/workers") => page(),
                (_, "/everyone") => json!([bo(), cy()]),
                (_, "/time_off") => json!({ "state": "asked" }),
                _ => bo(),
            };
            let usual = Response::builder().header("content-type", "application/json").body(usual.to_string().into());
            backend.instead.clone().unwrap_or(usual.unwrap()).map(axum::body::Body::from)
        };
        errand.write("hr.yaml", DOCUMENT);
        Self { ada: errand.user("acme", json!({})), url: listen(Router::new().fallback(answer)).await, errand, backend }
    }

    async fn granting(roles: Value) -> Self {
        let hr = Self::start().await;
        hr.grant(roles).await;
        hr
    }

    async fn apply(&self, changes: Value) -> Result<(), String> {
        let source = json!({ "openapi": "hr.yaml", "base_url": self.url });
        let mut file = merged(json!({ "sources": { "hr": source }, "roles": {} }), changes);
        (file["sources"]["api"], file["roles"]["all"]) = (Value::Null, Value::Null);
        self.errand.apply("acme", file).await.map(drop)
    }

    /// Roles that everyone holds, as `{ name: grants }`.
    async fn try_grant(&self, roles: Value) -> Result<(), String> {
        let role = |grants| json!({ "members": { "when": "true" }, "grants": grants });
        let roles: Value = roles.as_object().unwrap().iter().map(|(name, grants)| (name, role(grants))).collect();
        self.apply(json!({ "roles": roles })).await
    }

    async fn grant(&self, roles: Value) {
        self.try_grant(roles).await.unwrap();
    }

    fn answers(&self, status: u16, headers: &[(&str, &str)], body: impl Into<Vec<u8>>) {
        let head = headers.iter().fold(Response::builder().status(status), |head, (name, it)| head.header(*name, *it));
        self.backend.lock().unwrap().instead = Some(head.body(body.into()).unwrap());
    }

    fn answers_json(&self, status: u16, body: Value) {
        self.answers(status, &[("content-type", "application/json")], body.to_string());
    }

    /// The requests since this was last asked.
    fn requests(&self) -> Vec<String> {
        std::mem::take(&mut self.backend.lock().unwrap().requests)
    }

    async fn call(&self, call: &str) -> Value {
        self.ada.value(&format!("[await codemode.hr.{call}]")).await[0].take()
    }

    async fn thrown(&self, call: &str) -> Value {
        self.ada.thrown(&format!("hr.{call}")).await
    }

    /// The one request that a call makes.
    async fn sends(&self, call: &str) -> String {
        self.requests();
        self.call(call).await;
        let [request] = self.requests().try_into().unwrap();
        request
    }

    /// The error code of a call that must not reach the backend.
    async fn refusal(&self, call: &str) -> Value {
        self.requests();
        let code = self.thrown(call).await["code"].take();
        assert_eq!(self.requests(), [""; 0], "{call}");
        code
    }
}

/// An entry for every function, writes included.
fn all(restrictions: Value) -> Value {
    merged(json!({ "functions": ["hr.*"], "write": true }), restrictions)
}

fn on(function: &str, restrictions: Value) -> Value {
    merged(json!({ "functions": [format!("hr.{function}")] }), restrictions)
}

#[tokio::test]
async fn the_example_in_the_design_works_as_it_stands() {
    let example = r#"
roles:
  manager:
    members: { groups: [managers] }
    grants:
      - functions: ["hr.*"]
        hide: [salary, ssn]
      - functions: [hr.list_workers]
        rows: { workers: "row.manager_id == user.sub" }
        keep: [next_cursor]
      - functions: [hr.lookup_person]
        rows: { $: "row.manager_id == user.sub" }
      - functions: [hr.request_time_off]
        write: true
        pin: { worker_id: "user.sub" }
        when: "args.days <= 30"
        approval: { when: "args.days > 5", by: self }
deny: ["hr.delete_*"]
"#;
    let mut hr = Hr::start().await;
    hr.apply(serde_saphyr::from_str(example).unwrap()).await.unwrap();
    assert_eq!(hr.ada.status().await, 403);
    hr.ada = hr.errand.user("acme", json!({ "groups": ["managers"] }));

    let bo = json!({ "name": "Bo", "manager_id": "ada", "boss": { "name": "Ada" } });
    assert_eq!(hr.call("list_workers()").await, json!({ "workers": [bo], "next_cursor": "c2" }));
    assert_eq!(hr.call("lookup_person()").await, bo);
    assert_eq!(hr.sends("request_time_off({ days: 5 })").await, "/time_off?worker_id=ada&days=5");
    for call in [
        "request_time_off({ days: 6 })",
        "request_time_off({ days: 31 })",
        "request_time_off({ days: 1, worker_id: 'bo' })",
        "list_workers({ filter: 'salary > 1' })",
        "update_worker({ name: 'B' })",
        "delete_worker()",
    ] {
        assert_eq!(hr.refusal(call).await, "denied", "{call}");
    }
    hr.answers_json(200, cy());
    assert_eq!(hr.thrown("lookup_person()").await["code"], "not_found");
}

#[tokio::test]
async fn any_one_of_group_subject_and_condition_makes_a_member() {
    let hr = Hr::start().await;
    let members = json!({ "groups": ["a", "b"], "subjects": ["bo"], "when": "user.claims.level > 2" });
    hr.apply(json!({ "roles": { "a": { "members": members, "grants": [all(json!({}))] } } })).await.unwrap();
    for (claims, status) in [
        (json!({ "groups": ["b", "c"] }), 200),
        (json!({ "sub": "bo" }), 200),
        (json!({ "level": 3 }), 200),
        (json!({ "sub": "bob", "groups": ["ab", "bo"], "level": 2 }), 403),
        (json!({}), 403),
    ] {
        assert_eq!(hr.errand.user("acme", claims.clone()).status().await, status, "{claims}");
    }
}

#[tokio::test]
async fn a_write_needs_write_and_deny_beats_it() {
    let hr = Hr::granting(json!({ "a": [on("*", json!({}))] })).await;
    assert_eq!(hr.refusal("update_worker()").await, "denied");
    let role = json!({ "members": { "when": "true" }, "grants": [all(json!({}))] });
    hr.apply(json!({ "roles": { "a": role }, "deny": ["hr.delete_*"] })).await.unwrap();
    assert_eq!(hr.call("update_worker()").await, bo());
    assert_eq!(hr.refusal("delete_worker()").await, "denied");
}

#[tokio::test]
async fn a_grant_needs_all_its_scopes_even_beside_a_broad_one() {
    let mut hr =
        Hr::granting(json!({ "a": [all(json!({})), on("everyone", json!({ "scopes": ["hr", "hr:pay"] }))] })).await;
    for scope in [json!(null), json!("hr"), json!("hr:pay"), json!("hr hr:payroll")] {
        hr.ada = hr.errand.user("acme", json!({ "scope": scope }));
        assert_eq!(hr.refusal("everyone()").await, "denied", "{scope}");
        assert_eq!(hr.call("lookup_person()").await, bo());
    }
    hr.ada = hr.errand.user("acme", json!({ "scope": "hr:pay openid hr" }));
    assert_eq!(hr.call("everyone()").await, json!([bo(), cy()]));
}

#[tokio::test]
async fn a_condition_that_is_false_or_cannot_be_evaluated_refuses() {
    let hr =
        Hr::granting(json!({ "a": [all(json!({})), on("request_time_off", json!({ "when": "!(args.days > 30)" }))] }))
            .await;
    hr.sends("request_time_off({ worker_id: 'bo', days: 30 })").await;
    assert_eq!(hr.refusal("request_time_off({ worker_id: 'bo', days: 31 })").await, "denied");
    assert_eq!(hr.refusal("request_time_off({ worker_id: 'bo' })").await, "denied");
}

#[tokio::test]
async fn hide_takes_names_and_paths_at_any_depth_unless_anchored() {
    let hr = Hr::start().await;
    let (own, bosses) = (json!({ "salary": null }), json!({ "boss": { "salary": null } }));
    let both = json!({ "salary": null, "boss": { "salary": null } });
    for (pattern, removed) in [
        ("salary", both.clone()),
        ("SALARY", both.clone()),
        ("boss.salary", bosses.clone()),
        ("$.*.*.salary", bosses.clone()),
        ("$.workers.salary", own.clone()),
        ("boss", json!({ "boss": null })),
        ("boss.*", json!({ "boss": { "name": null, "salary": null } })),
    ] {
        hr.grant(json!({ "a": [on("list_workers", json!({ "hide": [pattern] }))] })).await;
        assert_eq!(hr.call("list_workers()").await["workers"][0], merged(bo(), removed), "{pattern}");
    }

    hr.grant(json!({ "a": [all(json!({ "hide": ["salary"] }))] })).await;
    let body = r#"{"Salary":1,"new":[[{"sal\u0061ry":2,"name":"x"}]],"salary":3,"salary":4}"#;
    hr.answers(200, &[("content-type", "application/json")], body);
    assert_eq!(hr.call("lookup_person()").await, json!({ "new": [[{ "name": "x" }]] }));
}

#[tokio::test]
async fn only_keeps_a_listed_field_whole_and_other_containers_as_far_as_they_hold_one() {
    let hr = Hr::start().await;
    for (only, shown) in [
        (json!(["name"]), json!({ "workers": [{ "name": "Bo", "boss": { "name": "Ada" } }, { "name": "Cy" }] })),
        (json!(["$.workers.name", "total"]), json!({ "workers": [{ "name": "Bo" }, { "name": "Cy" }], "total": 2 })),
        (json!(["boss"]), json!({ "workers": [{ "boss": bo()["boss"] }] })),
        (json!(["next_cursor"]), json!({ "next_cursor": "c2" })),
    ] {
        hr.grant(json!({ "a": [on("list_workers", json!({ "only": only }))] })).await;
        let mut reply = hr.call("list_workers()").await;
        // An empty list at the top may stay.
        reply.as_object_mut().unwrap().retain(|_, it| *it != json!([]));
        assert_eq!(reply, shown, "{only}");
    }
}

#[tokio::test]
async fn a_role_shows_what_all_its_entries_show_each_judged_on_the_original_reply() {
    let hr = Hr::granting(json!({ "a": [
        all(json!({})),
        all(json!({ "hide": ["manager_id", "boss"] })),
        on("list_workers", json!({ "only": ["name", "manager_id", "total"] })),
        on("list_workers", json!({ "rows": { "workers": MINE }, "keep": ["total", "next_cursor"] })),
    ] }))
    .await;
    assert_eq!(hr.call("list_workers()").await, json!({ "workers": [{ "name": "Bo" }], "total": 2 }));
}

#[tokio::test]
async fn each_row_shows_the_fields_of_the_roles_that_show_that_row() {
    let hr = Hr::granting(json!({
        "directory": [on("list_workers", json!({ "only": ["$.workers.name"] }))],
        "manager": [on("list_workers", json!({ "rows": { "workers": MINE }, "hide": ["ssn", "boss"] }))],
    }))
    .await;
    let bo = json!({ "name": "Bo", "manager_id": "ada", "salary": 71_001 });
    assert_eq!(hr.call("list_workers()").await, json!({ "workers": [bo, { "name": "Cy" }] }));
    // Otherwise Cy's place in the order would tell what she earns.
    assert_eq!(hr.call("list_workers({ sort: 'salary' })").await, json!({ "workers": [bo] }));
}

#[tokio::test]
async fn two_roles_do_not_combine_into_a_call_that_neither_permits() {
    let hr = Hr::granting(json!({
        "red": [on("list_workers", json!({ "when": "args.team == 'red'" }))],
        "everywhere": [on("list_workers", json!({ "hide": ["salary"] }))],
    }))
    .await;
    assert_eq!(hr.call("list_workers({ team: 'red', sort: 'salary' })").await, page());
    assert_lacks(hr.call("list_workers({ team: 'blue' })").await, "salary");
    assert_eq!(hr.refusal("list_workers({ team: 'blue', sort: 'salary' })").await, "denied");
}

#[tokio::test]
async fn rows_drop_what_fails_or_cannot_be_judged_and_what_stands_beside_them() {
    let rows = |path: &str| json!({ "rows": { path: "row.manager_id != 'eve'" } });
    let hr = Hr::granting(json!({ "a": [on("list_workers", rows("workers")), on("everyone", rows("$"))] })).await;
    assert_eq!(hr.call("list_workers()").await, json!({ "workers": [bo()] }));
    hr.answers_json(200, json!([cy(), { "name": "Di" }, "Ed", null, bo()]));
    assert_eq!(hr.call("everyone()").await, json!([bo()]));
    hr.answers_json(200, json!({ "workers": [cy()], "total": 1 }));
    assert_eq!(hr.call("list_workers()").await, json!({ "workers": [] }));
}

#[tokio::test]
async fn keep_takes_a_path_from_the_root_or_a_sibling_of_the_rows() {
    let hr = Hr::start().await;
    hr.errand.write("hr.yaml", paths("/find: { get: { operationId: find } }"));
    hr.grant(json!({ "a": [on("find", json!({ "rows": { "data.items": MINE }, "keep": ["cursor", "meta.took"] }))] }))
        .await;
    let meta = json!({ "took": 3, "total": 2, "cursor": "elsewhere" });
    hr.answers_json(200, json!({ "data": { "items": [bo(), cy()], "cursor": "c", "total": 2 }, "meta": meta }));
    assert_eq!(hr.call("find()").await, json!({ "data": { "items": [bo()], "cursor": "c" }, "meta": { "took": 3 } }));
}

#[tokio::test]
async fn a_role_whose_row_path_is_missing_shows_nothing() {
    let manager = json!([on("list_workers", json!({ "rows": { "workers": MINE }, "keep": ["total"] }))]);
    let hr = Hr::granting(json!({ "manager": manager })).await;
    hr.answers_json(200, json!({ "items": [cy()], "total": 1 }));
    let thrown = hr.thrown("list_workers()").await;
    assert_eq!(thrown["code"], "denied");
    assert_lacks(thrown, "82002");

    hr.grant(json!({ "manager": manager, "directory": [on("list_workers", json!({ "only": ["name"] }))] })).await;
    assert_eq!(hr.call("list_workers()").await, json!({ "items": [{ "name": "Cy" }] }));
}

#[tokio::test]
async fn a_single_object_that_fails_is_not_found_unless_another_role_shows_it() {
    let manager = json!([on("lookup_person", json!({ "rows": { "$": MINE } }))]);
    let hr = Hr::granting(json!({ "manager": manager })).await;
    assert_eq!(hr.call("lookup_person()").await, bo());
    hr.answers_json(200, cy());
    let hidden = hr.thrown("lookup_person()").await;
    assert_eq!(hidden["code"], "not_found");
    hr.answers_json(404, json!({ "message": "nobody" }));
    assert_eq!(hr.thrown("lookup_person()").await, hidden, "the error tells that the person exists");

    hr.answers_json(200, cy());
    hr.grant(json!({ "manager": manager, "directory": [on("lookup_person", json!({ "only": ["name"] }))] })).await;
    assert_eq!(hr.call("lookup_person()").await, json!({ "name": "Cy" }));
}

#[tokio::test]
async fn a_reply_that_is_not_json_is_withheld_under_any_mask_or_row_rule() {
    let hr = Hr::start().await;
    let replies: [(_, &[u8]); 3] =
        [("text/csv", b"Cy,82002"), ("application/pdf", b"\xff\x0082002"), ("application/json", br#"{"salary":82002"#)];
    for rule in [json!({ "hide": ["salary"] }), json!({ "only": ["name"] }), json!({ "rows": { "$": MINE } })] {
        hr.grant(json!({ "a": [on("everyone", rule.clone())] })).await;
        for (kind, body) in replies {
            hr.answers(200, &[("content-type", kind)], body);
            let thrown = hr.thrown("everyone()").await;
            assert_eq!(thrown["code"], "denied", "{kind} under {rule}: {thrown}");
            assert_lacks(thrown, "82002");
        }
    }
    hr.grant(json!({ "a": [on("everyone", json!({ "hide": ["salary"] }))], "b": [all(json!({}))] })).await;
    hr.answers(200, &[("content-type", "text/csv")], "Cy,82002");
    assert_eq!(hr.call("everyone()").await, "Cy,82002");
}

#[tokio::test]
async fn an_error_body_is_withheld_if_it_mentions_a_hidden_field() {
    let hr = Hr::granting(json!({ "a": [all(json!({ "hide": ["salary"] }))] })).await;
    let harmless = json!({ "message": "Try later", "current": { "name": "Cy" } });
    hr.answers_json(409, harmless.clone());
    assert_eq!(hr.thrown("update_worker()").await["body"], harmless);

    for (kind, body) in [
        ("application/json", r#"{"message":"82002 is too high","current":{"salary":82002}}"#),
        ("application/json", r#"{"message":"Salary 82002 is above the band"}"#),
        ("application/json", r#"{"errors":[{"field":"salary","value":82002}]}"#),
        ("text/plain", "salary 82002 is above the band"),
    ] {
        hr.answers(422, &[("content-type", kind)], body);
        let thrown = hr.thrown("update_worker()").await;
        assert_eq!((&thrown["code"], &thrown["status"]), (&json!("upstream"), &json!(422)));
        assert_lacks(thrown, "82002");
        assert_lacks(format!("{:?}", hr.ada.run("await codemode.hr.update_worker()").await), "82002");
    }
}

#[tokio::test]
async fn under_rows_an_error_body_is_reduced_to_keep() {
    let hr = Hr::granting(
        json!({ "a": [on("list_workers", json!({ "rows": { "workers": MINE }, "keep": ["next_cursor"] }))] }),
    )
    .await;
    hr.answers_json(400, json!({ "message": "Cy is on furlough", "workers": [cy()], "next_cursor": "c2" }));
    let thrown = hr.thrown("list_workers()").await;
    assert_eq!((&thrown["status"], &thrown["body"]), (&json!(400), &json!({ "next_cursor": "c2" })));
    assert_lacks(thrown, "furlough");
}

#[tokio::test]
async fn paging_headers_are_filtered_like_the_reply() {
    let hr = Hr::start().await;
    let link = "</workers?filter=salary%3E82002>; rel=\"next\"";
    let headers = [("content-type", "application/json"), ("x-total-count", "4242"), ("link", link)];
    hr.answers(200, &headers, page().to_string());
    for (rule, has_total, has_link) in [
        (json!({}), true, true),
        (json!({ "hide": ["ssn"] }), true, true),
        (json!({ "hide": ["salary"] }), true, false),
        (json!({ "rows": { "workers": MINE } }), false, false),
    ] {
        hr.grant(json!({ "a": [on("list_workers", rule.clone())] })).await;
        let shown = hr.ada.value("[codemode.headers(await codemode.hr.list_workers())]").await.to_string();
        assert_eq!((shown.contains("4242"), shown.contains("82002")), (has_total, has_link), "{rule}: {shown}");
    }
}

#[tokio::test]
async fn a_read_may_not_name_a_hidden_field() {
    let hr = Hr::start().await;
    for rule in [json!({ "hide": ["salary"] }), json!({ "only": ["name"] })] {
        hr.grant(json!({ "a": [on("list_workers", rule.clone())] })).await;
        for filter in [
            "salary > 5",
            "name,-salary",
            "min_salary",
            "SALARY_DESC",
            "sortBySalary",
            "boss.salary",
            "who has a high salary",
        ] {
            assert_eq!(
                hr.refusal(&format!("list_workers({{ filter: '{filter}' }})")).await,
                "denied",
                "{filter}, {rule}"
            );
        }
        hr.refusal("list_workers({ min_salary: 5 })").await;
        hr.refusal("list_workers({ sort: 'SALARY_DESC' })").await;
        hr.sends("list_workers({ sort: 'name', filter: '-name' })").await;
    }
    hr.grant(json!({ "a": [on("list_workers", json!({ "hide": ["ssn"] }))] })).await;
    hr.sends("list_workers({ min_salary: 5, sort: 'SALARY_DESC', filter: 'classname' })").await;
}

#[tokio::test]
async fn a_read_may_not_name_a_field_within_a_hidden_one() {
    let hr = Hr::start().await;
    hr.errand.write("hr.yaml", DOCUMENT.replace("ssn: { type: string }", "pay: { properties: { bonus: {} } }"));
    for pattern in ["pay.bonus", "pay.*", "pay"] {
        hr.grant(json!({ "a": [on("list_workers", json!({ "hide": [pattern] }))] })).await;
        hr.sends("list_workers({ filter: 'salary > 5' })").await;
        for filter in ["pay.bonus > 5", "bonus > 5"] {
            hr.ada.run(&format!("await codemode.hr.list_workers({{ filter: '{filter}' }})")).await;
            assert_eq!(hr.requests(), [""; 0], "{filter} under {pattern}");
        }
    }
}

#[tokio::test]
async fn a_value_in_a_filter_is_not_a_hidden_field() {
    let hr = Hr::start().await;
    let mut refused = Vec::new();
    for rule in [json!({ "hide": ["salary"] }), json!({ "only": ["name"] })] {
        hr.grant(json!({ "a": [on("list_workers", rule.clone())] })).await;
        for filter in ["name = 'Bo'", "name eq 'Bo'", "name:Bo", "name = Bo", "name = Salaryman"] {
            if hr.ada.run(&format!("await codemode.hr.list_workers({{ filter: {filter:?} }})")).await.is_error {
                refused.push(format!("{filter} under {rule}"));
            }
        }
    }
    assert!(refused.is_empty(), "{refused:#?}");
}

#[tokio::test]
async fn a_hidden_field_cannot_be_written_but_prose_may_speak_of_it() {
    let hr = Hr::granting(
        json!({ "a": [on("update_worker", json!({ "write": true })), on("*", json!({ "hide": ["salary"] }))] }),
    )
    .await;
    for arguments in [
        "salary: 1",
        "salary: null",
        "extra: { list: [{ Salary: 1 }] }",
        "extra: { path: '/salary' }",
        "note: 'salary'",
    ] {
        hr.refusal(&format!("update_worker({{ {arguments} }})")).await;
    }
    assert_lacks(hr.call("update_worker({ name: 'B', note: 'We spoke about her salary on Monday.' })").await, "salary");
}

#[tokio::test]
async fn a_pin_is_filled_in_and_any_other_value_is_refused() {
    let mut hr =
        Hr::granting(json!({ "a": [on("list_workers", json!({ "pin": { "team": "user.claims.team" } }))] })).await;
    assert_eq!(hr.refusal("list_workers()").await, "denied", "there is no such claim");
    hr.ada = hr.errand.user("acme", json!({ "team": "red" }));
    for call in ["list_workers()", "list_workers({ team: 'red' })", "list_workers({ team: null })"] {
        assert_eq!(hr.sends(call).await, "/workers?team=red", "{call}");
    }
    assert_eq!(hr.refusal("list_workers({ team: 'blue' })").await, "denied");
}

#[tokio::test]
async fn where_roles_pin_different_values_the_caller_picks_one() {
    let pin = |team: &str| json!([on("list_workers", json!({ "pin": { "team": format!("'{team}'") } }))]);
    let hr = Hr::granting(json!({ "a": pin("red"), "b": pin("blue") })).await;
    assert_eq!(hr.refusal("list_workers()").await, "invalid_arguments");
    assert_eq!(hr.sends("list_workers({ team: 'blue' })").await, "/workers?team=blue");
    assert_eq!(hr.refusal("list_workers({ team: 'green' })").await, "denied");
    hr.grant(json!({ "a": pin("red"), "b": pin("red") })).await;
    assert_eq!(hr.sends("list_workers()").await, "/workers?team=red");
}

#[tokio::test]
async fn a_pin_is_left_out_when_another_role_permits_the_call_and_its_role_then_stays_out() {
    let hr = Hr::granting(json!({
        "a": [on("list_workers", json!({ "pin": { "team": "'red'" } }))],
        "b": [on("list_workers", json!({ "hide": ["salary"] }))],
    }))
    .await;
    assert_lacks(hr.call("list_workers()").await, "salary");
    assert_eq!(hr.requests(), ["/workers"]);
    assert_eq!(hr.call("list_workers({ team: 'red' })").await, page());
}

#[tokio::test]
async fn a_role_cannot_call_a_function_that_lacks_its_pinned_argument() {
    let hr = Hr::granting(json!({ "a": [all(json!({ "pin": { "team": "'red'" } }))] })).await;
    assert_eq!(hr.sends("list_workers()").await, "/workers?team=red");
    assert_eq!(hr.refusal("everyone()").await, "denied");
}

#[tokio::test]
async fn approval_is_needed_when_all_joining_roles_ask_for_it() {
    let asks = json!([on(
        "request_time_off",
        json!({ "write": true, "approval": { "when": "args.days > 5", "by": "self" } })
    )]);
    let short = json!([on("request_time_off", json!({ "write": true, "when": "args.days <= 10" }))]);
    let hr = Hr::granting(json!({ "a": asks, "b": short })).await;
    hr.sends("request_time_off({ worker_id: 'ada', days: 10 })").await;
    assert_eq!(hr.refusal("request_time_off({ worker_id: 'ada', days: 11 })").await, "denied");
    assert_eq!(hr.refusal("request_time_off({ worker_id: 'ada' })").await, "denied", "a failed condition asks");
}

/// Everything that tells an agent what the functions take and give, by where it is read.
async fn what_the_agent_reads(user: &User) -> Vec<(&'static str, String)> {
    let mut files = String::new();
    for file in user.rpc("resources/list", json!({})).await.body["result"]["resources"].as_array().unwrap() {
        files += &user.rpc("resources/read", json!({ "uri": file["uri"] })).await.body.to_string();
    }
    let said = async |program: &str| {
        let answer = user.run(program).await;
        answer.first + &answer.rest
    };
    let caught = async |call: &str| user.thrown(call).await.to_string();
    vec![
        ("the tools", user.tools().await.to_string()),
        ("the resources", files),
        ("describe, a function", said("await codemode.describe('hr.list_workers')").await),
        ("describe, a write", said("await codemode.describe('hr.update_worker')").await),
        ("describe, a source", said("await codemode.describe('hr')").await),
        ("describe, a type", said("await codemode.describe('Worker')").await),
        ("a hint before the run", said("await codemode.hr.update_worker({ salry: 1 })").await),
        ("a hint in the run", caught("hr.list_workers({ ['min_' + 'salry']: 1 })").await),
        ("choices before the run", said("await codemode.hr.list_workers({ sort: 'age' })").await),
        ("choices in the run", caught("hr.list_workers({ sort: 'a' + 'ge' })").await),
    ]
}

#[tokio::test]
async fn a_hidden_field_is_absent_from_all_that_the_agent_reads() {
    let hr = Hr::start().await;
    let masked = |rule| json!([all(rule)]);
    for (roles, visible) in [
        (json!({ "a": masked(json!({ "hide": ["ssn"] })) }), true),
        (json!({ "a": masked(json!({ "hide": ["salary"] })) }), false),
        (json!({ "a": masked(json!({ "only": ["name"] })) }), false),
        (json!({ "a": masked(json!({ "hide": ["salary"] })), "b": masked(json!({ "hide": ["ssn"] })) }), true),
    ] {
        hr.grant(roles.clone()).await;
        for (place, text) in what_the_agent_reads(&hr.ada).await {
            assert_eq!(text.to_lowercase().contains("salary"), visible, "{place} under {roles}:\n{text}");
        }
        let found = hr.ada.value("await codemode.search('salary')").await;
        assert!(visible || found == json!([]), "search under {roles}: {found}");
        let found = hr.ada.value("await codemode.search('list workers')").await;
        assert_eq!(found[0], json!({ "name": "hr.list_workers", "summary": "List workers." }));
    }
}

#[tokio::test]
async fn users_of_one_tenant_each_read_their_own_declarations() {
    let hr = Hr::start().await;
    let role = |group: &str, rule| json!({ "members": { "groups": [group] }, "grants": [all(rule)] });
    let roles = json!({ "a": role("payroll", json!({})), "b": role("staff", json!({ "hide": ["salary"] })) });
    hr.apply(json!({ "roles": roles, "texts": { "inline_tokens": 0 } })).await.unwrap();
    for group in ["payroll", "staff", "payroll"] {
        let user = hr.errand.user("acme", json!({ "groups": [group] }));
        let found = user.call("search", json!({ "query": "list workers" })).await.first;
        assert_has(&found, "manager_id");
        assert_eq!(found.to_lowercase().contains("salary"), group == "payroll", "{found}");
    }
}

#[tokio::test]
async fn a_mistake_is_refused_with_its_place_and_changes_nothing() {
    let hr = Hr::granting(json!({ "a": [all(json!({}))] })).await;
    let mut missed = Vec::new();
    for (mistake, place) in [
        (json!({ "functions": ["hr.list_workers", "hr.lsit_*"] }), "functions[1]"),
        (json!({ "hide": ["ssn", "salry"] }), "hide[1]"),
        (json!({ "hide": ["$.salary"] }), "hide[0]"),
        (json!({ "hide": ["boss.ssn"] }), "hide[0]"),
        (json!({ "only": ["nmae"] }), "only[0]"),
        (json!({ "rows": { "wrokers": MINE } }), "rows"),
        (json!({ "rows": { "workers": "row.manger_id == user.sub" } }), "rows"),
        (json!({ "rows": { "workers": "row.manager_id ==" } }), "rows"),
        (json!({ "rows": { "workers": MINE }, "keep": ["next_cusror"] }), "keep[0]"),
        (json!({ "when": "args.taem == 'red'" }), "when"),
        (json!({ "when": "user.subject == 'ada'" }), "when"),
        (json!({ "when": "args.team ==" }), "when"),
        (json!({ "pin": { "taem": "user.sub" } }), "pin"),
        (json!({ "pin": { "team": "user." } }), "pin"),
    ] {
        let error =
            hr.try_grant(json!({ "a": [on("everyone", json!({})), on("list_workers", mistake.clone())] })).await;
        if !error.as_ref().is_err_and(|it| it.contains(&format!("roles.a.grants[1].{place}"))) {
            missed.push(format!("{mistake}: {error:?}"));
        }
    }
    assert!(missed.is_empty(), "{missed:#?}");
    let role = |when: &str| json!({ "a": { "members": { "when": when }, "grants": [all(json!({}))] } });
    assert_has(hr.apply(json!({ "roles": role("user.group == 'x'") })).await.unwrap_err(), "roles.a.members.when");
    assert_has(hr.apply(json!({ "roles": role("true"), "deny": ["hr.drop_*"] })).await.unwrap_err(), "deny[0]");
    assert_eq!(hr.call("update_worker()").await, bo());
}

#[tokio::test]
async fn any_field_may_be_named_where_a_function_has_no_schema() {
    let hr = Hr::start().await;
    hr.errand.write("hr.yaml", DOCUMENT.replace("paths:\n", "paths:\n  /free: { get: { operationId: free } }\n"));
    hr.grant(json!({ "a": [all(json!({ "hide": ["bonus"] }))] })).await;
    hr.try_grant(json!({ "a": [on("everyone", json!({ "hide": ["bonus"] }))] })).await.unwrap_err();
}

#[tokio::test]
async fn a_changed_document_may_not_orphan_a_restriction() {
    let roles = |hide: Value| json!({ "a": [all(json!({ "hide": hide }))] });
    let hr = Hr::granting(roles(json!(["ssn", "salary"]))).await;
    hr.errand.write("hr.yaml", DOCUMENT.replace("manager_id", "lead_id"));
    hr.grant(roles(json!(["ssn", "salary"]))).await;

    // The other functions still have the field, so the entry as a whole looks right.
    let renamed = "{ 200: { content: { application/json: { schema: { properties: { ssn: {}, wage: {} } } } } } }";
    hr.errand
        .write("hr.yaml", DOCUMENT.replace("person., responses: *worker", &format!("person., responses: {renamed}")));
    let error = hr.try_grant(roles(json!(["ssn", "salary"]))).await.unwrap_err();
    assert_has(&error, "roles.a.grants[0].hide[1]");
    assert_has(&error, "lookup_person");
    hr.grant(roles(json!(["ssn", "salary", "wage"]))).await;
}
