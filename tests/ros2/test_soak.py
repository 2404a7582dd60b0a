"""Many captures of two emulated cameras, between failures of every kind. `make soak` runs the long form."""

import itertools
import os

import numpy
import pytest
from emulated import SECOND_SERIAL, SERIAL
from harness import pixels, usage, wait_for
from sensor_msgs.msg import PointCloud2

CAPTURES = int(os.environ.get("SLCAM_SOAK_CAPTURES", 9))
ROUNDS = max(3, CAPTURES // 25)
MAX_GROWTH_MB = 12
# What goes wrong, what the reply says, and what mends it.
INCIDENTS = [
    ("second unplug-after 6", f"camera {SECOND_SERIAL} is disconnected", "second replug camera"),
    ("board 5 0 1 0 0 0", "the capture is bad", "demo"),
    ("unplug-after 6", f"camera {SERIAL} is disconnected", "replug camera"),
]


@pytest.mark.parametrize("bench", ["stereo"], indirect=True)
def test_each_success_gives_its_own_right_cloud_and_each_failure_gives_none(peer, bench):
    clouds = peer.subscribe("points/xyz", PointCloud2)
    peer.start(serial_number=SERIAL, variables=bench.env)
    usages = []
    for fault, words, remedy in itertools.islice(itertools.cycle(INCIDENTS), ROUNDS):
        bench.tell(fault)
        peer.refused(words, "capture")
        bench.tell(remedy)
        for _ in range(CAPTURES // ROUNDS):
            asked_ns = peer.node.get_clock().now().nanoseconds
            wait_for(lambda: peer.ask("capture").success, "a capture")
            cloud = clouds()
            assert cloud.header.stamp.sec * 10**9 + cloud.header.stamp.nanosec > asked_ns
            bench.check_depth(pixels(cloud, "f4")[..., 2], min_share=0.7)
        usages.append(usage(peer.slcam))
    early, late = (numpy.median(part, axis=0) for part in (usages[: ROUNDS // 3], usages[-(ROUNDS // 3) :]))
    print(f"{CAPTURES // ROUNDS * ROUNDS} clouds and {ROUNDS} failures; from {usages[0]} to {usages[-1]}")
    resident_mb, _, threads, descriptors = late - early
    assert resident_mb < MAX_GROWTH_MB and threads <= 1 and descriptors <= 1
