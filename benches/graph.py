"""A ROS master, the node and roscpp peers, for the length of a measurement."""

import json
import os
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import harness

ROOT = Path(__file__).resolve().parents[1]
PEER = ROOT / "target/roscpp_peer"
WARM_UP_CLOUDS = 3


@contextmanager
def running(*command: object) -> Iterator[subprocess.Popen[str]]:
    words = [str(word) for word in command]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def replay(slcam: Path, recording: Path, *arguments: str) -> Iterator[None]:
    with running(slcam, "node", f"_file_camera_path:={recording.resolve()}", "__ns:=/", *arguments) as node:
        said = ""
        for line in node.stdout or []:
            said += line
            if "is ready" in line:
                break
        else:
            sys.exit(f"the node ended:\n{said}")
        yield


@contextmanager
def master() -> Iterator[None]:
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        sys.exit("run this through scripts/isolated")
    source = Path(__file__).with_name("roscpp_peer.cpp")
    if not PEER.exists() or PEER.stat().st_mtime < source.stat().st_mtime:
        flags = harness.run("pkg-config", "--cflags", "--libs", "roscpp").split()
        harness.run("g++", "-O2", source, "-o", PEER, f"-I{ROOT}/include", *flags)
    with harness.scratch() as home:
        os.environ.update(ROS_MASTER_URI="http://127.0.0.1:11311", ROS_IP="127.0.0.1", ROS_HOME=str(home))
        with running("rosmaster", "--core"):
            yield


def ask_peer(mode: str, clouds: int) -> list[dict[str, float]]:
    lines = harness.run(PEER, mode, WARM_UP_CLOUDS + clouds).splitlines()
    return [json.loads(line) for line in lines if line.startswith("{")][WARM_UP_CLOUDS:]
