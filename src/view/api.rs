//! The requests that the page makes of the rig.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::IntoResponse;
use axum::routing::{MethodRouter, get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use slcam_core::assistant::{AmbientLight, CAPTURE_TIMES_S};
use slcam_core::calibration::{Board, Goal};
use slcam_core::cloud::SharedBytes;
use slcam_core::settings::{Acquisition, Preset, Schema, Scope, SettingsError, SettingsFile};
use slcam_core::setup::{Light, Setup, SetupError};

use super::shared::{Reply, Shared};
use super::state;

type Values = Map<String, Value>;
type Rig = State<Arc<Shared>>;

pub(super) fn routes() -> Router<Arc<Shared>> {
    Router::new()
        .route("/api/schema", get(|| async { Json(state::schema()) }))
        .route("/api/news", get(news))
        .route("/api/connect", job("Connecting", |setup, (): ()| Ok(setup.connect()?)))
        .route("/api/picture", post(picture))
        .route("/api/dark", job("Turning the light off", |setup, (): ()| setup.set_light(Light::Off)))
        .route("/api/trial", post(trial))
        .route(
            "/api/trial/write",
            job("Writing the rig file", |setup, (): ()| setup.write_rig_file().map(shown)),
        )
        .route("/api/capture", job("Capturing", |setup, (): ()| setup.take_capture()))
        .route("/api/cloud/{id}/{image}", get(image))
        .route("/api/pixel", get(pixel))
        .route("/api/plane", get(plane))
        .route("/api/settings", job("Decoding", change_settings))
        .route("/api/assistant", job("Trying exposures", assist))
        .route("/api/guide/start", job("Getting ready", start_guide))
        .route("/api/guide/add", job("Scanning the board", |setup, (): ()| setup.add_pose()))
        .route("/api/guide/drop", job("Dropping the pose", |setup, (): ()| setup.drop_pose()))
        .route("/api/guide/solve", job("Solving", |setup, (): ()| setup.solve()))
        .route("/api/guide/save", job("Saving", |setup, (): ()| Ok(setup.save_calibration()?.map(shown))))
        .route("/api/guide/cancel", job("Cancelling", |setup, (): ()| setup.cancel_guide()))
        .route(
            "/api/check",
            job("Checking the rig", |setup, board: BoardRequest| setup.check(&board.board()?)),
        )
}

/// A request whose body is JSON, and which may change the state.
fn job<R: DeserializeOwned + Send + 'static, T: serde::Serialize + Send + 'static>(
    work: &'static str,
    run: fn(&mut Setup, R) -> Result<T, SetupError>,
) -> MethodRouter<Arc<Shared>> {
    post(move |State(shared): Rig, Json(request): Json<R>| {
        shared.change(work, move |setup| run(setup, request))
    })
}

fn shown(path: std::path::PathBuf) -> String {
    path.display().to_string()
}

#[derive(Deserialize)]
struct NewsRequest {
    known: Option<u64>,
}

async fn news(State(shared): Rig, Query(request): Query<NewsRequest>) -> Json<Value> {
    shared.news(request.known)
}

#[derive(Deserialize)]
struct PictureRequest {
    light: Light,
    acquisition: Values,
    second: bool,
}

/// The picture's figures are in a header.
async fn picture(State(shared): Rig, Json(request): Json<PictureRequest>) -> Reply<impl IntoResponse> {
    let take = move |setup: &mut Setup| {
        let acquisition = with_values(Acquisition::default(), &request.acquisition)?;
        let picture = setup.take_picture(request.light, acquisition, request.second)?;
        Ok((json!(picture).to_string(), picture.to_jpeg()))
    };
    let (figures, jpeg) = shared.read(take).await?;
    Ok(([(CONTENT_TYPE.as_str(), "image/jpeg".into()), ("x-figures", figures)], jpeg))
}

async fn trial(State(shared): Rig) -> Reply<Json<Value>> {
    Arc::clone(&shared)
        .change("Trying the rig", move |setup| setup.try_rig(|step| shared.add_step(step)))
        .await
}

/// It lends a cloud's buffer to a response.
struct Pixels(SharedBytes);

impl AsRef<[u8]> for Pixels {
    fn as_ref(&self) -> &[u8] {
        (*self.0).as_ref()
    }
}

async fn image(State(shared): Rig, Path((id, name)): Path<(String, String)>) -> Reply<axum::body::Bytes> {
    let find = move |setup: &mut Setup| {
        let cloud = setup.capture().map(|capture| &capture.cloud).filter(|cloud| state::id_of(cloud) == id);
        Ok(cloud.and_then(|cloud| match name.as_str() {
            "points" => Some(cloud.points.as_ref()?.shared_bytes()),
            "colours" => Some(cloud.rgba.as_ref()?.shared_bytes()),
            "reasons" => Some(cloud.reasons.as_ref()?.shared_bytes()),
            "snr" => Some(cloud.snr.as_ref()?.shared_bytes()),
            "normals" => Some(cloud.normals.as_ref()?.shared_bytes()),
            _ => None,
        }))
    };
    let pixels =
        shared.read(find).await?.ok_or((StatusCode::GONE, "that image has been replaced".to_owned()))?;
    Ok(axum::body::Bytes::from_owner(Pixels(pixels)))
}

#[derive(Deserialize)]
struct Place {
    column: u32,
    row: u32,
    #[serde(default)]
    radius_mm: f64,
}

async fn pixel(State(shared): Rig, Query(at): Query<Place>) -> Reply<impl IntoResponse> {
    shared.read(move |setup| setup.capture_mut()?.pixel(at.column, at.row)).await.map(Json)
}

async fn plane(State(shared): Rig, Query(at): Query<Place>) -> Reply<impl IntoResponse> {
    shared
        .read(move |setup| setup.capture_mut()?.plane(at.column, at.row, at.radius_mm / 1e3))
        .await
        .map(Json)
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Change {
    Values(Values),
    Acquisitions(Vec<Values>),
    Preset(Preset),
    BoxOn([[f64; 3]; 3]),
    File(String),
}

/// Returns the warnings of a file.
fn change_settings(setup: &mut Setup, change: Change) -> Result<Vec<String>, SetupError> {
    let (mut settings, mut warnings) = (setup.settings().clone(), Vec::new());
    match change {
        Change::Values(values) => settings = with_values(settings, &values)?,
        Change::Acquisitions(list) => {
            settings.acquisitions = list
                .iter()
                .map(|values| with_values(Acquisition::default(), values))
                .collect::<Result<_, _>>()?;
        }
        Change::Preset(preset) => settings = preset.applied_to(&settings),
        Change::BoxOn(points_m) => settings.set_box_on(points_m),
        Change::File(text) => {
            let file = SettingsFile::from_yaml(&text, Scope::ThreeD)?;
            settings = file.settings(setup.rig_info().map_or(&[], |rig| &rig.acquisitions))?;
            warnings.extend(file.warnings());
        }
    }
    setup.set_settings(settings).map(|()| warnings)
}

fn with_values<T: Schema>(mut fields: T, values: &Values) -> Result<T, SettingsError> {
    values.iter().try_for_each(|(key, value)| fields.set(key, value)).map(|()| fields)
}

#[derive(Deserialize)]
struct AssistantRequest {
    max_capture_time_s: f64,
    ambient_light: AmbientLight,
}

fn assist(setup: &mut Setup, request: AssistantRequest) -> Result<(), SetupError> {
    let time_s = request.max_capture_time_s.clamp(*CAPTURE_TIMES_S.start(), *CAPTURE_TIMES_S.end());
    setup.choose_acquisitions(Duration::from_secs_f64(time_s), request.ambient_light)
}

#[derive(Deserialize)]
struct BoardRequest {
    corners: [u32; 2],
    square_mm: f64,
}

impl BoardRequest {
    fn board(&self) -> Result<Board, SetupError> {
        Ok(Board::new(self.corners, self.square_mm / 1e3)?)
    }
}

fn start_guide(setup: &mut Setup, (goal, board): (Goal, BoardRequest)) -> Result<(), SetupError> {
    setup.start_guide(goal, board.board()?)
}
