"""Two emulated cameras that look at one scene from two places."""

import json

import pytest
import rospy
import yaml
from emulated import DLP
from harness import PATIENCE_S, wait_for
from rigs import VIDEO, depth_of, diagnostics
from sensor_msgs.msg import PointCloud2
from test_calibration import BOARD_FLAGS, PLACES, Guide
from test_usb import is_connected
from tf2_msgs.msg import TFMessage

FIRST, SECOND = "2229E512", "2229E777"
PAIR = {"second_camera": {"serial_number": SECOND}}


@pytest.fixture
def rig(bench):
    bench.start("--usb", FIRST, "--usb", SECOND, "--projector", "dlpc900", "--stereo")
    bench.write_rig(FIRST, **DLP, **PAIR)


def test_under_roslaunch_a_fault_in_either_camera_is_survived(bench, rig, client):
    arguments = f"ns:={client.ns}", f"serial_number:={FIRST}"
    client.graph.start("roslaunch", "slcam", "camera.launch", *arguments, **bench.env).wait_for_output(
        "is ready"
    )
    clouds = client.subscribe("points/xyz", PointCloud2)
    (frame,) = rospy.wait_for_message("/tf_static", TFMessage, PATIENCE_S).transforms
    assert frame.child_frame_id == f"{client.ns[1:]}_second_optical_frame"

    for retries, fault in enumerate(
        ["lose-frame 5", "lose-frame 1", "damage-frame 9", "ignore-trigger 12"], 1
    ):
        bench.tell(f"second {fault}")
        client.capture()
        bench.check_depth(depth_of(clouds()))
        assert diagnostics(client)[1]["retries"] == str(retries)

    for which, serial in [("second ", SECOND), ("", FIRST)]:
        bench.tell(f"{which}unplug-after 6")
        with pytest.raises(rospy.ServiceException, match=f"camera {serial} is disc"):
            client.capture()
        assert not is_connected(client) and not bench.tell("status")["light"]
        bench.tell(f"{which}replug camera")
        wait_for(lambda: is_connected(client), "the node to connect again")
        client.capture()
        bench.check_depth(depth_of(clouds()))


def test_software_triggers_and_a_video_projector_record_both_cameras(bench):
    bench.start("--usb", FIRST, "--usb", SECOND, "--projector", "x11", "--stereo")
    bench.write_rig(FIRST, **VIDEO, **PAIR)
    result = bench.slcam("record", bench.folder / "scan", "--serial", FIRST)
    assert result.returncode == 0, result.stderr
    # One video frame of exposure clips the brightest parts, in either camera.
    bench.check_depth(bench.depth_of(), tolerance_m=0.005, min_share=0.85)


def test_a_new_pair_is_tried_calibrated_and_checked_and_a_swap_is_named(bench, rig):
    bench.write_rig(FIRST, calibration="new.yaml", **DLP, **PAIR)
    guide = Guide(bench, "calibrate", "--serial", FIRST)
    for place in PLACES:
        bench.tell("board", *place)
        assert "Kept 35 of 35" in guide.type("")
    said = guide.type("done")
    assert guide.process.wait(PATIENCE_S) == 0 and "second camera" in said, said
    new, truth = (yaml.safe_load((bench.folder / f"{it}.yaml").read_text()) for it in ("new", "calibration"))
    assert "projector" not in new
    found_m, true_m = (it["second_camera"]["translation_m"] for it in (new, truth))
    assert found_m == pytest.approx(true_m, abs=0.003)
    check = bench.slcam("check", *BOARD_FLAGS, "--serial", FIRST)
    assert check.returncode == 0, check.stdout + check.stderr

    bench.tell("demo")
    trial = bench.slcam("try-rig", "--json", "--serial", FIRST)
    assert trial.returncode == 0, trial.stdout + trial.stderr
    assert "second_camera" in [step["name"] for step in json.loads(trial.stdout)["steps"]]

    bench.write_rig(SECOND, calibration="new.yaml", second_camera={"serial_number": FIRST}, **DLP)
    swapped = bench.slcam("record", bench.folder / "scan", "--serial", SECOND)
    assert swapped.returncode == 2 and "swapped" in swapped.stderr, swapped.stderr
