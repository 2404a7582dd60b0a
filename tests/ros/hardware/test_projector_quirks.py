"""Projectors that behave as their makers' documents and other drivers' reports say."""

import signal

import numpy
import pytest
from emulated import DLP, SERIAL
from harness import SLCAM, wait_for
from rigs import LEDS, VIDEO, WHITE_DLP

# The manual's former example: the currents for one LED at a time.
FACTORY_LEDS = {"current": [104, 135, 130], "inverted": True}
LOW_LEDS = {"current": [50, 50, 50], "engine": "lightcrafter4500"}


def start_dlpc900(bench, *quirks, rig=DLP):
    bench.start("--usb", SERIAL, "--projector", "dlpc900", quirks=quirks)
    bench.write_rig(SERIAL, **rig)


def start_dlpc350(bench, *quirks, leds=None, exposures_us=(10_000,), patterns=None):
    bench.start("--usb", SERIAL, "--projector", "dlpc350", quirks=quirks)
    acquisitions = [{"exposure_time_us": time_us} for time_us in exposures_us]
    projector = {"kind": "dlpc350", "leds": leds}
    rig = bench.write_rig(
        SERIAL, **DLP | {"projector": projector, "acquisitions": acquisitions}, patterns=patterns
    )
    assert bench.slcam("patterns", rig, "-o", bench.folder / "flash").returncode == 0
    bench.tell(f"flash {bench.folder / 'flash'}")


@pytest.mark.parametrize(("leds", "peak_current"), [(None, 135), (FACTORY_LEDS, 135), (LOW_LEDS, 150)])
def test_a_lightcrafter_s_leds_are_never_overdriven(bench, leds, peak_current):
    start_dlpc350(bench, leds=leds, exposures_us=[20_000 if leds == LOW_LEDS else 10_000])
    bench.check_scan()
    status = bench.tell("status")
    assert (status["peak_current"], status["light"], status["forbidden"]) == (peak_current, False, [])


@pytest.mark.parametrize("quirk", ["slow-sequencer", "fussy-validation", "left-mirrored"])
def test_a_dlpc350_gives_an_hdr_scan_with_one_start_for_each_burst(bench, quirk):
    start_dlpc350(bench, quirk, exposures_us=[9000, 12_000])
    bench.check_scan()
    assert bench.tell("status")["bursts"] == 2


def test_a_dlpc350_with_its_factory_images_gives_no_cloud(bench):
    bench.start("--usb", SERIAL, "--projector", "dlpc350")
    bench.write_rig(SERIAL, **DLP | {"projector": {"kind": "dlpc350"}})
    if bench.record().returncode != 4:
        assert bench.slcam("decode", bench.folder / "scan", "-o", bench.folder / "cloud.pcd").returncode == 1
    last = bench.slcam("try-rig")
    assert last.returncode == 4 and "flash" in last.stdout, last.stdout


@pytest.mark.parametrize("quirk", ["leds-need-enabling", "cannot-park", "left-mirrored"])
def test_a_dlpc900_lights_its_patterns_and_is_left_dark_and_idle(bench, quirk):
    start_dlpc900(bench, quirk)
    bench.check_scan()
    status = bench.tell("status")
    assert (status["light"], status["is_idle"], status["peak_current"]) == (False, True, 100)


def test_the_next_program_lets_idle_mode_last_its_least_time(bench):
    start_dlpc900(bench)
    assert [bench.record(name).returncode for name in "ab"] == [0, 0]
    status = bench.tell("status")
    assert (status["is_idle"], status["forbidden"]) == (True, [])


def test_a_wrong_polarity_is_found_near_the_current_that_the_engine_held(bench):
    dim = {"kind": "dlpc900", "leds": LEDS | {"current": [20, 20, 20]}}
    start_dlpc900(bench, "inverted-leds", rig=DLP | {"projector": dim})
    result = bench.record()
    assert (result.returncode, "`inverted` is wrong" in result.stderr) == (4, True), result.stderr
    status = bench.tell("status")
    assert (status["peak_current"], status["led_currents"][-1]) == (112, 155)


def test_the_polarity_of_an_engine_with_one_blue_led_is_confirmed_too(bench):
    start_dlpc900(
        bench, "blue-only", rig=WHITE_DLP | {"camera": {"trigger": "Line1", "pixel_format": "Mono8"}}
    )
    assert "warning" not in bench.check_scan()


@pytest.mark.parametrize(("refusals", "exit_code"), [(3, 0), (99, 4)])
def test_a_light_that_will_not_go_off_is_tried_again_and_then_told_by_the_exit_code(
    bench, refusals, exit_code
):
    start_dlpc900(bench)
    process = bench.graph.start(SLCAM, "project", "--mark", "0,0,0.8", **bench.env)
    wait_for(lambda: bench.tell("status")["light"], "the mark")
    bench.tell(f"refuse-stops {refusals}")
    process.send(signal.SIGINT)
    assert (process.exit_code(), bench.tell("status")["light"]) == (exit_code, exit_code != 0)


def test_a_video_projector_s_latency_and_response_are_measured_whatever_its_file_guesses(bench):
    bench.start("--gige", SERIAL, "--projector", "x11", quirks=["lagging", "s-curve"])
    patterns = [
        {"kind": "gray", "axis": "columns", "bits": 6, "stripe": 12, "inverses": True},
        {"kind": "phase", "axis": "columns", "period": 24, "steps": 3},
    ]
    projector = {"kind": "video", "settle_ms": 20, "gamma": 1}
    bench.write_rig(
        SERIAL, projector=projector, patterns=patterns, acquisitions=[{"exposure_time_us": 16667}]
    )
    assert bench.record().returncode == 0
    bench.check_depth(bench.depth_of(), tolerance_m=0.003)


def test_a_projector_that_is_too_bright_to_measure_in_full_is_used_only_as_far_as_it_was_measured(bench):
    bench.start("--usb", SERIAL, "--projector", "x11", quirks=["s-curve"])
    camera = {"pixel_format": "Mono8", "features": [{"Gain": 9}]}
    bench.write_rig(
        SERIAL, camera=camera, projector={"kind": "video"}, acquisitions=[{"exposure_time_us": 16667}]
    )
    assert "for brightness 1, this rig uses 0." in bench.record().stderr
    z, truth = bench.depth_of(), numpy.load(bench.folder / "truth.npy")
    assert (abs(z - truth) < 0.002).sum() > 0.998 * numpy.isfinite(z).sum() > 30_000


@pytest.mark.parametrize("patterns", ["fast", "shiny"])
@pytest.mark.parametrize("projector", ["dlpc350", "dlpc900", "x11"])
def test_each_projector_shows_the_other_named_sets(bench, projector, patterns):
    if projector == "dlpc350":
        start_dlpc350(bench, patterns=patterns)
    else:
        bench.start("--usb", SERIAL, "--projector", projector)
        bench.write_rig(SERIAL, patterns=patterns, **VIDEO if projector == "x11" else DLP)
    bench.check_scan()
