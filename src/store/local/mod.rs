//! A private Postgres in the data folder, for when there is no `DATABASE_URL`.
//!
//! It listens only on a socket in a folder closed to other users. It stops when Errand does, however that happens, and
//! is started again if it dies.

mod programs;

use std::{
    fs::{self, File},
    os::unix::fs::{DirBuilderExt, chown},
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use nix::unistd::{User, geteuid};
use sqlx::{Connection, PgConnection, postgres::PgConnectOptions};
use tokio::{process::Command, sync::oneshot, task::JoinHandle, time::Instant};

const SUPERUSER: &str = "errand";
const START_TIMEOUT: Duration = Duration::from_secs(60);
const RESTART_DELAY: Duration = Duration::from_millis(300);

/// Runs a Postgres program with its data folder, which arrives as standard output, open as descriptor 4.
const WITH_FOLDER: &str = "exec 3<&0 4<&1 >&2 </dev/null";
/// Standard input is a pipe from Errand. The kernel closes it even after `kill -9`, and SIGINT is a fast shutdown.
const STOP_WITH_PARENT: &str = "( (read -r _ <&3; kill -INT $$) 2>/dev/null & )";

pub struct LocalPostgres {
    options: PgConnectOptions,
    stop: oneshot::Sender<()>,
    supervisor: JoinHandle<()>,
}

struct Cluster {
    programs: PathBuf,
    data: PathBuf,
    sockets: PathBuf,
    log: PathBuf,
    /// Who runs it when we are root, which Postgres refuses.
    owner: Option<User>,
    _lock: File,
}

fn options(sockets: &Path) -> PgConnectOptions {
    let options = PgConnectOptions::new_without_pgpass().socket(sockets).port(5432).username(SUPERUSER);
    options.database("postgres").ssl_mode(sqlx::postgres::PgSslMode::Disable)
}

/// How to reach the Postgres that another Errand is running in this data folder, if one is.
pub fn running_in(folder: &Path) -> Option<PgConnectOptions> {
    fs::read_link(folder.join("sockets")).ok().filter(|it| it.join(".s.PGSQL.5432").exists()).map(|it| options(&it))
}

pub fn installed() -> Option<PathBuf> {
    programs::installed(None)
}

impl LocalPostgres {
    pub async fn start(folder: &Path) -> Result<Self> {
        let cluster = Cluster::open(folder).await?;
        let options = options(&cluster.sockets);
        let log = cluster.log.clone();
        let (stop, stopped) = oneshot::channel();
        let local = Self { options, stop, supervisor: tokio::spawn(cluster.supervise(stopped)) };

        let deadline = Instant::now() + START_TIMEOUT;
        loop {
            match PgConnection::connect_with(&local.options).await {
                Ok(connection) => return connection.close().await.map(|()| local).map_err(Into::into),
                Err(error) if Instant::now() > deadline => bail!("Postgres did not start ({error}):\n{}", tail(&log)),
                Err(_) => tokio::time::sleep(Duration::from_millis(15)).await,
            }
        }
    }

    pub fn options(&self) -> PgConnectOptions {
        self.options.clone()
    }

    /// Waits until it has shut down. Dropping it stops it too, without waiting.
    pub async fn stop(self) {
        drop(self.stop);
        self.supervisor.await.ok();
    }
}

impl Cluster {
    async fn open(folder: &Path) -> Result<Self> {
        let folder = std::path::absolute(folder)?;
        let lock =
            File::create(folder.join("lock")).with_context(|| format!("cannot write to {}", folder.display()))?;
        ensure!(
            lock.try_lock().is_ok(),
            "another Errand is using {}. Stop it, or pass another --data-dir",
            folder.display()
        );
        let data = folder.join("postgres");
        let major = fs::read_to_string(data.join("PG_VERSION")).ok().and_then(|text| text.trim().parse().ok());
        let owner = match geteuid().is_root() {
            true => Some(
                ["postgres", "nobody"]
                    .into_iter()
                    .find_map(|name| User::from_name(name).ok()?)
                    .context("Postgres cannot run as root, and there is no user `postgres` or `nobody`")?,
            ),
            false => None,
        };
        // Not in the data folder, since a socket's path holds only about 100 bytes.
        let sockets = Path::new("/tmp").join(format!("errand-{}", uuid::Uuid::new_v4().simple()));
        // The link also lets a start remove the folder that a killed Errand left.
        let link = folder.join("sockets");
        if let Ok(old) = fs::read_link(&link) {
            fs::remove_dir(old).ok();
            fs::remove_file(&link)?;
        }
        std::os::unix::fs::symlink(&sockets, link)?;
        let log = folder.join("postgres.log");
        File::create(&log)?;
        let cluster = Self { programs: programs::find(major).await?, data, sockets, log, owner, _lock: lock };
        if major.is_none() {
            cluster.create().await?;
        }
        cluster.make_private(&cluster.sockets)?;
        Ok(cluster)
    }

    fn make_private(&self, folder: &Path) -> Result<()> {
        fs::DirBuilder::new()
            .mode(0o700)
            .create(folder)
            .with_context(|| format!("cannot create {}", folder.display()))?;
        Ok(self
            .owner
            .as_ref()
            .map_or(Ok(()), |owner| chown(folder, Some(owner.uid.as_raw()), Some(owner.gid.as_raw())))?)
    }

    /// Built under another name, so that an interrupted start leaves nothing that looks whole.
    async fn create(&self) -> Result<()> {
        let draft = self.data.with_extension("new");
        if draft.exists() {
            fs::remove_dir_all(&draft)?;
        }
        self.make_private(&draft)?;
        let mut initdb = self.command("initdb", &draft, WITH_FOLDER)?;
        initdb.args(["--username", SUPERUSER, "--auth=trust", "--encoding=UTF8", "--locale=C"]).stdin(Stdio::null());
        ensure!(initdb.status().await?.success(), "initdb failed:\n{}", tail(&self.log));
        Ok(fs::rename(draft, &self.data)?)
    }

    fn command(&self, program: &str, data: &Path, prelude: &str) -> Result<Command> {
        let mut command = Command::new("/bin/sh");
        command.arg("-c").arg(format!("{prelude}; exec \"$@\"")).arg("sh").arg(self.programs.join(program)).arg("-D");
        // A descriptor leads into the folder even where the owner may not walk the path to it, as under /root.
        command.arg(if self.owner.is_some() && cfg!(target_os = "linux") {
            Path::new("/proc/self/fd/4/.")
        } else {
            data
        });
        command.stdout(File::open(data)?).stderr(File::options().append(true).open(&self.log)?);
        // Its own group keeps a terminal's Ctrl-C from reaching it before Errand has finished with it.
        command.current_dir("/").env_clear().env("PATH", "/usr/bin:/bin").process_group(0);
        if let Some(owner) = &self.owner {
            command.uid(owner.uid.as_raw()).gid(owner.gid.as_raw());
        }
        Ok(command)
    }

    async fn supervise(self, mut stop: oneshot::Receiver<()>) {
        loop {
            // The first starts also fail while the Postgres of a killed Errand is still shutting down.
            match self.run(&mut stop).await {
                Ok(()) => break,
                Err(error) => tracing::warn!("the local Postgres stopped, and will be started again: {error:#}"),
            }
            if tokio::time::timeout(RESTART_DELAY, &mut stop).await.is_ok() {
                break;
            }
        }
        fs::remove_dir_all(&self.sockets).ok();
    }

    async fn run(&self, stop: &mut oneshot::Receiver<()>) -> Result<()> {
        let mut postgres = self.command("postgres", &self.data, &format!("{WITH_FOLDER}; {STOP_WITH_PARENT}"))?;
        postgres.args(["-p", "5432", "-c", "listen_addresses=", "-c", "max_connections=200", "-k"]).arg(&self.sockets);
        let mut child = postgres.stdin(Stdio::piped()).spawn()?;
        let lifeline = child.stdin.take();
        tokio::select! {
            status = child.wait() => bail!("{}: {}", status?, tail(&self.log).lines().last().unwrap_or_default()),
            _ = stop => drop(lifeline),
        }
        child.wait().await.ok();
        Ok(())
    }
}

fn tail(log: &Path) -> String {
    let text = fs::read_to_string(log).unwrap_or_default();
    let lines: Vec<_> = text.lines().collect();
    lines[lines.len().saturating_sub(6)..].join("\n")
}
