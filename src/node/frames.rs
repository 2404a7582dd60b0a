//! The names of a node and its TF frames.

use nalgebra::Isometry3;
use slcam_core::calibration::CameraPose;
use slcam_core::driver::{camera_frame_name, checked_frame_name, projector_frame_name};
use slcam_core::geometry::Calibration;

use super::{NodeError, StartParameters};

const ZIVID_FRAME: &str = "zivid_optical_frame";

/// Whose habits the node follows where it is told nothing else: in its name and its frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Names {
    /// `slcam`.
    Own,
    /// `zivid_camera`, as zivid-ros.
    ZividCamera,
}

impl Names {
    pub fn node(self) -> &'static str {
        match self {
            Self::Own => "slcam",
            Self::ZividCamera => "zivid_camera",
        }
    }
}

#[derive(Clone)]
pub struct FrameIds {
    pub camera: String,
    /// Empty if it is not to be published.
    pub projector: String,
    second_camera: String,
    /// The frame that the box of the region of interest is given in, unless the settings place the camera.
    pub region_box: Option<String>,
}

impl FrameIds {
    /// Unless they are given, they follow the namespace, so that two nodes do not share them.
    pub fn choose(
        parameters: &impl StartParameters,
        namespace: &str,
        node_name: &str,
        names: Names,
    ) -> Result<Self, NodeError> {
        let given = |name| {
            let Some(text) = parameters.text(name)? else { return Ok(None) };
            let frame = checked_frame_name(&text).ok_or_else(|| NodeError::Parameter {
                name: parameters.full_name(name),
                value: format!("{text:?}"),
                rule: "a frame's name, with no blank or control character".into(),
            })?;
            Ok::<_, NodeError>(Some(frame.to_owned()))
        };
        let place = if namespace == "/" { node_name } else { namespace };
        let given_camera = given("frame_id")?.filter(|frame| !frame.is_empty());
        let own_camera = given_camera.clone().unwrap_or_else(|| match place {
            "/zivid_camera" if names == Names::ZividCamera => ZIVID_FRAME.into(),
            place => camera_frame_name(place),
        });
        let projector = given("projector_frame_id")?.unwrap_or_else(|| projector_frame_name(&own_camera));
        let second_camera = format!("{}_second_optical_frame", own_camera.trim_end_matches("_optical_frame"));
        // zivid-ros's clients expect its frame in any namespace.
        let camera = match names {
            Names::Own => own_camera,
            Names::ZividCamera => given_camera.unwrap_or_else(|| ZIVID_FRAME.into()),
        };
        let region_box = given("box_frame_id")?.filter(|frame| !frame.is_empty());
        Ok(Self { camera, projector, second_camera, region_box })
    }

    /// The projector's and a second camera's frame below the camera's, and the camera's below the robot's: each a pose, its parent and its child.
    pub fn links<'a>(
        &'a self,
        calibration: &Calibration,
        camera: Option<&'a CameraPose>,
    ) -> Vec<(Isometry3<f64>, &'a str, &'a str)> {
        let mut links = Vec::new();
        if !self.projector.is_empty() && calibration.has_projector() {
            links.push((
                nalgebra::convert(calibration.projector_from_camera.inverse()),
                &*self.camera,
                &*self.projector,
            ));
        }
        if let Some((_, second_from_first)) = calibration.second_camera() {
            links.push((nalgebra::convert(second_from_first.inverse()), &*self.camera, &*self.second_camera));
        }
        links.extend(camera.map(|pose| (pose.parent_from_camera, &*pose.parent_frame, &*self.camera)));
        links
    }
}
