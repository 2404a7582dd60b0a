//! What the kernels make of imperfect fringes, beside the judge, which reads each pixel plainly and alone.

use std::f64::consts::TAU;

use slcam_core::frames::Frames;
use slcam_core::geometry::{Axis, Size};
use slcam_core::pattern::Group;

use crate::formula::{PROJECTOR, columns_px, kept, lit, record};
use crate::scenes::rms;
use crate::{judge, phase};

const SIZE: Size = Size::new(1001, 65);
const PERIOD_PX: f64 = 16.0;

/// Each pixel's error, or NaN.
struct Errors {
    ours_px: Vec<f64>,
    plain_px: Vec<f64>,
}

/// `surface` gives the column that is seen in place of a plane's, and `level` a sample from that column.
fn errors(
    steps: u32,
    noise: f64,
    surface: impl Fn(f64) -> f64,
    level: impl Fn(&Group, usize, f64) -> f64,
) -> Errors {
    let width = SIZE.width as usize;
    let column_at =
        |pixel: usize| surface(300.0 + 0.31 * (pixel % width) as f64 + 0.07 * (pixel / width) as f64);
    let groups = [1100.0, 128.0, PERIOD_PX].map(|period_px| phase(period_px, steps));
    let mut recording = record(SIZE, &groups, 8, noise, |group, k, pixel| level(group, k, column_at(pixel)));
    let ours = columns_px(recording.clone());
    let frames = Frames::new(recording.rig_info.layout, &mut recording.frames);
    let plain = |pixel: usize| {
        let samples: Vec<_> =
            (0..frames.layout().frames).map(|frame| f64::from(frames.sample(frame, pixel)) / 255.0).collect();
        judge::decode(&recording.rig_info.patterns, Axis::Columns, &samples)
            .map_or(f64::NAN, |found| found.code_px)
    };
    Errors {
        ours_px: (0..SIZE.pixels()).map(|pixel| ours[pixel] - column_at(pixel)).collect(),
        plain_px: (0..SIZE.pixels()).map(|pixel| plain(pixel) - column_at(pixel)).collect(),
    }
}

impl Errors {
    fn rms_px(&self) -> [f64; 2] {
        [&self.ours_px, &self.plain_px].map(|errors| rms(errors.iter().copied()))
    }
}

fn plane(column: f64) -> f64 {
    column
}

#[test]
fn the_ripple_of_a_projector_that_is_not_linear_is_removed() {
    for gamma in [0.6, 1.3, 2.2] {
        let level =
            |group: &Group, k, column| 30.0 + 200.0 * group.brightness(k, column, PROJECTOR).powf(gamma);
        let errors = errors(3, 0.7, plane, level);
        let [ours_px, plain_px] = errors.rms_px();
        assert!(
            kept(&errors.ours_px, 1.0) > 0.99 && ours_px < 0.2 * plain_px,
            "{ours_px} {plain_px} at {gamma}, {} kept",
            kept(&errors.ours_px, 1.0)
        );
    }
}

#[test]
fn a_linear_rig_s_codes_stay_as_they_are_also_on_a_rippled_surface() {
    // The second ripple keeps step with the fringes, just as a projector's would.
    for (height_px, wavelength_px) in [(0.0, 1.0), (0.3, PERIOD_PX / 3.0), (0.3, 7.7)] {
        let rippled = |column: f64| column + height_px * (TAU * column / wavelength_px).sin();
        let Errors { ours_px, plain_px } = errors(3, 0.7, rippled, lit(200.0));
        let changes_px: Vec<_> = ours_px.iter().zip(plain_px).map(|(ours, plain)| ours - plain).collect();
        assert!(kept(&changes_px, 0.002) > 0.999, "{wavelength_px}");
    }
}

#[test]
fn the_ripple_of_the_projector_s_pixels_is_removed() {
    let in_focus = |group: &Group, k, column: f64| lit(200.0)(group, k, column - 0.08 * (TAU * column).sin());
    let [ours_px, plain_px] = errors(3, 0.7, plane, in_focus).rms_px();
    assert!(ours_px < 0.6 * plain_px, "{ours_px} {plain_px}");
}

#[test]
fn clipped_fringes_are_read_from_their_other_samples_while_enough_remain() {
    let Errors { ours_px, plain_px } = errors(8, 1.0, plane, lit(280.0));
    assert!(kept(&ours_px, 0.2) > 0.99 && kept(&plain_px, 0.2) == 0.0);
    assert_eq!(kept(&errors(8, 1.0, plane, lit(900.0)).ours_px, 0.0), 0.0);
}

#[test]
fn neighbours_tell_a_faint_pixel_its_period_but_not_across_a_step() {
    // Steps of whole periods leave no trace in the finest fringes.
    let stairs = |column: f64| column + 2.0 * PERIOD_PX * (column / 12.0).floor().rem_euclid(3.0);
    let Errors { ours_px, plain_px } = errors(8, 6.0, stairs, lit(30.0));
    let [ours_wrong, plain_wrong] = [&ours_px, &plain_px]
        .map(|errors| errors.iter().filter(|error| error.abs() > PERIOD_PX / 2.0).count());
    let found = ours_px.iter().filter(|error| !error.is_nan()).count();
    println!("{found} found; {ours_wrong} are in a wrong period, and {plain_wrong} when read alone");
    assert!(found > SIZE.pixels() * 7 / 10 && ours_wrong * 10 < plain_wrong);
    // The fine phase is the pixel's own.
    let fine_change = |(ours, plain): (&f64, &f64)| (ours - plain + 1.0).rem_euclid(PERIOD_PX) - 1.0;
    kept(&ours_px.iter().zip(&plain_px).map(fine_change).collect::<Vec<_>>(), 0.002);
}
