//! The ROS 2 node: parameters and message conversion around a [`slcam_core::driver::Driver`], on the user's own rcl.

mod arguments;
mod geometry;
mod messages;
mod native;
mod parameters;
mod publisher;
mod rcl;
mod rosout;
mod saving;
mod services;
mod setup;
mod start;
mod tf;
mod types;
mod zivid;

pub use arguments::without_ros_arguments;
pub use setup::Setup;
pub use start::run;
