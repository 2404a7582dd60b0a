"""Acquisition settings, 2D pictures and the assistant on the emulated rigs, through the library."""

import itertools
import json

import numpy
import pytest
from emulated import DLP, SERIAL
from harness import read_pcd
from pytest import approx
from rigs import VIDEO, WHITE_DLP

RIGS = {
    "dlp": DLP,
    "dlp with leds": WHITE_DLP,
    "video": VIDEO,
}


class User:
    """A program that has the rig open."""

    def __init__(self, bench, kind, **entries):
        devices = ("--gige", "x11") if kind == "video" else ("--usb", "dlpc900")
        bench.start(devices[0], SERIAL, "--projector", devices[1])
        bench.write_rig(SERIAL, **RIGS[kind] | entries)
        self.bench, self.log = bench, bench.folder / "log"
        with self.log.open("w") as log:
            self.process = bench.start_fake_rig("--client", stderr=log)
        self.folders = (bench.folder / f"scan {number}" for number in itertools.count())

    def ask(self, **request):
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())

    def capture(self, *acquisitions):
        self.scan = next(self.folders)
        return self.ask(capture=[acquisitions, str(self.scan)])

    def picture(self, acquisition):
        return numpy.array(self.ask(capture_2d=acquisition), float).reshape(-1, 200, 320)

    def check_cloud(self):
        assert self.bench.slcam("decode", self.scan, "-o", self.scan / "cloud.pcd").returncode == 0
        self.bench.check_depth(read_pcd(self.scan / "cloud.pcd")[..., 2])


@pytest.mark.parametrize("kind", RIGS)
def test_time_and_brightness_act_on_a_picture_and_no_brightness_leaves_the_ambient_light(bench, kind):
    user = User(bench, kind)
    # The dark sphere, which does not clip.
    level = {
        (time_us, brightness): user.picture([time_us, 1, brightness])[0, 152:162, 238:248].mean()
        for time_us in (16667, 33333)
        for brightness in (0, 0.5, 1)
    }
    ambient, projected = level[33333, 0], level[33333, 1] - level[33333, 0]
    assert 0.03 < ambient / projected < 0.15
    assert level[33333, 0.5] == approx(ambient + projected / 2, rel=0.02)
    assert level[16667, 1] == approx(level[33333, 1] / 2, rel=0.02)
    assert user.capture([16667, 1, 0.5])[0] == approx([16667, 1, 0.5], rel=1e-3)
    user.check_cloud()
    status = bench.tell("status")
    assert (status["light"], status["forbidden"], user.log.read_text().count("brightness")) == (False, [], 0)
    assert bool(status["led_currents"]) == (kind == "dlp with leds")


@pytest.mark.parametrize(
    ("kind", "nearest"),
    [("dlp", [4185, 15.8489, 1]), ("dlp with leds", [4185, 15.8489, 1.5]), ("video", [16667, 1, 1])],
)
def test_what_the_devices_cannot_do_becomes_the_nearest_with_one_warning_a_value(bench, kind, nearest):
    user = User(bench, kind, acquisitions=[{"exposure_time_us": 16667}])
    for time_us in 900, 1000:
        assert user.capture([time_us, 20, 3])[0] == approx(nearest, rel=1e-4)
    for name, values in ("exposure", 2), ("gain", 1), ("brightness", 1):
        assert user.log.read_text().count(f"for {name} ") == values
    assert max(bench.tell("status")["led_currents"], default=0) <= 150
    assert "10 at most" in user.capture(*[[5000, 1, 1]] * 11)["error"]


def test_settings_cost_nothing_while_unchanged_and_survive_a_replug(bench):
    user = User(bench, "dlp with leds", acquisitions=[{"exposure_time_us": 9000}])
    chosen = [6000, 2, 0.7]
    assert user.capture(chosen) == [chosen]
    before = bench.tell("status")
    user.capture(chosen)
    user.picture(chosen)
    after = bench.tell("status")
    assert all(before[key] == after[key] for key in ("uploads", "table_entries", "led_currents"))

    for device in "camera", "projector":
        bench.tell(f"unplug {device}")
        assert "error" in user.capture(chosen)
        bench.tell(f"replug {device}")
        assert user.capture(chosen) == [chosen]
        assert (bench.tell("status")["exposure_us"], bench.tell("status")["led_currents"][-1]) == (6000, 70)
    user.check_cloud()
    assert user.capture() == [[9000, 1, 1]]


@pytest.mark.parametrize("has_white", [True, False])
def test_a_picture_is_in_colour_and_shows_no_stripes(bench, has_white):
    patterns = [
        {"kind": "gray", "axis": "columns", "bits": 7, "stripe": 16},
        {"kind": "phase", "axis": "columns", "period": 32, "steps": 6},
    ]
    camera = {"trigger": "Line1", "pixel_format": "BayerRG8"}
    user = User(bench, "dlp with leds", camera=camera, patterns=None if has_white else patterns)
    _, red, green, blue = user.picture(None)
    assert red[145, 85] > 2 * blue[145, 85], "the red sphere"
    table = green[5, 100:200]
    assert table.mean() > 40 and abs(numpy.diff(table)).max() < 0.12 * table.mean()
    assert user.picture([10000, 2, 1])[2, 5, 100:200].mean() == approx(2 * table.mean(), rel=0.02)
    user.capture()
    user.check_cloud()


@pytest.mark.parametrize("kind", ["dlp with leds", "video"])
def test_the_assistants_acquisitions_are_ones_that_the_rig_can_give(bench, kind):
    user = User(bench, kind)
    suggested = user.ask(suggest=6)
    print(suggested)
    assert all(time_us % 10000 == 0 for time_us, *_ in suggested)
    assert numpy.array(user.capture(*suggested)) == approx(numpy.array(suggested), rel=1e-3)
    user.check_cloud()
