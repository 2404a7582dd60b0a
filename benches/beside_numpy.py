"""Files to file, whole process, warm: `slcam decode` beside numpy_decode.py."""

import sys
from pathlib import Path

import harness


def compare(slcam: Path, recording: Path, folder: Path, runs: int) -> None:
    def tidy() -> None:
        """Neither side should pay for freeing the last round's file."""
        for path in folder.glob("*.pcd"):
            path.unlink()

    script = Path(__file__).with_name("numpy_decode.py")
    numpy_ms, raw_ms, filtered_ms = harness.medians_ms(
        runs,
        lambda: harness.run(sys.executable, script, recording, folder / "numpy.pcd"),
        lambda: harness.run(slcam, "decode", recording, "-o", folder / "raw.pcd", "--raw"),
        lambda: harness.run(slcam, "decode", recording, "-o", folder / "filtered.pcd"),
        tidy=tidy,
    )
    clouds = (harness.read_pcd(folder / name) for name in ("raw.pcd", "numpy.pcd"))
    print(f"{recording.name}: {harness.check_same_cloud(*clouds)}")
    print(f"  NumPy and OpenCV: {numpy_ms:.0f} ms")
    for name, time_ms in [("--raw", raw_ms), ("with default filters", filtered_ms)]:
        print(f"  slcam {name}: {time_ms:.0f} ms, {numpy_ms / time_ms:.2f} times faster")


def main() -> None:
    parser = harness.parser(__doc__, runs=7)
    harness.add_recordings(parser)
    arguments = parser.parse_intermixed_args()
    for recording, folder in harness.recordings(arguments.slcam, arguments.recordings):
        compare(arguments.slcam, recording, folder, arguments.runs)


if __name__ == "__main__":
    main()
