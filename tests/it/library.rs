//! The public interface, as another crate uses it.

use std::{
    convert::Infallible,
    sync::{Arc, Mutex},
};

use errand::{Builder, Errand, Function, Source};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::support::{Upstream, assert_has};

#[derive(Clone, Deserialize, Serialize, JsonSchema)]
struct Note {
    /// Who wrote it
    author: String,
    stars: u8,
    #[serde(default)]
    replies: Vec<Note>,
}

fn notes() -> (Builder, Arc<Mutex<Vec<Note>>>) {
    let kept = Arc::new(Mutex::new(Vec::new()));
    let (listed, saved) = (kept.clone(), kept.clone());
    let functions = [
        Function::read("list", "Lists notes", move |()| {
            std::future::ready(Ok::<_, Infallible>(listed.lock().unwrap().clone()))
        }),
        Function::write("save", "Saves a note", move |note: Note| {
            saved.lock().unwrap().push(note);
            std::future::ready(Ok::<_, Infallible>(()))
        }),
        Function::read("fail", "", async |()| Err::<(), _>("the disk is full")),
        Function::read("crash", "", async |()| -> Result<(), Infallible> { panic!("on purpose") }),
        Function::read("largest", "", async |()| Ok::<_, Infallible>(u64::MAX)),
    ];
    (Errand::builder().source("notes", Source::functions(functions)), kept)
}

#[tokio::test]
async fn rust_functions_are_declared_checked_and_called() {
    let (builder, kept) = notes();
    let errand = builder.allow_writes().build().await.unwrap();
    let tools = errand.tools();
    assert_eq!(tools.iter().map(|it| &it.name).collect::<Vec<_>>(), ["code"]);
    ["Saves a note", "Who wrote it", "stars: number", "Promise<Note[]>"]
        .iter()
        .for_each(|it| assert_has(&tools[0].description, it));

    let program = "await codemode.notes.save({ author: 'ada', stars: 3 }); return await codemode.notes.list()";
    let output = tokio::spawn({
        let errand = errand.clone();
        async move { errand.call("code", json!({ "code": program })).await }
    });
    assert_eq!(
        output.await.unwrap().to_string(),
        "[{\"author\":\"ada\",\"stars\":3,\"replies\":[]}]\n\nReceipt: applied notes.save."
    );
    for (program, said) in [
        ("await codemode.notes.save({ author: 'ada', stars: 300 })", "stars"),
        ("await codemode.notes.save({ stars: 1 })", "author"),
        ("await codemode.notes.fail()", "the disk is full"),
        ("await codemode.notes.crash()", "panicked"),
    ] {
        let output = errand.run(program).await;
        assert!(output.is_error, "{program}");
        assert_has(output.text, said);
    }
    assert_eq!(kept.lock().unwrap().len(), 1);
    assert_eq!(errand.run("[await codemode.notes.largest()]").await.text, "[\"18446744073709551615\"]");
    assert_has(errand.call("notes.list", json!({})).await.text, "there is no tool");
    assert_has(errand.call("code", json!("1")).await.text, "are an object");
    assert_has(errand.call("search", json!({ "query": "save" })).await.text, "Saves a note");
}

#[tokio::test]
async fn writes_the_allow_list_and_limits_hold() {
    let (builder, kept) = notes();
    let errand = builder.allow("notes.list").allow("notes.save").limit("cpu_ms", 50).build().await.unwrap();
    assert_has(errand.run("await codemode.notes.save({ author: '', stars: 1 })").await.text, "only reads");
    assert_has(errand.run("await codemode.notes.largest()").await.text, "not permitted");
    assert_has(errand.run("for (;;);").await.text, "cpu_ms");
    assert!(kept.lock().unwrap().is_empty());
}

#[tokio::test]
async fn each_user_has_their_own_policy() {
    let policy = "
roles:
  all:
    members: { groups: [staff] }
    grants:
      - { functions: [notes.list], rows: { $: 'row.author == user.sub' }, hide: [stars] }
      - { functions: [notes.save], write: true, pin: { author: user.sub } }
";
    let claims = |name| json!({ "sub": name, "groups": ["staff"] });
    let ada = notes().0.policy(policy).allow_writes().user(claims("ada")).build().await.unwrap();
    for (errand, name) in [(ada.for_user(claims("bob")).unwrap(), "bob"), (ada.clone(), "ada")] {
        let output = errand.run("await codemode.notes.save({ stars: 1 }); return await codemode.notes.list()").await;
        assert_eq!(output.text, json!([{ "author": name, "replies": [] }]).to_string());
    }
    assert_has(ada.for_user(json!({ "sub": "eve" })).unwrap_err().to_string(), "no role");
    assert_has(notes().0.policy(policy).build().await.unwrap_err().to_string(), "who is calling");
}

#[tokio::test]
async fn an_openapi_source_stands_beside_rust_functions() {
    let upstream = Upstream::start().await;
    let api = Source::openapi(Upstream::document()).base_url(&upstream.url).header("X-Key", "k").flat();
    let errand = notes().0.source("api", api).build().await.unwrap();
    let program = "await codemode.echo({ value: (await codemode.notes.list()).length })";
    assert_eq!(errand.run(program).await.text, "{\"value\":0}");
    assert_eq!(upstream.seen()[0].headers["x-key"], "k");
}

#[tokio::test]
async fn mistakes_in_the_set_up_are_named() {
    let function = |name| Function::read(name, "", async |()| Ok::<_, Infallible>(1));
    let positional = Function::read("double", "", async |it: u8| Ok::<_, Infallible>(it * 2));
    let with = |source| notes().0.source("other", source);
    for (builder, said) in [
        (with(Source::mcp("nowhere")), "sources.other: not a URL"),
        (with(Source::functions([function("a"), function("a")])), "two functions are named `a`"),
        (with(Source::functions([function("get-it")])), "try `get_it`"),
        (with(Source::functions([positional])), "named fields"),
        (with(Source::command("/no/such/program", ["x"])), "cannot start"),
        (notes().0.source("notes", Source::functions([])), "two sources are named `notes`"),
        (notes().0.limit("cpu", 1), "no limit `cpu`"),
        (notes().0.allow("note.*"), "matches no function"),
        (notes().0.policy("role: {}"), "unknown field `role`"),
    ] {
        assert_has(builder.build().await.unwrap_err().to_string(), said);
    }
}
