//! The topics that a capture is published on, and what each holds.

use std::sync::Arc;

use slcam_core::cloud::{Cloud, Output, Point, SharedBytes};
use slcam_core::geometry::Intrinsics;

use super::compressed;

#[derive(Clone, Copy, PartialEq)]
pub enum Content {
    Xyz,
    Xyzrgba,
    Image(Picture),
    Compressed(Picture),
    Normals,
    CameraInfo,
    Stats,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Picture {
    Colour,
    RectifiedColour,
    Depth,
    RectifiedDepth,
    Snr,
    Reasons,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Latch {
    Never,
    Always,
    /// If the parameter with this suffix says so.
    Chosen(&'static str),
}

/// In the order of publishing. A `camera_info` follows its image.
const TOPICS: [(&str, Content, Latch); 14] = [
    ("points/xyz", Content::Xyz, Latch::Chosen("points_xyz")),
    ("points/xyzrgba", Content::Xyzrgba, Latch::Chosen("points_xyzrgba")),
    ("color/image_color", Content::Image(Picture::Colour), Latch::Chosen("color_image")),
    ("color/camera_info", Content::CameraInfo, Latch::Chosen("color_image")),
    ("color/image_rect_color", Content::Image(Picture::RectifiedColour), Latch::Never),
    ("depth/image", Content::Image(Picture::Depth), Latch::Chosen("depth_image")),
    ("depth/camera_info", Content::CameraInfo, Latch::Chosen("depth_image")),
    ("depth/image_rect", Content::Image(Picture::RectifiedDepth), Latch::Never),
    ("snr/image", Content::Image(Picture::Snr), Latch::Chosen("snr_image")),
    ("snr/camera_info", Content::CameraInfo, Latch::Chosen("snr_image")),
    ("normals/xyz", Content::Normals, Latch::Chosen("normals_xyz")),
    ("reasons/image", Content::Image(Picture::Reasons), Latch::Chosen("reasons_image")),
    ("capture_stats", Content::Stats, Latch::Chosen("capture_stats")),
    // An image's own `camera_info` has one message for each image. This one is there at any time.
    ("camera_info", Content::CameraInfo, Latch::Always),
];

/// One of a capture's topics.
pub struct Entry {
    /// With its namespace, and remapped.
    pub name: String,
    pub content: Content,
    pub latch: Latch,
    /// Whether a 2D capture is published on it too.
    pub takes_2d: bool,
}

/// Every topic, in the order of publishing. `resolve` gives a name's full form, and whether it is remapped.
///
/// Unless they are remapped themselves, an image's `camera_info` and its compressed form stay beside it, where
/// image_transport expects them.
pub fn entries<E>(resolve: impl Fn(&str) -> Result<(String, bool), E>) -> Result<Vec<Entry>, E> {
    let (mut entries, mut compressed) = (Vec::<Entry>::new(), Vec::new());
    let unless_remapped = |usual: &str, beside| {
        resolve(usual).map(|(name, is_remapped)| if is_remapped { name } else { beside })
    };
    for (usual, content, latch) in TOPICS {
        let name = match entries.last().filter(|_| usual.ends_with("/camera_info")) {
            Some(image) => {
                let (namespace, _) = image.name.rsplit_once('/').unwrap_or_default();
                unless_remapped(usual, format!("{namespace}/camera_info"))?
            }
            None => resolve(usual)?.0,
        };
        let takes_2d = usual.starts_with("color/");
        if let Content::Image(picture) = content
            && let Some(transport) = picture.transport()
        {
            let name = unless_remapped(&format!("{usual}/{transport}"), format!("{name}/{transport}"))?;
            compressed.push(Entry {
                name,
                content: Content::Compressed(picture),
                latch: Latch::Never,
                takes_2d,
            });
        }
        // Images that are remapped to one namespace share a `camera_info`.
        if !entries.iter().any(|earlier| earlier.content == content && earlier.name == name) {
            entries.push(Entry { name, content, latch, takes_2d });
        }
    }
    // Compressing takes a while, so no other message waits for it.
    entries.extend(compressed);
    Ok(entries)
}

/// A message's content, whatever the version of ROS.
pub enum Payload<'a> {
    Points(SharedBytes, PointLayout),
    /// The pixels, and their encoding.
    Image(SharedBytes, &'static str),
    /// The data, and its format.
    Compressed(SharedBytes, &'static str),
    CameraInfo(&'a Intrinsics),
    /// The number of valid points.
    Stats(usize),
}

pub struct PointLayout {
    /// Each takes four bytes. `rgba` is a whole number, and the rest are floats.
    pub fields: &'static [&'static str],
    pub point_bytes: usize,
}

/// The fourth coordinate, which PCL expects to be 1, is undeclared padding.
const XYZ: PointLayout = PointLayout { fields: &["x", "y", "z"], point_bytes: size_of::<[f32; 4]>() };
const XYZRGBA: PointLayout =
    PointLayout { fields: &["x", "y", "z", "rgba"], point_bytes: size_of::<Point>() };
const NORMALS: PointLayout =
    PointLayout { fields: &["normal_x", "normal_y", "normal_z"], point_bytes: size_of::<[f32; 3]>() };

impl Content {
    pub fn output(self) -> Option<Output> {
        match self {
            Self::Xyz => Some(Output::HomogeneousPoints),
            Self::Xyzrgba => Some(Output::Points),
            Self::Image(picture) | Self::Compressed(picture) => Some(picture.output()),
            Self::Normals => Some(Output::Normals),
            Self::Stats => Some(Output::ValidPoints),
            Self::CameraInfo => None,
        }
    }

    /// Nothing if the cloud lacks this output, as it does for a subscriber that came during the decoding.
    pub fn payload(self, cloud: &Cloud) -> Option<Payload<'_>> {
        Some(match self {
            Self::Xyz => Payload::Points(cloud.homogeneous_points_m.as_ref()?.shared_bytes(), XYZ),
            Self::Xyzrgba => Payload::Points(cloud.points.as_ref()?.shared_bytes(), XYZRGBA),
            Self::Normals => Payload::Points(cloud.normals.as_ref()?.shared_bytes(), NORMALS),
            Self::Image(picture) => picture.raw(cloud)?,
            Self::Compressed(picture) => picture.compressed(cloud)?,
            Self::CameraInfo => Payload::CameraInfo(cloud.intrinsics.as_ref()?),
            Self::Stats => Payload::Stats(cloud.valid_points?),
        })
    }
}

impl Picture {
    fn output(self) -> Output {
        match self {
            Self::Colour => Output::Colour,
            Self::RectifiedColour => Output::RectifiedColour,
            Self::Depth => Output::Depth,
            Self::RectifiedDepth => Output::RectifiedDepth,
            Self::Snr => Output::Snr,
            Self::Reasons => Output::Reasons,
        }
    }

    /// The plugin of image_transport that reads its compressed form, if it has one.
    fn transport(self) -> Option<&'static str> {
        match self {
            Self::Colour | Self::RectifiedColour => Some("compressed"),
            Self::Depth | Self::RectifiedDepth => Some("compressedDepth"),
            Self::Snr | Self::Reasons => None,
        }
    }

    fn raw(self, cloud: &Cloud) -> Option<Payload<'_>> {
        Some(match self {
            Self::Colour => Payload::Image(cloud.rgba.as_ref()?.shared_bytes(), "rgba8"),
            Self::RectifiedColour => Payload::Image(cloud.rectified_rgba.as_ref()?.shared_bytes(), "rgba8"),
            Self::Depth => Payload::Image(cloud.depth_m.as_ref()?.shared_bytes(), "32FC1"),
            Self::RectifiedDepth => Payload::Image(cloud.rectified_depth_m.as_ref()?.shared_bytes(), "32FC1"),
            Self::Snr => Payload::Image(cloud.snr.as_ref()?.shared_bytes(), "32FC1"),
            Self::Reasons => Payload::Image(cloud.reasons.as_ref()?.shared_bytes(), "mono8"),
        })
    }

    fn compressed(self, cloud: &Cloud) -> Option<Payload<'_>> {
        let Payload::Image(pixels, encoding) = self.raw(cloud)? else { return None };
        let pixels = (*pixels).as_ref();
        let (data, format) = match encoding {
            "rgba8" => {
                (compressed::colour(cloud.size, bytemuck::cast_slice(pixels))?, compressed::COLOUR_FORMAT)
            }
            _ => (compressed::depth(cloud.size, bytemuck::cast_slice(pixels))?, compressed::DEPTH_FORMAT),
        };
        Some(Payload::Compressed(Arc::new(data), format))
    }
}
