//! The files that the page can save on the user's computer. Their names are fixed, so no request names a path.

use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use axum::routing::get;
use slcam_core::file::Problem;
use slcam_core::formats::write_calibration;
use slcam_core::setup::{Guide, Setup, SetupError};

use super::shared::Shared;

const NAMES: [&str; 5] = ["settings.yaml", "calibration.yaml", "cloud.ply", "cloud.pcd", "recording.tar"];

pub(super) fn routes() -> Router<Arc<Shared>> {
    NAMES.into_iter().fold(Router::new(), |routes, name| {
        let download =
            move |State(shared): State<Arc<Shared>>| shared.read(move |setup| content(setup, name));
        routes.route(&format!("/download/{name}"), get(download))
    })
}

fn content(setup: &mut Setup, name: &str) -> Result<Vec<u8>, SetupError> {
    let folder = tempfile::tempdir().map_err(|error| Problem::Write(error).at(&std::env::temp_dir()))?;
    let path = folder.path().join(name);
    let unreadable = |error| Problem::Read(error).at(&path);
    match name {
        "settings.yaml" => return Ok(setup.settings().to_yaml().into()),
        "calibration.yaml" => {
            let in_use = || setup.rig_info()?.calibration.as_ref();
            write_calibration(
                &path,
                setup.guide().map_or_else(in_use, Guide::calibration).ok_or(SetupError::NoResult)?,
            )?;
        }
        "recording.tar" => {
            setup.capture_mut()?.write_recording(&path)?;
            let mut archive = tar::Builder::new(Vec::new());
            archive.mode(tar::HeaderMode::Deterministic);
            return Ok(archive
                .append_dir_all("recording", &path)
                .and_then(|()| archive.into_inner())
                .map_err(unreadable)?);
        }
        _ => setup.capture_mut()?.write_cloud(&path)?,
    }
    Ok(std::fs::read(&path).map_err(unreadable)?)
}
