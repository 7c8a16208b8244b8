//! The integration tests: over HTTP, with the real guest, and a real database for each test.

mod cli;
mod demo;
mod endpoint;
mod guest;
mod identity;
mod sandbox;
mod store;
mod support;
mod tenant_file;
