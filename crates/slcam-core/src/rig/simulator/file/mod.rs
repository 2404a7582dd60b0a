//! A scene file: a rig, where it is, and what it looks at.

mod devices;
mod objects;

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};

use nalgebra::{Isometry3, UnitQuaternion, Vector3};
use serde::Deserialize;

use self::devices::{CameraEntry, ProjectorEntry};
use self::objects::ObjectEntry;
use super::{Object, Rig, Scene, Simulator};
use crate::file::{FileError, Problem, names, text, yaml};
use crate::formats::read_calibration;
use crate::geometry::Calibration;
use crate::rig::CameraError;
use crate::rig::patterns_entry::Patterns;

const FORMAT: u32 = 1;
/// The time to trace a scene grows with the square of its glossy objects.
const MAX_OBJECTS: usize = 200;
/// A longer length has been typed in millimetres.
const MAX_LENGTH_M: f64 = 10.0;

/// Gives the pose of the second frame in the first, or says why it cannot.
pub type FramePose = Box<dyn Fn(&str, &str) -> Result<Isometry3<f64>, String> + Send + Sync>;

/// A scene file, read and checked.
#[derive(Clone, Debug)]
pub struct SceneFile {
    /// The rig as it truly is.
    pub rig: Rig,
    path: PathBuf,
    /// What the decoder is told of the rig, if that is not the truth.
    calibration: Option<Calibration>,
    world_frame: String,
    /// Each frame's pose in the world, where there is no robot to ask.
    frames: BTreeMap<String, Isometry3<f64>>,
    camera: (Isometry3<f64>, Option<String>),
    /// Each with the frame that its pose is in, unless that is the world's.
    objects: Vec<(Object, Option<String>)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SceneEntries {
    #[serde(rename = "format")]
    _format: u32,
    camera: Option<CameraEntry>,
    second_camera: Option<CameraEntry>,
    projector: Option<ProjectorEntry>,
    calibration: Option<PathBuf>,
    distance_m: f64,
    #[serde(default)]
    patterns: Patterns,
    exposure_time_us: Option<f64>,
    ambient: Option<f64>,
    rays_per_side: Option<u32>,
    #[serde(default)]
    diffuse_rays: u32,
    #[serde(default)]
    seed: u64,
    world_frame: Option<String>,
    #[serde(default)]
    frames: BTreeMap<String, PoseEntry>,
    #[serde(default)]
    camera_pose: PoseEntry,
    objects: Vec<ObjectEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct PoseEntry {
    frame: Option<String>,
    position_m: [f64; 3],
    rpy_deg: [f64; 3],
}

impl SceneFile {
    /// Reads a scene file, and the calibration and meshes that it names.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        Self::parse(&text::read(path)?, path)
    }

    /// As [`Self::read`], for a file of this content.
    pub(crate) fn parse(text: &str, path: &Path) -> Result<Self, FileError> {
        let in_file = |problem: Problem| problem.at(path);
        let entries: SceneEntries = yaml::parse_versioned(text, FORMAT).map_err(in_file)?;
        let folder = path.with_file_name("");
        let calibration =
            entries.calibration.as_ref().map(|name| read_calibration(&names::find(&folder, name)));
        let mut calibration = calibration.transpose()?;
        // A real rig's calibration serves the simulated one too.
        calibration.iter_mut().for_each(|calibration| calibration.metadata.serial_number = None);
        let rig = devices::rig(&entries, calibration.as_ref()).map_err(in_file)?;

        within("the number of objects", entries.objects.len() as f64, 1.0..=MAX_OBJECTS as f64)
            .map_err(in_file)?;
        let mut objects = Vec::new();
        for (index, entry) in entries.objects.iter().enumerate() {
            objects
                .extend(entry.objects(path, index)?.into_iter().map(|object| (object, entry.frame.clone())));
        }
        let mut frames = BTreeMap::new();
        for (name, entry) in &entries.frames {
            if let Some(parent) = &entry.frame {
                return Err(in_file(Problem::value(
                    "frame",
                    parent,
                    "each of `frames` is given in the world",
                )));
            }
            frames.insert(name.clone(), pose(entry.position_m, entry.rpy_deg).map_err(in_file)?);
        }
        let PoseEntry { frame, position_m, rpy_deg } = entries.camera_pose;
        let camera = (pose(position_m, rpy_deg).map_err(in_file)?, frame);
        let world_frame = entries.world_frame.unwrap_or_else(|| "base_link".into());
        Ok(Self { rig, path: path.into(), calibration, world_frame, frames, camera, objects })
    }

    /// The rig in the scene, with each frame where the file puts it.
    ///
    /// # Errors
    /// If the file uses a frame, and gives it no pose.
    pub fn simulator(&self) -> Result<Simulator, FileError> {
        let stated = |name: &str| {
            let rule = "without a robot's TF, its pose must be given under `frames`";
            self.frames.get(name).copied().ok_or_else(|| Problem::value("frame", name, rule).at(&self.path))
        };
        self.simulator_of(self.scene(&self.frame_poses(stated)?))
    }

    /// The same, but each capture first asks `frame_pose` where the frames are.
    pub fn following(self, frame_pose: FramePose) -> Result<Simulator, FileError> {
        let mut simulator = self.simulator_of(Scene::default())?;
        let mut last_poses = None;
        simulator.motion = Some(Box::new(move || {
            let poses =
                self.frame_poses(|name| frame_pose(&self.world_frame, name)).map_err(CameraError::NoPose)?;
            let scene = (last_poses.as_ref() != Some(&poses)).then(|| self.scene(&poses));
            last_poses = Some(poses);
            Ok(scene)
        }));
        Ok(simulator)
    }

    /// The rig before another scene.
    pub fn simulator_of(&self, scene: Scene) -> Result<Simulator, FileError> {
        let in_file = |problem: Problem| problem.at(&self.path);
        let mut simulator =
            Simulator::new(self.rig.clone(), scene).map_err(|error| in_file(Problem::content(error)))?;
        if let Some(calibration) = &self.calibration {
            let mismatch = |error| {
                in_file(Problem::value("calibration", format_args!("another rig's"), format!("it {error}")))
            };
            simulator.rig_info.check_calibration(calibration).map_err(mismatch)?;
            simulator.rig_info.calibration = Some(calibration.clone());
        }
        Ok(simulator)
    }

    /// The pose in the world of each frame that is in use.
    fn frame_poses<E>(
        &self,
        pose_of: impl Fn(&str) -> Result<Isometry3<f64>, E>,
    ) -> Result<BTreeMap<String, Isometry3<f64>>, E> {
        let mut poses = BTreeMap::from([(self.world_frame.clone(), Isometry3::identity())]);
        for name in self.objects.iter().map(|(_, frame)| frame).chain([&self.camera.1]).flatten() {
            if !poses.contains_key(name) {
                poses.insert(name.clone(), pose_of(name)?);
            }
        }
        Ok(poses)
    }

    fn scene(&self, frame_poses: &BTreeMap<String, Isometry3<f64>>) -> Scene {
        let in_world = |pose: &Isometry3<f64>, frame: &Option<String>| {
            frame_poses[frame.as_ref().unwrap_or(&self.world_frame)] * pose
        };
        let camera = in_world(&self.camera.0, &self.camera.1);
        let seen = |(object, frame): &(Object, _)| Object {
            pose: camera.inv_mul(&in_world(&object.pose, frame)),
            ..object.clone()
        };
        Scene { objects: self.objects.iter().map(seen).collect() }
    }
}

fn pose(position_m: [f64; 3], rpy_deg: [f64; 3]) -> Result<Isometry3<f64>, Problem> {
    for (length_m, angle_deg) in position_m.into_iter().zip(rpy_deg) {
        within("position_m", length_m, -MAX_LENGTH_M..=MAX_LENGTH_M)?;
        within("rpy_deg", angle_deg, -360.0..=360.0)?;
    }
    let [roll, pitch, yaw] = rpy_deg.map(f64::to_radians);
    Ok(Isometry3::from_parts(
        Vector3::from(position_m).into(),
        UnitQuaternion::from_euler_angles(roll, pitch, yaw),
    ))
}

fn within(key: &str, value: f64, range: RangeInclusive<f64>) -> Result<f64, Problem> {
    let unit = if key.ends_with("_m") { " metres" } else { "" };
    let rule = || format!("it must be {} to {}{unit}", range.start(), range.end());
    if range.contains(&value) { Ok(value) } else { Err(Problem::value(key, format_args!("{value}"), rule())) }
}
