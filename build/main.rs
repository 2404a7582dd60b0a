//! Makes the types of both nodes from the definitions in this repository, so that the crate builds with no ROS
//! installed. For ROS 1, it points rosrust's generator at them. It also gathers the set-up page's files.

mod page;
mod ros2_types;

use std::error::Error;
use std::path::PathBuf;

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(std::env::var("OUT_DIR")?);
    std::fs::write(out.join("ros2_types.rs"), ros2_types::source()?)?;
    std::fs::write(out.join("page.rs"), page::source(&out)?)?;
    // A copy: the generator names a package after its folder, and the checkout may be renamed or moved.
    let package = out.join("slcam");
    for entry in ["msg", "srv"].into_iter().flat_map(walkdir::WalkDir::new) {
        let entry = entry?;
        let copy = package.join(entry.path());
        if entry.file_type().is_dir() {
            std::fs::create_dir_all(copy)?;
        } else {
            std::fs::copy(entry.path(), copy)?;
        }
    }
    println!("cargo:rustc-env=ROSRUST_MSG_PATH={0}/msg:{0}/srv:{0}", package.display());
    // The generator would also crawl every sourced workspace.
    println!("cargo:rustc-env=CMAKE_PREFIX_PATH={}", out.display());
    println!("cargo:rerun-if-changed=msg");
    println!("cargo:rerun-if-changed=srv");
    Ok(())
}
