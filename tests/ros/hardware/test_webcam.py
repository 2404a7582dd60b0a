"""An emulated webcam, and a projector on a video output."""

import json
import subprocess

import numpy
from harness import SLCAM, wait_for
from rigs import depth_of
from sensor_msgs.msg import PointCloud2
from test_calibration import PLACES, Guide

SERIAL = "WC0042"
RIG = {"projector": {"kind": "video"}, "acquisitions": [{"exposure_time_us": 16667, "brightness": 0.7}]}


def ripple_m(z):
    """The RMS distance of a part of the bare table from a smooth surface."""
    rows, columns = numpy.mgrid[178:192, 20:210]
    z = z[rows, columns].ravel()
    x, y = columns.ravel() / 100, rows.ravel() / 100
    terms = numpy.column_stack([x**i * y**j for i in range(3) for j in range(3)])
    valid = numpy.isfinite(z)
    assert valid.mean() > 0.95
    return numpy.sqrt(numpy.linalg.lstsq(terms[valid], z[valid], rcond=None)[1][0] / valid.sum())


def test_from_nothing_to_a_cloud_by_the_manual_with_a_lagging_projector_of_an_s_shaped_response(
    bench, client
):
    bench.start("--webcam", SERIAL, "--projector", "x11", quirks=["linear"])
    rig = bench.write_rig(SERIAL, **RIG)
    assert bench.record("linear").returncode == 0
    linear_ripple_m = ripple_m(bench.depth_of("linear"))
    bench.devices.stdin.close()
    rig.unlink()

    bench.start("--webcam", SERIAL, "--projector", "x11", quirks=["lagging", "s-curve"])
    trial = subprocess.run(
        [SLCAM, "try-rig", "--write-rig"], env=bench.graph.env | bench.env, capture_output=True, text=True
    )
    assert trial.returncode == 0, trial.stdout + trial.stderr
    guide = Guide(bench)
    for place in PLACES:
        bench.tell("board", *place)
        guide.type("")
    said = guide.type("done")
    assert guide.process.wait(60) == 0, said
    with rig.open("a") as file:
        print("calibration: new.yaml", file=file)

    bench.tell("demo")
    launch = client.graph.start("roslaunch", "slcam", "camera.launch", f"ns:={client.ns}", **bench.env)
    launch.wait_for_output("is ready")
    clouds = client.subscribe("points/xyz", PointCloud2)
    client.capture()
    z = depth_of(clouds())
    print(f"ripple {1e3 * ripple_m(z):.3f} mm, against {1e3 * linear_ripple_m:.3f} mm")
    assert ripple_m(z) < 1.5 * linear_ripple_m < 0.001
    bench.check_depth(z, tolerance_m=0.01)


def test_motion_jpeg_with_damaged_frames_gives_the_cloud_and_the_controls_are_locked(bench):
    bench.start("--webcam", SERIAL, "--projector", "x11")
    bench.write_rig(SERIAL, camera={"pixel_format": "MJPG", "features": [{"focus_absolute": 30}]}, **RIG)
    bench.tell("damage-frame 7")
    assert bench.record().returncode == 0
    bench.check_depth(bench.depth_of(), tolerance_m=0.004)
    assert list(bench.tell("status")["controls"].values()) == [1, 167, 30, 0, 0, 0, 0]


def test_it_is_listed_once_and_its_mistakes_are_named(bench):
    bench.start("--webcam", SERIAL, "--projector", "x11")
    [camera] = json.loads(bench.slcam("list", "--json").stdout)["cameras"]
    assert (camera["serial_number"], camera["transport"]) == (SERIAL, "V4L2")
    assert "no camera was found; found: WC0042" in bench.record().stderr, "it has no rig file"
    for entries, words in [
        ({"camera": {"pixel_format": "Mono8"}}, "YUYV 320x200"),
        ({"camera": {"features": [{"focus": 3}]}}, "focus_absolute"),
        ({"camera": {"features": [{"focus_absolute": 300}]}}, "0 to 250"),
        ({"camera": {"trigger": "Line1"}, "projector": {"kind": "dlpc900"}}, "no trigger input"),
    ]:
        bench.write_rig(SERIAL, **RIG | entries)
        result = bench.record()
        assert (result.returncode, words in result.stderr) == (4, True), result.stderr


def test_the_node_locks_it_again_after_another_program_or_a_replug(bench, client):
    bench.start("--webcam", SERIAL, "--projector", "x11")
    bench.write_rig(SERIAL, **RIG)
    client.start(**bench.env)
    for count, command in enumerate(["auto-exposure", "replug camera"], 1):
        bench.tell(command)
        wait_for(lambda: client.node.output().count("connected again") == count, "the node to connect again")  # noqa: B023
        assert bench.tell("status")["controls"]["Auto Exposure"] == 1
