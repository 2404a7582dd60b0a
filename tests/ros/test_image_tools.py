"""Rectified and compressed images, as ROS's usual tools read them."""

import pathlib
import queue
import struct

import cv2
import numpy
import pytest
import rospy
from harness import PATIENCE_S, pixels, wait_for
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from std_srvs.srv import Empty

# Debian has the nodelets' manifest only among the headers, which bring all of OpenCV's.
MANIFEST = """<library path="lib/libdepth_image_proc">
  <class name="depth_image_proc/point_cloud_xyz" type="depth_image_proc::PointCloudXyzNodelet"
         base_class_type="nodelet::Nodelet"/>
</library>"""
PACKAGE = """<package format="2">
  <name>depth_image_proc</name><version>1.0.0</version><description>Debian's library</description>
  <maintainer email="a@b.invalid">a</maintainer><license>BSD</license><depend>nodelet</depend>
  <export><nodelet plugin="${prefix}/nodelets.xml"/></export>
</package>"""


@pytest.fixture(scope="module")
def simulator(shared_client):
    return shared_client("_simulator:=true")


def raw_places(info):
    """Where each rectified pixel lies in the raw image, according to OpenCV."""
    matrix, projection = numpy.reshape(info.K, (3, 3)), numpy.reshape(info.P, (3, 4))[:, :3]
    size = info.width, info.height
    return cv2.initUndistortRectifyMap(matrix, numpy.array(info.D), None, projection, size, cv2.CV_32FC1)


def test_depth_image_proc_rebuilds_the_cloud_and_no_point_lies_between_surfaces(simulator, tmp_path):
    package = tmp_path / "depth_image_proc"
    (package / "lib").mkdir(parents=True)
    (package / "package.xml").write_text(PACKAGE)
    (package / "nodelets.xml").write_text(MANIFEST)
    library = next(pathlib.Path("/usr/lib").glob("*/libdepth_image_proc.so.*"))
    (package / "lib/libdepth_image_proc.so").symlink_to(library)
    nodelet = "/usr/lib/nodelet/nodelet", "standalone", "depth_image_proc/point_cloud_xyz"
    names = f"__ns:={simulator.ns}", "image_rect:=depth/image_rect", "points:=rebuilt"
    tool = simulator.graph.start(*nodelet, *names, ROS_PACKAGE_PATH=str(tmp_path))
    inbox = queue.Queue()
    subscription = rospy.Subscriber(f"{simulator.ns}/rebuilt", PointCloud2, inbox.put, buff_size=1 << 24)
    clouds, infos = (
        simulator.subscribe("points/xyz", PointCloud2),
        simulator.subscribe("camera_info", CameraInfo),
    )

    def is_listening():
        assert tool.popen.poll() is None, tool.output()
        return all(simulator.subscribers(f"depth/{name}") for name in ("image_rect", "camera_info"))

    wait_for(is_listening, "the nodelet")
    simulator.capture()
    ours, rebuilt = (pixels(it, "f4")[..., :3] for it in (clouds(), inbox.get(timeout=PATIENCE_S)))
    subscription.unregister()
    tool.stop()

    x, y = raw_places(infos())
    errors_m = numpy.linalg.norm(rebuilt - cv2.remap(ours, x, y, cv2.INTER_LINEAR), axis=2)
    print(f"{1e3 * numpy.nanmedian(errors_m):.4f} mm")
    assert numpy.nanmedian(errors_m) < 1e-4
    assert numpy.isfinite(rebuilt[..., 2]).sum() > 0.95 * numpy.isfinite(ours[..., 2]).sum()
    corners = [(numpy.floor(x) + right, numpy.floor(y) + down) for right in (0, 1) for down in (0, 1)]
    around_m = numpy.array([cv2.remap(ours[..., 2], *corner, cv2.INTER_NEAREST) for corner in corners])
    at_edge = (around_m.max(axis=0) - around_m.min(axis=0) > 0.01) & numpy.isfinite(rebuilt[..., 2])
    assert at_edge.sum() > 100 and (abs(around_m - rebuilt[..., 2]).min(axis=0)[at_edge] < 1e-3).all()


def test_rectified_colour_is_opencv_s_also_in_a_2d_capture(simulator):
    simulator.hang_up()
    infos = simulator.subscribe("color/camera_info", CameraInfo)
    images = [simulator.subscribe(f"color/image_{name}", Image) for name in ("color", "rect_color")]
    for capture in simulator.capture, simulator.service("capture_2d", Empty):
        capture()
        raw, rectified = (pixels(receive(), "u1") for receive in images)
        expected = cv2.remap(raw, *raw_places(infos()), cv2.INTER_LINEAR)
        assert abs(rectified.astype(int) - expected).max() <= 5 < abs(rectified.astype(int) - raw).max()


def test_compressed_images_decode_by_the_rules_of_image_transport_s_plugins(simulator):
    simulator.hang_up()
    jpegs = simulator.subscribe("color/image_color/compressed", CompressedImage)
    pngs = simulator.subscribe("depth/image_rect/compressedDepth", CompressedImage)
    simulator.capture()
    assert jpegs().header == pngs().header, "neither needs a subscriber to its raw image"
    colours, depths = (
        simulator.subscribe("color/image_color", Image),
        simulator.subscribe("depth/image_rect", Image),
    )
    simulator.capture()

    jpeg, png = jpegs(), pngs()
    assert (jpeg.format, png.format) == ("rgba8; jpeg compressed bgr8", "32FC1; compressedDepth png")
    bgr = cv2.imdecode(numpy.frombuffer(jpeg.data, "u1"), cv2.IMREAD_COLOR)
    assert abs(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGBA).astype(int) - pixels(colours(), "u1")).mean() < 2
    kind, a, b = struct.unpack("<iff", png.data[:12])
    levels = cv2.imdecode(numpy.frombuffer(png.data[12:], "u1"), cv2.IMREAD_UNCHANGED).astype("f4")
    decoded_m = numpy.where(levels > 0, numpy.float32(a) / (levels - numpy.float32(b)), numpy.nan)
    assert kind == 0 and numpy.allclose(decoded_m, pixels(depths(), "f4")[..., 0], 0, 2e-5, equal_nan=True)
