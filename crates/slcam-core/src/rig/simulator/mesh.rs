//! A surface of triangles, from an STL or OBJ file.

use std::io::Read;
use std::path::Path;

use bvh::aabb::{Aabb, Bounded};
use bvh::bounding_hierarchy::BHShape;
use bvh::bvh::Bvh;
use bvh::ray::Ray;
use nalgebra::{Point3, Vector3};

use super::scene::MIN_DISTANCE_M;
use crate::file::{FileError, Problem, plain_file};

const MAX_BYTES: u64 = 100 << 20;

/// Triangles, in metres.
pub struct Mesh {
    triangles: Vec<Triangle>,
    hierarchy: Bvh<f64, 3>,
}

struct Triangle {
    corners_m: [Point3<f64>; 3],
    node: usize,
}

#[derive(Debug, thiserror::Error)]
enum MeshError {
    #[error("is no whole STL or OBJ file: {0}")]
    Damaged(std::io::Error),
    #[error("has no triangle")]
    Empty,
    #[error("reaches {0:.3e} m from its origin; check the mesh's `unit`")]
    TooLarge(f64),
}

impl Mesh {
    /// `unit_m` is the length of 1 in the file.
    pub(super) fn read(path: &Path, unit_m: f64, max_reach_m: f64) -> Result<Self, FileError> {
        let refuse = |error| Problem::content(error).at(path);
        let mut bytes = Vec::new();
        let read = plain_file::open(path)?.take(MAX_BYTES + 1).read_to_end(&mut bytes);
        if read.map_err(|error| Problem::Read(error).at(path))? as u64 > MAX_BYTES {
            return Err(Problem::TooLong(MAX_BYTES).at(path));
        }
        // An OBJ file names other files for its materials, which are of no use here.
        let loaded =
            mesh_loader::Loader::default().load_from_slice_with_reader(&bytes, path, |_| Ok(Vec::new()));
        let mut triangles = Vec::new();
        for mesh in loaded.map_err(|error| refuse(MeshError::Damaged(error)))?.meshes {
            let corner_m = |index: u32| Point3::from(mesh.vertices[index as usize]).cast() * unit_m;
            triangles
                .extend(mesh.faces.iter().map(|face| Triangle { corners_m: face.map(corner_m), node: 0 }));
        }
        let reaches_m =
            triangles.iter().flat_map(|triangle| triangle.corners_m).map(|corner| corner.coords.norm());
        match reaches_m.max_by(|left, right| left.abs().total_cmp(&right.abs())) {
            None => Err(refuse(MeshError::Empty)),
            Some(reach_m) if reach_m <= max_reach_m => {
                Ok(Self { hierarchy: Bvh::build(&mut triangles), triangles })
            }
            Some(reach_m) => Err(refuse(MeshError::TooLarge(reach_m))),
        }
    }

    /// The distance to the nearest triangle, from either side, and its normal.
    pub(super) fn intersect(
        &self,
        origin: Point3<f64>,
        direction: Vector3<f64>,
    ) -> Option<(f64, Vector3<f64>)> {
        let ray = Ray::new(origin, direction);
        let hits = self.hierarchy.traverse(&ray, &self.triangles).into_iter().map(|triangle| {
            let [a, b, c] = &triangle.corners_m;
            let distance_m =
                ray.intersects_triangle(a, b, c).distance.min(ray.intersects_triangle(a, c, b).distance);
            (distance_m, (b - a).cross(&(c - a)).normalize())
        });
        hits.filter(|(distance_m, _)| *distance_m > MIN_DISTANCE_M)
            .min_by(|left, right| left.0.total_cmp(&right.0))
    }
}

impl std::fmt::Debug for Mesh {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Mesh").field("triangles", &self.triangles.len()).finish()
    }
}

impl Bounded<f64, 3> for Triangle {
    fn aabb(&self) -> Aabb<f64, 3> {
        // A ray can slip past a box that has no thickness.
        let margin = Vector3::repeat(MIN_DISTANCE_M);
        let [a, b, c] = &self.corners_m;
        Aabb::with_bounds(a.inf(b).inf(c) - margin, a.sup(b).sup(c) + margin)
    }
}

impl BHShape<f64, 3> for Triangle {
    fn set_bh_node_index(&mut self, node: usize) {
        self.node = node;
    }

    fn bh_node_index(&self) -> usize {
        self.node
    }
}
