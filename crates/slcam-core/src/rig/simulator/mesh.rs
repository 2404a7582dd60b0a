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

/// A polygon's corners, in the file's unit.
type Face = Vec<[f32; 3]>;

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
    Damaged(Box<dyn std::error::Error + Send + Sync>),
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
        let is_obj = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("obj"));
        let faces = if is_obj { obj_faces(&bytes) } else { stl_faces(&bytes, path) }.map_err(refuse)?;
        let mut triangles = Vec::new();
        for face in faces {
            let corners_m: Vec<_> =
                face.into_iter().map(|corner| Point3::from(corner).cast() * unit_m).collect();
            let mut reaches_m = corners_m.iter().map(|corner| corner.coords.norm());
            if let Some(reach_m) = reaches_m.find(|reach_m| !(0.0..=max_reach_m).contains(reach_m)) {
                return Err(refuse(MeshError::TooLarge(reach_m)));
            }
            triangles.extend(
                triangulated(&corners_m).into_iter().map(|corners_m| Triangle { corners_m, node: 0 }),
            );
        }
        if triangles.is_empty() {
            return Err(refuse(MeshError::Empty));
        }
        Ok(Self { hierarchy: Bvh::build(&mut triangles), triangles })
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

fn stl_faces(bytes: &[u8], path: &Path) -> Result<Vec<Face>, MeshError> {
    let loaded = mesh_loader::Loader::default().load_stl_from_slice(bytes, path);
    let mut faces = Vec::new();
    for mesh in loaded.map_err(|error| MeshError::Damaged(error.into()))?.meshes {
        faces.extend(mesh.faces.iter().map(|face| face.map(|index| mesh.vertices[index as usize]).into()));
    }
    Ok(faces)
}

fn obj_faces(bytes: &[u8]) -> Result<Vec<Face>, MeshError> {
    // The reader knows neither comments at a line's end, nor continued lines.
    let text = String::from_utf8_lossy(bytes);
    let lines = text.trim_start_matches('\u{feff}').lines().filter_map(|line| line.split('#').next());
    let text = lines.collect::<Vec<_>>().join("\n").replace("\\\n", " ");
    let options = tobj::LoadOptions { ignore_points: true, ignore_lines: true, ..Default::default() };
    // The files of its materials are of no use here.
    let loaded = tobj::load_obj_buf(&mut text.as_bytes(), &options, |_| Ok(Default::default()));
    let mut faces = Vec::new();
    for tobj::Model { mesh, .. } in loaded.map_err(|error| MeshError::Damaged(error.into()))?.0 {
        let mut corners = mesh.indices.iter().map(|&index| mesh.positions.as_chunks().0[index as usize]);
        // It lists no counts if all the faces are triangles.
        let counts =
            if mesh.face_arities.is_empty() { vec![3; mesh.indices.len() / 3] } else { mesh.face_arities };
        faces.extend(counts.into_iter().map(|count| corners.by_ref().take(count as usize).collect()));
    }
    Ok(faces)
}

/// The face may be concave.
fn triangulated(corners_m: &[Point3<f64>]) -> Vec<[Point3<f64>; 3]> {
    if let Ok(triangle) = corners_m.try_into() {
        return vec![triangle];
    }
    let in_space: Vec<_> = corners_m.iter().map(|&corner| corner.into()).collect();
    let (mut in_plane, mut indices) = (Vec::new(), Vec::<usize>::new());
    if earcut::utils3d::project3d_to_2d(&in_space, in_space.len(), &mut in_plane) {
        earcut::Earcut::new().earcut(in_plane, &[], &mut indices);
    }
    indices.as_chunks().0.iter().map(|triangle| triangle.map(|index| corners_m[index])).collect()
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
