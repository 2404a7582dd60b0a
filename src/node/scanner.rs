//! Opens a node's scanner.

use std::sync::Arc;
use std::time::Duration;

use slcam_core::Error;
use slcam_core::cloud::Output;
use slcam_core::decoder::check_outputs;
use slcam_core::driver::{self, DriverOptions, Periods, Source, TransformTree};
use slcam_core::scanner::Scanner;

use super::clock::ros_time;
use super::{FrameIds, NodeError};

/// How long after a capture's frames the robot's pose may arrive.
const TF_PATIENCE: Duration = Duration::from_secs(2);

/// `tf` subscribes to the robot's transforms, and is called only if they are needed.
pub fn open_scanner(
    source: &Source,
    options: &DriverOptions,
    frames: &FrameIds,
    tf: impl FnOnce() -> &'static TransformTree,
) -> Result<Scanner, NodeError> {
    let camera = source.open()?;
    if let Err(error) = check_outputs(camera.rig_info(), &[Output::Points]) {
        // A real rig is aimed and focused before it can be calibrated.
        if matches!(source, Source::Recording(_)) && options.periods == Periods::default() {
            return Err(Error::from(error).into());
        }
        log::warn!("this node can give only 2D images and recordings: {error}");
    }
    let mut scanner = driver::open_scanner(camera, &options.compute)?;
    if let Some(box_frame) = frames.region_box.clone() {
        let (tree, camera_frame) = (tf(), frames.camera.clone());
        scanner.follow_camera_pose(Arc::new(move |stamp| {
            tree.pose_at(&box_frame, &camera_frame, ros_time(stamp), TF_PATIENCE)
                .map_err(|error| error.to_string())
        }));
    }
    Ok(scanner)
}
