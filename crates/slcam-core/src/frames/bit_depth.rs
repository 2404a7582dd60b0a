//! Tells how many bits a camera has used of the sixteen in which its samples are stored.

use super::FrameLayout;

/// 16-bit frames with nothing above this are taken for a camera's 10 or 12 bits.
const HIGHEST_12_BIT: u16 = 4095;
/// 14-bit data needs its depth stated only if it clips, which is when it reaches this.
const CLIPPED_14_BIT: u16 = 16383;

impl FrameLayout {
    /// The bits that 16-bit frames with this highest sample seem to use, if that is fewer. Clipping would go unseen.
    pub fn likely_bit_depth(highest: u16) -> Option<u32> {
        let bits = (u16::BITS - highest.leading_zeros()).next_multiple_of(2).max(8);
        (highest <= HIGHEST_12_BIT || highest == CLIPPED_14_BIT).then_some(bits)
    }
}
