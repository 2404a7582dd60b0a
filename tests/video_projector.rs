//! The video projector on a private Xvfb, whose screen is read back.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use slcam_core::geometry::{Axis, Size};
use slcam_core::pattern::{Group, PatternSet, Phase};
use slcam_core::projector::{NamedPatterns, Projector, ProjectorConfig, ProjectorError, Timing};
use x11rb::connection::Connection;
use x11rb::protocol::randr::ConnectionExt as _;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

const SIZE: Size = Size::new(320, 200);
const TIMING: Timing = Timing { exposure: Duration::from_millis(30), period: Duration::from_millis(1) };

/// A server with a white desktop.
struct Xvfb {
    process: Child,
    display: String,
}

impl Xvfb {
    fn start(depth: u32) -> Self {
        let mut process = Command::new("Xvfb")
            .args(["-displayfd", "1", "-nolisten", "tcp", "-noreset", "-wr", "-screen", "0"])
            .arg(format!("{SIZE}x{depth}"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Xvfb must be installed");
        let number = BufReader::new(process.stdout.take().unwrap()).lines().next();
        Self { process, display: format!(":{}", number.expect("Xvfb did not start").unwrap()) }
    }

    fn config(&self, output: Option<&str>, settle_ms: f64) -> ProjectorConfig {
        let (display, output) = (Some(self.display.clone()), output.map(str::to_owned));
        ProjectorConfig::Video { display, output, settle_ms, gamma: 2.2 }
    }

    /// The screen's levels, which must be grey.
    fn levels(&self) -> Vec<u8> {
        let (connection, number) = x11rb::connect(Some(&self.display)).unwrap();
        let root = connection.setup().roots[number].root;
        let request = connection.get_image(
            ImageFormat::Z_PIXMAP,
            root,
            0,
            0,
            SIZE.width as u16,
            SIZE.height as u16,
            !0,
        );
        let bytes = request.unwrap().reply().unwrap().data;
        assert_eq!(bytes.len(), 4 * SIZE.pixels());
        assert!(bytes.chunks(4).all(|pixel| pixel[0] == pixel[1] && pixel[1] == pixel[2]));
        bytes.into_iter().step_by(4).collect()
    }

    fn is_all(&self, level: u8) -> bool {
        self.levels().iter().all(|&shown| shown == level)
    }
}

impl Drop for Xvfb {
    fn drop(&mut self) {
        // Unlike `Child::kill`, this lets it remove its socket.
        let _ = Command::new("sh").arg("-c").arg(format!("kill {}", self.process.id())).status();
        let _ = self.process.wait();
    }
}

fn default_groups() -> Vec<Group> {
    NamedPatterns::Precise
        .groups(&ProjectorConfig::Video { display: None, output: None, settle_ms: 0.0, gamma: 2.2 }, SIZE)
}

fn prepare_defaults(projector: &mut dyn Projector) -> Timing {
    projector.load(&PatternSet::new(SIZE, default_groups()).unwrap()).unwrap();
    projector.prepare(TIMING, 1.0).unwrap()
}

#[test]
fn every_frame_gives_the_light_that_its_pattern_asks_for() {
    let server = Xvfb::start(24);
    let config = server.config(None, 0.0);
    let mut projector = config.open().unwrap();
    assert_eq!(projector.size(), SIZE);
    let mut groups = default_groups();
    groups.push(Group::Phase(Phase::new(Axis::Rows, 200.0, 3)));
    let patterns = PatternSet::new(SIZE, groups).unwrap();
    projector.load(&patterns).unwrap();
    for ((frame, (group, step)), brightness) in
        patterns.frames().enumerate().zip([1.0, 0.3, 1.0, 0.0, 0.6].into_iter().cycle())
    {
        projector.prepare(TIMING, brightness).unwrap();
        assert_eq!(projector.show(frame).unwrap(), 1);
        for (pixel, level) in (0u32..).zip(server.levels()) {
            let at_px =
                if group.axis() == Some(Axis::Rows) { pixel / SIZE.width } else { pixel % SIZE.width };
            let light = (f64::from(level) / 255.0).powf(2.2);
            assert!(
                (light - brightness * group.brightness(step, at_px.into(), SIZE)).abs() < 0.007,
                "frame {frame}, pixel {pixel}"
            );
        }
    }
    assert!(matches!(projector.show(patterns.frame_count()), Err(ProjectorError::NotPrepared { .. })));
}

#[test]
fn it_is_black_when_idle_and_waits_for_each_frame() {
    let server = Xvfb::start(24);
    assert!(server.is_all(255));
    let mut projector = server.config(Some("screen"), 150.0).open().unwrap();
    assert!(server.is_all(0));
    let timing = prepare_defaults(projector.as_mut());
    assert_eq!((timing.exposure.as_micros(), timing.period.as_micros()), (33_333, 183_333));
    let started = Instant::now();
    projector.show(0).unwrap();
    assert!(started.elapsed() >= Duration::from_millis(150) && server.is_all(255));
    projector.dark().unwrap();
    assert!(started.elapsed() >= Duration::from_millis(300) && server.is_all(0));
}

#[test]
fn a_bent_gamma_ramp_is_straight_while_patterns_show_and_is_then_put_back() {
    let server = Xvfb::start(24);
    let (connection, number) = x11rb::connect(Some(&server.display)).unwrap();
    let root = connection.setup().roots[number].root;
    let crtc = connection.randr_get_screen_resources(root).unwrap().reply().unwrap().crtcs[0];
    let blue = || connection.randr_get_crtc_gamma(crtc).unwrap().reply().unwrap().blue;
    let mut projector = server.config(None, 0.0).open().unwrap();
    prepare_defaults(projector.as_mut());
    // Night light changes it by the hour.
    for slope in [200, 150] {
        let warm: Vec<u16> = (0..256).map(|level| level * slope).collect();
        connection.randr_set_crtc_gamma(crtc, &warm, &warm, &warm).unwrap().check().unwrap();
        projector.show(0).unwrap();
        assert_eq!(blue()[100], 100 * 257);
    }
    drop(projector);
    assert_eq!(blue()[100], 100 * 150);
}

#[test]
fn the_primary_output_is_taken_only_by_its_name() {
    let server = Xvfb::start(24);
    let (connection, number) = x11rb::connect(Some(&server.display)).unwrap();
    let root = connection.setup().roots[number].root;
    let output = connection.randr_get_screen_resources(root).unwrap().reply().unwrap().outputs[0];
    connection.randr_set_output_primary(root, output).unwrap().check().unwrap();
    let refusal = server.config(None, 0.0).open().err().unwrap().to_string();
    assert!(refusal.contains("set `output: screen`") && server.is_all(255), "{refusal}");
    assert!(server.config(Some("screen"), 0.0).open().is_ok());
}

#[test]
fn a_lost_server_is_a_disconnection() {
    let server = Xvfb::start(24);
    let mut projector = server.config(None, 0.0).open().unwrap();
    prepare_defaults(projector.as_mut());
    assert!(projector.is_connected());
    drop(server);
    assert!(projector.show(0).unwrap_err().is_disconnection());
    assert!(!projector.is_connected());
}

#[test]
fn what_does_not_fit_is_named() {
    let refusal = |config: ProjectorConfig| config.open().err().unwrap().to_string();
    let server = Xvfb::start(24);
    assert!(refusal(server.config(Some("HDMI-9"), 0.0)).contains("`output: HDMI-9` (there is: screen)"));
    let shallow = Xvfb::start(16);
    assert!(refusal(shallow.config(None, 0.0)).contains("24 bits"));

    let mut projector = server.config(None, 0.0).open().unwrap();
    let patterns = PatternSet::new(Size::new(300, 200), default_groups()).unwrap();
    let error = projector.load(&patterns).unwrap_err().to_string();
    assert!(error.contains("video output screen is 320x200, but the patterns are for 300x200"), "{error}");
}
