//! Points rosrust's message generator at the definitions in this repository, so that the crate
//! builds with no ROS installed.

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let root = PathBuf::from(std::env::var("CARGO_MANIFEST_DIR")?);
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    // The generator names a package after its folder, and this one's may be called anything.
    for kind in ["msg", "srv"] {
        let own = out.join("slcam").join(kind);
        std::fs::create_dir_all(&own)?;
        for entry in root.join(kind).read_dir()? {
            let entry = entry?;
            if entry.path().is_file() {
                std::fs::copy(entry.path(), own.join(entry.file_name()))?;
            }
        }
    }
    println!("cargo:rustc-env=ROSRUST_MSG_PATH={0}/msg:{0}/srv:{1}/slcam", root.display(), out.display());
    // The generator would also crawl every sourced workspace.
    println!("cargo:rustc-env=CMAKE_PREFIX_PATH={}", out.display());
    println!("cargo:rerun-if-changed=msg");
    println!("cargo:rerun-if-changed=srv");
    Ok(())
}
