//! The named sets of patterns, on a matt scene and in a bin whose surfaces light each other.

use slcam_core::cloud::Output;
use slcam_core::frames::{Frames, Recording};
use slcam_core::geometry::Size;
use slcam_core::projector::{NamedPatterns, ProjectorConfig};
use slcam_core::rig::simulator::{Object, Rig, Scene, Shape, Simulator, Truth};
use slcam_core::scanner::Scanner;

use crate::scenes::{block, rms, wall};

const RIGHT_MM: f64 = 2.0;
const GHOST_MM: f64 = 10.0;

/// What each pixel sees, and how far its point is from that.
fn scan(rig: &Rig, scene: &Scene) -> Vec<(Truth, f64)> {
    let simulator = Simulator::new(rig.clone(), scene.clone()).unwrap();
    let size = rig.calibration.camera.size;
    let truths: Vec<_> = (0..size.pixels() as u32)
        .map(|pixel| simulator.truth(pixel % size.width, pixel / size.width).unwrap())
        .collect();
    let cloud = Scanner::open(simulator, &Default::default()).unwrap().capture(&[Output::Depth]).unwrap();
    let with_error = |(truth, &z): (Truth, &f32)| (truth, 1e3 * (f64::from(z) - truth.point_m.z).abs());
    truths.into_iter().zip(&*cloud.depth_m.unwrap()).map(with_error).collect()
}

fn is_on_a_side(wall: &Object, truth: &Truth) -> bool {
    let Shape::Block { size_m } = wall.shape else { return false };
    let beyond_m = wall.pose.inverse_transform_point(&truth.point_m).coords.abs() - size_m / 2.0;
    beyond_m.max() < 1e-6 && beyond_m.z < -1e-5
}

#[derive(Debug)]
struct InBin {
    right_on_walls: usize,
    ghosts: usize,
}

fn scan_bin(mut rig: Rig, gloss_blur_rad: f32) -> InBin {
    let mut scene = Scene::bin();
    scene
        .objects
        .iter_mut()
        .for_each(|object| object.reflectance = object.reflectance.map(|share| share.max(0.15)));
    let first_wall = scene.objects.len() - 4;
    for wall in &mut scene.objects[first_wall..] {
        (wall.gloss, wall.gloss_blur_rad) = (0.4, gloss_blur_rad);
    }
    rig.diffuse_rays = 16;
    let pixels = scan(&rig, &scene);
    let is_on_a_wall = |truth| scene.objects[first_wall..].iter().any(|wall| is_on_a_side(wall, truth));
    InBin {
        right_on_walls: pixels.iter().filter(|(truth, mm)| *mm < RIGHT_MM && is_on_a_wall(truth)).count(),
        ghosts: pixels.iter().filter(|(_, mm)| *mm > GHOST_MM).count(),
    }
}

#[derive(Debug)]
struct Measured {
    frames: usize,
    matt_points: usize,
    matt_rms_mm: f64,
    brushed: InBin,
    polished: InBin,
}

fn measure(name: NamedPatterns) -> Measured {
    let mut rig = Rig::with_camera(Size::new(640, 400));
    let projector = ProjectorConfig::Dlpc900 { usb_port: None, leds: None, colour: None };
    rig.patterns = name.calibrated_groups(&projector, rig.calibration.projector.size, &rig.calibration);
    rig.colour = false;
    let errors_mm: Vec<_> =
        scan(&rig, &Scene::demo()).iter().map(|pixel| pixel.1).filter(|mm| !mm.is_nan()).collect();
    assert!(errors_mm.iter().all(|&error_mm| error_mm < GHOST_MM));
    let measured = Measured {
        frames: rig.patterns.iter().map(|group| group.frame_count()).sum(),
        matt_points: errors_mm.len(),
        matt_rms_mm: rms(errors_mm.into_iter()),
        brushed: scan_bin(rig.clone(), 0.5),
        polished: scan_bin(rig, 0.0),
    };
    println!("{name:?}: {measured:.3?}");
    measured
}

#[test]
fn the_fast_set_costs_little_on_matt_parts_and_the_shiny_one_gains_on_metal() {
    let [fast, precise, shiny] =
        [NamedPatterns::Fast, NamedPatterns::Precise, NamedPatterns::Shiny].map(measure);
    assert!(fast.frames <= 10 && fast.matt_points * 100 > precise.matt_points * 97);
    assert!(fast.matt_rms_mm < 1.5 * precise.matt_rms_mm);
    assert!(shiny.brushed.right_on_walls * 10 > precise.brushed.right_on_walls * 11);
    assert!(
        shiny.brushed.ghosts <= precise.brushed.ghosts && shiny.polished.ghosts <= precise.polished.ghosts
    );
}

#[test]
fn a_lit_wall_brightens_the_floor_beside_it_and_not_an_open_floor() {
    let white_level = |objects: Vec<Object>, diffuse_rays| {
        let mut rig = Rig::with_camera(Size::new(16, 10));
        (rig.noise, rig.ambient, rig.bit_depth, rig.diffuse_rays) = (None, 0.0, 16, diffuse_rays);
        let mut recording = Recording::acquire(&mut Simulator::new(rig, Scene { objects }).unwrap()).unwrap();
        f64::from(Frames::new(recording.rig_info.layout, &mut recording.frames).sample(0, 5 * 16 + 8))
    };
    assert_eq!(white_level(vec![wall(0.8)], 64), white_level(vec![wall(0.8)], 0));
    // The upright fills under half of the sky, sends back 0.7, and is lit at about 15 degrees.
    let corner = || vec![wall(0.8), block([0.01, 0.4, 0.4], [-0.02, 0.0, 0.8])];
    let gain = white_level(corner(), 256) / white_level(corner(), 0) - 1.0;
    assert!((0.06..0.11).contains(&gain), "{gain}");
}
