"""Frames in host memory to a cloud in host memory: slcam beside the same decode in PyTorch.

Needs torch, NumPy, OpenCV and PyYAML.
"""

import argparse
from pathlib import Path

import harness
import torch
from array_decoder import ArrayDecoder
from scan import Array, Scan


def compare(arguments: argparse.Namespace, recording: Path, folder: Path) -> None:
    device, slcam = torch.device(arguments.device), arguments.slcam
    on_gpu = device.type == "cuda"
    slcam_device = ["--device", "gpu" if on_gpu else "cpu"]

    def pinned(tensor: Array) -> Array:
        return tensor.pin_memory() if on_gpu else tensor

    def uploaded(tensor: Array) -> Array:
        return None if tensor is None else tensor.to(device, non_blocking=True)

    scan = Scan(recording)
    decoder = ArrayDecoder(scan, torch, lambda array: torch.from_numpy(array).to(device))
    decode = torch.compile(decoder.cloud) if arguments.compile else decoder.cloud
    frames = pinned(torch.from_numpy(scan.frames))
    bgr = None if scan.bgr is None else pinned(torch.from_numpy(scan.bgr))
    cloud = pinned(torch.empty((*frames.shape[1:], 4)))

    def capture() -> None:
        with torch.inference_mode():
            cloud.copy_(decode(uploaded(frames), uploaded(bgr)), non_blocking=True)
        if on_gpu:
            torch.cuda.synchronize()

    [torch_ms] = harness.medians_ms(arguments.runs, capture)
    raw, filtered = (
        harness.bench(slcam, recording, "--runs", arguments.runs, *slcam_device, *flags)
        for flags in (["--raw"], [])
    )
    harness.run(slcam, "decode", recording, "--raw", "-o", folder / "raw.pcd", *slcam_device)
    verdict = harness.check_same_cloud(harness.read_pcd(folder / "raw.pcd"), cloud.numpy().reshape(-1, 4))

    print(f"{recording.name} on {raw['device']}: {verdict}")
    print(f"  PyTorch {torch.__version__}, {'compiled' if arguments.compile else 'eager'}: {torch_ms:.2f} ms")
    for name, result in [("--raw", raw), ("with default filters", filtered)]:
        print(
            f"  slcam {name}: {result['total_ms']:.2f} ms, {torch_ms / result['total_ms']:.2f} times faster"
        )


def main() -> None:
    parser = harness.parser(__doc__, runs=21)
    harness.add_recordings(parser)
    parser.add_argument("--device", default="cuda", help="PyTorch's: cuda or cpu")
    parser.add_argument("--compile", action="store_true", help="fuse PyTorch's kernels with torch.compile")
    arguments = parser.parse_intermixed_args()
    for recording, folder in harness.recordings(arguments.slcam, arguments.recordings):
        compare(arguments, recording, folder)


if __name__ == "__main__":
    main()
