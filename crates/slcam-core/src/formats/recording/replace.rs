//! Saves a recording in place of an earlier one.

use std::fs::{self, DirEntry, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;

use super::FILE_NAME;
use super::error::RecordingError;
use super::write::{CALIBRATION_NAME, COLOUR_NAME, REPORT_NAME, SETTINGS_NAME, draft_folder};
use crate::file::{FileError, Problem, whole_file};
use crate::frames::{Outcome, Recording};

impl Recording {
    /// Fails if `path` is a folder with anything in it that [`Self::write`] would not have put there.
    pub fn check_replaceable(path: &Path) -> Result<(), FileError> {
        if !path.is_dir() {
            return Ok(());
        }
        let entries = path.read_dir().and_then(Iterator::collect::<io::Result<Vec<_>>>);
        let entries = entries.map_err(|error| Problem::Write(error).at(path))?;
        let is_recording = path.join(FILE_NAME).is_file();
        match entries.iter().find(|entry| !(is_recording && is_part_of_recording(entry))) {
            Some(foreign) => Err(RecordingError::ForeignEntry(foreign.file_name()).at(path)),
            None => Ok(()),
        }
    }

    /// As [`Self::write_with`], but a file or a saved recording at `path` is replaced, once the new one is whole.
    pub fn replace(&self, path: &Path, outcome: Option<&Outcome>) -> Result<(), FileError> {
        let failed = |error| Problem::Write(error).at(path);
        let scratch = draft_folder(whole_file::folder_of(path)).map_err(failed)?;
        let new = scratch.path().join("recording");
        self.write_with(&new, outcome, |_| Ok(()))
            .map_err(|error| FileError { path: path.into(), ..error })?;
        Self::check_replaceable(path)?;
        let Ok(old) = path.symlink_metadata() else { return fs::rename(&new, path).map_err(failed) };
        // Whoever could not read the old one must not read the new one. Its owner must be able to enter it.
        let readers = old.permissions().mode() & 0o444;
        let mode = if old.is_dir() { old.permissions().mode() } else { 0o700 | readers | readers >> 2 };
        fs::set_permissions(&new, Permissions::from_mode(mode)).map_err(failed)?;
        // Between two renames, a kill would leave neither at `path`.
        renameat_with(CWD, &new, CWD, path, RenameFlags::EXCHANGE).map_err(|error| match error {
            Errno::INVAL => RecordingError::NoAtomicExchange.at(path),
            error => failed(error.into()),
        })
    }
}

fn is_part_of_recording(entry: &DirEntry) -> bool {
    let name = entry.file_name();
    let name = name.to_string_lossy();
    let is_frame_of = |stem| {
        glob::Pattern::new(&format!("{stem}_[0-9]_[0-9][0-9][0-9].png")).is_ok_and(|glob| glob.matches(&name))
    };
    entry.file_type().is_ok_and(|kind| kind.is_file())
        && (is_frame_of("frame")
            || is_frame_of("second")
            || [FILE_NAME, CALIBRATION_NAME, COLOUR_NAME, SETTINGS_NAME, REPORT_NAME].contains(&&*name))
}
