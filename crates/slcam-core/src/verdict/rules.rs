//! Turns the evidence into findings.
//!
//! Decoding drops each pixel that fails a check, but a pixel with wrong frames often passes by chance.
//! So where a large share fails, those that passed cannot be trusted either, and the capture is bad.
//! Each limit lies between what healthy real scans show and what the fault gives.

use std::f64::consts::TAU;

use nalgebra::ComplexField;

use super::FindingCode::*;
use super::Verdict::{Bad, Suspect};
use super::evidence::{FrameEvidence, GeometryEvidence, complex_mean, mean};
use super::{Circumstances, Finding, PixelCounts, Reason, Report, Totals};

/// Fewer sampled pixels than this prove nothing.
const MIN_SAMPLES: i32 = 30;
/// An offset of the fringes that moves points by this share of their distance is harmful.
const HARMFUL_DEPTH_SHARE: f64 = 0.005;

/// A part of the sampled pixels.
struct Share(f64);

impl Share {
    /// The share, if there are enough samples and it is over `limit`.
    fn over(limit: f64, count: i32, samples: i32) -> Option<Self> {
        let share = f64::from(count) / f64::from(samples);
        (count >= MIN_SAMPLES && share > limit).then_some(Self(share))
    }
}

impl std::fmt::Display for Share {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:.0}%", 100.0 * self.0)
    }
}

/// Of a second camera's totals, only the acquisitions count.
pub(crate) fn judge(totals: &Totals, second_totals: Option<&Totals>, capture: &Circumstances) -> Report {
    log::trace!("{:?} {:?}", totals.geometry, &totals.acquisitions[..capture.acquisitions]);
    let pixels = PixelCounts::new(&totals.reasons, capture.pixels);
    let mean_inverse_depth = mean(totals.geometry.inverse_depth, totals.geometry.points);
    let disparity_px = capture.disparity_px_m.map(|disparity| disparity * mean_inverse_depth);

    let of_frames = |frames: &_| {
        out_of_step(frames)
            .or_else(|| unsteady(frames))
            .or_else(|| moved(frames))
            .or_else(|| offset(frames, capture, disparity_px))
    };
    let mut findings: Vec<_> =
        totals.acquisitions[..capture.acquisitions].iter().filter_map(of_frames).collect();
    if let Some(second) = second_totals {
        for finding in second.acquisitions[..capture.acquisitions].iter().filter_map(of_frames) {
            let message = format!("in the second camera's frames, {}", finding.message);
            findings.push(Finding { message, ..finding });
        }
    }
    // Wrong frames upset the geometry and cost points too, but those findings would only mislead.
    if findings.iter().all(|finding| finding.verdict != Bad) {
        findings.extend(
            second_totals
                .and_then(|_| wrong_pair(&totals.geometry, &pixels))
                .or_else(|| wrong_geometry(&totals.geometry, &pixels))
                .or_else(|| losses(&totals.geometry, &pixels, capture)),
        );
    }
    findings.extend(poor_samples(&pixels, capture));
    if findings.iter().all(|finding| finding.verdict != Bad) {
        findings.extend(outside_volume(&totals.geometry, &pixels));
    }

    findings.sort_by_key(|finding| (std::cmp::Reverse(finding.verdict), finding.code as u8));
    findings.dedup_by_key(|finding| finding.code);
    let verdict = findings.first().map(|finding| finding.verdict).unwrap_or_default();
    Report { verdict, findings, pixels, epipolar_error_px: totals.geometry.epipolar_error_px() }
}

/// Frames that are not the patterns which they should be.
fn out_of_step(frames: &FrameEvidence) -> Option<Finding> {
    let FrameEvidence { usable, white_below_black, .. } = *frames;
    // One depth edge can mimic a jump of one bit, but hardly of two.
    let jumping_bits = frames.bit_jumps.iter().zip(frames.bit_edges);
    let jumping_bits =
        jumping_bits.filter(|&(&jumps, edges)| Share::over(0.6, jumps, edges).is_some()).count();
    let offset = complex_mean(frames.offset, frames.offset_samples);

    // A camera that sets its own exposure darkens the unlit parts of the white frame, but has usable pixels too.
    let seen = if white_below_black > MIN_SAMPLES.max(10 * usable) {
        "the white frame is darker than the black one".into()
    } else if let Some(share) = Share::over(0.05, frames.white_too_dark, usable) {
        format!("the white frame is hardly brighter than the black one at {share} of the lit pixels")
    } else if let Some(share) = Share::over(0.25, frames.unpaired, usable) {
        format!("a Gray bit and its inverse are alike at {share} of the lit pixels")
    } else if jumping_bits >= 2 {
        format!("the code jumps at the edges of {jumping_bits} Gray bits")
    } else if let Some(share) =
        Share::over(0.3, frames.skipping_edges, frames.skipping_edges + frames.offset_samples)
    {
        format!("the Gray code skips two stripes at {share} of its edges")
    } else if let Some(share) = Share::over(0.05, frames.opposed_edges, frames.gray_edges) {
        format!("the fringes run against the Gray code at {share} of its edges")
    } else if let Some(share) = Share::over(0.15, frames.inconsistent, usable) {
        format!("the frames disagree about the code at {share} of the lit pixels")
    } else if let Some(share) = Share::over(0.3, frames.far_residual, usable) {
        format!("the groups of fringes are out of step at {share} of the lit pixels")
    } else if frames.offset_samples >= 10 * MIN_SAMPLES && offset.modulus() < 0.3 {
        "the finest fringes bear no relation to the coarser patterns".into()
    } else {
        return None;
    };
    Some(FramesOutOfStep.found(Bad, seen))
}

/// Light that changed between frames. Light from other surfaces never looks like this.
fn unsteady(frames: &FrameEvidence) -> Option<Finding> {
    let sums = frames.fit_residual.into_iter();
    let residual = sums.map(|sum| complex_mean(sum, frames.fit_samples).modulus()).fold(0.0, f64::max);
    if frames.fit_samples >= 10 * MIN_SAMPLES && residual > 0.15 {
        let seen = format!("the finest fringes miss a sine by {} of their amplitude", Share(residual));
        return Some(UnsteadyLight.found(Bad, seen));
    }
    // A camera's gamma moves the means too, so it takes failed codes as well.
    let share = Share::over(0.02, frames.unsteady, frames.usable)?;
    Share::over(0.02, frames.inconsistent, frames.usable)?;
    Some(
        UnsteadyLight
            .found(Bad, format!("the light changed between the groups at {share} of the lit pixels")),
    )
}

fn moved(frames: &FrameEvidence) -> Option<Finding> {
    let share = Share::over(0.05, frames.moved_edges, frames.texture_edges)?;
    Some(Motion.found(Bad, format!("{share} of the edges in the scene changed their place")))
}

/// Fringes that are all displaced alike, which no single pixel can tell from noise.
fn offset(frames: &FrameEvidence, capture: &Circumstances, disparity_px: Option<f64>) -> Option<Finding> {
    // Stray light shifts coarse fringes much more than it shifts Gray edges.
    let limit_cycles = if capture.has_gray_code { 0.09 } else { 0.2 };
    let cycles = complex_mean(frames.offset, frames.offset_samples).argument().abs() / TAU;
    if frames.offset_samples < 10 * MIN_SAMPLES || cycles < limit_cycles {
        return None;
    }
    let offset_px = cycles * capture.offset_period_px;
    let is_harmful = disparity_px.is_some_and(|disparity_px| offset_px > HARMFUL_DEPTH_SHARE * disparity_px);
    let seen =
        format!("the fringes lie {offset_px:.1} projector pixels from where the coarser patterns put them");
    Some(PatternOffset.found(if is_harmful { Bad } else { Suspect }, seen))
}

/// Codes that agree with each other, but not with the calibration. Mirror images in shiny walls look
/// the same, so the limits leave room for them.
fn wrong_geometry(geometry: &GeometryEvidence, pixels: &PixelCounts) -> Option<Finding> {
    let no_intersection = pixels[Reason::NoIntersection];
    let seen = if let Some(share) = Share::over(0.1, no_intersection as i32, coded(pixels) as i32) {
        format!("{share} of the codes give no point in front of the rig")
    } else if let Some(share) = Share::over(0.5, geometry.contradicted, geometry.with_other_axis) {
        format!("the projector's other axis contradicts {share} of the points")
    } else if let Some(share) = Share::over(0.15, geometry.facing_away, geometry.points) {
        format!("{share} of the points lie on surfaces that face away from the projector")
    } else if is_inverted(geometry) {
        "the lit area fits the projector's image only if the calibration's pose is inverted".into()
    } else {
        let share = Share::over(0.25, geometry.beside_projector, geometry.points)?;
        format!("{share} of the points lie where the projector cannot shine")
    };
    Some(WrongCalibration.found(Bad, seen))
}

/// Two cameras that do not see what their calibration says.
fn wrong_pair(geometry: &GeometryEvidence, pixels: &PixelCounts) -> Option<Finding> {
    let matched = (coded(pixels) - pixels[Reason::Unmatched]) as i32;
    let of_matched = |limit, reason: Reason| Share::over(limit, pixels[reason] as i32, matched);
    let seen = if let Some(share) = of_matched(0.1, Reason::NoIntersection) {
        format!("{share} of the matches lie behind the cameras")
    } else if let Some(share) = of_matched(0.5, Reason::OtherAxis) {
        format!("the projector's other axis contradicts {share} of the matches")
    } else if let Some(share) = of_matched(0.5, Reason::Mismatched) {
        format!("{share} of the matches are contradicted")
    } else {
        // By chance alone, as many edges are seen reversed as are seen. Gloss makes some that only one camera has.
        let GeometryEvidence { line_edges, seen_edges, reversed_edges, .. } = *geometry;
        Share::over(0.88, line_edges - (seen_edges - reversed_edges), line_edges)?;
        "the second camera does not see the scene's edges where it should".into()
    };
    let message = format!(
        "{seen}, so the two cameras may be swapped, or one has moved: check which is the second, and that the \
         calibration is this rig's and has X_second = R X_camera + T"
    );
    Some(Finding { code: WrongCalibration, message, verdict: Bad })
}

/// One coded axis gives plausible points for an inverted pose too. But where the camera sees the border
/// of the projector's image, only the right pose puts that border in its place.
fn is_inverted(geometry: &GeometryEvidence) -> bool {
    geometry.just_beside >= MIN_SAMPLES.max(5 * geometry.inverted_beside)
        && geometry.inverted_at_border >= MIN_SAMPLES
}

/// The pixels whose code passed its own checks.
fn coded(pixels: &PixelCounts) -> usize {
    let has_code = |reason| reason == Reason::Valid || reason as u8 >= Reason::NoIntersection as u8;
    pixels.iter().filter(|&(reason, _)| has_code(reason)).map(|(_, count)| count).sum()
}

/// Points that are missing, though the projector's light was there. Cropped ones are not missed.
fn losses(geometry: &GeometryEvidence, pixels: &PixelCounts, capture: &Circumstances) -> Option<Finding> {
    let lit = pixels.total() - pixels[Reason::Unlit];
    let kept = pixels[Reason::Valid] + pixels[Reason::Cropped];
    if kept <= lit / 50 && 2 * pixels[Reason::Unmatched] > lit.max(pixels.total() / 1000) {
        let seen = "the second camera sees next to none of the first one's codes; it may be dark, or the stripes run along the baseline";
        return Some(NothingLit.found(Bad, seen));
    }
    let (clipped, noisy, lost) = (pixels[Reason::Clipped], pixels[Reason::Noisy], lit - kept);
    let of_lit = |count: usize| Share(count as f64 / lit as f64);
    // What is left of an image that has all but gone is mostly noise.
    let is_empty = kept <= pixels.total() / 1000;
    let verdict = if is_empty { Bad } else { Suspect };

    if of_lit(clipped).0 > 0.2 && clipped > pixels.total() / 1000 {
        let level = capture.saturation_level.map(|level| {
            format!(
                " at the level {level}, below the full scale of {} (check `bit_depth`)",
                capture.full_scale
            )
        });
        let seen = format!("{} of the lit pixels clip{}", of_lit(clipped), level.unwrap_or_default());
        // Clipped fringes are dropped, but a Gray code is still read, and its edges move with the blur.
        match Share::over(0.05, geometry.facing_away, geometry.points).filter(|_| !capture.has_fringes) {
            Some(share) => {
                Some(Clipping.found(Bad, format!("{seen}, and {share} of the other points are impossible")))
            }
            None => Some(Clipping.found(verdict, seen)),
        }
    } else if lit <= pixels.total() / 1000 || (is_empty && 2 * noisy > lost) {
        Some(NothingLit.found(Bad, "the camera sees no patterns"))
    } else if of_lit(lost).0 < 0.4 && !is_empty {
        None
    } else if 2 * noisy > lost {
        Some(
            LowSignal
                .found(verdict, format!("the patterns are too faint at {} of the lit pixels", of_lit(noisy))),
        )
    } else {
        Some(ManyPointsLost.found(verdict, format!("{} of the lit pixels have no point", of_lit(lost))))
    }
}

/// Points that the region of interest crops may be just those outside, so they are let off.
fn outside_volume(geometry: &GeometryEvidence, pixels: &PixelCounts) -> Option<Finding> {
    let cropped_share = pixels[Reason::Cropped] as f64 / coded(pixels).max(1) as f64;
    let cropped = (cropped_share * f64::from(geometry.points)) as i32;
    let share = Share::over(0.25, geometry.outside_volume - cropped, geometry.points - cropped)?;
    let seen = format!("{share} of the points lie well outside the volume in which the rig was calibrated");
    Some(OutsideCalibratedVolume.found(Suspect, seen))
}

fn poor_samples(pixels: &PixelCounts, capture: &Circumstances) -> Option<Finding> {
    let Circumstances { highest_sample, full_scale, .. } = *capture;
    if full_scale > 255 && highest_sample <= full_scale / 16 {
        Some(BitDepth.found(Suspect, format!("the frames reach only {highest_sample} of {full_scale}")))
    } else if capture.is_smoothed && 20 * pixels[Reason::Noisy] > pixels[Reason::Valid] {
        Some(CompressedFrames.found(Suspect, "the frames look compressed or smoothed"))
    } else {
        None
    }
}
