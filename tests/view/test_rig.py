"""An emulated camera and DLPC900, from the first picture to a calibration."""

import numpy
import pytest
from emulated import PLACES, SERIAL
from harness import SLCAM, read_pcd, wait_for
from playwright.sync_api import expect


def is_lit(bench):
    return bench.tell("status")["light"]


def test_a_new_rig_is_tried_and_calibrated_from_start_to_end(view, bench):
    bench.start("--usb", SERIAL, "--projector", "dlpc900")
    bench.calibration.unlink()
    page = view.open()
    view.reads("rig-status", "No rig file")
    view.reads("clipped", "clip")
    assert not is_lit(bench)
    view.choose("Stripes")
    view.reads("projector-focus-text", "best")
    view.photograph("live-bare")
    view.press("Try the rig")
    expect(page.locator("#steps .bad")).to_have_count(0)
    view.photograph("live-trial")
    view.press("Write the rig file")
    view.reads("rig-status", "Not calibrated")

    page.keyboard.press("4")
    for field, number in ("corners-x", "7"), ("corners-y", "5"), ("square", "30"):
        page.fill(f"#{field}", number)
    view.photograph("calibrate-start")
    view.press("Start calibrating")
    bench.tell("board", 5, 0, 0.75, 0, 0, 0.1)
    view.press("Capture this pose")
    view.reads("toast", "board")
    view.photograph("calibrate-no-board")
    for place in PLACES:
        bench.tell("board", *place)
        view.press("Capture this pose")
        view.reads("guide-help", "35 corners")
    view.photograph("calibrate-poses")
    view.press("Solve")
    view.reads("solution", "Solved")
    view.photograph("calibrate-solved")
    view.press("Save and use")
    view.reads("rig-status", "Ready")
    view.press("Check")
    view.reads("accuracy", "Passed")
    view.photograph("calibrate-checked")

    bench.tell("demo")
    view.capture()
    depth = read_pcd(view.download("Cloud as PCD"))[..., 2]
    # These few poses cover only the middle.
    errors_m = abs(depth - numpy.load(bench.folder / "truth.npy"))[40:155, 80:240]
    assert (errors_m < 0.003).mean() > 0.85 and numpy.nanmedian(errors_m) < 0.001
    view.server.stop()
    assert bench.record().returncode == 0
    assert numpy.nanmedian(abs(bench.depth_of() - depth)) < 0.001


@pytest.mark.parametrize("is_stereo", [False, True])
def test_it_outlasts_an_unplugged_camera_and_goes_dark_with_the_last_page(view, bench, is_stereo):
    bench.start_dlp_rig(is_stereo)
    page = view.open("--serial-number", SERIAL)
    if is_stereo:
        page.check("#second")
    view.choose("White")
    wait_for(lambda: is_lit(bench), "the light")
    bench.tell("unplug camera")
    view.reads("rig-status", "Disconnected")
    view.photograph("unplugged")
    bench.tell("replug camera")
    view.reads("rig-status", "Ready")
    view.capture()
    bench.check_depth(read_pcd(view.download("Cloud as PCD"))[..., 2], min_share=0.7)

    page.keyboard.press("1")
    wait_for(lambda: is_lit(bench), "the light")
    page.close()
    wait_for(lambda: not is_lit(bench), "darkness")


def test_a_camera_that_another_program_holds_is_busy_until_that_ends(view, bench):
    bench.start("--gige", SERIAL, "--projector", "x11")
    bench.write_rig(SERIAL, projector={"kind": "video"})
    holder = bench.graph.start(SLCAM, "view", "--listen", "127.0.0.1:0", **bench.env)
    holder.wait_for_output("the page is at")
    view.open()
    view.reads("banner", "in use by another program")
    view.photograph("busy")
    holder.stop()
    view.press("Connect again")
    view.reads("rig-status", "Ready")
