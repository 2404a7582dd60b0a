//! Cuts a cloud down to the part of the image that shows the region's box.

use std::ops::Range;

use bytemuck::Pod;
use nalgebra::{Point2, Point3, Vector2};

use crate::cloud::{Cloud, Image};
use crate::geometry::{Intrinsics, Size};

/// The points on each side of a rectangle at which its distortion is looked at.
const SIDE_STEPS: usize = 64;
/// For what lies between those points.
const MARGIN_PX: f64 = 2.0;

/// It stays whole unless its settings ask for this, and the whole box lies ahead of the camera.
pub(super) fn cropped(cloud: Cloud) -> Cloud {
    let corners_m = cloud.settings.box_corners_m().filter(|_| cloud.settings.crop_images);
    let Some((lens, corners_m)) = cloud.intrinsics.zip(corners_m) else { return cloud };
    let Some(window @ [columns, rows]) = &window(&lens, corners_m) else { return cloud };
    let (width, size) = (cloud.size.width as usize, Size::new(columns.len() as u32, rows.len() as u32));
    let offset_px = [columns.start as u32, rows.start as u32];
    Cloud {
        size,
        offset_px,
        intrinsics: Some(Intrinsics {
            size,
            centre_px: lens.centre_px - Vector2::from(offset_px).cast(),
            ..lens
        }),
        reasons: cut(cloud.reasons, width, window),
        points: cut(cloud.points, width, window),
        homogeneous_points_m: cut(cloud.homogeneous_points_m, width, window),
        depth_m: cut(cloud.depth_m, width, window),
        rectified_depth_m: cut(cloud.rectified_depth_m, width, window),
        normals: cut(cloud.normals, width, window),
        rgba: cut(cloud.rgba, width, window),
        rectified_rgba: cut(cloud.rectified_rgba, width, window),
        snr: cut(cloud.snr, width, window),
        ..cloud
    }
}

fn cut<T: Pod + Send + Sync>(
    image: Option<Image<T>>,
    width: usize,
    [columns, rows]: &[Range<usize>; 2],
) -> Option<Image<T>> {
    let image = image?;
    let lines: Vec<_> = rows.clone().map(|row| &image[row * width..][columns.clone()]).collect();
    Some(lines.concat().into())
}

/// The columns and rows that show the box, with distortion or without. There is always a pixel.
fn window(lens: &Intrinsics, corners_m: [[f64; 3]; 8]) -> Option<[Range<usize>; 2]> {
    let last_px = Point2::new(lens.size.width, lens.size.height).map(|extent| f64::from(extent) - 1.0);
    let on_unit_plane = |&[x, y, z]: &[f64; 3]| (z > 0.0).then(|| Point2::new(x / z, y / z));
    let [least, most] = bounds(corners_m.iter().map(on_unit_plane))?;
    // Beyond the field of view, the model of the distortion means nothing.
    let view = bounds(outline([Point2::origin(), last_px]).map(|pixel| Some(lens.ray(pixel)?.xy().into())))?;
    let in_view = [least, most].map(|corner| corner.sup(&view[0]).inf(&view[1]));
    let distorted = outline(in_view).map(|at| lens.project(&Point3::new(at.x, at.y, 1.0)));
    let rectified = [least, most].map(|at| Some(lens.centre_px + at.coords.component_mul(&lens.focal_px)));
    let [least_px, most_px] = bounds(distorted.chain(rectified))?;
    let inside = |axis: usize, at_px: f64| at_px.clamp(0.0, last_px[axis]) as usize;
    Some(
        [0, 1].map(|axis| {
            inside(axis, least_px[axis] - MARGIN_PX)..inside(axis, most_px[axis] + MARGIN_PX) + 1
        }),
    )
}

/// Opposite corners of the rectangle around the points, unless one is missing.
fn bounds(mut points: impl Iterator<Item = Option<Point2<f64>>>) -> Option<[Point2<f64>; 2]> {
    let first = points.next()??;
    points.try_fold([first; 2], |[least, most], point| Some([least.inf(&point?), most.sup(&point?)]))
}

fn outline([least, most]: [Point2<f64>; 2]) -> impl Iterator<Item = Point2<f64>> {
    (0..=SIDE_STEPS).flat_map(move |step| {
        let at = least.lerp(&most, step as f64 / SIDE_STEPS as f64);
        [[at.x, least.y], [at.x, most.y], [least.x, at.y], [most.x, at.y]].map(Point2::from)
    })
}
