//! The options that describe a board or markers.

use slcam_core::Error;
use slcam_core::calibration::{Board, CalibrationError, Dictionary, MarkerSet, Target};

#[derive(clap::Args)]
pub struct BoardArguments {
    /// The inner corners of the chessboard or ChArUco board, where four squares meet, such as 9x7
    #[arg(long, value_name = "NxM", value_parser = corner_counts)]
    board: [u32; 2],
    /// The side of a square
    #[arg(long, value_name = "MM")]
    square_mm: f64,
}

impl BoardArguments {
    pub fn board(&self) -> Result<Board, Error> {
        Ok(Board::new(self.board, self.square_mm / 1e3)?)
    }
}

#[derive(clap::Args)]
pub struct TargetArguments {
    /// The inner corners of the chessboard or ChArUco board, where four squares meet, such as 9x7
    #[arg(long, value_name = "NxM", value_parser = corner_counts, requires = "square_mm")]
    board: Option<[u32; 2]>,
    /// The side of a square
    #[arg(long, value_name = "MM", requires = "board")]
    square_mm: Option<f64>,
    /// The ids of ArUco markers, in place of a board, such as 1,2,3 [default: all of the dictionary]
    #[arg(
        long,
        value_name = "IDS",
        value_delimiter = ',',
        conflicts_with = "board",
        requires = "dictionary"
    )]
    markers: Vec<u32>,
    /// The markers' dictionary, such as 4x4_50
    #[arg(long, value_name = "NAME", value_parser = Dictionary::named)]
    pub dictionary: Option<Dictionary>,
}

impl TargetArguments {
    /// What the options describe, or else the `default`.
    pub fn target_or(&self, default: Option<Target>) -> Result<Target, CalibrationError> {
        match (self.board.zip(self.square_mm), &self.dictionary) {
            (Some((corners, square_mm)), _) => Board::new(corners, square_mm / 1e3).map(Target::Board),
            (None, Some(dictionary)) => {
                MarkerSet::new(dictionary.clone(), &self.markers).map(Target::Markers)
            }
            (None, None) => default.ok_or(CalibrationError::NoTarget),
        }
    }
}

pub fn corner_counts(text: &str) -> Result<[u32; 2], &'static str> {
    let numbers = text.split_once(['x', 'X', '×']).map(|(x, y)| [x, y].map(|count| count.trim().parse()));
    match numbers {
        Some([Ok(x), Ok(y)]) => Ok([x, y]),
        _ => Err("it must be two whole numbers with an x between them"),
    }
}
