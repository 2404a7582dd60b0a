//! The exposures that a rig is asked for, and those that its devices make of them.

use std::collections::HashSet;

use crate::camera::{Exposure, Limits};

/// Devices round by less than this share, which is not worth a warning.
const NOTICEABLE_SHARE: f64 = 0.01;

pub(super) struct Exposures {
    pub limits: Limits,
    /// The rig file's.
    pub own: Vec<Exposure>,
    /// What captures are asked to use.
    pub wanted: Vec<Exposure>,
    /// The settings that have been warned of.
    warned: HashSet<&'static str>,
}

impl Exposures {
    pub fn new(limits: Limits, own: Vec<Exposure>) -> Self {
        Self { limits, wanted: own.clone(), own, warned: HashSet::new() }
    }

    /// The nearest that the devices can give, with one warning for each setting that they cannot follow.
    pub fn possible(&mut self, wanted: Exposure) -> Exposure {
        let mut possible = self.limits.nearest(wanted);
        // The rig file's gain is never altered: the camera takes it, or refuses with its reason.
        if self.own.iter().any(|own| own.gain == wanted.gain) {
            possible.gain = wanted.gain;
        }
        let values = |it: Exposure| [it.time.as_micros() as f64, it.gain, it.brightness];
        let pairs = values(wanted).into_iter().zip(values(possible));
        for (name, (wanted, used)) in ["exposure time (us)", "gain", "brightness"].into_iter().zip(pairs) {
            if (wanted - used).abs() > NOTICEABLE_SHARE * used && self.warned.insert(name) {
                let used = (used * 1e3).round() / 1e3;
                log::warn!("for {name} {wanted}, this rig uses {used}: the nearest that it can give");
            }
        }
        possible
    }
}
