from collections.abc import Sequence
from os import PathLike
from typing import Any, Literal, TypeAlias, TypedDict, final, type_check_only

from numpy import float32, float64, uint8
from numpy.typing import ArrayLike, NDArray

__all__ = [
    "REASONS",
    "BadCaptureError",
    "Board",
    "CameraError",
    "Capture",
    "Decoder",
    "Error",
    "InputError",
    "OpenCLError",
    "Patterns",
    "Scanner",
    "calibrate",
    "check",
    "decode",
    "solve_hand_eye",
]

_Path: TypeAlias = str | PathLike[str]
_Settings: TypeAlias = _Path | dict[str, Any]
_Outputs: TypeAlias = Sequence[Literal["xyz", "colour", "snr", "normals", "codes", "reasons"]]
_Verdict: TypeAlias = Literal["good", "suspect", "bad"]
_Mount: TypeAlias = Literal["arm", "fixed"]

@type_check_only
class _Finding(TypedDict):
    code: str
    message: str

@type_check_only
class _Report(TypedDict):
    verdict: _Verdict
    findings: list[_Finding]
    pixels: dict[str, int]

@type_check_only
class _Fit(TypedDict):
    rms_px: float
    used: list[int]
    missing_poses: list[str]

@type_check_only
class _HandEye(TypedDict):
    parent_from_camera: NDArray[float64]
    mount: _Mount
    rms_mm: float
    rms_deg: float
    used: list[int]

REASONS: list[str]

class Error(Exception): ...
class InputError(Error): ...
class OpenCLError(Error): ...
class CameraError(Error): ...

class BadCaptureError(Error):
    report: _Report
    reasons: NDArray[uint8] | None

@final
class Capture:
    @property
    def xyz(self) -> NDArray[float32]: ...
    @property
    def depth(self) -> NDArray[float32]: ...
    @property
    def colour(self) -> NDArray[uint8]: ...
    @property
    def snr(self) -> NDArray[float32]: ...
    @property
    def normals(self) -> NDArray[float32]: ...
    @property
    def codes(self) -> NDArray[float32]: ...
    @property
    def reasons(self) -> NDArray[uint8]: ...
    @property
    def verdict(self) -> _Verdict: ...
    @property
    def report(self) -> _Report: ...
    def save(self, path: _Path) -> None: ...

@final
class Patterns:
    def __new__(
        cls,
        width: int,
        height: int,
        groups: Literal["fast", "precise", "shiny"] | Sequence[dict[str, Any]],
        *,
        both_axes: bool = False,
    ) -> Patterns: ...
    @property
    def groups(self) -> list[dict[str, Any]]: ...
    def images(self, gamma: float = 1.0) -> NDArray[uint8]: ...
    def __len__(self) -> int: ...

@final
class Decoder:
    def __new__(
        cls,
        patterns: Patterns,
        calibration: _Path | dict[str, Any] | None = None,
        *,
        bit_depth: int | None = None,
        settings: _Settings | None = None,
        device: str | None = None,
    ) -> Decoder: ...
    def decode(
        self,
        frames: ArrayLike,
        second_frames: ArrayLike | None = None,
        *,
        raw: bool = False,
        outputs: _Outputs | None = None,
    ) -> Capture: ...

@final
class Board:
    def __new__(cls, corners_x: int, corners_y: int, square_mm: float) -> Board: ...

@final
class Scanner:
    @staticmethod
    def open(
        serial_number: str | None = None,
        *,
        rig: _Path | None = None,
        calibrating: bool = False,
        settings: _Settings | None = None,
        device: str | None = None,
    ) -> Scanner: ...
    @staticmethod
    def replay(folder: _Path, *, settings: _Settings | None = None, device: str | None = None) -> Scanner: ...
    @staticmethod
    def simulate(
        scene: _Path | None = None, *, settings: _Settings | None = None, device: str | None = None
    ) -> Scanner: ...
    def capture(self, *, outputs: _Outputs | None = None) -> Capture: ...
    def save_last_capture(self, folder: _Path) -> None: ...
    def record_board(self, folder: _Path) -> None: ...
    def check(self, board: Board) -> dict[str, Any]: ...
    def run_assistant(
        self, max_capture_time_s: float = 1.0, mains_hz: Literal[50, 60] | None = None
    ) -> list[dict[str, Any]]: ...
    def get_settings(self) -> dict[str, Any]: ...
    def set_settings(self, settings: _Settings) -> None: ...
    def close(self) -> None: ...
    def __enter__(self) -> Scanner: ...
    def __exit__(self, *_exception: object) -> None: ...

def decode(
    folder: _Path,
    raw: bool = False,
    *,
    settings: _Settings | None = None,
    calibration: _Path | None = None,
    outputs: _Outputs | None = None,
    device: str | None = None,
) -> Capture: ...
def calibrate(
    recordings: Sequence[_Path], board: Board, output: _Path, *, device: str | None = None
) -> _Fit: ...
def check(
    recording: _Path, board: Board, *, calibration: _Path | None = None, device: str | None = None
) -> dict[str, Any]: ...
def solve_hand_eye(
    recordings: Sequence[_Path],
    base_from_flange: ArrayLike,
    board: Board,
    *,
    mount: _Mount | None = None,
    target_height_mm: float | None = None,
    calibration: _Path | None = None,
    device: str | None = None,
) -> _HandEye: ...
