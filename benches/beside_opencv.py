"""Gray code to projector columns and rows, in memory: slcam on the CPU beside OpenCV's structured_light.

That module decodes only pairs of cameras, so it is given the frames twice, and its time is halved.
"""

from pathlib import Path

import cv2
import harness
import numpy as np
from scan import Array, Scan

# The second camera sees what the first does, this far to the right.
SHIFT_PX = 8
CHECKED_PIXELS = 5000


class OpenCv:
    def __init__(self, scan: Scan) -> None:
        (columns, rows), [black], [white] = (scan.of_kind(kind) for kind in ("gray", "black", "white"))
        size = (
            scan.projector_size["width"] / columns["stripe"],
            scan.projector_size["height"] / rows["stripe"],
        )
        self.pattern = cv2.structured_light.GrayCodePattern_create(*map(round, size))
        stacks = scan.frames, np.roll(scan.frames, SHIFT_PX, axis=2)
        self.bits = [list(stack[columns["frames"].start : rows["frames"].stop]) for stack in stacks]
        self.black, self.white = ([stack[it["frames"].start] for stack in stacks] for it in (black, white))

    def decode(self) -> None:
        _, self.disparity = self.pattern.decode(self.bits, blackImages=self.black, whiteImages=self.white)

    def check(self, stripes: Array) -> str:
        """`decode` keeps its codes to itself, so some are read again with the function that it calls."""
        matched = np.argwhere(abs(self.disparity - SHIFT_PX) < 0.01)
        if len(matched) < CHECKED_PIXELS:
            raise SystemExit("OpenCV did not match the two stacks")
        y, x = np.random.default_rng(1).choice(matched, CHECKED_PIXELS).T
        theirs = [self.pattern.getProjPixel(self.bits[0], *it)[1] for it in np.stack([x, y], 1).tolist()]
        # OpenCV gives whole stripes, and trusts weak bits that slcam passes over.
        return harness.check_alike(stripes[y, x], np.array(theirs, float), 1, min_agreeing=0.99) + " stripe"


def stripes_by_slcam(slcam: Path, recording: Path, scan: Scan) -> Array:
    """Each pixel's column and row as OpenCV counts them, but with fractions."""
    with harness.scratch() as folder:
        harness.run(slcam, "decode", recording, "--device", "cpu", "--raw", "--codes", folder / "codes.npy")
        codes_px = np.load(folder / "codes.npy")
    offsets, widths = np.transpose([(it.get("offset", 0), it["stripe"]) for it in scan.of_kind("gray")])
    return (codes_px + 0.5 + offsets) / widths - 0.5


def main() -> None:
    parser = harness.parser(__doc__, runs=5)
    parser.add_argument("recording", type=Path, help="Gray code with inverses, in OpenCV's order")
    arguments = parser.parse_args()
    slcam, recording = arguments.slcam, arguments.recording
    scan = Scan(recording)
    opencv = OpenCv(scan)
    stack_ms = harness.medians_ms(arguments.runs, opencv.decode)[0] / 2
    slcam_ms = harness.bench(slcam, recording, "--device", "cpu", "--raw", "--codes", "--runs", 21)[
        "total_ms"
    ]
    print(f"{recording.name}: {opencv.check(stripes_by_slcam(slcam, recording, scan))}")
    print(f"  OpenCV {cv2.__version__}: {stack_ms:.0f} ms a stack")
    print(f"  slcam: {slcam_ms:.1f} ms, {stack_ms / slcam_ms:.1f} times faster")


if __name__ == "__main__":
    main()
