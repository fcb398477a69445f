//! Campaigns: many runs, each with one fault, each begun just ahead of that fault, and each judged.

mod baseline;
mod cases;
mod design;
mod findings;
mod journal;
mod judge;
mod policy;
mod route;
mod runner;
mod space;
mod spec;
mod usage;
mod workers;

use std::{collections::BTreeMap, path::Path, sync::Arc};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use self::judge::{Judge, JudgeBuilder};
pub(crate) use self::runner::{CaseRunner, Task, WorkerPool};
pub(crate) use self::{
    cases::Cases, findings::Finding, judge::Judgement, space::Case, spec::CampaignSpec,
};
use self::{journal::CaseJournal, policy::Named, space::Space, spec::Judged};
use crate::experiment::sweep::{Sweep, SweepKind};
use crate::monitor::Host;
use crate::results::Verdict;
use crate::{Diagnostic, Engine, Experiment, Outcome, Result, Run, Summary, Time, Until};

/// What is added to the fault-free run before it is multiplied into a budget. However short the
/// job, a guest may retry a hundred times, rewind a reel, or wait minutes for a dead device.
const GRACE: Length = Length { process_ns: Time::from_secs(200), instructions: 3_000_000 };

/// How long a run is, or may be.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Length {
    pub(crate) process_ns: Time,
    pub(crate) instructions: u64,
}

/// How the guest has fared with single transient errors.
#[derive(Clone, Copy, Serialize)]
pub(crate) struct Survival {
    pub(crate) cases: u64,
    pub(crate) survived: u64,
}

/// Why a campaign cannot begin.
pub(crate) enum Refusal {
    Mistake(Diagnostic),
    /// The fault-free run did not pass.
    Failed(Box<Summary>),
}

impl From<Diagnostic> for Refusal {
    fn from(mistake: Diagnostic) -> Self {
        Self::Mistake(mistake)
    }
}

pub(crate) struct Campaign {
    spec: Arc<CampaignSpec>,
    /// The coordinator's own, for shrinking.
    runner: CaseRunner,
    /// The run at IPL, with the cases' limits.
    origin: Run,
    /// A hash of the state at IPL and the spec, on which every judgement depends.
    fingerprint: u128,
    journal: Option<CaseJournal>,
    pub(crate) fault_free: Summary,
    pub(crate) budget: Length,
    /// For each case, once it has been run.
    judgements: Vec<Option<Judged>>,
    /// Why there is no case, if there is none.
    pub(crate) emptiness: Option<Diagnostic>,
    pub(crate) findings: Vec<Finding>,
    /// Every case is judged, and every finding shrunk.
    pub(crate) is_complete: bool,
}

impl Campaign {
    /// Makes the fault-free run, which `watch` may interrupt, and chooses the cases.
    pub(crate) fn plan(
        experiment: &Experiment,
        engine: Engine,
        watch: &mut dyn FnMut(&mut Run),
    ) -> Result<Self, Refusal> {
        let sweep = experiment.sweep.as_ref().ok_or_else(|| {
            Diagnostic::error("there is nothing to try: no layer has a [sweep]")
                .help("an empty one tries each error on the first of each command to each device")
        })?;
        let (mut host, mut run) = (Host::quiet(engine)?, experiment.start());
        let baseline = baseline::baseline(&mut run, &sweep.subject, &mut host, watch)?;
        let fault_free = run.summary();
        if fault_free.outcome != Outcome::Passed {
            return Err(Refusal::Failed(fault_free.into()));
        }
        let space = Space::new(sweep, &baseline, &run);
        let cases = design::choose(sweep.design, &space).map_err(|cause| {
            let advice = "narrow it, or take a sample with `design = \"random\"` and `cases`";
            sweep.place.clone().with_message(&cause).help(advice)
        })?;
        let emptiness = cases.is_empty().then(|| emptiness(sweep, baseline.has_entered));
        let (rules, mut origin) = (&experiment.rules, experiment.start());
        let (process_ns, instructions) = origin.tighten_limits(
            (run.process_time() + GRACE.process_ns) * rules.budget,
            (run.instructions() + GRACE.instructions).saturating_mul(rules.budget),
        );
        let budget = Length { process_ns, instructions };
        if rules.checks != Some(true) {
            origin.drop_census();
        }
        let mut judge = Judge::new(rules.clone(), &run, baseline.writing);
        // Shrinking may go back to the first visit to any site.
        let earliest = cases.iter().map(|&case| space.start(Case { nth: 1, ..case })).min();
        let mut departure = origin.clone();
        if let Some(earliest) = earliest {
            departure.advance(&mut host, Until::ProcessTime(earliest));
            let mut builder = JudgeBuilder { host: &mut host, watch, departure: &departure };
            builder.show_timing(&mut judge, &run, budget)?;
            builder.show_statistics(&mut judge, space.probes(&run))?;
        }
        let spec = Arc::new(CampaignSpec { space, cases, judge, named: Named::of(sweep) });
        let described = postcard::to_stdvec(&spec).expect("a spec is plain data");
        Ok(Self {
            fingerprint: xxh3_128_with_seed(&described, xxh3_64(&origin.to_bytes()?)),
            judgements: vec![None; spec.cases.len()],
            runner: CaseRunner::new(engine, host, vec![departure]),
            spec,
            origin,
            journal: None,
            emptiness,
            fault_free,
            budget,
            findings: Vec::new(),
            is_complete: false,
        })
    }

    /// Takes the finished cases from the journal at `path`, and adds to it from now on. Returns
    /// whether another campaign's journal had to make way.
    pub(crate) fn resume(&mut self, path: &Path) -> Result<bool> {
        let (journal, was_foreign) =
            CaseJournal::open(path, self.fingerprint, &mut self.judgements)?;
        self.journal = Some(journal);
        Ok(was_foreign)
    }

    /// Removes the journal of a campaign whose complete results have been written.
    pub(crate) fn close(&mut self) -> Result<()> {
        self.journal.take().filter(|_| self.is_complete).map_or(Ok(()), CaseJournal::remove)
    }

    /// What the cases still to run will cost, in the units that [`Self::run`] reports: the process
    /// time of the fault-free run after each one's start.
    pub(crate) fn work_left(&self) -> u64 {
        self.pending().map(|index| weight(&self.spec, &self.fault_free, index)).sum()
    }

    fn pending(&self) -> impl Iterator<Item = usize> {
        (0..self.judgements.len()).filter(|&index| self.judgements[index].is_none())
    }

    /// Judges the cases that are left, until the pool is stopped, and makes the findings.
    /// `progress` is told of the work that each case has taken off [`Self::work_left`].
    pub(crate) fn run(
        &mut self,
        pool: WorkerPool<'_>,
        progress: &mut dyn FnMut(u64),
    ) -> Result<()> {
        let spec = self.spec.clone();
        let CampaignSpec { space, cases, .. } = &*spec;
        let mut pending: Vec<usize> = self.pending().collect();
        pending.sort_by_key(|&index| space.start(cases[index]));
        let origin = [self.runner.origin(0).clone()];
        pool.share(spec.clone(), &origin, pending, &mut |index, it| {
            let judgement = it.unwrap_or_else(|failure| Judgement::error(&failure.message).into());
            self.journal.as_mut().map_or(Ok(()), |journal| journal.add(index, &judgement))?;
            self.judgements[index] = Some(judgement);
            progress(weight(&spec, &self.fault_free, index));
            Ok(())
        })?;
        self.findings = findings::find(&spec, &self.judgements, &mut self.runner, pool.stop);
        self.is_complete = !(pool.stop)();
        Ok(())
    }

    pub(crate) fn space(&self) -> &Space {
        &self.spec.space
    }

    pub(crate) fn cases(&self) -> &[Case] {
        &self.spec.cases
    }

    pub(crate) fn judgement(&self, index: usize) -> Option<&Judgement> {
        self.judgements[index].as_ref().map(|judged| &judged.judgement)
    }

    /// Each case that has been judged, with its place.
    pub(crate) fn judged(&self) -> impl Iterator<Item = (usize, Case, &Judgement)> {
        let all = self.cases().iter().zip(&self.judgements).enumerate();
        all.filter_map(|(index, (&case, judgement))| {
            Some((index, case, &judgement.as_ref()?.judgement))
        })
    }

    /// How many cases have each verdict that any has, the worst first.
    pub(crate) fn verdicts(&self) -> BTreeMap<Verdict, u64> {
        tally(self.judged().map(|(.., judgement)| judgement.verdict))
    }

    /// Whether `case` makes the campaign fail, if it has this verdict.
    pub(crate) fn fails(&self, case: Case, verdict: Verdict) -> bool {
        self.spec.fails(case, verdict)
    }

    /// The verdicts that `[[judge.expect]]` wants of `case`, if it selects that.
    pub(crate) fn expected(&self, case: Case) -> Option<&[Verdict]> {
        self.spec.expected(case)
    }

    /// How many cases had one error that then went away, and how many of those were recovered.
    pub(crate) fn survival(&self) -> Survival {
        let is_transient = |case: Case| {
            case.times == 1 && self.space().error(case).is_some_and(|fault| !fault.has_outage())
        };
        let tried = self.judged().filter(|&(_, case, judgement)| {
            is_transient(case) && !matches!(judgement.verdict, Verdict::NotFired | Verdict::Error)
        });
        let verdicts = tally(tried.map(|(.., judgement)| judgement.verdict));
        let survived = verdicts.get(&Verdict::Recovered).copied().unwrap_or(0);
        Survival { cases: verdicts.values().sum(), survived }
    }

    /// What the user should know about the plan.
    pub(crate) fn warnings(&self) -> Vec<Diagnostic> {
        let CampaignSpec { space, cases, judge, named } = &*self.spec;
        let blind = judge.is_blind().then(|| {
            Diagnostic::warning("the job puts out no result, so a wrong one may go unseen")
                .help("check what it leaves in storage with [[expect.check]]")
        });
        let impossible = named.errors.iter().filter(|&&error| !space.has(error)).map(|error| {
            Diagnostic::warning(format!(
                "no case has `{error}`: these devices cannot give it there"
            ))
        });
        let unused = (1..).zip(&judge.rules.expectations).filter(|(_, expectation)| {
            !cases.iter().any(|&case| expectation.selects(&space.case_keys(case)))
        });
        let unused = unused.map(|(number, _)| {
            Diagnostic::warning(format!("[[judge.expect]] number {number} selects no case"))
        });
        blind.into_iter().chain(impossible).chain(unused).collect()
    }
}

fn tally(verdicts: impl IntoIterator<Item = Verdict>) -> BTreeMap<Verdict, u64> {
    let mut counts = BTreeMap::new();
    verdicts.into_iter().for_each(|verdict| *counts.entry(verdict).or_default() += 1);
    counts
}

fn weight(spec: &CampaignSpec, fault_free: &Summary, index: usize) -> u64 {
    (fault_free.process_ns - spec.space.start(spec.cases[index])).nanos() / 1_000_000 + 1
}

/// Why a sweep has no cases.
fn emptiness(sweep: &Sweep, has_entered: bool) -> Diagnostic {
    let cause = match sweep.subject {
        SweepKind::Interruptions { from, to, .. } if !has_entered => {
            format!("the fault-free run executes no instruction from {from} to {to}")
        }
        SweepKind::Interruptions { .. } => {
            "the routine never runs with the interruption enabled".into()
        }
        SweepKind::Errors { .. } => {
            "the fault-free run gives these devices none of these commands \
                                   after IPL, or they cannot have these errors on them"
                .into()
        }
    };
    sweep.place.clone().with_message(&format!("this sweep has no cases: {cause}"))
}
