#!/usr/bin/python3
"""Sets a picking cell up, and finds the top part in its bin. docs/picking-cell.md explains each step.

roslaunch slcam simulator.launch scene:=cell.yaml box_frame_id:=base_link
ROS_NAMESPACE=slcam samples/pick.py
"""

import queue
from typing import Any

import dynamic_reconfigure.client
import numpy
import rospy
import tf
from numpy.typing import NDArray
from sensor_msgs.msg import PointCloud2
from slcam import msg, srv
from tf.transformations import euler_matrix, quaternion_from_matrix, translation_matrix

Array = NDArray[numpy.float64]

BOARD = msg.Board(9, 6, 25)
BOARD_M, BIN_M = (0.55, 0.7, 0), (0.53, 0, 0)
# Roll, pitch and yaw from straight above the board.
TILTS_DEG = [(0, 0, 0), (20, 0, 15), (-20, 0, -20), (0, 20, 40), (0, -20, -35), (14, 14, 80), (-14, 14, -70)]
# The bin's inside in base_link, without its floor and its walls.
BOX_MM = {"point_o": (360, -140, 0), "point_a": (740, -140, 0), "point_b": (360, 140, 0)}
HEIGHTS_MM = 5, 145
# A face is a layer this thin, with at least so many points.
LAYER_M, MIN_POINTS = 0.002, 500


class Robot:
    """Stands in for a robot's driver, which would move the flange and publish its pose."""

    def __init__(self) -> None:
        self.broadcaster = tf.TransformBroadcaster()
        self.look_at(BIN_M)
        rospy.Timer(rospy.Duration(0.05), self.publish)

    def look_at(self, point_m: tuple[float, ...], tilt_deg: tuple[float, ...] = (0, 0, 0)) -> None:
        above = translation_matrix((0, 0, 1)) @ euler_matrix(numpy.pi, 0, 0)
        self.flange = translation_matrix(point_m) @ euler_matrix(*numpy.radians(tilt_deg)) @ above
        # A robot must come to rest before a capture.
        rospy.sleep(0.3)

    def publish(self, _: object) -> None:
        position, orientation = self.flange[:3, 3], quaternion_from_matrix(self.flange)
        self.broadcaster.sendTransform(position, orientation, rospy.Time.now(), "tool0", "base_link")


def call(name: str, kind: Any, **fields: Any) -> Any:
    return rospy.ServiceProxy(name, kind)(**fields)


def calibrate_hand_eye(robot: Robot) -> None:
    call("hand_eye/start", srv.HandEyeStart, board=BOARD, mount=srv.HandEyeStartRequest.MOUNT_ARM)
    for tilt_deg in TILTS_DEG:
        robot.look_at(BOARD_M, tilt_deg)
        call("hand_eye/add_capture_from_tf", srv.HandEyeAddCaptureFromTf)
    print(f"hand-eye fits to {call('hand_eye/solve', srv.HandEyeSolve).rms_mm:.2f} mm")
    call("hand_eye/publish", srv.HandEyePublish)


def tune() -> None:
    box = {
        f"{name}_{axis}": mm for name, point in BOX_MM.items() for axis, mm in zip("xyz", point, strict=False)
    }
    box |= {"extents_min": HEIGHTS_MM[0], "extents_max": HEIGHTS_MM[1], "enabled": True}
    changes = {f"region_of_interest_box_{name}": value for name, value in box.items()}
    dynamic_reconfigure.client.Client("settings").update_configuration(changes)
    assistant = "capture_assistant/suggest_settings"
    call(assistant, srv.CaptureAssistantSuggestSettings, max_capture_time=rospy.Duration(1))
    call("save_settings_to_file", srv.SaveSettingsToFile, file_path="bin_settings.yaml")


def capture(listener: tf.TransformListener) -> Array:
    """The points inside the bin, in base_link."""
    clouds: queue.Queue[PointCloud2] = queue.Queue()
    rospy.Subscriber("points/xyz", PointCloud2, clouds.put, buff_size=1 << 24)
    result = call("capture_with_result", srv.CaptureWithResult)
    if not result.success:
        raise SystemExit(result.message)
    while (cloud := clouds.get(timeout=30)).header.stamp != result.stamp:
        pass
    listener.waitForTransform("base_link", cloud.header.frame_id, result.stamp, rospy.Duration(5))
    # Each point is x, y, z and 1.
    points = numpy.frombuffer(cloud.data, "f4").reshape(-1, 4)
    in_base: Array = points[numpy.isfinite(points[:, 2])] @ listener.asMatrix("base_link", cloud.header).T
    return in_base[:, :3]


def top_face(points: Array) -> Array:
    """The middle of the highest level face. A few stray points above it do not count."""
    heights = numpy.sort(points[:, 2])[::-1]
    is_dense = heights[:-MIN_POINTS] - heights[MIN_POINTS:] < LAYER_M / 4
    if not is_dense.any():
        raise SystemExit("no part has a level face")
    face = points[abs(points[:, 2] - heights[is_dense.argmax() + MIN_POINTS]) < LAYER_M / 2]
    distances = numpy.linalg.norm(face - numpy.median(face, axis=0), axis=1)
    middle: Array = face[distances < 3 * numpy.median(distances)].mean(axis=0)
    return middle


def main() -> None:
    rospy.init_node("pick_sample", anonymous=True)
    rospy.wait_for_service("capture", timeout=60)
    robot, listener = Robot(), tf.TransformListener()
    calibrate_hand_eye(robot)
    robot.look_at(BIN_M)
    tune()
    print("pick at {:.4f}, {:.4f}, {:.4f} m in base_link".format(*top_face(capture(listener))))


if __name__ == "__main__":
    main()
