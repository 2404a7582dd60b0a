//! A folder that keeps the latest bad captures, within a size.

use std::path::{Path, PathBuf};

use super::error::RecordingError;
use crate::file::{FileError, Problem};
use crate::frames::{Outcome, Recording};

/// Where bad captures are kept.
#[derive(Clone, Debug)]
pub struct History {
    folder: PathBuf,
    max_bytes: u64,
}

impl History {
    /// Makes the folder if it is absent.
    pub fn open(folder: &Path, max_bytes: u64) -> Result<Self, FileError> {
        let history = Self { folder: folder.into(), max_bytes };
        Recording::check_destination(&history.next_path(&history.entries()?)).map(|()| history)
    }

    /// Saves one more, and deletes the oldest until all fit. One that somebody has added a file to is left alone.
    pub fn add(&self, recording: &Recording, outcome: &Outcome) -> Result<PathBuf, FileError> {
        let entries = self.entries()?;
        let path = self.next_path(&entries);
        let make_room = |draft: &Path| {
            let mut bytes = bytes_in(draft);
            if bytes > self.max_bytes {
                return Err(RecordingError::OverLimit { bytes, limit: self.max_bytes }.at(&path));
            }
            for (_, old) in entries.iter().rev() {
                if old.is_dir() && !old.is_symlink() && Recording::check_replaceable(old).is_ok() {
                    bytes += bytes_in(old);
                    if bytes > self.max_bytes {
                        std::fs::remove_dir_all(old).map_err(|error| Problem::Write(error).at(old))?;
                    }
                }
            }
            Ok(())
        };
        recording.write_with(&path, Some(outcome), make_room)?;
        Ok(path)
    }

    /// Each with its number, the oldest first. It makes the folder, which somebody may have cleared away.
    fn entries(&self) -> Result<Vec<(u64, PathBuf)>, FileError> {
        std::fs::create_dir_all(&self.folder).map_err(|error| Problem::Write(error).at(&self.folder))?;
        let listing = self.folder.read_dir().map_err(|error| Problem::Read(error).at(&self.folder))?;
        let numbered = |entry: std::fs::DirEntry| {
            let name = entry.file_name().into_string().ok()?;
            let number: u32 = name.strip_prefix("bad_")?.parse().ok()?;
            (name == name_of(number.into())).then(|| (number.into(), entry.path()))
        };
        let mut entries: Vec<_> = listing.flatten().filter_map(numbered).collect();
        entries.sort();
        Ok(entries)
    }

    fn next_path(&self, entries: &[(u64, PathBuf)]) -> PathBuf {
        self.folder.join(name_of(entries.last().map_or(1, |(number, _)| number + 1)))
    }
}

/// A number tells the age, whatever the clock does.
fn name_of(number: u64) -> String {
    format!("bad_{number:06}")
}

fn bytes_in(folder: &Path) -> u64 {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(|entry| Some(entry.metadata().ok()?.len()))
        .sum()
}
