#!/usr/bin/env python3
"""Times a cloud from its publisher to an rclpy callback: slcam's, and the same cloud from rclpy.

scripts/isolated bash -c 'source ros2/setup.bash && benches/ros2_latency.py RECORDING'
"""

import argparse
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import rclpy
from sensor_msgs.msg import PointCloud2
from slcam_interfaces.msg import CaptureStats
from std_srvs.srv import Trigger

RUNS = 30
PROFILE = Path(__file__).parents[1] / "ros2/slcam/config/shared_memory.xml"


def seconds(stamp: Any) -> float:
    return float(stamp.sec + 1e-9 * stamp.nanosec)


def republish(node: Any) -> None:
    """Keeps slcam's first cloud, and sends it again at each call."""
    clouds: list[PointCloud2] = []
    subscription = node.create_subscription(PointCloud2, "points/xyz", clouds.append, 1)
    publisher = node.create_publisher(PointCloud2, "python/points", 10)
    capture = node.create_client(Trigger, "capture")
    capture.wait_for_service()
    while not clouds:
        rclpy.spin_until_future_complete(node, capture.call_async(Trigger.Request()))
        rclpy.spin_once(node, timeout_sec=1)
    node.destroy_subscription(subscription)

    def publish(_: Any, response: Any) -> Any:
        clouds[0].header.stamp = node.get_clock().now().to_msg()
        publisher.publish(clouds[0])
        publisher.wait_for_all_acked(rclpy.duration.Duration(seconds=2))
        return response

    node.create_service(Trigger, "python/capture", publish)
    rclpy.spin(node)


def measure(node: Any) -> None:
    """The two take turns, so that both meet the same load."""
    clients = [node.create_client(Trigger, name) for name in ("capture", "python/capture")]
    clients[1].wait_for_service()
    delays_ms: list[list[float]] = [[], []]
    for topic, delays in zip(("points/xyz", "python/points"), delays_ms, strict=True):
        node.create_subscription(
            PointCloud2,
            topic,
            lambda it, to=delays: to.append(1e3 * (time.time() - seconds(it.header.stamp))),
            10,
        )
    stats: list[CaptureStats] = []
    node.create_subscription(CaptureStats, "capture_stats", stats.append, 10)
    time.sleep(2)
    for run in range(RUNS):
        for client, delays in zip(clients, delays_ms, strict=True):
            call = client.call_async(Trigger.Request())
            while not call.done() or len(delays) <= run:
                rclpy.spin_once(node)
    ours, python = map(statistics.median, delays_ms)
    scan = statistics.median(it.acquire_ms + it.upload_ms + it.decode_ms + it.download_ms for it in stats)
    print(f"stamp to callback: slcam {ours:.0f} ms, rclpy {python:.0f} ms, ratio {ours / python:.2f}")
    print(f"without slcam's scan, which takes {scan:.0f} ms after the stamp: {(ours - scan) / python:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recording")
    parser.add_argument("--republish", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    rclpy.init(args=[])
    if arguments.republish:
        return republish(rclpy.create_node("python"))
    commands = [
        ["slcam", "ros2", "--ros-args", "-p", f"file_camera_path:={arguments.recording}"],
        [sys.executable, *sys.argv, "--republish"],
    ]
    # As the launch files do, for slcam alone.
    environments = [os.environ | {"FASTRTPS_DEFAULT_PROFILES_FILE": str(PROFILE)}, dict(os.environ)]
    peers = [
        subprocess.Popen(command, env=env, stderr=subprocess.DEVNULL)
        for command, env in zip(commands, environments, strict=True)
    ]
    try:
        measure(rclpy.create_node("bench"))
    finally:
        for peer in peers:
            peer.terminate()
            peer.wait()


if __name__ == "__main__":
    main()
