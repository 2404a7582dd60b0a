//! A save that is cut short leaves the old file or the new one, never half.
//!
//! A limit on file size stands for a full disk: the write that crosses it fails, or, if SIGXFSZ is
//! not ignored, kills the process in the middle of its file.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use slcam_core::cloud::{Cloud, Output};
use slcam_core::compute::ComputeOptions;
use slcam_core::file::FileError;
use slcam_core::formats;
use slcam_core::frames::Recording;
use slcam_core::rig::Replay;
use slcam_core::scanner::Scanner;

use crate::stored::stored;

const TEST_NAME: &str = "saves::a_save_that_is_cut_short_leaves_the_old_file_or_the_new";
const MODE_VARIABLE: &str = "SLCAM_TEST_SAVE";
const NAMES: [&str; 6] =
    ["cloud.pcd", "cloud.ply", "cloud.png", "codes.npy", "calibration.yaml", "recording"];
/// Less than the shortest of them.
const ROOM_BYTES: u64 = 300;

struct Capture {
    recording: Recording,
    cloud: Cloud,
}

impl Capture {
    fn new() -> Self {
        let read = || Recording::read(&stored("mono_12_bit")).unwrap();
        let mut scanner = Scanner::open(Replay::from(read()), &ComputeOptions::default()).unwrap();
        Self { recording: read(), cloud: scanner.capture(&[Output::Points, Output::Codes]).unwrap() }
    }

    fn save(&self, path: &Path) -> Result<(), FileError> {
        match path.extension().and_then(|extension| extension.to_str()) {
            None => self.recording.write(path),
            Some("yaml") => {
                formats::write_calibration(path, self.recording.rig_info.calibration.as_ref().unwrap())
                    .map(drop)
            }
            Some("npy") => formats::ImageKind::Codes.write(path, &self.cloud),
            Some(_) => formats::write_cloud(path, &self.cloud),
        }
    }
}

/// What this test does when it has started itself as the process to be cut short.
fn save_as_child(mode: &str) {
    let capture = Capture::new();
    if mode == "forever" {
        println!("saving");
        for round in 0.. {
            NAMES[..5].iter().for_each(|name| capture.save(name.as_ref()).unwrap());
            capture.save(format!("recording{round}").as_ref()).unwrap();
        }
    }
    let limit = |bytes| libc::rlimit { rlim_cur: bytes, rlim_max: bytes };
    // SAFETY: these change only this process's limits and its answer to one signal.
    unsafe {
        libc::setrlimit(libc::RLIMIT_FSIZE, &limit(ROOM_BYTES));
        libc::setrlimit(libc::RLIMIT_CORE, &limit(0));
        libc::signal(libc::SIGXFSZ, if mode == "full" { libc::SIG_IGN } else { libc::SIG_DFL });
    }
    for name in NAMES.into_iter().filter(|name| ["full", name].contains(&mode)) {
        let message = capture.save(name.as_ref()).unwrap_err().to_string();
        assert!(message.starts_with(&format!("{name}: cannot be written")), "{message}");
    }
}

/// A file's bytes, or those of a folder's files.
fn contents(path: &Path) -> Vec<u8> {
    let files = walkdir::WalkDir::new(path).sort_by_file_name().into_iter().map(Result::unwrap);
    files
        .filter(|entry| entry.path().is_file())
        .flat_map(|entry| std::fs::read(entry.path()).unwrap())
        .collect()
}

#[test]
fn a_save_that_is_cut_short_leaves_the_old_file_or_the_new() {
    if let Ok(mode) = std::env::var(MODE_VARIABLE) {
        save_as_child(&mode);
        return;
    }
    let [folder, whole] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let capture = Capture::new();
    NAMES.iter().for_each(|name| capture.save(&whole.path().join(name)).unwrap());
    NAMES[..5].iter().for_each(|name| std::fs::write(folder.path().join(name), "old").unwrap());
    let saver = |mode: &str| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args([TEST_NAME, "--exact", "--nocapture"]).env(MODE_VARIABLE, mode).current_dir(&folder);
        command
    };
    let names =
        || folder.path().read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let visible = || names().filter(|name| !name.starts_with('.'));

    crate::common::run(&mut saver("full")).expect(0, &["1 passed"]);
    // The old calibration is copied first, and is short enough to fit.
    assert_eq!(contents(&folder.path().join("calibration.backup-1.yaml")), b"old");
    std::fs::remove_file(folder.path().join("calibration.backup-1.yaml")).unwrap();
    assert_eq!(names().count(), 5, "a full disk leaves no draft");
    for name in NAMES {
        assert_eq!(saver(name).output().unwrap().status.signal(), Some(libc::SIGXFSZ), "{name}");
    }
    assert_eq!(visible().map(|name| contents(&folder.path().join(name))).collect::<Vec<_>>(), [b"old"; 6]);

    for delay_ms in [1, 5, 20, 50, 110, 230] {
        let mut child = saver("forever").stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("saving")));
        std::thread::sleep(Duration::from_millis(delay_ms));
        child.kill().unwrap();
        assert_eq!(child.wait().unwrap().signal(), Some(libc::SIGKILL));
        for name in visible() {
            let (path, is_backup) = (folder.path().join(&name), name.starts_with("calibration.backup-"));
            let kind = if is_backup { "calibration.yaml" } else { name.trim_end_matches(char::is_numeric) };
            let found = contents(&path);
            assert!(found == b"old" || found == contents(&whole.path().join(kind)), "{name} is half written");
            if kind == "recording" {
                std::fs::remove_dir_all(path).unwrap();
            }
        }
    }
}

#[test]
fn a_recording_that_is_being_replaced_is_never_absent() {
    let folder = tempfile::tempdir().unwrap();
    let (recording, path) =
        (Recording::read(&stored("mono_12_bit")).unwrap(), folder.path().join("scan.zdf"));
    std::fs::write(&path, "a file gives way too").unwrap();
    std::thread::scope(|scope| {
        let saver = scope.spawn(|| (0..100).for_each(|_| recording.replace(&path, None).unwrap()));
        while !saver.is_finished() {
            assert!(path.exists());
        }
    });
    assert_eq!(Recording::read(&path).unwrap().frames, recording.frames);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}
