//! Coverage of TOS, which has no source.

use std::fs;

use tempfile::TempDir;

use super::{ROOT, engines, printed, squeezed};
use crate::{ibm::media, lab::vigil360};

fn cover(job: &str, options: &[&str], out: &TempDir) -> String {
    let mut command = vigil360();
    command.current_dir(format!("{ROOT}/guest-programs/ibm")).arg("cover").arg(media("tos.toml"));
    command.arg(format!("--attach=00C=jobs/{job}.jcl")).args(options).arg("--out").arg(out.path());
    printed(&mut command, 0)
}

#[test]
#[ignore = "needs IBM's media"]
fn the_manual_has_the_coverage_of_toss_tape_recovery() {
    let text =
        cover("tape-exercise", &["tape-sweep.toml", "--range=EE6..112E"], &TempDir::new().unwrap());
    let page = squeezed(&fs::read_to_string(format!("{ROOT}/docs/errors/coverage.md")).unwrap());
    for start in ["all ", "the first run alone ", "The same coverage from "] {
        let line = text.lines().find(|line| line.starts_with(start)).unwrap();
        assert!(page.lines().any(|it| it == line), "{text}");
    }
}

#[test]
#[ignore = "needs IBM's media"]
fn all_of_storage_with_its_overlays_is_covered_alike_on_both_engines() {
    let out = TempDir::new().unwrap();
    let stored = |engine| {
        cover("cobol", &["--engine", engine], &out);
        fs::read(out.path().join("coverage.json")).unwrap()
    };
    let all: Vec<Vec<u8>> = engines().take(2).map(stored).collect();
    assert!(all.iter().all(|it| *it == all[0]));
}
