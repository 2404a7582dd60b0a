//! The pixel formats that can be decoded.

use super::Packing;
use crate::frames::BayerPattern;

/// What a sensor's samples mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelFormat {
    /// The bits in use, 8 to 16.
    pub bit_depth: u32,
    /// The colour filters; `None` for a monochrome sensor.
    pub bayer: Option<BayerPattern>,
    /// How the camera packs them, if it does.
    pub packing: Option<Packing>,
}

impl PixelFormat {
    /// Reads a standard (PFNC) name, such as `BayerRG8` or `Mono12p`.
    pub fn from_name(name: &str) -> Option<Self> {
        let (family, bits) = name.split_at(name.find(|letter: char| letter.is_ascii_digit())?);
        let red_at = match family {
            "Mono" => None,
            "BayerRG" => Some([0, 0]),
            "BayerGR" => Some([1, 0]),
            "BayerGB" => Some([0, 1]),
            "BayerBG" => Some([1, 1]),
            _ => return None,
        };
        let (bits, packing) = match bits {
            "10p" | "12p" => (&bits[..2], Some(Packing::Continuous)),
            "10Packed" | "12Packed" => (&bits[..2], Some(Packing::Pairs)),
            _ => (bits, None),
        };
        let bit_depth = bits.parse().ok().filter(|bits| (8..=16).contains(bits))?;
        Some(Self { bit_depth, bayer: red_at.map(|red_at| BayerPattern { red_at }), packing })
    }

    /// A monochrome format that is not packed.
    pub fn mono(bit_depth: u32) -> Self {
        Self { bit_depth, bayer: None, packing: None }
    }

    /// What so many samples take on the wire.
    pub fn bytes(&self, samples: usize) -> usize {
        let whole_bytes = self.bit_depth.next_multiple_of(8) as usize;
        (samples * self.packing.map_or(whole_bytes, |packing| packing.bits_per_sample(self.bit_depth)))
            .div_ceil(8)
    }

    /// The format with the fewest bits, and a packed one only if there is no other. Among equals, Bayer comes before mono,
    /// which a colour camera only interpolates from it, unless mono is preferred.
    pub fn preferred<'a>(names: &[&'a str], prefers_mono: bool) -> Option<&'a str> {
        let usable = names.iter().filter_map(|&name| Some((Self::from_name(name)?, name)));
        usable
            .min_by_key(|(format, _)| {
                (format.packing.is_some(), format.bit_depth, format.bayer.is_none() != prefers_mono)
            })
            .map(|(_, name)| name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_mono_and_bayer_formats_are_known() {
        assert_eq!(PixelFormat::from_name("Mono12"), Some(PixelFormat::mono(12)));
        assert_eq!(PixelFormat::from_name("BayerGB16").unwrap().bayer, Some(BayerPattern { red_at: [0, 1] }));
        for name in ["Mono14p", "Mono8Packed", "Mono4", "RGB8", "Mono", ""] {
            assert_eq!(PixelFormat::from_name(name), None, "{name}");
        }
        assert_eq!(
            PixelFormat::preferred(&["RGB8", "BayerRG12", "Mono8", "BayerRG8"], false),
            Some("BayerRG8")
        );
        assert_eq!(PixelFormat::preferred(&["BayerRG8", "Mono8"], true), Some("Mono8"));
        assert_eq!(PixelFormat::preferred(&["Mono12", "Mono12Packed", "Mono10p"], false), Some("Mono12"));
    }
}
