//! The sample HR backend behind `errand demo`: a made-up company, held in memory, behind a REST API.
//!
//! It stands in for an operator's real system, so it checks permissions itself and knows nothing of Errand.
//! To add a function, describe it in `openapi.yaml`, route it in `api`, and give it a call in `tests/contract.rs`.

mod access;
mod api;
mod calendar;
mod company;
mod custom;
mod error;
mod filter;
mod generate;
mod model;
mod table;
#[cfg(test)]
mod tests;
mod text;

pub use api::router;
pub use company::Company;

/// The OpenAPI document of [`router`].
pub const OPENAPI: &str = include_str!("openapi.yaml");

/// The sample HR administrator.
pub const HR_ADMIN: &str = "w_0011";
/// The sample manager, who has ten direct reports.
pub const MANAGER: &str = "w_0012";
/// The sample employee, who reports to [`MANAGER`].
pub const EMPLOYEE: &str = "w_0013";

/// The worker id of whoever sent a request. The authentication layer inserts it as a request extension.
#[derive(Clone, Debug)]
pub struct Caller(pub String);
