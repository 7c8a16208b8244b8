//! What masks and row rules leave of a reply.

use super::*;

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
