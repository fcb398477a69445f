//! The code line by line with its counts, from which the listing, the page and lcov are made.

use std::{collections::BTreeMap, fmt::Write, path::Path};

use super::{way, ways_not_taken};
use crate::coverage::{Branch, CoverageFigures, Successor, code::Code};
use crate::{Address, media::file, report::terminal::harmless, results::Cell};

/// What stands in for the source of code that has none.
pub(crate) const DISASSEMBLY: &str = "disassembly.txt";

#[derive(Default)]
pub(super) struct ListingLine {
    pub(super) number: usize,
    pub(super) text: String,
    /// How often each of its instructions ran.
    counts: Vec<u64>,
    branches: Vec<(Branch, u64)>,
}

impl ListingLine {
    /// The count of its busiest instruction, if it has any.
    pub(super) fn count(&self) -> Option<u64> {
        self.counts.iter().copied().max()
    }

    pub(super) fn shown_count(&self) -> String {
        self.count().map(|count| Cell::Count(count).to_string()).unwrap_or_default()
    }

    /// How often it jumped, if it could have gone straight on instead.
    pub(super) fn shown_jumps(&self) -> String {
        let is_straight = |counted: &&(Branch, u64)| counted.0.way == Successor::Straight;
        let jumps = self.branches.iter().filter(|counted| !is_straight(counted));
        let sum = Cell::Count(jumps.fold(0, |sum, it| it.1.saturating_add(sum)));
        self.branches.iter().find(is_straight).map(|_| sum.to_string()).unwrap_or_default()
    }

    /// What a line that has run has left undone.
    pub(super) fn gaps(&self, code: &Code) -> Option<String> {
        let idle = self.counts.iter().filter(|&&count| count == 0).count();
        let idle = (idle > 0)
            .then(|| format!("{idle} of its {} instructions never ran", self.counts.len()));
        let untaken =
            self.branches.iter().filter(|counted| counted.1 == 0).map(|counted| counted.0.way);
        let gaps: Vec<String> = idle.into_iter().chain(ways_not_taken(code, untaken)).collect();
        (self.count() > Some(0) && !gaps.is_empty()).then(|| gaps.join("; "))
    }
}

/// A source file, or the disassembly.
pub(super) struct ListingFile {
    pub(super) name: String,
    file: Option<usize>,
    pub(super) lines: Vec<ListingLine>,
}

pub(crate) struct Listing<'a> {
    pub(super) measure: &'a CoverageFigures<'a>,
    pub(super) files: Vec<ListingFile>,
}

fn disassembled(measure: &CoverageFigures<'_>, address: Address) -> String {
    let text = measure.coverage.code.text(address);
    let line = format!("{address}  {:<12}  {text}", const_hex::encode_upper(text.bytes()));
    let operands: Vec<String> =
        measure.operands(address).map(|operand| operand.to_string()).collect();
    format!("{line:<50}{}", operands.join(" ")).trim_end().to_owned()
}

impl<'a> Listing<'a> {
    pub(crate) fn new(measure: &'a CoverageFigures<'a>) -> Self {
        let code = &measure.coverage.code;
        let place = |address| match code.part_at(address) {
            Some(part) => (Some(part.file), part.line),
            None => (None, address.index()),
        };
        let mut files = BTreeMap::<Option<usize>, BTreeMap<usize, ListingLine>>::new();
        for (address, count) in measure.statements() {
            let (file, number) = place(address);
            let line = files.entry(file).or_default().entry(number).or_default();
            line.counts.push(count);
            line.text = if file.is_none() { disassembled(measure, address) } else { String::new() };
        }
        for (branch, count) in measure.branches() {
            let (file, number) = place(branch.from);
            files
                .entry(file)
                .or_default()
                .entry(number)
                .or_default()
                .branches
                .push((branch, count));
        }
        let files = files.into_iter().map(|(file, lines)| ListingFile::new(measure, file, lines));
        Self { measure, files: files.collect() }
    }

    /// The text to which lcov's lines refer, if some of the code has no source.
    pub(crate) fn disassembly(&self) -> Option<String> {
        let file = self.files.iter().find(|listed| listed.file.is_none())?;
        Some(file.lines.iter().map(|line| format!("{}\n", line.text)).collect())
    }

    /// The annotated listing, without its tables.
    pub(super) fn text(&self) -> String {
        let (code, mut text) = (&self.measure.coverage.code, String::new());
        for ListingFile { name, lines, .. } in &self.files {
            let _ = writeln!(text, "\n{name}\n{:>13} {:>13} {:>5}", "Count", "Jumps", "Line");
            for line in lines {
                let count =
                    if line.count() == Some(0) { "#####".into() } else { line.shown_count() };
                let (jumps, ListingLine { number, text: source, .. }) = (line.shown_jumps(), line);
                text += format!("{count:>13} {jumps:>13} {number:>5}  {source}").trim_end();
                text += &line
                    .gaps(code)
                    .map_or("\n".into(), |gaps| format!("\n{:>13}  {gaps}\n", "^^^^^"));
            }
        }
        text
    }

    /// A tracefile for lcov's `genhtml`. `folder` is where any disassembly is.
    pub(crate) fn lcov(&self, folder: &Path) -> String {
        let (code, mut text) = (&self.measure.coverage.code, String::new());
        for ListingFile { file, lines, .. } in &self.files {
            let path = file
                .map_or_else(|| folder.join(DISASSEMBLY), |index| code.files[index].path.clone());
            let path = file::resolve(&path).unwrap_or(path).display().to_string();
            let _ = writeln!(text, "TN:\nSF:{}", harmless(&path).replace('\n', " "));
            let counted = || lines.iter().filter_map(|line| Some((line, line.count()?)));
            for (line, count) in counted() {
                for (index, (_, taken)) in line.branches.iter().enumerate() {
                    let taken = if count == 0 { "-".into() } else { taken.to_string() };
                    let _ = writeln!(text, "BRDA:{},0,{index},{taken}", line.number);
                }
            }
            let branches = || lines.iter().flat_map(|line| &line.branches);
            let taken = branches().filter(|counted| counted.1 > 0).count();
            let _ = writeln!(text, "BRF:{}\nBRH:{taken}", branches().count());
            text.extend(counted().map(|(line, count)| format!("DA:{},{count}\n", line.number)));
            let hit = counted().filter(|line| line.1 > 0).count();
            let _ = writeln!(text, "LF:{}\nLH:{hit}\nend_of_record", counted().count());
        }
        text
    }

    /// Each LCSAJ as its start, its end, its jump and its count.
    pub(super) fn lcsajs(&self) -> impl Iterator<Item = Vec<Cell>> {
        let code = &self.measure.coverage.code;
        self.measure.lcsajs().map(move |(start, end, count)| {
            let words = [code.place(start), code.place(end.from), way(code, end.way)];
            words.map(Cell::from).into_iter().chain([count.into()]).collect()
        })
    }
}

impl ListingFile {
    /// `counted` are the lines with selected instructions, by their numbers or addresses.
    fn new(
        measure: &CoverageFigures<'_>,
        file: Option<usize>,
        mut counted: BTreeMap<usize, ListingLine>,
    ) -> Self {
        let (code, selection) = (&measure.coverage.code, &measure.coverage.selection);
        let Some(index) = file else {
            let lines = (1..)
                .zip(counted.into_values())
                .map(|(number, line)| ListingLine { number, ..line });
            return Self { name: DISASSEMBLY.into(), file, lines: lines.collect() };
        };
        let source = &code.files[index].lines;
        let shown = match counted.keys().next().zip(counted.keys().next_back()) {
            Some((&first, &last)) if *selection != Default::default() => first..=last,
            _ => 1..=source.len(),
        };
        let line = |number: usize| {
            let text = harmless(&source[number - 1]);
            ListingLine { number, text, ..counted.remove(&number).unwrap_or_default() }
        };
        Self { name: code.file_name(index), file, lines: shown.map(line).collect() }
    }
}
