//! `vigil360 paths`: a routine's complete paths, and which of them the tests run.

use super::study::{self, Study};
use super::{Status, screen};
use crate::coverage::{paths::PathQuery, trials::TrialRunner};
use crate::report::{paths as report, terminal::harmless};
use crate::{Diagnostic, Outcome, Registry, media::file};

const FILE: &str = "paths.txt";

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    study: Study,
    /// Stop at this many complete paths
    #[arg(long, value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u16).range(1..=10_000))]
    most: u16,
    /// Registers and DS fields that are set when the routine is entered
    #[arg(long, value_name = "R2,F0,FIELD", value_delimiter = ',')]
    given: Vec<String>,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Status {
    arguments.study.with_runner(registry, |runner| lead(arguments, runner))
}

fn lead(Arguments { study, most, given }: &Arguments, runner: &mut TrialRunner<'_>) -> Status {
    let subject = study.read(runner.pool.registry)?;
    if subject.selection == Default::default() {
        return Err(Diagnostic::error("no routine is named")
            .help("add `--routine ENTRY` or `--range FROM..TO`"));
    }
    subject.require_monitor("paths")?;
    let path =
        study.options.out.as_deref().map(|folder| subject.result(folder, FILE)).transpose()?;
    let baseline = subject.baseline(runner)?;
    let failure = study::show_failures(&baseline);
    let routines = PathQuery { most: usize::from(*most), given }.ask(&baseline, runner)?;

    let code = &baseline.coverage.code;
    let texts: Vec<String> = routines.iter().map(|routine| report::text(code, routine)).collect();
    let unset = routines.iter().flat_map(|routine| &routine.unset);
    let warnings: Vec<Diagnostic> = unset.map(|found| report::warning(code, found)).collect();
    screen::say(&texts.join("\n"));
    warnings.iter().for_each(screen::complain);
    if let Some((_lock, path)) = path {
        let all: Vec<String> = texts
            .into_iter()
            .chain(warnings.iter().map(|warning| format!("{warning}\n")))
            .collect();
        file::replace(&path, harmless(&all.join("\n")).as_bytes())?;
    }
    if (runner.pool.stop)() {
        screen::remark("The runs were interrupted, so more paths may be run than is shown.");
        return Ok(Outcome::Interrupted.exit_status());
    }
    Ok(failure.unwrap_or(routines.iter().any(|routine| routine.loops.is_err()).into()))
}
