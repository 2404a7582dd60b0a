//! Micro phase shifting: single frames of fringes tell which period of the finest group a pixel is in.

use std::f64::consts::TAU;

use super::{PatternError, Phase};
use crate::statistics::{median, scattered};

/// Two periods are told apart if the frames differ there by this share of the fringes' amplitude.
const MIN_DISTANCE: f64 = 0.1;
const TRIED_PLACES: usize = 64;

/// Fails if, at most places, another period looks nearly the same in all the `singles`.
pub(super) fn check(finest: &Phase, singles: &[Phase], extent_px: u32) -> Result<(), PatternError> {
    let (extent, period_px) = (f64::from(extent_px), finest.period_px);
    let light = |single: &Phase, at_px: f64| (TAU * at_px / single.period_px + single.shift_rad(0)).cos();
    let distance = |a_px: f64, b_px: f64| {
        singles.iter().map(|single| (light(single, a_px) - light(single, b_px)).powi(2)).sum::<f64>().sqrt()
    };
    let nearest_rival = |own_px: f64| {
        let alike = (0..).map(|order| own_px % period_px + f64::from(order) * period_px);
        alike
            .take_while(|&other_px| other_px < extent)
            .filter(|other_px| (other_px - own_px).abs() > period_px / 2.0)
            .map(|other_px| distance(own_px, other_px))
            .fold(f64::INFINITY, f64::min)
    };
    let places = scattered(TRIED_PLACES, extent_px as usize);
    if median(places.map(|place| nearest_rival(place as f64))) < MIN_DISTANCE {
        return Err(PatternError::TooFewSingles { axis: finest.axis, count: singles.len(), period_px });
    }
    Ok(())
}
