//! The driver with no ROS: the simulator as its rig, and a sink that records what it is told.

use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime};

use nalgebra::Isometry3;
use parking_lot::Mutex;
use slcam_core::calibration::{Board, HandEyeOptions, Target};
use slcam_core::cloud::{Cloud, Output};
use slcam_core::driver::{
    Condition, Destinations, Driver, DriverError, DriverOptions, Periods, SettingsSource, Sink, Source,
    job_queue, open_scanner,
};
use slcam_core::geometry::Size;
use slcam_core::settings::{Acquisition, Scope, Settings, Settings2d, SettingsError};

const PATIENCE: Duration = Duration::from_secs(60);

#[derive(Default)]
struct StoredSettings(Mutex<Settings>);

impl SettingsSource for StoredSettings {
    fn settings(&self) -> Result<Settings, SettingsError> {
        Ok(self.0.lock().clone())
    }

    fn settings_2d(&self) -> Result<Settings2d, SettingsError> {
        Ok(Settings2d::default())
    }

    fn acquisitions(&self) -> Result<Vec<Acquisition>, SettingsError> {
        Ok(self.0.lock().acquisitions.clone())
    }

    fn set_acquisitions(&self, acquisitions: &[Acquisition]) -> Result<(), SettingsError> {
        self.0.lock().acquisitions = acquisitions.into();
        Ok(())
    }
}

#[derive(Debug, PartialEq)]
enum Event {
    Announced(SystemTime),
    Published(SystemTime),
    ReleasedBuffer,
}

/// It wants depth, and keeps each cloud until it is asked for a buffer.
struct RecordingSink {
    events: mpsc::Sender<Event>,
    kept: Mutex<Vec<Cloud>>,
}

impl Sink for RecordingSink {
    fn wanted_outputs(&self) -> Vec<Output> {
        vec![Output::Depth]
    }

    fn announce(&self, stamp: SystemTime) {
        self.events.send(Event::Announced(stamp)).unwrap();
    }

    fn publish(&self, cloud: &Cloud, _scope: Scope) {
        self.kept.lock().push(cloud.clone());
        self.events.send(Event::Published(cloud.stamp)).unwrap();
    }

    fn release_buffer(&self) -> bool {
        self.events.send(Event::ReleasedBuffer).unwrap();
        self.kept.lock().pop().is_some()
    }
}

fn simulated_driver(options: DriverOptions) -> (Driver, Arc<StoredSettings>, mpsc::Receiver<Event>) {
    let camera = Source::Simulator(Some(Size::new(320, 200))).open().unwrap();
    let scanner = open_scanner(camera, &options.compute).unwrap();
    let settings = Arc::new(StoredSettings::default());
    let (event_sender, events) = mpsc::channel();
    let sink = RecordingSink { events: event_sender, kept: Mutex::default() };
    (Driver::new(scanner, settings.clone(), Arc::new(sink), options), settings, events)
}

#[test]
fn captures_are_published_counted_and_saved_and_take_buffers_back_from_the_sink() {
    let folder = tempfile::tempdir().unwrap();
    let destinations = Destinations::within(folder.path()).unwrap();
    let (mut driver, settings, events) =
        simulated_driver(DriverOptions { destinations, ..DriverOptions::default() });
    let new_events = || events.try_iter().collect::<Vec<_>>();

    let cloud = driver.capture(&[Output::Snr]).unwrap();
    assert!(cloud.snr.is_some() && cloud.depth_m.is_some() && cloud.points.is_none());
    assert_eq!(new_events(), [Event::Announced(cloud.stamp), Event::Published(cloud.stamp)]);
    drop(cloud);

    let outside = driver.capture_and_save("../cloud.ply").unwrap_err();
    assert!(matches!(outside, DriverError::Argument { name: "file_path", .. }), "{outside}");
    assert_eq!(new_events(), [], "a refused path captures nothing");
    assert!(driver.capture_and_save("cloud.ply").unwrap().is_file());

    for _ in 0..10 {
        driver.capture(&[]).unwrap();
    }
    assert!(new_events().contains(&Event::ReleasedBuffer));
    assert_eq!((driver.health().captures, driver.health().condition()), (12, Condition::Ready));

    // The demo's scene has no board. The scan itself succeeds, and is not published.
    assert!(matches!(
        driver.solve_hand_eye(HandEyeOptions::default(), &[], "", ""),
        Err(DriverError::HandEyeNotStarted)
    ));
    driver.start_hand_eye(Target::Board(Board::new([9, 7], 0.022).unwrap()), "").unwrap();
    driver.add_hand_eye_observation(|| Ok(Isometry3::identity())).unwrap_err();
    assert!(driver.hand_eye_session().unwrap().observations.is_empty());
    assert_eq!(new_events(), [Event::ReleasedBuffer]);
    assert_eq!(driver.health().captures, 13);

    settings.0.lock().colour_gamma = f64::NAN;
    let error = driver.capture(&[]).unwrap_err();
    let health = driver.health();
    assert_eq!((health.failed_captures, health.condition()), (1, Condition::LastCaptureFailed));
    assert_eq!(health.last_error, error.to_string());
    assert_eq!(new_events(), []);
}

#[test]
fn a_served_driver_captures_continuously_takes_jobs_and_stops() {
    let periods = Periods { three_d: Some(Duration::from_millis(1)), two_d: None };
    let (driver, _, events) = simulated_driver(DriverOptions { periods, ..DriverOptions::default() });
    let (handle, jobs) = job_queue();
    let serving = std::thread::spawn(move || driver.serve(jobs));

    // This is more than there are buffers.
    let mut published = 0;
    while published < 12 {
        if let Event::Published(_) = events.recv_timeout(PATIENCE).unwrap() {
            published += 1;
        }
    }
    let health = handle.run("reading the health", |driver| Ok(driver.health().clone())).unwrap();
    assert!(health.captures >= 12 && health.failed_captures == 0, "{health:?}");

    handle.stop();
    serving.join().unwrap();
    let error = handle.run("a late capture", |driver| driver.capture(&[])).unwrap_err();
    assert!(matches!(*error, DriverError::Stopped));
}
