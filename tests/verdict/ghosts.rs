//! What the default filters leave in a bin with four glossy walls.

use slcam_core::cloud::Output;
use slcam_core::frames::Recording;
use slcam_core::rig::Replay;
use slcam_core::rig::simulator::{Rig, Scene, Simulator};
use slcam_core::scanner::Scanner;

use crate::live_patterns;

const GHOST_ERROR_M: f64 = 0.01;

struct Percentages {
    /// Of the points.
    in_front: f64,
    off: f64,
    /// Of the lit pixels on the parts.
    parts_kept: f64,
}

fn scan_glossy_bin(mut rig: Rig) -> Percentages {
    let mut scene = Scene::bin();
    for wall in scene.objects.iter_mut().rev().take(4) {
        wall.gloss = 0.4;
    }
    // One exposure is to see every part.
    for object in &mut scene.objects {
        object.reflectance = object.reflectance.map(|share| share.max(0.15));
    }
    let [table, bin] = [0, 1].map(|index| scene.objects[index].reflectance);
    rig.rays_per_side = 2;
    rig.colour = false;
    let mut simulator = Simulator::new(rig, scene).unwrap();
    let camera = Replay::from(Recording::acquire(&mut simulator).unwrap());
    let cloud = Scanner::open(camera, &Default::default()).unwrap().capture(&[Output::Depth]).unwrap();

    let (mut errors_m, mut part_errors_m) = (Vec::new(), Vec::new());
    for (pixel, &depth_m) in (0..).zip(&*cloud.depth_m.unwrap()) {
        let truth = simulator.truth(pixel % cloud.size.width, pixel / cloud.size.width).unwrap();
        let error_m = f64::from(depth_m) - truth.point_m.z;
        errors_m.extend(error_m.is_finite().then_some(error_m));
        if truth.projector_px.is_some() && ![table, bin].contains(&truth.reflectance) {
            part_errors_m.push(error_m);
        }
    }
    let percent = |errors_m: &[f64], counts: fn(f64) -> bool| {
        100.0 * errors_m.iter().filter(|&&error_m| counts(error_m)).count() as f64 / errors_m.len() as f64
    };
    let in_front = percent(&errors_m, |error_m| error_m < -GHOST_ERROR_M);
    let off = percent(&errors_m, |error_m| error_m.abs() > GHOST_ERROR_M);
    let parts_kept = percent(&part_errors_m, |error_m| error_m.abs() < GHOST_ERROR_M);
    println!("{in_front:.3}% float in front, {off:.3}% are off, and {parts_kept:.1}% of the parts stay");
    Percentages { in_front, off, parts_kept }
}

#[test]
fn with_one_axis_next_to_nothing_floats_in_front_of_the_surface() {
    let Percentages { in_front, parts_kept, .. } = scan_glossy_bin(Rig::default());
    assert!(in_front <= 0.1 && parts_kept >= 90.0);
}

#[test]
fn the_second_axis_removes_the_mirror_images_along_the_baseline() {
    let mut rig = Rig::default();
    rig.patterns = live_patterns();
    let Percentages { in_front, off, parts_kept } = scan_glossy_bin(rig);
    assert!(in_front <= 0.1 && off <= 0.5 && parts_kept >= 90.0);
}
