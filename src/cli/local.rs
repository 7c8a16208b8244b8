//! The commands that need no server.

use std::{
    io::{self, Read, Write},
    path::Path,
    process::ExitCode,
};

use anyhow::{Context, Result, ensure};
use rmcp::{ServiceExt, service::ServerInitializeError};
use serde_json::json;

use super::{progress, say, sources::Sources};
use crate::{
    describe, document,
    local::{self, Purpose},
    mcp::LocalTools,
    run::{Job, Manner},
    source::NESTED,
};

const RUNS_AT_ONCE: u32 = 32;

pub async fn run(sources: &Sources, program: &Path, dry_run: bool, as_json: bool) -> Result<ExitCode> {
    let read = || {
        let input: Box<dyn Read> =
            if program == "-" { Box::new(io::stdin()) } else { Box::new(std::fs::File::open(program)?) };
        let mut bytes = Vec::new();
        input.take(document::LARGEST_DOCUMENT as u64 + 1).read_to_end(&mut bytes)?;
        document::text(&bytes).map(str::to_owned)
    };
    run_text(sources, &read().with_context(|| format!("cannot read {}", program.display()))?, dry_run, as_json).await
}

pub async fn infer(sources: &Sources, function: &str, arguments: &str) -> Result<ExitCode> {
    let arguments = serde_json::from_str(arguments).context("the arguments are not JSON")?;
    run_text(sources, &describe::inference_program(function, &arguments), false, false).await
}

pub async fn types(sources: &Sources) -> Result<()> {
    Ok(write!(io::stdout(), "{}", sources.open(Purpose::Show, false).await?.0.offer.declaration_file())?)
}

pub async fn search(sources: &Sources, query: &str, as_json: bool) -> Result<()> {
    let offer = sources.open(Purpose::Show, false).await?.0.offer;
    let text =
        if as_json { offer.search_json(query).to_string() } else { offer.search_text(query, &Default::default()) };
    Ok(writeln!(io::stdout(), "{}", text.trim_end())?)
}

pub async fn stdio(sources: &Sources, termination: impl Future<Output = ()>) -> Result<()> {
    ensure!(std::env::var_os(NESTED).is_none(), "Errand does not serve as one of its own sources");
    let serve = async {
        let runner = local::runner(RUNS_AT_ONCE);
        let (view, user) = sources.open(Purpose::Call, true).await?;
        match LocalTools::new(view, user, runner.await?).serve(rmcp::transport::stdio()).await {
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            started => Ok(started?.waiting().await.map(drop)?),
        }
    };
    tokio::select! { served = serve => served, () = termination => Ok(()) }
}

async fn run_text(sources: &Sources, text: &str, dry_run: bool, as_json: bool) -> Result<ExitCode> {
    let runner = local::runner(1);
    let (view, user) = sources.open(if dry_run { Purpose::DryRun } else { Purpose::Call }, false).await?;
    let runner = progress("Compiling the sandbox", runner).await?;
    let job = Job::new(&view, user, text, Manner { dry_run, ..Manner::default() });
    let outcome = progress("Running", runner.run(job, std::future::pending(), drop)).await;
    let status = if outcome.is_error { ExitCode::FAILURE } else { ExitCode::SUCCESS };
    if as_json {
        let notes: Vec<_> = outcome.further_blocks().collect();
        writeln!(io::stdout(), "{}", json!({ "is_error": outcome.is_error, "text": outcome.text, "notes": notes }))?;
    } else {
        let mut out: Box<dyn Write> = if outcome.is_error { Box::new(io::stderr()) } else { Box::new(io::stdout()) };
        writeln!(out, "{}", outcome.text)?;
        outcome.further_blocks().for_each(say);
    }
    Ok(status)
}

pub async fn functions(sources: &Sources, as_json: bool) -> Result<()> {
    let view = sources.open(Purpose::Show, false).await?.0;
    let rows = view.offer.entries().map(|entry| {
        let operation = view.revision.sources[entry.shelf_number].import.routes[entry.number].operation();
        (entry, operation.map(|it| &it.method), operation.map(|it| &it.path))
    });
    let mut out = io::BufWriter::new(io::stdout());
    if as_json {
        let rows = rows.map(|(entry, method, path)| json!({ "name": entry.path, "write": entry.function.write, "method": method, "path": path }));
        writeln!(out, "{}", rows.collect::<serde_json::Value>())?;
    } else {
        let width = view.offer.entries().map(|entry| entry.path.len()).max().unwrap_or_default().min(48);
        for (entry, method, path) in rows {
            let access = if entry.function.write { "write" } else { "read" };
            let route =
                method.zip(path).map_or(String::new(), |(method, path)| format!("{method} {}", path.escape_debug()));
            writeln!(out, "{:width$}  {access:5}  {route}", entry.path)?;
        }
    }
    Ok(out.flush()?)
}
