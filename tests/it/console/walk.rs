//! Walks every page and form as everyone who should not get through, and then as someone who should.

use super::*;

const HTML: &str = "<img src=x onerror=alert(1)>";

async fn post(browser: &mut Browser, errand: &Errand, url: &str, fields: &Value) -> Page {
    let html = browser.open(&errand.url("/console")).await.html;
    let proof = html.split("name=\"proof\" value=\"").nth(1).unwrap().split('"').next().unwrap();
    browser.go(url.parse().unwrap(), Some(form(&merged(json!({ "proof": proof }), fields.clone())))).await
}

#[tokio::test]
async fn every_page_and_form_refuses_whoever_lacks_the_right_and_keeps_text_as_text() {
    let grants = json!([{ "functions": ["*"], "write": true, "approval": {} }]);
    let described = json!({ "description": HTML, "functions": { "echo": { "summary": HTML, "description": HTML } } });
    let spec = json!({ "roles": { "all": { "grants": grants } }, "sources": { "api": described }, "texts": { "purpose": HTML } });
    let (errand, _) = Errand::acme(spec).await;
    errand.apply("globex", json!({})).await.unwrap();
    let user = errand.user("acme", json!({ "sub": HTML, "azp": HTML }));
    let pause = user.send(&format!("await codemode.save({{ note: '{HTML}' }}) // {HTML}")).await.pause().unwrap();
    let (run, approval) =
        (pause["handle"].as_str().unwrap(), pause["url"].as_str().unwrap().rsplit('/').next().unwrap());
    let document =
        json!({ "openapi": "3.1.0", "info": { "title": HTML }, "paths": { "/a": { "get": {} } } }).to_string();
    let none = Value::Null;

    // A route, what stands for its variable or follows it, and its form.
    let cases = [
        ("", "", none.clone()),
        ("/runs", "", none.clone()),
        ("/runs/{id}", run, none.clone()),
        ("/approvals", "", none.clone()),
        ("/approvals/{id}", approval, json!({ "write-0": "reject", "reason": HTML })),
        ("/view-as", "?subject=ada", none.clone()),
        ("/policy", "", none.clone()),
        ("/sources", "", json!({ "name": "more", "document": document, "base_url": "https://api.example" })),
        (
            "/sources/{source}",
            "api",
            json!({ "action": "refresh", "document": std::fs::read_to_string(Upstream::document()).unwrap() }),
        ),
        ("/functions/{function}", "echo", json!({ "summary": format!("{HTML}!") })),
        ("/texts", "", json!({ "rules": HTML })),
        ("/playground", "", json!({ "program": format!("console.log('{HTML}'); '{HTML}'") })),
        ("/members", "", json!({ "role": "all", "groups": HTML })),
        ("/keys", "", json!({ "name": HTML })),
        (
            "/policy/edit",
            "",
            json!({ "policy": format!("roles: {{ '{HTML}': {{ members: {{}}, grants: [] }} }}"), "save": "now" }),
        ),
        ("/history", "", json!({ "number": "1" })),
    ];
    let routes: std::collections::BTreeSet<_> = errand::internal::tenant_routes().into_iter().map(|it| it.0).collect();
    assert_eq!(routes, cases.iter().map(|it| it.0).collect(), "every route needs a case here");

    let mut nobody = Browser::of("eve");
    let mut browsers = Vec::new();
    for (owner, read_only) in [("/tenants/globex", false), ("/tenants/acme", true), ("/tenants/acme", false)] {
        browsers.push(signed_in(&errand, &errand.key(owner, read_only).await).await);
    }
    let [foreign, reader, own] = &mut browsers[..] else { unreachable!() };
    let latest = async || errand.operate("GET /tenants/acme/audit", json!(null)).await["items"][0]["id"].take();
    let check = |page: Page| {
        let policy = page.headers["content-security-policy"].to_str().unwrap();
        assert!(policy.starts_with("default-src 'none'") && !policy.contains("unsafe"), "{policy}");
        assert!(page.status == 200 && !page.html.contains("<img") && !page.html.contains(UPSTREAM_TOKEN), "{page:?}");
    };
    for (route, filler, fields) in cases {
        let url = errand.url(&format!("/t/acme/console{}{filler}", route.split('{').next().unwrap()));
        assert_eq!(nobody.open(&url).await.url.path(), "/console", "{route}");
        assert_eq!(foreign.open(&url).await.status, 404, "{route}");
        check(reader.open(&url).await);
        if fields.is_null() {
            assert_eq!(post(own, &errand, &url, &json!({})).await.status, 405, "{route} needs a form here");
            continue;
        }
        let before = latest().await;
        let forged = merged(fields.clone(), json!({ "proof": "another browser's" }));
        let mut statuses = vec![post(&mut nobody, &errand, &url, &fields).await.status];
        for (browser, fields) in [(&mut *foreign, &fields), (reader, &fields), (own, &forged)] {
            statuses.push(post(browser, &errand, &url, fields).await.status);
        }
        assert_eq!((statuses, latest().await), (vec![401, 404, 403, 403], before.clone()), "{route}");
        check(post(own, &errand, &url, &fields).await);
        let only_shows = ["/sources/{source}", "/history"].contains(&route);
        assert_eq!(latest().await == before, only_shows, "{route}");
    }

    let (url, fields) = (errand.url("/console/tenants"), json!({ "name": "initech" }));
    let mut auditor = signed_in(&errand, &errand.key("", true).await).await;
    assert_eq!([own.open(&url).await.status, auditor.open(&url).await.status], [403, 200]);
    let mut operator = signed_in(&errand, ADMIN_KEY).await;
    for (browser, status) in
        [(&mut nobody, 401), (own, 403), (&mut auditor, 403), (&mut operator.clone(), 200), (&mut operator, 409)]
    {
        assert_eq!(post(browser, &errand, &url, &fields).await.status, status);
    }
}
