//! The integration tests: over HTTP, with the real guest, and a real database for each test.

mod cli;
mod demo;
mod endpoint;
mod guest;
mod identity;
mod limits;
mod openapi;
mod programs;
mod results;
mod sandbox;
mod shapes;
mod store;
mod support;
mod teaching;
mod tenant_file;
mod wire;
