"""The services under slcam's own names, on an emulated rig."""

import pytest
from builtin_interfaces.msg import Duration
from emulated import CAMERA_ON_FLANGE, PLACES, SERIAL
from geometry_msgs.msg import Point, Transform, TransformStamped, Vector3
from peer import LATCHED, first
from poses import flange_at, xyz
from sensor_msgs.msg import Image
from slcam_interfaces import srv
from slcam_interfaces.msg import Board, Markers
from tf2_msgs.msg import TFMessage

BOARD = Board(corners_x=7, corners_y=5, square_mm=30.0)


@pytest.fixture
def rig(peer, bench):
    return peer.start(serial_number=SERIAL, save_directory=peer.folder, variables=bench.env)


def test_the_camera_is_described_exposed_saved_and_projects(rig, bench):
    assert rig.ask("camera_info/serial_number", srv.CameraInfoSerialNumber).serial_number == SERIAL
    assert rig.ask("camera_info/model_name", srv.CameraInfoModelName).model_name
    assert rig.ask("is_connected", srv.IsConnected).is_connected
    rig.call(
        "capture_assistant/suggest_settings",
        srv.CaptureAssistantSuggestSettings,
        max_capture_time=Duration(sec=2),
    )
    rig.call("capture_and_save", srv.CaptureAndSave, file_path="cloud.pcd")
    assert b"WIDTH 320" in (rig.folder / "cloud.pcd").read_bytes()

    images = rig.subscribe("color/image_color", Image)
    status = rig.call("projection/status", srv.ProjectionStatus)
    mark, behind = Point(z=0.8), Point(z=-1.0)
    columns = rig.call("projection/pixels", srv.ProjectorPixels, points=[mark, behind]).columns
    assert 0 < columns[0] < status.width and columns[1] != columns[1]
    rig.call("projection/start", srv.ProjectionStart, marks=[mark])
    assert rig.call("projection/status", srv.ProjectionStatus).is_projecting and bench.tell("status")["light"]
    rig.call("projection/capture_2d")
    rig.call("projection/stop")
    assert not bench.tell("status")["light"]
    rig.call("capture_2d")
    assert images().width == 320


def test_a_board_is_found_checked_and_corrects_the_rig(rig, bench):
    bench.tell("board", *PLACES[0])
    found = rig.call("find_board", srv.FindBoard, board=BOARD)
    assert xyz(found.pose.pose.position) == pytest.approx(PLACES[0][:3], abs=3e-4)
    assert not rig.call("find_markers", srv.FindMarkers, markers=Markers(dictionary="4x4_50")).found
    assert rig.call("check_accuracy", srv.CheckAccuracy, board=BOARD).passed
    rig.refused(
        "scale error",
        "check_accuracy",
        srv.CheckAccuracy,
        board=Board(corners_x=7, corners_y=5, square_mm=30.3),
    )

    rig.call("correction/start", srv.CorrectionStart, board=BOARD)
    for count, place in enumerate(PLACES[2:], 1):
        bench.tell("board", *place)
        assert rig.call("correction/add_capture", srv.CorrectionAddCapture).captures == count
    rig.call("correction/drop_last_capture")
    result = rig.call("correction/compute", srv.CorrectionCompute)
    assert not result.changed and len(result.after) == 2
    assert not rig.call("correction/read", srv.CorrectionRead).is_corrected


def test_hand_eye_takes_poses_from_requests_and_from_tf(rig, bench):
    folder = rig.call("hand_eye/start", srv.HandEyeStart, board=BOARD).folder
    for place in PLACES:
        bench.tell("board", *place)
        rig.call("hand_eye/add_capture", srv.HandEyeAddCapture, robot_pose=flange_at(place))
    assert rig.call("hand_eye/drop", srv.HandEyeDrop, index=4).captures == 4

    pose, robot = flange_at(PLACES[4]), rig.node.create_publisher(TFMessage, "/tf", 10)
    x, y, z = xyz(pose.position)
    link = TransformStamped(
        child_frame_id="tool0",
        transform=Transform(translation=Vector3(x=x, y=y, z=z), rotation=pose.orientation),
    )
    link.header.frame_id = "base_link"
    rig.node.create_timer(0.02, lambda: robot.publish(TFMessage(transforms=[link])))
    rig.call("hand_eye/add_capture", srv.HandEyeAddCapture, base_frame="base_link", flange_frame="tool0")
    assert rig.call("hand_eye/load", srv.HandEyeLoad, folder=folder).captures == 5
    assert xyz(rig.call("hand_eye/list", srv.HandEyeList).robot_poses[4].position) == pytest.approx(
        [x, y, z], abs=1e-5
    )

    result = rig.call("hand_eye/solve", srv.HandEyeSolve, parent_frame="tool0")
    assert xyz(result.transform.transform.translation) == pytest.approx(CAMERA_ON_FLANGE[:3], abs=0.002)
    rig.call("hand_eye/publish", srv.HandEyePublish)
    static = rig.subscribe("/tf_static", TFMessage, qos=LATCHED)
    assert first(static, lambda it: "tool0" in [link.header.frame_id for link in it.transforms])
