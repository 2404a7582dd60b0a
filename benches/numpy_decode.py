"""A recording to a PCD file, in plain NumPy and OpenCV. Usage: numpy_decode.py RECORDING CLOUD.pcd"""

import sys
from pathlib import Path

import numpy as np
from array_decoder import ArrayDecoder
from scan import Scan


def main() -> None:
    recording, output = map(Path, sys.argv[1:])
    scan = Scan(recording)
    cloud = ArrayDecoder(scan, np, np.asarray).cloud(scan.frames, scan.bgr)
    height, width, _ = cloud.shape
    with output.open("wb") as file:
        file.write(
            "VERSION 0.7\nFIELDS x y z rgba\nSIZE 4 4 4 4\nTYPE F F F U\nCOUNT 1 1 1 1\n"
            f"WIDTH {width}\nHEIGHT {height}\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {width * height}\n"
            "DATA binary\n".encode()
        )
        cloud.tofile(file)


if __name__ == "__main__":
    main()
