//! YAML files, each of which carries a `format` number.

use std::io::Read;
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{FileError, Problem, whole_file};

const MAX_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

/// Looks at `format` first, so that a newer file is called newer, whatever keys it has gained.
pub(super) fn read<T: DeserializeOwned>(path: &Path, supported: u32) -> Result<T, FileError> {
    let bytes = bytes_of(path)?;
    parse(&bytes)
        .and_then(|Versioned { format }| check_format(format, supported))
        .and_then(|()| parse(&bytes))
        .map_err(|problem| problem.at(path))
}

/// For files that other programs write too.
pub(super) fn read_unversioned<T: DeserializeOwned>(path: &Path) -> Result<T, FileError> {
    parse(&bytes_of(path)?).map_err(|problem| problem.at(path))
}

pub(super) fn check_format(found: u32, supported: u32) -> Result<(), Problem> {
    match found {
        0 => Err(Problem::value("format", 0, "formats start at 1")),
        _ if found > supported => Err(Problem::NewerFormat { found, supported }),
        _ => Ok(()),
    }
}

fn bytes_of(path: &Path) -> Result<Vec<u8>, FileError> {
    let mut bytes = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(MAX_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|error| Problem::Read(error).at(path))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Problem::TooLong(MAX_BYTES).at(path));
    }
    Ok(bytes)
}

fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Problem> {
    // A serial such as 2229E512 looks like an infinite number. Real numbers are checked where they are used.
    let mut options = serde_saphyr::Options::default();
    options.non_finite_float_policy = serde_saphyr::NonFiniteFloatPolicy::PassThrough;
    serde_saphyr::from_reader_with_options(bytes, options).map_err(|error| {
        let message = error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter);
        // The parser's message may name neither the key nor the value.
        let text = String::from_utf8_lossy(bytes);
        let line = error.location().and_then(|at| text.lines().nth((at.line() as usize).checked_sub(1)?));
        Problem::Yaml(line.map_or_else(|| message.clone(), |line| format!("{message}: {:.100}", line.trim())))
    })
}

pub(super) fn write(path: &Path, value: &impl serde::Serialize) -> Result<(), FileError> {
    whole_file::write(path, |out| {
        out.write_all(serde_saphyr::to_string(value).map_err(std::io::Error::other)?.as_bytes())
    })
}
