//! Programs from the GNU tools: ELF files, and instructions of later architectures.

use std::{fs, path::Path, process::Command};

use tempfile::TempDir;
use vigil360::Outcome;

use crate::lab::{Lab, status_and_text, vigil360};

const EXAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/guest-programs/gnu");

/// The example, linked with `-N`.
const PRIMES: &[u8] = include_bytes!("../samples/primes.elf");

fn example(elf: Option<&[u8]>) -> TempDir {
    let folder = TempDir::new().unwrap();
    for name in ["s360.inc", "primes.s", "primes.toml"] {
        fs::copy(Path::new(EXAMPLE).join(name), folder.path().join(name)).unwrap();
    }
    elf.into_iter().for_each(|elf| fs::write(folder.path().join("primes.elf"), elf).unwrap());
    folder
}

fn run(folder: &TempDir) -> (i32, String) {
    status_and_text(vigil360().current_dir(folder).args(["run", "primes.toml"]))
}

fn assert_passes_with_symbols(folder: &TempDir) {
    let (status, text) = run(folder);
    assert_eq!(status, 0, "{text}");
    let profile = text.split_once("Profile").unwrap().1;
    assert!(["sieve", "count", "print"].iter().all(|name| profile.contains(name)), "{profile}");
}

#[test]
fn an_elf_file_runs_from_its_entry_and_its_profile_shows_its_symbols() {
    assert_passes_with_symbols(&example(Some(PRIMES)));
}

#[test]
#[ignore = "needs binutils-s390x-linux-gnu"]
fn the_example_builds_as_the_manual_says() {
    let folder = example(None);
    let page = include_str!("../../docs/start/migrating.md");
    for line in page.lines().filter(|line| line.starts_with("s390x-linux-gnu-")) {
        let (program, arguments) = line.split_once(' ').unwrap();
        let mut command = Command::new(program);
        let (status, text) =
            status_and_text(command.current_dir(&folder).args(arguments.split(' ')));
        assert_eq!((status, text.as_str()), (0, ""));
    }
    assert_passes_with_symbols(&folder);
    let mut link = Command::new("s390x-linux-gnu-ld");
    link.args("-m elf_s390 --build-id -Ttext=0 primes.o -o primes.elf".split(' '));
    assert!(link.current_dir(&folder).status().unwrap().success());
    assert_passes_with_symbols(&folder);
}

#[test]
fn other_elf_files_are_refused_by_their_kind() {
    let with = |place: usize, byte: u8| [&PRIMES[..place], &[byte], &PRIMES[place + 1..]].concat();
    for (bytes, cause) in [
        (with(17, 1), "has not been linked"),
        (with(17, 3), "no fixed addresses"),
        (with(19, 3), "another processor"),
        (with(24, 1), "past 16M"),
        (with(65, 0x40), "do not fit in 64K"),
        (PRIMES[..200].to_vec(), "damaged or cut short"),
    ] {
        let (status, text) = run(&example(Some(&bytes)));
        assert!(status == 2 && text.contains(cause) && text.contains("primes.elf"), "{text}");
    }
}

#[test]
fn later_instructions_are_named_by_the_ending_and_the_census() {
    let lab = Lab::new(
        " MVC 104(8),=A(0,RESUME)\nLOAD DC X'A7180005'\n DC X'0000'\n DC X'A7180005'
 MVC 104(8),=A(X'20000',X'BAD')\nJUMP DC X'A7F4FFFE'\nRESUME LPSW 40\n LTORG",
    );
    let summary = lab.finish().summary();
    assert_eq!(summary.outcome, Outcome::DisabledWait);
    for words in ["LHI at 000406 (LOAD)", "BRC (J) at", "ESA/390"] {
        assert!(summary.message.contains(words), "{}", summary.message);
    }
    let tried = summary.programs[0]["later_instructions"].as_array().unwrap();
    let counts: Vec<_> = tried.iter().map(|it| (&it["instruction"], &it["count"])).collect();
    assert_eq!(serde_json::json!(counts), serde_json::json!([["LHI", 2], ["BRC (J)", 1]]));
}
