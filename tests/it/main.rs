//! The integration tests: over HTTP, with the real guest, and a real database for each test.

mod cli;
mod credentials;
mod demo;
mod describe;
mod egress;
mod endpoint;
mod failures;
mod guest;
mod identity;
mod limits;
mod mcp_sources;
mod openapi;
mod policy;
mod policy_model;
mod programs;
mod refresh;
mod results;
mod sandbox;
mod shapes;
mod store;
mod support;
mod teaching;
mod tenant_file;
mod wire;
