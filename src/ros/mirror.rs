//! Keeps copies of the node's settings on the parameter server.

use std::collections::BTreeMap;
use std::time::Duration;

use parking_lot::Mutex;
use serde::Serialize;

use super::master::Master;

/// How long a silent master may delay a change of settings.
const PATIENCE: Duration = Duration::from_secs(1);

/// A parameter's value. JSON's would not do: XML-RPC has no 64-bit integers.
#[derive(Clone, Serialize)]
#[serde(untagged)]
pub(super) enum Tree {
    Flag(bool),
    Whole(i32),
    Real(f64),
    Branch(BTreeMap<String, Tree>),
}

pub(super) struct Mirror {
    master: Master,
    /// By absolute name. Held while sending, so that an older value cannot overtake a newer one.
    copies: Mutex<BTreeMap<String, Copy>>,
}

struct Copy {
    tree: Tree,
    is_stored: bool,
}

impl Mirror {
    pub fn new(master: Master) -> Self {
        Self { master, copies: Mutex::default() }
    }

    /// Stores `tree` now if the master answers, and otherwise at a later update.
    pub fn set(&self, name: String, tree: Tree) {
        self.copies.lock().insert(name, Copy { tree, is_stored: false });
        self.update();
    }

    /// For when the master may be a new one.
    pub fn forget(&self) {
        self.copies.lock().values_mut().for_each(|copy| copy.is_stored = false);
    }

    pub fn update(&self) {
        for (name, copy) in self.copies.lock().iter_mut().filter(|(_, copy)| !copy.is_stored) {
            let (name, tree) = (name.clone(), copy.tree.clone());
            copy.is_stored = self.master.call(PATIENCE, move |master| master.set_param(&name, &tree)).is_ok();
        }
    }
}
