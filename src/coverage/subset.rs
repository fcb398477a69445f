//! Choosing few runs that reach all that the others do.

use std::{cmp::Reverse, collections::BinaryHeap};

use fixedbitset::FixedBitSet;

use super::{CoverageFigures, Group};

impl<'a> CoverageFigures<'a> {
    /// Runs with the statements, branches and LCSAJs of all, of which none can be left out. Each is
    /// the one that adds the most to those before it.
    pub(crate) fn subset(&self) -> Vec<&'a Group> {
        let groups = &self.coverage.groups;
        let sets: Vec<FixedBitSet> = groups.iter().map(|group| self.reached_by(group)).collect();
        let (mut chosen, mut reached) = (Vec::new(), FixedBitSet::default());
        // What a run adds can only shrink, so one that is still ahead after a recount is the best.
        let mut queue: BinaryHeap<_> =
            (0..sets.len()).map(|group| (usize::MAX, Reverse(group))).collect();
        while let Some((gain, Reverse(group))) = queue.pop() {
            match sets[group].difference_count(&reached) {
                0 => {}
                less if less < gain => queue.push((less, Reverse(group))),
                _ => {
                    reached.extend(sets[group].ones());
                    chosen.push(group);
                }
            }
        }
        let mut holders = vec![0_usize; reached.len()];
        chosen.iter().flat_map(|&group| sets[group].ones()).for_each(|index| holders[index] += 1);
        chosen.retain(|&group| {
            let is_needed = sets[group].ones().any(|index| holders[index] == 1);
            sets[group].ones().filter(|_| !is_needed).for_each(|index| holders[index] -= 1);
            is_needed
        });
        chosen.into_iter().map(|group| &groups[group]).collect()
    }
}
