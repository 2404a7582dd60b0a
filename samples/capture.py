#!/usr/bin/python3
"""Lets the assistant choose the exposures, turns a filter on, and captures one cloud.

ROS_NAMESPACE=slcam samples/capture.py
"""

import queue

import dynamic_reconfigure.client
import numpy
import rospy
from sensor_msgs.msg import PointCloud2
from slcam.srv import CaptureAssistantSuggestSettings, CaptureWithResult


def main() -> None:
    rospy.init_node("capture_sample", anonymous=True)
    rospy.wait_for_service("capture", timeout=30)
    clouds: queue.Queue[PointCloud2] = queue.Queue()
    rospy.Subscriber("points/xyz", PointCloud2, clouds.put, buff_size=1 << 24)

    suggest = rospy.ServiceProxy("capture_assistant/suggest_settings", CaptureAssistantSuggestSettings)
    suggest(max_capture_time=rospy.Duration(1))
    settings = dynamic_reconfigure.client.Client("settings")
    settings.update_configuration({"processing_filters_reflection_removal_enabled": True})

    result = rospy.ServiceProxy("capture_with_result", CaptureWithResult)()
    if not result.success:
        raise SystemExit(result.message)
    # Other clients may be capturing too.
    while (cloud := clouds.get(timeout=30)).header.stamp != result.stamp:
        pass

    z = numpy.frombuffer(cloud.data, "f4").reshape(cloud.height, cloud.width, 4)[..., 2]
    print(f"{numpy.isfinite(z).sum()} points, at a median of {numpy.nanmedian(z):.2f} m")


if __name__ == "__main__":
    main()
