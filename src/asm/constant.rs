//! The operands of DC and DS, and literals: their form, their size and their bits.

use std::ops::RangeInclusive;

use super::error::{AsmError, Checked};
use super::expression::{self, TermScope};
use super::number::Decimal;
use super::scan::{self, Cursor};
use crate::arch::{Address, ebcdic::BLANK};

/// The range of an exponent modifier, and of its sum with a value's own exponent.
const EXPONENTS: RangeInclusive<i32> = -85..=75;

/// The longest constant that IBM's assemblers make. Only DS may have more.
const LONGEST_CONSTANT: u32 = 256;

/// What a type letter implies.
#[derive(Clone, Copy, Debug)]
pub(super) struct Type {
    pub(super) letter: u8,
    /// The length where neither a modifier nor the value gives one.
    length: u32,
    longest: i32,
}

impl Type {
    fn of(letter: u8) -> Option<Self> {
        let (length, longest) = match letter {
            b'C' | b'X' => (1, 65535),
            b'B' => (1, 256),
            b'P' | b'Z' => (1, 16),
            b'H' => (2, 8),
            b'F' | b'E' => (4, 8),
            b'D' => (8, 8),
            b'L' => (16, 16),
            b'A' | b'V' | b'Q' => (4, 4),
            b'Y' | b'S' => (2, 2),
            _ => return None,
        };
        Some(Self { letter, length, longest })
    }

    pub(super) fn is_address(self) -> bool {
        b"AYSVQ".contains(&self.letter)
    }

    pub(super) fn is_floating(self) -> bool {
        b"EDL".contains(&self.letter)
    }
}

/// One of an operand's values.
#[derive(Clone, Debug)]
pub(super) struct Nominal {
    pub(super) text: String,
    pub(super) bits: u32,
}

/// One operand.
#[derive(Clone, Debug)]
pub(super) struct Constant {
    pub(super) duplication: u32,
    pub(super) kind: Type,
    /// What the length modifier gives, in bits.
    pub(super) explicit_bits: Option<u32>,
    /// The length was given in bits, so the constant need not start on a byte.
    is_packed: bool,
    pub(super) scale: i32,
    exponent: i32,
    /// Never empty: an operand without a value has one whose text is empty.
    pub(super) values: Vec<Nominal>,
    pub(super) has_value: bool,
}

impl Constant {
    /// The operands of a DC or DS statement.
    pub(super) fn list(field: &str, scope: &dyn TermScope) -> Checked<Vec<Self>> {
        Cursor::whole(field, |cursor| {
            let mut constants = vec![Self::read(cursor, scope)?];
            while cursor.eat(b',') {
                constants.push(Self::read(cursor, scope)?);
            }
            Ok(constants)
        })
    }

    pub(super) fn read(cursor: &mut Cursor<'_>, scope: &dyn TermScope) -> Checked<Self> {
        let duplication = match cursor.peek(0) {
            Some(b'(' | b'0'..=b'9') => {
                modifier(cursor, scope, "the duplication factor", 0..=Address::MASK as i32)? as u32
            }
            _ => 1,
        };
        let kind = cursor.peek(0).and_then(Type::of).ok_or_else(|| {
            cursor.expected("a type of constant (C, X, B, F, H, E, D, L, P, Z, A, Y, S, V or Q)")
        })?;
        cursor.skip(1);
        let mut constant = Self {
            duplication,
            kind,
            explicit_bits: None,
            is_packed: false,
            scale: 0,
            exponent: 0,
            values: Vec::new(),
            has_value: false,
        };
        constant.read_modifiers(cursor, scope)?;
        constant.read_values(cursor, scope)?;
        Ok(constant)
    }

    fn read_modifiers(&mut self, cursor: &mut Cursor<'_>, scope: &dyn TermScope) -> Checked<()> {
        let Type { letter, longest, .. } = self.kind;
        if cursor.eat(b'L') {
            self.is_packed = !b"SVQ".contains(&letter) && cursor.eat(b'.');
            if cursor.peek(0) == Some(b'+') {
                scope.warn(AsmError::warning("a length should have no sign", "+"));
            }
            let shortest = if letter == b'S' { 2 } else { 1 };
            self.explicit_bits = Some(match self.is_packed {
                true => modifier(cursor, scope, "the length in bits", 1..=8 * longest)?,
                false => 8 * modifier(cursor, scope, "the length", shortest..=longest)?,
            } as u32);
        }
        if self.kind.is_floating() || b"FH".contains(&letter) {
            if cursor.eat(b'S') {
                let range = if self.kind.is_floating() { 0..=2 * longest - 2 } else { -187..=346 };
                self.scale = modifier(cursor, scope, "the scale", range)?;
            }
            if cursor.eat(b'E') {
                self.exponent = modifier(cursor, scope, "the exponent", EXPONENTS)?;
            }
        }
        Ok(())
    }

    fn read_values(&mut self, cursor: &mut Cursor<'_>, scope: &dyn TermScope) -> Checked<()> {
        let start = *cursor;
        let texts = match cursor.peek(0) {
            Some(b'(') if self.kind.is_address() => scan::split(cursor.parenthesized()?),
            Some(b'\'') if self.kind.letter == b'C' => vec![cursor.string()?],
            Some(b'\'') if !self.kind.is_address() => cursor.string()?.split(',').collect(),
            Some(b'\'') => return Err(cursor.expected("an address in parentheses")),
            Some(b'(') => return Err(cursor.expected("a value in apostrophes")),
            _ => {
                let bits = self.explicit_bits.unwrap_or(8 * self.kind.length);
                self.values.push(Nominal { text: String::new(), bits });
                return Ok(());
            }
        };
        let may_be_empty = self.kind.letter == b'C' && self.explicit_bits.is_some();
        if texts.is_empty() || texts.contains(&"") && !may_be_empty {
            return Err(AsmError::new("the constant has an empty value", cursor.since(start)));
        }
        self.has_value = true;
        for text in texts {
            if text.is_empty() {
                scope.warn(AsmError::warning(
                    "the constant has an empty value",
                    cursor.since(start),
                ));
            }
            let text = match self.kind.letter == b'C' || self.kind.is_address() {
                true => text.to_owned(),
                false if text.contains(' ') => {
                    scope.warn(AsmError::warning("the blanks in this number are left out", text));
                    text.replace(' ', "")
                }
                false => text.to_owned(),
            };
            let bits = self.explicit_bits.map_or_else(|| self.implied_bits(&text), Ok)?;
            self.values.push(Nominal { text, bits });
        }
        Ok(())
    }

    fn implied_bits(&self, text: &str) -> Checked<u32> {
        let digits = || text.bytes().filter(u8::is_ascii_digit).count();
        let length = match self.kind.letter {
            b'C' => scan::unpair(text).chars().count(),
            b'X' => text.len().div_ceil(2),
            b'B' => text.len().div_ceil(8),
            b'P' => digits() / 2 + 1,
            b'Z' => digits(),
            _ => self.kind.length as usize,
        };
        let longest = self.kind.longest;
        if !(1..=longest as usize).contains(&length) {
            let message = format!("the constant must have 1 to {longest} bytes, but has {length}");
            return Err(AsmError::new(message, text));
        }
        Ok(8 * length as u32)
    }

    /// Warns of a length that IBM's assemblers do not give to a constant or a literal.
    pub(super) fn check_length(&self, scope: &dyn TermScope) {
        let message = match (self.kind.letter, self.length()) {
            (b'V', ..3) => "a V-type constant should have 3 or 4 bytes".to_owned(),
            (_, ..=LONGEST_CONSTANT) => return,
            _ => format!("a constant should have at most {LONGEST_CONSTANT} bytes"),
        };
        scope.warn(AsmError::warning(message, ""));
    }

    /// The length attribute.
    pub(super) fn length(&self) -> u32 {
        self.values[0].bits.div_ceil(8)
    }

    /// The size in bits, with every duplicate.
    pub(super) fn bits(&self) -> u64 {
        let once: u64 = self.values.iter().map(|value| u64::from(value.bits)).sum();
        once.saturating_mul(self.duplication.into())
    }

    /// The boundary that it starts on, in bytes.
    pub(super) fn boundary(&self) -> u32 {
        if self.explicit_bits.is_some() { 1 } else { self.kind.length.min(8) }
    }

    /// The bit at which it starts, when `bit` is the first that is free.
    pub(super) fn start(&self, bit: u64) -> u64 {
        if self.is_packed { bit } else { bit.next_multiple_of(8 * u64::from(self.boundary())) }
    }

    /// The bits of a value that is not an address.
    pub(super) fn encode(&self, value: &Nominal, scope: &dyn TermScope) -> Checked<Bits> {
        let (text, bits) = (value.text.as_str(), value.bits);
        Ok(match self.kind.letter {
            b'C' => Bits::from_left(scan::ebcdic(text, scope.code_page())?, BLANK, bits),
            b'X' => Bits::from_right(&pack(&digits(text, 16)?, 4), 0, bits),
            b'B' => Bits::from_right(&pack(&digits(text, 2)?, 1), 0, bits),
            b'P' | b'Z' => self.decimal(value)?,
            b'F' | b'H' => {
                let (number, fits) =
                    self.number(text, scope)?.fixed(self.exponent, self.scale, bits);
                if !fits {
                    scope.warn(truncated(value));
                }
                Bits::from_right(&number.to_be_bytes(), 0, bits)
            }
            _ => self.floating(value, scope)?,
        })
    }

    /// A fixed-point or floating-point value.
    fn number(&self, text: &str, scope: &dyn TermScope) -> Checked<Decimal> {
        let number = Decimal::parse(text)?;
        let exponent = self.exponent + number.exponent.unwrap_or(0);
        if !EXPONENTS.contains(&exponent) {
            let (least, most) = EXPONENTS.into_inner();
            let message = format!("the exponent should be {least} to {most}, but is {exponent}");
            scope.warn(AsmError::warning(message, text));
        }
        Ok(number)
    }

    fn decimal(&self, value: &Nominal) -> Checked<Bits> {
        let Decimal { is_negative, mut digits, exponent, .. } = Decimal::parse(&value.text)?;
        if exponent.is_some() {
            return Err(AsmError::new("a decimal constant takes no exponent", &value.text));
        }
        let sign = if is_negative { 0xD } else { 0xC };
        if self.kind.letter == b'P' {
            digits.push(sign);
            return Ok(Bits::from_right(&pack(&digits, 4), 0, value.bits));
        }
        let last = digits.len() - 1;
        for (at, digit) in digits.iter_mut().enumerate() {
            *digit |= if at == last { sign << 4 } else { 0xF0 };
        }
        Ok(Bits::from_right(&digits, 0xF0, value.bits))
    }

    fn floating(&self, value: &Nominal, scope: &dyn TermScope) -> Checked<Bits> {
        let Nominal { text, bits } = value;
        // The second half of an extended number repeats the sign and has its own characteristic.
        let is_extended = *bits > 64;
        let significant = if is_extended { (bits - 8).max(64) } else { *bits };
        let decimal = self.number(text, scope)?;
        let is_zero = decimal.digits.iter().all(|&digit| digit == 0);
        if !is_zero && significant as i32 <= 8 + 4 * self.scale {
            let message = "the length and the scale leave no room for the number's digits";
            scope.warn(AsmError::warning(message, text));
        }
        let mut number = decimal
            .floating(self.exponent, self.scale, significant)
            .ok_or_else(|| AsmError::new("the number is out of floating-point range", text))?;
        if is_extended && number << 1 != 0 {
            let first = (number >> 120) as u8;
            let second = first & 0x80 | first.wrapping_sub(14) & 0x7F;
            number = number >> 64 << 64 | u128::from(second) << 56 | u128::from(number as u64 >> 8);
        }
        Ok(Bits::from_left(number.to_be_bytes().to_vec(), 0, *bits))
    }
}

/// The warning for a value that has lost its high-order bits.
pub(super) fn truncated(value: &Nominal) -> AsmError {
    let Nominal { text, bits } = value;
    AsmError::warning(format!("`{text}` does not fit in {bits} bits, and is truncated"), text)
}

/// A decimal number, or an expression in parentheses.
fn modifier(
    cursor: &mut Cursor<'_>,
    scope: &dyn TermScope,
    what: &str,
    range: RangeInclusive<i32>,
) -> Checked<i32> {
    let start = *cursor;
    if !matches!(cursor.peek(0), Some(b'(' | b'+' | b'-' | b'0'..=b'9')) {
        return Err(cursor.expected(&format!("{what}: a number, or an expression in parentheses")));
    }
    let value = expression::term(cursor, scope)?;
    expression::within(&value, cursor.since(start), what, range)
}

fn digits(text: &str, radix: u32) -> Checked<Vec<u8>> {
    let name = if radix == 2 { "binary" } else { "hexadecimal" };
    let digit = |character: char| {
        let invalid = || AsmError::new(format!("`{character}` is not a {name} digit"), text);
        character.to_digit(radix).map(|digit| digit as u8).ok_or_else(invalid)
    };
    text.chars().map(digit).collect()
}

/// Digits of `width` bits each, in bytes that are filled from the right.
fn pack(digits: &[u8], width: usize) -> Vec<u8> {
    let bytes = digits.rchunks(8 / width).rev();
    bytes.map(|digits| digits.iter().fold(0, |byte, digit| byte << width | digit)).collect()
}

/// A field of any number of bits.
pub(super) struct Bits {
    bytes: Vec<u8>,
    /// How many leading bits of `bytes` are not part of it.
    skip: usize,
    count: usize,
}

impl Bits {
    /// Padded or truncated on the right.
    fn from_left(mut bytes: Vec<u8>, pad: u8, count: u32) -> Self {
        bytes.resize(count.div_ceil(8) as usize, pad);
        Self { bytes, skip: 0, count: count as usize }
    }

    /// Padded or truncated on the left.
    pub(super) fn from_right(value: &[u8], pad: u8, count: u32) -> Self {
        let (count, length) = (count as usize, count.div_ceil(8) as usize);
        let mut bytes = vec![pad; length.saturating_sub(value.len())];
        bytes.extend(&value[value.len().saturating_sub(length)..]);
        Self { bytes, skip: 8 * length - count, count }
    }

    /// Puts the field at bit `at` of `target`, which is zero there.
    pub(super) fn put(&self, target: &mut [u8], at: usize) {
        if at.is_multiple_of(8) && self.count.is_multiple_of(8) {
            return target[at / 8..][..self.bytes.len()].copy_from_slice(&self.bytes);
        }
        for (from, to) in (self.skip..self.skip + self.count).zip(at..) {
            target[to / 8] |= (self.bytes[from / 8] << (from % 8) & 0x80) >> (to % 8);
        }
    }
}
