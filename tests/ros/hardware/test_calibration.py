"""Calibration with a live rig: an emulated camera and DLPC900, in front of which a board is moved."""

import json
import signal
import subprocess
import threading

import cv2
import numpy
import pytest
import rospy
import tf2_ros
import yaml
from emulated import BOARD_IN_BASE, CAMERA_ON_FLANGE, DLP, PLACES, SERIAL, matrix_of
from geometry_msgs.msg import Point, Pose, Quaternion, Transform, TransformStamped
from harness import PATIENCE_S, SLCAM, wait_for
from rigs import depth_of, diagnostics
from sensor_msgs.msg import PointCloud2
from slcam import srv
from slcam.msg import Board, Markers
from std_srvs.srv import Empty

BOARD = Board(7, 5, 30.0)
BOARD_FLAGS = ("--board", "7x5", "--square-mm", "30")


@pytest.fixture
def rig(bench):
    bench.start_dlp_rig()


def pose_of(matrix):
    turn = cv2.Rodrigues(matrix[:3, :3])[0].ravel()
    angle = numpy.linalg.norm(turn)
    return Pose(Point(*matrix[:3, 3]), Quaternion(*turn / angle * numpy.sin(angle / 2), numpy.cos(angle / 2)))


def check_pose(position, orientation, place, tolerance_m):
    def numbers(message):
        return numpy.array([getattr(message, name) for name in message.__slots__])

    assert numpy.linalg.norm(numbers(position) - place[:3]) < tolerance_m
    cosine = abs(numbers(orientation) @ numbers(pose_of(matrix_of(place)).orientation))
    assert numpy.degrees(2 * numpy.arccos(min(cosine, 1))) < 0.2


def refused(reason, service, *arguments, **fields):
    with pytest.raises(rospy.ServiceException, match=reason):
        service(*arguments, **fields)


def flange_at(place):
    """Where the robot is when its camera sees the board there."""
    return pose_of(
        matrix_of(BOARD_IN_BASE) @ numpy.linalg.inv(matrix_of(CAMERA_ON_FLANGE) @ matrix_of(place))
    )


def turn_projector_in_file(bench, rotation_deg):
    calibration = yaml.safe_load((bench.folder / "calibration.yaml").read_text())
    projector, turn = calibration["projector"], cv2.Rodrigues(numpy.radians(rotation_deg))[0]
    projector["rotation"] = (turn @ numpy.reshape(projector["rotation"], (3, 3))).ravel().tolist()
    projector["translation_m"] = (turn @ projector["translation_m"]).tolist()
    (bench.folder / "calibration.yaml").write_text(yaml.safe_dump(calibration))


class Guide:
    """A command with `--live`, at its prompts."""

    def __init__(self, bench, *words):
        command = [SLCAM, *(words or ["calibrate"]), "--live", "poses", *BOARD_FLAGS, "-o", "new.yaml"]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        self.process = subprocess.Popen(command, env=bench.graph.env | bench.env, cwd=bench.folder, **pipes)
        bench.processes.append(self.process)
        self.until_prompt()

    def until_prompt(self):
        said = ""
        while "Press Enter" not in (line := self.process.stdout.readline()) and line:
            said += line
        return said

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)
        return self.until_prompt()


def test_the_guide_calibrates_a_new_rig_which_then_passes_the_check(bench, rig):
    bench.write_rig(SERIAL, calibration="new.yaml", **DLP)
    guide = Guide(bench)
    bench.tell("board", *(1, 0, 0.8, 0, 0, 0))
    assert "Not kept: no chessboard" in guide.type("")
    for place in PLACES[:4]:
        bench.tell("board", *place)
        assert "Kept 35 of 35" in guide.type("")
    assert "has been there before" in guide.type("")
    assert "140 of 140 corners kept" in guide.type("done")
    assert guide.process.wait(PATIENCE_S) == 0

    poses = sorted((bench.folder / "poses").iterdir())
    assert bench.slcam("calibrate", *poses, *BOARD_FLAGS, "-o", bench.folder / "again.yaml").returncode == 0
    new, again, truth = (
        yaml.safe_load((bench.folder / f"{name}.yaml").read_text())
        for name in ("new", "again", "calibration")
    )
    assert new | {"date": ""} == again | {"date": ""}
    assert new["serial_number"] == SERIAL
    assert new["projector"]["translation_m"] == pytest.approx(truth["projector"]["translation_m"], abs=0.003)

    bench.tell("board", *(0.02, 0.01, 0.8, 0.2, -0.2, 0.4))
    check = bench.slcam("check", *BOARD_FLAGS, "--json")
    assert check.returncode == 0, check.stdout + check.stderr
    assert json.loads(check.stdout)["misalignment_px"] < 0.2
    assert not bench.tell("status")["light"]

    (bench.folder / "new.yaml").write_text(yaml.safe_dump(new | {"serial_number": "0042"}))
    refusal = bench.slcam("check", *BOARD_FLAGS)
    assert refusal.returncode == 2 and 'is for the camera "0042"' in refusal.stderr


def test_a_signal_at_the_prompt_ends_the_guide(bench, rig):
    guide = Guide(bench)
    guide.process.send_signal(signal.SIGINT)
    assert guide.process.wait(PATIENCE_S) == 0
    assert not (bench.folder / "new.yaml").exists()


def test_the_services_find_check_and_place_whatever_the_settings(bench, rig, client):
    client.start(f"_save_directory:={bench.folder}", **bench.env)
    client.set(
        sampling_pixel=5, region_of_interest_depth_enabled=True, region_of_interest_depth_range_max=400
    )
    find, check = (
        client.service("find_board", srv.FindBoard),
        client.service("check_accuracy", srv.CheckAccuracy),
    )
    start = client.service("hand_eye/start", srv.HandEyeStart)
    add = client.service("hand_eye/add_capture", srv.HandEyeAddCapture)
    solve = client.service("hand_eye/solve", srv.HandEyeSolve)

    camera_frame = f"{client.ns[1:]}_optical_frame"
    bench.tell("board", *PLACES[0])
    found = find(BOARD)
    assert (found.pose.header.frame_id, found.like_turns, found.corners_used) == (
        camera_frame,
        2,
        35,
    )
    check_pose(found.pose.pose.position, found.pose.pose.orientation, PLACES[0], 0.0003)
    accuracy = check(board=BOARD)
    assert accuracy.passed and abs(accuracy.scale_error_percent) < 0.1 and accuracy.misalignment_px < 0.3
    accuracy = check(board=Board(7, 5, 30.3))
    assert not accuracy.passed and "scale error" in accuracy.faults[0]

    refused("has 7x5 inner corners", find, Board(9, 7, 30.0))
    refused("3 to 100", find, Board())
    refused("max_noise_mm", check, board=BOARD, max_noise_mm=-1.0)
    refused("hand_eye/start", solve)
    refused("mount", start, board=BOARD, mount=3)
    start(BOARD, 1, "flange")
    refused("quaternion", add, Pose())
    refused("too few", solve)

    for count, place in enumerate(PLACES, 1):
        bench.tell("board", *place)
        assert add(flange_at(place)).captures == count
    result = solve()
    assert (result.transform.header.frame_id, result.used) == ("flange", [True] * 5)
    assert result.publisher_command.endswith(f" flange {camera_frame}") and max(result.residuals_mm) < 0.5
    assert 0 < result.doubt_mm < 2 and result.warnings == []
    check_pose(
        result.transform.transform.translation, result.transform.transform.rotation, CAMERA_ON_FLANGE, 0.002
    )


def test_the_guide_corrects_a_rig(bench, rig):
    turn_projector_in_file(bench, (0.0, 0.1, 0.0))
    guide = Guide(bench, "correct", "--calibration", "calibration.yaml")
    bench.tell("board", *PLACES[0])
    assert "Pose 2 of 3" in guide.type("")
    assert "swivelled by -0.10" in guide.type("done")
    assert guide.process.wait(PATIENCE_S) == 0
    bench.tell("board", *PLACES[4])
    assert bench.slcam("check", *BOARD_FLAGS).returncode == 1
    bench.write_rig(SERIAL, calibration="new.yaml", **DLP)
    assert bench.slcam("check", *BOARD_FLAGS).returncode == 0


def test_a_drifted_rig_says_so_and_is_corrected_with_no_restart(bench, rig, client):
    turn_projector_in_file(bench, (0.05, 0.1, 0.0))
    drifted = (bench.folder / "calibration.yaml").read_text()
    client.start(**bench.env)
    clouds = client.subscribe("points/xyz", PointCloud2, depth_of)
    check = client.service("check_accuracy", srv.CheckAccuracy)
    add = client.service("correction/add_capture", srv.CorrectionAddCapture)
    compute, apply = (
        client.service(f"correction/{it}", srv.CorrectionCompute) for it in ("compute", "apply")
    )
    read = client.service("correction/read", srv.CorrectionRead)

    def state():
        """The error of a board that faces the camera at 0.8 m, and the level of the diagnostics."""
        bench.tell("board", *(0, 0, 0.8, 0, 0, 0))
        client.capture()
        return 1e3 * abs(numpy.nanmedian(clouds()) - 0.8), *diagnostics(client)

    error_mm, level, values = state()
    assert error_mm > 5 and level == 1 and float(values["epipolar_error_px"]) > 1.5
    accuracy = check(board=BOARD)
    assert (
        not accuracy.passed
        and error_mm < accuracy.error_mm < 1.5 * error_mm
        and accuracy.misalignment_px > 1.5
    )

    refused("correction/start", add)
    client.service("correction/start", srv.CorrectionStart)(BOARD)
    refused("no usable pose", apply)
    for count, place in enumerate(PLACES[2:], 1):
        bench.tell("board", *place)
        added = add()
        assert added.captures == count and added.trueness.error_mm > 4
    client.service("correction/drop_last_capture", Empty)()
    result = compute()
    assert result.changed and [result.pitch_deg, result.swivel_deg] == pytest.approx([-0.05, -0.1], abs=0.005)
    assert len(result.after) == 2 and max(it.error_mm for it in result.after) < 0.3
    assert not read().is_corrected and (bench.folder / "calibration.yaml").read_text() == drifted

    assert apply().message == result.message
    error_mm, level, values = state()
    assert error_mm < 0.3 and level == 0 and float(values["epipolar_error_px"]) < 0.3
    assert check(board=BOARD).passed
    assert (bench.folder / "calibration.backup-1.yaml").read_text() == drifted

    client.hang_up()
    client.node.stop()
    client.start(**bench.env)
    clouds = client.subscribe("points/xyz", PointCloud2, depth_of)
    assert read().is_corrected and 0 <= (rospy.Time.now() - read().stamp).to_sec() < 600 and state()[0] < 0.3
    client.service("correction/reset", Empty)()
    assert not read().is_corrected and state()[0] > 5


class Robot:
    """Announces its flange on /tf, below a static frame, as robot_state_publisher would."""

    def __init__(self):
        self.pose, self.speed_m, self.stopped = Pose(orientation=Quaternion(w=1)), 0, threading.Event()
        self.static, self.moving = tf2_ros.StaticTransformBroadcaster(), tf2_ros.TransformBroadcaster()
        self.static.sendTransform(self.stamped("wrist", "tool0", self.pose))
        threading.Thread(target=self.run, daemon=True).start()

    def stamped(self, parent, child, pose):
        header = rospy.Header(stamp=rospy.Time.now(), frame_id=parent)
        return TransformStamped(header, child, Transform(pose.position, pose.orientation))

    def run(self):
        while not self.stopped.wait(0.02):
            self.pose.position.x += self.speed_m
            self.moving.sendTransform(self.stamped("base_link", "wrist", self.pose))


@pytest.fixture
def robot(graph):
    robot = Robot()
    yield robot
    robot.stopped.set()
    robot.static.pub_tf.unregister()
    robot.moving.pub_tf.unregister()


def test_hand_eye_goes_from_tf_through_a_restart_to_tf(bench, rig, client, robot):
    arguments = [f"_save_directory:={bench.folder}"]
    client.start(*arguments, **bench.env)
    add = client.service("hand_eye/add_capture_from_tf", srv.HandEyeAddCaptureFromTf)
    listing, solve = (
        client.service("hand_eye/list", srv.HandEyeList),
        client.service("hand_eye/solve", srv.HandEyeSolve),
    )
    load = client.service("hand_eye/load", srv.HandEyeLoad)
    client.service("hand_eye/start", srv.HandEyeStart)(board=BOARD)
    bench.tell("board", *PLACES[0])
    refused("no new pose of .*hand", add, flange_frame="hand")
    robot.speed_m = 0.001
    refused("the robot moved", add)
    robot.speed_m = 0
    add()
    for place in PLACES:
        bench.tell("board", *place)
        robot.pose = flange_at(place)
        add()
    assert solve().used == [False] + [True] * 5
    folder = listing().folder

    client.node.stop()
    client.start(*arguments, **bench.env)
    refused("save_directory", load, "/etc")
    assert load(folder).captures == 6
    drop = client.service("hand_eye/drop", srv.HandEyeDrop)
    refused("below the number of captures, 6", drop, 6)
    assert drop(0).captures == 5
    check_pose(listing().target_poses[1].position, listing().target_poses[1].orientation, PLACES[1], 0.0003)
    set_mount = client.service("hand_eye/set_mount", srv.HandEyeSetMount)
    set_mount(mount=2)
    refused("only a camera that is on the arm", solve)
    set_mount(mount=0)
    assert solve().transform.header.frame_id == "tool0"
    assert "on the arm" in bench.slcam("hand-eye", f"{folder}/robot.yaml").stdout

    def published():
        buffer = tf2_ros.Buffer()
        listener = tf2_ros.TransformListener(buffer)
        frames = "tool0", f"{client.ns[1:]}_optical_frame", rospy.Time()
        wait_for(lambda: buffer.can_transform(*frames), "the camera's frame")
        assert buffer.can_transform("tool0", f"{client.ns[1:]}_projector_optical_frame", rospy.Time())
        transform = buffer.lookup_transform(*frames).transform
        listener.unregister()
        return transform.translation, transform.rotation

    client.service("hand_eye/publish", srv.HandEyePublish)()
    check_pose(*published(), CAMERA_ON_FLANGE, 0.002)
    client.node.stop()
    arguments.append(f"_hand_eye_file:={folder}/hand_eye.yaml")
    client.start(*arguments, **bench.env)
    check_pose(*published(), CAMERA_ON_FLANGE, 0.002)

    client.node.stop()
    turn_projector_in_file(bench, (0.0, 0.01, 0.0))
    refusal = bench.slcam("node", *arguments)
    assert refusal.returncode == 2 and "solve the hand-eye poses again" in refusal.stderr


def test_a_scene_without_markers_gives_none_and_no_hand_eye_capture(bench, rig, client):
    client.start(f"_save_directory:={bench.folder}", **bench.env)
    find = client.service("find_markers", srv.FindMarkers)
    assert find(Markers("4x4_50", [])).found == []
    refused("no dictionary", find, Markers())
    client.service("hand_eye/start_with_markers", srv.HandEyeStartWithMarkers)(Markers("4x4_50", [1, 2]))
    refused(
        "none of the markers",
        client.service("hand_eye/add_capture", srv.HandEyeAddCapture),
        flange_at(PLACES[0]),
    )


def test_the_default_patterns_follow_a_vertical_baseline(bench, rig):
    calibration = yaml.safe_load((bench.folder / "calibration.yaml").read_text())
    calibration["projector"] |= {"rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1], "translation_m": [0.03, 0.2, 0]}
    (bench.folder / "calibration.yaml").write_text(yaml.safe_dump(calibration))
    assert bench.slcam("record", bench.folder / "scan").returncode == 0
    groups = yaml.safe_load((bench.folder / "scan/recording.yaml").read_text())["patterns"][2:]
    assert [(it["kind"], it["axis"]) for it in groups] == [
        ("gray", "rows"),
        ("phase", "rows"),
        ("gray", "columns"),
    ]
