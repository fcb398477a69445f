//! The registers and DS fields that an instruction uses and sets.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use crate::arch::instruction::{Format, Traits};
use crate::coverage::code::{Code, LOW_STORAGE};
use crate::coverage::flow::{FlowGraph, FlowNode};
use crate::{Address, Diagnostic, InstructionText, Opcode, Result, asm::PieceKind};

/// What a supervisor, or a routine that is not known, is taken to answer in.
const ANSWERS: u16 = 1 << 15 | 0b11;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Variable {
    General(usize),
    Floating(usize),
    Field(Address),
}

impl Variable {
    /// Reads `R3`, `3`, `F2`, or the name of a field or of a register.
    pub(super) fn read(text: &str, code: &Code) -> Result<Self> {
        let upper = text.trim().to_ascii_uppercase();
        let number = |prefix| upper.trim_start_matches(prefix).parse::<usize>().ok();
        let is_symbol = code.symbols.length(&upper).is_some();
        match (number('R'), number('F')) {
            (Some(register @ 0..16), _) if !is_symbol => return Ok(Self::General(register)),
            (_, Some(register @ (0 | 2 | 4 | 6))) if !is_symbol => {
                return Ok(Self::Floating(register));
            }
            _ => {}
        }
        let address = code.symbols.address(text)?;
        match code.part_at(address).filter(|part| part.kind == PieceKind::Reserved) {
            _ if address.get() < 16 => Ok(Self::General(address.index())),
            Some(part) => Ok(Self::Field(part.address)),
            None => {
                Err(Diagnostic::error(format!("`{text}` is neither a register nor a DS field")))
            }
        }
    }

    pub(super) fn name(self, code: &Code) -> String {
        match self {
            Self::General(register) => format!("R{register}"),
            Self::Floating(register) => format!("F{register}"),
            Self::Field(address) => code.name(address),
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct DefUse {
    pub(super) uses: BTreeSet<Variable>,
    pub(super) sets: BTreeSet<Variable>,
}

fn generals(bits: u16) -> impl Iterator<Item = Variable> {
    (0..16).filter(move |register| bits >> register & 1 != 0).map(Variable::General)
}

/// Whether it makes a zero, whatever its register held.
fn clears(text: InstructionText) -> bool {
    use Opcode as O;
    matches!(text.opcode(), O::SR | O::SLR | O::XR | O::SER | O::SDR) && text.r1() == text.r2()
}

/// A bit for each general register whose value matters to it. Saving a register with STM does not
/// count as using it, and a branch that is never taken uses nothing.
fn used(text: InstructionText) -> u16 {
    match text.opcode() {
        Opcode::BC | Opcode::BCR if text.r1() == 0 => 0,
        Opcode::STM => 1 << text.first_address().0 & !1,
        _ if clears(text) => 0,
        _ => text.read(),
    }
}

fn floating(text: InstructionText, effect: &mut DefUse) {
    let (first, how) = (Variable::Floating(text.r1()), text.definition().effects.first);
    if !clears(text) {
        effect.uses.extend(how.reads().then_some(first));
        effect.uses.extend((text.format() == Format::Rr).then_some(Variable::Floating(text.r2())));
    }
    effect.sets.extend(how.writes().then_some(first));
}

/// The storage that may be set without being named: by the machine, by a constant that ORG has put
/// there, by a channel, or through an address that has been taken.
fn set_otherwise(code: &Code, flow: &FlowGraph) -> Vec<Range<u32>> {
    let mut lengths = BTreeMap::<u32, u32>::new();
    for (_, address, length) in code.symbols.labels() {
        lengths.entry(address.get()).and_modify(|most| *most = length.max(*most)).or_insert(length);
    }
    let loads = flow.steps.values().filter(|step| step.text.opcode() == Opcode::LA);
    let named = loads.filter_map(|step| code.part_at(step.address)?.operands[0]);
    let taken = named.chain(code.pointers.iter().copied()).map(Address::get);
    let mut all: Vec<Range<u32>> =
        taken.map(|at| at..at.saturating_add(*lengths.get(&at).unwrap_or(&1))).collect();
    for part in code.parts.iter().filter(|part| part.kind != PieceKind::Reserved) {
        let data = Address::new(code.word(part.address)).get();
        let count = code.word(part.address.plus(4)) & 0xFFFF;
        all.extend((part.kind == PieceKind::Ccw).then_some(data..data + count));
        all.push(part.range());
    }
    all.push(0..LOW_STORAGE);
    all
}

pub(super) struct Variables<'a> {
    flow: &'a FlowGraph,
    /// The DS fields that only instructions which name them can set, each with its end.
    fields: BTreeMap<u32, u32>,
}

impl<'a> Variables<'a> {
    pub(super) fn new(code: &Code, flow: &'a FlowGraph) -> Self {
        let reserved = code.parts.iter().filter(|part| part.kind == PieceKind::Reserved);
        let fields = reserved.map(|part| (part.range().start, part.range().end)).collect();
        let mut variables = Self { flow, fields };
        for range in set_otherwise(code, flow) {
            for start in variables.fields_in(range).collect::<Vec<_>>() {
                variables.fields.remove(&start);
            }
        }
        variables
    }

    fn fields_in(&self, range: Range<u32>) -> impl Iterator<Item = u32> {
        let before = self.fields.range(..range.end).rev();
        before.take_while(move |(_, end)| **end > range.start).map(|(start, _)| *start)
    }

    /// What the instruction itself does, or the subject of an EX with it.
    pub(super) fn effect(&self, step: &FlowNode) -> DefUse {
        let subject = step.subject().and_then(|address| self.flow.steps.get(&address));
        let mut effect = DefUse::default();
        for FlowNode { text, operands, .. } in [step].into_iter().chain(subject) {
            let answers = if text.opcode() == Opcode::SVC || step.is_call() && step.is_unresolved {
                ANSWERS
            } else {
                0
            };
            effect.uses.extend(generals(used(*text)));
            effect.sets.extend(generals(text.written() | answers));
            if text.opcode().has(Traits::FLOATING) {
                floating(*text, &mut effect);
            }
            // XC clears a field with itself, and MVC spreads a byte over one.
            let is_filling = text.opcode() == Opcode::MVC
                || (text.opcode() == Opcode::XC && operands[0] == operands[1]);
            let mut filled = BTreeSet::new();
            for (address, access) in
                operands.iter().zip(text.accesses()).filter_map(|(a, b)| a.zip(b))
            {
                for start in self.fields_in(address.get()..address.get() + access.length as u32) {
                    let field = Variable::Field(Address::new(start));
                    filled.extend((is_filling && access.writes).then_some(field));
                    effect.uses.extend((access.reads && !filled.contains(&field)).then_some(field));
                    effect.sets.extend(access.writes.then_some(field));
                }
            }
        }
        effect
    }

    /// All that the routine at `entry` may set, with the routines that it calls.
    pub(super) fn set_by_call(&self, entry: Address) -> BTreeSet<Variable> {
        let (mut sets, mut seen, mut work) = (BTreeSet::new(), BTreeSet::new(), vec![entry]);
        while let Some(address) = work.pop() {
            if let Some(step) = self.flow.steps.get(&address).filter(|_| seen.insert(address)) {
                sets.extend(self.effect(step).sets);
                let called = step.jumps.iter().filter(|jump| step.is_call() && !jump.is_return);
                work.extend(step.successors().chain(called.map(|jump| jump.to)));
            }
        }
        sets
    }
}
