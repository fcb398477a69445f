//! A worker's side of the trials. Like a campaign's bench, it carries one fault-free run forward.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{Ending, Suite};
use crate::{
    Diagnostic, Engine, Host, Registry, Run, Time, Until,
    campaign::workers::Work,
    coverage::{
        Counts,
        code::Code,
        mutation::{Fate, Ordeal},
        paths::{Tracer, Walks},
    },
};

#[derive(Serialize, Deserialize)]
pub(crate) enum Task {
    /// Count what a trial executes of this code.
    Count(Code),
    /// Note the ways that a trial takes through a routine.
    Trace(Tracer),
    /// Try a mutant.
    Mutate(Ordeal),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Answer {
    Counted(Counts, Ending),
    Traced(Walks),
    Tried(Fate),
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub(super) suite: Arc<Suite>,
    /// The run at each origin.
    pub(super) states: Vec<Bytes>,
    pub(super) task: Arc<Task>,
    pub(super) is_interpreted: bool,
}

pub(crate) struct Rig {
    plan: Plan,
    host: Host<'static>,
    /// The run at each origin, made ready for the task.
    origins: Vec<Run>,
    /// A fault-free run, with its origin and the time at which it was asked to pause.
    carried: Option<(Run, usize, Time)>,
}

impl Rig {
    /// The trial's run before its first instruction.
    pub(crate) fn origin(&self, trial: usize) -> Run {
        self.origins[self.plan.suite.trials[trial].origin].clone()
    }

    /// The trial's run, as far as it is the fault-free one.
    pub(crate) fn departure(&mut self, trial: usize) -> Run {
        let Some((cases, case)) = self.plan.suite.case(trial) else { return self.origin(trial) };
        let (origin, start) = (self.plan.suite.trials[trial].origin, cases.start(case));
        let usable = self.carried.take().filter(|it| it.1 == origin && it.2 <= start);
        let mut run = usable.map_or_else(|| self.origin(trial), |it| it.0);
        run.advance(&mut self.host, Until::ProcessTime(start));
        run.system.settle_tally(&mut self.host);
        self.carried = Some((run.clone(), origin, start));
        run
    }

    /// Gives `run` the trial's fault, and carries it to its end.
    pub(crate) fn finish(&mut self, trial: usize, run: &mut Run) -> Result<Ending, Diagnostic> {
        let case = self.plan.suite.case(trial);
        let subject = case.map(|(cases, case)| cases.arm(case, run)).transpose()?;
        run.finish(&mut self.host);
        run.system.settle_tally(&mut self.host);
        Ok(match case.zip(subject) {
            Some(((cases, _), subject)) => Ending::new(cases.verdict(run, subject), run),
            None => Ending::new(run.summary().outcome, run),
        })
    }

    fn run(&mut self, trial: usize) -> Result<(Run, Ending), Diagnostic> {
        let mut run = self.departure(trial);
        self.finish(trial, &mut run).map(|ending| (run, ending))
    }
}

impl Work for Rig {
    type Plan = Plan;
    type Result = Result<Answer, Diagnostic>;

    fn prepare(plan: Plan, registry: &Registry) -> Result<Self, Diagnostic> {
        let origins = plan.states.iter().map(|state| {
            let mut run = Run::from_bytes(state, registry)?;
            match &*plan.task {
                Task::Count(code) => run.system.machine.begin_tally(code.extent()),
                Task::Trace(tracer) => run.load(tracer.clone())?,
                Task::Mutate(_) => {}
            }
            Ok(run)
        });
        let origins = origins.collect::<Result<_, Diagnostic>>()?;
        let host =
            Host::quiet(if plan.is_interpreted { Engine::Interpreter } else { Engine::Auto })?;
        Ok(Self { plan, host, origins, carried: None })
    }

    fn judge(&mut self, number: usize) -> Self::Result {
        let Plan { task, suite, .. } = self.plan.clone();
        Ok(match &*task {
            Task::Count(code) => {
                let (mut run, ending) = self.run(number)?;
                Answer::Counted(Counts::take(&mut run, code)?, ending)
            }
            Task::Trace(_) => Answer::Traced(Tracer::walks(&self.run(number)?.0)),
            Task::Mutate(ordeal) => Answer::Tried(ordeal.try_mutant(number, &suite, self)?),
        })
    }
}
