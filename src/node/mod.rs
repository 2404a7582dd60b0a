//! What the ROS 1 node and the ROS 2 node share: their life, start parameters, frames, clock and topics.

pub mod clock;
mod compressed;
mod error;
mod frames;
mod life;
pub mod log_thread;
mod parameters;
mod scanner;
pub mod topics;

pub use error::NodeError;
pub use frames::{FrameIds, Names};
pub use life::Life;
pub use parameters::{RATE_RULE, RATES, StartParameters, period_of, scope_name};
pub use scanner::open_scanner;
