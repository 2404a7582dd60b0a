//! A plain f64 decoder, to judge the kernels by. It shares no method with them: it tries every
//! period where they climb a ladder, and bisects where they use Newton's method.

use std::f64::consts::TAU;

use nalgebra::{Point2, Point3};
use slcam_core::geometry::{Axis, Calibration};
use slcam_core::pattern::{Gray, Group, PatternSet, Phase};

pub struct Expected {
    pub code_px: f64,
    /// How far a right answer may be from `code_px`.
    pub tolerance_px: f64,
}

struct Fringe {
    period_px: f64,
    cycles: f64,
    amplitude: f64,
    peak: f64,
}

/// `samples` are one pixel's, from 0 to 1.
pub fn decode(patterns: &PatternSet, axis: Axis, samples: &[f64]) -> Option<Expected> {
    let (mut fringes, mut gray, mut white, mut black) = (Vec::new(), None, None, None);
    let (mut fringe_mean, mut singles, mut is_binary) = (None, Vec::new(), false);
    let mut rest = samples;
    for group in patterns.groups() {
        let own = rest.split_off(..group.frame_count())?;
        match group {
            Group::White {} => white = Some(own[0]),
            Group::Black {} => black = Some(own[0]),
            Group::Gray(code) if code.axis == axis => gray = Some((code, own)),
            Group::Binary(code) if code.axis == axis => (gray, is_binary) = (Some((code, own)), true),
            Group::Phase(phase) if phase.axis == axis && phase.steps == 1 => singles.push((phase, own[0])),
            Group::Phase(phase) if phase.axis == axis => {
                fringe_mean = Some(own.iter().sum::<f64>() / own.len() as f64);
                fringes.push(fringe(phase, own));
            }
            _ => {}
        }
    }
    let middle = white.zip(black).map(|(white, black)| (white + black) / 2.0).or(fringe_mean);
    let extent = f64::from(patterns.projector().along(axis));
    let stripe = gray.map(|(code, own)| {
        let centre = stripe_centre(code, is_binary, own, middle);
        (if code.reversed { extent - 1.0 - centre } else { centre }, code.stripe_px)
    });

    let Some(finest) = fringes.iter().min_by(|a, b| a.period_px.total_cmp(&b.period_px)) else {
        let (code, own) = gray?;
        let strongest = own.chunks_exact(2).map(|pair| (pair[0] - pair[1]).abs()).fold(0.0, f64::max);
        let contrast = white.zip(black).map_or(strongest, |(white, black)| white - black);
        // The kernels refine within the stripe, and put a pixel with a weak last bit between two.
        let verdict = Expected { code_px: stripe?.0, tolerance_px: 1.5 * code.stripe_px };
        return (contrast > 20.0 / 255.0).then_some(verdict);
    };
    if finest.amplitude < 5.0 / 255.0 || finest.peak >= 1.0 {
        return None;
    }
    let residual =
        |fringe: &Fringe, u: f64| (fringe.cycles - u / fringe.period_px + 0.5).rem_euclid(1.0) - 0.5;
    let misfit = |(single, sample): &(&Phase, f64), u: f64| {
        let cosine = (TAU * u / single.period_px + single.start_deg.to_radians()).cos();
        (sample - fringe_mean.unwrap()) / finest.amplitude - cosine
    };
    let cost = |u: f64| {
        let from_stripe = stripe.map_or(0.0, |(centre, _)| (u - centre) / finest.period_px);
        from_stripe.powi(2)
            + singles.iter().map(|single| misfit(single, u).powi(2)).sum::<f64>()
            + fringes.iter().map(|group| residual(group, u).powi(2)).sum::<f64>()
    };
    let candidates = (-1..=(extent / finest.period_px) as i32 + 1)
        .map(|order| (f64::from(order) + finest.cycles) * finest.period_px);
    let u =
        candidates.filter(|u| (-1.0..=extent).contains(u)).min_by(|a, b| cost(*a).total_cmp(&cost(*b)))?;

    // Groups of nearly the finest period are averaged, by least squares.
    let close = || fringes.iter().filter(|group| group.period_px <= 1.5 * finest.period_px);
    let shift = close().map(|group| residual(group, u) / group.period_px).sum::<f64>()
        / close().map(|group| group.period_px.powi(-2)).sum::<f64>();
    Some(Expected { code_px: u + shift, tolerance_px: 0.002 })
}

fn fringe(phase: &Phase, samples: &[f64]) -> Fringe {
    let steps = samples.len() as f64;
    let (mut x, mut y) = (0.0, 0.0);
    for (k, sample) in samples.iter().enumerate() {
        let shift = phase.start_deg.to_radians() + phase.direction * TAU * k as f64 / steps;
        x += sample * shift.cos();
        y -= sample * shift.sin();
    }
    let peak = samples.iter().copied().fold(0.0, f64::max);
    Fringe { period_px: phase.period_px, cycles: y.atan2(x) / TAU, amplitude: 2.0 * x.hypot(y) / steps, peak }
}

fn stripe_centre(code: &Gray, is_binary: bool, samples: &[f64], middle: Option<f64>) -> f64 {
    let mut bits: Vec<bool> = match code.inverses {
        true => samples.chunks(2).map(|pair| pair[0] > pair[1]).collect(),
        false => samples.iter().map(|&sample| sample > middle.unwrap()).collect(),
    };
    if let Some(xor) = code.xor {
        let base = bits.len() - if xor == 2 { 1 } else { 2 };
        let is_set = bits[base];
        bits[..base].iter_mut().for_each(|bit| *bit ^= is_set);
    }
    let carried = |number: u32| if is_binary { 0 } else { number & 1 };
    let number = bits.iter().fold(0u32, |number, &bit| number << 1 | carried(number) ^ u32::from(bit));
    (f64::from(number) + 0.5) * code.stripe_px - 0.5 - code.offset_px
}

/// The point on a pixel's ray that the projector shows at `code_px`.
pub fn triangulate(
    calibration: &Calibration,
    pixel: Point2<f64>,
    axis: Axis,
    code_px: f64,
) -> Option<Point3<f64>> {
    let ray = calibration.camera.ray(pixel)?;
    let is_beyond = |z: f64| {
        let shown =
            calibration.projector.project(&(calibration.projector_from_camera * Point3::from(ray * z)))?;
        Some(shown[usize::from(axis == Axis::Rows)] > code_px)
    };
    let [mut near, mut far] = [0.55, 1.2];
    let near_side = is_beyond(near)?;
    for _ in 0..40 {
        let middle = (near + far) / 2.0;
        *(if is_beyond(middle)? == near_side { &mut near } else { &mut far }) = middle;
    }
    Some((ray * near).into())
}
