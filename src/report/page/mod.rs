//! `report.html`: one page that needs no other file and runs no script.
//!
//! Every part has a limit, so the page stays small however long the run was.

mod chart;
mod marks;
mod timeline;

use askama::Template;

pub(crate) use self::marks::TimelineMarks;
use self::{chart::Chart, timeline::Timeline};
use super::terminal::harmless;
use crate::experiment::{Outcome, Run, Summary};
use crate::machine::Device;
use crate::monitor::{MonitorKind, TimeBase};
use crate::results::{Cell, Check, Table};

/// How many bytes of the console and the printouts are shown, together. Escaping can make them
/// five times as many.
const PAPER_BYTES: usize = 500_000;

/// The most histograms in each of the two groups, cells in all tables, and checks.
const MOST_CHARTS: usize = 60;
const MOST_CELLS: usize = 12_000;
const MOST_CHECKS: usize = 200;

/// The most bytes of a cell or check, and of the outcome's message.
const LONGEST_CELL: usize = 300;
const LONGEST_MESSAGE: usize = 10_000;

/// How many faults and notes are listed beneath the timeline.
const MARKS_LISTED: usize = 8;

/// The rows of a table that the style sheet shows without scrolling.
pub(super) const ROWS_IN_SIGHT: usize = 18;

#[derive(Template)]
#[template(path = "report.html")]
struct RunPage<'a> {
    summary: &'a Summary,
    /// The style of the outcome.
    mood: &'static str,
    message: String,
    machine: String,
    tiles: Vec<(&'static str, Cell)>,
    checks: Vec<Check>,
    timeline: Option<Timeline>,
    overhead: Vec<Grid>,
    charts: Vec<Chart>,
    /// The histograms of parts, such as single devices.
    part_charts: Vec<Chart>,
    tables: Vec<Grid>,
    papers: Vec<Printout>,
}

/// A table, with each cell's text and whether it is set to the right.
pub(super) struct Grid {
    pub(super) title: String,
    pub(super) columns: Vec<(String, bool)>,
    pub(super) rows: Vec<Vec<(String, bool)>>,
    pub(super) notes: Vec<String>,
}

struct Printout {
    title: String,
    is_console: bool,
    pages: Vec<String>,
}

/// The page for a run, whose `overhead` tables the caller has made.
pub(crate) fn html(
    run: &Run,
    summary: &Summary,
    marks: &TimelineMarks,
    overhead: &[Table],
) -> String {
    let reports = run.reports();
    let lanes: Vec<_> = reports.iter().flat_map(|report| &report.lanes).collect();

    let kind = |device| run.device(device).map_or("", Device::kind);
    let charts = |of_parts: bool| {
        let all = reports.iter().flat_map(|report| &report.distributions);
        let drawn = all.filter(|distribution| {
            distribution.part.is_some() == of_parts && distribution.histogram.count() > 0
        });
        drawn.take(MOST_CHARTS).map(Chart::new).collect()
    };
    let page = RunPage {
        summary,
        mood: match summary.outcome {
            Outcome::Passed => "good",
            Outcome::Interrupted | Outcome::FaultNotFired | Outcome::Limit => "doubtful",
            _ => "bad",
        },
        message: abridged(&summary.message, LONGEST_MESSAGE, "summary.json"),
        machine: machine(summary),
        tiles: tiles(summary, marks),
        checks: checks(&summary.checks),
        timeline: Timeline::new(&lanes, marks, summary.process_ns, kind),
        overhead: grids(overhead, "summary.json"),
        charts: charts(false),
        part_charts: charts(true),
        tables: grids(&summary.tables, "summary.json"),
        papers: papers(run),
    };
    harmless(&page.to_string())
}

fn machine(summary: &Summary) -> String {
    let monitor = match (summary.monitor, summary.time_base) {
        (MonitorKind::None, _) => "no monitor",
        (MonitorKind::Resident, TimeBase::Modified) => {
            "under the resident monitor, on the modified time base"
        }
        (MonitorKind::Resident, TimeBase::Real) => {
            "under the resident monitor, on the real time base"
        }
        (_, TimeBase::Modified) => "under the monitor, on the modified time base",
        (_, TimeBase::Real) => "under the monitor, on the real time base",
    };
    format!("System/360 Model {}, {monitor}", summary.model)
}

fn tiles(summary: &Summary, marks: &TimelineMarks) -> Vec<(&'static str, Cell)> {
    let Summary { events, process_ns, wait_ns, .. } = *summary;
    let interruptions =
        events.svc + events.io + events.external + events.program + events.machine_check;
    let faults: u64 = marks.iter().filter(|mark| mark.is_fault).map(|mark| mark.count).sum();
    vec![
        ("process time", process_ns.into()),
        ("elapsed time", summary.elapsed_ns.into()),
        ("CPU busy", Cell::share((process_ns - wait_ns).nanos(), process_ns.nanos())),
        ("instructions", summary.instructions.into()),
        ("interruptions", interruptions.into()),
        ("faults fired", faults.into()),
    ]
}

/// The checks, those that failed first.
fn checks(all: &[Check]) -> Vec<Check> {
    let (failed, held): (Vec<_>, Vec<_>) = all.iter().partition(|check| check.failure.is_some());
    let shown = failed.into_iter().chain(held).take(MOST_CHECKS);
    shown
        .map(|check| Check::new(clipped(&check.name), check.failure.as_deref().map(clipped)))
        .collect()
}

fn clipped(text: &str) -> String {
    let kept = &text[..text.floor_char_boundary(LONGEST_CELL)];
    if kept.len() < text.len() { format!("{kept}…") } else { text.to_owned() }
}

/// The tables, as far as there is room. The file `whole` has the rest.
pub(super) fn grids(tables: &[Table], whole: &str) -> Vec<Grid> {
    let grid = |table: &Table| {
        let words: Vec<bool> =
            (0..table.columns.len()).map(|column| table.is_words(column)).collect();
        let is_number = |column: usize| words.get(column) == Some(&false);
        let cells = |row: &Vec<Cell>| {
            row.iter()
                .enumerate()
                .map(|(at, it)| (clipped(&it.to_string()), is_number(at)))
                .collect()
        };
        let room = MOST_CELLS / tables.len() / table.columns.len().max(1);
        let mut notes = table.notes.clone();
        if table.rows.len() > room {
            notes.push(format!("{whole} has {} more rows.", table.rows.len() - room));
        }
        let columns = table.columns.iter().enumerate();
        Grid {
            title: table.title.clone(),
            columns: columns.map(|(at, name)| (name.clone(), is_number(at))).collect(),
            rows: table.rows.iter().take(room).map(cells).collect(),
            notes,
        }
    };
    tables.iter().map(grid).collect()
}

fn papers(run: &Run) -> Vec<Printout> {
    let mut files = run.device_files();
    files.retain(|(name, contents)| name.ends_with(".txt") && !contents.is_empty());
    let paper = |(name, contents): &(String, Vec<u8>)| {
        let text = abridged(&String::from_utf8_lossy(contents), PAPER_BYTES / files.len(), name);
        let is_console = name == "console.txt";
        // A line that is struck twice is shown as two.
        let pages = text.split('\u{C}').map(|page| page.trim_end().replace('\r', "\n"));
        let mut pages: Vec<String> = pages.filter(|page| !page.is_empty()).collect();
        // Each page costs its markup, so a guest that ejects after every line gets one long one.
        if pages.len() * files.len() > PAPER_BYTES / 100 {
            pages = vec![pages.join("\n")];
        }
        let title = match is_console {
            true => "Console".to_owned(),
            false => format!("Printout of {}", name.trim_end_matches(".txt")),
        };
        Printout { title, is_console, pages }
    };
    files.iter().map(paper).collect()
}

/// `text`, or its beginning and its end if it has more than `most` bytes.
fn abridged(text: &str, most: usize, whole: &str) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let head = &text[..text.floor_char_boundary(most / 2)];
    let tail = &text[text.ceil_char_boundary(text.len() - most / 2)..];
    let left_out = Cell::Count((text.len() - head.len() - tail.len()) as u64);
    format!("{head}\n\n[{left_out} bytes are left out here; {whole} has them]\n\n{tail}")
}
