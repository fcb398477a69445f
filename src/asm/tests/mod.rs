//! The language, through small sources whose object code the manual gives.

mod files;
mod language;
mod macros;
mod xf;

use super::Assembly;

#[track_caller]
fn assemble(source: &str) -> Assembly {
    Assembly::from_text("test.asm", source).unwrap_or_else(|errors| panic!("{}", shown(&errors)))
}

fn shown(diagnostics: &[crate::Diagnostic]) -> String {
    diagnostics.iter().map(|diagnostic| format!("{diagnostic}\n")).collect()
}

/// Checks the image of `source` against hexadecimal digits, among which blanks mean nothing.
#[track_caller]
fn assembles_to(source: &str, expected: &str) {
    let digits: String =
        assemble(source).image().iter().map(|byte| format!("{byte:02X}")).collect();
    assert_eq!(digits, expected.replace(' ', ""), "{source}");
}

#[track_caller]
fn fails_with(source: &str, expected: &str) {
    let errors = shown(&Assembly::from_text("test.asm", source).expect_err(source));
    assert!(errors.contains(expected), "{errors}");
}

#[track_caller]
fn warns_with(source: &str, expected: &str) {
    let warnings = shown(assemble(source).warnings());
    assert!(warnings.contains(expected), "{warnings}");
}
