"""A recording, read as a user's own script would: with PyYAML and OpenCV."""

from pathlib import Path
from typing import Any

import cv2
import numpy as np
import yaml

# NumPy's or PyTorch's.
Array = Any
Fields = dict[str, Any]


def frame_count(group: Fields) -> int:
    if group["kind"] == "gray":
        return int(group["bits"]) * (2 if group.get("inverses") else 1)
    return int(group.get("steps", 1))


class Scan:
    """One acquisition of 8-bit frames, whose names sort in their order."""

    def __init__(self, folder: Path) -> None:
        file = yaml.safe_load((folder / "recording.yaml").read_text())
        paths = sorted(folder.glob(file["acquisitions"][0]["frames"]))
        self.frames = np.stack([cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in paths])
        self.bgr = cv2.imread(str(folder / file["colour"])) if "colour" in file else None
        self.projector_size: Fields = file["projector"]
        self.calibration: Fields = yaml.safe_load((folder / file["calibration"]).read_text())
        self.groups: list[Fields] = file["patterns"]
        first = 0
        for group in self.groups:
            group["frames"] = slice(first, first := first + frame_count(group))

    def of_kind(self, kind: str) -> list[Fields]:
        return [group for group in self.groups if group["kind"] == kind]

    def rays(self) -> Array:
        """Where each pixel's ray meets z = 1: a plane of x and one of y."""
        camera = self.calibration["camera"]
        matrix, distortion = np.reshape(camera["matrix"], (3, 3)), np.array(camera["distortion"])
        size = camera["width"], camera["height"]
        maps = cv2.initInverseRectificationMap(matrix, distortion, np.eye(3), np.eye(3), size, cv2.CV_32FC1)
        return np.stack(maps)
