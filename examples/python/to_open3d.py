"""A capture as an Open3D cloud, and its largest plane. Usage: to_open3d.py [RECORDING]"""

import sys

import numpy
import open3d
import pyslcam

with pyslcam.Scanner.replay(sys.argv[1]) if sys.argv[1:] else pyslcam.Scanner.simulate() as scanner:
    capture = scanner.capture()

has_point = numpy.isfinite(capture.depth)
cloud = open3d.geometry.PointCloud(open3d.utility.Vector3dVector(capture.xyz[has_point].astype(float)))
cloud.colors = open3d.utility.Vector3dVector(capture.colour[has_point] / 255)
_, on_plane = cloud.segment_plane(distance_threshold=0.001, ransac_n=3, num_iterations=100)
print(f"{len(on_plane)} of {len(cloud.points)} points lie on the largest plane")
open3d.visualization.draw_geometries([cloud], front=[0, 0, -1], up=[0, -1, 0])
