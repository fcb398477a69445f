//! The bytes of constants and literals, and the relocation of the addresses among them.

use super::{Generator, Relocation, RelocationKind};
use crate::asm::constant::{self, Bits, Constant, Nominal};
use crate::asm::error::{AsmError, Checked};
use crate::asm::expression::{self, SectionId, TermScope, Value};
use crate::asm::{program::SectionKind, scan};

/// The most addresses that need relocation.
const RELOCATION_LIMIT: usize = 1_000_000;

impl Generator<'_> {
    pub(super) fn constants(&mut self, constants: &[Constant]) -> Checked<()> {
        let first = 8 * u64::from(self.piece.address);
        let (mut at, scope) = (0, self.scope(0, 1));
        for constant in constants {
            if self.piece.literal.is_none() {
                at = (constant.start(first + at as u64) - first) as usize;
            }
            let mut fields = Vec::new();
            constant.check_length(&scope);
            if constant.duplication == 0 {
                self.check_unstored(constant);
            }
            for copy in 0..constant.duplication {
                for (index, value) in constant.values.iter().enumerate() {
                    // An address is made anew for each copy, since `*` and its relocation move on.
                    if constant.kind.is_address() {
                        let noted = (self.warnings.borrow().len(), self.references.borrow().len());
                        self.address_constant(constant, value, at)?.put(self.bytes(), at);
                        if copy > 0 {
                            self.warnings.borrow_mut().truncate(noted.0);
                            self.references.borrow_mut().truncate(noted.1);
                        }
                    } else {
                        if copy == 0 {
                            fields.push(constant.encode(value, &scope)?);
                        }
                        fields[index].put(self.bytes(), at);
                    }
                    at += value.bits as usize;
                }
            }
        }
        Ok(())
    }

    /// Warns of a bad value in an operand of DS, or in one of no copies.
    pub(super) fn check_unstored(&self, constant: &Constant) {
        let scope = self.scope(0, constant.length());
        for nominal in constant.values.iter().filter(|_| constant.has_value) {
            let text = nominal.text.as_str();
            let checked = match constant.kind.letter {
                b'S' => self.encoder(&scope).base_displacement(text).map(drop),
                b'V' | b'Q' => scan::symbol(text).map(drop),
                b'A' | b'Y' => {
                    expression::evaluate(text, &scope).map(|value| self.check_fit(&value, nominal))
                }
                _ => constant.encode(nominal, &scope).map(drop),
            };
            if let Err(fault) = checked {
                self.warn(fault.harmless());
            }
        }
    }

    fn check_fit(&self, value: &Value, nominal: &Nominal) {
        let (bits, number) = (nominal.bits, i64::from(value.number));
        if number >= 1 << bits || number < -(1 << (bits - 1)) {
            self.warn(constant::truncated(nominal));
        }
    }

    /// Warns of an A-type or Y-type constant that may not hold what was meant.
    fn check_address(&self, constant: &Constant, value: &Value, nominal: &Nominal) {
        let Nominal { text, bits } = nominal;
        let is_halfword = constant.kind.letter == b'Y' && *bits == 16;
        if is_halfword && (0x8000..=0xFFFF).contains(&value.number) {
            self.warn(AsmError::warning(format!("`{text}` is negative as a halfword"), text));
        }
        if value.is_absolute() || *bits >= 24 || !self.is_loaded() {
            return;
        }
        self.warn(match is_halfword {
            true => AsmError::extension("a relocatable Y-type constant without a warning", text),
            false => AsmError::warning("a relocatable address should have 3 or 4 bytes", text),
        });
    }

    /// Whether the piece lies in a control section.
    fn is_loaded(&self) -> bool {
        self.piece.section.is_some_and(|section| self.program.sections[section].is_loaded())
    }

    /// The bits of an address constant that begins at bit `at` of the piece.
    fn address_constant(
        &mut self,
        constant: &Constant,
        nominal: &Nominal,
        at: usize,
    ) -> Checked<Bits> {
        let (text, offset, length) = (nominal.text.as_str(), at as u32 / 8, nominal.bits / 8);
        let scope = self.scope(offset, constant.length());
        let number = match constant.kind.letter {
            b'S' => u16::from_be_bytes(self.encoder(&scope).base_displacement(text)?).into(),
            b'V' => {
                let name = text.to_ascii_uppercase();
                let find = |kind| self.program.section_ids.get(&(kind, name.clone())).copied();
                let target = find(SectionKind::External).or(find(SectionKind::WeakExternal));
                self.relocate(target, RelocationKind::Branch, false, offset, length)?;
                0
            }
            b'Q' => {
                let name = scan::symbol(text)?;
                let target = scope.symbol(&name)?.section().filter(|&section| {
                    let section = &self.program.sections[section];
                    section.name == name
                        && matches!(section.kind, SectionKind::Dummy | SectionKind::ExternalDummy)
                });
                if target.is_none() {
                    return Err(AsmError::new(format!("`{name}` names no DXD or DSECT"), text));
                }
                self.relocate(target, RelocationKind::DummyOffset, false, offset, length)?;
                0
            }
            _ => {
                let value = expression::evaluate(text, &scope)?;
                self.check_address(constant, &value, nominal);
                self.relocate_value(&value, at, nominal)?;
                value.number
            }
        };
        Ok(Bits::from_right(&number.to_be_bytes(), 0, nominal.bits))
    }

    /// Notes how `value`, at bit `at` of the piece, depends on the origins of sections.
    pub(super) fn relocate_value(
        &mut self,
        value: &Value,
        at: usize,
        nominal: &Nominal,
    ) -> Checked<()> {
        let bits = nominal.bits;
        self.check_fit(value, nominal);
        for &(target, count) in &value.origins {
            if self.program.sections[target].kind == SectionKind::Dummy {
                if self.is_loaded() {
                    let text = &nominal.text;
                    let message = format!("`{text}` lies in a DSECT, so only its offset is stored");
                    self.warn(AsmError::warning(message, text).help("subtract the DSECT's name"));
                }
                continue;
            }
            if !at.is_multiple_of(8) || !bits.is_multiple_of(8) {
                return Err(AsmError::new(
                    "a relocatable address must fill whole bytes",
                    &nominal.text,
                ));
            }
            for _ in 0..count.unsigned_abs() {
                self.relocate(
                    Some(target),
                    RelocationKind::Address,
                    count < 0,
                    at as u32 / 8,
                    bits / 8,
                )?;
            }
        }
        Ok(())
    }

    pub(super) fn relocate(
        &mut self,
        target: Option<SectionId>,
        kind: RelocationKind,
        is_negative: bool,
        offset: u32,
        length: u32,
    ) -> Checked<()> {
        if self.module.relocations.len() == RELOCATION_LIMIT {
            let message =
                format!("the program passes the limit of {RELOCATION_LIMIT} relocatable addresses");
            return Err(AsmError::new(message, ""));
        }
        if let Some(section) = self.piece.section.filter(|_| self.is_loaded()) {
            let (address, text) = (self.piece.address + offset, self.start() + offset as usize);
            let relocation =
                Relocation { section, address, text, length, target, kind, is_negative };
            self.module.relocations.push(relocation);
        }
        Ok(())
    }
}
