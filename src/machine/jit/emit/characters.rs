//! Logical operations on fields.

use iced_x86::MemoryOperand;
use iced_x86::Register::{self, EAX, ECX, EDX, ESI, RAX, RCX, RDI, RDX, RSI, XMM0, XMM1};

use super::Emitter;
use super::access::{CheckedOperand, pieces};
use crate::arch::{Opcode, instruction::Format};
use crate::machine::jit::runtime::{CC, CC32, NOW};
use crate::machine::jit::x86::{When, Width, x86};
use crate::machine::jit::{node::SecondByte, profile::DeoptLevel};

impl Emitter<'_> {
    pub(super) fn fields(&mut self) {
        let (node, length) = (self.node, usize::from(self.node.text.second_byte()) + 1);
        let is_fixed = node.second_byte == SecondByte::Fixed;
        let lead = self.first_address().lead(self.second_address());
        match node.text.opcode() {
            _ if node.deopt_level != DeoptLevel::None => self.call_with_fields(),
            Opcode::TRT => self.translate_and_test(is_fixed.then_some(length)),
            Opcode::MVC if !is_fixed => self.move_variable(),
            Opcode::CLC if !is_fixed => self.compare_variable(),
            _ if !is_fixed => self.call_with_fields(),
            _ if node.format() == Format::SsTwo => self.decimal(),
            Opcode::MVC if lead == Some(1) => self.propagate(length),
            Opcode::XC if lead == Some(0) => self.clear(length),
            _ if !node.is_short() => self.call_with_fields(),
            Opcode::MVC => self.move_characters(length),
            Opcode::CLC => self.compare_characters(length),
            Opcode::TR => self.translate(length),
            _ => self.combine(length),
        }
    }

    /// Loads 1, 2, 4 or 8 bytes as they lie, with zeros above them.
    pub(super) fn load_piece(&mut self, into: Register, from: MemoryOperand, size: usize) {
        match size {
            1 => x86!(self.a; Movzx_r32_rm8 into.narrow(), from;),
            2 => x86!(self.a; Movzx_r32_rm16 into.narrow(), from;),
            4 => x86!(self.a; Mov_r32_rm32 into.narrow(), from;),
            _ => x86!(self.a; Mov_r64_rm64 into, from;),
        }
    }

    /// Stores the low 1, 2, 4 or 8 bytes of a 64-bit register.
    pub(super) fn store_piece(&mut self, to: MemoryOperand, from: Register, size: usize) {
        let number = from as u32 - RAX as u32;
        // AH to BH come between BL and SPL.
        let byte = Register::AL + (number + if number < 4 { 0 } else { 4 });
        match size {
            1 => x86!(self.a; Mov_rm8_r8 to, byte;),
            2 => x86!(self.a; Mov_rm16_r16 to, Register::AX + number;),
            4 => x86!(self.a; Mov_rm32_r32 to, from.narrow();),
            _ => x86!(self.a; Mov_rm64_r64 to, from;),
        }
    }

    /// Both fields, by way of EAX and EDX, if no byte of the first is stored and then fetched as
    /// one of the second.
    fn fields_apart(&mut self, length: usize) -> (CheckedOperand, CheckedOperand) {
        let to = self.place_for_store(EAX, self.first_address(), length, 1);
        let from = self.place(EDX, self.second_address(), length, 1);
        self.side_exit_lead(to, from, 1..length as i32);
        (to, from)
    }

    /// Every piece is fetched before any is stored, since the first field may end in the second.
    fn move_characters(&mut self, length: usize) {
        let (to, from) = self.fields_apart(length);
        let (size, starts) = pieces(length, 16);
        for (i, start) in starts.clone().enumerate() {
            if size == 16 {
                x86!(self.a; VEX_Vmovdqu_xmm_xmmm128 XMM0 + i as u32, from.at(start););
            } else {
                self.load_piece([RCX, RDX][i], from.at(start), size);
            }
        }
        for (i, start) in starts.enumerate() {
            if size == 16 {
                x86!(self.a; VEX_Vmovdqu_xmmm128_xmm to.at(start), XMM0 + i as u32;);
            } else {
                self.store_piece(to.at(start), [RCX, RDX][i], size);
            }
        }
    }

    /// Stores the eight equal bytes of RDX all over a field.
    fn fill(&mut self, to: CheckedOperand, length: usize) {
        let (size, starts) = pieces(length, 16);
        if size == 16 {
            x86!(self.a; VEX_Vmovq_xmm_rm64 XMM1, RDX; VEX_Vmovddup_xmm_xmmm64 XMM0, XMM1;);
            starts.for_each(|start| x86!(self.a; VEX_Vmovdqu_xmmm128_xmm to.at(start), XMM0;));
        } else {
            starts.for_each(|start| self.store_piece(to.at(start), RDX, size));
        }
    }

    /// MVC to one byte past its source.
    fn propagate(&mut self, length: usize) {
        let to = self.place_for_store(EAX, self.first_address(), length, 1);
        let from = self.place(EDX, self.second_address(), 1, 1);
        self.a.constant(RCX, u64::MAX / 255);
        x86!(self.a; Movzx_r32_rm8 EDX, from.at(0); Imul_r64_rm64 RDX, RCX;);
        self.fill(to, length);
    }

    /// XC of a field with itself.
    fn clear(&mut self, length: usize) {
        let to = self.place_for_store(EAX, self.first_address(), length, 1);
        x86!(self.a; Xor_r32_rm32 EDX, EDX; Xor_r32_rm32 CC32, CC32;);
        self.fill(to, length);
    }

    /// NC, OC, XC, MVN and MVZ on at most eight bytes.
    fn combine(&mut self, length: usize) {
        let opcode = self.node.text.opcode();
        let (to, from) = self.fields_apart(length);
        let (size, starts) = pieces(length, 8);
        self.borrow(3);
        let results = starts.zip([RSI, RDI]);
        for (start, result) in results.clone() {
            self.load_piece(result, to.at(start), size);
            self.load_piece(RCX, from.at(start), size);
            match opcode {
                Opcode::NC => x86!(self.a; And_r64_rm64 result, RCX;),
                Opcode::OC => x86!(self.a; Or_r64_rm64 result, RCX;),
                Opcode::XC => x86!(self.a; Xor_r64_rm64 result, RCX;),
                _ => {
                    let moved = if opcode == Opcode::MVN { 0x0F } else { 0xF0 };
                    self.a.constant(Register::R8, u64::from_ne_bytes([moved; 8]));
                    x86!(self.a;
                        Xor_r64_rm64 RCX, result; And_r64_rm64 RCX, Register::R8; Xor_r64_rm64 result, RCX;
                    );
                }
            }
        }
        results.for_each(|(start, result)| self.store_piece(to.at(start), result, size));
        if !matches!(opcode, Opcode::MVN | Opcode::MVZ) {
            if size < length {
                x86!(self.a; Or_r64_rm64 RSI, RDI;);
            }
            x86!(self.a; Neg_rm64 RSI; Sbb_r64_rm64 CC, CC;);
        }
    }

    /// Compares piece by piece. The bytes after the first that differs take no time.
    fn compare_characters(&mut self, length: usize) {
        let first = self.place(EAX, self.first_address(), length, 1);
        let second = self.place(EDX, self.second_address(), length, 1);
        if length == 1 {
            return x86!(self.a;
                Movzx_r32_rm8 CC32, first.at(0); Movzx_r32_rm8 ECX, second.at(0); Sub_r64_rm64 CC, RCX;
            );
        }
        self.borrow(1);
        let (size, starts) = pieces(length, 8);
        let found = self.a.label();
        for start in starts {
            self.load_piece(CC, first.at(start), size);
            self.load_piece(RCX, second.at(start), size);
            x86!(self.a; Mov_r32_imm32 ESI, (length - 1 - start) as i32;);
            if start + size < length {
                x86!(self.a; Cmp_r64_rm64 CC, RCX;);
                self.a.jump(When::NotEqual, found);
            }
        }
        self.a.bind(found);
        // A bit in the piece's last byte stands in for a difference where there is none.
        let per_byte = self.target.timing.of(Opcode::CLC).n1;
        x86!(self.a;
            Mov_r64_rm64 RAX, CC; Xor_r64_rm64 RAX, RCX; Bts_rm64_imm8 RAX, 8 * size as i32 - 1;
            Tzcnt_r64_rm64 RAX, RAX; Shr_rm32_imm8 EAX, 3; Sub_r64_rm64 RAX, RSI;
            Imul_r64_rm64_imm32 RAX, RAX, per_byte; Add_r64_rm64 NOW, RAX;
            Bswap_r64 CC; Bswap_r64 RCX;
        );
        self.set_cc_unsigned(CC, RCX);
    }

    /// Sets the condition code by comparing two 64-bit registers without sign. Uses RAX.
    pub(super) fn set_cc_unsigned(&mut self, first: Register, second: Register) {
        x86!(self.a;
            Xor_r32_rm32 EAX, EAX; Cmp_r64_rm64 first, second; Seta_rm8 Register::AL;
            Sbb_rm64_imm8 RAX, 0; Mov_r64_rm64 CC, RAX;
        );
    }
}
