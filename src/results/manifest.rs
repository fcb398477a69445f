//! The list of the results in a folder, by which the next run tells them from the user's files.

use std::{collections::BTreeSet, path::Path};

use super::{Diagnostic, Result};

const HEADING: &str = "vigil360 results, format ";
const FORMAT: u32 = 1;

/// The first line of a manifest. Each further line is a file's name.
pub(crate) fn heading() -> String {
    format!("{HEADING}{FORMAT}\n")
}

/// The names in a manifest. One that could lead out of the folder, or is cut short, is passed over.
pub(crate) fn parse(bytes: &[u8]) -> Result<BTreeSet<String>> {
    let text = String::from_utf8_lossy(bytes);
    let mut lines = text.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
    match lines.next().and_then(|line| line.strip_prefix(HEADING)?.parse().ok()) {
        Some(FORMAT) => {
            let is_plain =
                |name: &&str| Path::new(name).file_name().is_some_and(|last| last == *name);
            Ok(lines.filter(is_plain).map(str::to_owned).collect())
        }
        Some(format) => Err(Diagnostic::error(format!(
            "has format {format}, and this vigil360 reads format {FORMAT}"
        ))),
        None => Ok(BTreeSet::new()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_sample_of_format_1_gives_its_names_but_none_outside_the_folder() {
        let sample = include_str!("../../tests/samples/manifest-1.txt");
        let names = parse(format!("{sample}../a\n/b\n..\nc/d\nsumm").as_bytes()).unwrap();
        let expected = ["00E.txt", "console.txt", "junit.xml", "report.html", "summary.json"];
        assert_eq!(Vec::from_iter(names), expected);
    }
}
