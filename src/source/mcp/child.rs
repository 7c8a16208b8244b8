//! Starts an MCP server as a child, so that it and its own children end when we do, however that happens.

use std::{io, path::PathBuf, process::Stdio};

use rmcp::transport::TokioChildProcess;
use secrecy::{ExposeSecret, SecretString};
use tokio::process::{ChildStdin, Command};

/// Set for each child, so that one which starts Errand again in some roundabout way does not go on for ever.
pub const NESTED: &str = "ERRAND_NESTED";

/// Leads the child's process group, and ends it once its own input closes. The kernel does that even after `kill -9`.
const END_GROUP: &str = "trap '' TERM; read -r _; sleep 1; kill -TERM 0; sleep 2; kill -KILL 0";

pub struct Program {
    pub name: String,
    pub arguments: Vec<String>,
    pub variables: Vec<(String, SecretString)>,
    pub folder: PathBuf,
}

/// The child lives for as long as this does.
pub type Lifeline = Option<ChildStdin>;

impl Program {
    pub fn start(&self, longest_line: usize) -> io::Result<(TokioChildProcess, Lifeline)> {
        if !self.folder.is_dir() {
            return Err(io::Error::other(format!("there is no folder {}", self.folder.display())));
        }
        let mut leader = Command::new("/bin/sh");
        leader.args(["-c", END_GROUP]).env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
        let mut leader = leader.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;

        let mut command = Command::new(&self.name);
        command.args(&self.arguments).current_dir(&self.folder).process_group(leader.id().unwrap_or_default() as i32);
        // Without PATH, no script could find its interpreter.
        command.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path))).env(NESTED, "1");
        command.envs(self.variables.iter().map(|(name, value)| (name, value.expose_secret()))).kill_on_drop(true);
        // Its own messages could hold its secrets, so they are not passed on to our log.
        let child = TokioChildProcess::builder(command).stderr(Stdio::null()).max_line_length(longest_line);
        // rmcp would move it to a group of its own, which it ends only while we are alive.
        let (child, _) = child.process_tree_cleanup(false).spawn()?;
        Ok((child, leader.stdin.take()))
    }
}
