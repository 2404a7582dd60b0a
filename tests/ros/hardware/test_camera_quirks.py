"""Cameras that behave as their makers' documents and other drivers' reports say, under a DLPC900."""

import json

import numpy
import pytest
from emulated import DLP, SERIAL


def start(bench, *quirks, **entries):
    bench.start("--usb", SERIAL, "--projector", "dlpc900", quirks=quirks)
    bench.write_rig(SERIAL, **DLP | entries)


@pytest.mark.parametrize(
    "quirk",
    [
        "rate-is-readout-clock",
        "slow-sensor",
        "throughput-limit",
        "tells-arming",
        "left-flipped",
        "left-delayed",
        "left-inverted",
        "left-test-pattern",
        "switchable-shutter",
        "integer-exposure",
    ],
)
def test_the_first_burst_is_right(bench, quirk):
    start(bench, quirk)
    assert "warning" not in bench.check_scan()
    assert bench.tell("status")["missed_light_us"] == 0


def test_a_link_speed_in_bits_is_not_taken_for_eight_times_as_much(bench):
    bench.start("--gige", SERIAL, "--projector", "dlpc900", quirks=["link-speed-in-bits"])
    bench.write_rig(SERIAL, **DLP | {"camera": {"trigger": "Line0"}})
    log = bench.check_scan()
    assert "100 Mbit/s" in log and "period" not in log


@pytest.mark.parametrize(
    ("quirk", "words"),
    [
        ("silent-slow-sensor", "the period is now"),
        ("latches-triggers", "slower than their triggers"),
        ("slow-to-arm", "to become ready"),
    ],
)
def test_what_a_camera_does_not_tell_is_learnt_once(bench, client, quirk, words):
    start(bench, quirk)
    assert words in bench.check_scan()
    client.start(**bench.env)
    client.capture()
    bursts = bench.tell("status")["bursts"]
    client.capture()
    assert bench.tell("status")["bursts"] == bursts + 1


@pytest.mark.parametrize("has_white", [True, False])
def test_a_stray_frame_costs_a_retry_and_shifts_nothing(bench, has_white):
    patterns = [
        {"kind": "gray", "axis": "columns", "bits": 7, "stripe": 16, "inverses": True},
        {"kind": "phase", "axis": "columns", "period": 32, "steps": 6},
    ]
    camera = {"trigger": "Line1", "frame_period_us": 120_000}
    start(bench, camera=camera, patterns=None if has_white else patterns)
    bench.tell("stray-frame")
    assert ("brighter than the white" if has_white else "more than 20 frames") in bench.check_scan()


@pytest.mark.parametrize("quirk", ["slow-to-arm", "keeps-unsent-frames"])
def test_pictures_are_white_and_leave_nothing_for_the_next_burst(bench, quirk):
    start(bench, quirk)
    with (bench.folder / "log").open("w") as log:
        user = bench.start_fake_rig("--client", stderr=log)
    for _ in range(3):
        print(json.dumps({"capture_2d": None}), file=user.stdin, flush=True)
        picture = numpy.reshape(json.loads(user.stdout.readline())[0], (200, 320))
        assert picture[185, 20:210].min() > 40, "the bare table"
    assert quirk == "slow-to-arm" or not (bench.folder / "log").read_text()


def test_a_slow_input_misses_no_more_light_than_the_controller_s_lead_leaves(bench):
    start(bench, "slow-input", acquisitions=[{"exposure_time_us": 9029}])
    bench.check_scan()
    assert bench.tell("status")["missed_light_us"] == 20


@pytest.mark.parametrize(
    ("quirk", "words"),
    [
        ("rolling-shutter", "has a rolling shutter"),
        ("stuck-auto-exposure", "keeps ExposureAuto at Continuous"),
    ],
)
def test_a_camera_that_would_give_wrong_frames_is_refused(bench, quirk, words):
    start(bench, quirk)
    result = bench.record()
    assert (result.returncode, words in result.stderr) == (4, True), result.stderr


def test_a_pixel_format_among_the_features_is_the_one_that_is_decoded(bench):
    start(bench, camera={"trigger": "Line1", "features": [{"PixelFormat": "Mono12Packed"}]})
    bench.check_scan()
