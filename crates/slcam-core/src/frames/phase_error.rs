//! Measures the periodic error of the phase from the capture itself.
//!
//! A projector that is not linear adds harmonics to its fringes. With N steps, these put an error into the
//! phase that repeats N times in each period. Along a short line on a smooth surface the true phase rises
//! evenly, so its second differences show that error.
//!
//! Ripples in a surface keep no step with the fringes, and average out. If they do keep step, they still
//! leave the fringes' amplitude alone, which harmonics never do.

use std::collections::HashMap;
use std::f32::consts::TAU;

use nalgebra::{Complex, SMatrix, SVector};
use rayon::prelude::*;

use super::FrameLayout;
use super::excerpt::samples_at;
use crate::pattern::{AxisPlan, Phase, Placed};
use crate::statistics::{median, quantile, scattered};

const HARMONICS: usize = 5;
const LINES: usize = 128;
const LINE_SAMPLES: usize = 8;
/// Fewer second differences than this prove nothing.
const MIN_DIFFERENCES: usize = 60;
/// A term counts if it is this many of its standard errors from zero.
const SIGNIFICANT: f32 = 4.0;
/// Groups whose periods differ by less than this factor are blurred alike, and share one measurement.
const ALIKE_PERIOD_RATIO: f64 = 1.5;

/// A group's error in cycles, as the factors of sin(N p), sin(2 N p) and so on. `p` is the phase that is
/// measured for its first frame.
pub(crate) type PhaseError = [f32; HARMONICS];

/// Measures one acquisition as its frames come in.
#[derive(Clone)]
pub(super) struct Measurement {
    groups: Vec<Placed<Phase>>,
    /// For each group, the one that is measured in its place.
    sources: Vec<usize>,
    /// For each group, the pixels on its lines. From a list, many cache misses can be under way at once.
    pixels: Vec<Vec<usize>>,
    /// By frame: the samples along its group's lines.
    samples: HashMap<usize, Vec<u16>>,
    /// By group, for a sensor that saturates only at its full scale.
    unsaturated: HashMap<usize, PhaseError>,
}

/// One sample's fringes.
#[derive(Clone, Copy)]
struct Fringe {
    phase_rad: f32,
    log_amplitude: f32,
    /// The sines of a [`PhaseError`], and the cosine that goes with the first.
    sines: SVector<f32, HARMONICS>,
    first_cosine: f32,
}

impl Measurement {
    pub fn new(layout: &FrameLayout, plan: &AxisPlan) -> Self {
        // A line across a coarse group's ripple would span the scene, whose shape hides it. Blur spares
        // the next groups' harmonics nearly as much.
        let source_of = |(own, placed): (usize, &Placed<Phase>)| {
            let Phase { period_px, steps, .. } = placed.group;
            let longest_px = (ALIKE_PERIOD_RATIO * period_px).min(f64::from(plan.extent_px) / 4.0);
            let fits =
                |other: &Placed<Phase>| other.group.steps == steps && other.group.period_px <= longest_px;
            plan.phases.iter().position(fits).unwrap_or(own)
        };
        let magnification = f64::from(layout.size.along(plan.axis)) / f64::from(plan.extent_px);
        let on_lines =
            |placed: &Placed<Phase>| Self::pixels_on_lines(layout, &placed.group, magnification).collect();
        Self {
            groups: plan.phases.clone(),
            sources: plan.phases.iter().enumerate().map(source_of).collect(),
            pixels: plan.phases.iter().map(on_lines).collect(),
            samples: HashMap::new(),
            unsaturated: HashMap::new(),
        }
    }

    /// Takes numbered frames that the camera has written, or written again.
    pub fn add(&mut self, layout: &FrameLayout, frames: &[(usize, &[u8])]) {
        let group_of = |frame: usize| {
            self.sources.iter().copied().find(|&group| self.groups[group].frames().contains(&frame))
        };
        let mut groups: Vec<_> = frames.iter().filter_map(|&(frame, _)| group_of(frame)).collect();
        groups.dedup();
        self.samples.par_extend(frames.par_iter().filter_map(|&(frame, bytes)| {
            Some((frame, samples_at(layout, bytes, &self.pixels[group_of(frame)?])))
        }));
        let errors: Vec<_> = groups
            .into_par_iter()
            .filter_map(|group| Some((group, self.measure(group, layout.clip_level())?)))
            .collect();
        self.unsaturated.extend(errors);
    }

    /// One for each group; nothing while a frame is missing.
    pub fn result(&self, saturation_level: Option<u16>) -> Option<Vec<PhaseError>> {
        let of_source = |&source: &usize| match saturation_level {
            Some(level) => self.measure(source, level),
            None => self.unsaturated.get(&source).copied(),
        };
        let mut errors: Vec<_> = self.sources.iter().map(of_source).collect::<Option<_>>()?;
        // Blur only takes harmonics away. A coarser group that shows fewer has hidden them in the scene's shape.
        for coarser in (0..errors.len().saturating_sub(1)).rev() {
            let has_same_steps = self.groups[coarser].group.steps == self.groups[coarser + 1].group.steps;
            if has_same_steps && errors[coarser][0].abs() < errors[coarser + 1][0].abs() {
                errors[coarser] = errors[coarser + 1];
            }
        }
        Some(errors)
    }

    /// The lines are diagonal, to cross the stripes whichever way they run. Their spacings vary about
    /// half of the ripple's wavelength, so that no term hides from all of them.
    /// `magnification` is about the camera's pixels for each of the projector's.
    fn pixels_on_lines(
        layout: &FrameLayout,
        group: &Phase,
        magnification: f64,
    ) -> impl Iterator<Item = usize> + use<> {
        let (width, height) = (layout.size.width as usize, layout.size.height as usize);
        let half_ripple_px = magnification * group.period_px / f64::from(2 * group.steps);
        let widest_px = width.min(height) / (4 * LINE_SAMPLES);
        let lines = scattered(LINES, height).enumerate().filter(move |_| widest_px > 0);
        lines.flat_map(move |(line, row)| {
            let share = 0.3 + 0.1 * (line % 11) as f64;
            let spacing_px = ((share * half_ripple_px.max(2.5)).round() as usize).clamp(1, widest_px);
            let length_px = spacing_px * LINE_SAMPLES;
            let (top, left) = (row * (height - length_px) / height, line * (width - length_px) / LINES);
            (0..LINE_SAMPLES).map(move |sample| {
                let down = if line % 2 == 0 { sample } else { LINE_SAMPLES - 1 - sample };
                (top + down * spacing_px) * width + left + sample * spacing_px
            })
        })
    }

    fn measure(&self, group: usize, clip_level: u16) -> Option<PhaseError> {
        let placed = &self.groups[group];
        let frames: Vec<_> = placed.frames().map(|frame| self.samples.get(&frame)).collect::<Option<_>>()?;
        Some(error_of(&fringes_of(&placed.group, &frames, clip_level)).unwrap_or_default())
    }
}

/// Each sample's fringes, unless they clip or are much fainter than most.
fn fringes_of(group: &Phase, frames: &[&Vec<u16>], clip_level: u16) -> Vec<Option<Fringe>> {
    let weight = |k: usize| {
        let (sin, cos) = (group.shift_rad(0) - group.shift_rad(k)).sin_cos();
        Complex::new(cos as f32, sin as f32)
    };
    let weights: Vec<_> = (0..frames.len()).map(weight).collect();
    let phasor_at = |sample: usize| -> Complex<f32> {
        let is_clipped = frames.iter().any(|frame| frame[sample] >= clip_level);
        let terms = frames.iter().zip(&weights).map(|(frame, weight)| weight * f32::from(frame[sample]));
        if is_clipped { Complex::default() } else { terms.sum() }
    };
    let phasors: Vec<_> = (0..frames[0].len()).map(phasor_at).collect();
    let faint = quantile(phasors.iter().map(|phasor| phasor.norm_sqr().into()), 0.9) as f32 / 16.0;
    let fringe = |phasor: &Complex<f32>| {
        let amplitude = phasor.norm_sqr().sqrt();
        let unit = phasor / amplitude;
        let first = unit.powu(group.steps);
        let harmonics = std::iter::successors(Some(first), |last| Some(last * first));
        Fringe {
            phase_rad: unit.im.atan2(unit.re),
            log_amplitude: amplitude.ln(),
            sines: SVector::from_iterator(harmonics.map(|harmonic| harmonic.im)),
            first_cosine: first.re,
        }
    };
    phasors.iter().map(|phasor| (phasor.norm_sqr() > faint.max(1.0)).then(|| fringe(phasor))).collect()
}

/// Nothing unless there is an error.
fn error_of(fringes: &[Option<Fringe>]) -> Option<PhaseError> {
    let triples = fringes.chunks(LINE_SAMPLES).flat_map(|line| line.windows(3));
    let (of_phase, of_amplitude): (Vec<_>, Vec<_>) = triples
        .filter_map(|triple| {
            let [a, b, c] = [triple[0]?, triple[1]?, triple[2]?];
            let cycles = (a.phase_rad + c.phase_rad - 2.0 * b.phase_rad) / TAU;
            let cosine = SVector::from([a.first_cosine + c.first_cosine - 2.0 * b.first_cosine]);
            Some((
                (a.sines + c.sines - 2.0 * b.sines, cycles - cycles.round()),
                (cosine, (a.log_amplitude + c.log_amplitude - 2.0 * b.log_amplitude) / TAU),
            ))
        })
        .unzip();
    let (factors, errors) = robust_fit(&of_phase)?;
    log::trace!("the phase error is {:?} cycles, within {:?}", factors.as_slice(), errors.as_slice());
    let count = (0..HARMONICS).take_while(|&term| factors[term].abs() > SIGNIFICANT * errors[term]).count();
    if count == 0 {
        return None;
    }
    // One harmonic alone ripples the amplitude as much as the phase. Two may partly cancel.
    let (amplitude, amplitude_error) = robust_fit(&of_amplitude)?;
    let ripples_amplitude = amplitude[0].abs() + 2.0 * amplitude_error[0] > 0.2 * factors[0].abs();
    ripples_amplitude.then(|| std::array::from_fn(|term| if term < count { factors[term] } else { 0.0 }))
}

/// The factors that give each row's value from its terms, and their standard errors. Rows across an edge fit
/// nothing, so each round weighs the rows by how well they fitted the last.
fn robust_fit<const N: usize>(rows: &[(SVector<f32, N>, f32)]) -> Option<(SVector<f32, N>, SVector<f32, N>)> {
    const ROUNDS: usize = 3;
    /// Neighbouring second differences share samples.
    const SHARED_NOISE: f32 = 1.4;
    if rows.len() < MIN_DIFFERENCES {
        return None;
    }
    let (mut factors, mut errors) = (SVector::zeros(), SVector::zeros());
    for _ in 0..ROUNDS {
        let residual = |(terms, value): &(SVector<f32, N>, f32)| value - terms.dot(&factors);
        let deviation = 1.48 * median(rows.iter().map(|row| residual(row).abs().into())).max(1e-5) as f32;
        // The small start keeps a term that never shows at zero.
        let (mut normal, mut sums) = (SMatrix::<f32, N, N>::identity(), SVector::<f32, N>::zeros());
        for row @ (terms, value) in rows {
            let weighted = terms / (1.0 + (residual(row) / (2.4 * deviation)).powi(2));
            normal += weighted * terms.transpose();
            sums += weighted * *value;
        }
        let covariance = normal.cholesky()?.inverse();
        factors = covariance * sums;
        errors = covariance.diagonal().map(f32::sqrt) * (SHARED_NOISE * deviation);
    }
    Some((factors, errors))
}
