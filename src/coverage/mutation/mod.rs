//! Mutation: changing one instruction at a time, to see whether any test notices.
//!
//! A mutant is tried only on the trials that executed its instruction in the baseline run, since the
//! others cannot differ, and only until one of them ends otherwise than it did there.

mod mutants;

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

pub(crate) use self::mutants::{Mutant, MutationKind};
use super::CoverageFigures;
use super::trials::{Analysis, Suite, SuiteBaseline, TrialOutcome, TrialResult, TrialRunner};
use crate::campaign::{CaseRunner, Length};
use crate::{Address, Guest, Linkages, Program, Result, Setup, Time};

/// A mutant's run may be so many times as long as the original's, with this much added first.
const PATIENCE: u64 = 3;
const GRACE: Length = Length { process_ns: Time::from_secs(200), instructions: 30_000 };

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum MutantResult {
    /// The run of this `test` has `ended` in an outcome or verdict that is not the `original` one.
    Killed {
        test: String,
        ended: String,
        original: String,
    },
    Survived,
    /// No test executes the instruction as it was assembled.
    Unreached,
}

/// Puts a mutant into storage whenever the original instruction is there, and about to matter.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct MutantPatch {
    mutant: Mutant,
    /// The instructions that execute it by EX.
    executors: Vec<Address>,
    is_applied: bool,
}

impl MutantPatch {
    fn apply(&mut self, guest: &mut Guest<'_>) {
        let Mutant { address, original, bytes, .. } = &self.mutant;
        if guest.read(*address, original.len()).is_some_and(|found| *found == **original) {
            self.is_applied |= guest.write(*address, bytes);
        }
    }
}

impl Program for MutantPatch {
    const NAME: &'static str = "mutant";

    type Settings = Self;

    fn load(settings: Self, _: &Setup<'_>) -> Result<Self> {
        Ok(settings)
    }

    fn linkages(&self) -> Linkages {
        Linkages::new()
            .after_ipl()
            .on_address(self.executors.iter().copied().chain([self.mutant.address]))
    }

    fn on_start(&mut self, guest: &mut Guest<'_>) {
        self.apply(guest);
    }

    fn after_ipl(&mut self, guest: &mut Guest<'_>) {
        self.apply(guest);
    }

    fn on_address(&mut self, guest: &mut Guest<'_>) {
        self.apply(guest);
    }
}

/// The mutants, and what the workers must know of the baseline run to try them.
#[derive(Serialize, Deserialize)]
pub(crate) struct MutationPlan {
    /// Each with the place of its instruction among those that are selected.
    patches: Vec<(MutantPatch, usize)>,
    /// For each group of the coverage, the places of the instructions that it executes.
    reached: Vec<FixedBitSet>,
    /// For each trial, its group and its ending.
    originals: Vec<(usize, TrialOutcome)>,
    order: Vec<usize>,
}

impl MutationPlan {
    fn new(baseline: &SuiteBaseline, measure: &CoverageFigures<'_>) -> Self {
        let (flow, groups) = (&measure.flow, &baseline.coverage.groups);
        let executes: Vec<_> =
            flow.steps.values().filter_map(|step| Some((step.address, step.subject()?))).collect();
        let patches = measure.statements().enumerate().flat_map(|(place, (address, _))| {
            let executors: Vec<Address> =
                executes.iter().filter(|pair| pair.1 == address).map(|pair| pair.0).collect();
            let patch = move |mutant| {
                (MutantPatch { mutant, executors: executors.clone(), is_applied: false }, place)
            };
            mutants::of(flow, address).into_iter().map(patch)
        });
        let mut originals: Vec<_> =
            baseline.endings.iter().flatten().map(|outcome| (0, outcome.clone())).collect();
        for (number, group) in groups.iter().enumerate() {
            group.trials.iter().for_each(|&trial| originals[trial].0 = number);
        }
        let reached = groups.iter().map(|group| measure.reached_by(group)).collect();
        Self { patches: patches.collect(), reached, originals, order: baseline.suite.in_time() }
    }

    pub(super) fn try_mutant(
        &self,
        number: usize,
        suite: &Suite,
        runner: &mut CaseRunner,
    ) -> Result<MutantResult> {
        let (patch, place) = &self.patches[number];
        let reaches = |trial: &usize| self.reached[self.originals[*trial].0].contains(*place);
        let mut result = MutantResult::Unreached;
        for trial in self.order.iter().copied().filter(reaches) {
            // If the instruction runs without the fault too, the mutant may differ before it.
            let is_early = suite.fault_free(trial).is_some_and(|trial| reaches(&trial));
            let mut run =
                if is_early { suite.origin(runner, trial) } else { suite.departure(runner, trial) };
            let TrialOutcome { word: original, length } = &self.originals[trial].1;
            run.tighten_limits(
                (length.process_ns + GRACE.process_ns) * PATIENCE,
                (length.instructions + GRACE.instructions) * PATIENCE,
            );
            run.load(patch.clone())?;
            let ended = suite.finish(runner, trial, &mut run)?.word;
            if ended != *original {
                return Ok(MutantResult::Killed {
                    test: suite.name(trial),
                    ended,
                    original: original.clone(),
                });
            }
            if run.program::<MutantPatch>().is_some_and(|patch| patch.is_applied) {
                result = MutantResult::Survived;
            }
        }
        Ok(result)
    }
}

/// Each mutant of the selected code, with its result unless the user has stopped the work before it.
/// The baseline run must be complete.
pub(crate) fn mutate(
    baseline: &SuiteBaseline,
    runner: &mut TrialRunner<'_>,
) -> Result<Vec<(Mutant, Option<MutantResult>)>> {
    let plan = MutationPlan::new(baseline, &CoverageFigures::new(&baseline.coverage)?);
    let mut all: Vec<_> =
        plan.patches.iter().map(|(patch, _)| (patch.mutant.clone(), None)).collect();
    let numbers = (0..all.len()).collect();
    runner.share(
        &baseline.suite,
        Analysis::Mutate(plan),
        numbers,
        "mutants",
        &mut |number, answer| {
            if let TrialResult::Tried(result) = answer {
                all[number].1 = Some(result);
            }
        },
    )?;
    Ok(all)
}
