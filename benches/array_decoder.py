"""The baselines' decoder: whole-image float32 arithmetic, in NumPy or PyTorch alike.

It reads columns from coarse-to-fine phase, or from Gray code with phase, and has no filter.
"""

import math
from collections.abc import Callable
from types import ModuleType

import numpy as np
from scan import Array, Fields, Scan

MIN_AMPLITUDE = 5
MAX_MISS_TURNS = 0.35
UNDISTORTION_ROUNDS = 3


def fringe_weights(group: Fields) -> Array:
    """Summed with these, a group's frames give B cos(phase) and B sin(phase)."""
    steps = group["steps"]
    turns = group.get("start_deg", 0) / 360 + group.get("direction", 1) * np.arange(steps) / steps
    return (2 / steps * np.stack([np.cos(math.tau * turns), -np.sin(math.tau * turns)])).astype(np.float32)


class ArrayDecoder:
    """`xp` is numpy or torch, and `place` moves a NumPy array to where that works."""

    def __init__(self, scan: Scan, xp: ModuleType, place: Callable[[Array], Array]) -> None:
        self.scan, self.xp = scan, xp
        self.rays = place(scan.rays())
        self.phases = sorted(scan.of_kind("phase"), key=lambda group: -group["period"])
        self.weights = [place(fringe_weights(group)) for group in self.phases]
        self.projector = scan.calibration["projector"]

        # The projector sees each ray as a line, whatever the scene.
        (x, y), r = self.rays, self.projector["rotation"]
        a, b, c = (r[row] * x + r[row + 1] * y + r[row + 2] for row in (0, 3, 6))
        tx, ty, tz = self.projector["translation_m"]
        run = a * tz - c * tx
        self.turned_x, self.turned_z = a, c
        self.slope, self.intercept = (b * tz - c * ty) / run, (a * ty - b * tx) / run

    def cloud(self, frames: Array, bgr: Array | None) -> Array:
        """float32[height, width, 4]: x, y, z and the colour's four bytes."""
        xp = self.xp
        column, valid = self.columns(frames)
        z = self.depth(column)
        z = xp.where(valid & (z > 0), z, math.nan)
        return xp.stack([self.rays[0] * z, self.rays[1] * z, z, self.colour(frames, bgr)], -1)

    def columns(self, frames: Array) -> tuple[Array, Array]:
        xp, width = self.xp, self.scan.projector_size["width"]
        has_gray = bool(self.scan.of_kind("gray"))
        column = self.stripe_centres(frames) if has_gray else (width - 1) / 2
        valid = xp.amax(frames[self.phases[-1]["frames"]], 0) < 255
        for number, (group, weights) in enumerate(zip(self.phases, self.weights, strict=True)):
            cos, sin = xp.tensordot(weights, self.floats(frames[group["frames"]]), 1)
            miss = xp.arctan2(sin, cos) / math.tau - column / group["period"]
            miss -= xp.round(miss)
            column = column + miss * group["period"]
            if number > 0:
                valid &= abs(miss) <= MAX_MISS_TURNS
        valid &= (cos * cos + sin * sin >= MIN_AMPLITUDE**2) & (column >= -1) & (column <= width)
        return column, valid

    def stripe_centres(self, frames: Array) -> Array:
        xp = self.xp
        [gray], [white], [black] = (self.scan.of_kind(kind) for kind in ("gray", "white", "black"))
        middle = frames[white["frames"].start] // 2 + frames[black["frames"].start] // 2
        first, *rest = frames[gray["frames"]] > middle
        bit, stripe = first, xp.asarray(first, dtype=xp.int16)
        for is_bright in rest:
            bit = bit ^ is_bright
            stripe = 2 * stripe + bit
        return (self.floats(stripe) + 0.5) * gray["stripe"] - (0.5 + gray.get("offset", 0))

    def depth(self, column: Array) -> Array:
        k1, k2, p1, p2, k3 = self.projector["distortion"]
        (focal, _, centre, *_), (tx, _, tz) = self.projector["matrix"], self.projector["translation_m"]
        x = distorted = (column - centre) / focal
        for _ in range(UNDISTORTION_ROUNDS):
            y = self.slope * x + self.intercept
            r2 = x * x + y * y
            x = (distorted - p2 * r2) / (1 + r2 * (k1 + r2 * (k2 + r2 * k3)) + 2 * p1 * y + 2 * p2 * x)
        return (tx - x * tz) / (x * self.turned_z - self.turned_x)

    def colour(self, frames: Array, bgr: Array | None) -> Array:
        xp = self.xp
        if bgr is None:
            lit = self.floats(frames[(self.scan.of_kind("white") or self.phases)[-1]["frames"]]).mean(0)
            packed = xp.asarray(lit + 0.5, dtype=xp.int32) * 0x010101
        else:
            blue, green, red = (xp.asarray(bgr[..., channel], dtype=xp.int32) for channel in range(3))
            packed = blue | green << 8 | red << 16
        return (packed | -1 << 24).view(xp.float32)

    def floats(self, array: Array) -> Array:
        return self.xp.asarray(array, dtype=self.xp.float32)
