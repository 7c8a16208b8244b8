//! Code Mode for agents. The model writes one JavaScript program, which runs in a fresh Wasm sandbox and can call only
//! the functions that you give it: Rust functions, MCP servers and OpenAPI documents.
//!
//! ```
//! use errand::{Errand, Function, Source};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Pair {
//!     a: i64,
//!     b: i64,
//! }
//!
//! # #[tokio::main]
//! # async fn main() -> Result<(), errand::Error> {
//! let add = Function::read("add", "Adds two integers", async |Pair { a, b }| a.checked_add(b).ok_or("too large"));
//! let errand = Errand::builder().source("math", Source::functions([add])).build().await?;
//!
//! // Give the model `errand.tools()`, and pass each of its tool calls to `errand.call`.
//! let output = errand.run("return await codemode.math.add({ a: 1, b: 2 })").await;
//! assert_eq!(output.text, "3");
//! # Ok(())
//! # }
//! ```
//!
//! | Feature | Adds |
//! | --- | --- |
//! | `cli` (default) | The `errand` command, with its server, Postgres, console and evals. Turn it off in a library |
//! | `rig` | `Errand::rig_tools`, for a Rig agent |

#![forbid(unsafe_code)]
// What only the command uses is checked in the build that has it.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod auth;
mod capacity;
mod catalog;
mod clock;
mod describe;
mod document;
mod egress;
mod intl;
#[warn(missing_docs)]
mod library;
mod limits;
mod local;
mod pattern;
mod policy;
mod principal;
mod run;
mod sandbox;
mod source;
mod telemetry;
mod tenant;
mod text;
mod tools;

#[cfg(feature = "cli")]
mod accounts;
#[cfg(feature = "cli")]
mod admin;
#[cfg(feature = "cli")]
mod audit;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cli")]
mod console;
#[cfg(feature = "cli")]
mod demo;
#[cfg(feature = "cli")]
mod evals;
#[cfg(feature = "cli")]
mod ledger;
#[cfg(feature = "cli")]
mod mcp;
#[cfg(feature = "cli")]
mod oauth;
#[cfg(feature = "cli")]
mod ops;
#[cfg(feature = "cli")]
mod pages;
#[cfg(feature = "cli")]
mod registry;
#[cfg(feature = "cli")]
mod server;
#[cfg(feature = "cli")]
mod store;

pub use library::{Builder, Errand, Error, Function, Output, Source, Tool};

/// For the binary and the tests. Any release may change it.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod internal {
    pub use crate::{
        auth::{Signer, challenge_of},
        cli::main,
        clock::Clock,
        console::tenant_routes,
        demo::{
            hr::{EMPLOYEE, MANAGER},
            install as install_demo,
        },
        document::{Repeats, parse},
        egress::{Egress, Error as EgressError, Reach, Resolver, read_up_to, system_resolver},
        limits::Limits,
        server::{App, Server, Settings},
        source::{Environment, SourceSpec, load::import},
        store::{MasterKey, local::LocalPostgres},
        tenant::{TenantFile, TenantId},
        text::{random_token, sha256_hex},
    };
}

/// For serde's `skip_serializing_if`.
fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// The same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { cases, rng_seed, failure_persistence: None, ..Default::default() }
}
