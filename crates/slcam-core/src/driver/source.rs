//! Chooses and opens the source of the frames.

use std::path::PathBuf;
use std::time::Duration;

use super::TransformTree;
use crate::Error;
use crate::compute::ComputeOptions;
use crate::doctor;
use crate::geometry::Size;
use crate::rig::live::LiveOptions;
use crate::rig::simulator::{Rig, Scene, SceneFile};
use crate::rig::{Camera, Replay, Simulator};
use crate::scanner::{Scanner, open_live};

/// The first look-up also waits for the subscriptions.
const TF_PATIENCE: Duration = Duration::from_secs(5);

/// Where frames come from.
#[derive(Clone, Debug)]
pub enum Source {
    /// The recording at this path, replayed on every capture.
    Recording(PathBuf),
    /// The demo's scene, in frames of this size or else of the default rig's.
    Simulator(Option<Size>),
    /// The scene file at this path. With a robot's transforms, its frames follow those.
    Scene(PathBuf, Option<&'static TransformTree>),
    /// A real rig.
    Live(LiveOptions),
}

impl Source {
    /// Opens it.
    ///
    /// # Errors
    /// If the recording or the rig file cannot be used, or the rig is absent or fails.
    pub fn open(&self) -> Result<Box<dyn Camera>, Error> {
        Ok(match self {
            Self::Recording(path) => Replay::open(path)?.into(),
            Self::Simulator(size) => {
                let rig = size.map_or_else(Rig::default, Rig::with_camera);
                Simulator::new(rig, Scene::demo()).expect("the default patterns are valid").into()
            }
            Self::Scene(path, None) => SceneFile::read(path)?.simulator()?.into(),
            &Self::Scene(ref path, Some(tree)) => {
                let frame_pose = |world: &str, frame: &str| {
                    tree.next_pose(world, frame, TF_PATIENCE).map_err(|error| error.to_string())
                };
                SceneFile::read(path)?.following(Box::new(frame_pose))?.into()
            }
            Self::Live(options) => open_live(options)?,
        })
    }
}

/// Opens a scanner, and logs the doctor's report if the CPU has to stand in for a broken GPU.
///
/// # Errors
/// As for [`Scanner::open`].
pub fn open_scanner(camera: Box<dyn Camera>, options: &ComputeOptions) -> Result<Scanner, Error> {
    let scanner = Scanner::open(camera, options)?;
    doctor::warn_of_fallback(scanner.decoder(), options);
    Ok(scanner)
}
