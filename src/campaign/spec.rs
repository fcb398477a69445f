//! A campaign as a task: its cases, and how each is run and judged.

use serde::{Deserialize, Serialize};

use super::judge::{Judge, Judgement};
use super::space::{Case, Space};
use super::{CaseRunner, Task, policy::Named};
use crate::{DeviceAddress, Result, Run, Time, analysis::Fault, monitor::ProgramId};

/// What is asked of the workers.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct CampaignSpec {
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

impl Task for CampaignSpec {
    type Result = Judged;

    fn run(&self, runner: &mut CaseRunner, number: usize) -> Judged {
        self.judge_case(runner, self.cases[number])
    }
}

impl CampaignSpec {
    /// The case's run at `time`, and the program that makes its fault.
    fn run_to(&self, runner: &mut CaseRunner, case: Case, time: Time) -> Result<(Run, ProgramId)> {
        let mut run = runner.departure(0, self.space.start(case));
        let subject = self.space.arm(case, &mut run)?;
        runner.advance(&mut run, time);
        Ok((run, subject))
    }

    pub(super) fn judge_case(&self, runner: &mut CaseRunner, case: Case) -> Judged {
        self.try_case(runner, case).unwrap_or_else(|error| Judgement::error(&error).into())
    }

    fn try_case(&self, runner: &mut CaseRunner, case: Case) -> Result<Judged> {
        let (run, subject) = self.run_to(runner, case, Time::NEVER)?;
        let mut judgement = self.judge.judge(&run, subject);
        // A fault that is loaded at the end of the run has not seen enough to say why.
        judgement.detail = self.space.shortfall(case).unwrap_or(judgement.detail);
        let needs_route =
            judgement.verdict.is_a_defect() && self.apart(case, judgement.verdict).is_none();
        let mut route = None;
        if let Some(fault) = run.program_at::<Fault>(subject).filter(|_| needs_route)
            && let Some((fired, device)) = fault.firings().1.zip(fault.device())
        {
            // The case is run again, as far as the guest's reaction to the fault has gone.
            let (run, _) = self.run_to(runner, case, fired)?;
            route = Some(runner.tracer()?.route(run, device, fault.consequences.reaction_end));
        }
        Ok(Judged { judgement, route })
    }

    /// A line of the fault-free result that the case does not print, with its device.
    pub(super) fn lost_line(
        &self,
        runner: &mut CaseRunner,
        case: Case,
    ) -> Option<(DeviceAddress, String)> {
        let (run, subject) = self.run_to(runner, case, Time::NEVER).ok()?;
        self.judge.lost_line(&run, subject)
    }
}
