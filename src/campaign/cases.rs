//! A campaign's cases by themselves, for tools that run them in their own way.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toml::Table;

use super::{Campaign, Case, Length, space::Space, spec::Brief};
use crate::{
    Diagnostic, Program, Run, Time, analysis::Interrupt, monitor::ProgramId, results::Verdict,
};

/// The cases, by their places in the campaign, with what judges them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cases {
    brief: Arc<Brief>,
    budget: Length,
}

impl Campaign {
    /// The cases of a campaign that has only been planned, and the run from which all begin.
    pub(crate) fn into_cases(self) -> (Cases, Run) {
        (Cases { brief: self.brief, budget: self.budget }, self.origin)
    }

    /// The keys by which `run` repeats a case.
    pub(crate) fn layer(&self, case: Case) -> Table {
        layer(self.space(), case, self.budget)
    }
}

impl Cases {
    pub(crate) fn len(&self) -> usize {
        self.brief.cases.len()
    }

    /// When the case leaves the fault-free run.
    pub(crate) fn start(&self, index: usize) -> Time {
        self.brief.space.start(self.brief.cases[index])
    }

    /// Loads the case's fault into a run that is paused at the case's start, or has not begun.
    ///
    pub(crate) fn arm(&self, index: usize, run: &mut Run) -> Result<ProgramId, Diagnostic> {
        self.brief.space.arm(self.brief.cases[index], run)
    }

    pub(crate) fn verdict(&self, run: &Run, subject: ProgramId) -> Verdict {
        self.brief.judge.judge(run, subject).verdict
    }

    pub(crate) fn describe(&self, index: usize) -> String {
        self.brief.space.describe(self.brief.cases[index])
    }

    pub(crate) fn layer(&self, index: usize) -> Table {
        layer(&self.brief.space, self.brief.cases[index], self.budget)
    }
}

fn layer(space: &Space, case: Case, budget: Length) -> Table {
    let keys = without_nulls(space.keys(case));
    let mut keys = Table::try_from(keys).expect("a fault's keys came from TOML");
    let kind = if space.is_race() { "program" } else { "fault" };
    if space.is_race() {
        keys.insert("name".into(), Interrupt::NAME.into());
    }
    let seconds = budget.process_ns.nanos() as f64 / 1e9;
    let instructions = i64::try_from(budget.instructions).unwrap_or(i64::MAX);
    let limit = toml::toml! { seconds = seconds instructions = instructions };
    Table::from_iter([(kind.into(), vec![keys].into()), ("limit".into(), limit.into())])
}

fn without_nulls(mut json: serde_json::Value) -> serde_json::Value {
    if let Some(keys) = json.as_object_mut() {
        keys.retain(|_, value| !value.is_null());
        keys.values_mut().for_each(|value| *value = without_nulls(value.take()));
    }
    json
}
