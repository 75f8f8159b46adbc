//! Asking a model, through any OpenAI-compatible chat endpoint.
//!
//! This is the only crate that opens a connection, and only the binary depends on it: no analysis
//! or server can call a model. What a model says is checked by `lacuna-author`.
//! It is internal to lacuna and has no stable API.

mod chat;
mod client;
mod endpoint;
mod model;
mod usage;

pub use chat::request_body;
pub use client::Ceilings;
pub use model::{Failure, Model};
pub use usage::estimate;
