"""The services and topics of zivid-ros, through that driver's own types, and those beyond it."""

import os
import signal

import numpy
import pytest
import rospy
import slcam.srv
from harness import SLCAM, handshake, pixels, read_block, wait_for
from sensor_msgs.msg import CameraInfo, Image, PointCloud2, PointField
from slcam.msg import CaptureStats
from std_msgs.msg import Header
from tf2_msgs.msg import TFMessage
from zivid_camera import srv

# As genmsg computes them from zivid-ros 2.5's definitions.
EMPTY, FILE_PATH = "d41d8cd98f00b204e9800998ecf8427e", "a1f82596372c52a517e1fe32d1e998e8"
SERVICES = {
    "capture": ("Capture", EMPTY),
    "capture_2d": ("Capture2D", EMPTY),
    "capture_and_save": ("CaptureAndSave", FILE_PATH),
    "load_settings_from_file": ("LoadSettingsFromFile", FILE_PATH),
    "load_settings_2d_from_file": ("LoadSettings2DFromFile", FILE_PATH),
    "capture_assistant/suggest_settings": (
        "CaptureAssistantSuggestSettings",
        "ebd4a8f6f5ec30119887df9b57b496a1",
    ),
    "camera_info/model_name": ("CameraInfoModelName", "ea31c8eab6fc401383cf528a7c0984ba"),
    "camera_info/serial_number": ("CameraInfoSerialNumber", "fb68edee72c8891f2105e89acba723ea"),
    "is_connected": ("IsConnected", "c213027b88ed2c095ceb54241ea5cf32"),
}


def header_of(message):
    return message.header


def test_the_node_and_both_packages_have_each_md5sum(node):
    for service, (name, md5sum) in SERVICES.items():
        served = handshake(node.address, service=f"{node.ns}/{service}", probe="1")[1]["md5sum"]
        assert served == getattr(srv, name)._md5sum == getattr(slcam.srv, name)._md5sum == md5sum, service
        assert getattr(srv, name)._type == f"zivid_camera/{name}"
    assert node.service("is_connected", srv.IsConnected)().is_connected
    assert node.service("camera_info/model_name", srv.CameraInfoModelName)().model_name == "Recording"


def test_snr_normals_and_stats_share_the_header_that_the_reply_names(node):
    topics = {"snr/image": Image, "snr/camera_info": CameraInfo, "normals/xyz": PointCloud2}
    topics |= {"capture_stats": CaptureStats, "depth/image": Image}
    inboxes = [node.subscribe(topic, kind) for topic, kind in topics.items()]
    done = node.subscribe("acquisition_done", Header)
    capture = node.service("capture_with_result", slcam.srv.CaptureWithResult)
    result, header = capture(), done()
    snr, _, normals, stats, depth = messages = [inbox() for inbox in inboxes]
    assert (result.success, result.message, result.stamp) == (True, "", header.stamp)
    assert all(it.header == header and (it.width, it.height) == (1201, 900) for it in messages)

    assert snr.encoding == "32FC1" and (pixels(snr, "f4")[:, 100:] > 7).all()
    assert normals.fields == [
        PointField(f"normal_{it}", 4 * n, PointField.FLOAT32, 1) for n, it in enumerate("xyz")
    ]
    assert (normals.point_step, normals.row_step) == (12, 12 * 1201)
    numpy.testing.assert_allclose(pixels(normals, "f4")[10:-10, 110:-10].mean((0, 1)), [0, 0, -1], atol=0.01)
    assert stats.valid_points == numpy.isfinite(pixels(depth, "f4")).sum() and stats.decode_ms > 0

    node.set("settings/acquisition_0", enabled=False)
    result = capture()
    assert (result.success, result.stamp) == (False, rospy.Time()) and "no acquisition" in result.message


def test_a_2d_capture_publishes_colour_alone(node):
    colour, info = node.subscribe("color/image_color", Image), node.subscribe("color/camera_info", CameraInfo)
    depth = node.subscribe("depth/camera_info", CameraInfo, header_of)
    node.service("capture_2d", srv.Capture2D)()
    node.capture()
    picture = colour()
    assert pixels(picture, "u1")[0, 500].tolist() == [120, 120, 120, 255] and info().header == picture.header
    assert depth() == colour().header


def test_the_projector_s_frame_is_on_tf(node):
    stream, header = handshake(node.address, topic="/tf_static", md5sum=TFMessage._md5sum)
    assert header["latching"] == "1"
    stream.close()
    (frame,) = rospy.wait_for_message("/tf_static", TFMessage).transforms
    assert (frame.header.frame_id, frame.child_frame_id) == (
        f"{node.ns[1:]}_optical_frame",
        f"{node.ns[1:]}_projector_optical_frame",
    )
    assert (frame.transform.translation.x, frame.transform.rotation.w) == pytest.approx((0.1, 1))


def test_each_kind_of_file_holds_the_published_cloud_and_may_be_saved_again(node, tmp_path):
    save, clouds = (
        node.service("capture_and_save", srv.CaptureAndSave),
        node.subscribe("points/xyzrgba", PointCloud2),
    )
    (tmp_path / "frame.zdf").write_text("an earlier file")
    for name in "a.pcd", "a.PLY", "frame.zdf", "frame.zdf", "scan/":
        save(f"{tmp_path}/{name}")
        cloud = clouds()
    assert sorted(os.listdir(tmp_path)) == ["a.PLY", "a.pcd", "frame.zdf", "scan"]
    assert (tmp_path / "a.pcd").read_bytes().endswith(cloud.data)
    assert (tmp_path / "a.PLY").read_bytes().startswith(b"ply\n")
    assert node.graph.run(SLCAM, "decode", tmp_path / "frame.zdf", "-o", tmp_path / "b.pcd").returncode == 0
    assert (tmp_path / "b.pcd").read_bytes() == (tmp_path / "a.pcd").read_bytes()

    (tmp_path / "frame.zdf/notes.txt").write_text("mine")
    before = sorted(tmp_path.rglob("*"))
    for name, words in [
        ("frame.zdf", "notes.txt"),
        ("scan/", "not empty"),
        ("frame", "ends in .ply"),
        ("frame.png", "ends in .ply"),
        ("absent/a.ply", "absent/a.ply"),
    ]:
        with pytest.raises(rospy.ServiceException, match=words):
            save(f"{tmp_path}/{name}")
    with pytest.raises(rospy.ServiceException, match="ends in .ply"):
        save("")
    assert sorted(tmp_path.rglob("*")) == before
    node.capture()
    assert clouds().header.seq == cloud.header.seq + 1, "a refused call captures nothing"


def test_the_save_directory_confines_saving(shared_client, replay, tmp_path):
    inside, outside = tmp_path / "clouds", tmp_path / "clouds-2"
    for folder in inside / "today", outside:
        folder.mkdir(parents=True)
    (inside / "door").symlink_to(outside)
    (inside / "link.ply").symlink_to(outside / "a.ply")
    client = shared_client(replay, f"_save_directory:={inside}")
    save = client.service("capture_and_save", srv.CaptureAndSave)
    for path in (
        "../clouds-2/a.ply",
        f"{outside}/a.ply",
        "door/a.zdf",
        "door/../a.ply",
        "link.ply",
        "door/",
        "../",
    ):
        with pytest.raises(rospy.ServiceException, match="file_path is"):
            save(path)
    assert os.listdir(outside) == [] and sorted(os.listdir(tmp_path)) == ["clouds", "clouds-2"]
    save("today/../a.ply")
    assert (inside / "a.ply").is_file()


def test_by_default_only_the_launch_s_folder_and_the_temporary_one_are_saved_in(
    shared_client, replay, tmp_path
):
    launched, temporary, other = folders = [tmp_path / name for name in ("launched", "temporary", "other")]
    for folder in folders:
        folder.mkdir()
    (other / "mine.ply").write_text("mine")
    client = shared_client(replay, f"_working_directory:={launched}", TMPDIR=str(temporary))
    save = client.service("capture_and_save", srv.CaptureAndSave)
    with pytest.raises(rospy.ServiceException, match="save_directory"):
        save(f"{other}/mine.ply")
    save("a.ply")
    save(f"{temporary}/b.ply")
    assert (launched / "a.ply").exists() and (temporary / "b.ply").exists()
    assert (other / "mine.ply").read_text() == "mine"


def test_the_assistant_checks_its_request_and_replaces_the_acquisitions(node):
    suggest = node.service("capture_assistant/suggest_settings", srv.CaptureAssistantSuggestSettings)
    node.set("settings/acquisition_7", enabled=True)
    node.set(processing_color_gamma=0.5)
    for seconds, light, words in (
        (0.199, 0, "0.2 to 10"),
        (10.001, 0, "0.2 to 10"),
        (-1, 0, "-1 s"),
        (1, 3, "is 3"),
    ):
        with pytest.raises(rospy.ServiceException, match=words):
            suggest(rospy.Duration(seconds), light)
    assert node.values("settings/acquisition_7")["enabled"]
    suggest(rospy.Duration(0.2), srv.CaptureAssistantSuggestSettingsRequest.AMBIENT_LIGHT_FREQUENCY_50HZ)
    values = node.values()
    assert [values[f"acquisition_{n}"]["enabled"] for n in range(10)] == [True] + [False] * 9
    assert (values["acquisition_0"]["exposure_time"] % 10_000, values["processing_color_gamma"]) == (0, 0.5)
    node.capture()


def test_continuous_capture_takes_jobs_and_settings_and_outlasts_a_failure(shared_client, replay):
    client = shared_client(replay, "_rate_hz:=5")
    infos = client.subscribe("depth/camera_info", CameraInfo)
    first, *_, last = [infos().header for _ in range(6)]
    assert (first.seq, last.seq) == (0, 5), "nothing is captured until someone listens"
    assert (last.stamp - first.stamp).to_sec() > 0.45, "it keeps to its rate, however fast it could be"

    stamp = client.service("capture_with_result", slcam.srv.CaptureWithResult)().stamp
    wait_for(lambda: infos().header.stamp == stamp, "the capture that was asked for")
    client.set("settings/acquisition_0", enabled=False)
    client.node.wait_for_output("continuous capture failed: no acquisition")
    client.set(sampling_pixel="SamplingPixelBy2x2")
    client.set("settings/acquisition_0", enabled=True)
    wait_for(lambda: infos().width == 600, "the new settings")


def test_a_stream_waits_for_its_only_subscriber(shared_client, replay):
    client = shared_client(replay, "_rate_hz:=1000")
    frozen, _ = handshake(client.address, topic=f"{client.ns}/points/xyz")
    rospy.sleep(2)
    numbers = [int.from_bytes(read_block(frozen)[:4], "little") for _ in range(6)]
    assert numbers == list(range(6)), "no cloud was made only to be dropped"


def test_cropped_images_come_with_their_camera_info(node):
    box = {"point_o_x": -300, "point_o_y": 200, "point_a_x": 300, "point_a_y": 200, "point_b_x": -300}
    box |= {"point_b_y": -200, "enabled": True, "crop_images": True} | {f"point_{it}_z": 1000 for it in "oab"}
    node.set(**{f"region_of_interest_box_{key}": value for key, value in box.items()})
    clouds, infos = node.subscribe("points/xyz", PointCloud2), node.subscribe("depth/camera_info", CameraInfo)
    node.capture()
    points, info = pixels(clouds(), "f4"), infos()
    assert (info.height, info.width) == points.shape[:2] and 600 < info.width < 700
    x, y, z = points[100, 200, :3]
    assert (info.K[0] * x / z + info.K[2], info.K[4] * y / z + info.K[5]) == pytest.approx(
        (200, 100), abs=0.01
    )


def test_a_stream_outlasts_frozen_subscribers_and_stops_when_asked(shared_client, replay):
    client = shared_client(replay, "_rate_hz:=1000")
    healthy, frozen = client.subscribe("points/xyz", PointCloud2, header_of), []
    for _ in range(12):
        frozen.append(handshake(client.address, topic=f"{client.ns}/points/xyzrgba"))
        now = rospy.Time.now()
        wait_for(lambda now=now: healthy().stamp > now, "a later cloud")
    assert len(client.subscribers("points/xyzrgba")) == 12
    now = rospy.Time.now()
    wait_for(lambda: healthy().stamp > now, "the stream to go on")
    client.node.send(signal.SIGINT)
    assert client.node.exit_code() == 0 and "failed" not in client.node.output()
