use super::fake::{Fake, payloads};
use super::{fringes, load_and_prepare, timing_us};
use crate::pattern::PatternSet;
use crate::projector::dlp::Dlpc350;
use crate::projector::{DLPC350_SIZE, LedColour, NamedPatterns, Projector, ProjectorConfig, ProjectorError};

/// One with eight images in flash.
pub fn open(first_image: u8) -> (Fake, Dlpc350) {
    let fake = Fake::answering(0x1a42, 8);
    let projector = Dlpc350::open(fake.link(), first_image, None, LedColour::Green).unwrap();
    assert_eq!(
        fake.writes(),
        [(0x1a07, 0), (0x1a24, 0), (0x1a1b, 1), (0x1008, 0), (0x1009, 0), (0x1a24, 0)]
            .map(|(command, byte)| (command, vec![byte]))
    );
    (fake, projector)
}

#[test]
fn the_default_patterns_fit_the_preloaded_images() {
    let (fake, mut projector) = open(0);
    let config = ProjectorConfig::Dlpc350 { usb_port: None, first_image: 0, leds: None, colour: None };
    let patterns =
        PatternSet::new(DLPC350_SIZE, NamedPatterns::Precise.groups(&config, DLPC350_SIZE)).unwrap();
    assert_eq!(load_and_prepare(&mut projector, &patterns, timing_us(1, 1)).unwrap(), timing_us(8333, 8564));
    let mailboxes = payloads(&fake.writes(), 0x1a34);
    assert_eq!(mailboxes[0][..6], [0, 0x21, 6, 4, 0x21, 2]);
    // The last binary frame; fringes in the first image's last byte; then the second image.
    assert_eq!(mailboxes[0][45..], [60, 0x21, 2, 8, 0x28, 2, 0, 0x28, 6, 4, 0x28, 2, 8, 0x28, 2]);
    assert_eq!(mailboxes[1], [1, 0]);

    projector.prepare(timing_us(1, 1), 1.0).unwrap();
    drop(projector);
    assert_eq!(fake.writes(), [(0x1a07, vec![0]), (0x1a24, vec![0])]);
}

#[test]
fn further_images_get_time_to_load_and_must_exist() {
    let (fake, mut projector) = open(5);
    let mut prepare =
        |steps| load_and_prepare(&mut projector, &fringes(DLPC350_SIZE, steps), timing_us(9000, 10_000));
    assert_eq!(prepare(9).unwrap(), timing_us(9000, 209_000));
    assert_eq!(payloads(&fake.writes(), 0x1a34)[1], [5, 6, 7]);
    assert!(matches!(prepare(10), Err(ProjectorError::MissingImages { first: 5, needed: 4, held: 8, .. })));
    assert!(matches!(prepare(129), Err(ProjectorError::TooMany { limit: 128, .. })));
}

#[test]
fn a_sequence_that_fails_validation_is_never_started() {
    let (fake, mut projector) = open(0);
    fake.state().fixed_answers.insert(0x1a1a, vec![0x0a]);
    let error =
        load_and_prepare(&mut projector, &fringes(DLPC350_SIZE, 3), timing_us(9000, 10_000)).unwrap_err();
    assert!(error.to_string().ends_with("a pattern number is out of range"));
    assert!(matches!(projector.show(0), Err(ProjectorError::NotPrepared { .. })));
}

#[test]
fn only_an_ignored_start_is_repeated() {
    let (fake, mut projector) = open(0);
    load_and_prepare(&mut projector, &fringes(DLPC350_SIZE, 3), timing_us(9000, 10_000_000)).unwrap();
    for (status, runs) in [(2, &[0, 2][..]), (0, &[0, 2, 2])] {
        fake.writes();
        fake.state().answers.insert(0x1a0c, vec![status]);
        assert_eq!(projector.show(0).unwrap(), 3);
        assert_eq!(payloads(&fake.writes(), 0x1a24).concat(), runs);
    }
}
