//! `vigil360 overhead`: the same job bare and monitored.

use std::path::PathBuf;

use super::autosave::{self, Autosave};
use super::{
    Status, driver::Driver, folder::Folder, options::GuestOptions, results::Results, screen,
};
use crate::experiment::{Experiment, Outcome, Registry, Run, Summary, overhead::Overhead};
use crate::monitor::TimeBase;
use crate::report::{self, terminal};
use crate::results::{Diagnostic, Result, Table};

const OVERHEAD: &str = "overhead.json";
/// The resident monitor's measured times, as a layer for the host monitor.
const CHARGES: &str = "charges.toml";

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Experiment files, read as layers from left to right
    #[arg(value_name = "FILE.toml", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    options: GuestOptions,
}

pub(super) fn run(Arguments { files, options }: &Arguments, registry: Registry) -> Status {
    options.with_folder(files, |folder| {
        measure(&options.experiment(files, registry)?, options, folder, |_, summary| {
            &summary.tables
        })
    })
}

/// Runs the job each way, prints the tables, and writes the results of the experiment's own time base.
/// That run is first given to `introduce`, which chooses the tables to show before the paper's two.
pub(super) fn measure(
    experiment: &Experiment,
    options: &GuestOptions,
    folder: Option<&Folder>,
    introduce: impl for<'a> FnOnce(&Run, &'a Summary) -> &'a [Table],
) -> Status {
    let mut modified = experiment.start_on(TimeBase::Modified)?;
    let mut real = experiment.start_on(TimeBase::Real)?;
    let probe =
        real.system.monitor.resident().and_then(|resident| resident.probe(&real.system.machine));
    let files: &[&str] = if probe.is_some() { &[OVERHEAD, CHARGES] } else { &[OVERHEAD] };
    let mut results =
        folder.map(|folder| Results::prepare(folder, experiment, files)).transpose()?;
    let mut bare = experiment.start_bare();
    let mut own = Driver { autosave: Autosave::open(experiment)?, ..Driver::quiet(options.engine) };
    let mut driver = Driver::quiet(options.engine);
    for (base, run) in [(TimeBase::Modified, &mut modified), (TimeBase::Real, &mut real)] {
        match base == experiment.time_base() {
            true => own.finish(run, results.as_mut())?,
            false => driver.finish(run, None)?,
        }
    }
    bare.iter_mut().try_for_each(|run| driver.finish(run, None))?;

    let bare = bare.map(|run| run.summary());
    let bare = bare.filter(|summary| {
        summary.outcome == Outcome::Passed || !experiment.has_resident_programs()
    });
    let overhead = Overhead::new(bare, modified.summary(), real.summary(), probe);
    let (run, summary) = if experiment.time_base() == TimeBase::Real {
        (&real, &overhead.real)
    } else {
        (&modified, &overhead.modified)
    };
    let (papers_tables, mut summary) = (report::overhead::tables(&overhead), summary.clone());
    let mut saver = own.autosave.saver;
    saver.save_all(experiment, run, summary.outcome != Outcome::Passed);
    let account = saver.close(run);
    let mut errors = account.failures.clone();
    errors.extend(folder.and_then(|folder| write_tables(folder, &overhead).err()));
    if !errors.is_empty() {
        summary.note_unwritten();
    }
    errors.extend(results.and_then(|mut it| it.write_run(run, &mut summary, &papers_tables).err()));
    let failed = [&overhead.modified, &overhead.real]
        .into_iter()
        .chain(&overhead.bare)
        .find(|summary| summary.outcome != Outcome::Passed);
    let tables = introduce(run, &summary);
    let shown = failed.filter(|_| errors.is_empty()).unwrap_or(&summary);
    screen::say(&terminal::outcome(shown));
    autosave::show(&account, true);
    screen::show(tables.iter().chain(&papers_tables));
    if failed.is_some() {
        screen::complain(&Diagnostic::warning(
            "a run did not pass, so the tables cover only as much of the job as was done",
        ));
    }
    if errors.is_empty() {
        Ok(shown.outcome.exit_status())
    } else {
        Err(Diagnostic::together(errors))
    }
}

fn write_tables(folder: &Folder, overhead: &Overhead) -> Result<()> {
    let charges = report::measured::charges(overhead);
    let charges = charges.map_or(Ok(()), |layer| folder.write(CHARGES, layer.as_bytes()));
    folder.write(OVERHEAD, &report::json(overhead)).and(charges)
}
