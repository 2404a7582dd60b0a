//! Runs the program as a user would, and writes and reads its files.
#![allow(dead_code, reason = "each test crate uses its own part")]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use nalgebra::{DMatrix, DVector, Vector3};
use slcam_core::frames::{Frames, Recording};
use slcam_core::geometry::{Intrinsics, Size};
use slcam_core::rig::simulator::{Rig, Scene, Simulator};
use tempfile::TempDir;

pub const SLCAM: &str = env!("CARGO_BIN_EXE_slcam");

pub struct Outcome {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

pub fn slcam<S: AsRef<OsStr>>(arguments: impl IntoIterator<Item = S>) -> Command {
    let arguments: Vec<_> = arguments.into_iter().collect();
    let mut command = Command::new(SLCAM);
    if arguments.first().is_some_and(|first| first.as_ref() == "doctor") {
        // It asks every network for cameras.
        command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/scripts/isolated"));
        command.arg(SLCAM);
    }
    // The doctor looks for a master: keep it on loopback, at a port that has none.
    command.args(arguments).env("ROS_MASTER_URI", "http://127.0.0.1:1").env("ROS_HOSTNAME", "127.0.0.1");
    command
}

pub fn run(command: &mut Command) -> Outcome {
    let output =
        command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; `make test` installs it"));
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Outcome { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

impl Outcome {
    pub fn text(&self) -> String {
        format!("{}{}", self.stderr, self.stdout)
    }

    /// Checks the exit code, that each of `words` was said, and that nothing panicked.
    #[track_caller]
    pub fn expect(self, code: i32, words: &[&str]) -> Self {
        let text = self.text();
        assert_eq!(self.code, Some(code), "{text}");
        assert!(!text.contains("panicked"), "{text}");
        for word in words {
            assert!(text.contains(word), "{word:?} is not in:\n{text}");
        }
        self
    }
}

/// The folder of a published scan. Tests that need one are ignored by default, and fail if it is absent.
pub fn published_scan(name: &str) -> PathBuf {
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/scans");
    let folder = std::env::var_os("SLCAM_SCANS").map_or_else(default, PathBuf::from).join(name);
    assert!(folder.is_dir(), "{} is absent; see docs/contributing/testing.md", folder.display());
    folder
}

/// A simulated capture, saved as a recording with frames `frame_0.png` and so on.
pub struct Saved {
    pub folder: PathBuf,
    pub frames: usize,
    _root: TempDir,
}

impl Saved {
    /// Grey, 8 bits, 15 frames of 161x101.
    pub fn small() -> Self {
        let mut rig = Rig::with_camera(Size::new(161, 101));
        rig.colour = false;
        Self::new(rig)
    }

    /// As slcam itself writes it, so the frames have other names.
    pub fn of(recording: &Recording) -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("scan");
        recording.write(&folder).unwrap();
        Self { folder, frames: recording.rig_info.layout.frames, _root: root }
    }

    /// `rig` must have one exposure and 8 bits.
    pub fn new(rig: Rig) -> Self {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("scan [é] 1");
        std::fs::create_dir(&folder).unwrap();
        let mut recording =
            Recording::acquire(&mut Simulator::new(rig.clone(), Scene::demo()).unwrap()).unwrap();
        let layout = recording.rig_info.layout;
        let saved = Self { folder, frames: layout.frames, _root: root };
        let frames = Frames::new(layout, &mut recording.frames);
        for plane in 0..layout.frames {
            let sample = |x, y| [frames.sample(plane, (y * layout.size.width + x) as usize) as u8].into();
            image::GrayImage::from_fn(layout.size.width, layout.size.height, sample)
                .save(saved.frame(plane))
                .unwrap();
        }

        let lens = |Intrinsics { size, distortion, .. }: Intrinsics, matrix: [f64; 9]| {
            format!(
                "  width: {}\n  height: {}\n  matrix: {matrix:?}\n  distortion: {:?}\n",
                size.width, size.height, distortion.0
            )
        };
        let [camera, projector] =
            [rig.calibration.camera, rig.calibration.projector].map(|device| lens(device, device.matrix()));
        let pose = rig.calibration.projector_from_camera;
        let (rotation, translation) = (pose.rotation.transpose(), pose.translation.vector);
        let calibration = format!(
            "format: 1\ncamera:\n{camera}projector:\n{projector}  rotation: {:?}\n  translation_m: {:?}\n",
            rotation.matrix().as_slice(),
            translation.as_slice()
        );
        let group = |group| {
            format!(
                "  - {}\n",
                serde_json::to_string(group).unwrap().replace('"', "").replace(':', ": ").replace(',', ", ")
            )
        };
        let description = format!(
            "format: 1\nserial_number: 00050673\ncalibration: calibration.yaml\nprojector: {{width: 1280, height: 800}}\n\
             patterns:\n{}acquisitions:\n  - frames: \"frame_*.png\"\n",
            rig.patterns.iter().map(group).collect::<String>()
        );
        std::fs::write(saved.path("calibration.yaml"), calibration).unwrap();
        std::fs::write(saved.path("recording.yaml"), description).unwrap();
        saved
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub fn frame(&self, number: usize) -> PathBuf {
        self.path(&format!("frame_{number}.png"))
    }

    #[track_caller]
    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = std::fs::read_to_string(self.path(name)).unwrap();
        assert!(text.contains(from), "{from:?} is not in:\n{text}");
        std::fs::write(self.path(name), text.replacen(from, to, 1)).unwrap();
    }

    /// `slcam decode . -o cloud.pcd`, in the recording's folder.
    pub fn decode(&self) -> Command {
        let mut command =
            slcam(["decode".as_ref(), self.folder.as_os_str(), "-o".as_ref(), "cloud.pcd".as_ref()]);
        command.current_dir(&self.folder);
        command
    }

    #[track_caller]
    pub fn cloud(&self) -> Vec<slcam_core::cloud::Point> {
        run(&mut self.decode()).expect(0, &[]);
        read_pcd(&self.path("cloud.pcd"))
    }
}

pub fn read_pcd(path: &Path) -> Vec<slcam_core::cloud::Point> {
    const LAST_LINE: &[u8] = b"DATA binary\n";
    let bytes = std::fs::read(path).unwrap();
    let header = bytes.windows(LAST_LINE.len()).position(|line| line == LAST_LINE).unwrap();
    bytemuck::pod_collect_to_vec(&bytes[header + LAST_LINE.len()..])
}

/// The number of pixels that are valid in only one cloud, or more than `tolerance_m` apart.
pub fn differences(
    a: &[slcam_core::cloud::Point],
    b: &[slcam_core::cloud::Point],
    tolerance_m: f32,
) -> usize {
    assert_eq!(a.len(), b.len());
    let differ = |(a, b): &(&slcam_core::cloud::Point, &slcam_core::cloud::Point)| {
        a.is_valid() != b.is_valid()
            || (0..3).any(|axis| (a.position_m[axis] - b.position_m[axis]).abs() > tolerance_m)
    };
    a.iter().zip(b).filter(differ).count()
}

/// The centre and the radius of the sphere through the points.
pub fn sphere(points: &[Vector3<f64>]) -> (Vector3<f64>, f64) {
    let rows = DMatrix::from_fn(points.len(), 4, |row, column| (2.0 * points[row]).push(1.0)[column]);
    let squares = DVector::from_iterator(points.len(), points.iter().map(|point| point.norm_squared()));
    let fit = rows.svd(true, true).solve(&squares, 0.0).unwrap();
    let centre = Vector3::new(fit[0], fit[1], fit[2]);
    (centre, (fit[3] + centre.norm_squared()).sqrt())
}

/// How many of its random trials a test runs: all of them if `SLCAM_ALL_TRIALS` is set, and else a fifth.
pub fn trials(all: usize) -> usize {
    if std::env::var_os("SLCAM_ALL_TRIALS").is_some() { all } else { all / 5 }
}
