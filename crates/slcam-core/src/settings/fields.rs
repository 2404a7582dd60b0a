//! The description of every setting. The keys are those of Zivid's files.

use super::choices::{ColourMode, ColourSampling, Engine, PixelSampling, ReflectionMode, Resampling};
use super::describe::{Field, Fields, Key, describe, key};
use super::{Schema, Setting};

/// Stray light puts fringes of up to this many levels in 255 into shadows.
pub(crate) const STRAY_LEVELS: f64 = 5.0;
const MIN_MODULATION: &str = "Processing.Filters.Noise.Removal.MinModulation";
const CROP_IMAGES: &str = "RegionOfInterest.Box.CropImages";
/// The keys that format 1 lacks.
pub(super) const FORMAT_2_KEYS: [&str; 2] = [MIN_MODULATION, CROP_IMAGES];
const XYZ: &[&str] = &["x", "y", "z"];
const MIN_MAX: &[&str] = &["min", "max"];

fn millimetres(path: &'static str, elements: &'static [&'static str]) -> Key {
    key(path).list(elements).range(-1e9, 1e9)
}

fn balance() -> Key {
    key("Processing.Color.Balance").children(&["Red", "Green", "Blue"]).range(1.0, 8.0)
}

fn gamma() -> Key {
    key("Processing.Color.Gamma").range(Settings::MIN_GAMMA, 4.0)
}

describe! {
    /// How a 3D capture is taken, and how its frames are turned into a cloud.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Settings {
        /// More than one is HDR. With none, the rig's own are taken. A replay ignores them.
        pub acquisitions: Vec<Acquisition>,
        /// Whether a capture with the verdict `bad` gives its cloud all the same. No settings file holds this.
        pub accept_bad_captures: bool,
    }
    settings {
        /// How much colour is kept.
        colour_sampling: ColourSampling = ColourSampling::Rgb => key("Sampling.Color"),
        /// Merges blocks of pixels into one.
        pixel_sampling: PixelSampling = PixelSampling::All => key("Sampling.Pixel"),
        /// Changes the block of the pixel sampling. No cloud is ever finer than the sensor.
        resampling: Resampling = Resampling::Disabled
            => key("Processing.Resampling.Mode"),
        /// A factor for each of red, green and blue.
        colour_balance: [f64; 3] = [1.0; 3] => balance(),
        /// Colours are raised to this power: below 1 is brighter.
        colour_gamma: f64 = 1.0 => gamma(),
        /// How the colour image is made from the acquisitions. Automatic tone-maps if there are several.
        colour_mode: ColourMode = ColourMode::Automatic => key("Processing.Color.Experimental.Mode"),

        /// Drops pixels below the minimum signal-to-noise ratio, and those too noisy for reliable
        /// phase unwrapping.
        noise_removal: bool = true => key("Processing.Filters.Noise.Removal.Enabled"),
        /// The minimum signal-to-noise ratio.
        min_snr: f64 = 6.0 => key("Processing.Filters.Noise.Removal.Threshold").range(0.0, 1000.0),
        /// The least amplitude of the fringes, in levels of 255, also with noise removal off. Stray light puts up to
        /// 5 into shadows. For a quiet sensor with more bits, slcam lowers it.
        min_modulation: f64 = STRAY_LEVELS => key(MIN_MODULATION).range(0.0, 255.0),
        /// Smooths lightly, with a sigma of one pixel, if smoothing is off.
        noise_suppression: bool = false => key("Processing.Filters.Noise.Suppression.Enabled"),
        /// Repairs holes one pixel wide, if hole repair is off.
        noise_repair: bool = false => key("Processing.Filters.Noise.Repair.Enabled"),
        /// Drops points with fewer than three of their eight neighbours near them in depth.
        outlier_removal: bool = true => key("Processing.Filters.Outlier.Removal.Enabled"),
        /// What counts as near, in mm, beyond what a steep surface explains.
        outlier_distance_mm: f64 = 5.0
            => key("Processing.Filters.Outlier.Removal.Threshold").range(0.0, 1000.0),
        /// Drops pixels that were lit by way of a reflection.
        reflection_removal: bool = true => key("Processing.Filters.Reflection.Removal.Enabled"),
        /// How far the reflection filter looks: at a pixel and its neighbours, or across the image, which drops more.
        reflection_mode: ReflectionMode = ReflectionMode::Local
            => key("Processing.Filters.Reflection.Removal.Mode"),
        /// Drops pixels at an edge that continue the surface on neither side.
        edge_removal: bool = true
            => key("Processing.Filters.Experimental.ContrastDistortion.Removal.Enabled"),
        /// The residual allowed at an edge, in projector pixels beyond the noise.
        edge_tolerance_px: f64 = 0.5
            => key("Processing.Filters.Experimental.ContrastDistortion.Removal.Threshold").range(0.0, 10.0),
        /// Drops small clusters of points that touch nothing else.
        cluster_removal: bool = false => key("Processing.Filters.Cluster.Removal.Enabled"),
        /// Neighbouring pixels whose depths differ by no more than this many mm belong to one cluster.
        cluster_distance_mm: f64 = 5.0
            => key("Processing.Filters.Cluster.Removal.MaxNeighborDistance").range(0.0, 1000.0),
        /// The minimum area of a cluster as the camera sees it, in square mm.
        cluster_min_area_mm2: f64 = 100.0
            => key("Processing.Filters.Cluster.Removal.MinArea").range(0.0, 1e6),
        /// Fills small holes in continuous surfaces.
        hole_repair: bool = false
            => key("Processing.Filters.Hole.Repair.Enabled"),
        /// Holes up to 1 + 30 times this many pixels wide are filled.
        hole_size: f64 = 0.2
            => key("Processing.Filters.Hole.Repair.HoleSize")
                .range(0.0, 1.0),
        /// The higher, the flatter and more fully enclosed a hole must be.
        hole_strictness: i32 = 1
            => key("Processing.Filters.Hole.Repair.Strictness")
                .range(0.0, 4.0),
        /// Smooths surfaces, but not across edges.
        smoothing: bool = false => key("Processing.Filters.Smoothing.Gaussian.Enabled"),
        /// The standard deviation of the smoothing, in pixels.
        smoothing_sigma_px: f64 = 1.5 => key("Processing.Filters.Smoothing.Gaussian.Sigma").range(0.5, 5.0),

        /// Keeps only the points whose z lies in the depth range.
        depth_crop: bool = false => key("RegionOfInterest.Depth.Enabled"),
        /// The minimum and the maximum z, in mm.
        depth_range_mm: [f64; 2] = [300.0, 1100.0] => millimetres("RegionOfInterest.Depth.Range", MIN_MAX),
        /// Keeps only the points in a box.
        box_crop: bool = false => key("RegionOfInterest.Box.Enabled"),
        /// O, a corner of the base of the box, in mm.
        box_origin_mm: [f64; 3] = [0.0; 3] => millimetres("RegionOfInterest.Box.PointO", XYZ),
        /// A, in mm: OA is one edge of the base.
        box_a_mm: [f64; 3] = [0.0; 3] => millimetres("RegionOfInterest.Box.PointA", XYZ),
        /// B, in mm: OB is the other edge of the base.
        box_b_mm: [f64; 3] = [0.0; 3] => millimetres("RegionOfInterest.Box.PointB", XYZ),
        /// How far the box reaches from its base along OA x OB, in mm.
        box_extents_mm: [f64; 2] = [-10.0, 100.0] => millimetres("RegionOfInterest.Box.Extents", MIN_MAX),
        /// The position of the camera in the frame that the box is given in, in mm.
        box_camera_position_mm: [f64; 3] = [0.0; 3]
            => millimetres("RegionOfInterest.Box.CameraPosition", XYZ),
        /// The orientation of the camera in that frame: a quaternion of any length but zero.
        box_camera_orientation: [f64; 4] = [0.0, 0.0, 0.0, 1.0]
            => key("RegionOfInterest.Box.CameraOrientation").list(&["x", "y", "z", "w"]).range(-1e9, 1e9),
        /// Cuts the cloud and its images down to the rectangle that shows the box.
        crop_images: bool = false => key(CROP_IMAGES),
    }
    without_effect {
        /// No effect: the rig file chooses the patterns.
        _: Engine = Engine::Any => key("Engine"),
        /// No effect: a recording always holds every frame.
        _: bool = false => key("Diagnostics.Enabled"),
        /// No effect: distorted points can be removed, but are never corrected.
        _: bool = false
            => key("Processing.Filters.Experimental.ContrastDistortion.Correction.Enabled"),
        /// No effect: distorted points can be removed, but are never corrected.
        _: f64 = 0.4
            => key("Processing.Filters.Experimental.ContrastDistortion.Correction.Strength")
                .range(0.0, 1.0),
    }
}

describe! {
    /// How a 2D capture is taken.
    #[derive(Clone, Debug, PartialEq)]
    pub struct Settings2d {
        /// With none, the rig's first is taken. A replay ignores it.
        pub acquisition: Option<Acquisition>,
    }
    settings {
        /// Merges blocks of pixels into one.
        pixel_sampling: PixelSampling = PixelSampling::All => key("Sampling.Pixel"),
        /// A factor for each of red, green and blue.
        colour_balance: [f64; 3] = [1.0; 3] => balance(),
        /// Colours are raised to this power: below 1 is brighter.
        colour_gamma: f64 = 1.0 => gamma(),
    }
    without_effect {
        /// No effect: a 2D capture keeps whatever colour the camera sees.
        _: ColourSampling = ColourSampling::Rgb => key("Sampling.Color"),
        /// No effect: a 2D capture is one image, as the camera sees it.
        _: ColourMode = ColourMode::Automatic => key("Processing.Color.Experimental.Mode"),
    }
}

describe! {
    /// One pass through the patterns.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Acquisition {}
    settings {
        /// How long each frame is exposed, in microseconds.
        exposure_time_us: i32 = 10_000 => key("ExposureTime").range(1.0, 1e7),
        /// The factor over the lowest gain of the camera.
        gain: f64 = 1.0 => key("Gain").range(1.0, 1000.0),
        /// The brightness of the projector, as a factor of its usual brightness.
        brightness: f64 = 1.0 => key("Brightness").range(0.0, 3.0),
    }
    without_effect {
        /// No effect on the lens, which is set by hand. Among acquisitions, a narrower one shortens the exposure time.
        _: f64 = 1.0 => key("Aperture").range(1.0, 64.0),
    }
}
