//! Going on from a snapshot, under further layers.

use std::{cell::RefCell, sync::Arc};

use toml::de::DeTable;

use super::{
    Registry, Run, layers::Layers, mount::Mounter, operator::Operator, registry::ProgramTable,
    schema::ExperimentFile,
};
use crate::{monitor::Setup, results::Result};

/// The keys that can be given to a run that has begun. All others describe its machine or its past.
const OPEN_KEYS: [&str; 12] = [
    "fault",
    "program",
    "operator",
    "reply",
    "input",
    "until",
    "expect",
    "limit",
    "symbols",
    "include",
    "assembler",
    "format",
];

pub(super) fn refuse_settled_keys(layers: &Layers, merged: &DeTable<'_>) -> Result<()> {
    let settled = merged.keys().filter(|key| !OPEN_KEYS.contains(&key.get_ref().as_ref()));
    settled.min_by_key(|key| key.span().start).map_or(Ok(()), |key| {
        Err(layers
            .error(key.span(), format!("`{}` cannot be given to a resumed run", key.get_ref()))
            .help("the snapshot holds the whole experiment, so its files are not given again")
            .help(format!("a further layer may have: {}", OPEN_KEYS.join(", "))))
    })
}

impl Run {
    /// Takes back the run's ending. Unless something changes, it comes to that again, except that
    /// a stop by the operator is forgotten.
    pub(crate) fn reopen(&mut self) {
        if let Some(ending) = self.ending.take() {
            self.goal.unsee(ending);
        }
        self.operator.forget_stop();
    }

    /// Puts further layers over the stop conditions, programs and operator that the run has.
    pub(super) fn amend(
        &mut self,
        file: &ExperimentFile,
        programs: Vec<ProgramTable<'_>>,
        registry: &Registry,
        mounter: &mut Mounter<'_>,
    ) -> Result<()> {
        let (layers, conditions) = (mounter.layers, Arc::make_mut(&mut self.conditions));
        mounter.labels = conditions.labels.clone();
        file.symbols.iter().try_for_each(|table| mounter.learn_symbols(table.get_ref()))?;
        conditions.labels = mounter.labels.clone();
        conditions.wait_code = file.until.wait_code.or(conditions.wait_code);
        conditions.ends_when_idle = file.until.idle.unwrap_or(conditions.ends_when_idle);
        conditions.time_limit =
            file.limit.seconds.map_or(conditions.time_limit, |seconds| seconds.0);
        conditions.instruction_limit =
            file.limit.instructions.map_or(conditions.instruction_limit, Into::into);

        let (symbols, inputs) = (&conditions.labels, &RefCell::default());
        let setup = Setup { machine: &self.system.machine, folder: "".as_ref(), symbols, inputs };
        conditions.expectations.extend(file.expect.read(layers, &setup)?);
        registry.load_all(programs, &mut self.system, mounter)?;

        let machine = &self.system.machine;
        self.goal.amend(&file.until, layers, machine)?;
        let more = Operator::new(mounter, file, self.operator.drives.clone(), &self.system)?;
        self.operator.take_on(more, machine);
        Ok(())
    }
}
