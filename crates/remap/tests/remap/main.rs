//! Tests of the public API.

mod any_table;
mod files;
mod lookups;
mod reference;
mod stored;
mod vocab;

/// Asserts that a call failed with exactly this message.
#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl std::error::Error>, message: &str) {
    assert_eq!(result.unwrap_err().to_string(), message);
}
