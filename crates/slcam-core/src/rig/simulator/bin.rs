//! A scene with more range than one exposure can take.

use nalgebra::{Isometry3, Vector3};

use super::{Object, Scene, Shape};

const BLACK: [f32; 3] = [0.02; 3];
const WHITE: [f32; 3] = [0.9; 3];
const PLASTIC: [f32; 3] = [0.12, 0.25, 0.55];
/// Length, width and height.
const BIN_M: [f64; 3] = [0.44, 0.26, 0.08];
const WALL_M: f64 = 0.008;

impl Scene {
    /// A blue bin on a table 0.85 m away, with parts of 2% and of 90% reflectance side by side.
    pub fn bin() -> Self {
        let table = Isometry3::new(Vector3::new(0.0, 0.0, 0.85), Vector3::new(-0.1, 0.0, 0.0));
        let place = |shape, [x, y, height]: [f64; 3], rotation_rad: [f64; 3], reflectance| Object {
            shape,
            pose: table * Isometry3::new(Vector3::new(x, y, -height), rotation_rad.into()),
            reflectance,
            gloss: 0.0,
            gloss_blur_rad: 0.0,
        };
        let block = |size_m: [f64; 3]| Shape::Block { size_m: size_m.into() };
        let ball = |x, y, radius_m, reflectance| {
            place(Shape::Sphere { radius_m }, [x, y, WALL_M + radius_m], [0.0; 3], reflectance)
        };
        let [length, width, height] = BIN_M;
        let mut objects = vec![
            place(Shape::Plane, [0.0; 3], [0.0; 3], [0.35, 0.3, 0.25]),
            place(block([length, width, WALL_M]), [0.0, 0.0, WALL_M / 2.0], [0.0; 3], PLASTIC),
            place(block([0.17, 0.12, 0.02]), [-0.11, -0.055, 0.018], [0.0, 0.0, 0.05], BLACK),
            place(block([0.17, 0.12, 0.02]), [0.062, -0.05, 0.018], [0.0, 0.0, 0.05], WHITE),
            place(block([0.15, 0.09, 0.015]), [-0.11, 0.07, 0.032], [0.0, 0.22, -0.1], WHITE),
            place(block([0.16, 0.09, 0.015]), [0.06, 0.07, 0.028], [0.25, 0.0, 0.1], BLACK),
            place(block([0.06, 0.03, 0.02]), [-0.13, -0.06, 0.038], [0.0, 0.0, 0.6], WHITE),
            place(block([0.06, 0.03, 0.02]), [0.08, -0.06, 0.038], [0.0, 0.0, -0.4], BLACK),
            ball(0.183, -0.07, 0.028, BLACK),
            ball(0.183, -0.01, 0.028, WHITE),
            ball(0.18, 0.08, 0.03, [0.8, 0.25, 0.1]),
        ];
        for side in [-0.5, 0.5] {
            let wall = |size_m, x, y| place(block(size_m), [x, y, height / 2.0], [0.0; 3], PLASTIC);
            objects.push(wall([WALL_M, width + WALL_M, height], side * length, 0.0));
            objects.push(wall([length, WALL_M, height], 0.0, side * width));
        }
        Self { objects }
    }
}
