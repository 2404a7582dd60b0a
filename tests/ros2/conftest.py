import os
import socket

import pytest
import rclpy
from emulated import Bench
from harness import Graph, real_scan
from peer import Peer
from rclpy.signals import SignalHandlerOptions


@pytest.fixture(scope="session", autouse=True)
def context(tmp_path_factory):
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "discovery multicasts: use scripts/isolated"
    os.environ["ROS_HOME"] = str(tmp_path_factory.mktemp("ros"))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    yield
    rclpy.shutdown()


@pytest.fixture
def peer(tmp_path):
    peer = Peer(tmp_path)
    yield peer
    peer.close()


@pytest.fixture
def bench(peer, request):
    bench = Bench(Graph(peer.folder), peer.folder)
    bench.start_dlp_rig(is_stereo=getattr(request, "param", "") == "stereo")
    yield bench
    for process in peer.processes:
        process.stop()
    bench.close()


@pytest.fixture
def stage():
    """A real scan of 1920 x 1200 pixels."""
    return real_scan("stage")
