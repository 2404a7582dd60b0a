"""Time and peak memory at ten times the pixels, and at ten times the frames, beside the usual size."""

import os
import subprocess
import sys
from pathlib import Path

import harness
import yaml

USUAL_SIZE = "1920x1200"
TENFOLD_SIZE = "6072x3795"


def measure(slcam: Path, recording: Path, runs: int) -> dict[str, float]:
    in_memory = harness.bench(slcam, recording, "--runs", runs)
    peaks_kib = []

    def decode() -> None:
        with subprocess.Popen(
            [slcam, "decode", recording], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        if status != 0:
            sys.exit(f"slcam could not decode {recording}")
        peaks_kib.append(usage.ru_maxrss)

    [whole_ms] = harness.medians_ms(1, decode)
    return {
        "million samples": in_memory["width"] * in_memory["height"] * in_memory["frames"] / 1e6,
        "ms in memory": in_memory["total_ms"],
        "ms for slcam decode": whole_ms,
        "MB at its peak": peaks_kib[-1] * 1024 / 1e6,
    }


def with_ten_acquisitions(recording: Path) -> Path:
    file = yaml.safe_load((recording / "recording.yaml").read_text())
    file["acquisitions"] = [dict(file["acquisitions"][0]) for _ in range(10)]
    (recording / "tenfold.yaml").write_text(yaml.safe_dump(file))
    return recording / "tenfold.yaml"


def main() -> None:
    arguments = harness.parser(__doc__, runs=7).parse_args()
    slcam, runs = arguments.slcam, arguments.runs
    with harness.scratch() as folder:
        for size in USUAL_SIZE, TENFOLD_SIZE:
            harness.run(slcam, "record", folder / size, "--simulate", size)
        usual = measure(slcam, folder / USUAL_SIZE, runs)
        for name, recording in [
            ("pixels", folder / TENFOLD_SIZE),
            ("frames", with_ten_acquisitions(folder / USUAL_SIZE)),
        ]:
            print(f"ten times the {name}:")
            for unit, value in measure(slcam, recording, runs).items():
                print(f"  {usual[unit]:.1f} to {value:.1f} {unit}: {value / usual[unit]:.1f} times")


if __name__ == "__main__":
    main()
