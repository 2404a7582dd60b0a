"""What the node publishes, and how it holds up."""

import pathlib
import queue
import re
import signal
import subprocess
import sys
import zlib

import numpy
import pytest
from diagnostic_msgs.msg import DiagnosticArray
from harness import ROOT, SLCAM, pixels, usage, wait_for
from peer import LATCHED, first
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import CameraInfo, Image, PointCloud2
from slcam_interfaces import srv
from slcam_interfaces.msg import CaptureStats
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage

IMAGES = {
    "color/image_color": "rgba8",
    "depth/image": "32FC1",
    "snr/image": "32FC1",
    "reasons/image": "mono8",
}
CLOUDS = {"points/xyz": "x y z", "points/xyzrgba": "x y z rgba", "normals/xyz": "normal_x normal_y normal_z"}
LISTENER = """
import rclpy
from sensor_msgs.msg import PointCloud2
rclpy.init()
node = rclpy.create_node("frozen")
node.create_subscription(PointCloud2, "points/xyz", lambda _: print("got one", flush=True), 10, raw=True)
try:
    rclpy.spin(node)
except KeyboardInterrupt:
    node.destroy_node()
"""


def test_every_topic_of_a_real_scan_decodes_and_the_cloud_is_the_command_lines(peer, stage):
    kinds = dict.fromkeys(IMAGES, Image) | dict.fromkeys(CLOUDS, PointCloud2)
    kinds |= {"capture_stats": CaptureStats, "depth/camera_info": CameraInfo, "acquisition_done": Header}
    inboxes = {topic: peer.subscribe(topic, kind) for topic, kind in kinds.items()}
    peer.start(file_camera_path=stage)
    wait_for(lambda: all(it.get_publisher_count() for it in peer.node.subscriptions), "discovery")
    result = peer.call("capture_with_result", srv.CaptureWithResult)
    got = {topic: receive() for topic, receive in inboxes.items()}

    header = got.pop("acquisition_done")
    assert (header.stamp, header.frame_id) == (result.stamp, f"{peer.ns[1:]}_optical_frame")
    assert all(it.header == header and (it.width, it.height) == (1920, 1200) for it in got.values())
    assert {topic: got[topic].encoding for topic in IMAGES} == IMAGES
    assert {topic: " ".join(it.name for it in got[topic].fields) for topic in CLOUDS} == CLOUDS

    subprocess.run([SLCAM, "decode", stage, "-o", peer.folder / "cloud.pcd"], check=True)
    is_same = (peer.folder / "cloud.pcd").read_bytes().endswith(got["points/xyzrgba"].data)
    assert is_same
    points = pixels(got["points/xyz"], "f4")[..., :3]
    assert numpy.array_equal(points, pixels(got["points/xyzrgba"], "f4")[..., :3], equal_nan=True)
    assert numpy.array_equal(points[..., 2:], pixels(got["depth/image"], "f4"), equal_nan=True)
    stats = got["capture_stats"]
    assert (stats.verdict, stats.valid_points) == (result.verdict, numpy.isfinite(points[..., 2]).sum())
    assert got["depth/camera_info"].k[0] == got["depth/camera_info"].p[0] > 1000


def test_large_clouds_all_arrive_with_flat_memory(peer, stage):
    # The stamp is in the first bytes, and the points are after them.
    clouds = peer.subscribe(
        "points/xyz", PointCloud2, lambda it: (it[:12], len(it), zlib.crc32(it[-999999:])), raw=True
    )
    profile = ROOT / "ros2/slcam/config/shared_memory.xml"
    peer.start(file_camera_path=stage, variables={"FASTRTPS_DEFAULT_PROFILES_FILE": str(profile)})
    assert any(it.stat().st_size > 128e6 for it in pathlib.Path("/dev/shm").glob("fast*"))
    got, memory_mb = [], []
    for _ in range(100):
        peer.call("capture")
        got.append(clouds())
        memory_mb.append(usage(peer.slcam).resident_mb)
    assert len({stamp for stamp, *_ in got}) == 100 and len({it[1:] for it in got}) == 1
    assert got[0][1] > 36.8e6
    assert max(memory_mb[50:]) < max(memory_mb[:50]) + 40


def test_a_frozen_subscriber_costs_a_healthy_one_no_cloud(peer, stage):
    clouds = peer.subscribe("points/xyz", PointCloud2, len, raw=True)
    frozen = peer.spawn(sys.executable, "-c", LISTENER, "--ros-args", "-r", f"__ns:={peer.ns}")
    peer.start(file_camera_path=stage)
    wait_for(lambda: peer.call("capture") and clouds() and "got one" in frozen.output(), "both subscribers")
    frozen.send(signal.SIGSTOP)
    for _ in range(12):
        peer.call("capture")
        assert clouds() > 36.8e6


def test_a_bad_capture_fails_and_publishes_no_cloud(peer, stage):
    subprocess.run(["cp", "-rL", "--no-preserve=mode", stage, peer.folder / "scan"], check=True)
    frames = sorted((peer.folder / "scan").glob("phase*.png"))
    frames[5].write_bytes(frames[2].read_bytes())
    clouds = peer.subscribe("points/xyz", PointCloud2)
    reasons = peer.subscribe("reasons/image", Image)
    peer.start(file_camera_path="scan")
    assert peer.refused("bad", "capture_with_result", srv.CaptureWithResult).verdict == "bad"
    assert reasons().encoding == "mono8"
    with pytest.raises(queue.Empty):
        clouds(1)


def test_late_joiners_get_tf_intrinsics_and_a_latched_cloud_stamped_by_the_simulated_clock(peer):
    peer.start(
        "-r",
        "points/xyz:=cloud",
        simulator="true",
        use_sim_time="true",
        use_latched_publisher_for_points_xyz="true",
    )
    clock = peer.node.create_publisher(Clock, "/clock", 1)
    tick = Clock()
    tick.clock.sec = 42

    def is_followed():
        clock.publish(tick)
        return peer.call("capture_with_result", srv.CaptureWithResult).stamp == tick.clock

    wait_for(is_followed, "the simulated time")
    assert peer.subscribe("cloud", PointCloud2, qos=LATCHED)().header.stamp == tick.clock
    assert peer.subscribe("camera_info", CameraInfo, qos=LATCHED)().distortion_model == "plumb_bob"
    [link] = peer.subscribe("/tf_static", TFMessage, qos=LATCHED)().transforms
    assert link.header.frame_id == f"{peer.ns[1:]}_optical_frame" and "projector" in link.child_frame_id
    assert 0.05 < abs(link.transform.translation.x) < 0.5
    diagnostics = first(
        peer.subscribe("/diagnostics", DiagnosticArray), lambda it: peer.ns[1:] in it.status[0].name
    )
    assert diagnostics.status[0].level == b"\0" and diagnostics.status[0].values


def test_the_python_sample_gets_a_cloud(peer):
    peer.start(simulator="true")
    sample = peer.spawn(ROOT / "ros2/slcam/samples/capture.py", "--ros-args", "-r", f"__ns:={peer.ns}")
    assert sample.exit_code() == 0 and re.search(r"median of 0\.[78]\d m", sample.output())
