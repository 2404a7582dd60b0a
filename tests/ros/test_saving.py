"""What can be saved after a mispick, and of the settings."""

import json
import shutil

import pytest
import rospy
import yaml
from harness import SLCAM, wait_for
from sensor_msgs.msg import Image, PointCloud2
from slcam import srv
from slcam.msg import Board
from std_srvs.srv import Empty


def test_the_last_capture_decodes_to_the_very_cloud_that_was_published(client, tmp_path):
    client.start("_simulator:=true", "_color_space:=srgb")
    save = client.service("save_last_capture", srv.SaveLastCapture)
    with pytest.raises(rospy.ServiceException, match="no capture to save"):
        save(f"{tmp_path}/early/")
    depths = {f"region_of_interest_depth_{key}": it for key, it in (("enabled", True), ("range_max", 760))}
    client.set(
        sampling_pixel="SamplingPixelBy2x2", processing_filters_smoothing_gaussian_enabled=True, **depths
    )
    client.set("settings/acquisition_1", enabled=True, exposure_time=30_000)
    clouds = client.subscribe("points/xyzrgba", PointCloud2)
    client.capture()
    cloud = clouds()

    # None of this may change what is saved.
    client.set(region_of_interest_depth_enabled=False)
    client.service("capture_2d", Empty)()
    client.service("find_board", srv.FindBoard)(board=Board(7, 5, 18))
    for name in "last/", "last.zdf", "last.zdf", "last.pcd":
        save(f"{tmp_path}/{name}")
    recording = yaml.safe_load((tmp_path / "last/recording.yaml").read_text())
    assert recording["stamp"] == {"sec": cloud.header.stamp.secs, "nanosec": cloud.header.stamp.nsecs}
    assert (
        recording["verdict"] == json.loads((tmp_path / "last/report.json").read_text())["verdict"] == "good"
    )
    assert client.graph.run(SLCAM, "decode", tmp_path / "last", "-o", tmp_path / "again.pcd").returncode == 0
    assert all((tmp_path / name).read_bytes().endswith(cloud.data) for name in ("again.pcd", "last.pcd"))

    client.node.stop()
    client.hang_up()
    client.start(f"_file_camera_path:={tmp_path}/last", "_color_space:=linear_rgb")
    clouds = client.subscribe("points/xyzrgba", PointCloud2)
    client.capture()
    is_same = clouds().data == cloud.data
    assert is_same


def test_bad_captures_can_be_saved_and_the_latest_are_kept_within_their_size(client, wall, tmp_path):
    swapped, kept = shutil.copytree(wall, tmp_path / "swapped"), tmp_path / "kept"
    shutil.copy(wall / "1.pgm", swapped / "9.pgm")
    shutil.copy(wall / "9.pgm", swapped / "1.pgm")
    client.start(
        f"_file_camera_path:={swapped}", f"_bad_captures_directory:={kept}", "_bad_captures_max_mb:=1"
    )
    capture = client.service("capture_with_result", srv.CaptureWithResult)
    assert not capture().success
    (kept / "bad_000001/notes.txt").write_text("worth keeping")
    save = client.service("save_last_capture", srv.SaveLastCapture)
    save(f"{tmp_path}/bad/")
    with pytest.raises(rospy.ServiceException, match="has no cloud"):
        save(f"{tmp_path}/bad.ply")
    assert "verdict: bad" in (tmp_path / "bad/recording.yaml").read_text()
    assert client.graph.run(SLCAM, "decode", tmp_path / "bad").returncode == 1

    room = 1_000_000 // sum(it.stat().st_size for it in (tmp_path / "bad").iterdir())
    assert 1 <= room < 20
    for _ in range(room + 2):
        capture()
    assert sorted(int(it.name[4:]) for it in kept.iterdir()) == [1, *range(4, room + 4)]

    kept.rename(tmp_path / "sent")
    client.subscribe("points/xyz", PointCloud2)
    rospy.set_param(f"{client.node_name}/rate_hz", 20)
    wait_for(lambda: list(kept.glob("bad_*")), "a stream's bad capture")


def test_saved_settings_load_and_replace_no_other_file(node, wall, tmp_path):
    save = node.service("save_settings_to_file", srv.SaveSettingsToFile)
    node.set(processing_color_gamma=0.7)
    node.set("settings/acquisition_3", enabled=True, gain=2.5)
    for _ in range(2):
        save(f"{tmp_path}/tuned.yaml")
    node.set(processing_color_gamma=1.0)
    node.service("load_settings_from_file", srv.LoadSettingsFromFile)(f"{tmp_path}/tuned.yaml")
    assert (node.values()["processing_color_gamma"], node.values()["acquisition_1"]["gain"]) == (0.7, 2.5)
    for path, reason in (wall / "calibration.yaml", "holds no settings"), ("/etc/tuned.yaml", "inside"):
        with pytest.raises(rospy.ServiceException, match=reason):
            save(str(path))


def test_a_rig_with_no_calibration_streams_images_at_a_rate_that_can_change(client, wall, tmp_path):
    folder = shutil.copytree(wall, tmp_path / "uncalibrated")
    text = (folder / "recording.yaml").read_text()
    (folder / "recording.yaml").write_text(text.replace("calibration: calibration.yaml", ""))
    client.start(f"_file_camera_path:={folder}", "_rate_2d_hz:=0.001")
    stamps = client.subscribe("color/image_color", Image, lambda it: it.header.stamp)
    stamps()
    with pytest.raises(rospy.ServiceException, match="no calibration"):
        client.capture()
    rospy.set_param(f"{client.node_name}/rate_2d_hz", "fast")
    client.node.wait_for_output("rate_2d_hz stays as it was")
    rospy.set_param(f"{client.node_name}/rate_2d_hz", 20)
    assert len({stamps() for _ in range(5)}) == 5
