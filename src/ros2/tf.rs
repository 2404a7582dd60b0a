//! Transforms: the rig's frames for /tf_static, and the robot's from /tf.

use std::sync::{LazyLock, Once};
use std::time::SystemTime;

use nalgebra::Isometry3;
use slcam_core::calibration::CameraPose;
use slcam_core::driver::TransformTree;
use slcam_core::geometry::Calibration;

use super::messages::header;
use super::rcl::{Node, Qos};
use super::types::geometry_msgs::TransformStamped;
use super::types::tf2_msgs::TFMessage;
use crate::node::FrameIds;

pub(super) fn rig_message(
    frames: &FrameIds,
    calibration: &Calibration,
    camera: Option<&CameraPose>,
) -> TFMessage {
    let links = frames.links(calibration, camera).into_iter();
    TFMessage { transforms: links.map(|(pose, parent, child)| stamped(pose, parent, child)).collect() }
}

pub(super) fn stamped(
    parent_from_child: Isometry3<f64>,
    parent_frame: &str,
    child_frame: &str,
) -> TransformStamped {
    let header = header(SystemTime::now(), parent_frame);
    TransformStamped { header, child_frame_id: child_frame.into(), transform: parent_from_child.into() }
}

/// What other nodes publish. /tf is busy, so it is subscribed to only once this is first called.
pub(super) fn tree(node: &Node) -> &'static TransformTree {
    static TREE: LazyLock<TransformTree> = LazyLock::new(TransformTree::default);
    static SUBSCRIBED: Once = Once::new();
    SUBSCRIBED.call_once(|| {
        for (topic, is_static) in [("/tf", false), ("/tf_static", true)] {
            let receive = move |TFMessage { transforms }| {
                for TransformStamped { header, child_frame_id, transform } in transforms {
                    if let Ok(pose) = transform.into_isometry() {
                        TREE.add(
                            &header.frame_id,
                            &child_frame_id,
                            pose,
                            (!is_static).then(|| header.stamp.into()),
                        );
                    }
                }
            };
            let qos = Qos { depth: 100, is_reliable: true, is_transient_local: is_static };
            if let Err(error) = node.subscribe(topic, qos, receive) {
                log::error!("{topic} cannot be read: {error}");
            }
        }
    });
    &TREE
}
