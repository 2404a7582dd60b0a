//! A few hundred pixels of a frame with their neighbours: enough for the host to measure it quickly.

use super::FrameLayout;
use crate::statistics::scattered;

/// Short runs of pixels share cache lines, and many runs cover the scene.
const RUNS: usize = 96;
/// So many of them get far neighbours too. Each row that is read misses the cache.
const FAR_RUNS: usize = 32;
pub(super) const RUN_PIXELS: usize = 6;
/// Beyond the reach of demosaicing and light smoothing, and half a JPEG block.
const FAR_PX: usize = 4;

pub(super) type Run = [u16; RUN_PIXELS];

/// A run of pixels, and each one's two neighbours at some distance in its row, and those in its column.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub own: Run,
    pub in_row: [Run; 2],
    pub in_column: [Run; 2],
}

#[derive(Clone)]
pub(crate) struct Excerpt {
    pub(super) runs: Vec<Run>,
    /// With the nearest neighbours of each run, and with the far ones of the first few.
    pub(super) near: Vec<Patch>,
    pub(super) far: Vec<Patch>,
}

impl Excerpt {
    pub fn of(layout: &FrameLayout, frame: &[u8], with_neighbours: bool) -> Self {
        let width = layout.size.width as usize;
        let offsets = layout.size.pixels().saturating_sub(2 * FAR_PX * width + RUN_PIXELS);
        let starts = || scattered(RUNS, offsets).map(|offset| offset + FAR_PX * width);
        let patches = |count: usize, distance: usize| {
            let both_sides = |start: usize, step: usize| {
                [start - step, start + step].map(|first| read(layout, frame, first))
            };
            let patch = |start| Patch {
                own: read(layout, frame, start),
                in_row: both_sides(start, distance),
                in_column: both_sides(start, distance * width),
            };
            starts().take(if with_neighbours { count } else { 0 }).map(patch).collect()
        };
        Self {
            runs: starts().map(|start| read(layout, frame, start)).collect(),
            near: patches(RUNS, 1),
            far: patches(FAR_RUNS, FAR_PX),
        }
    }

    /// The samples of the runs themselves.
    pub(super) fn samples(&self) -> &[u16] {
        self.runs.as_flattened()
    }
}

pub(super) fn samples_at(layout: &FrameLayout, frame: &[u8], pixels: &[usize]) -> Vec<u16> {
    match layout.sample_bytes() {
        1 => pixels.iter().map(|&pixel| frame[pixel].into()).collect(),
        _ => pixels.iter().map(|&pixel| u16::from_ne_bytes(frame.as_chunks().0[pixel])).collect(),
    }
}

#[inline]
fn read<const N: usize>(layout: &FrameLayout, frame: &[u8], first_pixel: usize) -> [u16; N] {
    let bytes = &frame[first_pixel * layout.sample_bytes()..][..N * layout.sample_bytes()];
    match layout.sample_bytes() {
        1 => std::array::from_fn(|index| bytes[index].into()),
        _ => std::array::from_fn(|index| u16::from_ne_bytes([bytes[2 * index], bytes[2 * index + 1]])),
    }
}
