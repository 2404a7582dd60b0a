use std::time::{Duration, Instant};

use super::expand::uploads;
use super::fake::{Fake, outline, payloads};
use super::{fringes, load_and_prepare, timing_us};
use crate::geometry::{Axis, Size};
use crate::pattern::{Gray, Group, PatternSet, Phase};
use crate::projector::dlp::Dlpc900;
use crate::projector::{LedColour, NamedPatterns, Projector, ProjectorConfig, ProjectorError};

pub fn open(mirror_model: u8) -> (Fake, Dlpc900) {
    let fake = Fake::answering(0x0206, mirror_model);
    fake.state().answers.insert(0x1a0a, vec![0x11]);
    let projector = Dlpc900::open(fake.link(), None, LedColour::Green).unwrap();
    fake.writes();
    (fake, projector)
}

#[test]
fn it_is_dark_once_opened_and_once_dropped() {
    let fake = Fake::answering(0x0206, 1);
    let projector = Dlpc900::open(fake.link(), None, LedColour::Green).unwrap();
    let opening = [
        (0x1a07, 0),
        (0x1a24, 0),
        (0x1a1b, 3),
        (0x1008, 0),
        (0x1009, 0),
        (0x0609, 1),
        (0x0609, 0),
        (0x1a1d, 0),
    ];
    assert_eq!(
        fake.writes().iter().map(|(command, payload)| (*command, payload[0])).collect::<Vec<_>>(),
        opening
    );
    drop(projector);
    assert_eq!(fake.writes(), [(0x1a07, vec![0]), (0x1a24, vec![0]), (0x0201, vec![1]), (0x1a07, vec![0])]);
}

#[test]
fn its_mirrors_are_exercised_after_a_minute_and_for_three_seconds_at_least() {
    let (fake, mut projector) = open(1);
    let timing = timing_us(5000, 6000);
    load_and_prepare(&mut projector, &fringes(Size::new(1920, 1080), 3), timing).unwrap();
    fake.writes();
    let start = Instant::now();
    for (seconds, idles) in [(50, 0), (61, 1), (99, 0)] {
        projector.rest(start + Duration::from_secs(seconds)).unwrap();
        assert_eq!(payloads(&fake.writes(), 0x0201).len(), idles);
    }
    projector.prepare(timing, 1.0).unwrap();
    assert!(start.elapsed() >= Duration::from_secs(3));
    assert_eq!(fake.writes()[0], (0x0201, vec![0]));
    projector.show(0).unwrap();
    projector.rest(start + Duration::from_secs(999)).unwrap();
    assert!(payloads(&fake.writes(), 0x0201).is_empty(), "a sequence runs");
}

#[test]
fn it_is_woken_from_standby_first() {
    let fake = Fake::answering(0x0206, 1);
    fake.state().answers.insert(0x0200, vec![1]);
    Dlpc900::open(fake.link(), None, LedColour::Green).unwrap();
    assert_eq!(fake.writes()[0], (0x0200, vec![0]));
}

#[test]
fn the_table_and_small_images_show_the_patterns_on_one_controller_or_two() {
    for (model, begins) in [(1, &[0x1a2a][..]), (2, &[0x1a2a, 0x1a2c])] {
        let (fake, mut projector) = open(model);
        let size = projector.size();
        let mut groups = NamedPatterns::Precise
            .groups(&ProjectorConfig::Dlpc900 { usb_port: None, leds: None, colour: None }, size);
        groups.extend([
            Group::Gray(Gray::new(Axis::Rows, 7, 14.0)),
            Group::Phase(Phase::new(Axis::Rows, 28.0, 3)),
        ]);
        let patterns = PatternSet::new(size, groups).unwrap();
        load_and_prepare(&mut projector, &patterns, timing_us(5000, 9000)).unwrap();

        let writes = fake.writes();
        assert!(writes.iter().map(|(_, payload)| payload.len()).sum::<usize>() < 50_000 * begins.len());
        let shares: Vec<_> = begins.iter().map(|&begin| uploads(&writes, begin)).collect();
        assert_eq!(shares[0].iter().map(|(index, _)| *index).collect::<Vec<_>>(), [4, 3, 2, 1, 0]);
        let share_px = size.width / begins.len() as u32;
        let entries = payloads(&writes, 0x1a34);
        assert_eq!(entries.len(), patterns.frame_count());
        for (entry, (group, step)) in entries.iter().zip(patterns.frames()) {
            let full_scale = (2u32 << (entry[5] >> 1 & 7)) - 1;
            for (x, y) in (0..size.width).map(|x| (x, x * 7 % size.height)) {
                let (_, image) = &shares[(x / share_px) as usize][4 - usize::from(entry[10])];
                let level = image.planes_at(x % share_px, y) >> (entry[11] >> 3) & full_scale;
                let wanted =
                    group.brightness(step, if group.axis() == Some(Axis::Rows) { y } else { x }.into(), size);
                assert!(
                    (f64::from(level) / f64::from(full_scale) - wanted).abs() < 0.002,
                    "{group:?} {step} {x}"
                );
            }
        }
    }
}

#[test]
fn only_what_changed_is_sent_again() {
    let (fake, mut projector) = open(1);
    let size = projector.size();
    projector.load(&fringes(size, 3)).unwrap();
    let mut prepare = |wanted| (projector.prepare(wanted, 1.0).unwrap(), outline(&fake.writes()));
    let upload = vec![0x1a07, 0x1a24, 0x1a34, 0x1a31, 0x1a2a, 0x1a2b, 0x1a31];
    assert_eq!(prepare(timing_us(1, 1)), (timing_us(4065, 4170), upload));
    assert_eq!(prepare(timing_us(1, 1)).1, [0u16; 0]);
    assert_eq!(
        prepare(timing_us(6000, 20_000)),
        (timing_us(6000, 20_000), vec![0x1a07, 0x1a24, 0x1a34, 0x1a31])
    );
    load_and_prepare(&mut projector, &fringes(size, 4), timing_us(6000, 20_000)).unwrap();
    assert!(outline(&fake.writes()).contains(&0x1a2b));
    assert_eq!(projector.show(0).unwrap(), 4);
    assert_eq!(
        fake.writes(),
        [(0x1a07, vec![0]), (0x1a24, vec![0]), (0x1a07, vec![0x0a]), (0x1a24, vec![2])]
    );
    assert!(matches!(projector.show(1), Err(ProjectorError::NotPrepared { .. })));
}

#[test]
fn a_failed_upload_is_explained_never_shown_and_repeated() {
    let (fake, mut projector) = open(1);
    let (patterns, timing) = (fringes(projector.size(), 3), timing_us(5000, 6000));
    fake.state().refusals.insert(0x1a2b, 9);
    let error = load_and_prepare(&mut projector, &patterns, timing).unwrap_err();
    assert_eq!(
        error.to_string(),
        "the test projector refused command 1A2B: the image's compression is invalid"
    );
    assert!(!error.is_disconnection());
    assert!(matches!(projector.show(0), Err(ProjectorError::NotPrepared { .. })));
    fake.state().refusals.clear();
    fake.writes();
    projector.prepare(timing, 1.0).unwrap();
    assert_eq!(uploads(&fake.writes(), 0x1a2a).len(), 1);
}

#[test]
fn what_it_cannot_show_is_refused_before_anything_is_sent() {
    use ProjectorError::*;
    let (fake, mut projector) = open(1);
    let size = projector.size();
    let mut error = |size, steps, us| {
        load_and_prepare(&mut projector, &fringes(size, steps), timing_us(us, us)).unwrap_err()
    };
    assert!(matches!(error(size, 55, 5000), TooMany { needed: 19, limit: 18, .. }));
    assert!(matches!(error(size, 3, 17_000_000), TooSlow { .. }));
    assert!(matches!(error(Size::new(1280, 800), 3, 5000), OtherSize { .. }));
    assert!(fake.writes().is_empty());
    assert!(matches!(
        Dlpc900::open(Fake::answering(0x0206, 4).link(), None, LedColour::Green),
        Err(Unsupported { .. })
    ));
    assert!(
        matches!(Dlpc900::open(Fake::answering(0x0206, 2).link(), None, LedColour::Green), Err(Fault { .. })),
        "one of two controllers is not ready"
    );
}

#[test]
fn a_sequencer_fault_and_an_unplug_fail_the_call() {
    let (fake, mut projector) = open(1);
    load_and_prepare(&mut projector, &fringes(Size::new(1920, 1080), 3), timing_us(5000, 6000)).unwrap();
    for status in [0x41, 0x81] {
        projector.prepare(timing_us(5000, 6000), 1.0).unwrap();
        fake.state().answers.insert(0x1a0a, vec![status]);
        assert!(matches!(projector.show(0), Err(ProjectorError::Fault { .. })));
    }
    assert!(projector.is_connected());
    fake.state().is_unplugged = true;
    assert!(projector.dark().unwrap_err().is_disconnection());
    assert!(!projector.is_connected());
}
