//! The paper's two tables as they are measured under the resident monitor.

use std::fmt::Write;

use crate::arch::Time;
use crate::experiment::{Summary, overhead::Overhead};
use crate::monitor::{Measured, Routine, RoutineCounts};
use crate::results::{Cell, Table};

/// Keefe's Table 2: each job with its seconds, normal and under the monitor, and his percentage.
const PUBLISHED_JOBS: [(&str, u64, u64, &str); 3] = [
    ("Keefe's COBOL compile and go", 284, 297, "4.6%"),
    ("Keefe's FORTRAN compile", 180, 194, "7.7%"),
    ("Keefe's RPG compile and go", 101, 107, "5.9%"),
];

/// The bytes of Keefe's monitor, alone and with his census.
const PUBLISHED_SIZES: [u64; 2] = [500, 2066];

/// The tables, unless the runs were under another monitor.
pub(super) fn tables(overhead: &Overhead) -> Option<Vec<Table>> {
    let mut routines =
        routines(&overhead.real, overhead.probe.as_ref(), "the run on the real time base")?;
    let modified = overhead.modified.resident.as_ref()?;
    let means = modified.routines.values().map(|counts| mean(counts, counts.trap_to_return));
    routines.columns.insert(3, "Modified base".into());
    for (row, mean) in routines.rows.iter_mut().zip(means.chain([dash(), dash()])) {
        row.insert(3, mean);
    }
    routines.notes.push(
        "\"Modified base\" is from trap to return in the other run, with any holding of I/O \
         interruptions. A routine that the job never used is timed with a small guest of our own."
            .into(),
    );
    Some(vec![routines, job(overhead), sizes(overhead)?])
}

fn dash() -> Cell {
    Cell::Figure("-".into())
}

fn mean(tally: &RoutineCounts, total: Time) -> Cell {
    if tally.count == 0 { dash() } else { tally.each(total).into() }
}

/// The tally from which the means of a routine are taken: the job's, unless it has not used it.
fn sample<'a>(
    routine: Routine,
    tally: &'a RoutineCounts,
    probe: Option<&'a Measured>,
) -> &'a RoutineCounts {
    probe
        .and_then(|measured| measured.routines.get(&routine))
        .filter(|_| tally.count == 0)
        .unwrap_or(tally)
}

pub(super) fn routines(run: &Summary, probe: Option<&Measured>, whence: &str) -> Option<Table> {
    let Measured { routines, upkeep, .. } = run.resident.as_ref()?;
    let mut table = Table::new(
        format!("Table 1. Overhead of the resident monitor's routines, Model {}", run.model),
        &[
            "Routine in monitor",
            "Counted",
            "Trap to return",
            "Keefe's Model 30",
            "Instructions",
            "Added each",
            "Added in all",
        ],
    );
    let routines = (routines.iter())
        .map(|(&it, tally)| (it.to_string(), it.published(), tally, sample(it, tally, probe)));
    let rows: Vec<_> =
        routines.chain([("IPL and timing unit".into(), None, upkeep, upkeep)]).collect();
    for (name, published, tally, sample) in &rows {
        let instructions = (sample.instructions + sample.count / 2).checked_div(sample.count);
        table.rows.push(vec![
            name.as_str().into(),
            tally.count.into(),
            mean(sample, sample.trap_to_return),
            published.map_or_else(dash, Cell::Time),
            instructions.map_or_else(dash, Cell::Count),
            mean(sample, sample.added),
            tally.added.into(),
        ]);
    }
    let count: u64 = rows.iter().map(|row| row.2.count).sum();
    let added: Time = rows.iter().map(|row| row.2.added).sum();
    table.rows.push(vec!["All".into(), count.into(), dash(), dash(), dash(), dash(), added.into()]);
    table.notes.push(format!(
        "These are means, measured in {whence}, and include the census and any other program that \
         is linked. \"Added\" leaves out what the bare machine takes for the same event."
    ));
    Some(table)
}

fn job(Overhead { bare, modified, real, .. }: &Overhead) -> Table {
    let mut table = Table::new(
        "Table 2. Execution time of the job",
        &["Time base", "Normal", "Under monitor", "Difference"],
    );
    let normal = bare.as_ref().unwrap_or(modified).process_ns;
    for (base, run) in [("real", real), ("modified", modified)] {
        let increase = Cell::increase(normal, run.elapsed_ns);
        table.rows.push(vec![base.into(), normal.into(), run.elapsed_ns.into(), increase]);
    }
    for (job, normal, monitored, difference) in PUBLISHED_JOBS {
        let [normal, monitored] =
            [normal, monitored].map(|seconds| Cell::Figure(format!("{seconds} s")));
        table.rows.push(vec![job.into(), normal, monitored, Cell::Figure(difference.into())]);
    }
    let note = match bare {
        Some(_) => "The first two rows are measured, against a run without the resident monitor.",
        None => {
            "The first two rows are measured. The job does not pass without the resident programs, \
             so the normal time is the process time on the modified time base."
        }
    };
    table.notes.push(note.into());
    table
}

fn sizes(Overhead { modified, real, .. }: &Overhead) -> Option<Table> {
    let columns = ["Bytes", "Real time base", "Modified", "Keefe's"];
    let mut table = Table::new("Storage of the resident monitor", &columns);
    let runs = [real.resident.as_ref()?, modified.resident.as_ref()?];
    for (with_programs, name) in ["Monitor", "Monitor and programs"].into_iter().enumerate() {
        let sizes = runs.map(|run| run.monitor_bytes + run.program_bytes * with_programs as u64);
        let sizes = sizes.into_iter().chain([PUBLISHED_SIZES[with_programs]]).map(Cell::Count);
        table.rows.push([name.into()].into_iter().chain(sizes).collect());
    }
    Some(table)
}

/// What the routines added on the real time base, as a layer that has the host monitor charge it.
pub(crate) fn charges(Overhead { real, probe, .. }: &Overhead) -> Option<String> {
    let mut layer = format!(
        "# What the resident monitor added to each event, on a Model {}.\n[charges_us]\n",
        real.model
    );
    for (&routine, tally) in &real.resident.as_ref()?.routines {
        let tally = sample(routine, tally, probe.as_ref());
        let nanos = tally.each(tally.added).nanos();
        let _ = writeln!(layer, "{} = {}.{:03}", key(routine)?, nanos / 1000, nanos % 1000);
    }
    Some(layer)
}

fn key(routine: Routine) -> Option<String> {
    serde_json::to_value(routine).ok()?.as_str().map(str::to_owned)
}
