//! The size of the simulator's frames, as an argument.

use slcam_core::geometry::Size;
use slcam_core::rig::simulator::Rig;

pub fn size(text: &str) -> Result<Size, String> {
    let size: Size = text.parse()?;
    if size.pixels() <= Rig::MAX_RAYS {
        Ok(size)
    } else {
        Err(format!("the simulator takes at most {} pixels", Rig::MAX_RAYS))
    }
}
