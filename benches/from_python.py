"""Frames in an array to `xyz`: pyslcam beside the same decode in NumPy, or in PyTorch on a GPU."""

import argparse
from pathlib import Path

import harness
import numpy as np
import pyslcam
import yaml
from array_decoder import ArrayDecoder
from scan import Array, Scan


def compare(arguments: argparse.Namespace, recording: Path) -> None:
    scan = Scan(recording)
    groups = yaml.safe_load((recording / "recording.yaml").read_text())["patterns"]
    patterns = pyslcam.Patterns(scan.projector_size["width"], scan.projector_size["height"], groups)
    ours = pyslcam.Decoder(patterns, scan.calibration, device="gpu" if arguments.torch else "cpu")
    if arguments.torch:
        import torch

        on_gpu = ArrayDecoder(scan, torch, lambda array: torch.from_numpy(array).cuda())

        def theirs() -> Array:
            with torch.inference_mode():
                return on_gpu.cloud(torch.from_numpy(scan.frames).cuda(), None).cpu().numpy()
    else:
        on_cpu = ArrayDecoder(scan, np, np.asarray)

        def theirs() -> Array:
            return on_cpu.cloud(scan.frames, None)

    def xyz(raw: bool) -> Array:
        return ours.decode(scan.frames, raw=raw, outputs=["xyz"]).xyz

    clouds = (cloud[..., :3].reshape(-1, 3) for cloud in (xyz(raw=True), theirs()))
    print(f"{recording.name}: {harness.check_alike(next(clouds), next(clouds), harness.TOLERANCE_M)}")
    theirs_ms, *ours_ms = harness.medians_ms(
        arguments.runs,
        theirs,
        lambda: xyz(raw=True),
        lambda: xyz(raw=False),
        lambda: ours.decode(scan.frames),
    )
    print(f"  {'PyTorch' if arguments.torch else 'NumPy'}: {theirs_ms:.1f} ms")
    for name, time_ms in zip(["raw", "with default filters", "and every output"], ours_ms, strict=True):
        print(f"  pyslcam {name}: {time_ms:.1f} ms, {theirs_ms / time_ms:.1f} times faster")


def main() -> None:
    parser = harness.parser(__doc__, runs=15)
    harness.add_recordings(parser)
    parser.add_argument("--torch", action="store_true", help="compare on the GPU")
    arguments = parser.parse_intermixed_args()
    for recording, _ in harness.recordings(arguments.slcam, arguments.recordings):
        compare(arguments, recording)


if __name__ == "__main__":
    main()
