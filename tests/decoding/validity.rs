//! Which pixels count, on frames made by formula with one flaw each.

use slcam_core::geometry::{Axis, Size};
use slcam_core::pattern::{Gray, Group};

use crate::formula::{columns_px, kept, lit, record};
use crate::{BLACK, WHITE, gray, phase};

const SIZE: Size = Size::new(1501, 21);

/// The projector column that a pixel sees: all of them, on slanted stripes.
fn column_at(pixel: usize) -> f64 {
    let (x, y) = ((pixel % SIZE.width as usize) as f64, (pixel / SIZE.width as usize) as f64);
    0.5 + (x + 0.37 * y) * 1022.0 / (1500.0 + 0.37 * 20.0)
}

/// Each pixel's error, or NaN. `level` gives a sample, in 255ths, from a group, a frame and a column.
fn errors_px(
    groups: &[Group],
    bit_depth: u32,
    noise: f64,
    level: impl Fn(&Group, usize, f64) -> f64,
) -> Vec<f64> {
    let recording =
        record(SIZE, groups, bit_depth, noise, |group, k, pixel| level(group, k, column_at(pixel)));
    columns_px(recording).iter().enumerate().map(|(pixel, code)| code - column_at(pixel)).collect()
}

fn coarse_to_fine() -> [Group; 3] {
    [phase(1024.0, 4), phase(128.0, 4), phase(16.0, 4)]
}

#[test]
fn gray_edges_out_of_step_with_the_fringes_cause_no_period_jumps() {
    for (code, least_kept) in [(gray(6, 16.0, false), 0.999), (gray(5, 32.0, false), 0.99)] {
        for slip_px in [-2.5, -0.7, 0.0, 2.5] {
            let slipped = |group: &Group, k, column| {
                lit(150.0)(group, k, column + if *group == code { slip_px } else { 0.0 })
            };
            let share = kept(&errors_px(&[WHITE, BLACK, code, phase(32.0, 4)], 8, 1.0, slipped), 1.0);
            assert!(share > least_kept, "{share} of {code:?}, {slip_px} px out of step");
        }
    }
}

#[test]
fn noise_in_a_period_as_wide_as_the_projector_does_not_wrap_to_the_other_edge() {
    for middle_period_px in [128.0, 140.0] {
        for bias_px in [-9.0, 9.0] {
            let groups = [phase(1024.0, 4), phase(middle_period_px, 4), phase(16.0, 4)];
            let biased = |group: &Group, k, column| {
                lit(150.0)(group, k, column + if *group == groups[0] { bias_px } else { 0.0 })
            };
            let share = kept(&errors_px(&groups, 8, 0.7, biased), 0.5);
            assert!(share > 0.998, "{share} with {middle_period_px} and {bias_px}");
        }
    }
}

#[test]
fn a_group_that_disagrees_by_over_a_third_of_its_period_gives_nan() {
    let groups = [phase(1400.0, 4), phase(128.0, 4), phase(16.0, 4)];
    let shifted = |turns: f64| {
        move |group: &Group, k, column| {
            lit(200.0)(group, k, column + if *group == groups[2] { 16.0 * turns } else { 0.0 })
        }
    };
    assert!(kept(&errors_px(&groups, 8, 0.0, shifted(0.3)), 5.0) > 0.99);
    assert_eq!(kept(&errors_px(&groups, 8, 0.0, shifted(0.4)), 0.0), 0.0);
}

#[test]
fn only_the_finest_fringes_must_not_clip() {
    let groups = [WHITE, BLACK, gray(7, 8.0, false), phase(16.0, 4)];
    let bright = |clipping: &'static [usize]| {
        move |group: &Group, k, column| {
            lit(if clipping.iter().any(|&index| groups[index] == *group) { 400.0 } else { 200.0 })(
                group, k, column,
            )
        }
    };
    for bit_depth in [8, 12] {
        assert!(kept(&errors_px(&groups, bit_depth, 0.5, bright(&[0, 2])), 0.5) > 0.999);
        assert_eq!(kept(&errors_px(&groups, bit_depth, 0.5, bright(&[3])), 0.0), 0.0);
    }
}

#[test]
fn faint_patterns_count_as_unlit() {
    let gray_alone = [WHITE, BLACK, gray(9, 2.0, true)];
    for (groups, faint, clear) in [(&coarse_to_fine(), 6.0, 16.0), (&gray_alone, 14.0, 27.0)] {
        assert_eq!(kept(&errors_px(groups, 8, 0.4, lit(faint)), 0.0), 0.0);
        assert!(kept(&errors_px(groups, 8, 0.4, lit(clear)), 2.0) > 0.99);
    }
}

#[test]
fn what_is_lost_in_the_noise_depends_on_the_noise() {
    let quiet_and_dim = errors_px(&coarse_to_fine(), 16, 0.03, lit(2.0));
    assert!(kept(&quiet_and_dim, 1.0) > 0.99);
    // A fixed threshold of 5 would give a point in one pixel of ten here.
    let loud_shadow = errors_px(&coarse_to_fine(), 8, 4.0, lit(0.0));
    assert!(kept(&loud_shadow, f64::INFINITY) < 0.0005);
}

#[test]
fn light_that_carries_only_the_coarsest_gray_bits_gives_no_point() {
    let scattered = |group: &Group, k, column| match (group, k) {
        (Group::Gray(_), 4..) => 80.0,
        _ => lit(100.0)(group, k, column),
    };
    assert_eq!(kept(&errors_px(&[WHITE, BLACK, gray(10, 1.0, true)], 8, 1.0, scattered), 0.0), 0.0);
}

#[test]
fn wide_stripes_cause_no_jumps_beside_a_shadow_or_where_an_offset_widens_an_end_stripe() {
    for offset_px in [0.0, 16.0, -16.0] {
        let code = Group::Gray(Gray { offset_px, ..Gray::new(Axis::Columns, 5, 32.0) });
        let shadowed = |group: &Group, k, column: f64| {
            lit(if column % 97.0 < 14.0 { 0.0 } else { 150.0 })(group, k, column)
        };
        let share = kept(&errors_px(&[WHITE, BLACK, code, phase(32.0, 4)], 8, 1.5, shadowed), 1.0);
        assert!(share > 0.75, "{share} with an offset of {offset_px}");
    }
}
