//! What a user may choose about a capture.

/// How a 3D capture is taken, and how its frames are turned into a cloud.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// More than one is HDR. With none, the rig's own are taken. A replay ignores them.
    pub acquisitions: Vec<Acquisition>,
    /// How much colour is kept.
    pub colour_sampling: ColourSampling,
    /// Merges blocks of pixels into one.
    pub pixel_sampling: PixelSampling,
    /// Changes the block of `pixel_sampling`. No cloud is ever finer than the sensor.
    pub resampling: Resampling,
    /// The factors for red, green and blue.
    pub colour_balance: [f64; 3],
    /// Colours are raised to this power: below 1 is brighter.
    pub colour_gamma: f64,
    /// How the colour image is made from the acquisitions.
    pub colour_mode: ColourMode,
    /// Drops pixels below `min_snr`, and those too noisy for the patterns to tell their period reliably.
    pub noise_removal: bool,
    /// The least signal-to-noise ratio.
    pub min_snr: f64,
    /// Smooths lightly, with a sigma of one pixel, if `smoothing` is off.
    pub noise_suppression: bool,
    /// Repairs holes one pixel wide, if `hole_repair` is off.
    pub noise_repair: bool,
    /// Drops points with fewer than three of their eight neighbours near them in depth.
    pub outlier_removal: bool,
    /// What counts as near, beyond what a steep surface explains.
    pub outlier_distance_mm: f64,
    /// Drops pixels that were lit by way of a reflection, or from two places.
    pub reflection_removal: bool,
    /// How far the reflection filter looks.
    pub reflection_mode: ReflectionMode,
    /// Drops pixels at an edge that continue the surface on neither side.
    pub edge_removal: bool,
    /// The miss allowed at an edge, in projector pixels beyond the noise.
    pub edge_tolerance_px: f64,
    /// Drops small patches of points that touch nothing else.
    pub cluster_removal: bool,
    /// Neighbouring pixels whose depths differ by no more than this belong to one patch.
    pub cluster_distance_mm: f64,
    /// The least area of a patch, as the camera sees it.
    pub cluster_min_area_mm2: f64,
    /// Fills small holes in continuous surfaces.
    pub hole_repair: bool,
    /// 0 to 1: holes up to 1 + 30 times this many pixels wide are filled.
    pub hole_size: f64,
    /// 0 to 4: the higher, the flatter and more fully enclosed a hole must be.
    pub hole_strictness: i32,
    /// Smooths surfaces, but not across edges.
    pub smoothing: bool,
    /// The smoothing's standard deviation: 0.5 to 5.
    pub smoothing_sigma_px: f64,
    /// Keeps only the points whose z lies in `depth_range_mm`.
    pub depth_crop: bool,
    /// The least and the greatest z.
    pub depth_range_mm: [f64; 2],
    /// Keeps only the points in a box.
    pub box_crop: bool,
    /// A corner of the box's base.
    pub box_origin_mm: [f64; 3],
    /// With the origin, one edge of the base.
    pub box_a_mm: [f64; 3],
    /// With the origin, the other edge of the base.
    pub box_b_mm: [f64; 3],
    /// How far the box reaches from its base, along OA x OB.
    pub box_extents_mm: [f64; 2],
    /// The camera's position in the frame that the box is given in.
    pub box_camera_position_mm: [f64; 3],
    /// The camera's orientation in that frame: a quaternion's x, y, z and w, of any length but zero.
    pub box_camera_orientation: [f64; 4],
}

/// How a 2D capture is taken.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings2d {
    /// With none, the rig's first is taken. A replay ignores it.
    pub acquisition: Option<Acquisition>,
    /// Merges blocks of pixels into one.
    pub pixel_sampling: PixelSampling,
    /// The factors for red, green and blue.
    pub colour_balance: [f64; 3],
    /// Colours are raised to this power: below 1 is brighter.
    pub colour_gamma: f64,
}

/// One pass through the patterns.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Acquisition {
    /// How long each frame is exposed.
    pub exposure_time_us: i32,
    /// The factor over the camera's lowest gain.
    pub gain: f64,
    /// The projector's light, as a share of its usual.
    pub brightness: f64,
}

/// How much colour is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColourSampling {
    /// Whatever the camera sees.
    Rgb,
    /// Grey.
    Grey,
    /// Black.
    Disabled,
}

/// The block of pixels that makes one point.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PixelSampling {
    /// Every pixel.
    All,
    /// 2x2.
    By2x2,
    /// 4x4.
    By4x4,
}

/// A change to the block of pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resampling {
    /// None.
    Disabled,
    /// Doubles its side.
    Downsample2x2,
    /// Quadruples its side.
    Downsample4x4,
    /// Halves its side.
    Upsample2x2,
    /// Quarters its side.
    Upsample4x4,
}

/// How the colour image is made from the acquisitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ColourMode {
    /// Tone-mapped if there are several.
    Automatic,
    /// As the first one sees it.
    UseFirstAcquisition,
    /// Always tone-mapped.
    ToneMapping,
}

/// How far the reflection filter looks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReflectionMode {
    /// Also drops a point if a brighter one, anywhere in the image, claims the same ray of the projector.
    Global,
    /// Only at a pixel and its neighbours.
    Local,
}

impl Settings {
    /// No filter: only the checks of a code's validity.
    pub fn raw() -> Self {
        Self { noise_removal: false, outlier_removal: false, ..Self::default() }
    }

    /// The side of the block of pixels that makes one point.
    pub fn block_px(&self) -> u32 {
        let side = self.pixel_sampling.block_px();
        match self.resampling {
            Resampling::Disabled => side,
            Resampling::Downsample2x2 => side * 2,
            Resampling::Downsample4x4 => side * 4,
            Resampling::Upsample2x2 => side.div_ceil(2),
            Resampling::Upsample4x4 => side.div_ceil(4),
        }
    }
}

impl PixelSampling {
    /// The block's side.
    pub fn block_px(self) -> u32 {
        match self {
            Self::All => 1,
            Self::By2x2 => 2,
            Self::By4x4 => 4,
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            acquisitions: Vec::new(),
            colour_sampling: ColourSampling::Rgb,
            pixel_sampling: PixelSampling::All,
            resampling: Resampling::Disabled,
            colour_balance: [1.0; 3],
            colour_gamma: 1.0,
            colour_mode: ColourMode::Automatic,
            noise_removal: true,
            min_snr: 7.0,
            noise_suppression: false,
            noise_repair: false,
            outlier_removal: true,
            outlier_distance_mm: 5.0,
            reflection_removal: false,
            reflection_mode: ReflectionMode::Global,
            edge_removal: false,
            edge_tolerance_px: 0.5,
            cluster_removal: false,
            cluster_distance_mm: 5.0,
            cluster_min_area_mm2: 100.0,
            hole_repair: false,
            hole_size: 0.2,
            hole_strictness: 1,
            smoothing: false,
            smoothing_sigma_px: 1.5,
            depth_crop: false,
            depth_range_mm: [300.0, 1100.0],
            box_crop: false,
            box_origin_mm: [0.0; 3],
            box_a_mm: [0.0; 3],
            box_b_mm: [0.0; 3],
            box_extents_mm: [-10.0, 100.0],
            box_camera_position_mm: [0.0; 3],
            box_camera_orientation: [0.0, 0.0, 0.0, 1.0],
        }
    }
}

impl Default for Settings2d {
    fn default() -> Self {
        Self {
            acquisition: None,
            pixel_sampling: PixelSampling::All,
            colour_balance: [1.0; 3],
            colour_gamma: 1.0,
        }
    }
}

impl Default for Acquisition {
    fn default() -> Self {
        Self { exposure_time_us: 10_000, gain: 1.0, brightness: 1.0 }
    }
}
