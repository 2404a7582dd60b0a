"""Capturing, measuring and tuning, against what the command line makes of the same frames."""

import re
import tarfile

import cv2
import numpy
import pytest
import yaml
from harness import read_pcd, real_scan
from playwright.sync_api import expect
from wall import record_wall

LEVELS = re.compile(r"Levels: (\d+,){10}")


def decoded(bench, recording, *arguments):
    result = bench.slcam("decode", recording, "-o", bench.folder / "decoded.pcd", *arguments)
    assert result.returncode == 0, result.stderr
    return read_pcd(bench.folder / "decoded.pcd")[..., :3]


def count(cloud):
    return numpy.isfinite(cloud[..., 2]).sum()


def picked_point_mm(view):
    return [
        float(view.page.locator("#measurement td + td").nth(axis).text_content()[:-3]) for axis in range(3)
    ]


def test_the_stage_scan_is_drawn_and_measures_as_its_cloud_does(view, bench):
    cloud = decoded(bench, real_scan("stage"))
    page = view.open(real_scan("stage"))
    view.photograph("live-recording")
    view.capture()
    view.photograph("capture-depth")
    view.reads("verdict", "Good")
    assert view.number("reasons", "Points") == count(cloud)
    picture = cv2.imdecode(numpy.frombuffer(page.locator("#cloud").screenshot(), "u1"), cv2.IMREAD_COLOR)
    drawn = cv2.cvtColor(picture, cv2.COLOR_BGR2HSV)
    assert ((drawn[..., 1] > 128) & (drawn[..., 2] > 60)).mean() > 0.1

    page.click("#cloud", position={"x": 250, "y": 300})
    view.reads("measurement", "SNR")
    first = [int(page.input_value(field)) for field in ("#row", "#column")]
    assert picked_point_mm(view) == pytest.approx(1000 * cloud[tuple(first)], abs=0.001)
    view.photograph("capture-point")

    view.choose("Distance")
    view.pick(first[1] - 100, first[0] + 20)
    distance_mm = 1000 * numpy.linalg.norm(cloud[tuple(first)] - cloud[first[0] + 20, first[1] - 100])
    assert view.number("measurement", "Distance") == pytest.approx(distance_mm, abs=0.001)

    view.choose("Plane")
    centre = cloud[first[0] + 20, first[1] - 100]
    near = cloud[numpy.linalg.norm(cloud - centre, axis=2) <= 0.02].astype(float)
    rms_mm = 1000 * numpy.linalg.svd(near - near.mean(axis=0), compute_uv=False)[2] / len(near) ** 0.5
    assert view.number("measurement", "RMS") == pytest.approx(rms_mm, abs=0.002)
    view.photograph("capture-plane")


def test_a_hole_says_why_it_is_one_and_every_shading_shows(view):
    view.open("--simulate")
    view.photograph("live-simulator")
    view.page.keyboard.press("2")
    view.reads("cloud-empty", "There is no capture yet")
    view.photograph("capture-empty")
    view.capture()
    view.photograph("capture-simulator")
    for shading in "Colour", "SNR", "Normals", "Holes":
        view.choose(shading)
        view.shows(shading.lower())
        view.photograph(f"capture-{shading.lower()}")
    view.choose("Point")
    holes = numpy.isnan(read_pcd(view.download("Cloud as PCD"))[..., 2]).astype("u1")
    view.pick(*cv2.minMaxLoc(cv2.distanceTransform(holes, cv2.DIST_L2, 3))[3])
    expect(view.page.locator("#measurement .lead")).to_contain_text("Unlit")
    expect(view.page.locator("#measurement canvas")).to_have_accessible_name(LEVELS)
    view.photograph("capture-hole")
    view.pick(5000, 0)
    view.reads("measurement", "5000")


def test_a_setting_shows_at_once_and_the_downloads_give_the_same_cloud(view, bench):
    page = view.open(record_wall(bench.folder / "wall"))
    view.capture()
    before = view.number("reasons", "Points")
    page.keyboard.press("3")
    box = page.locator("#cloud").bounding_box()
    view.press("Draw a box")
    for step, (right, down) in ("next corner", (-60, -60)), ("opposite", (60, -60)), ("crops", (0, 60)):
        page.mouse.click(box["x"] + box["width"] / 2 + right, box["y"] + box["height"] / 2 + down)
        view.reads("box-help", step)
    view.settle()
    page.click("summary:has-text('Smoothing')")
    page.check("[name='Processing.Filters.Smoothing.Gaussian.Enabled']")
    view.settle()
    view.photograph("tune-box")
    assert 0 < view.number("reasons", "Points") < before / 2

    cloud = read_pcd(view.download("Cloud as PCD"))[..., :3]
    assert count(cloud) == view.number("reasons", "Points")
    with tarfile.open(view.download("Recording")) as archive:
        archive.extractall(bench.folder)
    numpy.testing.assert_array_equal(decoded(bench, bench.folder / "recording"), cloud)
    settings = view.download("Settings")
    numpy.testing.assert_array_equal(decoded(bench, bench.folder / "wall", "--settings", settings), cloud)

    sigma = page.locator("[name='Processing.Filters.Smoothing.Gaussian.Sigma']")
    sigma.fill("500")
    sigma.blur()
    view.reads("toast", "500")
    expect(sigma).not_to_have_value("500")
    view.photograph("tune-refused")


def test_a_bad_capture_has_no_cloud_and_names_stay_text(view, bench):
    path = record_wall(bench.folder / "wall") / "recording.yaml"
    recording = yaml.safe_load(path.read_text()) | {"model": "<img src=x onerror=alert(1)>"}
    next(group for group in recording["patterns"] if group["kind"] == "phase")["direction"] = -1
    path.write_text(yaml.safe_dump(recording))
    page = view.open(path)
    view.reads("rig-name", recording["model"])
    view.capture("holes")
    view.reads("verdict", "Bad")
    view.photograph("capture-bad")
    expect(page.get_by_role("button", name="Cloud as PLY")).to_be_disabled()
    assert page.request.get(view.address + "download/cloud.ply").status == 409
    assert view.download("Recording").stat().st_size > 0


def test_the_assistant_sets_the_exposure_and_a_stopped_server_is_told_of(view):
    page = view.open("--simulate")
    page.keyboard.press("3")
    exposure = page.get_by_label("Acquisition 1: Exposure time")
    exposure.fill("100")
    exposure.blur()
    view.press("Choose for me")
    view.shows("depth")
    assert int(exposure.input_value()) > 1000 and view.number("reasons", "Points") > 100_000
    view.photograph("tune")
    view.server.stop()
    assert view.server.exit_code() == 0
    view.reads("banner", "slcam has stopped")
    view.photograph("stopped")
