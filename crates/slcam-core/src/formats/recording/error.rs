use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::image_file::ImageHeader;
use crate::file::{FileError, Problem};
use crate::geometry::Size;

/// Why a recording cannot be read or saved.
#[derive(Debug, thiserror::Error)]
pub(super) enum RecordingError {
    #[error("not found; a recording is a folder with this file and its frames")]
    NotFound,

    #[error(
        "is a file of Zivid's, which only their SDK can read; name a recording's folder (see docs/formats.md)"
    )]
    ZividFile,

    #[error("acquisition {acquisition} has {found} frames, but the patterns need {needed}{detail}")]
    FrameCount { acquisition: usize, found: usize, needed: usize, detail: String },

    #[error("would take {bytes} bytes, which is more than the limit of {limit} for all bad captures")]
    OverLimit { bytes: u64, limit: u64 },

    #[error("is not a whole, readable image: {0}")]
    DamagedImage(String),

    #[error("uses a feature that slcam cannot read: {0}; save the frames as PNG, with 8 or 16 bits")]
    UnsupportedImage(String),

    #[error(
        "is not a whole, readable image: its {bytes} bytes cannot hold {size} pixels; the limit is {limit} a byte"
    )]
    TooShort { size: Size, bytes: u64, limit: u64 },

    #[error(
        "has the Orientation tag {0}, so it is stored turned or mirrored. In recording.yaml, add \
         `orientation_tag: apply` if the calibration is for the picture as viewers and OpenCV's `imread` show it, \
         or `orientation_tag: ignore` if it is for the pixels as they are stored"
    )]
    Turned(u8),

    #[error("is {found}, but {} is {expected}; all frames must be alike", first.display())]
    UnlikeFrames { found: ImageHeader, expected: ImageHeader, first: PathBuf },

    #[error("is {0}; width and height must be 1 to {max}", max = Size::MAX_SIDE)]
    ImageSize(Size),

    #[error("its frames take {bytes} bytes; the limit is {limit}")]
    TooManyBytes { bytes: usize, limit: usize },

    #[error("needs {bytes} bytes of memory, which this process cannot have")]
    NoMemory { bytes: usize },

    #[error(
        "no value in its 16-bit frames is above {highest}, so they probably hold {likely_bits}-bit \
         data; add `bit_depth: {likely_bits}`, or `bit_depth: 16` if the scene really is that dark"
    )]
    UnstatedBitDepth { highest: u16, likely_bits: u32 },

    #[error("is not empty; name a new folder")]
    FolderInUse,

    #[error("is a mount point, which cannot be replaced in one step; name a new folder inside it")]
    MountPoint,

    #[error("holds {0:?}, which is no part of a saved recording, so it is not replaced; name a new folder")]
    ForeignEntry(OsString),

    #[error("exists, and its file system cannot replace a folder in one step; delete it, or name a new one")]
    NoAtomicExchange,
}

impl RecordingError {
    /// This error, in the file or folder at `path`.
    pub fn at(self, path: &Path) -> FileError {
        Problem::content(self).at(path)
    }
}
