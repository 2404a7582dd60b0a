//! Where the node's frames come from. An earlier run never decides that.
//!
//! roslaunch leaves its parameters on the master, where the next node of that name would find them. So a
//! launched node moves those of its source to a record, which only a respawn by the same roslaunch uses.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use serde_json::{Map, Value, json};
use slcam_core::driver::{Source, TransformTree};

use super::parameters::{Parameters, SOURCE_NAMES};
use crate::node::NodeError;
use crate::node::StartParameters;

const RECORD: &str = "~launched_source";

/// `cancel` and `tf` are as for [`StartParameters::source`].
pub(super) fn choose(
    parameters: &Parameters,
    cancel: Arc<AtomicBool>,
    tf: impl FnOnce() -> &'static TransformTree,
) -> Result<Source, NodeError> {
    let mut stored = stored_source(parameters)?;
    // A source on the command line overrules any other.
    let kinds = ["~file_camera_path", "~scene", "~simulator"];
    if kinds.iter().chain(&["~serial_number"]).any(|name| parameters.argument(name).is_some()) {
        stored.extend(kinds.map(|name| (name.into(), Value::Null)));
    }
    parameters.with_stored(stored).source(cancel, tf)
}

/// What the master has for this run.
fn stored_source(parameters: &Parameters) -> Result<Map<String, Value>, NodeError> {
    let launcher = launcher_id();
    let record = parameters.stored(RECORD)?.unwrap_or_default();
    let is_respawned = launcher.as_ref().is_some_and(|launcher| record["launcher"] == **launcher);
    let mut source = Map::new();
    let mut values_to_record = Map::new();
    for name in SOURCE_NAMES {
        // The master would take a `~` in a key for a part of a name.
        let key = name.trim_start_matches('~');
        let recorded = record["values"].get(key).filter(|_| is_respawned).cloned();
        let value = parameters.stored(name)?.or(recorded);
        values_to_record.extend(value.clone().map(|value| (key.into(), value)));
        source.insert(name.into(), value.unwrap_or_default());
    }
    if let Some(launcher) = launcher {
        parameters.store(RECORD, Some(&json!({"launcher": launcher, "values": values_to_record})))?;
        SOURCE_NAMES.iter().try_for_each(|name| parameters.store(name, None))?;
    }
    Ok(source)
}

/// What tells the roslaunch that started this node from any other; nothing if none did.
fn launcher_id() -> Option<String> {
    const START_TIME_FIELD: usize = 19;
    std::env::args_os().find(|word| word.as_encoded_bytes().starts_with(b"__log:="))?;
    let parent = std::os::unix::process::parent_id();
    // Every container's roslaunch may have the same process id, but not the same time of birth.
    let status = std::fs::read_to_string(format!("/proc/{parent}/stat")).unwrap_or_default();
    let fields_after_name = status.rsplit(')').next().unwrap_or_default();
    let start_time = fields_after_name.split_whitespace().nth(START_TIME_FIELD).unwrap_or_default();
    Some(format!("{parent} at {start_time}"))
}
