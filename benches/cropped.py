"""From a replay's last frame to a roscpp callback: images cropped to a quarter, beside whole ones.

Run it through scripts/isolated.
"""

import json
from pathlib import Path
from statistics import median

import graph
import harness
import numpy as np
from scan import Scan

HALF_HEIGHT_MM = 30


def quarter_settings(slcam: Path, recording: Path, folder: Path) -> Path:
    """A box around the scene's median depth, whose near face fills the middle quarter of the image."""
    harness.run(slcam, "decode", recording, "--depth", folder / "depth.npy")
    z = 1e3 * float(np.nanmedian(np.load(folder / "depth.npy")))
    camera = Scan(recording).calibration["camera"]
    focal_px = float(np.ravel(camera["matrix"])[0])
    x, y = ((z - HALF_HEIGHT_MM) * camera[side] / (4 * focal_px) for side in ("width", "height"))
    box = {"PointO": [-x, -y, z], "PointA": [x, -y, z], "PointB": [-x, y, z]}
    box["Extents"] = [-HALF_HEIGHT_MM, HALF_HEIGHT_MM]
    region = {"Box": {"Enabled": True, "CropImages": True, **box}}
    path = folder / "settings.yaml"
    path.write_text(json.dumps({"format": 2, "Settings": {"RegionOfInterest": region}}))
    return path


def main() -> None:
    parser = harness.parser(__doc__, runs=41)
    harness.add_recordings(parser)
    arguments = parser.parse_intermixed_args()
    for recording, folder in harness.recordings(arguments.slcam, arguments.recordings):
        times_ms = []
        for options in [], [f"_settings_file:={quarter_settings(arguments.slcam, recording, folder)}"]:
            with graph.master(), graph.replay(arguments.slcam, recording, *options):
                reports = graph.ask_peer("call", arguments.runs)
            decode_ms, rest_ms = (median(it[key] for it in reports) for key in ("decode_ms", "publishing_ms"))
            times_ms.append(decode_ms + rest_ms)
            print(
                f"{reports[0]['bytes'] / 1e6:.1f} MB: kernels {decode_ms:.1f} ms, the rest {rest_ms:.1f} ms"
            )
        print(f"{recording.name}: cropped takes {times_ms[1] / times_ms[0]:.2f} times as long")


if __name__ == "__main__":
    main()
