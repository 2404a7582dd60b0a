"""A USB3 Vision camera, triggered by a DLPC900, both emulated under umockdev."""

import concurrent.futures
import json
import signal

import pytest
import rospy
from emulated import DLP, SERIAL
from harness import SLCAM, read_pcd, wait_for
from rigs import WHITE_DLP, depth_of, diagnostics
from sensor_msgs.msg import PointCloud2
from slcam.srv import CameraInfoModelName, IsConnected

# Root may open any device unless it gives this up.
AS_A_USER = ("setpriv", "--bounding-set=-dac_override,-dac_read_search")


@pytest.fixture
def rig(bench):
    bench.start("--usb", SERIAL, "--projector", "dlpc900")
    bench.write_rig(SERIAL, acquisitions=[{"exposure_time_us": 9000}], **DLP)


@pytest.fixture
def clouds(bench, rig, client):
    client.start(f"_serial_number:={SERIAL}", **bench.env)
    return client.subscribe("points/xyzrgba", PointCloud2)


def is_connected(client):
    return rospy.ServiceProxy(f"{client.ns}/is_connected", IsConnected)().is_connected


def test_a_triggered_burst_gives_the_cloud_and_the_patterns_are_uploaded_once(bench, client, clouds):
    uploads = bench.tell("status")["uploads"]
    for _ in range(2):
        client.capture()
        bench.check_depth(depth_of(clouds()))
    status = bench.tell("status")
    assert status["led_currents"] == []
    assert (status["uploads"], status["bursts"], status["light"], status["forbidden"]) == (
        uploads,
        2,
        False,
        [],
    )
    assert rospy.ServiceProxy(f"{client.ns}/camera_info/model_name", CameraInfoModelName)().model_name
    level, values = diagnostics(client)
    assert (level, values["captures"], values["last_error"]) == (0, "2", "")
    assert "5000 Mbit/s" in values["link"] and float(values["acquire_ms"]) > 0


def test_frames_uploaded_during_the_burst_give_the_same_cloud_after_a_retry(bench, rig, client):
    client.start(SLCAM_TUNING="gpu", **bench.env)
    clouds = client.subscribe("points/xyz", PointCloud2)
    bench.tell("lose-frame 7")
    client.capture()
    bench.check_depth(depth_of(clouds()))


def test_a_lost_damaged_or_untriggered_frame_costs_a_retry(bench, client, clouds):
    for retries, fault in enumerate(
        ["lose-frame 5", "lose-frame 1", "damage-frame 9", "ignore-trigger 12"], 1
    ):
        bench.tell(fault)
        client.capture()
        bench.check_depth(depth_of(clouds()))
        assert diagnostics(client)[1]["retries"] == str(retries)


@pytest.mark.parametrize(
    ("unplug", "device"), [("unplug-after 6", "camera"), ("unplug projector", "projector")]
)
def test_an_unplug_fails_the_call_and_a_replug_needs_no_help(bench, client, clouds, unplug, device):
    bench.tell(unplug)
    with pytest.raises(
        rospy.ServiceException, match=f"camera {SERIAL} is disc" if device == "camera" else "DLPC900"
    ):
        client.capture()
    assert not is_connected(client)
    assert not bench.tell("status")["light"]
    assert diagnostics(client)[0] == 2

    bench.tell(f"replug {device}")
    wait_for(lambda: is_connected(client), "the node to connect again")
    assert bench.tell("status")["exposure_us"] == 9000
    back = rospy.Time.now()
    client.capture()
    cloud = clouds()
    assert cloud.header.stamp >= back
    bench.check_depth(depth_of(cloud))


def test_an_idle_node_notices_an_unplug(bench, client, clouds):
    bench.tell("unplug camera")
    wait_for(lambda: not is_connected(client), "the node to notice")


def test_a_stream_that_fails_on_its_settings_still_notices_an_unplug(bench, rig, client):
    client.graph.ask("setParam", f"{client.ns}/settings/acquisition_0/enabled", False)
    client.start("_rate_hz:=5", **bench.env)
    client.subscribe("points/xyz", PointCloud2)
    client.node.wait_for_output("continuous capture failed")
    bench.tell("unplug camera")
    wait_for(lambda: not is_connected(client), "the node to notice")


def test_the_node_waits_for_a_camera_if_asked(bench, rig, client):
    bench.tell("unplug camera")
    node = client.graph.start(SLCAM, "node", f"__ns:={client.ns}", "_wait_for_camera_s:=60", **bench.env)
    node.wait_for_output("waiting up to")
    bench.tell("replug camera")
    node.wait_for_output("is ready")


def test_a_signal_in_mid_burst_turns_the_light_off(bench, rig, client):
    bench.write_rig(SERIAL, acquisitions=[{"exposure_time_us": 500_000}], **DLP)
    recorder = client.graph.start(SLCAM, "record", bench.folder / "scan", **bench.env)
    wait_for(lambda: bench.tell("status")["light"], "the burst")
    recorder.send(signal.SIGINT)
    assert (recorder.exit_code(), bench.tell("status")["light"]) == (0, False)
    assert not (bench.folder / "scan").exists()

    client.start(**bench.env)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        call = pool.submit(client.capture)
        wait_for(lambda: bench.tell("status")["light"], "the burst")
        client.node.send(signal.SIGTERM)
        assert (client.node.exit_code(), bench.tell("status")["light"]) == (0, False)
        assert call.exception()


@pytest.mark.parametrize(
    "pixel_format", ["Mono12", "Mono16", "BayerRG8", "Mono10p", "Mono10Packed", "Mono12Packed", "BayerRG12p"]
)
def test_a_recording_replays_to_the_cloud_that_the_scene_has(bench, rig, pixel_format):
    camera = {"trigger": "Line1", "pixel_format": pixel_format}
    hdr = [{"exposure_time_us": 5000}, {"exposure_time_us": 8000, "gain": 2}]
    is_bayer = pixel_format.startswith("Bayer")
    bench.write_rig(SERIAL, **(WHITE_DLP if is_bayer else DLP) | {"camera": camera, "acquisitions": hdr})
    scan = bench.folder / "new folder/scan"
    assert bench.slcam("record", scan).returncode == 0
    assert bench.slcam("decode", scan, "-o", bench.folder / "cloud.pcd").returncode == 0
    cloud = read_pcd(bench.folder / "cloud.pcd")
    bench.check_depth(cloud[..., 2])
    blue, _, red, _ = cloud[145, 85, 3:].view("u1").astype(int)
    assert (red > 2 * blue) == is_bayer, "the red sphere"

    again = bench.slcam("record", scan)
    assert (again.returncode, "is not empty" in again.stderr) == (2, True)


def test_a_rig_without_a_calibration_records_but_gives_no_cloud(bench, rig, client):
    bench.write_rig(SERIAL, calibration=None, **DLP)
    assert bench.slcam("record", bench.folder / "scan").returncode == 0
    assert "have a projector column" in bench.slcam("decode", bench.folder / "scan").stdout
    client.start(**bench.env)
    with pytest.raises(rospy.ServiceException, match="no calibration"):
        client.capture()


def test_settings_that_the_camera_lacks_are_named_with_what_it_has(bench, rig):
    for entries, words in [
        ({"camera": {"trigger": "Line7"}}, "Line1]; set `trigger`"),
        ({"camera": {"trigger": "Line1", "pixel_format": "Mono14p"}}, "Mono8, Mono12"),
        ({"camera": {"trigger": "Line1", "features": [{"Sharpness": 3}]}}, "Sharpness to 3: it has no such"),
        ({"acquisitions": [{"gain": 900}]}, "a gain of 900"),
    ]:
        bench.write_rig(SERIAL, **DLP | entries)
        result = bench.slcam("record", bench.folder / "scan")
        assert (result.returncode, words in result.stderr) == (4, True), result.stderr
    (bench.folder / f"{SERIAL}.yaml").unlink()
    result = bench.slcam("record", bench.folder / "scan")
    assert (result.returncode, f"{SERIAL}.yaml: there is no rig file" in result.stderr) == (2, True)


def test_no_permission_is_told_from_absence(bench, rig):
    devices = json.loads(bench.slcam("list", "--json", through=AS_A_USER).stdout)
    assert [(it["serial_number"], it["link_mbit_s"], it["no_permission"]) for it in devices["cameras"]] == [
        (SERIAL, 5000, None)
    ]
    assert len(devices["projectors"]) == 1
    bench.tell("deny camera")
    assert "found, but no permission" in bench.slcam("list", through=AS_A_USER).stdout
    record = bench.slcam("record", bench.folder / "scan", through=AS_A_USER)
    assert (record.returncode, "no permission" in record.stderr) == (4, True)
    findings = json.loads(bench.slcam("doctor", "--json", through=AS_A_USER).stdout)["usb"]["findings"]
    assert "usb_no_permission" in [it["id"] for it in findings]
