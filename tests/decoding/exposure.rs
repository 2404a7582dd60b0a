//! The simulator's exposure settings, and the assistant that chooses them.

use std::time::{Duration, SystemTime};

use slcam_core::assistant::{AmbientLight, suggest};
use slcam_core::cloud::Output;
use slcam_core::compute::ComputeOptions;
use slcam_core::frames::{Frames, Recording, RigInfo};
use slcam_core::geometry::Size;
use slcam_core::rig::simulator::{Flicker, Rig, Scene, Simulator};
use slcam_core::rig::{AcquisitionLimits, Camera, CameraError, Replay};
use slcam_core::scanner::Scanner;
use slcam_core::settings::Acquisition;

use crate::{BLACK, WHITE, gray};

const SIZE: Size = Size::new(320, 200);

fn acquisition(exposure_time_us: i32, gain: f64, brightness: f64) -> Acquisition {
    Acquisition::new(Duration::from_micros(exposure_time_us as u64), gain, brightness)
}

fn bin(rig: &Rig) -> Simulator {
    Simulator::new(rig.clone(), Scene::bin()).unwrap()
}

fn plane(frames: &Frames, plane: usize) -> Vec<f64> {
    (0..SIZE.pixels()).map(|pixel| frames.sample(plane, pixel).into()).collect()
}

/// Each lit pixel's error in depth, or NaN. A bad capture has only NaN.
fn errors_m(rig: &Rig, acquisitions: &[Acquisition]) -> Vec<f64> {
    let mut camera = bin(rig);
    camera.set_acquisitions(acquisitions).unwrap();
    let pixels = (0..SIZE.height).flat_map(|row| (0..SIZE.width).map(move |column| (column, row)));
    let truths: Vec<_> = pixels
        .map(|(column, row)| camera.truth(column, row).filter(|truth| truth.projector_px.is_some()))
        .collect();
    let mut scanner = Scanner::open(camera, &ComputeOptions::default()).unwrap();
    scanner.settings.acquisitions = acquisitions.into();
    // In so small an image, the ghost filters would cost more points than the exposure does.
    scanner.settings.edge_removal = false;
    scanner.settings.reflection_removal = false;
    let depths = match scanner.capture(&[Output::Depth]) {
        Err(error) if error.bad_capture().is_some() => vec![f32::NAN; SIZE.pixels()],
        result => result.unwrap().depth_m.unwrap().to_vec(),
    };
    truths
        .iter()
        .zip(depths.iter())
        .filter_map(|(truth, &z)| Some((*truth)?.point_m.z - f64::from(z)))
        .collect()
}

fn share_within(errors_m: &[f64], limit_m: f64) -> f64 {
    errors_m.iter().filter(|error_m| error_m.abs() < limit_m).count() as f64 / errors_m.len() as f64
}

/// The share of the lit pixels that get a point within 2 mm of the truth.
fn kept(rig: &Rig, acquisitions: &[Acquisition]) -> f64 {
    share_within(&errors_m(rig, acquisitions), 0.002)
}

#[test]
fn time_and_gain_scale_all_light_brightness_only_the_projectors_and_gain_adds_noise() {
    let mut rig = Rig::with_camera(SIZE);
    rig.bit_depth = 12;
    let mut camera = bin(&rig);
    assert_eq!(camera.rig_info().acquisitions, [Acquisition::default()]);
    let layout = camera.rig_info().layout.of_2d();
    let mut image = |time_us, gain, brightness| {
        let mut bytes = vec![0; layout.bytes()];
        let mut frames = Frames::new(layout, &mut bytes);
        camera.acquire_2d(Some(&acquisition(time_us, gain, brightness)), &mut frames).unwrap().unwrap();
        plane(&frames, 0)
    };
    let mut level = |time_us, gain, brightness| image(time_us, gain, brightness).iter().sum::<f64>();
    let (usual, ambient) = (level(4000, 1.0, 1.0), level(4000, 1.0, 0.0));
    assert!((0.04..0.12).contains(&(ambient / usual)), "{ambient} of {usual}");
    for (found, expected) in [
        (level(8000, 1.0, 1.0), 2.0 * usual),
        (level(4000, 2.0, 1.0), 2.0 * usual),
        (level(4000, 1.0, 2.0), 2.0 * usual - ambient),
    ] {
        assert!((found / expected - 1.0).abs() < 0.01, "{found} for {expected}");
    }
    let mut variance = |time_us, gain| -> f64 {
        image(time_us, gain, 1.0)
            .iter()
            .zip(image(time_us, gain, 1.0))
            .map(|(first, second)| (first - second).powi(2))
            .sum()
    };
    let ratio = variance(2000, 4.0) / variance(8000, 1.0);
    assert!((3.7..4.6).contains(&ratio), "{ratio}");
}

#[test]
fn the_colour_planes_are_the_mean_of_what_each_acquisition_saw_after_clipping() {
    let mut rig = Rig::with_camera(SIZE);
    rig.noise = None;
    let mut camera = bin(&rig);
    let mut green = |acquisitions: &[Acquisition]| {
        camera.set_acquisitions(acquisitions).unwrap();
        let Recording { rig_info: RigInfo { layout, .. }, mut frames, .. } =
            Recording::acquire(&mut camera).unwrap();
        plane(&Frames::new(layout, &mut frames), layout.first_colour_plane() + 1)
    };
    let both = [acquisition(5000, 1.0, 1.0), acquisition(50_000, 2.0, 1.0)];
    let (dim, bright, mean) = (green(&both[..1]), green(&both[1..]), green(&both));
    assert!(bright.contains(&255.0));
    assert!((0..SIZE.pixels()).all(|pixel| (mean[pixel] - (dim[pixel] + bright[pixel]) / 2.0).abs() <= 0.5));
    assert!(camera.set_acquisitions(&[both[0]; 11]).is_err());
}

#[test]
fn the_assistants_hdr_keeps_the_bin_that_no_single_exposure_can() {
    let rig = Rig::with_camera(SIZE);
    let suggested = suggest(&mut bin(&rig), Duration::from_secs(10), AmbientLight::Steady).unwrap();
    let hdr = kept(&rig, &suggested);
    // Quarter doublings from 2.5 to 270 ms, at the lowest gain, which has the least noise.
    let single =
        |step| kept(&rig, &[acquisition((2500.0 * (f64::from(step) / 4.0).exp2()) as i32, 1.0, 1.0)]);
    let best_single = (0..28).map(single).fold(0.0, f64::max);
    println!("{hdr:.4} with {suggested:?}; {best_single:.4} with the best single exposure");
    assert!(hdr >= 0.98 && best_single < 0.85 && (2..=4).contains(&suggested.len()));
}

#[test]
fn the_assistant_keeps_to_the_time_and_adapts_to_the_rig() {
    let usual = Rig::with_camera(SIZE);
    let mut dim = usual.clone();
    dim.ambient = 0.0;
    dim.bit_depth = 12;
    let mut glaring = usual.clone();
    glaring.ambient = 1.0;
    let mut gray_alone = usual.clone();
    gray_alone.patterns = vec![WHITE, BLACK, gray(10, 2.0, true)];
    for (rig, seconds, counts, least_kept) in [
        (&usual, 0.001, 1..=1, 0.5),
        (&usual, 0.2, 1..=1, 0.5),
        (&usual, 0.5, 2..=3, 0.97),
        (&dim, 2.0, 2..=4, 0.98),
        (&glaring, 2.0, 2..=5, 0.95),
        (&gray_alone, 3.0, 2..=5, 0.95),
    ] {
        let mut camera = bin(rig);
        let suggested = suggest(&mut camera, Duration::from_secs_f64(seconds), AmbientLight::Steady).unwrap();
        let frames = camera.rig_info().layout.frames as f64;
        let taken_s: f64 = suggested
            .iter()
            .map(|acquisition| frames * (f64::from(acquisition.exposure_time_us) / 1e6 + 0.006))
            .sum();
        let share = kept(rig, &suggested);
        println!("{share:.4} in {taken_s:.2} of {seconds} s with {suggested:?}");
        assert!(counts.contains(&suggested.len()) && taken_s <= seconds.max(0.2) && share >= least_kept);
    }
}

#[test]
fn whole_periods_keep_the_points_that_flicker_would_displace() {
    for (mains_hz, light) in [(50.0, AmbientLight::Hz50), (60.0, AmbientLight::Hz60)] {
        let mut steady = Rig::with_camera(SIZE);
        steady.ambient = 0.8;
        let mut flickering = steady.clone();
        flickering.flicker = Some(Flicker { mains_hz, depth: 1.0 });
        // The share of the precise points that the flicker costs.
        let loss = |acquisitions: &[Acquisition]| {
            let [with, without] =
                [&flickering, &steady].map(|rig| share_within(&errors_m(rig, acquisitions), 0.0003));
            1.0 - with / without
        };
        let period_us = 5e5 / mains_hz;
        let mut chosen = suggest(&mut bin(&flickering), Duration::from_secs(1), light).unwrap();
        for acquisition in &chosen {
            let periods = f64::from(acquisition.exposure_time_us) / period_us;
            assert!((periods - periods.round()).abs() < 1e-3, "{acquisition:?}");
        }
        assert!(kept(&flickering, &chosen) > 0.75 && loss(&chosen) < 0.02, "{chosen:?}");
        chosen.iter_mut().for_each(|acquisition| acquisition.exposure_time_us -= (period_us / 2.0) as i32);
        assert!(loss(&chosen) > 0.05, "{chosen:?}");
    }
}

/// Fails after a number of captures.
struct FailingCamera {
    simulator: Simulator,
    captures_left: usize,
}

impl Camera for FailingCamera {
    fn rig_info(&self) -> &RigInfo {
        self.simulator.rig_info()
    }

    fn limits(&self) -> Option<AcquisitionLimits> {
        self.simulator.limits()
    }

    fn set_acquisitions(&mut self, acquisitions: &[Acquisition]) -> Result<(), CameraError> {
        self.simulator.set_acquisitions(acquisitions)
    }

    fn acquire(&mut self, frames: &mut Frames) -> Result<SystemTime, CameraError> {
        if self.captures_left == 0 {
            return Err(CameraError::Cancelled);
        }
        self.captures_left -= 1;
        self.simulator.acquire(frames)
    }
}

#[test]
fn the_assistant_takes_few_probes_and_leaves_the_camera_as_it_was_even_if_one_fails() {
    for (allowed, succeeds) in [(3, true), (1, false)] {
        let mut camera = FailingCamera { simulator: bin(&Rig::with_camera(SIZE)), captures_left: allowed };
        camera.set_acquisitions(&[acquisition(1234, 2.0, 0.5), acquisition(20_000, 1.0, 1.0)]).unwrap();
        let before = camera.rig_info().clone();
        assert_eq!(suggest(&mut camera, Duration::from_secs(1), AmbientLight::Steady).is_ok(), succeeds);
        assert_eq!(
            (camera.rig_info().layout, &camera.rig_info().acquisitions),
            (before.layout, &before.acquisitions)
        );
    }
}

#[test]
fn the_assistant_answers_for_a_replay_and_fails_where_it_sees_no_patterns() {
    let rig = Rig::with_camera(SIZE);
    let replay = Replay::from(Recording::acquire(&mut bin(&rig)).unwrap());
    let mut scanner = Scanner::open(replay, &ComputeOptions::default()).unwrap();
    let mut count =
        |ms| scanner.suggest_acquisitions(Duration::from_millis(ms), AmbientLight::Hz60).unwrap().len();
    assert!(count(200) == 1 && count(10_000) > 1);
    assert!(scanner.capture(&[Output::Depth]).is_ok());

    let mut blind = Simulator::new(rig, Scene::default()).unwrap();
    let result = suggest(&mut blind, Duration::from_secs(10), AmbientLight::Steady);
    assert!(matches!(result, Err(CameraError::NoPatternsSeen)), "{result:?}");
}
