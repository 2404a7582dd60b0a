//! Every pattern varies along one axis only, so one line of pixels describes it.

use super::ResponseCurve;
use crate::geometry::{Axis, Size};
use crate::pattern::Group;

/// An image that is constant across `axis`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct StripeImage<T> {
    pub axis: Axis,
    /// One for each column, or for each row.
    pub values: Vec<T>,
}

impl<T: Copy> StripeImage<T> {
    pub fn at(&self, x: u32, y: u32) -> T {
        self.values[if self.axis == Axis::Columns { x } else { y } as usize]
    }
}

impl StripeImage<f64> {
    /// The light, 0 to 1, of frame `step` of `group`.
    pub fn of_frame(size: Size, group: &Group, step: usize) -> Self {
        let axis = group.axis().unwrap_or(Axis::Columns);
        Self {
            axis,
            values: (0..size.along(axis)).map(|at_px| group.brightness(step, at_px.into(), size)).collect(),
        }
    }

    /// The levels that make a projector of that response show it, dimmed to `brightness`.
    pub fn levels(&self, response: &ResponseCurve, brightness: f64) -> StripeImage<u8> {
        let values = self.values.iter().map(|light| response.level(light * brightness)).collect();
        StripeImage { axis: self.axis, values }
    }
}
