//! The differential suite: each program in `tests/programs` gives the value that Node gave.

use std::{fs, path::Path};

use serde_json::{Map, Value, json};

use crate::support::*;

#[tokio::test]
async fn every_program_gives_what_node_gives() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/programs");
    let expected: Map<String, Value> = serde_json::from_slice(&fs::read(root.join("expected.json")).unwrap()).unwrap();
    let folders = root.read_dir().unwrap().filter_map(|entry| entry.unwrap().path().read_dir().ok());
    assert_eq!(folders.flatten().count(), expected.len(), "run tests/programs/make-expected.mjs");
    assert!(expected.len() >= 200);

    let (_errand, user) = Errand::acme(json!({ "limits": { "runs_per_minute": 10_000 } })).await;
    let mut differences = Vec::new();
    for (name, value) in &expected {
        let answer = user.run(&fs::read_to_string(root.join(format!("{name}.js"))).unwrap()).await;
        // Compared as text, so that the order of keys counts.
        if answer.first.parse::<Value>().map(|it| it.to_string()).ok() != Some(value.to_string()) {
            differences.push(format!("{name}\n  Node:   {value}\n  Errand: {}", answer.first));
        }
    }
    assert!(differences.is_empty(), "{} differ:\n{}", differences.len(), differences.join("\n"));
}

#[tokio::test]
async fn randomness_differs_on_every_run_and_time_moves() {
    let (errand, user) = Errand::acme(json!({})).await;
    let draw = "[Math.random(), crypto.randomUUID(), [...crypto.getRandomValues(new Uint32Array(2))]]";
    let (first, second) = (user.value(draw).await, user.value(draw).await);
    assert!((0..3).all(|index| first[index] != second[index]), "{first} {second}");

    let before = errand.clock.now().as_millisecond();
    let program =
        "const start = Date.now(); await new Promise((done) => setTimeout(done, 20)); const slept = Date.now() - start;
        while (Date.now() - start < slept + 5); [start, slept]";
    let times = user.value(program).await;
    assert!(times[0].as_i64().unwrap() >= before && times[1].as_i64().unwrap() >= 19, "{times}");
}

#[tokio::test]
async fn console_prints_values_readably() {
    let (_errand, user) = Errand::acme(json!({})).await;
    let program = "const loop = { name: \"it's\" }; loop.self = loop;
        console.log('a', 1n, [1, , null], { 'b-c': new Map([[1, new Set(['x'])]]), at: new Date(0) }, loop);
        console.warn('%s has %d%%', 'Ada', 3, new RangeError('far'));
        console.table([{ id: 1 }]);";
    let expected = "Logs:\na 1n [ 1, undefined, null ] { 'b-c': Map(1) { 1 => Set(1) { 'x' } }, at: 1970-01-01T00:00:00.000Z } \
        { name: \"it's\", self: [Circular] }\n[warn] Ada has 3% RangeError: far\n{ id: 1 }";
    assert_eq!(user.run(program).await.rest, expected);
}

#[tokio::test]
async fn a_program_can_test_whether_a_function_exists() {
    let (_errand, user) = Errand::acme(json!({})).await;
    let program = "[typeof codemode.echo, typeof codemode.nope, await codemode.gone?.() ?? 'skipped',
        await (codemode.absent ? codemode.absent() : codemode.echo.call(null, { value: 1 })), 'echo' in codemode, 'other' in codemode]";
    assert_eq!(user.value(program).await, json!(["function", "undefined", "skipped", { "value": 1 }, true, false]));
}
