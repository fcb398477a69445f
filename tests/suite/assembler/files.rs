use std::fs;

use super::Folder;
use super::short::{assemble, listing, output};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/assembler-sources");
const NAMES: [&str; 7] =
    ["cards", "conditional", "constants", "instructions", "literals", "macros", "sections"];

/// `line` with tabs for blanks, as an editor puts them: up to each stop, and not within a string.
fn with_tabs(line: &str) -> String {
    let (before, after) = line.split_at(line.find('\'').unwrap_or(line.len()));
    let stops = before.as_bytes().chunks(8).map(|stop| str::from_utf8(stop).unwrap());
    let tabbed = stops.map(|stop| match stop.len() == 8 && stop.ends_with("  ") {
        true => format!("{}\t", stop.trim_end()),
        false => stop.to_owned(),
    });
    tabbed.collect::<String>() + after
}

fn with_lower_case_operation(line: &str) -> String {
    match line.get(9..).and_then(|rest| rest.split(' ').next()) {
        Some(operation) if line[..9].ends_with(' ') => {
            format!("{}{}{}", &line[..9], operation.to_lowercase(), &line[9 + operation.len()..])
        }
        _ => line.to_owned(),
    }
}

#[test]
fn line_ends_byte_order_mark_tabs_and_lower_case_change_no_code() {
    for name in NAMES {
        let clean = fs::read_to_string(format!("{SOURCES}/{name}.asm")).unwrap();
        let each_line =
            |change: fn(&str) -> String| clean.lines().map(|line| change(line) + "\n").collect();
        let variants: [String; 6] = [
            clean.replace('\n', "\r\n") + "\x1A",
            format!("\u{FEFF}{clean}"),
            each_line(with_tabs),
            each_line(with_lower_case_operation),
            each_line(|line| format!("{line:<100}")),
            format!("\n\n{}", clean.trim_end()),
        ];
        let expected = output(&clean, "-o", "test.obj");
        for variant in variants {
            assert_ne!(variant, clean);
            let folder = Folder::with(&[("variant.asm", &variant)]);
            assert!(!folder.vigil360("asm variant.asm -o variant.obj", 0).contains("warning"));
            assert_eq!(folder.read("variant.obj"), expected, "{variant}");
        }
    }
}

#[test]
fn symbols_types_and_digits_may_be_in_lower_case_but_characters_keep_theirs() {
    let assembly = assemble("\tusing *,15\nTop\tmvc\ttop(l'x),=c'a'\nx\tdc\txl2'ff',e'1e1'");
    let upper = assemble(" USING *,15\nTOP MVC TOP(L'X),=X'81'\nX DC XL2'FF',E'1E1'");
    assert_eq!(assembly.image(), upper.image());
}

#[test]
fn members_are_found_beside_the_source_and_then_in_the_folders() {
    let folder = Folder::with(&[
        ("main.asm", " COPY MAIN\n TWO"),
        ("Main.cpy", " DC X'01'"),
        ("library/MAIN.CPY", " DC X'FF'"),
        ("library/two.mac", "* TWO\n MACRO\n TWO\n DC X'02'\n MEND"),
    ]);
    folder.vigil360("asm main.asm -I library -o main.bin", 0);
    assert_eq!(folder.read("main.bin"), [1, 2]);
}

#[test]
fn a_source_does_not_hide_a_member_or_macro_of_its_own_name() {
    let folder = Folder::with(&[
        ("pay.asm", " COPY PAY\n PAY\n TAX"),
        ("tax.asm", " TAX"),
        ("library/pay.cpy", " DC X'01'"),
        ("library/pay.mac", " MACRO\n PAY\n DC X'02'\n MEND"),
        ("library/tax.mac", " MACRO\n TAX\n.A DC X'03'\n MEND"),
    ]);
    folder.vigil360("asm pay.asm -I library -o pay.bin -l pay.lst", 0);
    assert!(!folder.text("pay.lst").contains(".A DC"));
    assert_eq!(folder.read("pay.bin"), [1, 2, 3]);
}

#[test]
fn the_listing_shows_code_generated_statements_literals_and_references() {
    let source = " MACRO\n GET &R\n L &R,=F'1'\n MEND\nT TITLE 'A TITLE'\nP START 8\n USING P,15\n GET 2\n PRINT NOGEN\n GET 3\n END P";
    let listing = listing(source);
    let rows: Vec<_> =
        listing.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect();
    for expected in [
        "T A TITLE PAGE 2",
        "000008 5820 F008 000010 9 + L 2,=F'1'",
        "000010 00000001 =F'1'",
        "P SD 0001 000008 00000C",
        "P 1 000008 6 7 13",
    ] {
        assert!(rows.iter().any(|row| row == expected), "{expected}\n{listing}");
    }
    assert!(!listing.contains("5830"), "{listing}");
    assert_eq!(output(source, "-s", "test.sym"), b"P        000008     1 P          test.asm:6\n");
}
