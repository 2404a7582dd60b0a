//! Writes the patterns as images: to look at, or to load into a projector's flash.

use std::ffi::OsString;
use std::fs::DirEntry;
use std::io;
use std::path::{Path, PathBuf};

use image::codecs::{bmp::BmpEncoder, png::PngEncoder};
use image::{GrayImage, Luma, Rgb, RgbImage};

use super::config::check_gamma;
use super::dlp::{DLPC350_MIRRORS, dlpc350_position};
use super::{DLPC350_SIZE, Packing, ResponseCurve, StripeImage};
use crate::file::{FileError, Problem, whole_file};
use crate::pattern::PatternSet;

#[derive(Debug, thiserror::Error)]
#[error("holds {0:?}, which is no earlier pattern; name a new folder")]
struct NotPatterns(OsString);

/// Each frame, for a display of the given gamma (1 for a linear one).
pub fn pattern_images(patterns: &PatternSet, gamma: f64) -> Result<impl Iterator<Item = GrayImage>, Problem> {
    check_gamma(gamma).map_err(|rule| Problem::value("gamma", gamma, rule))?;
    let (size, response) = (patterns.projector(), ResponseCurve::of_gamma(gamma));
    Ok(patterns.frames().map(move |(group, step)| {
        let stripes = StripeImage::of_frame(size, group, step).levels(&response, 1.0);
        GrayImage::from_fn(size.width, size.height, |x, y| Luma([stripes.at(x, y)]))
    }))
}

/// Writes those as PNG files, `frame_000.png` onwards. Returns the files in order.
pub fn write_pattern_images(
    folder: &Path,
    patterns: &PatternSet,
    gamma: f64,
) -> Result<Vec<PathBuf>, FileError> {
    let images = pattern_images(patterns, gamma).map_err(|problem| problem.at(folder))?;
    let earlier = prepare(folder)?;
    let write = |(number, image): (usize, GrayImage)| {
        let path = folder.join(format!("frame_{number:03}.png"));
        whole_file::write(&path, |out| {
            image.write_with_encoder(PngEncoder::new(out)).map_err(io::Error::other)
        })?;
        Ok(path)
    };
    let paths = images.enumerate().map(write).collect::<Result<_, _>>()?;
    remove_leftovers(earlier, paths)
}

/// Writes the 24-bit images that a DLPC350 must hold in flash to show `patterns`, `dlpc350_00.bmp`
/// onwards. Returns the files in the order in which TI's loader must store them.
pub fn write_dlpc350_images(folder: &Path, patterns: &PatternSet) -> Result<Vec<PathBuf>, FileError> {
    if patterns.projector() != DLPC350_SIZE {
        let rule = format!("patterns for a DLPC350 must be {DLPC350_SIZE}");
        return Err(Problem::value("projector", format_args!("{}", patterns.projector()), rule).at(folder));
    }
    let earlier = prepare(folder)?;
    let write = |(number, planes): (usize, &StripeImage<u32>)| {
        let image = RgbImage::from_fn(DLPC350_MIRRORS.width, DLPC350_MIRRORS.height, |column, row| {
            let (x, y) = dlpc350_position(column, row);
            let [green, red, blue, _] = planes.at(x, y).to_le_bytes();
            Rgb([red, green, blue])
        });
        let path = folder.join(format!("dlpc350_{number:02}.bmp"));
        whole_file::write(&path, |mut out| {
            image.write_with_encoder(BmpEncoder::new(&mut out)).map_err(io::Error::other)
        })?;
        Ok(path)
    };
    let paths = Packing::of(patterns).images.iter().enumerate().map(write).collect::<Result<_, _>>()?;
    remove_leftovers(earlier, paths)
}

/// Makes the folder, and returns the earlier patterns in it. Anything else in it is refused, hidden files apart.
fn prepare(folder: &Path) -> Result<Vec<PathBuf>, FileError> {
    let entries = std::fs::create_dir_all(folder).and_then(|()| folder.read_dir()?.collect());
    let entries: Vec<DirEntry> = entries.map_err(|error| Problem::Write(error).at(folder))?;
    let mut earlier = Vec::new();
    for entry in entries.iter().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b".")) {
        if !is_pattern_image(entry) {
            return Err(Problem::content(NotPatterns(entry.file_name())).at(folder));
        }
        earlier.push(entry.path());
    }
    Ok(earlier)
}

fn is_pattern_image(entry: &DirEntry) -> bool {
    let is_named =
        |pattern| glob::Pattern::new(pattern).is_ok_and(|glob| glob.matches_path(entry.file_name().as_ref()));
    // A camera's frames may have the same names, but never perfect stripes.
    let has_stripes = |image: GrayImage| {
        image.enumerate_pixels().all(|(x, _, level)| *level == image[(x, 0)])
            || image.enumerate_pixels().all(|(_, y, level)| *level == image[(0, y)])
    };
    entry.file_type().is_ok_and(|kind| kind.is_file())
        && (is_named("dlpc350_[0-9][0-9].bmp")
            || is_named("frame_[0-9][0-9][0-9].png")
                && image::open(entry.path()).is_ok_and(|image| has_stripes(image.into_luma8())))
}

/// The end of a longer, earlier set would pass for a part of this one.
fn remove_leftovers(earlier: Vec<PathBuf>, written: Vec<PathBuf>) -> Result<Vec<PathBuf>, FileError> {
    for path in earlier.iter().filter(|path| !written.contains(path)) {
        std::fs::remove_file(path).map_err(|error| Problem::Write(error).at(path))?;
    }
    Ok(written)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geometry::{Axis, Size};
    use crate::pattern::{Gray, Group, Phase};

    fn patterns(size: Size) -> PatternSet {
        let groups = vec![
            Group::White {},
            Group::Gray(Gray::new(Axis::Columns, 7, 15.0)),
            Group::Phase(Phase::new(Axis::Columns, 32.0, 4)),
        ];
        PatternSet::new(size, groups).unwrap()
    }

    #[test]
    fn images_are_corrected_for_gamma() {
        let folder = tempfile::tempdir().unwrap();
        let files =
            write_pattern_images(&folder.path().join("new"), &patterns(Size::new(64, 3)), 2.0).unwrap();
        assert_eq!(files.len(), 12);
        let fringes = image::open(&files[8]).unwrap().into_luma8();
        assert_eq!(fringes.dimensions(), (64, 3));
        assert_eq!([0, 8, 16].map(|x| fringes[(x, 2)][0]), [255, 180, 0]);
    }

    #[test]
    fn flash_images_run_green_red_blue_on_the_diamond_grid() {
        let folder = tempfile::tempdir().unwrap();
        let files = write_dlpc350_images(folder.path(), &patterns(DLPC350_SIZE)).unwrap();
        let images: Vec<_> = files.iter().map(|file| image::open(file).unwrap().into_rgb8()).collect();
        assert_eq!((images.len(), images[0].dimensions()), (2, (912, 1140)));
        // White in plane 0; the finest Gray bit, in plane 7, turns on between coordinates 14 and 15.
        assert_eq!([0, 1, 2].map(|row| images[0][(7, row)][1]), [0x01, 0x81, 0x01]);
        // Column 2 is coordinate 4, an eighth of a period.
        assert_eq!(images[0][(2, 0)].0, [218, 0x01, 37]);
        assert_eq!(images[1][(2, 0)].0, [218, 37, 0]);
    }

    #[test]
    fn earlier_patterns_are_replaced_and_a_camera_s_frames_are_not() {
        let folder = tempfile::tempdir().unwrap();
        let write = || write_pattern_images(folder.path(), &patterns(Size::new(64, 3)), 1.0);
        let first = write().unwrap().remove(0);
        std::fs::copy(&first, folder.path().join("frame_012.png")).unwrap();
        assert_eq!((write().unwrap().len(), folder.path().read_dir().unwrap().count()), (12, 12));

        let photograph = GrayImage::from_fn(64, 3, |x, y| Luma([(x * y) as u8]));
        photograph.save(&first).unwrap();
        assert!(write().unwrap_err().to_string().contains("\"frame_000.png\", which is no earlier pattern"));
        assert_eq!(image::open(first).unwrap().into_luma8(), photograph);
    }

    #[test]
    fn other_sizes_and_impossible_gammas_are_refused() {
        let folder = tempfile::tempdir().unwrap();
        let patterns = patterns(Size::new(912, 1140));
        let error = write_dlpc350_images(folder.path(), &patterns).unwrap_err();
        assert!(error.to_string().contains("is 912x1140; patterns for a DLPC350 must be 1824x1140"));
        assert!(
            write_pattern_images(folder.path(), &patterns, 0.0).unwrap_err().to_string().contains("`gamma`")
        );
    }
}
