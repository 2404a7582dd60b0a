"""The 25 services of zivid-ros 3, as its clients call them."""

import subprocess

import numpy
import pytest
import yaml
from builtin_interfaces.msg import Duration
from emulated import CAMERA_ON_FLANGE, PLACES, SERIAL, matrix_of
from harness import SLCAM, pixels
from poses import flange_at, xyz
from sensor_msgs.msg import Image, PointCloud2
from slcam_interfaces import srv as own_srv
from wall import record_wall
from zivid_interfaces import msg, srv

SETTINGS = """
__version__: {serializer: 1, data: 22}
Settings:
  Acquisitions:
    - Acquisition: {Aperture: 5.66, ExposureTime: 8333}
  Processing: {Filters: {Outlier: {Removal: {Enabled: yes, Threshold: 5}}}}
"""
SETTINGS_2D = """
__version__: 7
Settings2D:
  Acquisitions:
    - Acquisition: {Aperture: 3.36, Brightness: 0, ExposureTime: 20000, Gain: 4}
  Processing: {Color: {Balance: {Blue: 1, Green: 1, Red: 1}, Experimental: {Mode: automatic}, Gamma: 1}}
  Sampling: {Color: rgb, Pixel: all}
"""
BOARD = msg.HandEyeCalibrationObjects(type=msg.HandEyeCalibrationObjects.CALIBRATION_BOARD)


def start(peer, bench):
    return peer.start("-p", "board.corners_y:=5", zivid=True, save_directory=peer.folder, variables=bench.env)


def test_captures_take_exactly_one_source_of_settings(peer, bench):
    clouds, images = peer.subscribe("points/xyzrgba", PointCloud2), peer.subscribe("color/image_color", Image)
    start(peer, bench)
    assert peer.ask("camera_info/serial_number", srv.CameraInfoSerialNumber).serial_number == SERIAL
    assert peer.ask("camera_info/model_name", srv.CameraInfoModelName).model_name
    assert peer.ask("is_connected", srv.IsConnected).is_connected
    peer.refused("both empty", "capture")
    assert peer.set("settings_yaml", SETTINGS).successful and peer.set("color_space", "srgb").successful
    assert peer.call("capture").message == ""
    cloud = clouds()
    assert cloud.header == images().header and cloud.header.frame_id == "zivid_optical_frame"
    assert (cloud.fields[3].name, cloud.fields[3].datatype) == ("rgba", 6)
    assert 0.7 < numpy.nanmedian(pixels(cloud, "f4")[..., 2]) < 0.9

    peer.call("save_last_capture", own_srv.SaveLastCapture, file_path="last/")
    subprocess.run([SLCAM, "decode", "last", "-o", "last.pcd"], cwd=peer.folder, check=True)
    is_same = (peer.folder / "last.pcd").read_bytes().endswith(cloud.data)
    assert is_same
    peer.call("save_settings_to_file", own_srv.SaveSettingsToFile, file_path="tuned.yaml")
    assert "8333" in (peer.folder / "tuned.yaml").read_text()

    for name in "a.zdf", "a.ply", "a.pcd", "a.xyz":
        peer.call("capture_and_save", srv.CaptureAndSave, file_path=str(peer.folder / name))
    assert numpy.median(numpy.loadtxt(peer.folder / "a.xyz")[:, 2]) == pytest.approx(0.8, abs=0.1)
    subprocess.run([SLCAM, "decode", "a.zdf", "-o", "again.pcd"], cwd=peer.folder, check=True)
    peer.refused("a.txt", "capture_and_save", srv.CaptureAndSave, file_path="a.txt")

    assert peer.set("settings_file_path", "other.yml").successful
    peer.refused("both set", "capture")
    suggest = "capture_assistant/suggest_settings", srv.CaptureAssistantSuggestSettings
    suggested = peer.call(*suggest, max_capture_time=Duration(sec=2)).suggested_settings
    assert (peer.get("settings_yaml"), peer.get("settings_file_path")) == (suggested, "")
    peer.call("capture")


def test_the_camera_sees_what_is_projected(peer, bench):
    images = peer.subscribe("color/image_color", Image, lambda it: pixels(it, "u1")[..., 1].mean())
    start(peer, bench).set("settings_2d_yaml", SETTINGS_2D)
    peer.call("capture_2d")
    dark = images()
    assert not peer.ask("projection/capture_2d").success
    size = peer.call("projection/resolution", srv.ProjectionResolution)
    peer.refused("bytes", "projection/start", srv.ProjectionStart, data=b"1234")
    peer.call("projection/start", srv.ProjectionStart, data=b"\xff" * (4 * size.width * size.height))
    assert peer.call("projection/status", srv.ProjectionStatus).projecting
    peer.call("projection/capture_2d")
    assert images() > dark + 20
    peer.call("projection/stop")
    assert not peer.call("projection/status", srv.ProjectionStatus).projecting


def test_detection_and_hand_eye(peer, bench):
    start(peer, bench).set("settings_yaml", SETTINGS)
    bench.tell("board", *PLACES[0])
    found = peer.call(
        "capture_and_detect_calibration_board", srv.CaptureAndDetectCalibrationBoard
    ).detection_result
    assert (found.status, found.feature_points_width, len(found.feature_points_2d)) == (
        found.STATUS_OK,
        7,
        35,
    )
    assert xyz(found.centroid) == pytest.approx(PLACES[0][:3], abs=3e-4)
    assert xyz(found.pose.position) == pytest.approx(xyz(found.feature_points[0]), abs=5e-4)

    folder = str(peer.folder / "hand-eye")
    peer.call(
        "hand_eye_calibration/start",
        srv.HandEyeCalibrationStart,
        working_directory=folder,
        calibration_objects=BOARD,
    )
    for handle, place in enumerate(PLACES):
        bench.tell("board", *place)
        added = peer.call(
            "hand_eye_calibration/capture", srv.HandEyeCalibrationCapture, robot_pose=flange_at(place)
        )
        assert added.capture_handle == handle
    peer.call(
        "hand_eye_calibration/load",
        srv.HandEyeCalibrationLoad,
        working_directory=folder,
        calibration_objects=BOARD,
    )
    calibrate = "hand_eye_calibration/calibrate", srv.HandEyeCalibrationCalibrate
    result = peer.call(*calibrate, configuration=srv.HandEyeCalibrationCalibrate.Request.EYE_IN_HAND)
    assert xyz(result.transform.translation) == pytest.approx(CAMERA_ON_FLANGE[:3], abs=0.002)
    assert len(result.residuals) == 5 and max(it.translation for it in result.residuals) < 5e-4
    peer.refused("configuration", *calibrate)
    assert not peer.ask(*calibrate, configuration=2, capture_handles=[0, 1, 2, -1]).success


def test_markers_are_found(peer):
    # Marker 1 of the dictionary, 120 mm wide, at 100 mm to the right of the middle.
    cells = numpy.pad(numpy.unpackbits(numpy.array([15, 154], "u1")).reshape(4, 4), 1)
    albedo = numpy.ones((900, 1201))
    albedo[390:510, 640:760] = 0.25 + 0.75 * numpy.kron(cells, numpy.ones((20, 20)))
    peer.start(zivid=True, file_camera_path=record_wall(peer.folder / "wall", albedo))
    peer.set("settings_yaml", SETTINGS)
    detect = "capture_and_detect_markers", srv.CaptureAndDetectMarkers
    result = peer.call(*detect, marker_ids=[1, 2, 3], marker_dictionary="aruco4x4_50").detection_result
    assert list(result.allowed_marker_ids) == [1, 2, 3]
    [marker] = result.detected_markers
    assert marker.id == 1 and xyz(marker.pose.position) == pytest.approx([0.1, 0, 1], abs=0.002)
    peer.refused("nonsense", *detect, marker_ids=[1], marker_dictionary="nonsense")


def test_infield_correction_mends_a_drifted_rig(peer, bench):
    calibration = yaml.safe_load(bench.calibration.read_text())
    projector, turn = calibration["projector"], matrix_of((0, 0, 0, 0, numpy.radians(0.1), 0))[:3, :3]
    projector["rotation"] = (turn @ numpy.reshape(projector["rotation"], (3, 3))).ravel().tolist()
    projector["translation_m"] = (turn @ projector["translation_m"]).tolist()
    bench.calibration.write_text(yaml.safe_dump(calibration))
    start(peer, bench).call("infield_correction/start")
    for count, place in enumerate(PLACES[2:], 1):
        bench.tell("board", *place)
        added = peer.call("infield_correction/capture", srv.InfieldCorrectionCapture)
        assert (added.status, added.number_of_captures) == (added.STATUS_OK, count)
    peer.call("infield_correction/remove_last_capture")
    result = peer.call("infield_correction/compute", srv.InfieldCorrectionCompute)
    assert result.number_of_captures == len(result.trueness_errors) == 2
    assert result.maximum_trueness_error > 0.004 and result.dimension_accuracy < 0.001

    read = "infield_correction/read", srv.InfieldCorrectionRead
    assert not peer.call(*read).has_camera_correction
    peer.call("infield_correction/compute_and_write", srv.InfieldCorrectionCompute)
    assert peer.call(*read).has_camera_correction
    assert not peer.ask("infield_correction/capture", srv.InfieldCorrectionCapture).success
    peer.call("infield_correction/reset")
    assert not peer.call(*read).has_camera_correction
