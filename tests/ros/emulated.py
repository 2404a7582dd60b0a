"""Emulated cameras and projectors, in front of which a board can be moved."""

import itertools
import json
import os
import pathlib
import socket
import subprocess

import numpy
from harness import ROOT, SLCAM, read_pcd

DLP = {"camera": {"trigger": "Line1"}, "projector": {"kind": "dlpc900"}}
SERIAL, SECOND_SERIAL = "2229E512", "2229E777"
# Metres, and a rotation vector in radians.
PLACES = [
    (0, 0, 0.75, 0.1, 0.5, 0.2),
    (0.03, 0, 0.78, 0.1, -0.5, -0.3),
    (-0.04, 0.01, 0.75, 0.5, 0.1, 0.1),
    (0, -0.01, 0.72, -0.5, 0, 2.9),
    (0.05, 0, 0.85, 0.3, 0.3, 1.2),
]
CAMERA_ON_FLANGE, BOARD_IN_BASE = (0.06, -0.03, 0.11, 0.1, -0.2, 1.6), (0.6, 0.1, 0.02, 3.0, 0.3, 0)
FAKE_RIG = pathlib.Path(SLCAM).resolve().parent / "examples/fake-rig"
DISPLAYS = itertools.count(100 + os.getpid() % 500 * 100)


class Bench:
    """Emulated devices, and the files and variables that slcam needs to drive them."""

    def __init__(self, graph, folder):
        assert [name for _, name in socket.if_nameindex()] == ["lo"], "use scripts/isolated"
        self.graph, self.folder, self.calibration = graph, folder, folder / "calibration.yaml"
        self.env = {"SLCAM_RIGS": str(folder), "SLCAM_LOCK_DIR": str(folder), "HOME": str(folder)}
        self.env |= {"XDG_CACHE_HOME": str(pathlib.Path.home() / ".cache"), "DISPLAY": ""}
        # Misuse of Aravis is otherwise only a line on the screen.
        self.env["G_DEBUG"] = "fatal-criticals"
        self.processes = []

    def start_screen(self):
        # A server would pick the number of one in another network namespace, and take over its socket's file.
        display = f":{next(DISPLAYS)}"
        command = ["Xvfb", display, "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-br"]
        command += ["-screen", "0", "640x400x24"]
        self.processes.append(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
        self.env["DISPLAY"] = ":" + self.processes[-1].stdout.readline().strip()

    def start_fake_rig(self, *arguments, stderr=None):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": stderr, "text": True}
        process = subprocess.Popen([FAKE_RIG, *arguments], env=os.environ | self.env, cwd=ROOT, **pipes)
        self.processes.append(process)
        return process

    def start(self, *arguments, quirks=()):
        arguments += tuple(f"--quirk={quirk}" for quirk in quirks)
        if "x11" in arguments:
            self.start_screen()
        files = ["--calibration", self.calibration, "--truth", self.folder / "truth.npy"]
        self.devices = self.start_fake_rig(*arguments, *files)
        self.env |= json.loads(self.devices.stdout.readline())["env"]

    def start_dlp_rig(self, is_stereo=False, *arguments, **entries):
        """With its rig file."""
        second = ["--usb", SECOND_SERIAL, "--stereo"] if is_stereo else []
        self.start("--usb", SERIAL, "--projector", "dlpc900", *second, *arguments)
        entries["second_camera"] = {"serial_number": SECOND_SERIAL} if is_stereo else None
        self.write_rig(SERIAL, **DLP, **entries)

    def tell(self, *words):
        print(*words, file=self.devices.stdin, flush=True)
        answer = json.loads(self.devices.stdout.readline())
        assert "error" not in answer
        return answer

    def write_rig(self, serial, **entries):
        """JSON is YAML. An entry of None is left out."""
        entries = {"format": 1, "calibration": "calibration.yaml"} | entries
        path = self.folder / f"{serial}.yaml"
        path.write_text(json.dumps({key: value for key, value in entries.items() if value is not None}))
        return path

    def slcam(self, *arguments, through=()):
        return self.graph.run(*through, SLCAM, *arguments, **self.env)

    def check_depth(self, z, tolerance_m=0.002, min_share=0.93):
        """Nearly all that is lit has a point, nothing else has, and the points are right."""
        truth = numpy.load(self.folder / "truth.npy")
        assert numpy.isfinite(z).sum() > min_share * numpy.isfinite(truth).sum()
        assert (abs(z - truth) < tolerance_m).sum() > 0.998 * numpy.isfinite(z).sum()

    def record(self, name="scan", through=()):
        return self.slcam("record", self.folder / name, through=through)

    def depth_of(self, name="scan"):
        result = self.slcam("decode", self.folder / name, "-o", self.folder / "cloud.pcd")
        assert result.returncode == 0, result.stderr
        return read_pcd(self.folder / "cloud.pcd")[..., 2]

    def check_scan(self, through=()):
        """Records and checks a scan, and returns the log."""
        result = self.record(through=through)
        assert result.returncode == 0, result.stderr
        self.check_depth(self.depth_of())
        return result.stderr

    def close(self):
        self.graph.close(keep=1)
        for process in reversed(self.processes):
            if process.stdin:
                process.stdin.close()
            else:
                process.terminate()
            process.wait(20)


def matrix_of(place):
    angle = numpy.linalg.norm(place[3:])
    cross = numpy.cross(numpy.eye(3), numpy.array(place[3:]) / angle)
    rotation = numpy.eye(3) + numpy.sin(angle) * cross + (1 - numpy.cos(angle)) * cross @ cross
    return numpy.vstack([numpy.column_stack([rotation, place[:3]]), [0, 0, 0, 1]])
