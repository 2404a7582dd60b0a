//! Things with known geometry, and where a ray meets them.

use std::sync::Arc;

use nalgebra::{Isometry3, Point3, Vector3};

use super::Mesh;

/// Keeps a shadow ray from meeting the surface that it leaves.
pub(super) const MIN_DISTANCE_M: f64 = 1e-7;

/// Objects, placed in the camera's frame.
#[derive(Clone, Debug, Default)]
pub struct Scene {
    /// Everything that there is to see.
    pub objects: Vec<Object>,
}

/// A solid.
#[derive(Clone, Debug)]
pub struct Object {
    /// Its form, about its own origin.
    pub shape: Shape,
    /// Takes a point in the object's frame to the camera's.
    pub pose: Isometry3<f64>,
    /// The share of red, green and blue light that it sends back.
    pub reflectance: [f32; 3],
    /// The share of light that it also mirrors. The camera sees other surfaces in it, and its flat
    /// faces throw the projector's light on to them.
    pub gloss: f32,
    /// The width of the cone into which it mirrors a ray: 0 for a polished surface.
    pub gloss_blur_rad: f32,
}

/// The form of an object.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Shape {
    /// The endless plane z = 0.
    Plane,
    /// A sphere.
    Sphere {
        /// Its radius.
        radius_m: f64,
    },
    /// A cuboid. On a plane it makes a step.
    Block {
        /// The lengths of its sides.
        size_m: Vector3<f64>,
    },
    /// A sheet in the plane z = 0, with a margin one square wide.
    Chessboard {
        /// The number of squares along x and y.
        squares: [u32; 2],
        /// The side of a square.
        square_m: f64,
    },
    /// Triangles. If they are glossy, they mirror other surfaces, but throw no light on to them.
    Mesh(Arc<Mesh>),
}

pub(super) struct Hit {
    pub distance_m: f64,
    pub point_m: Point3<f64>,
    /// A unit vector that faces the ray's origin.
    pub normal: Vector3<f64>,
    pub reflectance: [f32; 3],
    pub gloss: f32,
    pub gloss_blur_rad: f32,
}

impl Scene {
    /// The inner corners of the demo's chessboard, and the side of a square in metres.
    pub const DEMO_BOARD: ([u32; 2], f64) = ([7, 5], 0.018);

    /// A table 0.8 m away with a chessboard, a step, and bright and dark spheres.
    pub fn demo() -> Self {
        let table = Isometry3::new(Vector3::new(0.0, 0.0, 0.8), Vector3::new(-0.3, 0.0, 0.0));
        let on_table = |shape, [x, y, height]: [f64; 3], rotation_rad: f64, reflectance| Object {
            shape,
            pose: table * Isometry3::new(Vector3::new(x, y, -height), Vector3::z() * rotation_rad),
            reflectance,
            gloss: 0.0,
            gloss_blur_rad: 0.0,
        };
        let sphere = |x, y, radius_m, reflectance| {
            on_table(Shape::Sphere { radius_m }, [x, y, radius_m], 0.0, reflectance)
        };
        let block = |x, y, size_m: Vector3<f64>| {
            on_table(Shape::Block { size_m }, [x, y, size_m.z / 2.0], 0.35, [0.25, 0.45, 0.8])
        };
        let objects = vec![
            on_table(Shape::Plane, [0.0; 3], 0.0, [0.55, 0.5, 0.45]),
            on_table(
                Shape::Chessboard {
                    squares: Self::DEMO_BOARD.0.map(|corners| corners + 1),
                    square_m: Self::DEMO_BOARD.1,
                },
                [-0.11, -0.07, 0.003],
                -0.15,
                [0.85; 3],
            ),
            block(0.115, -0.06, Vector3::new(0.14, 0.1, 0.025)),
            block(0.122, -0.079, Vector3::new(0.14, 0.06, 0.05)),
            sphere(-0.12, 0.09, 0.04, [0.85, 0.3, 0.2]),
            sphere(0.01, 0.075, 0.05, [0.8; 3]),
            sphere(0.13, 0.1, 0.03, [0.15; 3]),
        ];
        Self { objects }
    }

    /// A board with these inner corners, and nothing behind it.
    pub fn board(corners: [u32; 2], square_m: f64, pose: Isometry3<f64>) -> Self {
        let shape = Shape::Chessboard { squares: corners.map(|count| count + 1), square_m };
        Self { objects: vec![Object { shape, pose, reflectance: [0.6; 3], gloss: 0.0, gloss_blur_rad: 0.0 }] }
    }

    /// A point on each glossy flat face's plane, and its normal.
    pub(super) fn mirrors(&self) -> impl Iterator<Item = (Point3<f64>, Vector3<f64>)> {
        self.objects.iter().filter(|object| object.gloss > 0.0).flat_map(|Object { shape, pose, .. }| {
            shape
                .flat_faces()
                .into_iter()
                .map(move |(offset_m, normal)| (pose * Point3::from(normal * offset_m), pose * normal))
        })
    }

    /// The nearest surface along a unit `direction`.
    pub(super) fn hit(&self, origin: &Point3<f64>, direction: &Vector3<f64>) -> Option<Hit> {
        let hits = self.objects.iter().filter_map(|object| object.hit(origin, direction));
        hits.min_by(|left, right| left.distance_m.total_cmp(&right.distance_m))
    }
}

impl Object {
    fn hit(&self, origin: &Point3<f64>, direction: &Vector3<f64>) -> Option<Hit> {
        let origin = self.pose.inverse_transform_point(origin).coords;
        let direction = self.pose.inverse_transform_vector(direction);
        let (distance_m, normal) = self
            .shape
            .intersect(&origin, &direction)
            .filter(|(distance_m, _)| (MIN_DISTANCE_M..1e6).contains(distance_m))?;
        let albedo_factor = self.shape.albedo_factor(&(origin + direction * distance_m))?;
        Some(Hit {
            distance_m,
            point_m: self.pose * Point3::from(origin + direction * distance_m),
            gloss: self.gloss,
            gloss_blur_rad: self.gloss_blur_rad,
            normal: self.pose * (normal * -normal.dot(&direction).signum()),
            reflectance: self.reflectance.map(|share| share * albedo_factor),
        })
    }
}

impl Shape {
    /// The distance to the surface and its normal, for a ray from outside.
    fn intersect(&self, origin: &Vector3<f64>, direction: &Vector3<f64>) -> Option<(f64, Vector3<f64>)> {
        match *self {
            Self::Plane | Self::Chessboard { .. } => Some((-origin.z / direction.z, Vector3::z())),
            Self::Mesh(ref mesh) => mesh.intersect((*origin).into(), *direction),
            Self::Sphere { radius_m } => {
                let nearest = -origin.dot(direction);
                let half_chord_squared = radius_m * radius_m - (origin + direction * nearest).norm_squared();
                let distance = nearest - half_chord_squared.sqrt();
                (half_chord_squared > 0.0).then(|| (distance, (origin + direction * distance) / radius_m))
            }
            Self::Block { size_m } => {
                let to_middle = -origin.component_div(direction);
                let half_crossing = size_m.component_div(direction).abs() / 2.0;
                let (axis, entry) = (to_middle - half_crossing).argmax();
                (entry <= (to_middle + half_crossing).min()).then(|| (entry, Vector3::ith(axis, 1.0)))
            }
        }
    }

    /// Each one's distance from the origin, along its normal.
    fn flat_faces(&self) -> Vec<(f64, Vector3<f64>)> {
        match *self {
            Self::Plane | Self::Chessboard { .. } => vec![(0.0, Vector3::z())],
            Self::Sphere { .. } | Self::Mesh(_) => Vec::new(),
            Self::Block { size_m } => (0..3)
                .flat_map(|axis| [-0.5, 0.5].map(|side| (side * size_m[axis], Vector3::ith(axis, 1.0))))
                .collect(),
        }
    }

    /// The share of the object's reflectance at a point, or nothing beyond a sheet's edge.
    fn albedo_factor(&self, point: &Vector3<f64>) -> Option<f32> {
        const BLACK_SQUARE: f32 = 0.12;
        let Self::Chessboard { squares, square_m } = *self else { return Some(1.0) };
        let square = [0, 1].map(|axis| (point[axis] / square_m + f64::from(squares[axis]) / 2.0).floor());
        let within = |margin: f64| {
            (0..2).all(|axis| (-margin..f64::from(squares[axis]) + margin).contains(&square[axis]))
        };
        let is_black = within(0.0) && (square[0] + square[1]) % 2.0 == 0.0;
        within(1.0).then_some(if is_black { BLACK_SQUARE } else { 1.0 })
    }
}
