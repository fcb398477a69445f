//! A campaign's cases by themselves, for tools that run them in their own way.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toml::Table;

use super::{Campaign, Case, Length, space::Space, spec::CampaignSpec};
use crate::{
    Program, Result, Run, Time, analysis::Interrupt, monitor::ProgramId, results::Verdict,
};

/// The cases, by their places in the campaign, with what judges them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Cases {
    spec: Arc<CampaignSpec>,
    budget: Length,
}

impl Campaign {
    /// The cases of a campaign that has only been planned, and the run from which all begin.
    pub(crate) fn into_cases(self) -> (Cases, Run) {
        (Cases { spec: self.spec, budget: self.budget }, self.origin)
    }

    /// The keys by which `run` repeats a case.
    pub(crate) fn layer(&self, case: Case) -> Table {
        layer(self.space(), case, self.budget)
    }
}

impl Cases {
    pub(crate) fn len(&self) -> usize {
        self.spec.cases.len()
    }

    /// When the case leaves the fault-free run.
    pub(crate) fn start(&self, index: usize) -> Time {
        self.spec.space.start(self.spec.cases[index])
    }

    /// Loads the case's fault into a run that is paused at the case's start, or has not begun.
    ///
    pub(crate) fn arm(&self, index: usize, run: &mut Run) -> Result<ProgramId> {
        self.spec.space.arm(self.spec.cases[index], run)
    }

    pub(crate) fn verdict(&self, run: &Run, subject: ProgramId) -> Verdict {
        self.spec.judge.judge(run, subject).verdict
    }

    pub(crate) fn describe(&self, index: usize) -> String {
        self.spec.space.describe(self.spec.cases[index])
    }

    pub(crate) fn layer(&self, index: usize) -> Table {
        layer(&self.spec.space, self.spec.cases[index], self.budget)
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
