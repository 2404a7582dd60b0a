//! What becomes of a recording under each mishap.

use slcam_core::cloud::Output;
use slcam_core::compute::ComputeOptions;
use slcam_core::decoder::Decoder;
use slcam_core::frames::Recording;
use slcam_core::settings::Settings;
use slcam_core::verdict::{Report, Verdict};

use crate::mishaps::{self, Mishap};

/// A point is wrong if it is off by this share of its distance, and this share of the points may be.
const WRONG_SHARE: f32 = 0.01;
/// Without a calibration, a code is wrong if it is off by this much: 1% of a usual disparity.
const WRONG_CODE_PX: f32 = 4.0;

/// The report, and each pixel's depth; or its code, if there is no calibration.
fn decode(decoder: &mut Decoder, recording: &Recording) -> (Report, Vec<f32>) {
    let mut settings = Settings::default();
    settings.accept_bad_captures = true;
    let output = if recording.rig_info.calibration.is_some() { Output::Depth } else { Output::Codes };
    decoder.load(recording).unwrap();
    let cloud = decoder.decode(&settings, &[output]).unwrap();
    (cloud.report, cloud.depth_m.or(cloud.projector_columns).unwrap().to_vec())
}

/// Prints a row for each mishap. Returns those that gave wrong points and were not `bad`, or lost half
/// of the points and were `good`.
pub fn missed_mishaps(healthy: &Recording) -> Vec<Mishap> {
    missed_among(healthy, mishaps::all(healthy.rig_info.layout.frames))
}

pub fn missed_among(healthy: &Recording, mishaps: Vec<Mishap>) -> Vec<Mishap> {
    let mut decoder = Decoder::open(&healthy.rig_info, &ComputeOptions::default()).unwrap();
    let (report, truth) = decode(&mut decoder, healthy);
    assert_ne!(report.verdict, Verdict::Bad, "{report}");
    let count = |values: &[f32]| values.iter().filter(|value| !value.is_nan()).count() as f32;
    let is_wrong = |(value, truth): &(&f32, &f32)| {
        let limit =
            if healthy.rig_info.calibration.is_some() { WRONG_SHARE * **truth } else { WRONG_CODE_PX };
        (*value - *truth).abs() > limit
    };

    let mut missed = Vec::new();
    for mishap in mishaps {
        let Some(recording) = mishap.applied_to(healthy) else { continue };
        let (report, values) = decode(&mut decoder, &recording);
        let kept = count(&values) / count(&truth);
        let wrong = values.iter().zip(&truth).filter(is_wrong).count() as f32 / count(&values).max(1.0);
        let is_missed = match report.verdict {
            Verdict::Bad => false,
            Verdict::Suspect => wrong > WRONG_SHARE,
            Verdict::Good => wrong > WRONG_SHARE || kept <= 0.5,
        };
        let codes: Vec<_> = report.findings.iter().map(|finding| finding.code).collect();
        let (name, verdict, remark) =
            (format!("{mishap:?}"), report.verdict.to_string(), if is_missed { " MISSED" } else { "" });
        println!(
            "{name:<22} {verdict:<8} {:5.1}% kept {:6.2}% wrong {codes:?}{remark}",
            100.0 * kept,
            100.0 * wrong
        );
        missed.extend(is_missed.then_some(mishap));
    }
    missed
}
