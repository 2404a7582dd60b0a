//! Lists the set-up page's files for the program to include, with those of three.js.
//!
//! three.js comes from npm's registry, in the version that the page's lock file pins. It is fetched here, so that a
//! build needs no Node.js.

use std::error::Error;
use std::fs;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use base64::Engine;
use sha2::{Digest, Sha512};
use ureq::tls::{RootCerts, TlsConfig};

const LOCK_FILE: &str = "page/package-lock.json";
const THREE_FILES: [&str; 4] =
    ["LICENSE", "build/three.core.js", "build/three.module.js", "examples/jsm/controls/OrbitControls.js"];
/// It names a copy of the package, for a build that has no network.
const ARCHIVE_VARIABLE: &str = "SLCAM_THREE_TGZ";

/// The source of an array with each file's address and bytes.
pub fn source(out: &Path) -> Result<String, Box<dyn Error>> {
    for name in ["page/src", LOCK_FILE] {
        println!("cargo:rerun-if-changed={name}");
    }
    println!("cargo:rerun-if-env-changed={ARCHIVE_VARIABLE}");
    let mut files = Vec::new();
    for entry in walkdir::WalkDir::new("page/src").min_depth(1).sort_by_file_name() {
        let entry = entry?;
        files.push((entry.file_name().to_string_lossy().into_owned(), std::path::absolute(entry.path())?));
    }
    match unpack_three(out) {
        Ok(()) => {
            files.extend(THREE_FILES.map(|name| (format!("three/{name}"), out.join("package").join(name))))
        }
        // The driver itself needs no page.
        Err(error) => {
            println!(
                "cargo:warning=`slcam view` will not work, for lack of three.js: {error}; see {ARCHIVE_VARIABLE} in docs/view.md"
            );
            println!("cargo:rerun-if-changed=a file that is absent, so that the next build tries again");
        }
    }
    let entries: String =
        files.iter().map(|(address, path)| format!("({address:?}, include_bytes!({path:?})),\n")).collect();
    Ok(format!("&[\n{entries}]"))
}

fn unpack_three(out: &Path) -> Result<(), Box<dyn Error>> {
    let lock: serde_json::Value = serde_json::from_slice(&fs::read(LOCK_FILE)?)?;
    let pinned = &lock["packages"]["node_modules/three"];
    let version = pinned["version"].as_str().ok_or("the lock file lacks it")?;
    let kept = out.join(format!("three-{version}.tgz"));
    let archive = match std::env::var_os(ARCHIVE_VARIABLE) {
        Some(path) => fs::read(path)?,
        None => fs::read(&kept).or_else(|_| download(version))?,
    };
    if pinned["integrity"]
        != format!("sha512-{}", base64::prelude::BASE64_STANDARD.encode(Sha512::digest(&archive)))
    {
        let _ = fs::remove_file(kept);
        return Err("its checksum is not the lock file's".into());
    }
    fs::write(kept, &archive)?;
    for entry in tar::Archive::new(flate2::read::GzDecoder::new(&archive[..])).entries()? {
        let mut entry = entry?;
        if THREE_FILES
            .iter()
            .any(|name| entry.path().is_ok_and(|path| path == Path::new("package").join(name)))
        {
            entry.unpack_in(out)?;
        }
    }
    Ok(())
}

fn download(version: &str) -> Result<Vec<u8>, Box<dyn Error>> {
    let registry =
        std::env::var("npm_config_registry").unwrap_or_else(|_| "https://registry.npmjs.org".into());
    #[allow(deprecated, reason = "the package is public, and its checksum is pinned")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let agent = ureq::Agent::config_builder()
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_global(Some(Duration::from_secs(300)))
        .build()
        .new_agent();
    let response =
        agent.get(format!("{}/three/-/three-{version}.tgz", registry.trim_end_matches('/'))).call()?;
    let mut archive = Vec::new();
    response.into_body().into_reader().read_to_end(&mut archive)?;
    Ok(archive)
}
