//! The command line.

mod doctor;
mod eval;
mod local;
mod remote;
mod sources;

use std::{
    fmt::Display,
    io::{self, Write},
    net::SocketAddr,
    path::PathBuf,
    process::ExitCode,
    time::Duration,
};

use anyhow::Result;
use clap::{Parser, Subcommand};
use indicatif::{ProgressBar, ProgressFinish};
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use tokio::signal::unix::{SignalKind, signal};

use remote::Remote;
use sources::Sources;

use crate::{
    clock::Clock,
    demo,
    server::{Server, Settings},
    telemetry::{export::Exporters, logs},
    tenant::TenantId,
};

/// A Code Mode MCP server: agents send JavaScript, and the host enforces each user's permissions
#[derive(Parser)]
#[command(name = "errand", version, after_help = "Example:\n  errand demo")]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the server with a sample HR backend, and print how to connect
    #[command(after_help = "Example:\n  errand demo --listen 127.0.0.1:9000")]
    Demo {
        /// The loopback address to listen on
        #[arg(long, env = "ERRAND_LISTEN", value_name = "ADDR", default_value = "127.0.0.1:8080")]
        listen: SocketAddr,
        /// Where its Postgres and keys are kept [default: errand/demo in your data folder]
        #[arg(long, value_name = "DIR")]
        data_dir: Option<PathBuf>,
        /// Print one line of JSON when ready
        #[arg(long)]
        json: bool,
    },
    /// Run the server
    #[command(after_help = "Example:\n  errand serve --apply tenant.yaml --allow-private 10.0.0.0/8")]
    Serve {
        /// A tenant file to apply before listening
        #[arg(long, env = "ERRAND_APPLY", value_name = "FILE", value_delimiter = ',')]
        apply: Vec<PathBuf>,
        /// Fetch this source's catalog again while applying, or with '*' every source's
        #[arg(long, env = "ERRAND_REFRESH", value_name = "SOURCE", value_delimiter = ',', requires = "apply")]
        refresh: Vec<String>,
        #[command(flatten)]
        settings: Box<Settings>,
    },
    /// Send the file of a tenant, a template or the service to a running server
    #[command(after_help = "Example:\n  errand apply tenant.yaml --dry-run")]
    Apply {
        file: PathBuf,
        #[command(flatten)]
        manner: remote::Manner,
        /// Fetch this source's catalog again, or with '*' every source's
        #[arg(long, value_name = "SOURCE", value_delimiter = ',')]
        refresh: Vec<String>,
        #[command(flatten)]
        remote: Remote,
    },
    /// Print a running server's tenant as a tenant file. Secrets appear by name
    #[command(after_help = "Example:\n  errand export acme > tenant.yaml")]
    Export {
        #[arg(required_unless_present = "service")]
        tenant: Option<TenantId>,
        /// Print the template of this name instead
        #[arg(long)]
        template: bool,
        /// Print the operator's settings instead
        #[arg(long, conflicts_with_all = ["tenant", "template"])]
        service: bool,
        /// Print JSON in place of YAML
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        remote: Remote,
    },
    /// Run one program, with no server or database
    #[command(after_help = "Example:\n  echo 'await codemode.list_workers()' | errand run --openapi hr.yaml -")]
    Run {
        /// A file, or - for standard input
        program: PathBuf,
        /// Make the reads, and list the writes without sending them
        #[arg(long)]
        dry_run: bool,
        /// Print the result or the error, and what follows it, as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        sources: Sources,
    },
    /// Serve the tools over standard input and output, with no server or database
    #[command(after_help = "Example:\n  errand stdio --config .mcp.json --allow 'github.*' --allow-writes")]
    Stdio {
        #[command(flatten)]
        sources: Sources,
    },
    /// Check the settings, the database, the issuers and the sources, and say how to fix each
    #[command(after_help = "Example:\n  errand doctor tenant.yaml --allow-private 10.0.0.0/8")]
    Doctor(Box<doctor::Doctor>),
    /// Print a shell's completions
    #[command(after_help = "Example:\n  source <(errand completions bash)")]
    Completions { shell: clap_complete::Shell },
    /// Print every function's declaration, as one .d.ts file
    #[command(after_help = "Example:\n  errand types --openapi hr.yaml > codemode.d.ts")]
    Types {
        #[command(flatten)]
        sources: Sources,
    },
    /// Search the functions, as an agent does
    #[command(after_help = "Example:\n  errand search --openapi hr.yaml who is out today")]
    Search {
        query: Vec<String>,
        /// Print names and summaries as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        sources: Sources,
    },
    /// Call a function once, and print a JSON Schema of its result to adopt as its `output`
    #[command(after_help = "Example:\n  errand infer --config tenant.yaml crm.find_contacts '{\"query\": \"a\"}'")]
    Infer {
        /// What follows `codemode.`
        function: String,
        /// Its arguments, as JSON
        #[arg(default_value = "{}")]
        arguments: String,
        #[command(flatten)]
        sources: Sources,
    },
    /// Measure how well agents use a tenant's functions, and improve what they read
    #[command(after_help = "Example:\n  errand eval check")]
    Eval(Box<eval::Eval>),
    /// List the functions that the sources give
    #[command(after_help = "Example:\n  errand functions --config .mcp.json --json")]
    Functions {
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        sources: Sources,
    },
}

pub fn main() -> ExitCode {
    let command = Arguments::parse().command;
    logs::start(if let Command::Serve { settings, .. } = &command {
        settings.log_format()
    } else {
        logs::Format::Text
    });
    // Each waiting run holds two sockets, and a common soft limit is 1,024.
    getrlimit(Resource::RLIMIT_NOFILE)
        .and_then(|(_, hard)| setrlimit(Resource::RLIMIT_NOFILE, hard.min(1 << 20), hard))
        .ok();

    let result = tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(execute(command));
        // A guest that is still being compiled is of no use any more.
        runtime.shutdown_background();
        result
    });
    result.unwrap_or_else(|error| {
        if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
            return ExitCode::SUCCESS;
        }
        say(format_args!("Error: {error:#}"));
        ExitCode::FAILURE
    })
}

async fn execute(command: Command) -> Result<ExitCode> {
    match command {
        Command::Demo { listen, data_dir, json } => demo::serve(listen, data_dir, json, termination()?).await?,
        Command::Serve { apply, refresh, settings } => {
            let exporters = Exporters::start(settings.metrics_listen.is_some())?;
            let server = Server::prepare(*settings, Clock::default()).await?;
            for path in &apply {
                let (tenant, report) = server.app.ops.apply_file(path, &refresh).await?;
                report.warnings.iter().for_each(|warning| tracing::warn!("tenant `{tenant}`: {warning}"));
                report.catalogs.iter().for_each(|(source, changes)| tracing::info!("source `{source}`: {changes}"));
                tracing::info!("applied {}: {}", path.display(), server.app.mcp_url(&tenant));
            }
            let origin = server.app.origin.clone();
            let serving = server.listen(termination()?).await?;
            tracing::info!("listening at {origin}");
            serving.await?;
            exporters.stop().await;
        }
        Command::Run { program, dry_run, json, sources } => return local::run(&sources, &program, dry_run, json).await,
        Command::Doctor(doctor) => return doctor.execute().await,
        Command::Infer { function, arguments, sources } => return local::infer(&sources, &function, &arguments).await,
        Command::Apply { file, manner, refresh, remote } => remote.apply(&file, &refresh, &manner).await?,
        Command::Export { tenant, template, json, remote, .. } => {
            let owner = tenant.map(|name| if template { name.as_template() } else { name });
            remote.export(&owner.unwrap_or_else(TenantId::operator), json).await?
        }
        Command::Eval(eval) => return eval.execute().await,
        Command::Stdio { sources } => local::stdio(&sources, termination()?).await?,
        Command::Completions { shell } => {
            // The library panics on a closed pipe.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut <Arguments as clap::CommandFactory>::command(), "errand", &mut script);
            io::stdout().write_all(&script)?;
        }
        Command::Types { sources } => local::types(&sources).await?,
        Command::Search { query, json, sources } => local::search(&sources, &query.join(" "), json).await?,
        Command::Functions { json, sources } => local::functions(&sources, json).await?,
    }
    Ok(ExitCode::SUCCESS)
}

/// For people. Unlike `eprintln!`, it does not panic on a closed pipe.
pub fn say(message: impl Display) {
    writeln!(io::stderr(), "{message}").ok();
}

pub fn warn(message: impl Display) {
    say(format_args!("warning: {message}"));
}

/// Shows a spinner, on a terminal only, once the work has taken long enough to wonder about.
async fn progress<T>(message: &'static str, work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    if let Ok(result) = tokio::time::timeout(Duration::from_millis(500), &mut work).await {
        return result;
    }
    let spinner = ProgressBar::new_spinner().with_message(message).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    work.await
}

/// Ends at the first SIGINT or SIGTERM. A second one ends the process at once.
fn termination() -> Result<impl Future<Output = ()>> {
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut next = async move || tokio::select! { _ = interrupt.recv() => {}, _ = terminate.recv() => {} };
    Ok(async move {
        next().await;
        tokio::spawn(async move {
            next().await;
            std::process::exit(1);
        });
    })
}
