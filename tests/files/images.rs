//! Frames in the kinds of TIFF that cameras and editors write, and frames that are stored turned.

use std::path::Path;
use std::process::Command;

use image::metadata::Orientation;
use image::{DynamicImage, GrayImage, ImageEncoder};
use slcam_core::frames::{Frames, Recording};

use crate::common::{Saved, run};

const BITS_PER_SAMPLE: u16 = 258;
const COMPRESSION: u16 = 259;
const PHOTOMETRIC: u16 = 262;
const ORIENTATION: u16 = 274;
const COLOUR_MAP: u16 = 320;
const SAMPLE_FORMAT: u16 = 339;

/// An uncompressed TIFF of one strip. `tags` add to those of 8-bit grey, or replace them.
pub fn write_tiff(path: &Path, image: &GrayImage, sample_of: impl Fn(u8) -> u16, tags: &[(u16, &[u16])]) {
    let [width, height] = [image.width(), image.height()].map(|side| [side as u16]);
    let usual: [(u16, &[u16]); 6] = [
        (256, &width),
        (257, &height),
        (BITS_PER_SAMPLE, &[8]),
        (COMPRESSION, &[1]),
        (PHOTOMETRIC, &[1]),
        (273, &[8]),
    ];
    let mut tags: std::collections::BTreeMap<_, _> = usual.iter().chain(tags).copied().collect();

    let mut file = b"MM\0*\0\0\0\0".to_vec();
    for row in image.rows() {
        let bits_of =
            |sample: u16| (0..tags[&BITS_PER_SAMPLE][0]).rev().map(move |bit| (sample >> bit & 1) as u8);
        let bits: Vec<_> = row.flat_map(|pixel| bits_of(sample_of(pixel[0]))).collect();
        file.extend(
            bits.chunks(8)
                .map(|byte| byte.iter().zip((0..8).rev()).map(|(bit, place)| bit << place).sum::<u8>()),
        );
    }
    let strip_bytes = [file.len() as u16 - 8];
    tags.insert(279, &strip_bytes);
    file.resize(file.len().next_multiple_of(2), 0);
    let mut directory = (tags.len() as u16).to_be_bytes().to_vec();
    for (tag, values) in tags {
        let mut bytes: Vec<_> = values.iter().flat_map(|value| value.to_be_bytes()).collect();
        if bytes.len() > 4 {
            let offset = file.len() as u32;
            file.append(&mut bytes);
            bytes.extend(offset.to_be_bytes());
        }
        bytes.resize(4, 0);
        directory
            .extend([&tag.to_be_bytes()[..], &[0, 3], &(values.len() as u32).to_be_bytes(), &bytes].concat());
    }
    let offset = (file.len() as u32).to_be_bytes();
    file[4..8].copy_from_slice(&offset);
    std::fs::write(path, [file, directory, vec![0; 4]].concat()).unwrap();
}

/// A recording whose frames `save` has written again, given each one's path without an extension.
fn resaved(save: impl Fn(&Path, GrayImage)) -> Saved {
    let saved = Saved::small();
    saved.edit("recording.yaml", "*.png", "*");
    for path in (0..saved.frames).map(|number| saved.frame(number)) {
        let image = image::open(&path).unwrap().into_luma8();
        std::fs::remove_file(&path).unwrap();
        save(&path.with_extension(""), image);
    }
    saved
}

/// With these tags, and then rewritten by libtiff with these options.
fn as_tiff(sample_of: impl Fn(u8) -> u16, tags: &[(u16, &[u16])], tiffcp_options: &str) -> Saved {
    resaved(|path, image| {
        write_tiff(&path.with_extension("plain"), &image, &sample_of, tags);
        let mut tiffcp = Command::new("tiffcp");
        tiffcp
            .args(tiffcp_options.split_whitespace())
            .args(["plain", "tif"].map(|ending| path.with_extension(ending)));
        run(&mut tiffcp).expect(0, &[]);
    })
}

/// The bit depth, and every sample of the patterns.
fn samples(saved: &Saved) -> (u32, Vec<u16>) {
    let Recording { rig_info, mut frames, .. } = Recording::read(&saved.folder).unwrap();
    let layout = rig_info.layout;
    let frames = Frames::new(layout, &mut frames);
    let places =
        (0..layout.frames).flat_map(|plane| (0..layout.size.pixels()).map(move |pixel| (plane, pixel)));
    (layout.bit_depth, places.map(|(plane, pixel)| frames.sample(plane, pixel)).collect())
}

#[test]
fn every_layout_and_lossless_compression_of_tiff() {
    let clean = samples(&Saved::small());
    for options in ["-L", "-8", "-c lzw -t -w 16 -l 16", "-c zip:2 -r 7", "-c packbits", "-c zstd", "-c lzma"]
    {
        assert!(samples(&as_tiff(u16::from, &[], options)) == clean, "{options}");
    }
    let inverted = |level| 255 - u16::from(level);
    assert!(samples(&as_tiff(inverted, &[(PHOTOMETRIC, &[0])], "")) == clean);
    let palette: Vec<u16> = (0..3).flat_map(|_| (0..=255).rev().map(|level| 257 * level)).collect();
    assert!(samples(&as_tiff(inverted, &[(PHOTOMETRIC, &[3]), (COLOUR_MAP, &palette)], "-c lzw")) == clean);
}

#[test]
fn a_tiff_s_own_bit_depth_is_taken() {
    let (_, clean) = samples(&Saved::small());
    for bits in [10, 12, 14, 16] {
        let widen = |level: u16| level << (bits - 8) | 1;
        let saved = as_tiff(|level| widen(level.into()), &[(BITS_PER_SAMPLE, &[bits])], "-c lzw");
        assert!(samples(&saved) == (bits.into(), clean.iter().copied().map(widen).collect()), "{bits}");
    }
}

#[test]
fn a_valid_file_that_cannot_be_read_is_refused_by_its_feature() {
    let saved = Saved::small();
    let image = image::open(saved.frame(4)).unwrap().into_luma8();
    for (tag, value, words) in [
        (SAMPLE_FORMAT, 3, "floating-point samples"),
        (SAMPLE_FORMAT, 2, "signed samples"),
        (COMPRESSION, 50_001, "compression method 50001"),
    ] {
        let bits = if tag == SAMPLE_FORMAT { 16 } else { 8 };
        write_tiff(&saved.frame(4), &image, u16::from, &[(tag, &[value]), (BITS_PER_SAMPLE, &[bits])]);
        run(&mut saved.decode()).expect(2, &["frame_4.png: uses a feature", words]);
    }
}

#[test]
fn an_orientation_tag_is_applied_or_ignored_only_as_the_recording_says() {
    let with_key = |saved: Saved, word: &str| {
        run(&mut saved.decode()).expect(2, &["Orientation tag", "`orientation_tag: apply`"]);
        saved.edit("recording.yaml", "format: 1", &format!("format: 1\norientation_tag: {word}"));
        samples(&saved)
    };
    let clean = samples(&Saved::small());
    assert!(with_key(as_tiff(u16::from, &[(ORIENTATION, &[3])], ""), "ignore") == clean);
    let turned = resaved(|path, image| {
        let stored = image::imageops::rotate270(&image);
        write_tiff(&path.with_extension("tif"), &stored, u16::from, &[(ORIENTATION, &[6])]);
    });
    assert!(with_key(turned, "apply") == clean);

    let upside_down = resaved(|path, image| {
        let file = std::fs::File::create(path.with_extension("jpg")).unwrap();
        let mut encoder = image::codecs::jpeg::JpegEncoder::new_with_quality(file, 100);
        encoder
            .set_exif_metadata(b"MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0\x03\0\0\0\0\0\0".into())
            .unwrap();
        let mut stored = DynamicImage::from(image);
        stored.apply_orientation(Orientation::Rotate180);
        stored.write_with_encoder(encoder).unwrap();
    });
    let (_, upright) = with_key(upside_down, "apply");
    assert!(upright.iter().zip(&clean.1).all(|(found, stored)| found.abs_diff(*stored) < 8));
}
