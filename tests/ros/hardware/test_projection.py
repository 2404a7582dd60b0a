"""Still images on the emulated projectors and the simulator, seen through the camera."""

import signal
import subprocess

import cv2
import numpy
import pytest
import rospy
from emulated import DLP, SERIAL
from geometry_msgs.msg import Point
from harness import PATIENCE_S, SLCAM, pixels
from rigs import VIDEO
from sensor_msgs.msg import Image, PointCloud2
from slcam import srv
from std_srvs.srv import Empty


def start_devices(bench, kind):
    devices = ("--gige", "x11") if kind == "video" else ("--usb", "dlpc900")
    bench.start(devices[0], SERIAL, "--projector", devices[1])
    bench.write_rig(SERIAL, **(VIDEO if kind == "video" else DLP))


def centre_of_light(lit, dark):
    """The column and the row."""
    added = lit[..., 1].astype(float) - dark[..., 1]
    return numpy.argwhere(added > added.max() / 2).mean(axis=0)[::-1]


@pytest.mark.parametrize("kind", ["dlp", "video", "simulator"])
def test_a_mark_falls_on_its_point_and_a_capture_ends_it(bench, client, kind):
    if kind != "simulator":
        start_devices(bench, kind)
    client.start(f"_simulator:={kind == 'simulator'}", f"_save_directory:={bench.folder}", **bench.env)
    start = client.service("projection/start", srv.ProjectionStart)
    status = client.service("projection/status", srv.ProjectionStatus)
    shoot = client.service("projection/capture_2d", Empty)
    clouds = client.subscribe("points/xyz", PointCloud2, lambda it: pixels(it, "f4"))
    client.capture()
    cloud = clouds()
    pictures = client.subscribe("color/image_color", Image, lambda it: pixels(it, "u1"))
    with pytest.raises(rospy.ServiceException, match="projection/start"):
        shoot()

    def picture(**request):
        start(**request)
        shoot()
        assert status().is_projecting
        return pictures()

    # A place on the bare table.
    column, row = round(0.55 * cloud.shape[1]), round(0.2 * cloud.shape[0])
    point = Point(*cloud[row, column, :3])
    dark = picture()
    assert centre_of_light(picture(marks=[point]), dark) == pytest.approx([column, row], abs=0.7)

    found = client.service("projection/pixels", srv.ProjectorPixels)([point, Point(5, 0, 1)])
    assert numpy.isnan(found.columns[1])
    image = numpy.zeros((status().height, status().width, 3), "u1")
    cv2.circle(image, (round(found.columns[0]), round(found.rows[0])), status().height // 40, (0, 255, 0), -1)
    cv2.imwrite(str(bench.folder / "spot.png"), image)
    for request in {"file_path": "spot.png"}, {"data": (bench.folder / "spot.png").read_bytes()}:
        assert centre_of_light(picture(**request), dark) == pytest.approx([column, row], abs=0.7)
    for words, request in (
        ("has 4x4 pixels", {"data": cv2.imencode(".png", image[:4, :4])[1].tobytes()}),
        ("no PNG", {"data": b"text"}),
        ("save_directory", {"file_path": "/etc/passwd"}),
        ("cannot light", {"marks": [Point(5, 0, 1)]}),
    ):
        with pytest.raises(rospy.ServiceException, match=words):
            start(**request)

    client.capture()
    assert not status().is_projecting and numpy.nanmedian(abs(clouds() - cloud)[..., 2]) < 0.001
    start(marks=[point])
    assert kind == "simulator" or bench.tell("status")["light"]
    client.service("projection/stop", Empty)()
    assert not status().is_projecting and (kind == "simulator" or not bench.tell("status")["light"])


def test_the_command_takes_a_picture_and_a_signal_turns_the_light_off(bench):
    start_devices(bench, "dlp")
    result = bench.slcam("project", "--mark", "0,0,0.8", "-o", bench.folder / "seen.png")
    assert result.returncode == 0 and "column 969.6" in result.stdout, result.stdout + result.stderr
    assert cv2.imread(str(bench.folder / "seen.png")).shape == (200, 320, 3)

    noise = numpy.random.default_rng(1).integers(0, 255, (1080, 1920), "u1")
    cv2.imwrite(str(bench.folder / "noise.png"), noise)
    assert "to receive this image" in bench.slcam("project", bench.folder / "noise.png").stderr

    command = [SLCAM, "project", "--mark", "-0.01,0,0.8"]
    process = subprocess.Popen(command, env=bench.graph.env | bench.env, stdout=subprocess.PIPE, text=True)
    assert "projecting\n" in iter(process.stdout.readline, "") and bench.tell("status")["light"]
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 0 and not bench.tell("status")["light"]
