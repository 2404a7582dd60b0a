//! Sets of frames that add up to even light.

use std::ops::Range;

use super::{Group, PatternSet, placed};

/// Consecutive frames whose mean shows the scene under half of the projector's light.
pub(crate) struct EvenSet {
    pub frames: Range<usize>,
    pub is_gray_pair: bool,
}

impl PatternSet {
    /// Each phase group, each Gray bit with its inverse, and white with black if they are adjacent.
    pub(crate) fn even_sets(&self) -> Vec<EvenSet> {
        let mut sets = Vec::new();
        for (index, current) in placed(&self.groups).enumerate() {
            let frames = current.first_frame..current.first_frame + current.group.frame_count();
            let pair = |first: usize, is_gray_pair| EvenSet { frames: first..first + 2, is_gray_pair };
            match (current.group, self.groups.get(index + 1)) {
                (Group::Phase(phase), _) if !phase.is_single() => {
                    sets.push(EvenSet { frames, is_gray_pair: false })
                }
                (Group::Gray(gray) | Group::Binary(gray), _) if gray.inverses => {
                    sets.extend(frames.step_by(2).map(|bit| pair(bit, true)))
                }
                (Group::White {}, Some(Group::Black {})) | (Group::Black {}, Some(Group::White {})) => {
                    sets.push(pair(frames.start, false));
                }
                _ => {}
            }
        }
        sets
    }
}
