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

#[tokio::test]
async fn every_command_has_an_example() {
    let mut commands = vec![Vec::new()];
    while let Some(path) = commands.pop() {
        let arguments: Vec<_> = path.iter().map(String::as_str).chain(["--help"]).collect();
        let help = errand(&arguments, "").await.1;
        assert!(help.contains("Example:\n"), "{path:?}");
        let listed = help.split("Commands:\n").nth(1).unwrap_or_default().lines().take_while(|it| !it.is_empty());
        let names = listed.filter_map(|it| it[2..].split(' ').next()).filter(|it| !["", "help"].contains(it));
        commands.extend(names.map(|name| [&path[..], &[name.to_owned()]].concat()));
    }
}

#[tokio::test]
async fn a_closed_pipe_ends_a_command_quietly() {
    for command in ["types", "functions", "search"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut child = Command::new(env!("CARGO_BIN_EXE_errand"));
        let child = child.args([command, "--openapi", Upstream::document()]).stdout(writer).stderr(Stdio::piped());
        let output = child.spawn().unwrap().wait_with_output().await.unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()), "{command}");
    }
}

#[tokio::test]
async fn run_can_print_json() {
    let (status, out, _) = errand(&["run", "--json", "-"], "console.log('hi'); return 'done'").await;
    assert_eq!(
        (status, out.parse().ok()),
        (0, Some(json!({ "is_error": false, "text": "done", "notes": ["Logs:\nhi"] })))
    );
}

#[tokio::test]
async fn doctor_names_each_fault_and_its_fix() {
    let (server, _provider) = Errand::with_login(|_| json!({})).await;
    let doctor = async |more: &[&str]| {
        let (status, out, _) = errand(&[&["doctor", "--json"], more].concat(), "").await;
        let findings: Vec<Value> = serde_json::from_str(&out).unwrap();
        let failed: Vec<_> = findings.iter().filter(|it| it["ok"] == false && it["fix"].is_string()).collect();
        assert_eq!(status, i32::from(!failed.is_empty()));
        (findings.len(), json!(failed).to_string())
    };
    let url = server.database.url();
    let sound = ["--database-url", &url, "--master-key", MASTER_KEY, "--allow-private", "127.0.0.1/32"];
    assert_eq!(doctor(&sound).await, (6, "[]".into()));
    assert_has(doctor(&sound[..4]).await.1, "--allow-private");
    let other_key = MASTER_KEY.replace("MDEy", "MDAw");
    assert_has(doctor(&["--database-url", &url, "--master-key", &other_key]).await.1, "ERRAND_MASTER_KEY");
    assert_has(doctor(&["--database-url", &url.replace("test_", "none_")]).await.1, "does not exist");
    assert_has(doctor(&[&sound[..], &["--listen", "0.0.0.0:1"]].concat()).await.1, "ERRAND_PUBLIC_URL");

    let issuers =
        json!([{ "issuer": ISSUER, "audience": "a", "jwks_url": format!("{}/?status=404", server.upstream.url) }]);
    let file = json!({ "issuers": issuers, "sources": { "gone": { "command": "/no/such/program" } } });
    let file = server.write("broken.json", file.to_string());
    let (_, failed) = doctor(&[&sound[..], &[file.to_str().unwrap()]].concat()).await;
    ["HTTP 404", "cannot start"].iter().for_each(|it| assert_has(&failed, it));
    let file = server.write("policy.json", json!({ "deny": ["nothing.*"] }).to_string());
    assert_has(doctor(&[&sound[..], &[file.to_str().unwrap()]].concat()).await.1, "policy.json:1: deny[0]");
    assert_has(doctor(&["--database-url", &url, "--master-key", "abc"]).await.1, "32 bytes");
}

#[tokio::test]
async fn stdio_leaves_out_a_tenant_files_source_that_fails() {
    let folder = tempfile::tempdir().unwrap();
    let sources = json!({ "api": { "openapi": Upstream::document(), "base_url": "http://127.0.0.1:1" }, "gone": { "command": "/no/such/program", "exclude": ["x"] } });
    let file = folder.path().join("tenant.json");
    std::fs::write(&file, json!({ "sources": sources, "deny": ["gone.*", "api.echo"] }).to_string()).unwrap();
    let client =
        json!({ "protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": { "name": "", "version": "" } });
    let hello = json!({ "jsonrpc": "2.0", "id": 1, "method": "initialize", "params": client });
    let (_, out, error) = errand(&["stdio", "--config", file.to_str().unwrap()], &format!("{hello}\n")).await;
    assert_has(out, "serverInfo");
    assert_has(error, "source `gone` is left out");
    assert_eq!(errand(&["run", "-", "--config", file.to_str().unwrap()], "1").await.0, 1);

    // A rule that misses its mark is still a mistake.
    std::fs::write(&file, json!({ "sources": sources, "deny": ["api.ecoh"] }).to_string()).unwrap();
    assert_has(errand(&["stdio", "--config", file.to_str().unwrap()], "").await.2, "`api.ecoh` matches no function");
}

#[tokio::test]
async fn a_hosts_entry_that_cannot_be_read_is_not_quoted() {
    let folder = tempfile::tempdir().unwrap();
    let servers = json!({ "a": { "url": "https://a.invalid", "headers": "Key: hush" }, "b": { "url": "b/?key=hush" }, "日本": {} });
    let file = folder.path().join(".mcp.json");
    std::fs::write(&file, json!({ "mcpServers": servers }).to_string()).unwrap();
    let (status, _, error) = errand(&["functions", "--allow", "a.*", "--config", file.to_str().unwrap()], "").await;
    assert!(status == 0 && error.matches("is left out").count() == 3 && !error.contains("hush"), "{error}");
}
