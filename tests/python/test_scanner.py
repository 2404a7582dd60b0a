"""Replays, the simulator and an emulated rig. Each emulated rig needs an interpreter of its own."""

import json
import pathlib
import signal
import sys

import numpy
import pyslcam
import pytest
from emulated import BOARD_IN_BASE, CAMERA_ON_FLANGE, PLACES, matrix_of
from harness import ROOT, wait_for
from numpy.testing import assert_array_equal

SMOOTHING = "Processing.Filters.Smoothing.Gaussian.Enabled"


def resident_mb():
    return int(pathlib.Path("/proc/self/statm").read_text().split()[1]) * 4096 / 1e6


def python(bench, code, **variables):
    result = bench.graph.run(sys.executable, "-c", f"import pyslcam\n{code}", **bench.env | variables)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_settings_the_assistant_and_a_saved_capture(tmp_path):
    with pyslcam.Scanner.simulate(settings={"Acquisitions": [{"ExposureTime": 300}]}) as scanner:
        chosen = scanner.run_assistant(0.5, mains_hz=60)
        assert chosen[0]["ExposureTime"] in (8333, 16667)
        scanner.set_settings(scanner.get_settings() | {SMOOTHING: True})
        assert scanner.get_settings()[SMOOTHING] and scanner.get_settings()["Acquisitions"] == chosen
        capture = scanner.capture()
        scanner.save_last_capture(tmp_path / "scan")
    assert numpy.isfinite(capture.depth).mean() > 0.9
    assert_array_equal(pyslcam.decode(tmp_path / "scan").xyz, capture.xyz)
    with pytest.raises(pyslcam.InputError, match="closed"):
        scanner.capture()


def test_arrays_outlast_a_thousand_captures_in_level_memory(bench):
    assert bench.slcam("record", bench.folder / "scan", "--simulate", "320x200").returncode == 0
    with pyslcam.Scanner.replay(bench.folder / "scan") as scanner:
        kept = [scanner.capture().xyz for _ in range(20)]
        copy = kept[0].copy()
        scanner.set_settings({SMOOTHING: True})
        levels_mb = [scanner.capture() and resident_mb() for _ in range(1000)]
    assert max(levels_mb[-100:]) - max(levels_mb[100:200]) < 5
    assert all(numpy.array_equal(xyz, copy, equal_nan=True) for xyz in kept)


def test_a_rig_is_calibrated_checked_and_placed_on_a_robot(bench):
    bench.start_dlp_rig()
    bench.calibration.unlink()
    folders = [bench.folder / f"pose{number}" for number in range(len(PLACES))]
    for folder, place in zip(folders, PLACES, strict=True):
        bench.tell("board", *place)
        python(bench, f"pyslcam.Scanner.open(calibrating=True).record_board({str(folder)!r})")
    board = pyslcam.Board(7, 5, square_mm=30)
    fit = pyslcam.calibrate([bench.folder / "absent", *folders], board, bench.calibration)
    assert fit["used"] == [1, 2, 3, 4, 5] and fit["rms_px"] < 0.3
    assert pyslcam.check(folders[0], board, calibration=bench.calibration)["passed"]
    code = "import json; print(json.dumps(pyslcam.Scanner.open().check(pyslcam.Board(7, 5, 30))))"
    assert json.loads(python(bench, code))["passed"]

    camera = matrix_of(CAMERA_ON_FLANGE)
    poses = [matrix_of(BOARD_IN_BASE) @ numpy.linalg.inv(camera @ matrix_of(place)) for place in PLACES]
    result = pyslcam.solve_hand_eye(folders, poses, board, calibration=bench.calibration)
    errors = abs(result["parent_from_camera"] - camera)
    # So few poses leave the optical axis uncertain by a degree.
    assert result["mount"] == "arm" and errors[:, 3].max() < 0.003 and errors.max() < 0.03
    with pytest.raises(pyslcam.InputError, match="rotation beside a position"):
        pyslcam.solve_hand_eye(folders, [pose.T for pose in poses], board)


def test_ctrl_c_ends_a_capture_with_the_light_off_and_the_next_one_works(bench):
    bench.start_dlp_rig()
    code = f"""
import numpy, pyslcam
with pyslcam.Scanner.open(settings={{"Acquisitions": [{{"ExposureTime": 900_000}}] * 10}}) as scanner:
    try:
        scanner.capture()
    except KeyboardInterrupt:
        print("interrupted")
    __import__("signal").sigwait([{int(signal.SIGUSR1)}])
    scanner.set_settings("default")
    numpy.save("{bench.folder}/depth", scanner.capture().depth)
"""
    blocked = "import signal; signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])"
    process = bench.graph.start(sys.executable, "-c", blocked + code, **bench.env)
    wait_for(lambda: bench.tell("status")["frames"] > 1, "the burst")
    process.send(signal.SIGINT)
    process.wait_for_output("interrupted")
    assert not bench.tell("status")["light"]
    process.send(signal.SIGUSR1)
    assert process.exit_code() == 0, process.output()
    bench.check_depth(numpy.load(bench.folder / "depth.npy"))


def test_what_is_missing_is_said_and_the_interpreter_lives(bench):
    code = "try: pyslcam.Scanner.{}\nexcept pyslcam.{} as error: print(error)"
    (bench.folder / "vendors").mkdir()
    said = python(
        bench, code.format("simulate()", "OpenCLError"), OCL_ICD_VENDORS=str(bench.folder / "vendors")
    )
    assert "pocl-opencl-icd" in said
    assert "12345" in python(bench, code.format("open('12345')", "CameraError"))
    maps = python(bench, "print(open('/proc/self/maps').read())").split()
    assert not [it for it in maps if "OpenCL" in it or "aravis" in it and "pyslcam.libs" not in it]


def test_the_stubs_the_example_and_the_manual_hold(bench, monkeypatch):
    monkeypatch.chdir(bench.folder)
    stubs = bench.graph.run(sys.executable, "-m", "mypy.stubtest", "pyslcam")
    assert stubs.returncode == 0, stubs.stdout
    example = bench.graph.run(sys.executable, ROOT / "examples/python/own_frames.py", "cloud.ply")
    assert example.stdout == "good; the median depth is 1.000 m\n", example.stderr
    manual = (ROOT / "docs/python.md").read_text().split("```python")[1].split("```")[0]
    assert python(bench, manual).startswith("good")
