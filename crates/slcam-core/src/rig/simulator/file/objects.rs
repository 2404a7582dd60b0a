//! A scene file's `objects`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use nalgebra::{Translation3, Vector3};
use serde::Deserialize;

use super::{MAX_LENGTH_M, pose, within};
use crate::file::numbers::Numbers;
use crate::file::{FileError, Problem, names};
use crate::rig::simulator::{Mesh, Object, Shape};

#[derive(Deserialize)]
pub(super) struct ObjectEntry {
    pub frame: Option<String>,
    #[serde(default)]
    position_m: [f64; 3],
    #[serde(default)]
    rpy_deg: [f64; 3],
    reflectance: Option<Numbers>,
    #[serde(default)]
    gloss: f64,
    gloss_blur_deg: Option<f64>,
    #[serde(flatten)]
    shape: ShapeEntry,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase", deny_unknown_fields)]
enum ShapeEntry {
    Plane {},
    Box { size_m: [f64; 3] },
    Bin { size_m: [f64; 3], wall_m: Option<f64> },
    Sphere { radius_m: f64 },
    Board { corners: [u32; 2], square_mm: f64 },
    Mesh { file: PathBuf, unit: Unit },
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Unit {
    M,
    Cm,
    Mm,
    Inch,
}

impl ObjectEntry {
    /// One object, or a bin's five. `path` is the scene file's, and `index` this entry's place in it.
    pub fn objects(&self, path: &Path, index: usize) -> Result<Vec<Object>, FileError> {
        let in_file = |mut problem: Problem| {
            if let Problem::Value { key, .. } = &mut problem {
                *key = format!("objects[{index}].{key}");
            }
            problem.at(path)
        };
        let length_m = |key, value| within(key, value, 1e-5..=MAX_LENGTH_M).map_err(in_file);
        let sides_m = |[x, y, z]: [f64; 3]| -> Result<_, FileError> {
            Ok(Vector3::new(length_m("size_m", x)?, length_m("size_m", y)?, length_m("size_m", z)?))
        };
        let shape = match self.shape {
            ShapeEntry::Plane {} => Shape::Plane,
            ShapeEntry::Box { size_m } => Shape::Block { size_m: sides_m(size_m)? },
            ShapeEntry::Sphere { radius_m } => Shape::Sphere { radius_m: length_m("radius_m", radius_m)? },
            ShapeEntry::Board { corners, square_mm } => {
                for count in corners {
                    within("corners", count.into(), 1.0..=100.0).map_err(in_file)?;
                }
                let square_m = within("square_mm", square_mm, 0.1..=1000.0).map_err(in_file)? / 1e3;
                Shape::Chessboard { squares: corners.map(|count| count + 1), square_m }
            }
            ShapeEntry::Mesh { ref file, unit } => {
                let mesh_path = names::find(&path.with_file_name(""), file);
                Shape::Mesh(Arc::new(Mesh::read(&mesh_path, unit.length_m(), MAX_LENGTH_M)?))
            }
            ShapeEntry::Bin { size_m, wall_m } => {
                let sides = bin_sides(sides_m(size_m)?, length_m("wall_m", wall_m.unwrap_or(0.005))?);
                let side =
                    |(size_m, centre_m)| self.object(Shape::Block { size_m }, centre_m).map_err(in_file);
                return sides.into_iter().map(side).collect();
            }
        };
        Ok(vec![self.object(shape, Vector3::zeros()).map_err(in_file)?])
    }

    fn object(&self, shape: Shape, centre_m: Vector3<f64>) -> Result<Object, Problem> {
        let share = |key, value| within(key, value, 0.0..=1.0).map(|share| share as f32);
        let [red, green, blue] = match *self.reflectance.as_ref().map_or(&[0.5][..], |numbers| &numbers.0) {
            [grey] => [grey; 3],
            [red, green, blue] => [red, green, blue],
            ref other => {
                return Err(Problem::value(
                    "reflectance",
                    other,
                    "it must be one number, or red, green and blue",
                ));
            }
        };
        Ok(Object {
            shape,
            pose: pose(self.position_m, self.rpy_deg)? * Translation3::from(centre_m),
            reflectance: [
                share("reflectance", red)?,
                share("reflectance", green)?,
                share("reflectance", blue)?,
            ],
            gloss: share("gloss", self.gloss)?,
            gloss_blur_rad: within("gloss_blur_deg", self.gloss_blur_deg.unwrap_or(10.0), 0.0..=90.0)?
                .to_radians() as f32,
        })
    }
}

impl Unit {
    fn length_m(self) -> f64 {
        match self {
            Self::M => 1.0,
            Self::Cm => 0.01,
            Self::Mm => 0.001,
            Self::Inch => 0.0254,
        }
    }
}

/// The size and the centre of the floor and of each wall, around an inside that stands on the origin.
fn bin_sides(inside_m: Vector3<f64>, wall_m: f64) -> Vec<(Vector3<f64>, Vector3<f64>)> {
    let [length_m, width_m] = [inside_m.x, inside_m.y].map(|side_m| side_m + 2.0 * wall_m);
    let mut sides = vec![(Vector3::new(length_m, width_m, wall_m), Vector3::z() * -wall_m / 2.0)];
    for side in [-0.5, 0.5] {
        let (x_m, y_m, z_m) = (side * (inside_m.x + wall_m), side * (inside_m.y + wall_m), inside_m.z / 2.0);
        sides.push((Vector3::new(wall_m, width_m, inside_m.z), Vector3::new(x_m, 0.0, z_m)));
        sides.push((Vector3::new(inside_m.x, wall_m, inside_m.z), Vector3::new(0.0, y_m, z_m)));
    }
    sides
}
