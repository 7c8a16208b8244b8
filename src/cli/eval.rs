//! `errand eval`.

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use anyhow::Result;
use clap::Subcommand;
use uuid::Uuid;

use super::{remote::Remote, say};
use crate::{
    evals::{self, Bench, Comparison, Report, Settings, Suite},
    tenant::TenantId,
};

#[derive(clap::Args)]
pub struct Eval {
    /// The folder with suite.yaml and cases/
    #[arg(long, global = true, value_name = "DIR", default_value = "evals")]
    suite: PathBuf,
    /// Only these cases, such as 'launch-*'
    #[arg(long, global = true, value_name = "PATTERN", value_delimiter = ',')]
    case: Vec<String>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run each case's own program, and compare the answers. It needs no model
    #[command(after_help = "Example:\n  errand eval check --case 'launch-*'")]
    Check,
    /// Have models and clients do the cases, and score them
    #[command(after_help = "Example:\n  errand eval run --only 'claude-code/*' --max-usd 20 --baseline baseline.json")]
    Run {
        /// Fail if a configuration scores lower than in this earlier report.json
        #[arg(long, value_name = "FILE")]
        baseline: Option<PathBuf>,
        /// By how many points it may be lower
        #[arg(long, value_name = "POINTS", default_value = "1", requires = "baseline")]
        tolerance: f64,
        /// Print the report as JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// Have a model improve the texts, and print a diff for the tenant file
    #[command(after_help = "Example:\n  errand eval optimize --max-usd 50 > texts.diff && patch -p0 < texts.diff")]
    Optimize {
        /// How many edits are tried
        #[arg(long, value_name = "N", default_value = "5")]
        rounds: u16,
        #[command(flatten)]
        settings: Settings,
    },
    /// Compare one tool for each function with Code Mode
    #[command(after_help = "Example:\n  errand eval tokens --case launch-review")]
    Tokens {
        /// Have the model of one configuration do each case both ways
        #[arg(long)]
        live: bool,
        /// Print JSON
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        settings: Settings,
    },
    /// Save a run from a server's audit log as a case
    #[command(after_help = "Example:\n  errand eval save acme RUN_ID --id out-today --prompt 'Who is out today?'")]
    Save {
        tenant: TenantId,
        run: Uuid,
        /// The new case's id
        #[arg(long)]
        id: String,
        /// What the user asked, which the server never sees
        #[arg(long)]
        prompt: String,
        #[command(flatten)]
        remote: Remote,
    },
}

fn print(value: &(impl serde::Serialize + std::fmt::Display), as_json: bool) -> Result<()> {
    let text = if as_json { serde_json::to_string(value)? + "\n" } else { value.to_string() };
    Ok(io::stdout().write_all(text.as_bytes())?)
}

impl Eval {
    pub async fn execute(self) -> Result<ExitCode> {
        // A new case's id must differ from all the others.
        let only = if matches!(self.command, Command::Save { .. }) { &[][..] } else { &self.case[..] };
        let suite = Suite::open(&self.suite, only).await?;
        match self.command {
            Command::Check if evals::check(&suite, &mut io::stdout()).await? => {}
            Command::Check => return Ok(ExitCode::FAILURE),
            Command::Run { baseline, tolerance, json, settings } => {
                let baseline = baseline.as_deref().map(Report::baseline).transpose()?;
                let bench = Bench::new(&suite, &settings).await?;
                let report = bench.run().await;
                report.write(&settings.out)?;
                print(&report, json)?;
                say(format_args!(
                    "This command spent ${:.2}. The whole report is {}",
                    bench.spent(),
                    settings.out.join("report.html").display()
                ));
                report.check_complete()?;
                baseline.iter().try_for_each(|it| report.check_against(it, tolerance))?;
            }
            Command::Optimize { rounds, settings } => {
                let (diff, end) = evals::optimize(&Bench::new(&suite, &settings).await?, rounds).await?;
                print(&diff, false)?;
                diff.is_empty().then(|| say("No edit was kept."));
                end?;
            }
            Command::Tokens { live, json, settings } => {
                let bench = if live { Some(Bench::new(&suite, &settings).await?) } else { None };
                print(&Comparison::of(&suite, bench.as_ref()).await?, json)?;
            }
            Command::Save { tenant, run, id, prompt, remote } => {
                let path = evals::save(&suite, (run, remote.run(&tenant, run).await?), id, prompt).await?;
                say(format_args!(
                    "Saved {}. It holds the run's real data, so read it before you commit it.",
                    path.display()
                ));
            }
        }
        Ok(ExitCode::SUCCESS)
    }
}
