"""A simulated rig on a robot: its region in a TF frame, its streams, and what it saves."""

import struct
import subprocess

import numpy
from geometry_msgs.msg import TransformStamped
from harness import SLCAM, pixels, wait_for
from peer import LATCHED
from sensor_msgs.msg import CompressedImage, Image, PointCloud2
from slcam_interfaces import srv
from tf2_msgs.msg import TFMessage

SCENE = """
format: 1
camera: {width: 320, height: 200, pixel_um: 10, focal_mm: 5, distortion: [-0.1, 0, 0, 0, 0]}
projector: {width: 1280, height: 800, throw_ratio: 1.2, offset_m: [0.15, 0, 0]}
distance_m: 0.8
camera_pose: {frame: tool0}
objects: [{kind: plane}, {kind: box, size_m: [0.1, 0.1, 0.1], position_m: [0, 0, 0.05]}]
"""
BOX = {"point_o": [-60.0, -60.0, 0.0], "point_a": [60.0, -60.0, 0.0], "point_b": [-60.0, 60.0, 0.0]}


def link(parent, child, height_m=0.0):
    stamped = TransformStamped(child_frame_id=child)
    stamped.header.frame_id, stamped.transform.translation.z = parent, height_m
    return stamped


def test_the_camera_and_its_region_follow_tf_and_the_saved_capture_needs_no_robot(peer):
    (peer.folder / "scene.yaml").write_text(SCENE)
    peer.start(scene="scene.yaml", box_frame_id="base_link", frame_id="eye")
    for name, value in (BOX | {"extents": [90.0, 110.0], "enabled": True}).items():
        assert peer.set(f"settings.region_of_interest.box.{name}", value).successful
    flange, moving = link("base_link", "tool0", 0.8), peer.node.create_publisher(TFMessage, "/tf", 10)
    flange.transform.rotation.x, flange.transform.rotation.w = 1.0, 0.0

    def publish():
        flange.header.stamp = peer.node.get_clock().now().to_msg()
        moving.publish(TFMessage(transforms=[flange]))

    peer.node.create_timer(0.05, publish)
    clouds = peer.subscribe("points/xyzrgba", PointCloud2)
    wait_for(moving.get_subscription_count, "discovery")
    peer.refused('"eye" in "base_link"', "capture")
    peer.refused("no capture to save", "save_last_capture", srv.SaveLastCapture, file_path="last/")

    peer.node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(
        TFMessage(transforms=[link("tool0", "eye")])
    )
    for height_m in 0.8, 0.9:
        flange.transform.translation.z = height_m
        now = peer.node.get_clock().now().nanoseconds
        wait_for(lambda now=now: flange.header.stamp.sec > now / 1e9, "the robot to rest")
        peer.call("capture")
        z = pixels(cloud := clouds(), "f4")[..., 2]
        assert numpy.isfinite(z).sum() > 3000 and abs(numpy.nanmedian(z) - (height_m - 0.1)) < 1e-3
        assert numpy.nanmax(z) < height_m - 0.089
    peer.call("save_last_capture", srv.SaveLastCapture, file_path="last/")
    subprocess.run([SLCAM, "decode", "last", "-o", "again.pcd"], cwd=peer.folder, check=True)
    is_same = (peer.folder / "again.pcd").read_bytes().endswith(cloud.data)
    assert is_same
    peer.call("save_settings_to_file", srv.SaveSettingsToFile, file_path="tuned.yaml")
    subprocess.run(
        [SLCAM, "decode", "last", "--settings", "tuned.yaml", "-o", "tuned.pcd"], cwd=peer.folder, check=True
    )
    is_same = (peer.folder / "tuned.pcd").read_bytes().endswith(cloud.data)
    assert is_same
    peer.call("load_settings_from_file", srv.LoadSettingsFromFile, file_path="tuned.yaml")
    assert peer.get("settings.region_of_interest.box.enabled")


def test_the_rate_changes_while_running_and_a_stream_s_last_capture_is_saved(peer):
    peer.start(simulator="true")
    pngs = peer.subscribe("depth/image/compressedDepth", CompressedImage)
    rectified = peer.subscribe("depth/image_rect", Image, lambda it: it.encoding)
    assert not peer.set("rate_hz", -1.0).successful and peer.set("rate_hz", 10.0).successful
    got = [pngs() for _ in range(3)]
    assert rectified() == "32FC1" and struct.unpack("<i8x4s", got[0].data[:16]) == (0, b"\x89PNG")
    assert peer.set("rate_hz", 0.0).successful
    peer.call("save_last_capture", srv.SaveLastCapture, file_path="last/")
    text = (peer.folder / "last/recording.yaml").read_text()
    while f"nanosec: {got[-1].header.stamp.nanosec}\n" not in text:
        got.append(pngs(5))
    subprocess.run([SLCAM, "decode", "last", "--depth", "z.npy"], cwd=peer.folder, check=True)
    assert numpy.isfinite(numpy.load(peer.folder / "z.npy")).mean() > 0.8

    jpegs = peer.subscribe("color/image_rect_color/compressed", CompressedImage)
    assert peer.set("rate_2d_hz", 10.0).successful
    assert all(bytes(jpegs().data[:2]) == b"\xff\xd8" for _ in range(3))
