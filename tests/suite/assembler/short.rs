//! Checks on short sources, whose object code the manual gives.

use vigil360::{Assembly, Diagnostic};

use super::Folder;

#[track_caller]
pub(super) fn assemble(source: &str) -> Assembly {
    Assembly::from_text("test.asm", source).unwrap_or_else(|errors| panic!("{}", shown(&errors)))
}

pub(super) fn shown(diagnostics: &[Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect()
}

/// Checks the image of `source` against hexadecimal digits, among which blanks mean nothing.
#[track_caller]
pub(super) fn assembles_to(source: &str, expected: &str) {
    let digits: String =
        assemble(source).image().iter().map(|byte| format!("{byte:02X}")).collect();
    assert_eq!(digits, expected.replace(' ', ""), "{source}");
}

#[track_caller]
pub(super) fn fails_with(source: &str, expected: &str) {
    let errors = shown(&Assembly::from_text("test.asm", source).expect_err(source));
    assert!(errors.contains(expected), "{errors}");
}

#[track_caller]
pub(super) fn warns_with(source: &str, expected: &str) {
    let warnings = shown(assemble(source).warnings());
    assert!(warnings.contains(expected), "{warnings}");
}

/// The file `output` that `vigil360 asm` makes of `source`, with `options` ending in `-o` or the like.
#[track_caller]
pub(super) fn output(source: &str, options: &str, output: &str) -> Vec<u8> {
    let folder = Folder::with(&[("test.asm", source)]);
    folder.vigil360(&format!("asm test.asm {options} {output}"), 0);

    folder.read(output)
}

pub(super) fn listing(source: &str) -> String {
    String::from_utf8(output(source, "-l", "test.lst")).unwrap()
}
