//! The colour image, and the curve that balances and tone-maps it.

use bytemuck::{Pod, Zeroable};

use super::chain::Chain;
use crate::compute::Fault;
use crate::compute::arguments::KernelValue;
use crate::compute::arguments::arguments;
use crate::compute::device_buffer::DeviceBuffer;
use crate::compute::schedule::Halo;
use crate::settings::{ColourMode, ColourSampling, Settings};

/// As in the kernel: four entries for each step of a byte.
const CURVE_ENTRIES: usize = 1021;
/// The range that tone mapping assumes of a single acquisition.
const LEAST_MAPPED_RANGE: f32 = 8.0;

/// The kernels' `ColourSource`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct ColourSource {
    sample_bytes: i32,
    plane_stride: i32,
    first: i32,
    count: i32,
    acquisitions: i32,
    frames: i32,
    coloured: i32,
    red_column: i32,
    red_row: i32,
    per_full_scale: f32,
}

impl KernelValue for ColourSource {
    const TYPE_NAME: &'static str = "ColourSource";
}

/// Colourises the sensor's pixels, straight into `target` if that is their last step.
pub(super) fn add_to(chain: &mut Chain, target: Option<&DeviceBuffer>) -> Result<DeviceBuffer, Fault> {
    let (layout, settings) = (chain.frames.layout(), chain.settings);
    // Colour planes always hold the mean of all acquisitions.
    let first_alone = settings.colour_mode == ColourMode::UseFirstAcquisition && !layout.colour;
    let exposures = &chain.exposures[..if first_alone { 1 } else { layout.acquisitions }];
    let mosaic = chain.frames.mosaic.as_ref();
    let [red_column, red_row] = mosaic.map_or([-1; 2], |mosaic| mosaic.pattern.red_at.map(|at| at as i32));
    let halo = if mosaic.is_some() { Halo::Pixels(1) } else { Halo::Own };
    let (planes, acquisitions) = match mosaic {
        Some(mosaic) => (mosaic.evenly_lit.clone(), layout.acquisitions),
        _ if layout.colour => (layout.first_colour_plane()..layout.planes(), 1),
        _ if layout == layout.of_2d() => (0..1, 1),
        _ => (chain.rig.patterns.colour_frames(), exposures.len()),
    };
    let source = ColourSource {
        sample_bytes: layout.sample_bytes() as i32,
        plane_stride: layout.plane_stride() as i32,
        first: planes.start as i32,
        count: planes.len() as i32,
        acquisitions: acquisitions as i32,
        frames: layout.frames as i32,
        coloured: (layout.colour && settings.colour_sampling == ColourSampling::Rgb).into(),
        red_column,
        red_row,
        per_full_scale: match settings.colour_sampling {
            ColourSampling::Disabled => 0.0,
            _ => 1.0 / f32::from(layout.full_scale()),
        },
    };
    let curve = match curve(settings, exposures) {
        Some(curve) => Some(chain.table("curve", &curve)?),
        None => None,
    };
    let rgba = match target.filter(|_| chain.result_grid() == chain.grid) {
        Some(target) => target.clone(),
        None => chain.plane("rgba")?,
    };
    chain.add("colourise", halo, arguments![frames = chain.frames.on_device(), source, curve, rgba]);
    Ok(rgba)
}

/// For red, green and blue, the byte for each mean level of the acquisitions; none if it is that level.
fn curve(settings: &Settings, exposures: &[f32]) -> Option<Vec<u8>> {
    let brightest = exposures.iter().copied().fold(1.0, f32::max);
    let (scale, range) = match settings.colour_mode {
        ColourMode::Automatic => (1.0, brightest),
        ColourMode::ToneMapping => (1.0, brightest.max(LEAST_MAPPED_RANGE)),
        ColourMode::UseFirstAcquisition => (exposures[0], 1.0),
    };
    if exposures.len() == 1 && (range, settings.colour_gamma, settings.colour_balance) == (1.0, 1.0, [1.0; 3])
    {
        return None;
    }
    let mut ascending = exposures.to_vec();
    ascending.sort_by(f32::total_cmp);
    let light: Vec<_> = (0..CURVE_ENTRIES)
        .map(|entry| scale * unclipped(entry as f32 / (CURVE_ENTRIES - 1) as f32, &ascending))
        .collect();
    let byte = |light: f32| {
        // Equal ratios of light get equal steps, down to where the brightest acquisition is dark.
        let mapped = if range > 1.01 { (light * (range - 1.0)).ln_1p() / range.ln() } else { light };
        (255.0 * mapped.min(1.0).powf(settings.colour_gamma as f32) + 0.5) as u8
    };
    let channel = |balance: f64| light.iter().map(move |light| byte(light * balance as f32));
    Some(settings.colour_balance.into_iter().flat_map(channel).collect())
}

/// The light that gives this mean, when each of the `ascending` exposures clips at 1.
fn unclipped(mean: f32, ascending: &[f32]) -> f32 {
    let mut clear_exposure = 0.0;
    let with_the_rest_clipped = |(index, exposure): (usize, &f32)| {
        clear_exposure += exposure;
        (mean * ascending.len() as f32 - (ascending.len() - 1 - index) as f32) / clear_exposure
    };
    ascending.iter().enumerate().map(with_the_rest_clipped).fold(0.0, f32::max)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_mean_of_clipped_exposures_tells_the_light() {
        let exposures = [1.0, 4.0, 30.0];
        for light in [0.0, 0.01, 0.1, 0.3, 0.99] {
            let mean = exposures.iter().map(|exposure| f32::min(1.0, exposure * light)).sum::<f32>() / 3.0;
            assert!((unclipped(mean, &exposures) - light).abs() < 1e-5, "{light}");
        }
    }
}
