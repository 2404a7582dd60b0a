//! What the requests share: the rig, which one of them has at a time, and the latest news of it.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Json;
use axum::http::StatusCode;
use parking_lot::Mutex;
use serde_json::{Value, json};
use slcam_core::compute::ComputeOptions;
use slcam_core::doctor;
use slcam_core::rig::live::Step;
use slcam_core::setup::{Light, Setup, SetupError};

use super::state;

/// A page asks for news twice a second. After this long without, no page is open or in view.
const MAX_SILENCE: Duration = Duration::from_millis(2500);
const LINK_INTERVAL: Duration = Duration::from_secs(1);

pub(super) type Reply<T> = Result<T, (StatusCode, String)>;

pub(super) struct Shared {
    /// Gone once the server stops.
    setup: Mutex<Option<Setup>>,
    news: Mutex<News>,
    compute: ComputeOptions,
}

/// It can be read while the rig is at work.
struct News {
    state: Value,
    /// It counts the changes of `state`.
    revision: u64,
    /// What the rig is doing, unless that is quick.
    work: Option<&'static str>,
    /// Those of a trial in progress.
    steps: Vec<Step>,
    last_asked: Instant,
    last_link_check: Instant,
}

impl Shared {
    pub fn new(setup: Setup, compute: &ComputeOptions) -> Self {
        let now = Instant::now();
        let news = News {
            state: state::of(&setup),
            revision: 0,
            work: None,
            steps: Vec::new(),
            last_asked: now,
            last_link_check: now,
        };
        Self { setup: Mutex::new(Some(setup)), news: Mutex::new(news), compute: compute.clone() }
    }

    /// With the state, unless the page has its `known` revision already.
    pub fn news(&self, known: Option<u64>) -> Json<Value> {
        let mut news = self.news.lock();
        news.last_asked = Instant::now();
        let state = (known != Some(news.revision)).then_some(&news.state);
        Json(json!({ "revision": news.revision, "state": state, "work": news.work, "steps": news.steps }))
    }

    pub fn add_step(&self, step: &Step) {
        self.news.lock().steps.push(step.clone());
    }

    /// Runs a job that changes nothing of the state, when the rig is free.
    pub async fn read<T: Send + 'static>(
        self: Arc<Self>,
        job: impl FnOnce(&mut Setup) -> Result<T, SetupError> + Send + 'static,
    ) -> Reply<T> {
        let stopping = || (StatusCode::SERVICE_UNAVAILABLE, "slcam is stopping".to_owned());
        let run = move || {
            let result = job(self.setup.lock().as_mut().ok_or_else(stopping)?);
            result.map_err(|error| match error {
                SetupError::Failed(error) => (StatusCode::CONFLICT, doctor::explain(&error, &self.compute)),
                error => (StatusCode::CONFLICT, error.to_string()),
            })
        };
        tokio::task::spawn_blocking(run)
            .await
            .map_err(|error| (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()))?
    }

    /// Runs one that may, and replies with its result and the news. Meanwhile all pages show the `work`.
    pub async fn change<T: serde::Serialize + Send + 'static>(
        self: Arc<Self>,
        work: &'static str,
        job: impl FnOnce(&mut Setup) -> Result<T, SetupError> + Send + 'static,
    ) -> Reply<Json<Value>> {
        let shared = Arc::clone(&self);
        let announced = move |setup: &mut Setup| {
            shared.news.lock().work = Some(work);
            let result = job(setup);
            shared.note_state(setup);
            result
        };
        let result = Arc::clone(&self).read(announced).await?;
        let mut news = self.news(None);
        news["result"] = json!(result);
        Ok(news)
    }

    fn note_state(&self, setup: &Setup) {
        let (state, mut news) = (state::of(setup), self.news.lock());
        news.revision += u64::from(state != news.state);
        (news.state, news.work, news.steps) = (state, None, Vec::new());
    }

    /// Between jobs, turns the light off if nobody is looking, and checks the link.
    pub fn look_after_rig(&self) {
        let Some(mut setup) = self.setup.try_lock_for(LINK_INTERVAL / 4) else { return };
        let (Some(setup), mut news) = (setup.as_mut(), self.news.lock()) else { return };
        if news.last_link_check.elapsed() < LINK_INTERVAL {
            return;
        }
        news.last_link_check = Instant::now();
        let is_deserted = news.last_asked.elapsed() > MAX_SILENCE;
        drop(news);
        if is_deserted && let Err(error) = setup.set_light(Light::Off) {
            log::warn!("{error}");
        }
        let before = (setup.stage(), setup.problem().map(str::to_owned));
        setup.check_link();
        if before != (setup.stage(), setup.problem().map(str::to_owned)) {
            self.note_state(setup);
        }
    }

    /// Waits for the present job, and closes the rig.
    pub fn close(&self) {
        *self.setup.lock() = None;
    }
}
