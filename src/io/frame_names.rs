//! Finds the files that an acquisition's `frames` names.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde::de::value::SeqAccessDeserializer;

use super::Problem;

/// A glob, or a list of names.
#[derive(serde::Serialize)]
#[serde(untagged)]
pub(super) enum FrameNames {
    Glob(String),
    List(Vec<PathBuf>),
}

impl FrameNames {
    /// The `needed` files of acquisition number `acquisition`, in order.
    pub fn paths(&self, folder: &Path, acquisition: usize, needed: usize) -> Result<Vec<PathBuf>, Problem> {
        let paths = match self {
            Self::Glob(pattern) => matching(folder, pattern)?,
            Self::List(names) => names.iter().map(|name| folder.join(name)).collect(),
        };
        if paths.len() == needed {
            return Ok(paths);
        }
        let detail = match self {
            Self::Glob(pattern) => format!(": {pattern:?} matches {}", summary(&paths)),
            Self::List(_) => String::new(),
        };
        Err(Problem::FrameCount { acquisition, found: paths.len(), needed, detail })
    }
}

/// Images in natural order. Case is ignored, and so are hidden files, such as macOS leaves.
fn matching(folder: &Path, pattern: &str) -> Result<Vec<PathBuf>, Problem> {
    let in_folder = Path::new(&glob::Pattern::escape(&folder.to_string_lossy())).join(pattern);
    let options = glob::MatchOptions { case_sensitive: false, ..glob::MatchOptions::new() };
    let mut paths: Vec<_> = glob::glob_with(&in_folder.to_string_lossy(), options)
        .map_err(|error| Problem::value("frames", pattern, format!("that is no glob: {}", error.msg)))?
        .flatten()
        .filter(|path| !name(path).starts_with('.') && image::ImageFormat::from_path(path).is_ok())
        .collect();
    let sort_key = |path: &Path| path.to_string_lossy().to_lowercase();
    paths.sort_by(|a, b| alphanumeric_sort::compare_str(sort_key(a), sort_key(b)));
    Ok(paths)
}

fn name(path: &Path) -> std::borrow::Cow<'_, str> {
    path.file_name().unwrap_or_default().to_string_lossy()
}

/// The range of names, and the first gap in their numbers: most likely the missing frame.
fn summary(paths: &[PathBuf]) -> String {
    let (Some(first), Some(last)) = (paths.first(), paths.last()) else {
        return "no image".into();
    };
    let number = |path: &Path| {
        let stem = path.file_stem()?.to_str()?;
        stem.rsplit(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse::<u32>().ok()
    };
    let gap = paths.windows(2).find_map(|pair| {
        let next = number(&pair[0])?.checked_add(1)?;
        (number(&pair[1])? > next)
            .then(|| format!(", with no number {next} between {} and {}", name(&pair[0]), name(&pair[1])))
    });
    format!("{} to {}{}", name(first), name(last), gap.unwrap_or_default())
}

// Not derived, since that error would not say what is expected.
impl<'de> Deserialize<'de> for FrameNames {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Visitor;

        impl<'de> serde::de::Visitor<'de> for Visitor {
            type Value = FrameNames;

            fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.write_str("`frames` to be a glob or a list of file names")
            }

            fn visit_str<E>(self, pattern: &str) -> Result<FrameNames, E> {
                Ok(FrameNames::Glob(pattern.into()))
            }

            fn visit_seq<A: serde::de::SeqAccess<'de>>(self, names: A) -> Result<FrameNames, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(names)).map(FrameNames::List)
            }
        }

        deserializer.deserialize_any(Visitor)
    }
}
