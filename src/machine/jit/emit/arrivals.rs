//! Keeping generated code off the bytes that channels have yet to store.
//!
//! No record begins to arrive while the CPU runs, so what is clear at a region's entry stays clear.

use iced_x86::Register::{self, ECX};

use super::{Emitter, ExitReason, access::CheckedOperand};
use crate::machine::cpu::translated::offset;
use crate::machine::jit::x86::{When, at, x86};
use crate::machine::jit::{profile::ArrivalChecks, runtime::cpu};

/// The entry takes known operands as one if no more than so many bytes lie between them.
const WIDEST_GAP: i32 = 64;

impl Emitter<'_> {
    pub(super) fn check_arrivals_at_entry(&mut self) {
        let checks = self.plan.arrival_checks;
        if checks == ArrivalChecks::EachUse {
            return;
        }
        x86!(self.a; Cmp_rm32_imm32 cpu(offset::AWAITED_END), 0;);
        if checks == ArrivalChecks::NoneAwaited {
            return self.leave_before(When::NotEqual, ExitReason::Arrival(checks));
        }
        let (arriving, clear) = (self.a.label(), self.a.label());
        self.a.jump(When::NotEqual, arriving);
        self.a.bind(clear);
        // The first cold path to be listed is the last to be made, so by then every operand is listed.
        self.cold_path(arriving, move |emitter| {
            emitter.check_known_operands();
            emitter.a.jump(When::Always, clear);
        });
    }

    fn check_known_operands(&mut self) {
        let mut spans = std::mem::take(&mut self.known_operands);
        spans.sort_unstable_by_key(|span| span.start);
        spans.dedup_by(|next, span| {
            let is_near = next.start <= span.end + WIDEST_GAP;
            if is_near {
                span.end = span.end.max(next.end);
            }
            is_near
        });
        let clear = self.a.label();
        for span in spans {
            let above = self.a.label();
            x86!(self.a; Cmp_rm32_imm32 cpu(offset::AWAITED_START), span.end;);
            self.a.jump(When::NotBelow, above);
            x86!(self.a; Cmp_rm32_imm32 cpu(offset::AWAITED_END), span.start;);
            self.a.jump(When::NotAbove, clear);
            self.leave_before(When::Always, ExitReason::Arrival(self.plan.arrival_checks));
            self.a.bind(above);
        }
        self.a.bind(clear);
    }

    /// Sees that the instruction is left to the interpreter if its operand may be awaited. Uses RCX.
    pub(super) fn check_arrivals(&mut self, place: CheckedOperand, length: usize) {
        let length = length as i32;
        match self.plan.arrival_checks {
            ArrivalChecks::NoneAwaited => {}
            ArrivalChecks::KnownAtEntry if place.index == Register::None => {
                self.known_operands.push(place.offset..place.offset + length);
            }
            _ => {
                let (near, clear) = (self.a.label(), self.a.label());
                self.address_in_ecx(place, length - 1);
                x86!(self.a;
                    Sub_r32_rm32 ECX, cpu(offset::AWAITED_START);
                    Cmp_r32_rm32 ECX, cpu(offset::AWAITED_REACH);
                );
                self.a.jump(When::Below, near);
                self.a.bind(clear);
                self.cold_path(near, move |emitter| {
                    emitter.address_in_ecx(place, 0);
                    x86!(emitter.a; Cmp_r32_rm32 ECX, cpu(offset::AWAITED_END););
                    emitter.a.jump(When::NotBelow, clear);
                    emitter.leave_before(When::Always, ExitReason::Awaited);
                });
            }
        }
    }

    fn address_in_ecx(&mut self, place: CheckedOperand, byte: i32) {
        if place.index == Register::None {
            x86!(self.a; Mov_r32_imm32 ECX, place.offset + byte;);
        } else {
            x86!(self.a; Lea_r32_m ECX, at(place.index, place.offset + byte););
        }
    }
}
