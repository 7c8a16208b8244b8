//! From a program's value to the text that the model reads.

use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn values_that_json_would_empty_keep_their_content() {
    let (_errand, user) = Errand::acme(json!({})).await;
    let program = "const shared = { n: 1 }; return {
        map: new Map([['a', new Set([1n])]]), pairs: new Map([[{ id: 1 }, 2]]), big: 2n ** 64n, keys: new Map([['k', 1]]).keys(),
        error: Object.assign(new TypeError('bad'), { code: 7 }), later: [codemode.echo({ value: 1 }), Promise.resolve({ at: Promise.resolve(new Date(0)) })],
        twice: [shared, shared], bytes: new Uint8Array([1]), url: new URL('https://a.example'), pattern: /a/g,
    }";
    let expected = json!({
        "map": { "a": [1] }, "pairs": [[{ "id": 1 }, 2]], "big": "18446744073709551616", "keys": ["k"],
        "error": { "name": "TypeError", "message": "bad", "code": 7 }, "later": [{ "value": 1 }, { "at": "1970-01-01T00:00:00.000Z" }],
        "twice": [{ "n": 1 }, { "n": 1 }], "bytes": [1], "url": "https://a.example/", "pattern": "/a/g",
    });
    let answer = user.run(program).await;
    assert_eq!((answer.first.parse::<Value>().unwrap(), &*answer.rest), (expected, ""));
}

#[tokio::test]
async fn what_json_cannot_hold_is_named() {
    let (_errand, user) = Errand::acme(json!({})).await;
    assert_has(user.error("const a = { team: [{}] }; a.team[0].boss = a; a").await, "cycle: result.team[0].boss");
    assert_has(user.error("const a = new Map(); a.set('self', a); a").await, "cycle: result.self");
    assert_has(user.error("({ a: Promise.reject(new Error('inner')) })").await, "inner");
    let answer = user.run("({ rows: [{ mean: 0 / 0 }], format() {} })").await;
    assert_eq!(answer.first, r#"{"rows":[{"mean":null}]}"#);
    assert_has(answer.rest, "result.rows[0].mean is NaN; result.format is a function");
}

#[tokio::test]
async fn a_long_integer_keeps_its_digits_there_and_back() {
    let (errand, user) = Errand::acme(json!({})).await;
    let program = r#"const reply = await codemode.reply({ text: '{"id":9007199254740993,"safe":9007199254740991}' });
        await codemode.save({ id: reply.id, note: reply.id }); await codemode.echo({ value: 2n ** 62n }); reply"#;
    assert_eq!(user.value(program).await, json!({ "id": "9007199254740993", "safe": 9007199254740991u64 }));
    let seen = errand.upstream.seen();
    assert_eq!(seen[1].body, r#"{"id":9007199254740993,"note":"9007199254740993"}"#);
    assert_eq!(seen[2].uri.query(), Some("value=4611686018427387904"));
}

#[tokio::test]
async fn an_oversized_result_is_cut_by_structure() {
    let (_errand, user) = Errand::acme(json!({ "limits": { "result_chars": 400 } })).await;
    let answer =
        user.run("({ rows: Array.from({ length: 500 }, (_, id) => ({ id, name: 'Ada' })), total: 500 })").await;
    let value: Value = answer.first.parse().unwrap();
    let (mark, rows) = value["rows"].as_array().unwrap().split_last().unwrap();
    assert!(rows.len() > 10 && rows.iter().enumerate().all(|(id, row)| *row == json!({ "id": id, "name": "Ada" })));
    assert_eq!((mark, &value["total"]), (&json!(format!("… {} more items", 500 - rows.len())), &json!(500)));
    assert_has(&answer.rest, &format!("result.rows keeps {} of 500 items", rows.len()));
    assert_has(&answer.rest, "Ask for less");
}

#[tokio::test]
async fn any_value_is_cut_to_valid_json_within_the_limit() {
    let (_errand, user) = Errand::acme(json!({ "limits": { "result_chars": 300 } })).await;
    let generator = r#"const next = (n) => (seed = (seed * 48271) % 2147483647) % n;
        const text = () => ['a', '"', '\n', '😀', '\u0001'][next(5)].repeat(next(4) ? next(12) : next(400));
        const many = (depth) => Array.from({ length: next(4) ? next(4) : next(30) }, () => make(depth - 1));
        const make = (depth) => [text, () => next(1e9), () => many(depth), () => Object.fromEntries(many(depth).map((v, i) => [text() + i, v]))][next(depth ? 4 : 2)]();
        [make(3), make(3)]"#;
    for seed in 1..=150 {
        let answer = user.run(&format!("let seed = {seed} * 7919; {generator}")).await;
        assert!(
            answer.first.parse::<Value>().is_ok() && answer.first.encode_utf16().count() <= 300,
            "seed {seed}: {answer:?}"
        );
        assert_eq!(answer.first.contains('…'), answer.rest.contains("was cut"), "seed {seed}: {answer:?}");
    }
}
