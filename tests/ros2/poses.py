"""A robot's poses, as messages."""

import numpy
from emulated import BOARD_IN_BASE, CAMERA_ON_FLANGE, matrix_of
from geometry_msgs.msg import Point, Pose, Quaternion


def flange_at(place):
    """Where the robot is when its camera sees the board there."""
    m = matrix_of(BOARD_IN_BASE) @ numpy.linalg.inv(matrix_of(CAMERA_ON_FLANGE) @ matrix_of(place))
    w = numpy.sqrt(numpy.trace(m)) / 2
    x, y, z = numpy.array([m[2, 1] - m[1, 2], m[0, 2] - m[2, 0], m[1, 0] - m[0, 1]]) / (4 * w)
    return Pose(position=Point(x=m[0, 3], y=m[1, 3], z=m[2, 3]), orientation=Quaternion(x=x, y=y, z=z, w=w))


def xyz(message):
    return [message.x, message.y, message.z]
