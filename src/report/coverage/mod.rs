//! Coverage as tables, an annotated listing, a page and an lcov tracefile.

mod listing;

use askama::Template;

pub(crate) use self::listing::{DISASSEMBLY, Listing};
use super::campaign::counted;
use super::page::{Grid, grids};
use super::terminal::{self, harmless};
use crate::coverage::{CoverageFigures, Group, Ratio, Successor, code::Code};
use crate::results::{Cell, Table};

/// How each file of a chosen case begins.
pub(crate) const HEADING: &str = "# A case that `vigil360 cover` has chosen";

pub(crate) const LISTING: &str = "coverage.txt";

pub(crate) const LEVELS: [&str; 3] = ["TER1", "TER2", "TER3"];
const COLUMNS: [&str; 6] = ["Statements", "TER1", "Branches", "TER2", "LCSAJs", "TER3"];

/// How many of the places to which an unresolved branch has gone are named.
const TARGETS_SHOWN: usize = 4;

fn cells(name: impl Into<Cell>, ratios: [Ratio; 3]) -> Vec<Cell> {
    let pair = |ratio: Ratio| {
        let counts = format!("{} of {}", Cell::Count(ratio.reached), Cell::Count(ratio.all));
        [Cell::Figure(counts), Cell::BasisPoints(ratio.basis_points())]
    };
    [name.into()].into_iter().chain(ratios.into_iter().flat_map(pair)).collect()
}

fn way(code: &Code, way: Successor) -> String {
    match way {
        Successor::Straight => "straight on".into(),
        Successor::To(address) if code.part_at(address).is_none() => address.to_string(),
        Successor::To(address) => format!("{} ({})", code.place(address), code.name(address)),
        Successor::Unresolved => "unresolved".into(),
        Successor::Out => "out, by a new PSW".into(),
    }
}

fn ways_not_taken(
    code: &Code,
    ways: impl Iterator<Item = Successor>,
) -> impl Iterator<Item = String> {
    ways.map(|way| match way {
        Successor::Straight => "never goes straight on".into(),
        Successor::To(address) => format!("never jumps to {}", code.name(address)),
        Successor::Unresolved | Successor::Out => "never jumps".into(),
    })
}

/// The three ratios, by file and for all.
pub(crate) fn ratios(measure: &CoverageFigures<'_>) -> Table {
    let coverage = measure.coverage;
    let (code, runs) = (&coverage.code, coverage.runs());
    let title = format!("Coverage of {}", counted(runs as usize, "run"));
    let mut table = Table::new(title, &[&["Code"][..], &COLUMNS].concat());
    let files = measure.ratios_by(|address| code.part_at(address).map(|part| part.file));
    for (file, ratios) in files.iter().filter(|_| files.len() > 1) {
        table
            .rows
            .push(cells(file.map_or("no source".into(), |index| code.file_name(index)), *ratios));
    }
    table.rows.push(cells("all", measure.ratios()));
    if runs > 1 {
        let first = measure.running_ratios(&[&coverage.groups[0]])[0];
        table.rows.push(cells("the first run alone", first));
    }
    if coverage.other_code && measure.ratios()[0].reached == 0 {
        table
            .notes
            .push("Only other code ran at these addresses. Is `at` right in [[symbols]]?".into());
    }
    if !coverage.complete {
        table
            .notes
            .push("The runs were interrupted, so this is only what they reached so far.".into());
    }
    table
}

pub(crate) fn unresolved(measure: &CoverageFigures<'_>) -> Table {
    let code = &measure.coverage.code;
    let title = "Indirect branches that the static pass could not resolve";
    let mut table = Table::new(title, &["Place", "Branch", "Seen to go to"]);
    for (from, targets) in measure.strays() {
        let mut names: Vec<String> =
            targets.iter().take(TARGETS_SHOWN).map(|&to| code.name(to)).collect();
        if targets.len() > TARGETS_SHOWN {
            names.push(format!("{} more", targets.len() - TARGETS_SHOWN));
        }
        table.rows.push(
            [code.place(from), code.statement(from), names.join(", ")].map(Cell::from).into(),
        );
    }
    table
}

/// The runs of a subset, and what they reach one after the other.
pub(crate) fn subset(measure: &CoverageFigures<'_>, chosen: &[&Group]) -> Table {
    let title = format!("The same coverage from {}", counted(chosen.len(), "run"));
    let mut table = Table::new(title, &[&["Number", "Run"][..], &LEVELS].concat());
    let running = measure.running_ratios(chosen);
    for (number, (group, ratios)) in (1_u64..).zip(chosen.iter().zip(running)) {
        let shares = ratios.map(|ratio| Cell::BasisPoints(ratio.basis_points()));
        table
            .rows
            .push([number.into(), group.name.as_str().into()].into_iter().chain(shares).collect());
    }
    table.rows.retain(|_| measure.coverage.runs() > 1);
    table
}

pub(crate) fn case_name(number: usize) -> String {
    format!("case-{number}.toml")
}

/// A chosen run as a layer over the experiment without its sweep.
pub(crate) fn case(group: &Group) -> String {
    let name = harmless(&group.name).replace('\n', " ");
    format!("{HEADING}: {name}\n{}", group.layer.as_deref().unwrap_or_default())
}

#[derive(Template)]
#[template(path = "coverage.html")]
struct CoveragePage<'a> {
    title: &'a str,
    tiles: Vec<(&'a str, &'a str, Cell, Cell)>,
    tables: Vec<Grid>,
    lcsajs: Vec<Grid>,
    files: &'a [listing::ListingFile],
    code: &'a Code,
}

impl Listing<'_> {
    fn lcsaj_table(&self) -> Table {
        let columns = ["Start", "End", "Jump", "Count"];
        Table {
            rows: self.lcsajs().collect(),
            ..Table::new("Linear code sequences and jumps", &columns)
        }
    }

    /// The annotated listing, between `tables` and the LCSAJs.
    pub(crate) fn annotated(&self, tables: &[Table]) -> String {
        let head: Vec<String> = tables.iter().map(terminal::table).collect();
        let lcsajs = terminal::table(&self.lcsaj_table());
        harmless(&format!("{}{}\n{lcsajs}", head.join("\n"), self.text()))
    }

    /// The same as a page. The first of `tables` is that of the ratios.
    pub(crate) fn html(&self, tables: &[Table]) -> String {
        let figures = cells("", self.measure.ratios());
        let tile = |i: usize| {
            (LEVELS[i], COLUMNS[2 * i], figures[2 * i + 2].clone(), figures[2 * i + 1].clone())
        };
        let page = CoveragePage {
            title: &tables[0].title,
            tiles: (0..3).map(tile).collect(),
            tables: grids(tables, LISTING),
            lcsajs: grids(&[self.lcsaj_table()], LISTING),
            files: &self.files,
            code: &self.measure.coverage.code,
        };
        page.render().expect("a page is written to memory")
    }
}
