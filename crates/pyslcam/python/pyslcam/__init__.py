"""Structured-light 3D scanning: pattern frames in, NumPy point clouds out.

`decode` reads a recording, a `Decoder` takes frames in an array, and a `Scanner` drives a rig.
"""

from ._native import *  # noqa: F403
