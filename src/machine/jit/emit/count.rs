//! Branches that count their jumps. Only a CPU that keeps a tally gets this code.

use iced_x86::MemoryOperand;
use iced_x86::Register::{EAX, ECX, EDX, RAX, RCX};

use super::Emitter;
use crate::machine::cpu::{tally::SequenceKey, translated::offset};
use crate::machine::jit::x86::{CodeLabel, When, at, indexed, x86};
use crate::machine::jit::{counters::REACH, plan::RegionPlan, runtime::cpu};

/// For each node, the one before it in storage, if control has most often come from there.
pub(super) fn comes_after(plan: &RegionPlan) -> Vec<Option<usize>> {
    let mut busiest = vec![(0, None); plan.nodes.len()];
    for (from, node) in plan.nodes.iter().enumerate() {
        for (to, edge) in node.edges.iter().filter_map(|edge| Some((edge.node?, edge))) {
            busiest[to] =
                busiest[to].max((edge.count, (edge.address == node.next()).then_some(from)));
        }
    }
    busiest.into_iter().map(|(_, from)| from).collect()
}

impl Emitter<'_> {
    /// Takes the branch `when` the flags say so, to `target` or else to the address in EDX, in the
    /// further time `taken`.
    pub(super) fn counted_fork(
        &mut self,
        when: When,
        target: Option<u32>,
        is_likely: bool,
        taken: i64,
    ) {
        let next = self.node.next();
        if when != When::Always && !is_likely {
            let label = self.a.label();
            self.a.jump(when, label);
            self.cold_path(label, move |emitter| emitter.take(target, taken, false));
            return self.go(next, true);
        }
        if when != When::Always {
            self.go_if(when.opposite(), next);
        }
        self.take(target, taken, true);
    }

    fn take(&mut self, target: Option<u32>, taken: i64, is_last: bool) {
        self.pending.time += taken;
        if let Some(target) = target {
            return self.jump(target, is_last);
        }
        let node = self.node;
        let mut seen = node.edges.iter().map(|edge| edge.address).filter(|&to| to != node.next());
        let (likeliest, mut other) = (seen.next(), self.a.label());
        if let Some(target) = likeliest {
            x86!(self.a; Cmp_rm32_imm32 EDX, target as i32;);
            self.a.jump(When::NotEqual, other);
        } else {
            self.a.jump(When::Always, other);
        }
        for target in seen {
            let (this, further) = (other, self.a.label());
            self.cold_path(this, move |emitter| {
                x86!(emitter.a; Cmp_rm32_imm32 EDX, target as i32;);
                emitter.a.jump(When::NotEqual, further);
                emitter.jump(target, false);
            });
            other = further;
        }
        self.cold_path(other, |emitter| {
            emitter.count_by_call();
            emitter.dispatch();
        });
        if let Some(target) = likeliest {
            self.jump(target, is_last);
        }
    }

    /// Counts a jump to `target`, and goes on there.
    fn jump(&mut self, target: u32, is_last: bool) {
        let (end, text) = (self.node.next(), self.node.fetched);
        if target == end {
            return self.go(target, is_last);
        }
        let tail = (text.0 >> (64 - 8 * text.opcode().length())) as u16;
        let first = SequenceKey { start: end.wrapping_sub(REACH), end, target, tail };
        let (slowly, counted) = (self.a.label(), self.a.label());
        let likely = self.likely_start();
        match self.target.jumps.and_then(|jumps| jumps.row(first)) {
            Some(row) if end - likely <= REACH => {
                let otherwise = self.a.label();
                x86!(self.a; Cmp_rm32_imm32 cpu(offset::SEQUENCE_START), likely as i32;);
                self.a.jump(When::NotEqual, otherwise);
                self.a.constant(RCX, row + 4 * u64::from(likely.wrapping_sub(first.start)));
                self.count_at(
                    at(RCX, 0),
                    Some(target).filter(|&address| address != likely),
                    slowly,
                );
                self.cold_path(otherwise, move |emitter| {
                    emitter.count_in_row(row, first, slowly);
                    emitter.a.jump(When::Always, counted);
                });
            }
            Some(row) => self.count_in_row(row, first, slowly),
            None => self.a.jump(When::Always, slowly),
        }
        self.a.bind(counted);
        self.cold_path(slowly, move |emitter| {
            x86!(emitter.a; Mov_r32_imm32 EDX, target as i32;);
            emitter.count_by_call();
            emitter.a.jump(When::Always, counted);
        });
        self.go(target, is_last);
    }

    /// Where the sequence that comes to this node has most often begun.
    fn likely_start(&self) -> u32 {
        let first = std::iter::successors(Some(self.index), |&node| self.comes_after[node]).last();
        self.plan.nodes[first.unwrap_or(self.index)].address
    }

    /// Counts the jump in the `row` that begins with `first`, wherever its sequence began.
    fn count_in_row(&mut self, row: u64, first: SequenceKey, slowly: CodeLabel) {
        x86!(self.a;
            Mov_r32_rm32 EAX, cpu(offset::SEQUENCE_START); Sub_rm32_imm32 EAX, first.start as i32;
            Test_EAX_imm32 EAX, !(REACH - 2) as i32;
        );
        self.a.jump(When::NotEqual, slowly);
        self.a.constant(RCX, row);
        self.count_at(indexed(RCX, RAX, 4, 0), Some(first.target), slowly);
    }

    /// Adds to `counter` and notes a new `start`, unless the sequence is new to the tally.
    fn count_at(&mut self, counter: MemoryOperand, start: Option<u32>, slowly: CodeLabel) {
        x86!(self.a; Add_rm64_imm32 counter, 1;);
        self.a.jump(When::Equal, slowly);
        if let Some(start) = start {
            x86!(self.a; Mov_rm32_imm32 cpu(offset::SEQUENCE_START), start as i32;);
        }
    }

    /// Has the interpreter count a jump to the address in EDX.
    fn count_by_call(&mut self) {
        self.a.constant(RAX, self.target.runtime.count_jump);
        x86!(self.a; Mov_r32_imm32 ECX, self.node.next() as i32; Call_rm64 RAX;);
    }
}
