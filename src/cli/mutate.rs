//! `vigil360 mutate`: the changes to the code that no test notices.

use super::study::{self, Study};
use super::{Status, screen};
use crate::coverage::{mutation, trials::TrialRunner};
use crate::{
    Diagnostic, Outcome, Registry, media::file, report::mutation::MutationReport, results::Cell,
};

const FILE: &str = "mutation.json";

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    study: Study,
    /// Exit with status 1 if less than this percentage of the mutants is killed
    #[arg(long, value_name = "PERCENT", value_parser = study::percentage)]
    at_least: Option<i64>,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Status {
    arguments.study.with_runner(registry, |runner| lead(arguments, runner))
}

fn lead(Arguments { study, at_least }: &Arguments, runner: &mut TrialRunner<'_>) -> Status {
    let subject = study.read(runner.pool.registry)?;
    if subject.tests.is_empty() {
        return Err(Diagnostic::error("a source by itself has no tests to kill mutants")
            .help("name an experiment file that runs it"));
    }
    subject.require_monitor("mutate")?;
    let path =
        study.options.out.as_deref().map(|folder| subject.result(folder, FILE)).transpose()?;
    let baseline = subject.baseline(runner)?;
    if let Some(status) = study::show_failures(&baseline) {
        screen::remark("The tests must pass with the code as it is, before any mutant is tried.");
        return Ok(status);
    }
    let mutants = mutation::mutate(&baseline, runner)?;
    let report = MutationReport { code: &baseline.coverage.code, mutants: &mutants };
    screen::say(&report.text());
    let missed = at_least.filter(|&least| report.score().basis_points() < least);
    if let Some(least) = missed {
        screen::say(&format!("That is below {}.\n", Cell::BasisPoints(least)));
    }
    path.map_or(Ok(()), |(_lock, path)| file::replace(&path, &report.json()))?;
    Ok(if report.is_complete() {
        missed.is_some().into()
    } else {
        Outcome::Interrupted.exit_status()
    })
}
