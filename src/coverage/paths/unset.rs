//! Finding registers and fields that are used before they are set, on some path.
//!
//! The search goes over the graph and not over the list of paths, so no limit on those hides any.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::conditions::{codes_for, possible_codes, sets_code};
use super::graph::{PathEdge, PathNode, RoutineGraph};
use super::variables::{DefUse, Variable, Variables};
use crate::coverage::code::Code;
use crate::coverage::flow::{FlowGraph, FlowNode};

/// The registers of the standard linkage, which a routine that nothing here calls is given.
const LINKAGE: [usize; 4] = [1, 13, 14, 15];

/// A node, with the condition codes that the way to it allows, as a mask.
type SearchState = (usize, usize);

const ANY_CODE: usize = 15;

/// A use, and the shortest way to it on which the variable is not set.
pub(super) struct UnsetUse<'a> {
    pub(super) variable: Variable,
    pub(super) node: &'a PathNode,
    pub(super) way: Vec<(&'a PathNode, PathEdge)>,
}

pub(super) struct UnsetSearch<'a> {
    graph: &'a RoutineGraph,
    steps: Vec<&'a FlowNode>,
    effects: Vec<DefUse>,
    /// What the code around the routine sets.
    outside: BTreeSet<Variable>,
}

impl<'a> UnsetSearch<'a> {
    pub(super) fn new(code: &Code, flow: &'a FlowGraph, graph: &'a RoutineGraph) -> Self {
        let (variables, mut calls) = (Variables::new(code, flow), BTreeMap::new());
        let mut effects = Vec::new();
        let steps: Vec<_> = graph.nodes.iter().map(|node| &flow.steps[&node.address]).collect();
        for step in &steps {
            let mut effect = variables.effect(step);
            for jump in step.jumps.iter().filter(|_| step.is_call()) {
                effect.sets.extend(
                    calls.entry(jump.to).or_insert_with(|| variables.set_by_call(jump.to)).iter(),
                );
            }
            effects.push(effect);
        }
        let is_inside =
            |address| graph.nodes.binary_search_by_key(&address, |node| node.address).is_ok();
        let mut others =
            flow.steps.values().filter(|step| !is_inside(step.address) && !step.is_subject);
        let mut outside: BTreeSet<Variable> =
            others.clone().flat_map(|step| variables.effect(step).sets).collect();
        if !others.any(|step| step.jumps_to(graph.nodes[graph.entry].address)) {
            outside.extend(LINKAGE.map(Variable::General));
        }
        Self { graph, steps, effects, outside }
    }

    /// The variables that the routine takes from outside, and the uses of others that are not set.
    ///
    /// One is taken from outside if it is `given`. So it is if other code sets it, and the routine
    /// has a use of it that no way without a loop sets it for.
    pub(super) fn run(&self, given: &[Variable]) -> (Vec<Variable>, Vec<UnsetUse<'a>>) {
        let used: BTreeSet<Variable> =
            self.effects.iter().flat_map(|effect| effect.uses.iter().copied()).collect();
        let (mut inputs, mut unset) = (Vec::new(), Vec::new());
        for variable in used {
            let (first_uses, came_by) = self.first_uses(variable);
            let may_be_set = self.after_setting(variable);
            let is_input = given.contains(&variable)
                || (self.outside.contains(&variable)
                    && first_uses.iter().any(|&(node, _)| !may_be_set[node]));
            if is_input {
                inputs.extend(first_uses.first().map(|_| variable));
                continue;
            }
            unset.extend(first_uses.into_iter().map(|state @ (node, _)| {
                let before = |state: &SearchState| came_by.get(state).copied();
                let back = std::iter::successors(before(&state), |(from, _)| before(from));
                let mut way: Vec<_> =
                    back.map(|((from, _), edge)| (&self.graph.nodes[from], edge)).collect();
                way.reverse();
                UnsetUse { variable, node: &self.graph.nodes[node], way }
            }));
        }
        unset.sort_by_key(|found| (found.node.address, found.variable));
        (inputs, unset)
    }

    /// The nodes that can be the first to touch `variable` and use it, and how each state was
    /// reached. No way has branches that contradict each other.
    fn first_uses(
        &self,
        variable: Variable,
    ) -> (Vec<SearchState>, BTreeMap<SearchState, (SearchState, PathEdge)>) {
        let (nodes, entry) = (&self.graph.nodes, (self.graph.entry, ANY_CODE));
        let (mut uses, mut came_by, mut work) =
            (BTreeMap::new(), BTreeMap::new(), VecDeque::from([entry]));
        while let Some(state @ (node, codes)) = work.pop_front() {
            let step = self.steps[node];
            if self.effects[node].uses.contains(&variable) {
                uses.entry(node).or_insert(codes);
            } else if !self.effects[node].sets.contains(&variable) {
                for &edge in &nodes[node].edges {
                    let left = match codes_for(step, &nodes[node], edge) {
                        _ if sets_code(step) => possible_codes(step.text),
                        wanted => codes & wanted.unwrap_or(ANY_CODE),
                    };
                    let next =
                        edge.to.filter(|&to| to != entry.0 && left != 0).map(|to| (to, left));
                    if let Some(next) = next.filter(|next| !came_by.contains_key(next)) {
                        came_by.insert(next, (state, edge));
                        work.push_back(next);
                    }
                }
            }
        }
        (uses.into_iter().collect(), came_by)
    }

    /// For each node, whether it can come after one that sets `variable` with no loop gone round.
    fn after_setting(&self, variable: Variable) -> Vec<bool> {
        let mut is_after = vec![false; self.effects.len()];
        let mut work: Vec<usize> = (0..is_after.len())
            .filter(|&index| self.effects[index].sets.contains(&variable))
            .collect();
        while let Some(node) = work.pop() {
            let onward = self.graph.nodes[node].edges.iter().filter(|edge| !edge.is_back);
            work.extend(
                onward
                    .filter_map(|edge| edge.to)
                    .filter(|&to| !std::mem::replace(&mut is_after[to], true)),
            );
        }
        is_after
    }
}
