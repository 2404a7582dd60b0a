//! The ROS 1 node: the wire, parameters and message conversion around a [`slcam_core::driver::Driver`].

mod diagnostics;
mod identity;
mod master;
mod messages;
mod node;
mod parameter_sync;
mod parameters;
mod publisher;
mod reconfigure;
mod registrar;
mod rosout;
mod server;
mod services;
mod setup;
mod source;
mod start;
mod subscriber_wait;
mod tf;

pub use node::run;
pub use reconfigure::{ENABLED, config_classes};
pub use setup::Setup;
pub use tf::static_publisher_command;

#[allow(missing_docs, clippy::all, clippy::undocumented_unsafe_blocks, reason = "generated code")]
mod msg {
    rosrust::rosmsg_include!(
        diagnostic_msgs / DiagnosticArray,
        dynamic_reconfigure / ConfigDescription,
        dynamic_reconfigure / Reconfigure,
        rosgraph_msgs / Clock,
        rosgraph_msgs / Log,
        sensor_msgs / CameraInfo,
        sensor_msgs / CompressedImage,
        sensor_msgs / Image,
        sensor_msgs / PointCloud2,
        slcam / CameraInfoModelName,
        slcam / CameraInfoSerialNumber,
        slcam / CaptureAndSave,
        slcam / CaptureAssistantSuggestSettings,
        slcam / CaptureStats,
        slcam / CaptureWithResult,
        slcam / CheckAccuracy,
        slcam / CorrectionAddCapture,
        slcam / CorrectionCompute,
        slcam / CorrectionRead,
        slcam / CorrectionStart,
        slcam / FindBoard,
        slcam / FindMarkers,
        slcam / HandEyeAddCapture,
        slcam / HandEyeAddCaptureFromTf,
        slcam / HandEyeDrop,
        slcam / HandEyeList,
        slcam / HandEyeLoad,
        slcam / HandEyePublish,
        slcam / HandEyeSetMount,
        slcam / HandEyeSolve,
        slcam / HandEyeStart,
        slcam / HandEyeStartWithMarkers,
        slcam / IsConnected,
        slcam / LoadSettings2DFromFile,
        slcam / LoadSettingsFromFile,
        slcam / ProjectionStart,
        slcam / ProjectionStatus,
        slcam / ProjectorPixels,
        slcam / SaveLastCapture,
        slcam / SaveSettingsToFile,
        std_srvs / Empty,
        tf2_msgs / TFMessage
    );
}
