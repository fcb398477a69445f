//! What must be so for control to go along a path.

use serde::Serialize;

use super::graph::{PathEdge, PathNode, RoutineGraph};
use crate::coverage::flow::{FlowGraph, FlowNode};
use crate::{Address, InstructionText, Opcode, arch::effects::ConditionCode};

/// What one instruction must find.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Condition {
    pub(crate) address: Address,
    /// None if the branches after it ask for what no condition code gives.
    pub(crate) result: Option<String>,
}

/// The meaning of each condition code that `text` can set.
fn meanings(text: InstructionText) -> [Option<&'static str>; 4] {
    let names = match text.definition().condition_code {
        ConditionCode::Mask if text.second_byte().is_power_of_two() => ["zero", "", "", "one"],
        ConditionCode::Mask => ["all zeros", "mixed", "", "all ones"],
        ConditionCode::Compare => ["equal", "low", "high", ""],
        ConditionCode::Zero => ["zero", "not zero", "", ""],
        ConditionCode::Sign => ["zero", "negative", "positive", ""],
        ConditionCode::Result => ["zero", "negative", "positive", "overflow"],
        ConditionCode::Same | ConditionCode::Scan | ConditionCode::Other => {
            ["code 0", "code 1", "code 2", "code 3"]
        }
    };
    names.map(|name| Some(name).filter(|name| !name.is_empty()))
}

/// The codes of `mask` in words.
fn result(text: InstructionText, mask: usize) -> Option<String> {
    let possible = (0..4).zip(meanings(text)).filter_map(|(code, name)| Some((code, name?)));
    let (wanted, others): (Vec<_>, Vec<_>) = possible.partition(|(code, _)| mask << code & 8 != 0);
    match (&wanted[..], &others[..]) {
        ([], _) => None,
        (_, []) => Some("any result".into()),
        ([_, _, ..], [(_, other)]) => Some(format!("not {other}")),
        _ => Some(wanted.iter().map(|named| named.1).collect::<Vec<_>>().join(" or ")),
    }
}

/// What a fork that does not go by the condition code must find.
fn own_result(step: &FlowNode, edge: PathEdge, target: Option<String>) -> String {
    let (is_jump, opcode) = (edge.is_jump, step.text.opcode());
    match opcode {
        Opcode::BCT | Opcode::BCTR => {
            if is_jump { "the count goes on" } else { "the count ends" }.into()
        }
        Opcode::BXH | Opcode::BXLE => {
            if is_jump == (opcode == Opcode::BXH) { "high" } else { "not high" }.into()
        }
        _ if step.is_call() => format!("comes back to {}", target.unwrap_or("other code".into())),
        _ if !is_jump => "goes straight on".into(),
        _ => target.map_or("leaves the routine".into(), |name| format!("goes to {name}")),
    }
}

/// The condition codes that send control along `edge`, as a mask, if the step branches on them.
pub(super) fn codes_for(step: &FlowNode, node: &PathNode, edge: PathEdge) -> Option<usize> {
    let (opcode, mask) = (step.text.opcode(), step.text.r1());
    let is_test = matches!(opcode, Opcode::BC | Opcode::BCR) && (1..15).contains(&mask);
    (is_test && node.edges.len() > 1).then_some(if edge.is_jump { mask } else { !mask & 15 })
}

pub(super) fn sets_code(step: &FlowNode) -> bool {
    let opcode = step.text.opcode();
    opcode.sets_cc() || step.is_call() || matches!(opcode, Opcode::SVC | Opcode::EX)
}

/// The condition codes that `text` can set, as a mask.
pub(super) fn possible_codes(text: InstructionText) -> usize {
    meanings(text).iter().fold(0, |mask, meaning| mask << 1 | usize::from(meaning.is_some()))
}

/// The conditions along `way`. Branches that look at one condition code make one between them.
pub(super) fn conditions<'a>(
    flow: &FlowGraph,
    graph: &RoutineGraph,
    way: impl Iterator<Item = (&'a PathNode, PathEdge)>,
    name: impl Fn(Address) -> String,
) -> Vec<Condition> {
    let mut all: Vec<Condition> = Vec::new();
    // The instruction that has set the code, the codes that are left, and its place in `all`.
    let mut setter: Option<(&FlowNode, usize, Option<usize>)> = None;
    for (node, edge) in way {
        let step = &flow.steps[&node.address];
        if let Some(wanted) = codes_for(step, node, edge) {
            let (test, codes, place) = setter.get_or_insert((step, 15, None));
            *codes &= wanted;
            let condition = Condition { address: test.address, result: result(test.text, *codes) };
            let place = *place.get_or_insert(all.len());
            all.splice(place..all.len().min(place + 1), [condition]);
        } else if node.edges.len() > 1 {
            let target = edge.to.map(|to| name(graph.nodes[to].address));
            all.push(Condition {
                address: step.address,
                result: Some(own_result(step, edge, target)),
            });
        }
        if sets_code(step) {
            setter = Some((step, 15, None));
        }
    }
    all
}
