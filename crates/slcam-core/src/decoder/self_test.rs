//! Runs the real kernels on a small wall whose place is known. A driver that miscompiles them would
//! otherwise give wrong clouds without a word.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::SystemTime;

use nalgebra::{IsometryMatrix3, Point2, Point3, Vector2, Vector3};

use crate::cloud::Output;
use crate::compute::{Fault, Pipeline, Session};
use crate::frames::{FrameLayout, RigInfo};
use crate::geometry::{Axis, Calibration, Distortion, Intrinsics, Size};
use crate::pattern::{Gray, Group, PatternSet, Phase};
use crate::settings::Settings;

/// Odd, to catch a compiler that runs past the end of an image.
const SIZE: Size = Size::new(161, 41);
const MAX_ERROR_M: f64 = 0.001;
/// The filters rightly drop a few points at the image's border.
const MAX_WRONG_FRACTION: f64 = 0.02;

pub(crate) fn self_test(session: &Arc<Session>) -> Result<(), Fault> {
    let calibration = calibration();
    let rig = rig_info(&calibration);
    let pixels = (0..SIZE.height).flat_map(|row| (0..SIZE.width).map(move |column| Point2::new(column, row)));
    let wall: Vec<_> = pixels.map(|pixel| wall_point(&calibration, pixel.cast())).collect();
    let column_px = |point| {
        let pixel = calibration.projector.project(&(calibration.projector_from_camera * point));
        pixel.expect("the projector faces the wall").x
    };
    let columns_px: Vec<_> = wall.iter().copied().map(column_px).collect();

    let mut pipeline = Pipeline::new(Arc::clone(session), &rig)?;
    let mut store = pipeline.new_store(rig.layout)?;
    let Ok(()) = store.fill(|frames| {
        for (mut plane, (group, k)) in frames.planes().zip(rig.patterns.frames()) {
            plane.fill(columns_px.iter().map(|&column_px| {
                (20.5 + 200.0 * group.brightness(k, column_px, calibration.projector.size)) as u16
            }));
        }
        Ok::<_, Infallible>(())
    });
    let cloud = session.guarded("the kernels' self-test", || {
        pipeline.decode(&mut store, &[Output::Points], &Settings::default(), SystemTime::UNIX_EPOCH)
    })?;

    let decoded =
        cloud.points.as_deref().unwrap_or_default().iter().map(|point| Point3::from(point.position_m));
    let right =
        decoded.zip(&wall).filter(|(point, truth)| (point.cast() - **truth).norm() < MAX_ERROR_M).count();
    let (wrong, points) = (wall.len() - right, wall.len());
    if (wrong as f64) < MAX_WRONG_FRACTION * points as f64 {
        Ok(())
    } else {
        Err(Fault::WrongResult { wrong, points })
    }
}

fn calibration() -> Calibration {
    let intrinsics = |size: Size, focal_px, distortion| Intrinsics {
        size,
        focal_px: Vector2::repeat(focal_px),
        centre_px: Point2::new(size.width, size.height).cast() / 2.0,
        distortion: Distortion(distortion),
    };
    let (projector, aim) = (Point3::new(0.18, 0.0, 0.0), Point3::new(0.0, 0.0, 0.8));
    Calibration {
        camera: intrinsics(SIZE, 900.0, [-0.12, 0.1, 0.0005, -0.0004, -0.02]),
        projector: intrinsics(Size::new(1280, 800), 1800.0, [0.05, -0.08, -0.0006, 0.0003, 0.01]),
        projector_from_camera: IsometryMatrix3::face_towards(&projector, &aim, &Vector3::y()).inverse(),
        second_camera: None,
        metadata: Box::default(),
    }
}

fn rig_info(calibration: &Calibration) -> RigInfo {
    let groups = vec![
        Group::White {},
        Group::Black {},
        Group::Gray(Gray::new(Axis::Columns, 7, 10.0)),
        Group::Phase(Phase::new(Axis::Columns, 20.0, 6)),
    ];
    let patterns = PatternSet::new(calibration.projector.size, groups).expect("these patterns are valid");
    RigInfo {
        serial_number: String::new(),
        model: String::new(),
        layout: FrameLayout {
            size: SIZE,
            bit_depth: 8,
            frames: patterns.frame_count(),
            acquisitions: 1,
            colour: false,
            second_size: None,
        },
        patterns,
        calibration: Some(calibration.clone()),
        acquisitions: Vec::new(),
    }
}

/// Where a pixel's ray meets a tilted wall, 0.8 m away.
fn wall_point(calibration: &Calibration, pixel: Point2<f64>) -> Point3<f64> {
    let ray = calibration.camera.ray(pixel).expect("this distortion can be undone");
    (ray * 0.8 / ray.dot(&Vector3::new(0.2, -0.3, 1.0))).into()
}
