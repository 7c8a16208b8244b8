//! The local commands, as the real binary.

use std::process::Stdio;

use serde_json::{Value, json};
use tokio::{io::AsyncWriteExt, process::Command};

use crate::support::*;

/// The exit status, standard output and standard error.
pub async fn errand(arguments: &[&str], input: &str) -> (i32, String, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_errand"));
    let mut child =
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).await.ok();
    let output = child.wait_with_output().await.unwrap();
    (
        output.status.code().unwrap(),
        String::from_utf8(output.stdout).unwrap(),
        String::from_utf8(output.stderr).unwrap(),
    )
}

#[tokio::test]
async fn run_prints_the_result_or_fails_with_the_error() {
    assert_eq!(
        errand(&["run", "-"], "console.log('hi'); return { a: 1 }").await,
        (0, "{\"a\":1}\n".into(), "Logs:\nhi\n".into())
    );
    let (status, out, error) = errand(&["run", "-"], "throw new Error('no')").await;
    assert_eq!((status, &*out), (1, ""));
    assert!(error.starts_with("Error: no\nat line 1"), "{error}");
    assert_has(errand(&["run", "missing.js"], "").await.2, "cannot read missing.js");
}

#[tokio::test]
async fn run_offers_only_reads_until_writes_are_allowed() {
    let upstream = Upstream::start().await;
    let run = ["run", "-", "--openapi", Upstream::document(), "--base-url", &upstream.url, "--header", "X-Key: k"];
    assert_eq!(errand(&run, "await codemode.echo({ value: 3 })").await.1, "{\"value\":3}\n");
    assert_has(errand(&run, "await codemode.save()").await.2, "--allow-writes");
    assert_eq!(errand(&[&run[..], &["--allow-writes"]].concat(), "await codemode.save()").await.0, 0);
    let seen = upstream.seen();
    assert_eq!((seen.len(), seen[1].method.as_str(), seen[1].headers["x-key"].as_bytes()), (2, "POST", &b"k"[..]));
}

#[tokio::test]
async fn functions_lists_the_catalog() {
    let (_, out, _) = errand(&["functions", "--json", "--openapi", Upstream::document()], "").await;
    let listed: Value = serde_json::from_str(&out).unwrap();
    assert_eq!(listed[0], json!({ "name": "echo", "write": false, "method": "GET", "path": "/echo" }));
    assert_eq!(listed[3], json!({ "name": "save", "write": true, "method": "POST", "path": "/reply" }));
}

#[tokio::test]
async fn a_file_with_roles_needs_to_know_who_is_calling() {
    let (upstream, folder) = (Upstream::start().await, tempfile::tempdir().unwrap());
    let write = |name: &str, value: Value| {
        std::fs::write(folder.path().join(name), value.to_string()).unwrap();
        folder.path().join(name).display().to_string()
    };
    let role = json!({ "members": { "groups": ["staff"] }, "grants": [{ "functions": ["my-api.echo"] }] });
    let sources = json!({ "my-api": { "openapi": Upstream::document(), "base_url": upstream.url } });
    let run =
        ["run", "-", "--config", &write("tenant.json", json!({ "sources": sources, "roles": { "staff": role } }))];
    assert_has(errand(&run, "1").await.2, "--as");
    let claims = write("claims.json", json!({ "sub": "ada", "groups": ["staff"] }));
    let as_staff = [&run[..], &["--as", &claims]].concat();
    assert_eq!(errand(&as_staff, "(await codemode.my_api.echo({ value: 3 })).value").await.1, "3\n");
    assert_has(errand(&as_staff, "await codemode.my_api.reply()").await.2, "not permitted");
}
