//! `vigil360 campaign`: many faults, one verdict each.

use std::path::{Path, PathBuf};
use std::time::Instant;

use indicatif::HumanDuration;

use super::folder::{Folder, JUNIT};
use super::screen::{self, Progress};
use super::{Status, driver::is_interrupted, options::GuestOptions};
use crate::campaign::{Campaign, CampaignSpec, Refusal, WorkerPool};
use crate::experiment::{Experiment, Registry, Run};
use crate::report::campaign::{counted, repeat};
use crate::report::{campaign as report, terminal};
use crate::results::{Cell, Diagnostic, Result};

const JOURNAL: &str = "campaign.journal";

/// The files of every campaign, and what makes each.
type CampaignWriter = fn(&Campaign) -> Vec<u8>;
const FILES: [(&str, CampaignWriter); 3] = [
    (JUNIT, report::junit::document),
    ("campaign.json", report::json),
    ("report.html", report::page::html),
];

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Experiment files, read as layers from left to right; one has a [sweep]
    #[arg(value_name = "FILE.toml", required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    options: GuestOptions,
    /// How many cases to run at once [default: one for each core]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
    /// Make the fault-free run, say how many cases there are, and stop
    #[arg(long)]
    count: bool,
}

pub(super) fn run(arguments: &Arguments, registry: Registry) -> Status {
    let lead = |pool: WorkerPool| lead(arguments, pool, &registry);
    arguments.options.with_workers::<CampaignSpec>(arguments.jobs, &registry, lead)
}

fn lead(arguments: &Arguments, pool: WorkerPool, registry: &Registry) -> Status {
    let work = |out: Option<&Folder>| lead_into(out, arguments, pool, registry);
    if arguments.count { work(None) } else { arguments.options.with_folder(&arguments.files, work) }
}

fn lead_into(
    out: Option<&Folder>,
    arguments: &Arguments,
    pool: WorkerPool,
    registry: &Registry,
) -> Status {
    let Arguments { files, options, count, .. } = arguments;
    let experiment = options.experiment(files, registry.clone())?;
    let folder = options.out.as_deref().filter(|_| !count);
    if let Some(out) = out {
        out.clear(&experiment)?;
        let mut names = FILES.iter().map(|(name, _)| *name).chain([JOURNAL]);
        names.try_for_each(|name| experiment.protect(&out.path().join(name)))?;
    }
    let mut campaign = match plan(&experiment, options) {
        Ok(campaign) => campaign,
        Err(Refusal::Mistake(mistake)) => return Err(mistake),
        Err(Refusal::Failed(summary)) => {
            screen::say(&terminal::outcome(&summary));
            screen::remark("That was the run without faults, which must pass before any is tried.");
            let junit = crate::report::junit::document(&summary);
            out.map(|out| out.write(JUNIT, &junit)).transpose()?;
            return Ok(summary.outcome.exit_status());
        }
    };
    announce(&campaign);
    if *count {
        return Ok(if campaign.cases().is_empty() { 6 } else { 0 });
    }
    if let Some(folder) = folder {
        resume(&mut campaign, folder)?;
    }
    judge(&mut campaign, pool)?;
    let saved = out.map_or(Ok(()), |out| write(&campaign, &experiment, out));
    let status = conclude(&campaign, folder.filter(|_| saved.is_ok()));
    saved.and_then(|()| campaign.close()).map(|()| status)
}

fn plan(experiment: &Experiment, options: &GuestOptions) -> Result<Campaign, Refusal> {
    let mut progress = Progress::new();
    Campaign::plan(experiment, options.engine, &mut |run: &mut Run| {
        if is_interrupted() {
            run.interrupt();
        }
        progress.update(|| format!("The run without faults has come to {}", run.process_time()));
    })
}

fn announce(campaign: &Campaign) {
    let (run, cases, space) = (&campaign.fault_free, campaign.cases().len(), campaign.space());
    let of = match space.len() {
        all if all == cases as u64 => String::new(),
        all => format!(" of {} combinations", Cell::Count(all)),
    };
    screen::say(&format!(
        "Without faults: {} instructions in {} of process time.\n{}{of}.\n",
        Cell::Count(run.instructions),
        run.process_ns,
        counted(cases, "case")
    ));
    campaign.emptiness.iter().chain(&campaign.warnings()).for_each(screen::complain);
}

fn resume(campaign: &mut Campaign, folder: &Path) -> Result<()> {
    if campaign.resume(&folder.join(JOURNAL))? {
        let cause = "the unfinished campaign here was a different one, so this starts afresh";
        screen::complain(&Diagnostic::warning(cause).in_file(folder));
    }
    if let done @ 1.. = campaign.judged().count() {
        screen::say(&format!("Resuming, with {} already judged.\n", counted(done, "case")));
    }
    Ok(())
}

fn judge(campaign: &mut Campaign, pool: WorkerPool) -> Result<()> {
    let (all, mut judged) = (campaign.cases().len(), campaign.judged().count());
    let (work, mut done) = (campaign.work_left(), 0);
    let (mut progress, began) = (Progress::new(), Instant::now());
    campaign.run(pool, &mut |step| {
        (judged, done) = (judged + 1, done + step);
        progress.update(|| {
            let left = began.elapsed().mul_f64((work - done) as f64 / done as f64);
            format!("{judged} of {all} cases judged, about {} left", HumanDuration(left))
        });
    })
}

/// Writes the results. One file that fails does not stop the rest.
fn write(campaign: &Campaign, experiment: &Experiment, out: &Folder) -> Result<()> {
    let folder = &out.path();
    let put = |name: &str, contents: &[u8]| {
        experiment.protect(&folder.join(name)).and_then(|()| out.write(name, contents))
    };
    let mut written = Vec::from(FILES.map(|(name, make)| put(name, &make(campaign))));
    let base = experiment.as_base(folder);
    for (number, finding) in report::numbered(campaign) {
        if repeat::has_file(campaign, number) {
            let text = repeat::experiment(campaign, finding, base.clone());
            written.push(put(&repeat::name(number), text.as_bytes()));
        }
    }
    written.into_iter().collect()
}

/// Shows the results, and returns the exit status.
fn conclude(campaign: &Campaign, folder: Option<&Path>) -> u8 {
    screen::say(&report::findings(campaign));
    screen::show(Some(&report::verdicts(campaign)).filter(|table| !table.rows.is_empty()));
    let (status, outcome) = report::outcome(campaign);
    let advice = match folder {
        None => "Add `--out DIR` to keep the results, and to be able to resume.".into(),
        Some(_) if !campaign.is_complete => "Give the same command again to resume.".into(),
        Some(folder) if campaign.findings.is_empty() => format!("Results: {}", folder.display()),
        Some(folder) => {
            format!("To repeat finding 1: vigil360 run {}", folder.join(repeat::name(1)).display())
        }
    };
    screen::say(&format!("\n{outcome}\n  {advice}\n"));
    status
}
