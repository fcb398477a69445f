//! What the workers do with a trial.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Suite, TrialOutcome};
use crate::campaign::{CaseRunner, Task};
use crate::coverage::mutation::{MutantResult, MutationPlan};
use crate::coverage::paths::{PathCounts, Tracer};
use crate::coverage::{Counts, code::Code};
use crate::{Result, Run, Time};

#[derive(Serialize, Deserialize)]
pub(crate) enum Analysis {
    /// Count what a trial executes of this code.
    Count(Code),
    /// Note the ways that a trial takes through a routine.
    Trace(Tracer),
    /// Try a mutant.
    Mutate(MutationPlan),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum TrialResult {
    Counted(Counts, TrialOutcome),
    Traced(PathCounts),
    Tried(MutantResult),
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Job {
    pub(super) suite: Arc<Suite>,
    pub(super) analysis: Analysis,
}

impl Suite {
    /// The trial's run before its first instruction.
    pub(crate) fn origin(&self, runner: &CaseRunner, trial: usize) -> Run {
        runner.origin(self.trials[trial].origin).clone()
    }

    /// The trial's run, as far as it is the fault-free one.
    pub(crate) fn departure(&self, runner: &mut CaseRunner, trial: usize) -> Run {
        match self.case(trial) {
            Some((cases, case)) => runner.departure(self.trials[trial].origin, cases.start(case)),
            None => self.origin(runner, trial),
        }
    }

    /// Gives `run` the trial's fault, and carries it to its end.
    pub(crate) fn finish(
        &self,
        runner: &mut CaseRunner,
        trial: usize,
        run: &mut Run,
    ) -> Result<TrialOutcome> {
        let case = self.case(trial);
        let subject = case.map(|(cases, case)| cases.arm(case, run)).transpose()?;
        runner.advance(run, Time::NEVER);
        Ok(match case.zip(subject) {
            Some(((cases, _), subject)) => TrialOutcome::new(cases.verdict(run, subject), run),
            None => TrialOutcome::new(run.summary().outcome, run),
        })
    }
}

impl Task for Job {
    type Result = Result<TrialResult>;

    fn prepare(&self, origin: &mut Run) -> Result<()> {
        match &self.analysis {
            Analysis::Count(code) => origin.system.machine.begin_tally(code.extent()),
            Analysis::Trace(tracer) => origin.load(tracer.clone())?,
            Analysis::Mutate(_) => {}
        }
        Ok(())
    }

    fn run(&self, runner: &mut CaseRunner, number: usize) -> Self::Result {
        let mut whole_trial = || {
            let mut run = self.suite.departure(runner, number);
            self.suite.finish(runner, number, &mut run).map(|ending| (run, ending))
        };
        Ok(match &self.analysis {
            Analysis::Count(code) => {
                let (mut run, ending) = whole_trial()?;
                TrialResult::Counted(Counts::take(&mut run, code)?, ending)
            }
            Analysis::Trace(_) => TrialResult::Traced(Tracer::walks(&whole_trial()?.0)),
            Analysis::Mutate(plan) => {
                TrialResult::Tried(plan.try_mutant(number, &self.suite, runner)?)
            }
        })
    }
}
