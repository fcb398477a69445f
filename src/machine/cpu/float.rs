//! Hexadecimal floating point, by the rules of 1968: a guard digit in both precisions, and a
//! characteristic that wraps on overflow and on unmasked underflow.
//!
//! Where an operation sets the condition code, it is 0 for a zero fraction, 1 for negative and 2
//! for positive.

use super::operands::{self, AddressOperand, Floats, SHORT};
use super::{Cpu, Flow, mask};
use crate::arch::ProgramException;

const SIGN: u64 = 1 << 63;
const FRACTION: u64 = (1 << 56) - 1;

/// A number taken apart. The fraction has 14 digits and a guard digit: 60 bits.
#[derive(Clone, Copy)]
struct Unpacked {
    sign: u64,
    characteristic: i32,
    fraction: u64,
}

impl Unpacked {
    const TRUE_ZERO: Self = Self { sign: 0, characteristic: 0, fraction: 0 };

    #[inline(always)]
    fn new(bits: u64) -> Self {
        Self {
            sign: bits & SIGN,
            characteristic: (bits >> 56) as i32 & 0x7F,
            fraction: (bits & FRACTION) << 4,
        }
    }

    /// With no leading zero digit. A zero fraction becomes a true zero.
    #[inline(always)]
    fn normalized(self) -> Self {
        if self.fraction == 0 {
            return Self::TRUE_ZERO;
        }
        let digits = self.fraction.leading_zeros() / 4 - 1;
        Self {
            characteristic: self.characteristic - digits as i32,
            fraction: self.fraction << (4 * digits),
            ..self
        }
    }

    /// Drops the guard digit, and wraps the characteristic.
    #[inline(always)]
    fn bits(self) -> u64 {
        self.sign | (self.characteristic as u64 & 0x7F) << 56 | self.fraction >> 4
    }
}

impl Floats {
    /// The bits of a register that take part.
    #[inline(always)]
    fn width(self) -> u64 {
        if self.is_long { u64::MAX } else { SHORT }
    }

    #[inline(always)]
    fn first(self, cpu: &Cpu) -> Unpacked {
        Unpacked::new(cpu.fpr[self.r1] & self.width())
    }

    /// A short result leaves the right half of the register alone.
    #[inline(always)]
    fn set(self, cpu: &mut Cpu, bits: u64) {
        cpu.fpr[self.r1] = bits & self.width() | cpu.fpr[self.r1] & !self.width();
    }

    /// Sets the condition code from the result register.
    #[inline(always)]
    fn test(self, cpu: &mut Cpu) {
        set_sign_cc(cpu, self.first(cpu));
    }

    /// Stores a result whose characteristic may be out of range.
    #[inline(always)]
    fn finish(self, cpu: &mut Cpu, result: Unpacked) -> Flow {
        self.set(cpu, result.bits());
        match result.characteristic {
            0..=127 => Ok(()),
            128.. => Err(ProgramException::ExponentOverflow.into()),
            _ if cpu.psw.program_mask & mask::EXPONENT_UNDERFLOW != 0 => {
                Err(ProgramException::ExponentUnderflow.into())
            }
            _ => {
                self.set(cpu, 0);
                Ok(())
            }
        }
    }

    /// The first operand plus the second, whose sign is flipped by `flip`, before normalization.
    #[inline(always)]
    fn intermediate_sum(self, cpu: &Cpu, flip: u64) -> Unpacked {
        let (a, b) = (self.first(cpu), Unpacked::new(self.second ^ flip));
        let characteristic = a.characteristic.max(b.characteristic);
        let aligned = |operand: Unpacked| {
            let shift = (4 * (characteristic - operand.characteristic)).min(63);
            let magnitude = (operand.fraction >> shift & self.width()) as i64;
            if operand.sign == 0 { magnitude } else { -magnitude }
        };
        let sum = aligned(a) + aligned(b);
        let carry = (sum.unsigned_abs() >> 60) as i32;
        Unpacked {
            sign: sum as u64 & SIGN,
            characteristic: characteristic + carry,
            fraction: sum.unsigned_abs() >> (4 * carry),
        }
    }

    #[inline(always)]
    fn add(self, cpu: &mut Cpu, flip: u64, normalize: bool) -> Flow {
        let sum = self.intermediate_sum(cpu, flip);
        let result = if normalize { sum.normalized() } else { sum };
        let is_significant = result.fraction >> 4 & self.width() != 0;
        if is_significant && (0..=127).contains(&result.characteristic) {
            self.set(cpu, result.bits());
            set_sign_cc(cpu, result);
            return Ok(());
        }
        let flow = if is_significant {
            self.finish(cpu, result)
        } else if cpu.psw.program_mask & mask::SIGNIFICANCE != 0 {
            self.set(
                cpu,
                Unpacked { characteristic: sum.characteristic, ..Unpacked::TRUE_ZERO }.bits(),
            );
            Err(ProgramException::Significance.into())
        } else {
            self.finish(cpu, Unpacked::TRUE_ZERO)
        };
        self.test(cpu);
        flow
    }

    #[inline(always)]
    fn load_and_test(self, cpu: &mut Cpu, bits: u64) -> Flow {
        self.set(cpu, bits);
        self.test(cpu);
        Ok(())
    }
}

#[inline(always)]
fn set_sign_cc(cpu: &mut Cpu, number: Unpacked) {
    cpu.psw.condition_code = u8::from(number.fraction != 0) << u8::from(number.sign == 0);
}

/// LOAD.
#[inline(always)]
pub(super) fn load(cpu: &mut Cpu, operands: Floats) -> Flow {
    operands.set(cpu, operands.second);
    Ok(())
}

/// LOAD AND TEST.
#[inline(always)]
pub(super) fn load_and_test(cpu: &mut Cpu, operands: Floats) -> Flow {
    operands.load_and_test(cpu, operands.second)
}

/// LOAD COMPLEMENT.
#[inline(always)]
pub(super) fn load_complement(cpu: &mut Cpu, operands: Floats) -> Flow {
    operands.load_and_test(cpu, operands.second ^ SIGN)
}

/// LOAD POSITIVE.
#[inline(always)]
pub(super) fn load_positive(cpu: &mut Cpu, operands: Floats) -> Flow {
    operands.load_and_test(cpu, operands.second & !SIGN)
}

/// LOAD NEGATIVE.
#[inline(always)]
pub(super) fn load_negative(cpu: &mut Cpu, operands: Floats) -> Flow {
    operands.load_and_test(cpu, operands.second | SIGN)
}

/// ADD NORMALIZED.
#[inline(always)]
pub(super) fn add_normalized(cpu: &mut Cpu, operands: Floats) -> Flow {
    operands.add(cpu, 0, true)
}

/// ADD UNNORMALIZED.
pub(super) fn add_unnormalized(cpu: &mut Cpu, operands: Floats) -> Flow {
    operands.add(cpu, 0, false)
}

/// SUBTRACT NORMALIZED.
#[inline(always)]
pub(super) fn subtract_normalized(cpu: &mut Cpu, operands: Floats) -> Flow {
    operands.add(cpu, SIGN, true)
}

/// SUBTRACT UNNORMALIZED.
pub(super) fn subtract_unnormalized(cpu: &mut Cpu, operands: Floats) -> Flow {
    operands.add(cpu, SIGN, false)
}

/// COMPARE, by a subtraction that includes the guard digit. Condition code: 0 equal, 1 low, 2 high.
#[inline(always)]
pub(super) fn compare(cpu: &mut Cpu, operands: Floats) -> Flow {
    set_sign_cc(cpu, operands.intermediate_sum(cpu, SIGN));
    Ok(())
}

/// HALVE.
#[inline(always)]
pub(super) fn halve(cpu: &mut Cpu, operands: Floats) -> Flow {
    let whole = Unpacked::new(operands.second);
    operands.finish(cpu, Unpacked { fraction: whole.fraction >> 1, ..whole }.normalized())
}

/// MULTIPLY. The product of short operands is long.
#[inline(always)]
pub(super) fn multiply(cpu: &mut Cpu, operands: Floats) -> Flow {
    let (a, b) = (operands.first(cpu).normalized(), Unpacked::new(operands.second).normalized());
    let product = Unpacked {
        sign: a.sign ^ b.sign,
        characteristic: a.characteristic + b.characteristic - 64,
        fraction: ((u128::from(a.fraction) * u128::from(b.fraction)) >> 60) as u64,
    };
    Floats { is_long: true, ..operands }.finish(cpu, product.normalized())
}

/// DIVIDE.
#[inline(always)]
pub(super) fn divide(cpu: &mut Cpu, operands: Floats) -> Flow {
    let (a, b) = (operands.first(cpu).normalized(), Unpacked::new(operands.second).normalized());
    if b.fraction == 0 {
        return Err(ProgramException::FloatingPointDivide.into());
    }
    // Formed one digit to the right, since it can be as much as sixteen.
    let quotient = Unpacked {
        sign: a.sign ^ b.sign,
        characteristic: a.characteristic - b.characteristic + 65,
        fraction: if operands.is_long {
            ((u128::from(a.fraction) << 56) / u128::from(b.fraction)) as u64
        } else {
            // Seven digits of the quotient are enough, and 64 bits hold what they need.
            (a.fraction / (b.fraction >> 32)) << 24
        },
    };
    operands.finish(cpu, quotient.normalized())
}

/// STORE (short).
#[inline(always)]
pub(super) fn store_short(cpu: &mut Cpu, (r1, address): AddressOperand) -> Flow {
    cpu.store(address, ((cpu.fpr[operands::floating(r1)] >> 32) as u32).to_be_bytes())
}

/// STORE (long).
#[inline(always)]
pub(super) fn store_long(cpu: &mut Cpu, (r1, address): AddressOperand) -> Flow {
    cpu.store(address, cpu.fpr[operands::floating(r1)].to_be_bytes())
}
