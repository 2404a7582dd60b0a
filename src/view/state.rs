//! A set-up as the page's JSON. page/src/types.js describes it.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde_json::{Value, json};
use slcam_core::calibration::{PoseFit, RigFit, View};
use slcam_core::cloud::Cloud;
use slcam_core::driver::Source;
use slcam_core::formats::{depth_range_m, reason_colour};
use slcam_core::settings::{Acquisition, Preset, Schema, Setting, Settings};
use slcam_core::setup::{Guide, Setup, Solution};
use slcam_core::verdict::Reason;

/// What never changes.
pub(super) fn schema() -> Value {
    let in_effect =
        |schema: &'static [Setting]| schema.iter().filter(|setting| setting.has_effect).collect::<Vec<_>>();
    let reason = |reason: Reason| json!({ "name": reason.name(), "explanation": reason.explanation(), "colour": reason_colour(reason as u8) });
    json!({
        "settings": in_effect(Settings::schema()),
        "acquisition": in_effect(Acquisition::schema()),
        "max_acquisitions": Settings::MAX_ACQUISITIONS,
        "presets": Preset::ALL.map(|(name, _)| name),
        "reasons": Reason::ALL.map(reason),
    })
}

pub(super) fn of(setup: &Setup) -> Value {
    let (settings, rig) = (setup.settings(), setup.rig_info());
    let acquisitions = rig
        .filter(|_| settings.acquisitions.is_empty())
        .map_or(&settings.acquisitions, |rig| &rig.acquisitions);
    let calibration = rig.and_then(|rig| rig.calibration.as_ref());
    json!({
        "source": match setup.source() {
            Source::Live(_) => "rig",
            Source::Recording(_) => "recording",
            Source::Simulator(_) | Source::Scene(..) => "simulator",
        },
        "name": setup.name(),
        "stage": setup.stage(),
        "problem": setup.problem(),
        "missing_projector": setup.missing_projector(),
        "has_second_camera": rig.is_some_and(|rig| rig.layout.second_size.is_some()),
        "board": calibration.and_then(|calibration| calibration.metadata.board),
        "calibrated": calibration.and_then(|calibration| calibration.metadata.date),
        "settings": settings.values(),
        "acquisitions": acquisitions.iter().map(Schema::values).collect::<Vec<_>>(),
        "box_corners_m": settings.box_corners_m(),
        "needs_capture": setup.needs_capture(),
        "capture": setup.capture().map(|capture| cloud(&capture.cloud)),
        "trial": setup.trial().map(|trial| json!({ "steps": trial.steps, "proposes_rig": trial.proposed_rig.is_some() })),
        "guide": setup.guide().map(guide),
    })
}

/// What tells a cloud from any other: its frames and its settings.
pub(super) fn id_of(cloud: &Cloud) -> String {
    let mut hasher = DefaultHasher::new();
    (cloud.stamp, cloud.settings.to_yaml()).hash(&mut hasher);
    format!("{:016x}", hasher.finish())
}

fn cloud(cloud: &Cloud) -> Value {
    json!({
        "id": id_of(cloud),
        "size": cloud.size,
        "report": cloud.report,
        "has_points": cloud.points.is_some(),
        "depth_range_m": cloud.points.as_deref().map(depth_range_m).filter(|[near_m, _]| near_m.is_finite()),
        "focal_px": cloud.intrinsics.map(|lens| lens.focal_px.y),
        "centre_px": cloud.intrinsics.map(|lens| [lens.centre_px.x, lens.centre_px.y]),
    })
}

fn guide(guide: &Guide) -> Value {
    let corners = |view: &View| -> Vec<[[f32; 2]; 2]> {
        view.corners
            .iter()
            .map(|corner| [corner.camera_px, corner.projector_px].map(|pixel| pixel.cast().into()))
            .collect()
    };
    json!({
        "goal": guide.goal,
        "next_step": guide.next_step,
        "next_pose": guide.next_pose(),
        "sizes": guide.views.first().map(|view| view.sizes),
        "is_stereo": guide.views.first().is_some_and(|view| view.is_stereo),
        "corners": guide.views.iter().map(corners).collect::<Vec<_>>(),
        "can_save": guide.calibration().is_some(),
        "solution": guide.solution.as_ref().map(|solution| match solution {
            Solution::Calibration(fit, flaw) => rig_fit(fit, flaw.as_deref()),
            Solution::Correction(fit) => json!({ "summary": fit.to_string(), "poses": [], "residuals": [], "missing": [] }),
        }),
    })
}

fn rig_fit(fit: &RigFit, flaw: Option<&str>) -> Value {
    let pose = |pose: &PoseFit| json!({ "distance_m": pose.distance_m, "tilt_deg": pose.tilt_deg, "rms_px": pose.rms_px() });
    let residuals = fit.corners().map(|corner| {
        [0, 1].map(|device| {
            [corner.measured_px[device].coords, corner.residual_px[device]]
                .map(|px| <[f32; 2]>::from(px.cast()))
        })
    });
    let baseline_mm = 1e3 * fit.calibration.projector_centre().coords.norm();
    json!({
        "summary": format!("the corners fit to {:.3} px RMS, and the baseline is {baseline_mm:.1} mm", fit.rms_px()),
        "flaw": flaw,
        "poses": fit.poses.iter().map(|result| result.as_ref().map_or_else(|error| json!({ "error": error.to_string() }), pose)).collect::<Vec<_>>(),
        "residuals": residuals.collect::<Vec<_>>(),
        "missing": fit.missing_poses(),
    })
}
