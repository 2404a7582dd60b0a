//! Every coding on the simulated scene, at an odd size, with both tunings.

use nalgebra::{IsometryMatrix3, Point2, Point3, Vector3};
use slcam_core::Error;
use slcam_core::cloud::Output;
use slcam_core::compute::{POOL_BUFFERS, WorkLayout};
use slcam_core::frames::{Frames, Recording};
use slcam_core::geometry::{Axis, Size};
use slcam_core::pattern::{Gray, Group, Phase};
use slcam_core::rig::Replay;
use slcam_core::rig::simulator::{Rig, Scene, Simulator};

use crate::{BLACK, WHITE, gray, judge, micro_phase, open_raw, phase};

const SIZE: Size = Size::new(323, 199);

fn rig(patterns: &[Group]) -> Rig {
    let mut rig = Rig::with_camera(SIZE);
    rig.patterns = patterns.into();
    rig
}

/// The projector below the camera, where rows tell depth.
fn stacked(mut rig: Rig) -> Rig {
    let pose = IsometryMatrix3::face_towards(
        &Point3::new(0.01, 0.18, 0.0),
        &Point3::new(0.0, 0.0, 0.8),
        &Vector3::y(),
    );
    rig.calibration.projector_from_camera = pose.inverse();
    rig
}

fn pixels() -> impl Iterator<Item = (usize, u32, u32)> {
    (0..SIZE.pixels()).map(|index| (index, index as u32 % SIZE.width, index as u32 / SIZE.width))
}

/// Checks the cloud against the truth, to `max_rms_mm`, and against the judge.
fn check(mut rig: Rig, axis: Axis, max_rms_mm: f64) {
    // The judge leaves a projector's ripple in.
    rig.gamma = 1.0;
    for work_layout in [WorkLayout::Cpu, WorkLayout::Gpu] {
        let mut simulator = Simulator::new(rig.clone(), Scene::demo()).unwrap();
        let mut recording = Recording::acquire(&mut simulator).unwrap();
        let rig_info = recording.rig_info.clone();
        let replay = Replay::from(Recording::new(rig_info.clone(), recording.frames.clone()));
        let cloud = open_raw(replay, Some(work_layout)).capture(&[Output::Points, Output::Codes]).unwrap();
        let codes = if axis == Axis::Columns { &cloud.projector_columns } else { &cloud.projector_rows };
        let (points, codes) = (cloud.points.as_deref().unwrap(), codes.as_deref().unwrap());
        let frames = Frames::new(rig_info.layout, &mut recording.frames);
        let full_scale = f64::from(rig_info.layout.full_scale());

        let (mut well_lit, mut lost, mut disputed, mut errors_mm) = (0, 0, 0, Vec::new());
        for (index, x, y) in pixels() {
            let truth = simulator.truth(x, y).unwrap();
            let is_well_lit = truth.illumination * truth.reflectance.iter().sum::<f32>() / 3.0 > 0.15;
            well_lit += usize::from(is_well_lit);
            if !points[index].is_valid() {
                lost += usize::from(is_well_lit);
                continue;
            }
            assert!(truth.projector_px.is_some(), "a point in shadow at {x}, {y}");
            let (point, code_px) =
                (Point3::from(points[index].position_m).cast::<f64>(), f64::from(codes[index]));
            errors_mm.push((point - truth.point_m).norm() * 1e3);

            let judged =
                judge::triangulate(&rig.calibration, Point2::new(x, y).cast(), axis, code_px).unwrap();
            assert!((point - judged).norm() < 5e-6, "{point} is not {judged} at {x}, {y}");
            let samples: Vec<_> = (0..rig_info.layout.frames)
                .map(|frame| f64::from(frames.sample(frame, index)) / full_scale)
                .collect();
            let expected = judge::decode(&rig_info.patterns, axis, &samples);
            let is_upheld =
                expected.is_some_and(|expected| (expected.code_px - code_px).abs() <= expected.tolerance_px);
            disputed += usize::from(is_well_lit && !is_upheld);
        }
        let rms_mm = (errors_mm.iter().map(|error_mm| error_mm * error_mm).sum::<f64>()
            / errors_mm.len() as f64)
            .sqrt();
        let worst_mm = errors_mm.iter().copied().fold(0.0, f64::max);
        let summary = format!(
            "{work_layout:?}: {well_lit} lit, {lost} lost, {disputed} disputed, {rms_mm:.3} mm RMS, {worst_mm:.2} at worst"
        );
        println!("{summary}");
        assert!(well_lit > SIZE.pixels() / 2, "{summary}");
        // At the edge of a period-wide stripe the kernels ask the neighbours, and give up beside a
        // shadow. The judge cannot ask, and errs there.
        let has_wide_stripes = matches!(rig.patterns[..], [.., Group::Gray(code), Group::Phase(fringes)] if code.stripe_px == fringes.period_px);
        // Single frames fit two periods in some places, and the other codes' bits change together.
        let has_rivals = matches!(
            rig.patterns[..],
            [.., Group::Phase(Phase { steps: 1, .. })]
                | [Group::Binary(_) | Group::Gray(Gray { xor: Some(_), .. }), ..]
        );
        assert!(
            lost + disputed <= if has_wide_stripes || has_rivals { well_lit / 100 } else { 0 },
            "{summary}"
        );
        assert!(rms_mm < max_rms_mm && worst_mm < 20.0 * max_rms_mm, "{summary}");
    }
}

#[test]
fn gray_with_inverses_and_no_white_or_black() {
    check(rig(&[gray(10, 2.0, true)]), Axis::Columns, 0.5);
}

#[test]
fn gray_between_white_and_black() {
    check(rig(&[BLACK, gray(10, 2.0, false), WHITE]), Axis::Columns, 0.5);
}

#[test]
fn complementary_gray_with_phase_and_the_fringes_as_threshold() {
    check(rig(&[gray(7, 10.0, false), phase(20.0, 6)]), Axis::Columns, 0.2);
}

#[test]
fn gray_stripes_as_wide_as_the_period() {
    check(rig(&[WHITE, BLACK, gray(6, 24.0, false), phase(24.0, 6)]), Axis::Columns, 0.2);
}

#[test]
fn coarse_to_fine_in_any_order_and_direction_at_16_bits() {
    let backward = Phase { direction: -1.0, start_deg: -90.0, ..Phase::new(Axis::Columns, 15.5, 5) };
    let mut rig = rig(&[phase(160.0, 3), Group::Phase(backward), phase(1280.0, 4)]);
    rig.bit_depth = 16;
    rig.colour = false;
    check(rig, Axis::Columns, 0.15);
}

#[test]
fn heterodyne_at_12_bits() {
    let mut rig = rig(&[phase(1280.0 / 70.0, 8), phase(20.0, 8), phase(1280.0 / 59.0, 8)]);
    rig.bit_depth = 12;
    check(rig, Axis::Columns, 0.1);
}

#[test]
fn micro_phase_shifting() {
    check(rig(&micro_phase()), Axis::Columns, 0.25);
}

#[test]
fn xor_gray_counted_from_the_far_edge() {
    let code = Gray { xor: Some(4), reversed: true, offset_px: 4.0, ..Gray::new(Axis::Columns, 7, 12.0) };
    check(rig(&[Group::Gray(code), phase(24.0, 4)]), Axis::Columns, 0.25);
}

#[test]
fn plain_binary() {
    let code = Gray { inverses: true, ..Gray::new(Axis::Columns, 7, 10.0) };
    check(rig(&[Group::Binary(code), phase(20.0, 6)]), Axis::Columns, 0.2);
}

#[test]
fn rows_are_triangulated_where_the_baseline_is_vertical() {
    let rows = [
        Group::Gray(Gray { offset_px: 3.0, ..Gray::new(Axis::Rows, 7, 8.0) }),
        Group::Phase(Phase::new(Axis::Rows, 16.0, 6)),
    ];
    check(stacked(rig(&[WHITE, BLACK, gray(7, 10.0, false), rows[0], rows[1]])), Axis::Rows, 0.2);
}

#[test]
fn an_axis_that_is_blind_to_depth_gives_codes_but_no_points() {
    let mut scanner =
        open_raw(Simulator::new(stacked(rig(&[gray(7, 10.0, true)])), Scene::demo()).unwrap(), None);
    assert!(matches!(
        scanner.capture(&[Output::Points]),
        Err(Error::Decode(slcam_core::decoder::DecodeError::AxisBlindToDepth(Axis::Columns)))
    ));
    assert!(
        scanner
            .capture(&[Output::Codes])
            .unwrap()
            .projector_columns
            .unwrap()
            .iter()
            .any(|code| code.is_finite())
    );
}

#[test]
fn bits_too_fine_to_resolve_cost_precision_and_not_the_pixel() {
    for patterns in [&[gray(11, 1.0, true)][..], &[WHITE, BLACK, gray(11, 1.0, false)]] {
        let mut rig = rig(patterns);
        // This leaves the three finest bits under 3% of their contrast.
        rig.defocus_px = 7.0;
        let simulator = Simulator::new(rig, Scene::demo()).unwrap();
        let truths: Vec<_> = pixels().map(|(_, x, y)| simulator.truth(x, y).unwrap()).collect();
        let codes = open_raw(simulator, None).capture(&[Output::Codes]).unwrap().projector_columns.unwrap();
        let well_lit =
            truths.iter().zip(&*codes).filter(|(truth, _)| truth.illumination * truth.reflectance[1] > 0.3);
        let errors: Vec<_> =
            well_lit.map(|(truth, &code)| (truth.projector_px.unwrap().x - f64::from(code)).abs()).collect();
        let within = |limit_px: f64| {
            errors.iter().filter(|&&error| error < limit_px).count() as f64 / errors.len() as f64
        };
        assert!(within(12.0) > 0.98 && within(4.0) > 0.9, "{} {}", within(12.0), within(4.0));
    }
}

#[test]
fn a_second_exposure_fills_what_the_first_clips_or_misses() {
    let valid = |exposures: &[f32]| {
        let mut rig = Rig::with_camera(SIZE);
        rig.exposures = exposures.into();
        let cloud =
            open_raw(Simulator::new(rig, Scene::demo()).unwrap(), None).capture(&[Output::Depth]).unwrap();
        cloud.depth_m.unwrap().iter().filter(|z| z.is_finite()).count()
    };
    let (dim, bright, both) = (valid(&[0.25]), valid(&[2.5]), valid(&[0.25, 2.5]));
    assert!(
        both > dim + 1000 && both > bright + 1000 && both > SIZE.pixels() * 95 / 100,
        "{dim} {bright} {both}"
    );
}

#[test]
fn the_snr_predicts_the_scatter_of_the_codes_whatever_the_noise() {
    for full_well_electrons in [1_000.0, 10_000.0] {
        let mut rig = Rig::with_camera(SIZE);
        rig.noise.as_mut().unwrap().full_well_electrons = full_well_electrons;
        let mut scanner = open_raw(Simulator::new(rig, Scene::demo()).unwrap(), None);
        let [first, second] = [(); 2].map(|()| scanner.capture(&[Output::Codes, Output::Snr]).unwrap());
        let [snr, a, b] = [first.snr, first.projector_columns, second.projector_columns].map(Option::unwrap);
        // Phase scatters by 1 / SNR radians, and the period is 20 pixels.
        let scaled = (0..SIZE.pixels())
            .map(|pixel| (a[pixel] - b[pixel]) / 2f32.sqrt() * snr[pixel] * std::f32::consts::TAU / 20.0);
        let squares: Vec<_> = scaled.filter(|error| error.is_finite()).map(|error| error * error).collect();
        let spread = (squares.iter().sum::<f32>() / squares.len() as f32).sqrt();
        assert!((0.8..1.25).contains(&spread), "{spread} with {full_well_electrons} electrons");
    }
}

#[test]
fn held_clouds_stay_as_they_were_and_the_pool_does_not_grow() {
    let mut scanner = open_raw(Simulator::new(Rig::with_camera(SIZE), Scene::demo()).unwrap(), None);
    let mut held = vec![scanner.capture(&[Output::Depth]).unwrap()];
    assert!(held[0].points.is_none() && held[0].rgba.is_none(), "only what was asked for");
    let bytes = |cloud: &slcam_core::cloud::Cloud| {
        bytemuck::cast_slice::<f32, u8>(cloud.depth_m.as_ref().unwrap()).to_vec()
    };
    let first = bytes(&held[0]);
    held.extend((1..POOL_BUFFERS).map(|_| scanner.capture(&[Output::Depth]).unwrap()));
    assert!(matches!(
        scanner.capture(&[Output::Depth]),
        Err(Error::Decode(slcam_core::decoder::DecodeError::BuffersInUse))
    ));
    assert!(bytes(&held[0]) == first && bytes(&held[1]) != first);

    let freed = held.swap_remove(3).depth_m.unwrap().as_ptr();
    assert_eq!(scanner.capture(&[Output::Depth]).unwrap().depth_m.unwrap().as_ptr(), freed);
}

/// The depth's error at each pixel, or NaN, with the default filter.
fn default_errors_m(rig: Rig) -> Vec<f64> {
    let simulator = Simulator::new(rig, Scene::demo()).unwrap();
    let truths: Vec<_> = pixels().map(|(_, x, y)| simulator.truth(x, y).unwrap().point_m.z).collect();
    let mut scanner = open_raw(simulator, None);
    scanner.settings = Default::default();
    let depth = scanner.capture(&[Output::Depth]).unwrap().depth_m.unwrap();
    truths.iter().zip(&*depth).map(|(truth, &z)| (f64::from(z) - truth).abs()).collect()
}

#[test]
fn stripes_that_are_not_upright_in_the_image_are_not_taken_for_noise() {
    for roll_deg in [45.0f64, 90.0] {
        for patterns in [&[gray(11, 1.0, true)][..], &[gray(8, 8.0, false), phase(16.0, 4)]] {
            let mut rig = rig(patterns);
            rig.defocus_px = 0.3;
            rig.calibration.projector_from_camera *=
                nalgebra::Rotation3::new(Vector3::z() * roll_deg.to_radians());
            let right = default_errors_m(rig).iter().filter(|&&error| error < 0.003).count();
            assert!(right > SIZE.pixels() * 55 / 100, "{right} at {roll_deg} degrees with {patterns:?}");
        }
    }
}

#[test]
fn the_default_filter_drops_pixels_too_noisy_for_a_large_step_between_periods() {
    let errors_m = default_errors_m(rig(&[phase(1280.0 / 33.0, 4), phase(1280.0 / 32.0, 4)]));
    let [right, wrong] = [true, false].map(|is_right| {
        errors_m.iter().filter(|error_m| error_m.is_finite() && (**error_m < 0.01) == is_right).count()
    });
    assert!(right > SIZE.pixels() * 8 / 10 && wrong * 500 < right, "{right} {wrong}");
}
