"""The node on a faulty OpenCL driver."""

import pytest
import rospy
from harness import SLCAM, wait_for
from rosgraph_msgs.msg import Log
from sensor_msgs.msg import PointCloud2


@pytest.mark.parametrize(
    ("fault", "words"),
    [("no_compiler", "build log: empty"), ("crash", "SIGSEGV"), ("hang", "did not return")],
)
def test_the_report_reaches_the_screen_and_rosout_before_exit_3(client, replay, faulty_driver, fault, words):
    lines = []
    client.subscriptions.append(rospy.Subscriber("/rosout", Log, lines.append))
    timeout = {"SLCAM_BUILD_TIMEOUT_S": "3"} if fault == "hang" else {}
    node = client.graph.start(
        SLCAM, "node", replay, f"__ns:={client.ns}", FAULTY_GPUS=fault, **faulty_driver, **timeout
    )
    assert node.exit_code() == 3
    report = wait_for(
        lambda: [it for it in lines if it.name == client.node_name and it.level == Log.ERROR], "it"
    )
    assert "Likely cause" in report[0].msg and words in report[0].msg
    assert report[0].msg in node.output()
    assert client.graph.offers(client.node_name) == set()


def test_the_report_does_not_wait_for_a_master(own_graph, replay, faulty_driver):
    node = own_graph.start(SLCAM, "node", replay, FAULTY_GPUS="no_compiler", **faulty_driver)
    assert node.exit_code() == 3
    assert "Likely cause" in node.output()


def test_an_allowed_fallback_reports_and_serves(client, replay, faulty_driver):
    client.start(replay, "_allow_cpu_fallback:=true", FAULTY_GPUS="no_compiler", **faulty_driver)
    assert "Likely cause" in client.node.output()
    client.capture()


def test_a_lost_device_fails_the_call_publishes_nothing_and_is_set_up_again(
    client, replay, faulty_driver, tmp_path
):
    lost = tmp_path / "lost"
    client.start(replay, FAULTY_GPUS="healthy", FAULTY_LOST_WHILE=str(lost), **faulty_driver)
    clouds = client.subscribe("points/xyz", PointCloud2)
    client.capture()
    first = clouds()

    lost.touch()
    # The second call finds the GPU still gone, and must not turn to the CPU.
    for _ in range(2):
        with pytest.raises(rospy.ServiceException, match="CL_OUT_OF_RESOURCES"):
            client.capture()
    lost.unlink()
    mended = rospy.Time.now()
    client.capture()
    second = clouds()
    assert second.header.stamp >= mended
    assert second.data == first.data
    assert "stopped working" in client.node.output()
