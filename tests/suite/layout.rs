//! The order of the folders in `src/`, as the manual gives it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::Regex;

const SOURCE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/src");

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] }).collect()
}

fn captures<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    let pattern = Regex::new(pattern).unwrap();
    pattern.captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

fn folders() -> Vec<&'static str> {
    let page = include_str!("../../docs/design/architecture.md");
    captures(r"(?m)^\| `(\w+)/` \|", page.split_once("| `src/` |").unwrap().1)
}

/// The first name of each path that begins at the crate's root, in a file that is `depth` below it.
fn roots(text: &str, depth: usize) -> Vec<String> {
    let code = Regex::new("//.*").unwrap().replace_all(text, "");
    let mut roots = Vec::new();
    for start in ["crate::".to_owned(), "super::".repeat(depth)] {
        // An inline module's `super` is its file, so only imports at the margin are counted for it.
        let before = if start == "crate::" { r"\b" } else { r"(?m)^use " };
        for rest in captures(&format!(r"{before}{start}(\w+|\{{[^;]*)"), &code) {
            let flat = Regex::new(r"::(\{[^}]*\}|\w+)| as \w+").unwrap().replace_all(rest, "");
            roots.extend(captures(r"(\w+)", &flat).into_iter().map(str::to_owned));
        }
    }
    roots
}

#[test]
fn the_manual_lists_every_folder() {
    let entries = fs::read_dir(SOURCE).unwrap().map(|entry| entry.unwrap());
    let mut found: Vec<_> =
        entries.filter(|entry| entry.path().is_dir()).map(|entry| entry.file_name()).collect();
    let mut listed = folders();
    found.sort();
    listed.sort_unstable();
    assert_eq!(found, listed);
}

#[test]
fn a_folder_imports_only_from_those_below_it() {
    let folders = folders();
    let mut places: BTreeMap<&str, usize> = folders.iter().copied().zip(0..).collect();
    for export in captures(r"pub use ([^;]*)", include_str!("../../src/lib.rs")) {
        let names = captures(r"(\w+)", export);
        let place = places[names[0]];
        places.extend(names[1..].iter().map(|&name| (name, place)));
    }
    let mut imports = 0;
    for (place, folder) in folders.iter().enumerate() {
        for path in files(&Path::new(SOURCE).join(folder)) {
            let parts = path.strip_prefix(SOURCE).unwrap().components().count();
            let depth = parts - usize::from(path.ends_with("mod.rs"));
            for root in roots(&fs::read_to_string(&path).unwrap(), depth) {
                let is_below = places.get(&*root).is_some_and(|&other| other >= place);
                assert!(is_below, "{} imports {root}", path.display());
                imports += 1;
            }
        }
    }
    assert!(imports > 1000, "{imports}");
}
