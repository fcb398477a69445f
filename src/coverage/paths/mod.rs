//! Complete paths, after Boian and Frenţiu: the ways through a routine with each loop taken not at
//! all and once, which of them the tests run, and what is used before it is set.

mod conditions;
mod graph;
mod tracer;
mod unset;
mod variables;

pub(crate) use self::conditions::Condition;
use self::graph::{Choices, RoutineGraph};
pub(crate) use self::graph::{GraphError, Loop, NESTING_LIMIT};
pub(super) use self::tracer::{PathCounts, Tracer};
use self::{conditions::conditions, unset::UnsetSearch, variables::Variable};
use super::code::{AddressRange, Code};
use super::flow::FlowGraph;
use super::trials::{Analysis, SuiteBaseline, TrialResult, TrialRunner};
use crate::{Address, Result};

pub(crate) struct Path {
    /// The first and last instruction of each stretch between jumps.
    pub(crate) stretches: Vec<AddressRange>,
    pub(crate) conditions: Vec<Condition>,
    /// How many invocations of the routine were this path, and how many had further rounds.
    pub(crate) exactly: u64,
    pub(crate) with_more_rounds: u64,
}

/// A use of a variable that is not set, if `conditions` hold.
pub(crate) struct Unset {
    pub(crate) variable: String,
    pub(crate) address: Address,
    pub(crate) conditions: Vec<Condition>,
}

pub(crate) struct RoutinePaths {
    pub(crate) entry: Address,
    pub(crate) instructions: usize,
    pub(crate) exits: Vec<Address>,
    pub(crate) loops: Result<Vec<Loop>, GraphError>,
    /// The shortest first.
    pub(crate) paths: Vec<Path>,
    /// It has more paths than were asked for.
    pub(crate) has_more: bool,
    /// The registers and fields that it takes from outside.
    pub(crate) inputs: Vec<String>,
    pub(crate) unset: Vec<Unset>,
}

/// What the user asks of each routine.
pub(crate) struct PathQuery<'a> {
    pub(crate) most: usize,
    /// Registers and fields that are set on entry.
    pub(crate) given: &'a [String],
}

impl PathQuery<'_> {
    /// Studies each selected routine, or else the one that begins the first range.
    pub(crate) fn ask(
        &self,
        baseline: &SuiteBaseline,
        runner: &mut TrialRunner<'_>,
    ) -> Result<Vec<RoutinePaths>> {
        let (code, mut coverage) = (&baseline.coverage.code, baseline.coverage.clone());
        let given: Vec<Variable> =
            self.given.iter().map(|name| Variable::read(name, code)).collect::<Result<_, _>>()?;
        if coverage.selection.routines.is_empty() {
            coverage
                .selection
                .routines
                .extend(coverage.selection.ranges.first().map(|range| range.first));
        }
        let (flow, selection) = (coverage.flow(), &coverage.selection);
        flow.select(code, selection)?;
        let study = |&entry: &Address| {
            let mut graph = RoutineGraph::new(
                &flow,
                entry,
                &flow.routine(entry, |address| selection.admits(address)),
            );
            let loops = graph.find_loops();
            let mut all =
                if loops.is_ok() { graph.complete_paths(self.most + 1) } else { Vec::new() };
            let has_more = all.len() > self.most;
            all.truncate(self.most);
            all.sort_by_cached_key(|choices| graph.follow(choices).count());
            let walks = trace(&graph, &all, baseline, runner)?;
            let paths =
                all.iter().zip(walks).map(|(it, walks)| Path::new(code, &flow, &graph, it, walks));
            let (inputs, unset) = unset(code, &flow, &graph, &given);
            let exits =
                graph.nodes.iter().filter(|node| node.edges.iter().any(|edge| edge.to.is_none()));
            let (exits, instructions) =
                (exits.map(|node| node.address).collect(), graph.nodes.len());
            Ok(RoutinePaths {
                entry,
                instructions,
                exits,
                loops,
                paths: paths.collect(),
                has_more,
                inputs,
                unset,
            })
        };
        selection.routines.iter().map(study).collect()
    }
}

/// Runs every trial with a tracer for `paths`.
fn trace(
    graph: &RoutineGraph,
    paths: &[Choices],
    baseline: &SuiteBaseline,
    runner: &mut TrialRunner<'_>,
) -> Result<PathCounts> {
    let opcodes = graph.nodes.iter().map(|node| baseline.coverage.code.text(node.address).opcode());
    let task = Analysis::Trace(Tracer::new(graph, opcodes.collect(), paths));
    let trials = if paths.is_empty() { Vec::new() } else { baseline.suite.in_time() };
    let mut sums = vec![[0; 2]; paths.len()];
    runner.share(&baseline.suite, task, trials, "traces", &mut |_, answer| {
        if let TrialResult::Traced(walks) = answer {
            sums.as_flattened_mut()
                .iter_mut()
                .zip(walks.as_flattened())
                .for_each(|(sum, more)| *sum += more);
        }
    })?;
    Ok(sums)
}

fn unset(
    code: &Code,
    flow: &FlowGraph,
    graph: &RoutineGraph,
    given: &[Variable],
) -> (Vec<String>, Vec<Unset>) {
    let (inputs, uses) = UnsetSearch::new(code, flow, graph).run(given);
    let unset = uses.into_iter().map(|found| Unset {
        variable: found.variable.name(code),
        address: found.node.address,
        conditions: conditions(flow, graph, found.way.into_iter(), |address| code.name(address)),
    });
    (inputs.into_iter().map(|variable| variable.name(code)).collect(), unset.collect())
}

impl Path {
    fn new(
        code: &Code,
        flow: &FlowGraph,
        graph: &RoutineGraph,
        choices: &Choices,
        walks: [u64; 2],
    ) -> Self {
        let (mut stretches, mut has_jumped) = (Vec::<AddressRange>::new(), true);
        for (node, edge) in graph.follow(choices) {
            match stretches.last_mut().filter(|_| !has_jumped) {
                Some(stretch) => stretch.last = node.address,
                None => stretches.push(AddressRange { first: node.address, last: node.address }),
            }
            has_jumped = edge.is_jump;
        }
        let conditions =
            conditions(flow, graph, graph.follow(choices), |address| code.name(address));
        Self { stretches, conditions, exactly: walks[0], with_more_rounds: walks[1] }
    }

    /// Whether its conditions contradict each other.
    pub(crate) fn is_impossible(&self) -> bool {
        self.conditions.iter().any(|condition| condition.result.is_none())
    }
}
