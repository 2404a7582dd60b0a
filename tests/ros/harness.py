"""Starts real masters and nodes on loopback, and speaks TCPROS where a test needs a rude peer."""

import collections
import os
import pathlib
import signal
import socket
import struct
import subprocess
import tempfile
import time
import xmlrpc.client

import numpy
import pytest

ROOT = pathlib.Path(__file__).resolve().parents[2]
SLCAM = str(ROOT / "slcam")
PATIENCE_S = 60


def wait_for(condition, what, timeout_s=PATIENCE_S):
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.02)
    return result


def pixels(message, dtype):
    return numpy.frombuffer(message.data, dtype).reshape(message.height, message.width, -1)


def read_pcd(path):
    """The x, y, z and colour of each pixel."""
    header, points = pathlib.Path(path).read_bytes().split(b"DATA binary\n", 1)
    width = int(header.split(b"WIDTH")[1].split()[0])
    return numpy.frombuffer(points, "f4").reshape(-1, width, 4)


def real_scan(name):
    """Other people's scans are not part of this repository. Only CI insists on them."""
    folder = pathlib.Path(os.environ.get("SLCAM_SCANS") or ROOT.parent / "shared/scans") / name
    if not folder.exists() and not os.environ.get("CI"):
        pytest.skip(f"there is no {folder}; see SLCAM_SCANS")
    return folder.resolve()


class Process:
    """A program in a process group of its own, with its output kept."""

    def __init__(self, command, env, cwd=None):
        self.log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self.popen = subprocess.Popen(
            command, env=env, cwd=cwd, stdout=self.log, stderr=subprocess.STDOUT, start_new_session=True
        )

    def output(self):
        return pathlib.Path(self.log.name).read_text(errors="replace")

    def wait_for_output(self, text):
        def seen():
            ended = self.popen.poll() is not None
            found = text in self.output()
            assert found or not ended, f"ended without saying {text!r}:\n{self.output()}"
            return found

        wait_for(seen, repr(text))

    def exit_code(self, timeout_s=PATIENCE_S):
        return self.popen.wait(timeout_s)

    def send(self, number):
        self.popen.send_signal(number)

    def stop(self):
        if self.popen.poll() is None:
            self.send(signal.SIGCONT)
            self.send(signal.SIGINT)
            try:
                self.popen.wait(20)
            except subprocess.TimeoutExpired:
                os.killpg(self.popen.pid, signal.SIGKILL)
                self.popen.wait()


Usage = collections.namedtuple("Usage", "resident_mb data_mb threads descriptors")


def usage(process):
    folder = pathlib.Path(f"/proc/{process.popen.pid}")
    status = dict(line.split(":", 1) for line in (folder / "status").read_text().splitlines())
    resident_mb, data_mb = (int(status[key].split()[0]) * 1024 / 1e6 for key in ("VmRSS", "VmData"))
    return Usage(resident_mb, data_mb, int(status["Threads"]), len(os.listdir(folder / "fd")))


class Graph:
    """A master's address, and the processes started for it."""

    def __init__(self, home):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.uri = f"http://127.0.0.1:{self.port}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith("ROS_")}
        self.env |= {
            "ROS_MASTER_URI": self.uri,
            "ROS_IP": "127.0.0.1",
            "ROS_HOME": str(home),
            "ROS_PACKAGE_PATH": f"{ROOT}:{ROOT}/compat",
            "PATH": "/usr/bin:" + os.environ["PATH"],
            "PYTHONPATH": f"{ROOT}/python:{ROOT}/compat/python",
            "PYTHONUNBUFFERED": "1",
        }
        self.processes = []

    def start(self, *command, cwd=None, **variables):
        self.processes.append(Process([str(part) for part in command], self.env | variables, cwd))
        return self.processes[-1]

    def run(self, *command, **variables):
        command = [str(part) for part in command]
        return subprocess.run(
            command, env=self.env | variables, capture_output=True, text=True, timeout=PATIENCE_S
        )

    def start_master(self):
        master = self.start("rosmaster", "--core", "-p", self.port)
        wait_for(self.master_answers, "the master")
        return master

    def start_node(self, *arguments, **variables):
        node = self.start(SLCAM, "node", *arguments, **variables)
        node.wait_for_output("is ready")
        return node

    def ask(self, method, *arguments, uri=None):
        with xmlrpc.client.ServerProxy(uri or self.uri) as proxy:
            code, _, value = getattr(proxy, method)("/test", *arguments)
        return value if code == 1 else None

    def master_answers(self):
        try:
            return self.ask("getUri")
        except OSError:
            return False

    def offers(self, node):
        """The topics and services that the master lists for a node."""
        publishers, _, services = self.ask("getSystemState")
        return {name for name, nodes in publishers + services if node in nodes}

    def subscribers(self, node, topic):
        connections = self.ask("getBusInfo", uri=self.ask("lookupNode", node))
        return [peer for _, peer, _, _, name, _ in connections if name == topic]

    def tcpros_address(self, service):
        host, port = self.ask("lookupService", service).removeprefix("rosrpc://").split(":")
        return host, int(port)

    def close(self, keep=0):
        while len(self.processes) > keep:
            self.processes.pop().stop()


def block(data):
    return struct.pack("<I", len(data)) + data


def read_block(stream):
    return stream.read(struct.unpack("<I", stream.read(4))[0])


def handshake(address, **fields):
    """Returns the connection, as a file, and the node's header."""
    with socket.create_connection(address, timeout=PATIENCE_S) as connection:
        stream = connection.makefile("rwb")
    fields = {"callerid": "/raw", "md5sum": "*"} | fields
    stream.write(block(b"".join(block(f"{key}={value}".encode()) for key, value in fields.items())))
    stream.flush()
    reply, header = read_block(stream), {}
    while reply:
        end = 4 + struct.unpack("<I", reply[:4])[0]
        key, value = reply[4:end].decode().split("=", 1)
        header[key], reply = value, reply[end:]
    return stream, header
