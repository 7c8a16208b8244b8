//! One private Postgres for the test process, started as `errand serve` starts its own, and a database in it per test.

use std::{fs, path::Path, sync::OnceLock};

use errand::internal::LocalPostgres;
use sqlx::{AssertSqlSafe, ConnectOptions, Executor, PgConnection, postgres::PgConnectOptions};

#[derive(Clone)]
pub struct Database(pub PgConnectOptions);

fn cluster() -> &'static PgConnectOptions {
    static OPTIONS: OnceLock<PgConnectOptions> = OnceLock::new();
    OPTIONS.get_or_init(|| {
        let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("postgres");
        // A folder whose Postgres has stopped is left from an earlier test run.
        for old in root.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()) {
            if fs::File::open(old.join("lock")).is_ok_and(|lock| lock.try_lock().is_ok()) {
                fs::remove_dir_all(old).ok();
            }
        }
        let folder = root.join(uuid::Uuid::new_v4().to_string());
        fs::create_dir_all(&folder).unwrap();
        let (sender, receiver) = std::sync::mpsc::channel();
        // Its supervisor needs a runtime that outlives each test's.
        std::thread::spawn(move || {
            tokio::runtime::Runtime::new().unwrap().block_on(async {
                let postgres = LocalPostgres::start(&folder).await.unwrap();
                let mut connection = postgres.options().connect().await.unwrap();
                connection.execute("ALTER SYSTEM SET fsync = off").await.unwrap();
                connection.execute("SELECT pg_reload_conf()").await.unwrap();
                sender.send(postgres.options()).unwrap();
                std::future::pending::<()>().await;
            });
        });
        receiver.recv().unwrap()
    })
}

impl Database {
    pub async fn new() -> Self {
        let name = format!("test_{}", uuid::Uuid::new_v4().simple());
        Self::administer(format!("CREATE DATABASE {name}")).await;
        Self(cluster().clone().database(&name))
    }

    /// Runs a statement from outside any test's database.
    pub async fn administer(statement: String) {
        cluster().connect().await.unwrap().execute(AssertSqlSafe(statement)).await.unwrap();
    }

    pub fn name(&self) -> &str {
        self.0.get_database().unwrap()
    }

    pub fn url(&self) -> String {
        let socket = self.0.get_socket().unwrap().display();
        format!("postgres:///{}?host={socket}&port=5432&user={}", self.name(), self.0.get_username())
    }

    pub async fn connect(&self) -> PgConnection {
        self.0.connect().await.unwrap()
    }
}
