//! Running cases. A bench carries one fault-free run forward, and each case is a clone of it.
//!
//! So a bench holds three states however many cases there are, and cases that come in the order of
//! their starts cost it one fault-free run between them.

use std::sync::Arc;

use bytes::Bytes;
use serde::{Deserialize, Serialize};

use super::{
    judge::{Judge, Judgement},
    policy::Named,
    route::Tracker,
    space::{Case, Space},
    workers::Work,
};
use crate::{
    DeviceAddress, Diagnostic, Engine, Host, Registry, Run, Time, Until, analysis::Fault,
    monitor::ProgramId,
};

/// What is asked of the workers.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Brief {
    pub(super) space: Space,
    pub(super) cases: Vec<Case>,
    pub(super) judge: Judge,
    pub(super) named: Named,
}

/// What a worker makes of a case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Judged {
    pub(crate) judgement: Judgement,
    /// For a case that shows a defect, a hash of the guest's way through its code after the fault.
    pub(super) route: Option<u64>,
}

impl From<Judgement> for Judged {
    fn from(judgement: Judgement) -> Self {
        Self { judgement, route: None }
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Plan {
    pub(super) brief: Arc<Brief>,
    /// The fault-free run, paused no later than the start of any case.
    pub(super) state: Bytes,
    pub(super) is_interpreted: bool,
}

pub(super) struct Bench {
    brief: Arc<Brief>,
    /// One host serves every case, so that translated code stays warm.
    host: Host<'static>,
    engine: Engine,
    /// It is made for the first case that shows a defect.
    tracker: Option<Tracker>,
    earliest: Run,
    /// The fault-free run, and the time at which it was asked to pause.
    carried: (Run, Time),
}

impl Bench {
    /// A bench for cases that start no sooner than `earliest` stands.
    pub(super) fn new(
        brief: Arc<Brief>,
        engine: Engine,
        host: Host<'static>,
        earliest: Run,
    ) -> Self {
        Self {
            brief,
            host,
            engine,
            tracker: None,
            carried: (earliest.clone(), Time::ZERO),
            earliest,
        }
    }

    pub(super) fn earliest(&self) -> &Run {
        &self.earliest
    }

    /// The case's run at its start, and the place of its fault among the programs.
    fn arm(&mut self, case: Case) -> Result<(Run, ProgramId), Diagnostic> {
        let (start, (carried, paused)) = (self.brief.space.start(case), &mut self.carried);
        if start < std::mem::replace(paused, start) {
            *carried = self.earliest.clone();
        }
        carried.advance(&mut self.host, Until::ProcessTime(start));
        let mut run = carried.clone();
        self.brief.space.arm(case, &mut run).map(|subject| (run, subject))
    }

    fn finish(&mut self, case: Case) -> Result<(Run, ProgramId), Diagnostic> {
        let (mut run, subject) = self.arm(case)?;
        run.finish(&mut self.host);
        Ok((run, subject))
    }

    pub(super) fn run(&mut self, case: Case) -> Judged {
        self.try_run(case).unwrap_or_else(|error| Judgement::error(&error).into())
    }

    fn try_run(&mut self, case: Case) -> Result<Judged, Diagnostic> {
        let (run, subject) = self.finish(case)?;
        let mut judgement = self.brief.judge.judge(&run, subject);
        // A fault that is loaded at the end of the run has not seen enough to say why.
        judgement.detail = self.brief.space.shortfall(case).unwrap_or(judgement.detail);
        let verdict = judgement.verdict;
        let needs_route = verdict.is_a_defect() && self.brief.apart(case, verdict).is_none();
        let fault = run.program_at::<Fault>(subject).filter(|_| needs_route);
        Ok(Judged {
            route: fault.map(|fault| self.route(case, fault)).transpose()?.flatten(),
            judgement,
        })
    }

    /// Runs the case again, as far as the guest's reaction to `fault` has gone.
    fn route(&mut self, case: Case, fault: &Fault) -> Result<Option<u64>, Diagnostic> {
        let Some((fired, device)) = fault.firings().1.zip(fault.device()) else { return Ok(None) };
        let (mut run, _) = self.arm(case)?;
        run.advance(&mut self.host, Until::ProcessTime(fired));
        let tracker = match &mut self.tracker {
            Some(tracker) => tracker,
            none => none.insert(Tracker::new(self.earliest.clone(), self.engine)?),
        };
        Ok(Some(tracker.route(run, device, fault.aftermath.reaction_end)))
    }

    /// A line of the fault-free result that the case does not print, with its device.
    pub(super) fn lost_line(&mut self, case: Case) -> Option<(DeviceAddress, String)> {
        let (run, subject) = self.finish(case).ok()?;
        self.brief.judge.lost_line(&run, subject)
    }
}

impl Work for Bench {
    type Plan = Plan;
    type Result = Judged;

    fn prepare(plan: Plan, registry: &Registry) -> Result<Self, Diagnostic> {
        let engine = if plan.is_interpreted { Engine::Interpreter } else { Engine::Auto };
        Ok(Self::new(
            plan.brief,
            engine,
            Host::quiet(engine)?,
            Run::from_bytes(&plan.state, registry)?,
        ))
    }

    fn judge(&mut self, case: usize) -> Judged {
        self.run(self.brief.cases[case])
    }
}
