//! The ROS 1 node.

mod capture;
mod error;
mod identity;
mod master;
mod messages;
mod node;
mod parameters;
mod registrar;
mod rosout;
mod server;
mod setup;
mod status;
mod worker;

pub use node::run;
pub use setup::Setup;

#[allow(missing_docs, clippy::all, clippy::undocumented_unsafe_blocks, reason = "generated code")]
mod msg {
    rosrust::rosmsg_include!(
        diagnostic_msgs / DiagnosticArray,
        rosgraph_msgs / Log,
        sensor_msgs / CameraInfo,
        sensor_msgs / Image,
        sensor_msgs / PointCloud2,
        slcam / CameraInfoModelName,
        slcam / CameraInfoSerialNumber,
        slcam / IsConnected,
        std_srvs / Empty
    );
}
