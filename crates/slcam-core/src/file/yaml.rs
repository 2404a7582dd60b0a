//! YAML files, each of which carries a `format` number.

use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_saphyr::{Error, UserMessageFormatter};

use super::{FileError, Problem, text, whole_file};

const MAX_DEPTH: usize = 32;
/// These two count what aliases repeat, so that a short file cannot stand for a huge one.
const MAX_NODES: usize = 100_000;
const MAX_TEXT_BYTES: usize = 4 << 20;
/// The parser's messages name Rust's types.
const TYPE_NAMES: [(&str, &str); 7] = [
    ("u8", "a whole number of 0 to 255"),
    ("u16", "a whole number of 0 or more"),
    ("u32", "a whole number of 0 or more"),
    ("u64", "a whole number of 0 or more"),
    ("usize", "a whole number of 0 or more"),
    ("i32", "a whole number"),
    ("f64", "a number"),
];

#[derive(Deserialize)]
struct Versioned {
    format: u32,
}

/// Checks `format` first, so that a newer file is refused for its format and not for an unknown key.
pub(crate) fn read<T: DeserializeOwned>(path: &Path, supported: u32) -> Result<T, FileError> {
    parse_versioned(&text::read(path)?, supported).map_err(|problem| problem.at(path))
}

pub(crate) fn parse_versioned<T: DeserializeOwned>(text: &str, supported: u32) -> Result<T, Problem> {
    let Versioned { format } = parse(text)?;
    check_format(format, supported)?;
    parse(text)
}

pub(crate) fn check_format(found: u32, supported: u32) -> Result<(), Problem> {
    match found {
        0 => Err(Problem::value("format", 0, "formats start at 1")),
        _ if found > supported => Err(Problem::NewerFormat { found, supported }),
        _ => Ok(()),
    }
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Problem> {
    let mut options = serde_saphyr::options! {
        with_snippet: false,
        budget: serde_saphyr::budget! {
            max_depth: MAX_DEPTH,
            max_nodes: MAX_NODES,
            max_total_scalar_bytes: MAX_TEXT_BYTES,
        },
    };
    // A serial such as 2229E512 looks like an infinite number. Real numbers are checked where they are used.
    options.non_finite_float_policy = serde_saphyr::NonFiniteFloatPolicy::PassThrough;
    serde_saphyr::from_str_with_options(text, options).map_err(|error| {
        let line_number = error.location().map_or(0, |location| location.line() as usize);
        let unquoted = format!("line {line_number} is not what this kind of file needs");
        Problem::Quoting { message: describe(&error, text, line_number), unquoted }
    })
}

fn describe(error: &Error, text: &str, line_number: usize) -> String {
    let mut message = match error {
        Error::DuplicateMappingKey { .. } => format!("the key at line {line_number} is given twice"),
        _ => format!("{:.500}", error.render_with_formatter(&UserMessageFormatter)),
    };
    for (rust_type, plain_words) in TYPE_NAMES {
        for verb in ["invalid", "expected"] {
            message = message.replace(&format!("{verb} {rust_type}"), &format!("expected {plain_words}"));
        }
    }
    if matches!(error, Error::UnknownAnchor { .. }) {
        message += "; put text that starts with * in quotes";
    }
    // An editor does not show a tab, or a no-break space that was pasted from a web page.
    let line = line_number.checked_sub(1).and_then(|index| text.lines().nth(index)).unwrap_or_default();
    if let Some(blank) = line.chars().find(|&character| character.is_whitespace() && character != ' ') {
        message += &format!("; that line holds the blank {}, which is not a space", blank.escape_default());
    }
    // The message may name an unknown key, which must not control the terminal.
    message.replace(char::is_control, "\u{fffd}")
}

pub(crate) fn write(path: &Path, value: &impl serde::Serialize) -> Result<(), FileError> {
    whole_file::write(path, |out| {
        out.write_all(serde_saphyr::to_string(value).map_err(std::io::Error::other)?.as_bytes())
    })
}
