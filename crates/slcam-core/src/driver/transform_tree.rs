//! The recent transforms between a robot's frames, as TF announces them.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use nalgebra::Isometry3;
use parking_lot::{Condvar, Mutex};

use super::DriverError;

const MAX_FRAMES: usize = 10_000;
/// It ends a loop of frames.
const MAX_DEPTH: usize = 1000;
/// A link remembers two minutes, which the slowest capture may take.
const MAX_POSES: usize = 6000;
const MIN_INTERVAL: Duration = Duration::from_millis(20);
/// A stamp that is older than its link's last by more than this comes from a clock that was set back.
const MAX_DELAY: Duration = Duration::from_secs(1);

/// Any thread may add to it.
#[derive(Debug, Default)]
pub struct TransformTree {
    /// By the name of the child.
    links: Mutex<HashMap<String, Link>>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct Link {
    parent: String,
    /// The child's poses in the parent with their stamps, the oldest first.
    poses: VecDeque<(Duration, Isometry3<f64>)>,
    /// None if it is static.
    received: Option<Instant>,
}

impl TransformTree {
    /// Takes a frame's pose in its parent. A static one has no `stamp`.
    pub fn add(&self, parent: &str, child: &str, parent_from_child: Isometry3<f64>, stamp: Option<Duration>) {
        let [parent, child] = [parent, child].map(|name| name.trim_start_matches('/').to_owned());
        let mut links = self.links.lock();
        if links.len() < MAX_FRAMES || links.contains_key(&child) {
            links.entry(child).or_default().add(parent, parent_from_child, stamp);
            self.changed.notify_all();
        }
    }

    /// The pose of `frame` in `base`. Each moving link between them must be announced anew, since an old pose may
    /// be from before the robot's last motion.
    ///
    /// # Errors
    /// If that does not happen within the `patience`.
    pub fn next_pose(
        &self,
        base: &str,
        frame: &str,
        patience: Duration,
    ) -> Result<Isometry3<f64>, DriverError> {
        let start = Instant::now();
        let new_pose =
            |link: &Link| link.latest().filter(|_| link.received.is_none_or(|received| received >= start));
        self.wait_for([base, frame], patience, new_pose).ok_or_else(|| DriverError::NoTransform {
            base: base.into(),
            frame: frame.into(),
            patience,
        })
    }

    /// The pose of `frame` in `base` at a time. Each moving link must have a pose from before it and one from after it.
    ///
    /// # Errors
    /// If they do not within the `patience`.
    pub fn pose_at(
        &self,
        base: &str,
        frame: &str,
        time: Duration,
        patience: Duration,
    ) -> Result<Isometry3<f64>, DriverError> {
        self.wait_for([base, frame], patience, |link| link.pose_at(time))
            .ok_or_else(|| DriverError::NoTransformThen { base: base.into(), frame: frame.into(), time })
    }

    fn wait_for(
        &self,
        base_and_frame: [&str; 2],
        patience: Duration,
        pose_of: impl Fn(&Link) -> Option<Isometry3<f64>>,
    ) -> Option<Isometry3<f64>> {
        let deadline = Instant::now() + patience;
        let mut links = self.links.lock();
        loop {
            let [from_base, from_frame] =
                base_and_frame.map(|name| ancestors(&links, name.trim_start_matches('/'), &pose_of));
            let common = from_frame.iter().find_map(|(name, ancestor_from_frame)| {
                let (_, ancestor_from_base) = from_base.iter().find(|(other, _)| other == name)?;
                Some(ancestor_from_base.inv_mul(ancestor_from_frame))
            });
            if common.is_some() || Instant::now() >= deadline {
                return common;
            }
            self.changed.wait_until(&mut links, deadline);
        }
    }
}

impl Link {
    fn add(&mut self, parent: String, pose: Isometry3<f64>, stamp: Option<Duration>) {
        let time = stamp.unwrap_or_default();
        let last_time = self.poses.back().map_or(time, |&(last_time, _)| last_time);
        if stamp.is_none() || parent != self.parent || time + MAX_DELAY < last_time {
            self.poses.clear();
        } else if time < last_time {
            return;
        } else if self.poses.iter().nth_back(1).is_some_and(|&(before, _)| last_time - before < MIN_INTERVAL)
        {
            self.poses.pop_back();
        } else if self.poses.len() == MAX_POSES {
            self.poses.pop_front();
        }
        self.poses.push_back((time, pose));
        (self.parent, self.received) = (parent, stamp.map(|_| Instant::now()));
    }

    fn latest(&self) -> Option<Isometry3<f64>> {
        self.poses.back().map(|&(_, pose)| pose)
    }

    fn pose_at(&self, time: Duration) -> Option<Isometry3<f64>> {
        if self.received.is_none() {
            return self.latest();
        }
        let next = self.poses.partition_point(|&(stamp, _)| stamp < time);
        let (end, after) = *self.poses.get(next)?;
        if end == time {
            return Some(after);
        }
        let (start, before) = self.poses[next.checked_sub(1)?];
        before.try_lerp_slerp(&after, (time - start).div_duration_f64(end - start), 0.0).or(Some(before))
    }
}

/// The frame and its ancestors, each with the frame's pose in it, as far as the links have a pose.
fn ancestors<'a>(
    links: &'a HashMap<String, Link>,
    frame: &'a str,
    pose_of: impl Fn(&Link) -> Option<Isometry3<f64>>,
) -> Vec<(&'a str, Isometry3<f64>)> {
    let parent = |(name, pose): &(&str, Isometry3<f64>)| {
        let link = links.get(*name)?;
        Some((link.parent.as_str(), pose_of(link)? * pose))
    };
    std::iter::successors(Some((frame, Isometry3::identity())), parent).take(MAX_DEPTH).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pose_is_interpolated_between_its_neighbours_and_never_extrapolated() {
        let tree = TransformTree::default();
        tree.add("tool", "camera", Isometry3::translation(0.0, 0.0, 0.1), None);
        for ms in 1000..3000 {
            tree.add(
                "/base",
                "tool",
                Isometry3::translation(ms as f64 / 1e3, 0.0, 0.0),
                Some(Duration::from_millis(ms)),
            );
        }
        let at = |us| tree.pose_at("base", "camera", Duration::from_micros(us), Duration::ZERO).ok();
        let position = at(1_234_567).unwrap().translation.vector;
        assert!((position - nalgebra::Vector3::new(1.234_567, 0.0, 0.1)).norm() < 1e-9, "{position}");
        assert_eq!((at(999_000), at(3_000_000)), (None, None));
        // A bag that loops turns the time back.
        tree.add("base", "tool", Isometry3::identity(), Some(Duration::from_secs(1)));
        assert_eq!(at(1_234_567), None);
    }
}
