use std::{fs, path::Path};

use proptest::sample::{Index, select};
use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

use super::{assemble, shown};
use crate::Assembly;
use crate::asm::{Draft, Options};

const SOURCES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/assembler-sources");
const NAMES: [&str; 7] =
    ["cards", "conditional", "constants", "instructions", "literals", "macros", "sections"];

fn with_folder(folder: &Path) -> Options {
    Options { folders: vec![folder.into()], ..Default::default() }
}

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
    let folder = tempfile::tempdir().unwrap();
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
        let expected = assemble(&clean).object_deck().unwrap();
        for variant in variants {
            assert_ne!(variant, clean);
            let path = folder.path().join("variant.asm");
            fs::write(&path, &variant).unwrap();
            let assembly = Assembly::from_file(&path).unwrap();
            assert_eq!(assembly.object_deck().unwrap(), expected, "{variant}");
            assert_eq!(assembly.warnings(), []);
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
    let (beside, library) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let write = |folder: &Path, name, text| fs::write(folder.join(name), text).unwrap();
    write(beside.path(), "main.asm", " COPY MAIN\n TWO");
    write(beside.path(), "Main.cpy", " DC X'01'");
    write(library.path(), "MAIN.CPY", " DC X'FF'");
    write(library.path(), "two.mac", "* TWO\n MACRO\n TWO\n DC X'02'\n MEND");
    let draft =
        Draft::of_file(&beside.path().join("main.asm"), &with_folder(library.path())).unwrap();
    assert_eq!(draft.finish().unwrap().image(), [1, 2]);
}

#[test]
fn a_source_does_not_hide_a_member_or_macro_of_its_own_name() {
    let (beside, library) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let write = |folder: &Path, name, text| fs::write(folder.join(name), text).unwrap();
    write(beside.path(), "pay.asm", " COPY PAY\n PAY\n TAX");
    write(beside.path(), "tax.asm", " TAX");
    write(library.path(), "pay.cpy", " DC X'01'");
    write(library.path(), "pay.mac", " MACRO\n PAY\n DC X'02'\n MEND");
    write(library.path(), "tax.mac", " MACRO\n TAX\n.A DC X'03'\n MEND");
    let draft =
        Draft::of_file(&beside.path().join("pay.asm"), &with_folder(library.path())).unwrap();
    assert!(!draft.listing().contains(".A DC"));
    assert_eq!(draft.finish().unwrap().image(), [1, 2, 3]);
}

#[test]
fn the_listing_shows_code_generated_statements_literals_and_references() {
    let source = " MACRO\n GET &R\n L &R,=F'1'\n MEND\nT TITLE 'A TITLE'\nP START 8\n USING P,15\n GET 2\n PRINT NOGEN\n GET 3\n END P";
    let assembly = assemble(source);
    let listing = assembly.listing();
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
    assert_eq!(assembly.symbol_table(), "P        000008     1 P          test.asm:6\n");
}

const SLIPS: [&str; 24] = [
    "",
    " ",
    "\n",
    "'",
    "(",
    ")",
    ",",
    "&",
    "*",
    "=",
    ".",
    "-",
    "0",
    "9",
    "L'",
    "L.",
    "S",
    "E",
    "¬",
    "€",
    "99999",
    "2147483647",
    "\t",
    "\n MEND\n",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(360), ..ProptestConfig::default() })]

    #[test]
    fn a_mistyped_source_gives_code_or_errors_that_name_the_file(
        name in select(&NAMES[..]),
        slips in vec((any::<Index>(), 0..3usize, select(&SLIPS[..])), 1..12),
    ) {
        let mut text = fs::read_to_string(format!("{SOURCES}/{name}.asm")).unwrap();
        for (place, lost, slip) in slips {
            let start = text.floor_char_boundary(place.index(text.len()));
            text.replace_range(start..text.ceil_char_boundary(start + lost), slip);
        }
        let draft = Draft::of_parts(&[("typed.asm", &text)], &[], &Options::default());
        prop_assert!(draft.listing().contains("SOURCE STATEMENT"));
        if let Err(errors) = draft.finish().and_then(|assembly| assembly.object_deck().and_then(|_| assembly.ipl_deck())) {
            prop_assert!(shown(&errors).contains("typed.asm"));
        }
    }
}
