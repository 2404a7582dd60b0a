"""`slcam try-rig`, on rigs that work and on rigs with one thing wrong."""

import json

import pytest
import yaml
from emulated import DLP, SERIAL

DEVICES = {
    "dlp": ("--usb", SERIAL, "--projector", "dlpc900"),
    "video": ("--gige", SERIAL, "--projector", "x11"),
    "webcam": ("--webcam", SERIAL, "--projector", "x11"),
}


def first_failure(bench, *arguments):
    result = bench.slcam("try-rig", "--json", *arguments)
    assert result.returncode == 4, result.stdout + result.stderr
    step = next(it for it in json.loads(result.stdout)["steps"] if not it["passed"])
    print(step)
    return step["name"], step["message"]


def test_it_finds_the_trigger_line_and_the_led_and_writes_a_rig_file_that_works(bench):
    bench.start(*DEVICES["dlp"], quirks=["blue-only"])
    result = bench.slcam("try-rig", "--write-rig", "--report", bench.folder / "report.json")
    assert result.returncode == 0 and "FAILED" not in result.stdout, result.stdout + result.stderr
    report = json.loads((bench.folder / "report.json").read_text())
    assert {"slcam", "aravis", "linux"} == set(report["versions"]) and report["timings_ms"]["capture"] > 0
    assert report["camera_features"]["ExposureAuto"] == "Off" and not bench.tell("status")["light"]

    rig = bench.folder / f"{SERIAL}.yaml"
    entries = yaml.safe_load(rig.read_text())
    assert (entries["camera"], entries["projector"]["colour"]) == ({"trigger": "Line1"}, "blue")
    rig.write_text(rig.read_text() + "calibration: calibration.yaml\n")
    bench.check_scan()


@pytest.mark.parametrize(
    ("kind", "quirk", "step", "words"),
    [
        ("dlp", "no-trigger-wire", "triggers", "check the wire"),
        ("dlp", "rolling-shutter", "triggers", "rolling shutter"),
        ("dlp", "silent-rolling-shutter", "triggers", "rolling shutter"),
        ("dlp", "stuck-auto-exposure", "camera", "automatic exposure"),
        ("dlp", "projector-off", "light", "the projector is off"),
        ("dlp", "defocused", "focus", "focus the projector"),
        ("dlp", "flicker", "flicker", "8333 us under 60 Hz"),
        ("dlp", "mirrored", "orientation", "mirrored"),
        ("video", "projector-off", "light", "the projector is off"),
        ("webcam", "capped-lens", "light", "take the cap off"),
        ("webcam", "stuck-auto-exposure", "camera", "automatic exposure"),
        ("webcam", "hidden-auto-exposure", "manual_exposure", "automatic exposure"),
    ],
)
def test_it_names_the_cause(bench, kind, quirk, step, words):
    # Much blur takes long to render.
    bench.start(*DEVICES[kind], *["--size", "64x40"] * (quirk == "defocused"), quirks=[quirk])
    name, message = first_failure(bench)
    assert (name, words in message) == (step, True), message
    assert not bench.tell("status")["light"] and not (bench.folder / f"{SERIAL}.yaml").exists()


def test_aravis_s_own_camera_never_sees_the_projector(bench):
    bench.start_screen()
    bench.graph.start("arv-fake-gv-camera-0.8", "--interface", "127.0.0.1", "--serial", "GV01")
    assert bench.slcam("record", bench.folder / "scan", "--wait-for-camera-s", "20").returncode == 2, (
        "no rig file"
    )
    name, message = first_failure(bench)
    assert (name, "never sees the projector" in message) == ("light", True), message


def test_absent_devices_and_a_rig_file_s_poor_exposure_are_steps_that_fail(bench):
    assert first_failure(bench)[0] == "camera"
    bench.start(*DEVICES["dlp"])
    bench.write_rig(SERIAL, acquisitions=[{"exposure_time_us": 40_000}], **DLP)
    assert first_failure(bench)[0] == "exposure"
    bench.tell("unplug projector")
    assert first_failure(bench)[0] == "projector"
