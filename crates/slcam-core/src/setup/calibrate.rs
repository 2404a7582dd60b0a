//! Calibrating, checking and correcting, pose by pose.

use std::path::PathBuf;

use super::{Setup, SetupError};
use crate::calibration::{
    Accuracy, Board, CalibrationError, CorrectionFit, Goal, GuidedPose, MAX_POSES, RigFit, Tolerances, View,
    calibrate_rig, correct_rig,
};
use crate::geometry::Calibration;
use crate::rig::simulator::Scene;
use crate::rig::{Purpose, RigFile};
use crate::scanner::Scanner;

/// A calibration or a correction in progress.
pub struct Guide {
    /// Which of the two.
    pub goal: Goal,
    /// What is shown.
    pub board: Board,
    /// The poses that have been kept.
    pub views: Vec<View>,
    /// What to do next, in a sentence.
    pub next_step: String,
    /// That of these views, once they have been solved.
    pub solution: Option<Solution>,
}

/// What a guide's poses give.
pub enum Solution {
    /// A calibration, and the flaw that makes it useless, if it has one.
    Calibration(Box<RigFit>, Option<String>),
    /// A correction.
    Correction(Box<CorrectionFit>),
}

impl Guide {
    pub(super) fn purpose(&self) -> Purpose {
        if self.goal == Goal::Calibration { Purpose::Calibrating } else { Purpose::Checking }
    }

    /// The pose that is due, while the plan lasts.
    pub fn next_pose(&self) -> Option<&'static GuidedPose> {
        self.goal.poses().get(self.views.len())
    }

    /// The result, if it can be used.
    pub fn calibration(&self) -> Option<&Calibration> {
        match self.solution.as_ref()? {
            Solution::Calibration(fit, flaw) => flaw.is_none().then_some(&fit.calibration),
            Solution::Correction(fit) => Some(&fit.calibration),
        }
    }

    fn change_views(&mut self, change: impl FnOnce(&mut Vec<View>)) {
        change(&mut self.views);
        (self.next_step, self.solution) = (self.goal.next_step(&self.views), None);
    }
}

impl Setup {
    /// The calibration or correction in progress.
    pub fn guide(&self) -> Option<&Guide> {
        self.guide.as_ref()
    }

    /// Starts one. Until it ends, the rig codes both axes.
    pub fn start_guide(&mut self, goal: Goal, board: Board) -> Result<(), SetupError> {
        if self.scanner()?.rig_info().calibration.is_none() && goal == Goal::Correction {
            return Err(CalibrationError::NoDepth.into());
        }
        self.guide =
            Some(Guide { goal, board, views: Vec::new(), next_step: goal.next_step(&[]), solution: None });
        Ok(self.connect()?)
    }

    /// Scans the board, and keeps its pose if that is of use. The simulator shows the board by itself.
    pub fn add_pose(&mut self) -> Result<(), SetupError> {
        let guide = self.guide.as_ref().ok_or(SetupError::NoGuide)?;
        let (board, pose) = (guide.board, guide.next_pose());
        if guide.views.len() == MAX_POSES {
            return Err(CalibrationError::TooManyPoses { given: MAX_POSES + 1, limit: MAX_POSES }.into());
        }
        let scanner = self.scanner()?;
        if let Some(pose) = pose {
            show_simulated_board(scanner, &board, pose);
        }
        let scan = scanner.scan()?;
        let guide = self.guide.as_mut().ok_or(SetupError::NoGuide)?;
        let view = guide.goal.new_view(&scan, &board, &guide.views)?;
        view.check_both_axes()?;
        guide.change_views(|views| views.push(view));
        Ok(())
    }

    /// Forgets the last pose.
    pub fn drop_pose(&mut self) -> Result<(), SetupError> {
        self.guide.as_mut().ok_or(SetupError::NoGuide)?.change_views(|views| drop(views.pop()));
        Ok(())
    }

    /// Solves the poses so far, and changes nothing of the rig.
    pub fn solve(&mut self) -> Result<(), SetupError> {
        let present = self.rig_info().and_then(|rig| rig.calibration.clone());
        let guide = self.guide.as_mut().ok_or(SetupError::NoGuide)?;
        guide.solution = Some(match guide.goal {
            Goal::Calibration => match calibrate_rig(&guide.views, |_, _| {}) {
                Err(CalibrationError::Poor { flaw, fit }) => Solution::Calibration(fit, Some(flaw)),
                fit => Solution::Calibration(Box::new(fit?), None),
            },
            Goal::Correction => Solution::Correction(Box::new(correct_rig(
                &present.ok_or(CalibrationError::NoDepth)?,
                &guide.views,
            )?)),
        });
        Ok(())
    }

    /// Ends the guide, and uses its result from now on. A real rig's is [written](RigFile::install_calibration) to
    /// the file that is returned.
    pub fn save_calibration(&mut self) -> Result<Option<PathBuf>, SetupError> {
        let calibration =
            self.guide.as_ref().and_then(Guide::calibration).ok_or(SetupError::NoResult)?.clone();
        let path =
            self.rig_file.as_ref().map(|rig| RigFile::install_calibration(rig, &calibration)).transpose()?;
        self.unsaved = path.is_none().then_some(calibration);
        self.cancel_guide().map(|()| path)
    }

    /// Ends it, and changes nothing.
    pub fn cancel_guide(&mut self) -> Result<(), SetupError> {
        self.guide = None;
        Ok(self.connect()?)
    }

    /// Scans a board, and says whether the rig is still accurate.
    pub fn check(&mut self, board: &Board) -> Result<Accuracy, SetupError> {
        if self.guide.is_some() {
            return Err(SetupError::Calibrating);
        }
        let scanner = self.scanner()?;
        let usual_scene = show_simulated_board(scanner, board, &Goal::Correction.poses()[0]);
        let scan = scanner.with_both_axes(Scanner::scan);
        if let Some((simulator, scene)) = scanner.camera.as_simulator().zip(usual_scene) {
            simulator.set_scene(scene);
        }
        Ok(Accuracy::measure(&scan?, board, &Tolerances::default())?)
    }
}

/// Returns the scene that a simulator had before.
fn show_simulated_board(scanner: &mut Scanner, board: &Board, pose: &GuidedPose) -> Option<Scene> {
    let simulator = scanner.camera.as_simulator()?;
    let pose = pose.for_rig(&simulator.rig().calibration, simulator.rig().distance_m, board);
    Some(simulator.set_scene(Scene::board(board.corners(), board.square_m(), pose)))
}
