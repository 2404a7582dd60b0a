//! Transforms: the rig's frames on /tf_static, the robot's from /tf, and poses as messages.

use std::sync::{LazyLock, Once};
use std::time::{Duration, SystemTime};

use nalgebra::{Isometry3, Point3};
use slcam_core::calibration::{CalibrationError, CameraPose, robot_pose};
use slcam_core::driver::TransformTree;
use slcam_core::geometry::Calibration;

use super::messages::header;
use super::msg::geometry_msgs::{Point, Pose, Quaternion, Transform, TransformStamped, Vector3};
use super::msg::tf2_msgs::TFMessage;
use super::server::{Delivery, Packet, Server};
use crate::node::FrameIds;

/// Publishes the projector's frame below the camera's, and the camera's below the robot's.
pub(super) fn publish(
    server: &Server,
    frames: &FrameIds,
    calibration: &Calibration,
    camera: Option<&CameraPose>,
) {
    let links = frames.links(calibration, camera).into_iter();
    let transforms: Vec<_> = links.map(|(pose, parent, child)| stamped(&pose, parent, child)).collect();
    if !transforms.is_empty() {
        server
            .advertise::<TFMessage>("/tf_static", Delivery::LATCHED)
            .publish(Packet::of(&TFMessage { transforms }));
    }
}

/// What other nodes publish. /tf is busy, so it is subscribed to only once this is first called.
pub(super) fn tree(server: &Server) -> &'static TransformTree {
    static TREE: LazyLock<TransformTree> = LazyLock::new(TransformTree::default);
    static SUBSCRIBED: Once = Once::new();
    SUBSCRIBED.call_once(|| {
        for (topic, is_static) in [("/tf", false), ("/tf_static", true)] {
            server.subscribe(topic, move |TFMessage { transforms }| {
                for TransformStamped { header, child_frame_id, transform } in transforms {
                    let Vector3 { x, y, z } = transform.translation;
                    if let Ok(pose) =
                        isometry(&Pose { position: Point { x, y, z }, orientation: transform.rotation })
                    {
                        TREE.add(
                            &header.frame_id,
                            &child_frame_id,
                            pose,
                            (!is_static).then(|| Duration::from_nanos(header.stamp.nanos() as u64)),
                        );
                    }
                }
            });
        }
    });
    &TREE
}

/// A shell command that publishes a camera's pose in its parent frame.
pub fn static_publisher_command(
    parent_from_camera: &Isometry3<f64>,
    parent_frame: &str,
    camera_frame: &str,
) -> String {
    let Isometry3 { translation, rotation } = parent_from_camera;
    let numbers = translation.vector.iter().chain(&rotation.coords).map(|number| format!("{number:.7}"));
    // Only a NUL cannot be quoted.
    let quoted = |name: &str| shlex::try_quote(&name.replace('\0', "")).unwrap_or_default().into_owned();
    let words: Vec<_> = numbers.chain([parent_frame, camera_frame].map(quoted)).collect();
    format!("rosrun tf2_ros static_transform_publisher {}", words.join(" "))
}

pub(super) fn stamped(
    parent_from_child: &Isometry3<f64>,
    parent_frame: &str,
    child_frame: &str,
) -> TransformStamped {
    let Pose { position: Point { x, y, z }, orientation } = pose(parent_from_child);
    TransformStamped {
        header: header(SystemTime::now(), parent_frame),
        child_frame_id: child_frame.into(),
        transform: Transform { translation: Vector3 { x, y, z }, rotation: orientation },
    }
}

pub(super) fn pose(Isometry3 { translation, rotation }: &Isometry3<f64>) -> Pose {
    Pose {
        position: point(translation.vector.into()),
        orientation: Quaternion { x: rotation.i, y: rotation.j, z: rotation.k, w: rotation.w },
    }
}

pub(super) fn point(point: Point3<f64>) -> Point {
    Point { x: point.x, y: point.y, z: point.z }
}

pub(super) fn isometry(Pose { position, orientation }: &Pose) -> Result<Isometry3<f64>, CalibrationError> {
    robot_pose(
        [position.x, position.y, position.z],
        [orientation.x, orientation.y, orientation.z, orientation.w],
    )
}
