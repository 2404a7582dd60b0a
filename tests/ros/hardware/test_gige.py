"""Aravis's fake GigE cameras, lit by a projector on a video output under Xvfb."""

import fcntl
import json
import subprocess
import threading

import pytest
import rospy
from harness import SLCAM, wait_for
from rigs import VIDEO, depth_of, diagnostics
from sensor_msgs.msg import PointCloud2
from slcam.msg import CaptureStats


@pytest.fixture
def two_cameras(bench):
    bench.start("--gige", "00050673", "--gige", "12345E67", "--projector", "x11")
    for serial in "00050673", "12345E67":
        bench.write_rig(serial, **VIDEO)


@pytest.mark.parametrize("serial", ["00050673", ":12345E67"])
def test_camera_launch_goes_from_a_serial_to_a_cloud(bench, two_cameras, client, serial):
    arguments = ["slcam", "camera.launch", f"serial_number:={serial}", f"ns:={client.ns}"]
    client.graph.start("roslaunch", *arguments, **bench.env).wait_for_output("is ready")
    answer = client.graph.run("rosservice", "call", f"{client.ns}/camera_info/serial_number")
    assert answer.stdout == f'serial_number: "{serial.lstrip(":")}"\n'
    clouds = client.subscribe("points/xyz", PointCloud2)
    client.capture()
    bench.check_depth(depth_of(clouds()))
    assert not bench.tell("status")["light"]


def test_the_list_shows_both_cameras_and_the_screen(bench, two_cameras):
    devices = json.loads(bench.slcam("list", "--json").stdout)
    cameras = [(it["serial_number"], it["transport"], it["location"]) for it in devices["cameras"]]
    assert cameras == [("00050673", "GigE Vision", "127.0.0.1"), ("12345E67", "GigE Vision", "127.0.0.2")]
    assert [it["size"] for it in devices["projectors"]] == [{"width": 640, "height": 400}]


def test_a_wrong_missing_or_mangled_serial_opens_no_camera(bench, two_cameras, client):
    absent = bench.slcam("node", "_serial_number:=50673", f"__ns:={client.ns}")
    assert absent.returncode == 4
    assert '"50673"; found: 00050673, 12345E67' in absent.stderr
    unnamed = bench.slcam("record", bench.folder / "scan")
    assert (unnamed.returncode, "several cameras" in unnamed.stderr) == (4, True)
    client.graph.ask("setParam", f"{client.node_name}/serial_number", 50673)
    mangled = bench.slcam("node", f"__ns:={client.ns}")
    assert (mangled.returncode, 'type="str"' in mangled.stderr) == (2, True)


def test_lost_packets_cost_retries_and_then_the_call_but_never_give_a_cloud(bench, two_cameras, client):
    client.start("_serial_number:=00050673", **bench.env)
    clouds = client.subscribe("points/xyz", PointCloud2)
    bench.tell("packet-loss 0.05")
    with pytest.raises(rospy.ServiceException, match="no whole burst in 3 tries"):
        client.capture()
    assert not bench.tell("status")["light"]
    level, values = diagnostics(client)
    assert (level, values["retries"], values["failed_captures"]) == (1, "2", "1")

    bench.tell("packet-loss 0")
    mended = rospy.Time.now()
    client.capture()
    cloud = clouds()
    assert cloud.header.stamp >= mended
    bench.check_depth(depth_of(cloud))
    client.node.wait_for_output("connected again")


def test_the_wait_for_another_rig_s_light_is_told_apart_from_the_acquisition(bench, two_cameras, client):
    client.start("_serial_number:=00050673", **bench.env)
    stats = client.subscribe("capture_stats", CaptureStats)
    with open(bench.folder / "slcam-all.rigs.light", "w") as light:
        fcntl.flock(light, fcntl.LOCK_EX)
        threading.Timer(2, fcntl.flock, (light, fcntl.LOCK_UN)).start()
        client.capture()
    assert stats().light_wait_ms > 1000


def test_two_rigs_take_turns_unasked(bench, two_cameras):
    folders = {serial: bench.folder / f"scan{serial}" for serial in ("00050673", "12345E67")}
    with open(bench.folder / "slcam-all.rigs.light", "w") as light:
        fcntl.flock(light, fcntl.LOCK_EX)
        recorders = [
            bench.graph.start(SLCAM, "record", folder, "--serial", serial, **bench.env)
            for serial, folder in folders.items()
        ]
        for recorder in recorders:
            recorder.wait_for_output("connected to")
        with pytest.raises(subprocess.TimeoutExpired):
            recorders[0].exit_code(1)
        assert bench.tell("status")["frames"] == 0
    assert [recorder.exit_code() for recorder in recorders] == [0, 0]


def test_an_ordinary_user_receives_through_a_udp_socket_and_the_doctor_checks_that(bench):
    bench.start("--gige", "GV02", "--projector", "x11")
    bench.write_rig("GV02", **VIDEO)
    bench.check_scan(through=("setpriv", "--bounding-set=-net_raw"))
    network = json.loads(bench.slcam("doctor", "--json").stdout)["network"]
    assert (network["cameras"], network["interfaces"][0]["name"]) == (["127.0.0.1"], "lo")


def test_aravis_s_stock_camera_is_driven_through_its_old_feature_names(bench):
    bench.start_screen()
    bench.graph.start("arv-fake-gv-camera-0.8", "--interface", "127.0.0.1", "--serial", "GV01")
    bench.write_rig("GV01", calibration=None, **VIDEO)
    result = bench.slcam("record", bench.folder / "scan", "--wait-for-camera-s", "20")
    assert (result.returncode, "wrote 24 frames" in result.stdout) == (0, True), result.stderr


def test_a_crashing_opencl_driver_is_reported_though_the_restart_leaves_the_camera_taken(
    bench, two_cameras, client, faulty_driver
):
    arguments = [SLCAM, "node", "_serial_number:=00050673", f"__ns:={client.ns}"]
    result = client.graph.run(*arguments, FAULTY_GPUS="crash", **bench.env, **faulty_driver)
    assert (result.returncode, "Likely cause" in result.stderr) == (3, True), result.stderr


def test_a_camera_that_another_node_holds_is_called_busy(bench, two_cameras, client):
    client.start("_serial_number:=12345E67", **bench.env)
    result = bench.slcam("record", bench.folder / "scan", "--serial", "12345E67")
    assert (result.returncode, "in use by another program" in result.stderr) == (4, True)
    client.capture()


def test_a_camera_that_loses_power_in_mid_burst_is_set_up_again(bench, two_cameras, client):
    client.start("_serial_number:=00050673", **bench.env)
    clouds = client.subscribe("points/xyz", PointCloud2)
    bench.tell("unplug-after 4")
    with pytest.raises(rospy.ServiceException, match="camera 00050673 is disconnected"):
        client.capture()
    assert not bench.tell("status")["light"]
    bench.tell("replug camera")
    wait_for(lambda: "connected again" in client.node.output(), "the node to connect again")
    client.capture()
    bench.check_depth(depth_of(clouds()))
