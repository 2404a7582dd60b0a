//! Points rosrust's message generator at the definitions in this repository, so that the crate
//! builds with no ROS installed.

fn main() {
    let root = env!("CARGO_MANIFEST_DIR");
    println!("cargo:rustc-env=ROSRUST_MSG_PATH={root}/msg:{root}/srv");
    // The generator would also crawl every sourced workspace.
    println!("cargo:rustc-env=CMAKE_PREFIX_PATH={root}/msg");
    println!("cargo:rerun-if-changed=msg");
    println!("cargo:rerun-if-changed=srv");
}
