"""Your own projector and camera: patterns out, frames in, a cloud. Usage: own_frames.py CLOUD.ply"""

import sys

import numpy
import pyslcam
from numpy.typing import NDArray

WIDTH, HEIGHT = 640, 480
LENS = {"width": WIDTH, "height": HEIGHT, "matrix": [[800, 0, 320], [0, 800, 240], [0, 0, 1]]}
LENS |= {"distortion": [0, 0, 0, 0, 0]}
# A file from `slcam calibrate` serves as well.
CALIBRATION = {"camera": LENS, "projector": LENS | {"rotation": numpy.eye(3), "translation_m": [-0.1, 0, 0]}}


def project_and_photograph(image: NDArray[numpy.uint8]) -> NDArray[numpy.uint8]:
    """Replace this with your devices. It pretends that a wall at 1 m shifts the image by 80 pixels."""
    shifted = numpy.pad(image, ((0, 0), (80, 0)))[:, :WIDTH]
    return (20 + 0.8 * shifted).round().astype(numpy.uint8)


patterns = pyslcam.Patterns(WIDTH, HEIGHT, "precise")
decoder = pyslcam.Decoder(patterns, CALIBRATION)
capture = decoder.decode([project_and_photograph(image) for image in patterns.images()])
print(f"{capture.verdict}; the median depth is {numpy.nanmedian(capture.depth):.3f} m")
capture.save(sys.argv[1])
