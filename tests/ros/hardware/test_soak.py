"""Many captures of an emulated rig, amid every trouble at once. `make soak` runs the long form."""

import collections
import concurrent.futures
import contextlib
import hashlib
import os
import statistics
import struct
import threading
import time

import numpy
import pytest
from emulated import SERIAL
from harness import handshake, read_block, usage, wait_for
from rigs import depth_of
from sensor_msgs.msg import PointCloud2
from slcam.srv import CaptureWithResult
from std_srvs.srv import Empty
from troubles import Refused, Troubles, call

CAPTURES = int(os.environ.get("SLCAM_SOAK_CAPTURES", 60))
IS_LONG = "SLCAM_SOAK_CAPTURES" in os.environ
ROUNDS = max(4, CAPTURES // 100)
TIME_LIMIT_S = 300 + 0.66 * CAPTURES
MAX_GROWTH_MB = 12
WIDTH, HEIGHT = 160, 100
# As few frames as will do, since the emulated projector takes real time over each.
PATTERNS = [{"kind": "phase", "axis": "columns", "period": period, "steps": 3} for period in (2400, 200)]

Call = collections.namedtuple("Call", "start end failure stamp")
Cloud = collections.namedtuple("Cloud", "seq stamp block_px digest found right")


@pytest.fixture
def graph(own_graph, request):
    failures = request.session.testsfailed
    yield own_graph
    if request.session.testsfailed > failures:
        print(own_graph.node.output()[-5000:])


def keep_up(stream, truth, clouds):
    """The subscriber that must get everything. It notes what share of each cloud is there, and right."""
    truths = {1: truth, 2: truth.reshape(HEIGHT // 2, 2, WIDTH // 2, 2).mean((1, 3))}
    with contextlib.suppress(struct.error, OSError):
        while True:
            cloud = PointCloud2().deserialize(read_block(stream))
            z, block_px = depth_of(cloud), WIDTH // cloud.width
            found = numpy.isfinite(z).sum()
            right = (abs(z - truths[block_px]) < 0.01).sum() / max(found, 1)
            found /= numpy.isfinite(truths[block_px]).sum()
            header, digest = cloud.header, hashlib.sha1(cloud.data).digest()
            clouds.append(Cloud(header.seq, header.stamp.to_sec(), block_px, digest, found, right))


def keep_calling(address, calls, done, name, service, persistent):
    stream = None
    while not done.is_set():
        if not (persistent and stream):
            stream = handshake(address, service=name)[0]
        start = time.time()
        try:
            answer = call(stream, service)
            failure = "" if getattr(answer, "success", True) else answer.message
            stamp = getattr(answer, "stamp", None)
        except Refused as refusal:
            failure, stamp = str(refusal), None
        calls.append(Call(start, time.time(), failure, stamp and stamp.to_sec()))
        done.wait(0.1 if failure else 0)


def run_round(troubles, calls, goal, deadline):
    done, first = threading.Event(), len(calls)
    clients = [("/capture", Empty, False), ("/capture", Empty, True)]
    clients.append(("/capture_with_result", CaptureWithResult, False))
    with concurrent.futures.ThreadPoolExecutor(5) as pool:
        work = [pool.submit(keep_calling, troubles.address, calls, done, *client) for client in clients]
        work += [pool.submit(job, done) for job in (troubles.keep_visiting, troubles.keep_changing_settings)]

        def is_over():
            for failed in (it for it in calls[first:] if it.failure):
                assert any(start < failed.end and failed.start < end for start, end in troubles.outages), (
                    failed
                )
            return any(it.done() for it in work) or sum(not it.failure for it in calls) >= goal

        try:
            for _ in range(2):
                next(troubles.incidents)()
            wait_for(is_over, f"{goal} captures", deadline - time.monotonic())
        finally:
            done.set()
    for job in work:
        job.result()
    assert is_over()


def check_clouds(calls, clouds, first, troubles):
    """`calls` must have given exactly the clouds from number `first` on."""
    successes = sorted((it for it in calls if not it.failure), key=lambda it: (not it.stamp, it.end))
    wait_for(lambda: len(clouds) >= first + len(successes), "the last clouds", 10)
    # A bad capture has a number too, on the topics of its verdict.
    assert len(clouds) == len({it.seq for it in clouds}) == first + len(successes)
    assert len({it.digest for it in clouds}) == len(clouds), "each capture has noise of its own"
    assert {it.block_px for it in clouds} == {1, 2}
    assert [it for it in clouds if it.found < 0.85 * clouds[0].found or it.right < 0.97] == []
    assert clouds[0].found > 0.5

    assert [it.stamp for it in clouds] == sorted({it.stamp for it in clouds})
    unclaimed = {it.stamp: it for it in clouds[first:]}
    for success in successes:
        stamp = success.stamp or next(it for it in unclaimed if it >= success.start)
        assert success.start <= stamp <= success.end
        cloud = unclaimed.pop(stamp)
        earlier = [it for it in troubles.changes if it[0] < success.end]
        if success.stamp and earlier[-1][1] < success.start:
            assert cloud.block_px == earlier[-1][2], "a change holds from its reply on"


@pytest.mark.parametrize("is_stereo", [False, True] if IS_LONG else [False])
def test_every_successful_call_gives_its_own_right_cloud_and_nothing_grows(bench, graph, is_stereo):
    started, master = time.monotonic(), graph.start_master()
    bench.start_dlp_rig(is_stereo, "--size", f"{WIDTH}x{HEIGHT}", patterns=PATTERNS)
    node = graph.node = graph.start_node(
        f"_serial_number:=:{SERIAL}", "_subscriber_timeout_s:=5", **bench.env
    )
    troubles = Troubles(bench, master, graph.tcpros_address("/capture"), is_stereo)
    calls, clouds, usages = [], [], []
    subscription, _ = handshake(troubles.address, topic="/points/xyzrgba")
    truth = numpy.load(bench.folder / "truth.npy")
    threading.Thread(target=keep_up, args=(subscription, truth, clouds), daemon=True).start()
    # Each choice of settings builds kernels once, which is no leak.
    for _ in range(4):
        troubles.change_settings()
        start = time.time()
        troubles.ask("/capture", Empty)
        calls.append(Call(start, time.time(), "", None))

    def at_rest():
        now = usage(node)
        return now if now.threads <= idle.threads and now.descriptors <= idle.descriptors else None

    idle = usage(node)
    checked_calls = checked_clouds = 0
    for number in range(1, ROUNDS + 1):
        run_round(troubles, calls, CAPTURES * number // ROUNDS, started + TIME_LIMIT_S)
        check_clouds(calls[checked_calls:], clouds, checked_clouds, troubles)
        checked_calls, checked_clouds = len(calls), len(clouds)
        usages.append(wait_for(at_rest, f"threads and descriptors to return to those of {idle}", 10))
        if number % 5 == 0:
            print(f"{len(clouds)} clouds after {time.monotonic() - started:.0f} s: {usages[-1]}", flush=True)

    third = ROUNDS // 3
    early_mb, late_mb = (
        statistics.median(it.resident_mb for it in part) for part in (usages[:third], usages[-third:])
    )
    print(
        f"{len(clouds)} clouds in {time.monotonic() - started:.0f} s; {len(calls) - len(clouds)} calls failed"
        f" in {len(troubles.outages)} outages; {troubles.visits} visitors; {len(troubles.changes)} changes;"
        f" at worst {min(it.found for it in clouds):.3f} found, {min(it.right for it in clouds):.3f} right;"
        f" {early_mb:.1f} to {late_mb:.1f} MB; from {idle} to {usages[-1]}"
    )
    assert late_mb - early_mb < MAX_GROWTH_MB
    assert "panicked" not in node.output()
