//! Instruction formats, and the instruction table as data.

use std::fmt;

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

use super::effects::{ConditionCode, Effects, OperandUse};
use super::{DeviceAddress, table::instruction_table};

/// The operands of an instruction, as the assembler language writes them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// `R1,R2`
    Rr,
    /// `R1`
    R,
    /// `I`
    I,
    /// `R1,D2(X2,B2)`
    Rx,
    /// `R1,R3,D2(B2)`
    Rs,
    /// `R1,D2(B2)`
    Shift,
    /// `D1(B1),I2`
    Si,
    /// `D1(B1)`
    S,
    /// `D1(L,B1),D2(B2)`
    SsOne,
    /// `D1(L1,B1),D2(L2,B2)`
    SsTwo,
}

bitflags! {
    /// What an instruction needs and does, beyond its format and its effects.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Traits: u8 {
        const BRANCHES = 1;
        const PRIVILEGED = 1 << 1;
        /// R1 names an even-odd pair.
        const EVEN_R1 = 1 << 2;
        /// Its register operands are floating-point registers: 0, 2, 4 or 6.
        const FLOATING = 1 << 3;
        /// Part of the direct control feature, which the universal set lacks.
        const DIRECT_CONTROL = 1 << 4;
        /// It may leave an address in register 1, and a byte in register 2.
        const MARKS = 1 << 5;
    }
}

/// One row of the instruction table.
#[derive(Clone, Copy, Debug)]
pub(crate) struct InstructionRow {
    pub(crate) opcode: Opcode,
    pub(crate) mnemonic: &'static str,
    pub(crate) format: Format,
    pub(crate) effects: Effects,
    pub(crate) condition_code: ConditionCode,
    pub(crate) traits: Traits,
}

/// The first byte of an instruction. Each assigned one is a constant named by its mnemonic.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Opcode(pub u8);

macro_rules! define_rows {
    ($($opcode:literal $mnemonic:ident $format:ident ($first:ident, $second:ident, $size:literal)
        $condition_code:ident [$($trait:ident),*] $operands:ident $operation:path;)*) => {
        impl Opcode {
            $(#[doc = stringify!($mnemonic)] pub const $mnemonic: Self = Self($opcode);)*
        }

        /// Every instruction, in the table's order.
        pub(crate) const DEFINITIONS: &[InstructionRow] = &[$(InstructionRow {
            opcode: Opcode($opcode),
            mnemonic: stringify!($mnemonic),
            format: Format::$format,
            effects: Effects { first: OperandUse::$first, second: OperandUse::$second, size: $size },
            condition_code: ConditionCode::$condition_code,
            traits: Traits::empty()$(.union(Traits::$trait))*,
        }),*];
    };
}
instruction_table!(define_rows);

/// What stands for every opcode that has no row. Its number comes after the last row's.
const UNASSIGNED: InstructionRow = InstructionRow {
    opcode: Opcode(0),
    mnemonic: "",
    format: Format::I,
    effects: Effects { first: OperandUse::No, second: OperandUse::No, size: 0 },
    condition_code: ConditionCode::Same,
    traits: Traits::empty(),
};

/// How many numbers [`Opcode::row`] can give.
pub(crate) const ROWS: usize = DEFINITIONS.len() + 1;

const ROW_BY_OPCODE: &[u8; 256] = &{
    let (mut rows, mut row) = ([DEFINITIONS.len() as u8; 256], 0);
    while row < DEFINITIONS.len() {
        rows[DEFINITIONS[row].opcode.0 as usize] = row as u8;
        row += 1;
    }
    rows
};

impl Opcode {
    /// The number of its row. Whatever is kept for each instruction is kept by this number, so only
    /// decoding depends on how many bytes an opcode has.
    #[inline(always)]
    pub(crate) const fn row(self) -> usize {
        ROW_BY_OPCODE[self.0 as usize] as usize
    }

    pub(crate) const fn definition(self) -> &'static InstructionRow {
        if self.row() < DEFINITIONS.len() { &DEFINITIONS[self.row()] } else { &UNASSIGNED }
    }

    /// The mnemonic, unless the opcode is unassigned.
    pub fn mnemonic(self) -> Option<&'static str> {
        DEFINITIONS.get(self.row()).map(|row| row.mnemonic)
    }

    /// The instruction's length in bytes, which its first two bits give.
    #[inline(always)]
    pub const fn length(self) -> usize {
        match self.0 >> 6 {
            0 => 2,
            3 => 6,
            _ => 4,
        }
    }

    /// Whether this is SIO, TIO, HIO or TCH.
    pub const fn is_io(self) -> bool {
        self.0 & 0xFC == 0x9C
    }

    /// Every privileged instruction.
    pub fn privileged() -> impl Iterator<Item = Self> {
        DEFINITIONS.iter().map(|row| row.opcode).filter(|opcode| opcode.has(Traits::PRIVILEGED))
    }

    /// The privileged instruction that has this mnemonic, in either case, or all four for `io`.
    pub fn privileged_named(name: &str) -> Result<Vec<Self>, String> {
        let upper = name.to_ascii_uppercase();
        let is_named =
            |opcode: &Self| opcode.mnemonic() == Some(&upper) || (upper == "IO" && opcode.is_io());
        let named: Vec<Self> = Self::privileged().filter(is_named).collect();
        if named.is_empty() {
            let all = Self::privileged().filter_map(Self::mnemonic).collect::<Vec<_>>().join(", ");
            return Err(format!("`{name}` is not a privileged instruction: use {all} or io"));
        }
        Ok(named)
    }

    pub(crate) const fn has(self, traits: Traits) -> bool {
        self.definition().traits.contains(traits)
    }
}

impl fmt::Display for Opcode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.mnemonic() {
            Some(mnemonic) => f.pad(mnemonic),
            None => write!(f, "X'{:02X}'", self.0),
        }
    }
}

/// The bytes of one instruction.
// They stand at the left of the doubleword. Whatever follows the instruction is never looked at.
#[derive(Clone, Copy, Debug)]
pub struct InstructionText(pub(crate) u64);

impl PartialEq for InstructionText {
    fn eq(&self, other: &Self) -> bool {
        (self.0 ^ other.0) >> (64 - 8 * self.opcode().length()) == 0
    }
}

impl Eq for InstructionText {}

impl InstructionText {
    /// The instruction that begins `bytes`. Missing bytes are taken as zero.
    pub fn new(bytes: &[u8]) -> Self {
        let mut padded = [0; 8];
        let length = bytes.len().min(6);
        padded[..length].copy_from_slice(&bytes[..length]);
        Self(u64::from_be_bytes(padded))
    }

    /// This I/O instruction, addressed to `device` instead.
    #[must_use]
    pub const fn with_device(self, device: DeviceAddress) -> Self {
        Self(self.0 & 0xFFFF << 48 | (device.get() as u64) << 32)
    }

    /// Its two, four or six bytes.
    pub fn bytes(self) -> Vec<u8> {
        self.0.to_be_bytes()[..self.opcode().length()].to_vec()
    }

    /// Its first byte.
    #[inline(always)]
    pub const fn opcode(self) -> Opcode {
        Opcode((self.0 >> 56) as u8)
    }

    pub(crate) const fn definition(self) -> &'static InstructionRow {
        self.opcode().definition()
    }

    /// Bits 8-15: an immediate operand, a length, or two four-bit fields.
    #[inline(always)]
    pub(crate) const fn second_byte(self) -> u8 {
        (self.0 >> 48) as u8
    }

    /// Bits 8-11: R1, M1 or L1.
    #[inline(always)]
    pub(crate) const fn r1(self) -> usize {
        (self.0 >> 52) as usize & 0xF
    }

    /// Bits 12-15: R2, X2, R3 or L2.
    #[inline(always)]
    pub(crate) const fn r2(self) -> usize {
        (self.0 >> 48) as usize & 0xF
    }

    /// The base register and displacement in bits 16-31.
    #[inline(always)]
    pub(crate) const fn first_address(self) -> (usize, u32) {
        ((self.0 >> 44) as usize & 0xF, (self.0 >> 32) as u32 & 0xFFF)
    }

    /// The base register and displacement in bits 32-47.
    #[inline(always)]
    pub(crate) const fn second_address(self) -> (usize, u32) {
        ((self.0 >> 28) as usize & 0xF, (self.0 >> 16) as u32 & 0xFFF)
    }
}
