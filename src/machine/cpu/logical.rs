//! Logical operations on registers and single bytes. AND, OR and EXCLUSIVE OR set the condition
//! code to 0 for a zero result and to 1 for any other.

use super::operands::{AddressOperand, Immediate, ShiftOperand, WordOperand};
use super::{Cpu, Flow};

/// MOVE (immediate).
#[inline(always)]
pub(super) fn move_immediate(cpu: &mut Cpu, (address, byte): Immediate) -> Flow {
    cpu.store_byte(address, byte)
}

/// COMPARE LOGICAL. Condition code: 0 equal, 1 low, 2 high.
#[inline(always)]
pub(super) fn compare(cpu: &mut Cpu, (r1, operand): WordOperand) -> Flow {
    cpu.set_ordering(cpu.gpr[r1].cmp(&operand));
    Ok(())
}

/// COMPARE LOGICAL (immediate).
#[inline(always)]
pub(super) fn compare_immediate(cpu: &mut Cpu, (address, byte): Immediate) -> Flow {
    let first = cpu.fetch_byte(address)?;
    cpu.set_ordering(first.cmp(&byte));
    Ok(())
}

#[inline(always)]
fn set_bits(cpu: &mut Cpu, r1: usize, bits: u32) -> Flow {
    cpu.gpr[r1] = bits;
    cpu.psw.condition_code = u8::from(bits != 0);
    Ok(())
}

#[inline(always)]
fn combine_byte(
    cpu: &mut Cpu,
    (address, byte): Immediate,
    connective: impl Fn(u8, u8) -> u8,
) -> Flow {
    let bits = connective(cpu.fetch_byte(address)?, byte);
    cpu.store_byte(address, bits)?;
    cpu.psw.condition_code = u8::from(bits != 0);
    Ok(())
}

/// AND.
#[inline(always)]
pub(super) fn and(cpu: &mut Cpu, (r1, operand): WordOperand) -> Flow {
    set_bits(cpu, r1, cpu.gpr[r1] & operand)
}

/// AND (immediate).
#[inline(always)]
pub(super) fn and_immediate(cpu: &mut Cpu, operands: Immediate) -> Flow {
    combine_byte(cpu, operands, |a, b| a & b)
}

/// OR.
#[inline(always)]
pub(super) fn or(cpu: &mut Cpu, (r1, operand): WordOperand) -> Flow {
    set_bits(cpu, r1, cpu.gpr[r1] | operand)
}

/// OR (immediate).
#[inline(always)]
pub(super) fn or_immediate(cpu: &mut Cpu, operands: Immediate) -> Flow {
    combine_byte(cpu, operands, |a, b| a | b)
}

/// EXCLUSIVE OR.
#[inline(always)]
pub(super) fn exclusive_or(cpu: &mut Cpu, (r1, operand): WordOperand) -> Flow {
    set_bits(cpu, r1, cpu.gpr[r1] ^ operand)
}

/// EXCLUSIVE OR (immediate).
#[inline(always)]
pub(super) fn exclusive_or_immediate(cpu: &mut Cpu, operands: Immediate) -> Flow {
    combine_byte(cpu, operands, |a, b| a ^ b)
}

/// TEST UNDER MASK. Condition code: 0 all selected bits zero, 1 mixed, 3 all ones.
#[inline(always)]
pub(super) fn test_under_mask(cpu: &mut Cpu, (address, mask): Immediate) -> Flow {
    let selected = cpu.fetch_byte(address)? & mask;
    cpu.psw.condition_code = u8::from(selected != 0) * (1 + 2 * u8::from(selected == mask));
    Ok(())
}

/// INSERT CHARACTER.
#[inline(always)]
pub(super) fn insert_character(cpu: &mut Cpu, (r1, address): AddressOperand) -> Flow {
    cpu.gpr[r1] = cpu.gpr[r1] & !0xFF | u32::from(cpu.fetch_byte(address)?);
    Ok(())
}

/// STORE CHARACTER.
#[inline(always)]
pub(super) fn store_character(cpu: &mut Cpu, (r1, address): AddressOperand) -> Flow {
    cpu.store_byte(address, cpu.gpr[r1] as u8)
}

/// LOAD ADDRESS.
#[inline(always)]
pub(super) fn load_address(cpu: &mut Cpu, (r1, address): AddressOperand) -> Flow {
    cpu.gpr[r1] = address.get();
    Ok(())
}

/// SHIFT LEFT SINGLE LOGICAL.
#[inline(always)]
pub(super) fn shift_left_single(cpu: &mut Cpu, (r1, amount): ShiftOperand) -> Flow {
    cpu.gpr[r1] = cpu.gpr[r1].unbounded_shl(amount);
    Ok(())
}

/// SHIFT RIGHT SINGLE LOGICAL.
#[inline(always)]
pub(super) fn shift_right_single(cpu: &mut Cpu, (r1, amount): ShiftOperand) -> Flow {
    cpu.gpr[r1] = cpu.gpr[r1].unbounded_shr(amount);
    Ok(())
}

/// SHIFT LEFT DOUBLE LOGICAL.
#[inline(always)]
pub(super) fn shift_left_double(cpu: &mut Cpu, (r1, amount): ShiftOperand) -> Flow {
    cpu.set_pair(r1, cpu.pair(r1) << amount);
    Ok(())
}

/// SHIFT RIGHT DOUBLE LOGICAL.
#[inline(always)]
pub(super) fn shift_right_double(cpu: &mut Cpu, (r1, amount): ShiftOperand) -> Flow {
    cpu.set_pair(r1, cpu.pair(r1) >> amount);
    Ok(())
}
