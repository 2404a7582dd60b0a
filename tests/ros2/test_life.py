"""Starting, failing and stopping."""

import os
import signal
import subprocess

import pytest
from harness import SLCAM
from peer import LATCHED, first
from rcl_interfaces.msg import Log
from sensor_msgs.msg import PointCloud2


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_streaming_node_and_leaves_no_shared_memory(peer, number):
    clouds = peer.subscribe("points/xyz", PointCloud2, len, raw=True)
    before = set(os.listdir("/dev/shm"))
    peer.start(simulator="true", rate_hz=5)
    clouds()
    with open(f"/proc/{peer.slcam.popen.pid}/maps") as maps:
        mapped = {line.split("/dev/shm/")[1].strip() for line in maps if "/dev/shm/" in line}
    # The test's own end keeps the ports that it writes to.
    segments = {name for name in mapped - before if "port" not in name}
    assert segments
    peer.slcam.send(number)
    assert peer.slcam.exit_code(2) == 0
    assert not segments & set(os.listdir("/dev/shm"))


def test_a_failed_build_is_reported_on_the_screen_and_on_rosout(peer):
    log = peer.subscribe("/rosout", Log, qos=LATCHED)
    node = peer.launch(simulator="true", variables={"SLCAM_BUILD_OPTIONS": "-Dfloat=nonsense"})
    assert node.exit_code() == 3 and "nonsense" in node.output()
    assert "nonsense" in first(log, lambda it: it.level >= 40 and peer.ns[1:] in it.name).msg


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["-p", "rate_hz:=fast"], "rate_hz"),
        (["-p", "settings.acquisition_0.gain:=-3"], "settings.acquisition_0.gain"),
        (["-p", "settings_file:=absent.yml"], "absent.yml"),
        (["--params-file", "absent.yaml"], "absent.yaml"),
        (["-r", "__node:=9"], "__node:=9"),
    ],
)
def test_a_wrong_argument_is_named(peer, arguments, cause):
    node = peer.launch(*arguments, simulator="true")
    assert node.exit_code() == 2 and cause in node.output()


def test_without_ros_2_it_says_what_to_source():
    result = subprocess.run([SLCAM, "ros2"], env={}, capture_output=True, text=True)
    assert result.returncode == 5 and "setup.bash" in result.stdout + result.stderr


def test_the_doctor_names_the_middleware_and_the_types():
    report = subprocess.run([SLCAM, "doctor"], capture_output=True, text=True).stdout
    assert f"distribution: {os.environ['ROS_DISTRO']}" in report and "middleware: rmw_" in report
    assert "slcam_interfaces, zivid_interfaces, tf2_msgs" in report
