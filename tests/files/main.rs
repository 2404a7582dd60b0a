//! The files that the program reads and writes.

#[path = "../common/mod.rs"]
mod common;
mod mistakes;
mod outputs;
mod rigs;
mod variants;
