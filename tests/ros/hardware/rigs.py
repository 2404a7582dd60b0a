"""Rig files for the emulated devices, and readers for what comes of them."""

import numpy
import rospy
from diagnostic_msgs.msg import DiagnosticArray
from emulated import DLP
from harness import wait_for
from sensor_msgs.msg import PointCloud2

LEDS = {"current": [100, 100, 100], "inverted": False, "max_brightness": 1.5}
WHITE_DLP = DLP | {"projector": {"kind": "dlpc900", "leds": LEDS}}
VIDEO = {"projector": {"kind": "video", "settle_ms": 5}}


def depth_of(cloud: PointCloud2):
    return numpy.frombuffer(cloud.data, "f4").reshape(cloud.height, cloud.width, 4)[..., 2]


def diagnostics(client):
    """The node's next status: its level, and its values."""
    statuses = []
    subscription = rospy.Subscriber("/diagnostics", DiagnosticArray, lambda it: statuses.extend(it.status))
    status = wait_for(lambda: [it for it in statuses if client.ns[1:] + "/" in it.name], "diagnostics")[0]
    subscription.unregister()
    return status.level, {it.key: it.value for it in status.values}
