//! Branching. The target is formed before any register changes.

use iced_x86::Register::{CL, EAX, ECX, EDX, RAX};

use super::{Emitter, access::Sum};
use crate::arch::{Address, Opcode, instruction::Format};
use crate::machine::cpu::translated::offset;
use crate::machine::jit::node::SecondByte;
use crate::machine::jit::runtime::{CC, Runtime, STORAGE, cpu};
use crate::machine::jit::x86::{When, at, x86};

impl Emitter<'_> {
    pub(super) fn branch(&mut self) {
        let text = self.node.text;
        let is_register = self.node.format() == Format::Rr;
        let target = match self.facts.component(text.r2()) {
            _ if !is_register => self.first_address(),
            Some(constant) => Sum { registers: [0; 2], constant },
            None => Sum { registers: [text.r2(), 0], constant: 0 },
        };
        if target.known().is_none() {
            self.form(EDX, target);
        }
        let when = match text.opcode() {
            Opcode::BC | Opcode::BCR => self.on_condition(),
            Opcode::BAL | Opcode::BALR => self.link(),
            Opcode::BCT | Opcode::BCTR => self.on_count(),
            Opcode::BXH => self.on_index(),
            _ => self.on_index().opposite(),
        };
        let when = if is_register && text.r2() == 0 { When::Never } else { when };
        self.fork(when, target.known().map(|address| address & Address::MASK));
    }

    /// Takes the branch `when` the flags say so, to `target` or else to the address in EDX. The
    /// likelier way comes last, where it needs no jump.
    fn fork(&mut self, when: When, target: Option<u32>) {
        let (node, next) = (self.node, self.node.next());
        let taken = i64::from(self.target.timing.of(node.text.opcode()).taken);
        let is_likely = node.edges.first().is_some_and(|edge| edge.address != next);
        match target {
            _ if when == When::Never => self.go(next, true),
            _ if self.target.jumps.is_some() => self.counted_fork(when, target, is_likely, taken),
            Some(target) if when != When::Always && !is_likely => {
                self.pending.time += taken;
                self.go_if(when, target);
                self.pending.time -= taken;
                self.go(next, true);
            }
            _ => {
                if when != When::Always {
                    self.go_if(when.opposite(), next);
                }
                self.pending.time += taken;
                match target {
                    Some(target) => self.go(target, true),
                    None => self.go_indirect(),
                }
            }
        }
    }

    fn on_condition(&mut self) -> When {
        let (text, masks) = (self.node.text, self.target.runtime.cc_masks);
        if self.node.second_byte == SecondByte::Storage {
            let byte = at(STORAGE, self.node.address as i32 + 1);
            x86!(self.a; Movzx_r32_rm8 EAX, byte; And_rm32_imm32 EAX, 15; Cmp_rm32_imm32 EAX, text.r2() as i32;);
            self.side_exit(When::NotEqual);
            Runtime::look_up_cc(&mut self.a, masks, RAX);
            x86!(self.a; Test_rm8_r8 byte, CL;);
            return When::NotEqual;
        }
        let mask = text.r1();
        // Condition code 3 looks like 2, which serves unless the mask tells them apart.
        if !self.facts.cc_is_not_three && (mask ^ mask >> 1) & 1 != 0 {
            Runtime::look_up_cc(&mut self.a, masks, RAX);
            x86!(self.a; Test_rm8_imm8 CL, (mask << 4) as i32;);
            return When::NotEqual;
        }
        let when = match mask >> 1 {
            0b000 => return When::Never,
            0b001 => When::Greater,
            0b010 => When::Less,
            0b011 => When::NotEqual,
            0b100 => When::Equal,
            0b101 => When::NotLess,
            0b110 => When::NotGreater,
            _ => return When::Always,
        };
        x86!(self.a; Test_rm64_r64 CC, CC;);
        when
    }

    fn link(&mut self) -> When {
        let (text, next) = (self.node.text, self.node.next());
        let length_code = text.opcode().length() as u32 / 2;
        Runtime::look_up_cc(&mut self.a, self.target.runtime.cc_numbers, RAX);
        x86!(self.a;
            Shl_rm32_imm8 ECX, 4; Or_r8_rm8 CL, cpu(offset::PROGRAM_MASK); Shl_rm32_imm8 ECX, 24;
            Or_rm32_imm32 ECX, (length_code << 30 | next) as i32;
        );
        self.set_gpr(text.r1(), ECX);
        When::Always
    }

    fn on_count(&mut self) -> When {
        let r1 = self.node.text.r1();
        let count = self.gpr_in(r1, EAX);
        x86!(self.a; Sub_rm32_imm32 count, 1;);
        self.set_gpr(r1, count);
        When::NotEqual
    }

    /// The comparand is taken as it was before the addition.
    fn on_index(&mut self) -> When {
        let (r1, r3) = (self.node.text.r1(), self.node.text.r2());
        let mut comparand = self.gpr(r3 | 1);
        if r1 == r3 | 1 {
            x86!(self.a; Mov_r32_rm32 ECX, comparand;);
            comparand = ECX.into();
        }
        let index = self.gpr_in(r1, EAX);
        x86!(self.a; Add_r32_rm32 index, self.gpr(r3););
        self.set_gpr(r1, index);
        x86!(self.a; Cmp_r32_rm32 index, comparand;);
        When::Greater
    }
}
