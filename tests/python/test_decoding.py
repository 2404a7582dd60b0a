"""Recordings and arrays, against what the command line makes of the same frames."""

import json
import multiprocessing
import threading
import time

import cv2
import numpy
import pyslcam
import pytest
import yaml
from harness import read_pcd, real_scan
from numpy.testing import assert_array_equal


@pytest.fixture(scope="module")
def frames(wall):
    return numpy.stack([cv2.imread(str(wall / f"{number}.pgm"), 0) for number in range(12)])


@pytest.fixture(scope="module")
def decoder(wall, groups):
    return pyslcam.Decoder(pyslcam.Patterns(1200, 900, groups), wall / "calibration.yaml")


@pytest.mark.parametrize("name", ["stage", "ball"])
def test_a_real_scan_gives_the_command_line_s_arrays(bench, name):
    files = {it: bench.folder / f"{it}.npy" for it in ("depth", "snr", "normals", "codes", "reasons")}
    cloud, report = bench.folder / "cloud.pcd", bench.folder / "report.json"
    options = [f"--{it}={path}" for it, path in files.items()]
    assert bench.slcam("decode", real_scan(name), "-o", cloud, "--report", report, *options).returncode == 0

    capture = pyslcam.decode(real_scan(name))
    assert capture.xyz.dtype == "f4" and capture.xyz.flags.c_contiguous
    assert_array_equal(capture.xyz, read_pcd(cloud)[..., :3])
    for array, path in files.items():
        assert_array_equal(getattr(capture, array), numpy.load(path))
    assert capture.report == json.loads(report.read_text())
    assert pyslcam.REASONS[0] == "valid" and (capture.reasons == 0).sum() == capture.report["pixels"]["valid"]
    capture.save(bench.folder / "saved.pcd")
    assert (bench.folder / "saved.pcd").read_bytes() == cloud.read_bytes()

    assert bench.slcam("decode", real_scan(name), "-o", cloud, "--raw").returncode == 0
    assert_array_equal(pyslcam.decode(real_scan(name), raw=True).xyz, read_pcd(cloud)[..., :3])


def test_two_cameras_frames_in_arrays_give_their_recording_s_cloud():
    ball = real_scan("ball")
    file = yaml.safe_load((ball / "recording.yaml").read_text())

    def read(key):
        paths = sorted(ball.glob(file["acquisitions"][0][key]), key=lambda it: (len(it.name), it.name))
        return [cv2.imread(str(path), 0) for path in paths]

    patterns = pyslcam.Patterns(**file["projector"], groups=file["patterns"])
    decoder = pyslcam.Decoder(patterns, yaml.safe_load((ball / file["calibration"]).read_text()))
    assert_array_equal(decoder.decode(read("frames"), read("second_frames")).xyz, pyslcam.decode(ball).xyz)
    with pytest.raises(pyslcam.InputError, match="another camera's"):
        decoder.decode(read("frames"), read("frames"))


def test_any_memory_order_gives_the_recording_s_cloud(decoder, frames, wall):
    expected = pyslcam.decode(wall).xyz
    assert numpy.nanmedian(expected[..., 2]) == pytest.approx(1, abs=1e-3)
    backwards, spread = frames[::-1, ::-1].copy(), frames.repeat(2, axis=2)
    for array in frames, list(frames), numpy.asfortranarray(frames), backwards[::-1, ::-1], spread[..., ::2]:
        assert_array_equal(decoder.decode(array, outputs=["xyz"]).xyz, expected)
    hdr = decoder.decode(numpy.stack([frames // 4, frames]), outputs=["xyz"])
    assert numpy.nanmax(abs(hdr.xyz - expected)) < 1e-3


def test_twelve_bits_must_be_stated_and_may_be_in_either_byte_order(decoder, frames, groups, wall):
    wide = frames.astype("u2") * 16
    with pytest.raises(pyslcam.InputError, match="bit_depth=12"):
        decoder.decode(wide)
    stated = pyslcam.Decoder(pyslcam.Patterns(1200, 900, groups), wall / "calibration.yaml", bit_depth=12)
    assert numpy.nanmedian(stated.decode(wide.astype(">u2")).depth) == pytest.approx(1, abs=1e-3)
    with pytest.raises(pyslcam.InputError, match="holds the value"):
        stated.decode(wide * 4)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda it: it[:11], r"\[11, 900, 1201\]; the patterns need 12"),
        (lambda it: it[0], r"shape \[900, 1201\]"),
        (lambda it: it[..., None].repeat(3, 3), "grey frames"),
        (lambda it: it / 255, "float64"),
        (lambda it: None, "object"),
        (lambda it: it.transpose(0, 2, 1), "900x1201"),
        (lambda it: it[:, :0], "1201x0"),
        (lambda it: numpy.broadcast_to(it, (11, *it.shape)), "1 to 10"),
    ],
)
def test_a_wrong_array_is_named(decoder, frames, spoil, words):
    with pytest.raises(pyslcam.InputError, match=words):
        decoder.decode(spoil(frames))


def test_other_mistakes_are_named(decoder, frames, wall, tmp_path):
    for words, mistake in [
        ("recording.yaml", lambda: pyslcam.decode(tmp_path)),
        (
            "Sigmma",
            lambda: pyslcam.decode(wall, settings={"Processing.Filters.Smoothing.Gaussian.Sigmma": 1}),
        ),
        ("finite", lambda: pyslcam.decode(wall, settings={"Processing.Color.Gamma": numpy.nan})),
        ("11 acquisitions", lambda: decoder.decode(numpy.stack([frames] * 11))),
        ("shinny", lambda: pyslcam.decode(wall, settings="shinny")),
        ("period", lambda: pyslcam.Patterns(64, 64, [{"kind": "phase", "axis": "rows", "steps": 3}])),
        ("camera", lambda: pyslcam.Decoder(pyslcam.Patterns(64, 64, "fast"), {})),
        ("normal", lambda: decoder.decode(frames, outputs=["normal"])),
        ("snr", lambda: decoder.decode(frames, outputs=["xyz"]).snr),
        ("extension", lambda: decoder.decode(frames).save(tmp_path / "cloud.obj")),
    ]:
        with pytest.raises(pyslcam.InputError, match=words):
            mistake()


def test_a_settings_file_s_whole_dict_serves(wall):
    whole = yaml.safe_load("{format: 1, Settings: {Sampling: {Pixel: by2x2}}}")
    halved, full = (pyslcam.decode(wall, settings=it, outputs=["depth"]).depth for it in (whole, None))
    assert halved.shape[0] == full.shape[0] // 2


def test_a_forked_child_is_refused_and_does_not_hang(wall):
    pyslcam.decode(wall)
    with (
        multiprocessing.get_context("fork").Pool(1) as pool,
        pytest.raises(pyslcam.OpenCLError, match="spawn"),
    ):
        pool.apply_async(pyslcam.decode, [wall]).get(60)


def test_a_bad_capture_raises_with_its_report_unless_it_is_raw(decoder, frames, caplog):
    swapped = frames[[0, 9, 2, 3, 4, 5, 6, 7, 8, 1, 10, 11]]
    with pytest.raises(pyslcam.BadCaptureError) as caught:
        decoder.decode(swapped)
    assert caught.value.report["verdict"] == "bad" and caught.value.reasons.shape == (900, 1201)
    assert caught.value.report["findings"][0]["message"] in str(caught.value)
    assert decoder.decode(swapped, raw=True).verdict == "bad" and "bad" in caplog.text


def test_patterns_decode_to_their_own_pixels_with_no_calibration():
    patterns = pyslcam.Patterns(160, 120, "precise", both_axes=True)
    capture = pyslcam.Decoder(patterns).decode(patterns.images() // 2 + 20)
    rows, columns = numpy.indices((120, 160))
    assert (abs(capture.codes - numpy.dstack([columns, rows])) < 0.1).mean() > 0.98
    assert_array_equal(pyslcam.Patterns(160, 120, patterns.groups).images(), patterns.images())
    with pytest.raises(pyslcam.InputError, match="calibration"):
        _ = capture.xyz


def test_other_threads_run_meanwhile(wall):
    worker = threading.Thread(target=pyslcam.decode, args=[wall])
    worker.start()
    turns = 0
    while worker.is_alive():
        turns += 1
        time.sleep(0.001)
    assert turns > 20
