//! The files that the program reads and writes.

mod command_line;
#[path = "../common/mod.rs"]
mod common;
mod images;
mod limits;
mod mistakes;
mod outputs;
mod overwriting;
mod rigs;
mod saves;
mod scenes;
mod settings;
mod stored;
mod variants;
