"""What roslaunch starts, as rospy, roscpp and ROS's tools see it."""

import pathlib
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy
import rosbag
import rospy
from harness import ROOT, handshake, pixels, read_block, real_scan, wait_for
from rosgraph_msgs.msg import Log
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField

TOPICS = {
    "points/xyz": PointCloud2,
    "points/xyzrgba": PointCloud2,
    "color/image_color": Image,
    "color/camera_info": CameraInfo,
    "depth/image": Image,
    "depth/camera_info": CameraInfo,
}


def launch(client, file, *arguments, cwd=None):
    launcher = client.graph.start("roslaunch", "slcam", file, f"ns:={client.ns}", *arguments, cwd=cwd)
    launcher.wait_for_output("is ready")
    return launcher


def test_replay_launch_publishes_the_documented_layout(client, wall):
    launch(client, "replay.launch", f"recording:={wall.name}", cwd=wall.parent)
    inboxes = [client.subscribe(topic, kind) for topic, kind in TOPICS.items()]
    before = rospy.Time.now()
    assert client.graph.run("rosservice", "call", f"{client.ns}/capture").returncode == 0
    after = rospy.Time.now()
    xyz, xyzrgba, colour, colour_info, depth, depth_info = messages = [inbox() for inbox in inboxes]

    assert before <= xyz.header.stamp <= after
    assert xyz.header.frame_id == f"{client.ns[1:]}_optical_frame"
    assert all(it.header == xyz.header and (it.width, it.height) == (1201, 900) for it in messages)
    position = [PointField(name, 4 * index, PointField.FLOAT32, 1) for index, name in enumerate("xyz")]
    assert xyz.fields == position
    assert xyzrgba.fields == [*position, PointField("rgba", 12, PointField.UINT32, 1)]
    for cloud in xyz, xyzrgba:
        assert (cloud.point_step, cloud.row_step, cloud.is_dense, cloud.is_bigendian) == (
            16,
            16 * 1201,
            False,
            False,
        )
        points = pixels(cloud, "f4")[..., :3]
        assert numpy.isnan(points[:, :100]).all()
        numpy.testing.assert_allclose(points[:, 100:, 2], 1, atol=1e-3)
        numpy.testing.assert_allclose(points[349, 800], [0.2, -0.1, 1], atol=1e-3)

    assert (pixels(xyz, "f4")[..., 3] == 1).all(), "pcl::PointXYZ has a fourth coordinate"
    assert (depth.encoding, depth.step, colour.encoding, colour.step) == ("32FC1", 4804, "rgba8", 4804)
    numpy.testing.assert_array_equal(pixels(depth, "f4")[..., 0], points[..., 2])
    assert pixels(colour, "u1")[0, [0, 500]].tolist() == [[20, 20, 20, 255], [120, 120, 120, 255]]
    assert colour_info == depth_info
    assert (depth_info.distortion_model, depth_info.D) == ("plumb_bob", (0,) * 5)
    assert depth_info.K == (1000, 0, 600, 0, 1010, 450, 0, 0, 1)
    assert depth_info.R == (1, 0, 0, 0, 1, 0, 0, 0, 1)
    assert depth_info.P == (1000, 0, 600, 0, 0, 1010, 450, 0, 0, 0, 1, 0)


def test_simulator_launch_gives_colour_in_each_message_s_byte_order(client):
    launch(client, "simulator.launch", "frame_id:=00123")
    cloud, image = (
        client.subscribe("points/xyzrgba", PointCloud2),
        client.subscribe("color/image_color", Image),
    )
    client.capture()
    cloud, rgba = cloud(), pixels(image(), "u1")
    assert cloud.header.frame_id == "00123"
    red, _, blue, _ = rgba[580, 340].astype(int)
    assert red > 2 * blue, "the red sphere"
    numpy.testing.assert_array_equal(pixels(cloud, "u1")[..., 12:], rgba[..., [2, 1, 0, 3]])


def test_the_real_stage_scan_is_published_within_600_mb(client):
    launch(client, "replay.launch", f"recording:={real_scan('stage')}").stop()  # Warms the kernel cache.
    client.start(f"_file_camera_path:={real_scan('stage')}")
    inboxes = [client.subscribe(topic, kind) for topic, kind in TOPICS.items()]
    for _ in range(10):
        client.capture()
        cloud, *_ = [inbox() for inbox in inboxes]
    assert 1_600_000 < numpy.isfinite(pixels(cloud, "f4")[..., 2]).sum() < 1_700_000
    status = pathlib.Path(f"/proc/{client.node.popen.pid}/status").read_text()
    assert int(status.split("VmHWM:")[1].split()[0]) * 1024 < 600e6


def test_headers_carry_the_standard_types_and_a_wrong_one_is_refused(client, replay):
    client.start(replay)
    for topic, kind in TOPICS.items():
        _, header = handshake(client.address, topic=f"{client.ns}/{topic}")
        assert (header["type"], header["md5sum"], header["latching"]) == (kind._type, kind._md5sum, "0")
    _, header = handshake(client.address, topic=f"{client.ns}/points/xyz", md5sum=Image._md5sum)
    assert "sensor_msgs/PointCloud2" in header["error"]
    assert "/nothing" in handshake(client.address, service="/nothing")[1]["error"]


def test_roscpp_receives_clouds_and_keeps_its_service_connection(client, replay, tmp_path):
    flags = subprocess.check_output(["pkg-config", "--cflags", "--libs", "roscpp"], text=True).split()
    subprocess.run(
        ["g++", ROOT / "tests/ros/roscpp_client.cpp", "-o", tmp_path / "client", *flags], check=True
    )
    client.start(replay)
    result = client.graph.run(tmp_path / "client", f"__ns:={client.ns}")
    assert result.stdout == "1201x900 z=1.00\n" * 3, result.stderr


def test_a_caller_s_new_subscription_is_waited_for_but_only_once_in_vain(client, replay):
    client.start(replay)
    topic = f"{client.ns}/depth/camera_info"
    client.graph.ask("registerSubscriber", topic, "*", rospy.get_node_uri())
    with ThreadPoolExecutor() as pool:
        call = pool.submit(client.capture)
        time.sleep(0.5)
        late, _ = handshake(client.address, topic=topic, callerid="/test")
        call.result()
    assert CameraInfo().deserialize(read_block(late)).width == 1201
    late.close()

    wait_for(lambda: not client.subscribers("depth/camera_info"), "the hang-up")
    for _ in range(3):
        client.capture()
    assert client.node.output().count("does not connect") == 1
    client.graph.ask("unregisterSubscriber", topic, rospy.get_node_uri())


def test_a_latched_topic_serves_late_subscribers_and_tells_rosbag(client, replay, tmp_path):
    client.start(replay, "_use_latched_publisher_for_depth_image:=true")
    client.capture()
    bag_path = tmp_path / "late.bag"
    topics = [f"{client.ns}/depth/image", f"{client.ns}/depth/camera_info"]
    assert client.graph.run("rosbag", "record", "-l", "1", "-O", bag_path, *topics).returncode == 0
    with rosbag.Bag(bag_path) as bag:
        recorded = list(bag.read_messages(return_connection_header=True))
    assert {it.topic for it in recorded} == set(topics)
    assert all(it.connection_header["latching"] == b"1" and it.message.width == 1201 for it in recorded)


def test_rosnode_info_lists_offers_and_connections(client, replay):
    client.start(replay)
    client.subscribe("depth/image", Image)
    info = client.graph.run("rosnode", "info", client.node_name)
    assert (info.returncode, info.stderr) == (0, "")
    connection = f"topic: {client.ns}/depth/image\n    * to: /test\n    * direction: outbound"
    for text in (f"Pid: {client.node.popen.pid}", f"* {client.ns}/capture", connection):
        assert text in info.stdout
    client.subscriptions.pop().unregister()
    wait_for(lambda: not client.subscribers("depth/image"), "the node to notice the hang-up")


def test_the_log_reaches_rosout(client, replay):
    lines = []
    client.subscriptions.append(rospy.Subscriber("/rosout", Log, lines.append))
    client.start(replay)
    ready = wait_for(
        lambda: [it for it in lines if it.name == client.node_name and "is ready" in it.msg], "the line"
    )
    assert ready[0].level == Log.INFO
