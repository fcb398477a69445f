//! Complete paths, after Boian and Frenţiu: the ways through a routine with each loop taken not at
//! all and once, which of them the tests run, and what is used before it is set.

mod conditions;
mod scheme;
mod tracer;
mod unset;
mod variables;

pub(super) use self::tracer::{Tracer, Walks};
pub(crate) use self::{
    conditions::Condition,
    scheme::{Flaw, Loop, NESTING_LIMIT},
};
use self::{
    conditions::conditions,
    scheme::{Choices, Scheme},
    unset::Search,
    variables::Variable,
};
use super::{
    code::{Code, Span},
    flow::Flow,
    trials::{Analysis, Answer, Crew, Survey},
};
use crate::{Address, Diagnostic};

pub(crate) struct Path {
    /// The first and last instruction of each stretch between jumps.
    pub(crate) stretches: Vec<Span>,
    pub(crate) conditions: Vec<Condition>,
    /// How many passages through the routine were this path, and how many had further rounds.
    pub(crate) exactly: u64,
    pub(crate) with_more_rounds: u64,
}

/// A use of a variable that is not set, if `conditions` hold.
pub(crate) struct Unset {
    pub(crate) variable: String,
    pub(crate) address: Address,
    pub(crate) conditions: Vec<Condition>,
}

pub(crate) struct Routine {
    pub(crate) entry: Address,
    pub(crate) instructions: usize,
    pub(crate) exits: Vec<Address>,
    pub(crate) loops: Result<Vec<Loop>, Flaw>,
    /// The shortest first.
    pub(crate) paths: Vec<Path>,
    /// It has more paths than were asked for.
    pub(crate) has_more: bool,
    /// The registers and fields that it takes from outside.
    pub(crate) inputs: Vec<String>,
    pub(crate) unset: Vec<Unset>,
}

/// What the user asks of each routine.
pub(crate) struct Question<'a> {
    pub(crate) most: usize,
    /// Registers and fields that are set on entry.
    pub(crate) given: &'a [String],
}

impl Question<'_> {
    /// Studies each selected routine, or else the one that begins the first range.
    pub(crate) fn ask(
        &self,
        survey: &Survey,
        crew: &mut Crew<'_>,
    ) -> Result<Vec<Routine>, Diagnostic> {
        let (code, mut coverage) = (&survey.coverage.code, survey.coverage.clone());
        let given: Vec<Variable> =
            self.given.iter().map(|it| Variable::read(it, code)).collect::<Result<_, _>>()?;
        if coverage.selection.routines.is_empty() {
            coverage
                .selection
                .routines
                .extend(coverage.selection.ranges.first().map(|range| range.first));
        }
        let (flow, selection) = (coverage.flow(), &coverage.selection);
        flow.select(code, selection)?;
        let study = |&entry: &Address| {
            let mut scheme =
                Scheme::new(&flow, entry, &flow.routine(entry, |it| selection.admits(it)));
            let loops = scheme.find_loops();
            let mut all =
                if loops.is_ok() { scheme.complete_paths(self.most + 1) } else { Vec::new() };
            let has_more = all.len() > self.most;
            all.truncate(self.most);
            all.sort_by_cached_key(|choices| scheme.follow(choices).count());
            let walks = trace(&scheme, &all, survey, crew)?;
            let paths =
                all.iter().zip(walks).map(|(it, walks)| Path::new(code, &flow, &scheme, it, walks));
            let (inputs, unset) = unset(code, &flow, &scheme, &given);
            let exits =
                scheme.nodes.iter().filter(|node| node.edges.iter().any(|edge| edge.to.is_none()));
            let (exits, instructions) =
                (exits.map(|node| node.address).collect(), scheme.nodes.len());
            Ok(Routine {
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
    scheme: &Scheme,
    paths: &[Choices],
    survey: &Survey,
    crew: &mut Crew<'_>,
) -> Result<Walks, Diagnostic> {
    let opcodes = scheme.nodes.iter().map(|node| survey.coverage.code.text(node.address).opcode());
    let task = Analysis::Trace(Tracer::new(scheme, opcodes.collect(), paths));
    let trials = if paths.is_empty() { Vec::new() } else { survey.suite.in_time() };
    let mut sums = vec![[0; 2]; paths.len()];
    crew.share(&survey.suite, task, trials, "traces", &mut |_, answer| {
        if let Answer::Traced(walks) = answer {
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
    flow: &Flow,
    scheme: &Scheme,
    given: &[Variable],
) -> (Vec<String>, Vec<Unset>) {
    let (inputs, uses) = Search::new(code, flow, scheme).run(given);
    let unset = uses.into_iter().map(|it| Unset {
        variable: it.variable.name(code),
        address: it.node.address,
        conditions: conditions(flow, scheme, it.way.into_iter(), |address| code.name(address)),
    });
    (inputs.into_iter().map(|variable| variable.name(code)).collect(), unset.collect())
}

impl Path {
    fn new(code: &Code, flow: &Flow, scheme: &Scheme, choices: &Choices, walks: [u64; 2]) -> Self {
        let (mut stretches, mut has_jumped) = (Vec::<Span>::new(), true);
        for (node, edge) in scheme.follow(choices) {
            match stretches.last_mut().filter(|_| !has_jumped) {
                Some(stretch) => stretch.last = node.address,
                None => stretches.push(Span { first: node.address, last: node.address }),
            }
            has_jumped = edge.is_jump;
        }
        let conditions =
            conditions(flow, scheme, scheme.follow(choices), |address| code.name(address));
        Self { stretches, conditions, exactly: walks[0], with_more_rounds: walks[1] }
    }

    /// Whether its conditions contradict each other.
    pub(crate) fn is_impossible(&self) -> bool {
        self.conditions.iter().any(|condition| condition.result.is_none())
    }
}
