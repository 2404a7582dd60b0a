//! The same recording, as people save and type it, gives the same cloud.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use image::DynamicImage;
use slcam_core::frames::Recording;

use crate::common::{Saved, differences, read_pcd, run};

/// Replaces every frame with a converted one of another extension.
pub fn resave(saved: &Saved, extension: &str, convert: impl Fn(DynamicImage) -> DynamicImage) {
    for path in (0..saved.frames).map(|number| saved.frame(number)) {
        let image = convert(image::open(&path).unwrap());
        std::fs::remove_file(&path).unwrap();
        image.save(path.with_extension(extension)).unwrap();
    }
    saved.edit("recording.yaml", "*.png", &format!("*.{}", extension.to_lowercase()));
}

/// 8-bit samples times `factor`, in 16 bits.
pub fn scaled(image: &DynamicImage, factor: u16) -> DynamicImage {
    let grey = image.to_luma8();
    image::ImageBuffer::from_fn(grey.width(), grey.height(), |x, y| {
        image::Luma([u16::from(grey[(x, y)][0]) * factor])
    })
    .into()
}

#[track_caller]
fn same_cloud(vary: impl FnOnce(&Saved)) {
    let saved = Saved::small();
    let clean = saved.cloud();
    assert!(clean.iter().filter(|point| point.is_valid()).count() > clean.len() / 2);
    vary(&saved);
    assert_eq!(differences(&clean, &saved.cloud(), 1e-6), 0);
}

#[test]
fn every_lossless_format() {
    for extension in ["BMP", "pgm"] {
        same_cloud(|saved| resave(saved, extension, |image| image));
    }
}

#[test]
fn grey_saved_as_colour_or_with_more_bits() {
    same_cloud(|saved| resave(saved, "png", |image| image.to_rgba8().into()));
    same_cloud(|saved| resave(saved, "png", |image| image.to_rgb16().into()));
    same_cloud(|saved| resave(saved, "png", |image| scaled(&image, 256)));
    same_cloud(|saved| {
        resave(saved, "png", |image| scaled(&image, 16));
        saved.edit("recording.yaml", "format: 1", "format: 1\nbit_depth: 12");
    });
}

#[test]
fn text_from_windows_and_litter_beside_the_frames() {
    same_cloud(|saved| {
        for path in ["recording.yaml", "calibration.yaml"].map(|name| saved.path(name)) {
            let text = std::fs::read_to_string(&path).unwrap();
            std::fs::write(&path, format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap();
        }
        saved.edit("recording.yaml", "frame_*.png", "*.png");
        std::fs::write(saved.path("._frame_0.png"), "metadata").unwrap();
    });
}

#[test]
fn a_palette_whose_indices_are_not_the_levels() {
    same_cloud(|saved| {
        for path in (0..saved.frames).map(|number| saved.frame(number)) {
            let grey = image::open(&path).unwrap().into_luma8();
            let mut file =
                png::Encoder::new(std::fs::File::create(path).unwrap(), grey.width(), grey.height());
            file.set_color(png::ColorType::Indexed);
            file.set_palette((0..=255).rev().flat_map(|level| [level; 3]).collect::<Vec<u8>>());
            let indices: Vec<_> = grey.iter().map(|level| 255 - level).collect();
            file.write_header().unwrap().write_image_data(&indices).unwrap();
        }
    });
}

#[test]
fn names_in_another_case_and_folders_in_another_encoding() {
    let saved = Saved::small();
    let clean = Recording::read(&saved.folder).unwrap().frames;
    saved.edit("recording.yaml", "frame_*", "./shots/frame_*");
    let text = format!("\u{feff}{}", std::fs::read_to_string(saved.path("recording.yaml")).unwrap());

    let folder = saved.folder.with_file_name(OsStr::from_bytes(b"caf\xe9 [*]"));
    std::fs::create_dir_all(folder.join("Shots/frame_99.png")).unwrap();
    for number in 0..saved.frames {
        std::fs::copy(saved.frame(number), folder.join(format!("Shots/Frame_{number}.PNG"))).unwrap();
    }
    std::fs::copy(saved.path("calibration.yaml"), folder.join("calibration.YAML")).unwrap();
    let utf_16: Vec<_> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    std::fs::write(folder.join("Recording.YML"), utf_16).unwrap();
    assert!(Recording::read(&folder).unwrap().frames == clean);
}

#[test]
fn matrices_as_rows() {
    same_cloud(|saved| {
        let text = std::fs::read_to_string(saved.path("calibration.yaml")).unwrap();
        for line in text.lines().filter(|line| line.contains("matrix") || line.contains("rotation")) {
            let (key, numbers) = line.trim_end_matches(']').split_once('[').unwrap();
            let numbers: Vec<_> = numbers.split(',').collect();
            let rows: String = numbers.chunks(3).map(|row| format!("\n    - [{}]", row.join(","))).collect();
            saved.edit("calibration.yaml", line, &format!("{key}{rows}"));
        }
    });
}

#[test]
fn frames_as_a_list() {
    same_cloud(|saved| {
        let names: Vec<_> = (0..saved.frames).map(|number| format!("frame_{number}.PNG")).collect();
        saved.edit("recording.yaml", "\"frame_*.png\"", &format!("[{}]", names.join(", ")));
    });
}

#[test]
fn an_unquoted_serial_stays_text() {
    for serial in ["00050673", "2229E512", "0x1F", "1.50", "true"] {
        let saved = Saved::small();
        saved.edit("recording.yaml", "00050673", serial);
        assert_eq!(Recording::read(&saved.folder).unwrap().rig_info.serial_number, serial);
    }
}

#[test]
fn colour_frames_colour_the_points_and_one_clipped_channel_counts() {
    let saved = Saved::small();
    let raw_cloud = || {
        run(saved.decode().arg("--raw")).expect(0, &[]);
        read_pcd(&saved.path("cloud.pcd"))
    };
    let grey = raw_cloud();
    resave(&saved, "png", |image| {
        let mut image = image.to_rgb8();
        image.pixels_mut().for_each(|pixel| pixel.0 = [pixel[0].saturating_mul(2), pixel[1], pixel[2] / 2]);
        image.into()
    });
    for (grey, coloured) in grey.iter().zip(raw_cloud()) {
        let level = grey.bgra[0];
        assert_eq!(coloured.bgra, [level / 2, level, level.saturating_mul(2), 255]);
        // Where red clips in the fringes, only the other steps may count.
        let error_m = (coloured.position_m[2] - grey.position_m[2]).abs();
        assert!(error_m.is_nan() || error_m < 0.002, "{error_m} at {level}");
        assert!(!(40..110).contains(&level) || coloured.is_valid() == grey.is_valid());
    }
}
