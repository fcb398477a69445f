//! Shifts, and instructions with an immediate byte.

use iced_x86::Code;
use iced_x86::Register::{self, CL, EAX, ECX, EDX, RAX, RCX, RDX};

use super::Emitter;
use crate::arch::{Opcode, instruction::Traits};
use crate::machine::jit::node::SecondByte;
use crate::machine::jit::runtime::{CC, CC32, NOW};
use crate::machine::jit::x86::{When, absolute, indexed, x86};

/// A 64-bit shift by a constant, and by a register.
type Shift = (Code, Code);
const LEFT: Shift = (Code::Shl_rm64_imm8, Code::VEX_Shlx_r64_rm64_r64);
const RIGHT: Shift = (Code::Shr_rm64_imm8, Code::VEX_Shrx_r64_rm64_r64);
const RIGHT_SIGNED: Shift = (Code::Sar_rm64_imm8, Code::VEX_Sarx_r64_rm64_r64);

impl Emitter<'_> {
    /// Every shift is done on 64 bits, where the host takes six bits of the amount as the guest does.
    pub(super) fn shift(&mut self) {
        let (text, opcode) = (self.node.text, self.node.text.opcode());
        let (r1, is_double) = (text.r1(), opcode.has(Traits::EVEN_R1));
        let is_variable = text.first_address().0 != 0;
        if is_variable {
            self.form(ECX, self.first_address());
        }
        match opcode {
            _ if is_double => self.load_pair(r1),
            Opcode::SRA => x86!(self.a; Movsxd_r64_rm32 RAX, self.gpr(r1);),
            Opcode::SLA => x86!(self.a; Mov_r32_rm32 EAX, self.gpr(r1); Shl_rm64_imm8 RAX, 32;),
            _ => x86!(self.a; Mov_r32_rm32 EAX, self.gpr(r1);),
        }
        if matches!(opcode, Opcode::SLA | Opcode::SLDA) {
            x86!(self.a; Mov_r64_rm64 RDX, RAX;);
            self.shift_by_amount(LEFT, RDX);
            self.shift_by_amount(RIGHT_SIGNED, RDX);
            x86!(self.a; Cmp_r64_rm64 RDX, RAX;);
            self.side_exit(When::NotEqual);
        }
        match opcode {
            Opcode::SRL | Opcode::SRDL => self.shift_by_amount(RIGHT, RAX),
            Opcode::SRA | Opcode::SRDA => self.shift_by_amount(RIGHT_SIGNED, RAX),
            _ => self.shift_by_amount(LEFT, RAX),
        }
        match opcode {
            Opcode::SLA => x86!(self.a; Sar_rm64_imm8 RAX, 32; Mov_r64_rm64 CC, RAX;),
            Opcode::SRA => x86!(self.a; Mov_r64_rm64 CC, RAX;),
            // A large positive number would pass for condition code 3.
            Opcode::SLDA | Opcode::SRDA => x86!(self.a;
                Mov_r64_rm64 CC, RAX; Sar_rm64_imm8 CC, 32; Mov_r32_rm32 EDX, EAX; Or_r64_rm64 CC, RDX;
            ),
            _ => {}
        }
        if is_double {
            self.set_pair(r1)
        } else {
            self.set_gpr(r1, EAX)
        }
        if is_variable {
            let costs = self.target.runtime.shift_costs + u64::from(opcode.0 & 7) * 64 * 4;
            x86!(self.a;
                And_rm32_imm32 ECX, 63; Lea_r64_m RAX, absolute(costs);
                Movsxd_r64_rm32 RAX, indexed(RAX, RCX, 4, 0); Add_r64_rm64 NOW, RAX;
            );
        }
    }

    fn shift_by_amount(&mut self, (by_constant, by_register): Shift, register: Register) {
        match self.node.text.first_address() {
            (0, amount) => {
                self.a.emit(by_constant, &[register.into(), (amount as i32 & 63).into()])
            }
            _ => self.a.emit(by_register, &[register.into(), register.into(), RCX.into()]),
        }
    }

    pub(super) fn immediate(&mut self) {
        let (opcode, byte) = (self.node.text.opcode(), i32::from(self.node.text.second_byte()));
        let is_fixed = self.node.second_byte == SecondByte::Fixed;
        let operand = if opcode.stores() {
            self.place_for_store(EDX, self.first_address(), 1, 1).at(0)
        } else {
            self.place(EDX, self.first_address(), 1, 1).at(0)
        };
        if !is_fixed {
            self.second_byte(ECX);
        }
        match opcode {
            Opcode::MVI if is_fixed => x86!(self.a; Mov_rm8_imm8 operand, byte;),
            Opcode::MVI => x86!(self.a; Mov_rm8_r8 operand, CL;),
            Opcode::CLI if is_fixed => {
                x86!(self.a; Movzx_r32_rm8 CC32, operand; Add_rm64_imm32 CC, -byte;)
            }
            Opcode::CLI => x86!(self.a; Movzx_r32_rm8 CC32, operand; Sub_r64_rm64 CC, RCX;),
            Opcode::TM if !is_fixed => x86!(self.a;
                Movzx_r32_rm8 EAX, operand; And_r32_rm32 EAX, ECX; Mov_r32_rm32 CC32, EAX; Neg_rm64 CC;
                Cmp_r32_rm32 EAX, ECX; Mov_r64_rm64 RCX, CC; Cmove_r64_rm64 CC, self.target.runtime.three();
                Test_rm32_r32 EAX, EAX; Cmove_r64_rm64 CC, RCX;
            ),
            Opcode::TM => {
                x86!(self.a; Movzx_r32_rm8 CC32, operand; And_rm32_imm32 CC32, byte;);
                if byte.count_ones() == 1 {
                    x86!(self.a; Shl_rm64_imm8 CC, 62 - byte.ilog2() as i32;);
                } else if byte != 0 {
                    x86!(self.a;
                        Neg_rm64 CC; Cmp_rm32_imm32 CC32, -byte;
                        Cmove_r64_rm64 CC, self.target.runtime.three();
                    );
                }
            }
            _ => {
                let (by_constant, by_register) = match opcode {
                    Opcode::NI => (Code::And_rm32_imm32, Code::And_r32_rm32),
                    Opcode::OI => (Code::Or_rm32_imm32, Code::Or_r32_rm32),
                    Opcode::XI => (Code::Xor_rm32_imm32, Code::Xor_r32_rm32),
                    _ => unreachable!("{opcode} is listed, and has no code"),
                };
                x86!(self.a; Movzx_r32_rm8 CC32, operand;);
                if is_fixed {
                    self.a.emit(by_constant, &[CC32.into(), byte.into()]);
                } else {
                    self.a.emit(by_register, &[CC32.into(), ECX.into()]);
                }
                x86!(self.a; Mov_rm8_r8 operand, Register::BPL; Neg_rm64 CC;);
            }
        }
    }
}
