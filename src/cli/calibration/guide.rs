//! Leads a user through the poses, and saves each as a recording.

use std::path::{Path, PathBuf};

use slcam_core::Error;
use slcam_core::calibration::{Board, Goal, MAX_POSES, View};

use crate::cli::live_rig::LiveRig;
use crate::cli::screen::show;

/// The poses' folders and views; nothing, if a signal asked to stop.
pub fn capture_poses(
    rig: &mut LiveRig,
    board: &Board,
    folder: &Path,
    goal: Goal,
) -> Result<Option<Vec<(PathBuf, View)>>, Error> {
    let mut paths = Vec::new();
    let mut views = Vec::<View>::new();
    show("Rest the board on something: it must not move during a capture.");
    while views.len() < MAX_POSES {
        show(goal.next_step(&views));
        show("Press Enter to capture, or type `done`.");
        if !user_wants_another_pose() {
            break;
        }
        let scan = match rig.scan() {
            Ok(Some(scan)) => scan,
            Ok(None) => return Ok(None),
            Err(Error::Camera(error)) => {
                show(format_args!("Not kept: {error}."));
                continue;
            }
            Err(error) => return Err(error),
        };
        match goal.new_view(&scan, board, &views) {
            Err(error) => show(format_args!("Not kept: {error}.")),
            Ok(view) => {
                let path = folder.join(format!("pose{:02}", views.len() + 1));
                rig.save(&path)?;
                show(format_args!(
                    "Kept {} of {} corners, in {}.",
                    view.corners.len(),
                    board.corner_count(),
                    path.display()
                ));
                paths.push(path);
                views.push(view);
                if rig.was_asked_to_stop() {
                    return Ok(None);
                }
            }
        }
    }
    Ok(Some(paths.into_iter().zip(views).collect()))
}

/// Waits for a line. The end of the input also means that the user is done.
fn user_wants_another_pose() -> bool {
    let Some(Ok(line)) = std::io::stdin().lines().next() else { return false };
    !["done", "d", "quit", "q"].iter().any(|word| line.trim().eq_ignore_ascii_case(word))
}
