//! From the filtered surface to the images that leave the device: sampling, cropping, layout.

use bytemuck::{Pod, Zeroable};

use super::Targets;
use super::chain::Chain;
use super::scale::Scale;
use crate::compute::Fault;
use crate::compute::arguments::KernelValue;
use crate::compute::arguments::arguments;
use crate::compute::device_buffer::DeviceBuffer;
use crate::compute::schedule::Halo;
use crate::geometry::Calibration;

/// As in the kernel.
const NORMAL_REACH_PX: usize = 2;

/// The kernels' `Blocks`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Blocks {
    side_px: i32,
    width: i32,
    margin: i32,
}

impl KernelValue for Blocks {
    const TYPE_NAME: &'static str = "Blocks";
}

/// `rgba` and `snrs` are on the sensor's pixels. Without a `calibration` there is no surface.
pub(super) fn add_to(
    chain: &mut Chain,
    calibration: Option<&Calibration>,
    mut rgba: Option<DeviceBuffer>,
    mut snrs: Option<DeviceBuffer>,
    targets: &Targets,
) -> Result<(), Fault> {
    let sensor = chain.grid;
    chain.grid = chain.result_grid();
    let is_downsampled = chain.grid != sensor;
    let blocks = Blocks {
        side_px: chain.grid.block_px as i32,
        width: sensor.width() as i32,
        margin: sensor.margin() as i32,
    };
    if targets.snr.is_some() || (targets.normals.is_some() && is_downsampled) {
        let merged = targets.snr.clone().map_or_else(|| chain.plane("snr"), Ok)?;
        chain.add("merge_snrs", Halo::Own, arguments![from = snrs, to = merged, blocks]);
        snrs = Some(merged);
    }
    if rgba.is_some() && is_downsampled {
        let merged = targets.colour.clone().map_or_else(|| chain.plane("rgba"), Ok)?;
        chain.add("merge_colours", Halo::Own, arguments![from = rgba, to = merged, blocks]);
        rgba = Some(merged);
    }
    if chain.inverse_depth.is_none() {
        add_rectified(chain, rgba, targets);
        return Ok(());
    }
    if is_downsampled {
        let scale = calibration.map_or(Scale::FLAT, |calibration| Scale::new(chain.rig, calibration, 1));
        chain.add_filter("merge_inverse_depth", Halo::Own, arguments![scale, blocks])?;
    }
    if let Some(calibration) = calibration {
        add_geometry(chain, calibration, rgba.clone(), snrs, targets)?;
    }
    let inverse_depth = chain.inverse_depth.clone();
    if targets.reasons.is_some() {
        chain.add("store_reasons", Halo::Own, arguments![inverse_depth, reasons = targets.reasons]);
    }
    add_rectified(chain, rgba, targets);
    let totals = chain.totals()?;
    chain.add("count_reasons", Halo::Afterwards, arguments![inverse_depth, totals]);
    Ok(())
}

fn add_rectified(chain: &mut Chain, rgba: Option<DeviceBuffer>, targets: &Targets) {
    let Some(calibration) = &chain.rig.calibration else { return };
    let (intrinsics, inverse_depth) = (chain.intrinsics(&calibration.camera), chain.inverse_depth.clone());
    if targets.rectified_depth.is_some() && inverse_depth.is_some() {
        let arguments = arguments![inverse_depth, intrinsics, depths = targets.rectified_depth];
        chain.add("rectify_depth", Halo::Everywhere, arguments);
    }
    if targets.rectified_colour.is_some() {
        chain.add(
            "rectify_colour",
            Halo::Everywhere,
            arguments![rgba, intrinsics, rectified = targets.rectified_colour],
        );
    }
}

/// The region of interest, the points and the normals.
fn add_geometry(
    chain: &mut Chain,
    calibration: &Calibration,
    rgba: Option<DeviceBuffer>,
    snrs: Option<DeviceBuffer>,
    targets: &Targets,
) -> Result<(), Fault> {
    let (intrinsics, rays) = chain.intrinsics_and_rays(&calibration.camera)?;
    let bounds = chain
        .settings
        .region()
        .planes
        .iter()
        .map(|plane| plane.cast::<f32>().into())
        .collect::<Vec<[f32; 4]>>();
    if !bounds.is_empty() {
        let (planes, plane_count) = (chain.table("region", &bounds)?, bounds.len() as i32);
        chain.add_filter("crop", Halo::Own, arguments![intrinsics, rays, planes, plane_count])?;
    }
    let inverse_depth = chain.inverse_depth.clone();
    if targets.points.is_some() || targets.homogeneous.is_some() || targets.depth.is_some() {
        let arguments = arguments![
            inverse_depth,
            intrinsics,
            rays,
            rgba,
            points = targets.points,
            homogeneous = targets.homogeneous,
            depths = targets.depth
        ];
        chain.add("place_points", Halo::Own, arguments);
    }
    if targets.normals.is_some() {
        let scale = Scale::new(chain.rig, calibration, chain.grid.block_px);
        let arguments = arguments![inverse_depth, scale, intrinsics, rays, snrs, normals = targets.normals];
        chain.add("find_normals", Halo::Pixels(NORMAL_REACH_PX), arguments);
    }
    Ok(())
}
