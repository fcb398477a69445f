//! Putting the counts of many runs together. The result does not depend on the order of arrival.

use std::collections::{BTreeMap, HashMap};

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Serialize};

use super::{Coverage, FORMAT, Group};
use crate::coverage::code::{Code, Selection};
use crate::coverage::{flow::Sequence, trials::Suite};
use crate::machine::{Count, NO_JUMP, SEQUENCE_LIMIT};
use crate::{Address, Diagnostic, Result, Run, results::Cell};

/// What one run has executed of the code under study.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(crate) struct Counts {
    sequences: Vec<(Sequence, u64)>,
    other_code: bool,
}

impl Counts {
    /// Takes the tally of a run, which its host has settled.
    pub(crate) fn take(run: &mut Run, code: &Code) -> Result<Self> {
        let tally = run.system.machine.end_tally();
        if tally.len() >= SEQUENCE_LIMIT {
            let limit = Cell::Count(SEQUENCE_LIMIT as u64);
            let cause = format!("a run passes the limit of {limit} different linear sequences");
            return Err(Diagnostic::error(cause).help("give a smaller `--range`"));
        }
        let mut counts = Self::default();
        for count @ Count { key, .. } in &tally {
            let (start, end) = (Address::new(key.start), Address::new(key.end));
            let target = (key.target != NO_JUMP).then(|| Address::new(key.target));
            if count.times == 0 || !start.is_aligned(2) || !code.contains(start) {
                continue;
            }
            if code.has(start, &count.sample) {
                counts.sequences.push((Sequence { start, end, target }, count.times));
            } else {
                counts.other_code = true;
            }
        }
        Ok(counts)
    }
}

#[derive(Default)]
pub(crate) struct Gatherer {
    /// Each sequence's number, in the order of arrival, and its count.
    sequences: BTreeMap<Sequence, (usize, u64)>,
    /// The runs that have reached each set of those numbers.
    runs: HashMap<FixedBitSet, Vec<usize>>,
    other_code: bool,
}

impl Gatherer {
    /// Counts `sequence`, and gives its number.
    fn count(&mut self, sequence: Sequence, times: u64) -> usize {
        let next = self.sequences.len();
        let (number, count) = self.sequences.entry(sequence).or_insert((next, 0));
        *count = count.saturating_add(times);
        *number
    }

    pub(crate) fn add(&mut self, trial: usize, counts: Counts) {
        self.other_code |= counts.other_code;
        let reached =
            counts.sequences.into_iter().map(|(it, times)| self.count(it, times)).collect();
        self.runs.entry(reached).or_default().push(trial);
    }

    /// The sequences in order, and the group that `describe` makes of each set of runs.
    fn sort(
        self,
        describe: impl Fn(Vec<usize>, FixedBitSet) -> Group,
    ) -> (Vec<(Sequence, u64)>, Vec<Group>) {
        let mut places = vec![0; self.sequences.len()];
        self.sequences.values().enumerate().for_each(|(place, it)| places[it.0] = place);
        let mut runs: Vec<(FixedBitSet, Vec<usize>)> = self.runs.into_iter().collect();
        runs.iter_mut().for_each(|(_, trials)| trials.sort_unstable());
        runs.sort_by_key(|(_, trials)| trials[0]);
        let group = |(reached, trials): (FixedBitSet, _)| {
            describe(trials, reached.ones().map(|index| places[index]).collect())
        };
        let sequences = self.sequences.iter().map(|(&sequence, it)| (sequence, it.1));
        (sequences.collect(), runs.into_iter().map(group).collect())
    }

    pub(crate) fn finish(
        self,
        code: Code,
        selection: Selection,
        suite: &Suite,
        complete: bool,
    ) -> Coverage {
        let other_code = self.other_code;
        let (sequences, groups) = self.sort(|trials, reached| {
            let (name, layer) = (suite.name(trials[0]), suite.layer(trials[0]));
            Group { name, layer, runs: trials.len() as u64, reached, trials }
        });
        Coverage { format: FORMAT, complete, selection, other_code, sequences, groups, code }
    }
}

impl Coverage {
    /// Adds the runs of `other`, which must be of the same code.
    pub(crate) fn merge(&mut self, other: &Self) -> Result<()> {
        if !self.code.is_like(&other.code) {
            return Err(Diagnostic::error(
                "this coverage is of other code than what comes before it",
            )
            .help("merge only runs of the same sources, or of the same `--range` without them"));
        }
        let (mut gatherer, mut groups) = (Gatherer::default(), Vec::new());
        let mut other_code = self.other_code || other.other_code;
        for coverage in [&*self, other] {
            let numbers = coverage.sequences.iter().map(|&(sequence, times)| {
                let Sequence { start, end, .. } = sequence;
                let bytes = coverage.code.bytes(start);
                let sample = &bytes[..bytes.len().min(end.index().saturating_sub(start.index()))];
                self.code.has(start, sample).then(|| gatherer.count(sequence, times))
            });
            let numbers: Vec<Option<usize>> = numbers.collect();
            other_code |= numbers.contains(&None);
            for group in &coverage.groups {
                let reached = group.reached.ones().filter_map(|place| numbers[place]).collect();
                gatherer.runs.entry(reached).or_default().push(groups.len());
                groups.push(group.clone());
            }
        }
        (self.sequences, self.groups) = gatherer.sort(|members, reached| {
            let runs = members.iter().fold(0, |sum: u64, &it| sum.saturating_add(groups[it].runs));
            Group { runs, reached, trials: Vec::new(), ..groups[members[0]].clone() }
        });
        (self.complete, self.other_code) = (self.complete && other.complete, other_code);
        Ok(())
    }
}
