"""What the comparisons share: running slcam, timing in turn, and checking that results agree."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

SIMULATED_SIZE = "2448x2048"
# The baselines judge a pixel by fixed thresholds, and slcam by the frames' own noise.
MIN_SHARED = 0.97
MIN_AGREEING = 0.999
# Only slcam removes the projector's ripples.
TOLERANCE_M = 3e-4


def parser(description: str | None, runs: int) -> argparse.ArgumentParser:
    result = argparse.ArgumentParser(description=description)
    result.add_argument("slcam", type=lambda name: Path(name).absolute(), help="the program")
    result.add_argument("--runs", type=int, default=runs, help="the number to take medians of")
    return result


def add_recordings(to: argparse.ArgumentParser) -> None:
    to.add_argument(
        "recordings", nargs="*", default=[SIMULATED_SIZE], help="folders, or sizes to simulate [%(default)s]"
    )


def run(*command: object) -> str:
    words = [str(word) for word in command]
    result = subprocess.run(words, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{' '.join(words)} failed:\n{result.stderr}")
    return result.stdout


@contextmanager
def scratch() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="slcam-bench-") as folder:
        yield Path(folder)


def recordings(slcam: Path, names: list[str]) -> Iterator[tuple[Path, Path]]:
    """Each recording's folder, and one to write in."""
    for name in names:
        with scratch() as folder:
            recording = Path(name)
            if not recording.is_dir():
                recording = folder / f"simulated-{name}"
                run(slcam, "record", recording, "--simulate", name)
            yield recording, folder


def bench(slcam: Path, *arguments: object) -> dict[str, Any]:
    return dict(json.loads(run(slcam, "bench", "--json", *arguments)))


def medians_ms(
    runs: int, *jobs: Callable[[], object], tidy: Callable[[], object] = lambda: None
) -> list[float]:
    """Takes the jobs in turn, so that all meet the same machine. The first round only warms up."""

    def timed_ms(job: Callable[[], object]) -> float:
        start = time.perf_counter()
        job()
        return 1e3 * (time.perf_counter() - start)

    def one_round() -> list[float]:
        tidy()
        return [timed_ms(job) for job in jobs]

    _, *rounds = [one_round() for _ in range(1 + runs)]
    return [statistics.median(times) for times in zip(*rounds, strict=True)]


def read_pcd(path: Path) -> Any:
    return np.frombuffer(path.read_bytes().split(b"DATA binary\n", 1)[1], np.float32).reshape(-1, 4)


def check_alike(ours: Any, theirs: Any, tolerance: float, min_agreeing: float = MIN_AGREEING) -> str:
    """Ends the program unless two lists of vectors, NaN where unknown, are nearly the same."""
    known = [~np.isnan(vectors).any(1) for vectors in (ours, theirs)]
    both = known[0] & known[1]
    shared = both.sum() / (known[0] | known[1]).sum()
    agreeing = (abs(ours[both] - theirs[both]).max(1) <= tolerance).mean()
    verdict = f"{shared:.2%} of the pixels shared, {agreeing:.3%} of them within {tolerance:g}"
    if not (shared >= MIN_SHARED and agreeing >= min_agreeing):
        sys.exit(f"the baseline's result is not slcam's: {verdict}")
    return verdict


def check_same_cloud(ours: Any, theirs: Any) -> str:
    our_colours, their_colours = (cloud.view(np.uint8)[:, 12:].astype(np.int16) for cloud in (ours, theirs))
    if abs(our_colours - their_colours).max() > 1:
        sys.exit("the baseline's colours are not slcam's")
    return check_alike(ours[:, :3], theirs[:, :3], TOLERANCE_M) + " m"
