//! `vigil360 cover`: which statements, branches and LCSAJs the runs reach.

use std::fs;
use std::path::{Path, PathBuf};

use super::study::{self, Study, TestedCode};
use super::{Status, folder::Folder, screen};
use crate::coverage::{Coverage, CoverageFigures, Group, code::Selection, trials::TrialRunner};
use crate::report::coverage::{DISASSEMBLY, LEVELS, LISTING, Listing};
use crate::report::{coverage as report, terminal};
use crate::results::{Cell, Table};
use crate::{Diagnostic, Registry, Result, media::file};

const STORED: &str = "coverage.json";
const FILES: [&str; 5] = [STORED, LISTING, "coverage.html", "lcov.info", DISASSEMBLY];

#[derive(clap::Args)]
pub(super) struct Arguments {
    #[command(flatten)]
    study: Study,
    /// Add the runs of earlier results: their folders, or the coverage.json in each
    #[arg(long, value_name = "DIR", num_args = 1..)]
    merge: Vec<PathBuf>,
    /// Exit with status 1 if a ratio is below its percentage
    #[arg(long, value_name = "TER1[,TER2[,TER3]]", value_delimiter = ',', value_parser = study::percentage)]
    at_least: Vec<i64>,
}

pub(super) fn run(arguments: &Arguments, registry: &Registry) -> Status {
    arguments.study.with_runner(registry, |runner| lead(arguments, runner))
}

fn lead(Arguments { study, merge, at_least }: &Arguments, runner: &mut TrialRunner<'_>) -> Status {
    if at_least.len() > LEVELS.len() {
        return Err(Diagnostic::error(
            "`--at-least` takes up to three percentages, as in 100,90,50",
        ));
    }
    let subject =
        (study.has_inputs() || merge.is_empty()).then(|| study.read(runner.pool.registry));
    let (subject, earlier) = (subject.transpose()?, open(merge)?);
    let folder = study.options.out.as_deref();
    let protect =
        |path: &Path| subject.as_ref().map_or(Ok(()), |tested: &TestedCode| tested.protect(path));
    let _lock = folder.map(Folder::lock).transpose()?;
    if let Some(folder) = folder {
        FILES.iter().try_for_each(|name| protect(&folder.join(name)))?;
    }
    let baseline = subject.as_ref().map(|subject| subject.baseline(runner)).transpose()?;
    let failure = baseline.as_ref().and_then(study::show_failures);
    if let (None, Some([(_, only)])) =
        (failure, baseline.as_ref().map(|baseline| &baseline.summaries[..]))
    {
        screen::say(&terminal::outcome(only));
    }
    let coverage = merged(baseline.map(|baseline| baseline.coverage), earlier, study)?;
    let measure = CoverageFigures::new(&coverage)?;
    let chosen = measure.subset();
    let mut tables = vec![
        report::ratios(&measure),
        report::unresolved(&measure),
        report::subset(&measure, &chosen),
    ];
    tables.retain(|table| !table.rows.is_empty());
    let saved = folder.map_or(Ok(()), |folder| write(&measure, &tables, &chosen, folder, &protect));
    screen::show(&tables[..1]);
    tables[1..].iter().for_each(study::show_abridged);
    screen::say(&match folder {
        Some(folder) => format!("\nListing: {}\n", folder.join(LISTING).display()),
        None => "\nAdd `--out DIR` for the annotated listing, its page, and lcov.\n".into(),
    });
    let is_short = falls_short(&measure, at_least);
    saved.map(|()| failure.unwrap_or(is_short.into()))
}

fn open(paths: &[PathBuf]) -> Result<Vec<(PathBuf, Coverage)>> {
    let files =
        paths.iter().map(|path| if path.is_dir() { path.join(STORED) } else { path.clone() });
    files.map(|path| Coverage::open(&path).map(|coverage| (path, coverage))).collect()
}

/// The new runs with the `earlier` ones. The selection is the command's, or else the first one's.
fn merged(
    new: Option<Coverage>,
    earlier: Vec<(PathBuf, Coverage)>,
    study: &Study,
) -> Result<Coverage> {
    let mut earlier = earlier.into_iter();
    let mut all =
        new.or_else(|| earlier.next().map(|coverage| coverage.1)).expect("there are runs or files");
    earlier.try_for_each(|(path, more)| all.merge(&more).map_err(|error| error.in_file(path)))?;
    let selection = Selection::read(&study.ranges, &study.routines, &all.code.symbols)?;
    if selection != Selection::default() {
        all.selection = selection;
    }
    Ok(all)
}

/// Writes the results. One file that fails does not stop the rest.
fn write(
    measure: &CoverageFigures<'_>,
    tables: &[Table],
    chosen: &[&Group],
    folder: &Path,
    protect: &dyn Fn(&Path) -> Result<()>,
) -> Result<()> {
    let listing = Listing::new(measure);
    let texts = [listing.annotated(tables), listing.html(tables), listing.lcov(folder)];
    let texts = texts.into_iter().chain(listing.disassembly()).map(String::into_bytes);
    let contents = [measure.coverage.to_json(folder)].into_iter().chain(texts);
    let put = |(name, contents): (&str, Vec<u8>)| file::replace(&folder.join(name), &contents);
    let mut written: Vec<_> = FILES.into_iter().zip(contents).map(put).collect();

    let has_cases = measure.coverage.groups.iter().any(|group| group.layer.is_some());
    let mut paths = (1..).map(|number| folder.join(report::case_name(number)));
    for (group, path) in chosen.iter().filter(|_| has_cases).zip(&mut paths) {
        written.push(
            protect(&path).and_then(|()| file::replace(&path, report::case(group).as_bytes())),
        );
    }
    // Further cases from an earlier command would pass for this one's.
    let is_ours = |path: &PathBuf| {
        fs::read(path).is_ok_and(|bytes| bytes.starts_with(report::HEADING.as_bytes()))
    };
    for path in paths.take_while(is_ours).filter(|path| protect(path).is_ok()) {
        let _ = fs::remove_file(path);
    }
    written.into_iter().collect()
}

/// Says which ratios are below what is asked.
fn falls_short(measure: &CoverageFigures<'_>, at_least: &[i64]) -> bool {
    let levels = LEVELS.into_iter().zip(measure.ratios()).zip(at_least);
    let short = levels.filter(|&((_, ratio), &least)| ratio.basis_points() < least);
    let say = |((level, _), &least)| {
        screen::say(&format!("{level} is below {}.\n", Cell::BasisPoints(least)))
    };
    short.map(say).count() > 0
}
