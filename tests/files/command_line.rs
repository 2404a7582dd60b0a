//! The program explains itself.

use std::process::Command;

use crate::common::{SLCAM, run, slcam};

#[test]
fn the_program_and_its_packages_have_one_version() {
    let version = env!("CARGO_PKG_VERSION");
    assert_eq!(run(&mut slcam(["--version"])).expect(0, &[]).stdout, format!("slcam {version}\n"));
    assert!(include_str!("../../package.xml").contains(&format!("<version>{version}</version>")));
    assert!(include_str!("../../debian/changelog").starts_with(&format!("slcam ({version})")));
}

#[test]
fn bash_completes_commands_and_their_flags() {
    let script = r#"source <("$0" completions bash)
        try() { COMP_WORDS=(slcam "$@"); COMP_CWORD=$#; _slcam slcam "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"; }
        try dec; try decode --cod"#;
    assert_eq!(
        run(Command::new("bash").args(["-c", script, SLCAM])).expect(0, &[]).stdout,
        "decode\n--codes\n"
    );
}
