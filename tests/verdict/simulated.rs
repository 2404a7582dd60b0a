//! Verdicts on simulated rigs.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use slcam_core::cloud::Output;
use slcam_core::compute::ComputeOptions;
use slcam_core::decoder::Decoder;
use slcam_core::frames::{Frames, Recording, RigInfo};
use slcam_core::geometry::{Axis, Size};
use slcam_core::pattern::{Gray, Group, Phase};
use slcam_core::projector::{NamedPatterns, ProjectorConfig};
use slcam_core::rig::simulator::{Rig, Scene, SensorNoise, Simulator};
use slcam_core::rig::{AcquisitionLimits, Camera, CameraError, Replay};
use slcam_core::scanner::Scanner;
use slcam_core::settings::{PixelSampling, Settings};
use slcam_core::verdict::{FindingCode, Reason, Verdict};

use crate::mishaps::{self, Mishap};
use crate::table::{missed_among, missed_mishaps};
use crate::{live_patterns, record};

fn live_rig() -> Rig {
    let mut rig = Rig::with_camera(Size::new(640, 400));
    rig.patterns = live_patterns();
    rig.colour = false;
    rig
}

#[test]
fn a_live_rig_s_default_patterns_show_every_mishap() {
    assert_eq!(missed_mishaps(&record(live_rig(), Scene::demo())), []);
}

#[test]
fn the_other_named_sets_and_micro_phase_show_frames_that_are_out_of_step() {
    let mut rig = live_rig();
    let projector = ProjectorConfig::Dlpc900 { usb_port: None, leds: None, colour: None };
    let [fast, shiny] = [NamedPatterns::Fast, NamedPatterns::Shiny]
        .map(|name| name.calibrated_groups(&projector, rig.calibration.projector.size, &rig.calibration));
    let micro_phase = [(20.0, 3), (18.2, 1), (20.7, 1), (22.9, 1), (24.1, 1), (26.3, 1), (29.9, 1)]
        .map(|(period_px, steps)| Group::Phase(Phase::new(Axis::Columns, period_px, steps)));
    for patterns in [fast, shiny, micro_phase.into()] {
        rig.patterns = patterns;
        let healthy = record(rig.clone(), Scene::demo());
        let mut mishaps = mishaps::all(healthy.rig_info.layout.frames);
        mishaps.retain(|it| {
            matches!(
                it,
                Mishap::Late(..)
                    | Mishap::Swapped(..)
                    | Mishap::Repeated(_)
                    | Mishap::Black(_)
                    | Mishap::Mixed(_)
            )
        });
        assert_eq!(missed_among(&healthy, mishaps), [], "{:?}", rig.patterns);
    }
}

#[test]
fn no_noisy_capture_is_bad() {
    let phases = |periods_px: [f64; 3]| {
        periods_px.map(|period_px| Group::Phase(Phase::new(Axis::Columns, period_px, 4)))
    };
    let gray_alone = Group::Gray(Gray { inverses: true, ..Gray::new(Axis::Columns, 8, 5.0) });
    let codings = [
        Rig::default().patterns,
        live_patterns(),
        phases([1300.0, 200.0, 32.0]).into(),
        phases([42.0, 45.0, 48.0]).into(),
        vec![Group::White {}, Group::Black {}, gray_alone],
    ];
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut rig = Rig::with_camera(Size::new(320, 200));
    rig.colour = false;
    rig.rays_per_side = 2;
    for patterns in codings {
        rig.patterns = patterns;
        let mut decoder =
            Decoder::open(&record(rig.clone(), Scene::demo()).rig_info, &ComputeOptions::default()).unwrap();
        for scene in [Scene::demo(), Scene::bin()].into_iter().cycle().take(crate::common::trials(20)) {
            rig.seed = random.random();
            rig.exposures = vec![random.random_range(0.3..1.2)];
            rig.ambient = random.random_range(0.0..0.5);
            rig.gamma = random.random_range(1.0..2.2);
            rig.defocus_px = random.random_range(0.3..2.5);
            let full_well_electrons = random.random_range(1_000.0..10_000.0);
            rig.noise =
                Some(SensorNoise { full_well_electrons, read_electrons: random.random_range(2.0..15.0) });
            let mut simulator = Simulator::new(rig.clone(), scene).unwrap();
            for _ in 0..10 {
                decoder.load(&Recording::acquire(&mut simulator).unwrap()).unwrap();
                if let Err(error) = decoder.decode(&Settings::default(), &[Output::ValidPoints]) {
                    panic!("{error}\n{rig:?}");
                }
            }
        }
    }
}

#[test]
fn the_reasons_match_the_points_and_their_counts_at_any_sampling() {
    let mut scanner =
        Scanner::open(Replay::from(record(live_rig(), Scene::bin())), &Default::default()).unwrap();
    scanner.settings.depth_crop = true;
    scanner.settings.depth_range_mm = [300.0, 830.0];
    scanner.settings.cluster_removal = true;
    scanner.settings.hole_repair = true;
    scanner.settings.smoothing = true;
    for sampling in [PixelSampling::All, PixelSampling::By2x2] {
        scanner.settings.pixel_sampling = sampling;
        let cloud = scanner.capture(&[Output::Points, Output::Reasons]).unwrap();
        let (points, reasons) = (cloud.points.unwrap(), cloud.reasons.unwrap());
        assert!(points.iter().zip(&*reasons).all(|(point, &reason)| point.is_valid() == (reason == 0)));
        for (reason, count) in cloud.report.pixels.iter() {
            assert_eq!(reasons.iter().filter(|&&number| number == reason as u8).count(), count, "{reason:?}");
        }
        assert_eq!(cloud.report.pixels.total(), cloud.size.pixels());
        assert!(
            [Reason::Valid, Reason::Unlit, Reason::Cropped]
                .iter()
                .all(|&reason| cloud.report.pixels[reason] > 100)
        );
    }
}

#[test]
fn an_empty_region_of_interest_is_a_good_capture() {
    let mut scanner =
        Scanner::open(Replay::from(record(live_rig(), Scene::demo())), &Default::default()).unwrap();
    scanner.settings.depth_crop = true;
    scanner.settings.depth_range_mm = [300.0, 400.0];
    let cloud = scanner.capture(&[Output::ValidPoints]).unwrap();
    assert_eq!((cloud.valid_points, cloud.report.verdict), (Some(0), Verdict::Good));
}

/// A live camera whose first captures suffer a mishap.
struct Unlucky {
    healthy: Recording,
    faulty: Recording,
    faulty_captures: usize,
    captures: Arc<AtomicUsize>,
}

impl Camera for Unlucky {
    fn rig_info(&self) -> &RigInfo {
        &self.healthy.rig_info
    }

    fn limits(&self) -> Option<AcquisitionLimits> {
        Some(AcquisitionLimits::default())
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        let is_faulty = self.captures.fetch_add(1, Ordering::Relaxed) < self.faulty_captures;
        frames.bytes_mut().copy_from_slice(if is_faulty {
            &self.faulty.frames
        } else {
            &self.healthy.frames
        });
        Ok(SystemTime::now())
    }
}

#[test]
fn a_bad_live_capture_is_taken_again_only_if_that_can_help() {
    let healthy = record(live_rig(), Scene::demo());
    for (mishap, faulty_captures, expected_captures, expected_finding) in [
        (Mishap::Moved(10, 8), 2, 3, None),
        (Mishap::Late(0, 1), 3, 3, Some(FindingCode::FramesOutOfStep)),
        (Mishap::Exposed(0.0, 255), 1, 1, Some(FindingCode::NothingLit)),
    ] {
        let (faulty, captures) = (mishap.applied_to(&healthy).unwrap(), Arc::new(AtomicUsize::new(0)));
        let camera =
            Unlucky { healthy: healthy.clone(), faulty, faulty_captures, captures: Arc::clone(&captures) };
        let error = Scanner::open(camera, &Default::default()).unwrap().capture(&[Output::Points]).err();
        let finding = error.map(|error| error.bad_capture().unwrap().report.findings[0].code);
        assert_eq!(
            (captures.load(Ordering::Relaxed), finding),
            (expected_captures, expected_finding),
            "{mishap:?}"
        );
    }
}
