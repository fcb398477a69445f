//! A routine as a graph, with its loops and exits, and its complete paths.
//!
//! A graph can be written with IF, LOOP and EXIT alone just when each of its loops has one entry.
//! Such loops nest, so those around an instruction can be told apart by their depth.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::{Deserialize, Serialize};

use crate::Address;
use crate::coverage::flow::{FlowGraph, FlowNode};

/// A complete path can double in length with each level.
pub(crate) const NESTING_LIMIT: usize = 10;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct PathEdge {
    pub(super) is_jump: bool,
    /// The node that it leads to. None for an exit from the routine.
    pub(super) to: Option<usize>,
    /// It begins another round of a loop.
    pub(super) is_back: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct PathNode {
    pub(super) address: Address,
    pub(super) edges: Vec<PathEdge>,
    /// How many loops it is in.
    pub(super) depth: usize,
    pub(super) is_head: bool,
}

pub(crate) struct Loop {
    pub(crate) head: Address,
    pub(crate) depth: usize,
    /// The instructions by which it is left.
    pub(crate) exits: Vec<Address>,
}

/// Why a routine has no list of complete paths.
#[derive(Clone, Copy, Debug)]
pub(crate) enum GraphError {
    /// One loop can be entered at both of these.
    TwoEntries(Address, Address),
    TooDeep(Address),
}

/// A way from the entry, as the number of the edge taken at each node that has more than one.
pub(super) type Choices = Vec<usize>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct RoutineGraph {
    /// In order of address.
    pub(super) nodes: Vec<PathNode>,
    pub(super) entry: usize,
}

/// A called routine is stepped over. All the jumps that leave the routine are one exit.
fn edges(step: &FlowNode, place: impl Fn(Address) -> Option<usize>) -> Vec<PathEdge> {
    let edge = |is_jump, to| PathEdge { is_jump, to, is_back: false };
    if step.is_call() {
        return step.returns.iter().map(|&to| edge(to != step.end(), place(to))).collect();
    }
    let jumps = step.jumps.iter().map(|jump| place(jump.to).filter(|_| !jump.is_return));
    let targets: BTreeSet<Option<usize>> =
        jumps.chain(step.is_unresolved.then_some(None)).collect();
    let straight = step.falls.then(|| edge(false, place(step.end())));
    let edges: Vec<PathEdge> =
        straight.into_iter().chain(targets.into_iter().map(|to| edge(true, to))).collect();
    if edges.is_empty() { vec![edge(false, None)] } else { edges }
}

impl RoutineGraph {
    /// The graph of the instructions at `addresses`, all of which can be reached from `entry`.
    pub(super) fn new(flow: &FlowGraph, entry: Address, addresses: &BTreeSet<Address>) -> Self {
        let addresses: Vec<Address> = addresses.iter().copied().collect();
        let place = |address| addresses.binary_search(&address).ok();
        let node = |&address: &Address| PathNode {
            address,
            edges: edges(&flow.steps[&address], place),
            depth: 0,
            is_head: false,
        };
        let entry = place(entry).expect("a routine has its entry");
        Self { nodes: addresses.iter().map(node).collect(), entry }
    }

    /// Marks the edges that lead back, by a depth-first search. Gives when that came to each node,
    /// and when it had done with it.
    fn search(&mut self) -> Vec<(usize, usize)> {
        let (mut times, mut clock) = (vec![(0, usize::MAX); self.nodes.len()], 1);
        let mut stack = vec![(self.entry, 0)];
        times[self.entry].0 = clock;
        while let Some((node, number)) = stack.pop() {
            clock += 1;
            let Some(edge) = self.nodes[node].edges.get_mut(number) else {
                times[node].1 = clock;
                continue;
            };
            stack.push((node, number + 1));
            match edge.to {
                Some(to) if times[to].0 == 0 => {
                    times[to].0 = clock;
                    stack.push((to, 0));
                }
                Some(to) => edge.is_back = times[to].1 == usize::MAX,
                None => {}
            }
        }
        times
    }

    /// Finds the loops, and notes them in the nodes.
    pub(super) fn find_loops(&mut self) -> Result<Vec<Loop>, GraphError> {
        let times = self.search();
        let (mut sources, mut ends) =
            (vec![Vec::new(); self.nodes.len()], BTreeMap::<_, Vec<_>>::new());
        for (from, node) in self.nodes.iter().enumerate() {
            for (to, edge) in node.edges.iter().filter_map(|edge| Some((edge.to?, edge))) {
                sources[to].push(from);
                if edge.is_back {
                    ends.entry(to).or_default().push(from);
                }
            }
        }
        let mut found = Vec::new();
        for (head, mut work) in ends {
            let (mut body, address) =
                (BTreeSet::from([head]), |node: usize| self.nodes[node].address);
            let is_below = |node: &usize| (times[head].0..times[head].1).contains(&times[*node].0);
            while let Some(node) = work.pop() {
                if body.insert(node) {
                    if !sources[node].iter().all(is_below) {
                        return Err(GraphError::TwoEntries(address(head), address(node)));
                    }
                    work.extend(&sources[node]);
                }
            }
            let leaves = |node: &&usize| {
                self.nodes[**node]
                    .edges
                    .iter()
                    .any(|edge| edge.to.is_none_or(|to| !body.contains(&to)))
            };
            found.push((head, body.iter().filter(leaves).map(|&node| address(node)).collect()));
            self.nodes[head].is_head = true;
            for node in body {
                self.nodes[node].depth += 1;
                if self.nodes[node].depth > NESTING_LIMIT {
                    return Err(GraphError::TooDeep(self.nodes[node].address));
                }
            }
        }
        let whole = |(head, exits): (usize, _)| Loop {
            head: self.nodes[head].address,
            depth: self.nodes[head].depth,
            exits,
        };
        Ok(found.into_iter().map(whole).collect())
    }

    /// How many of the loops that control is in it stays in, if it takes `edge`.
    pub(super) fn loops_kept(&self, edge: PathEdge) -> usize {
        edge.to.map_or(0, |to| {
            self.nodes[to].depth - usize::from(self.nodes[to].is_head && !edge.is_back)
        })
    }

    /// Up to `most` complete paths: those on which each loop goes round not at all or once.
    pub(super) fn complete_paths(&self, most: usize) -> Vec<Choices> {
        /// `rounds` has a bit for each loop around the node that has gone round. `found` is how
        /// many paths there were on arrival.
        struct NodeVisit {
            node: usize,
            rounds: u32,
            tried: usize,
            found: usize,
        }
        let (mut paths, mut dead_ends) = (Vec::new(), HashSet::new());
        let mut stack = vec![NodeVisit { node: self.entry, rounds: 0, tried: 0, found: 0 }];
        while paths.len() < most
            && let Some(visit) = stack.last_mut()
        {
            let Some(&edge) = self.nodes[visit.node].edges.get(visit.tried) else {
                dead_ends
                    .extend((visit.found == paths.len()).then_some((visit.node, visit.rounds)));
                stack.pop();
                continue;
            };
            visit.tried += 1;
            let kept = self.loops_kept(edge);
            let round = if edge.is_back { 1 << (kept - 1) } else { 0 };
            let (is_second, rounds) =
                (visit.rounds & round != 0, visit.rounds & ((1 << kept) - 1) | round);
            match edge.to {
                Some(node) if is_second || dead_ends.contains(&(node, rounds)) => {}
                Some(node) => stack.push(NodeVisit { node, rounds, tried: 0, found: paths.len() }),
                None => {
                    let forks = stack.iter().filter(|visit| self.nodes[visit.node].edges.len() > 1);
                    paths.push(forks.map(|visit| visit.tried - 1).collect());
                }
            }
        }
        paths
    }

    /// Each node along `choices`, with the edge by which it is left, up to an exit or the next fork.
    pub(super) fn follow(&self, choices: &[usize]) -> impl Iterator<Item = (&PathNode, PathEdge)> {
        let (mut next, mut choices) = (Some(self.entry), choices.iter());
        std::iter::from_fn(move || {
            let node = &self.nodes[next?];
            let edge = node.edges[if node.edges.len() > 1 { *choices.next()? } else { 0 }];
            next = edge.to;
            Some((node, edge))
        })
    }
}
