//! The built-in programs, compiled outside the crate, where they can reach only its public API.
//!
//! There is nothing to run: `cargo check --test public_api` is the test.

#![allow(unused, reason = "nothing here loads the programs")]

use vigil360::*;

#[path = "../src/analysis/mod.rs"]
mod analysis;
