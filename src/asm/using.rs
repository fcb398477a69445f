//! The base registers that USING names, and the choice among them.

use std::cmp::Reverse;

use super::error::{AsmError, Checked};
use super::expression::{self, SectionId, TermScope, Value};
use super::{controls::Stack, operation::Operation, program::Section, scan};

/// The bytes that one base register reaches.
const RANGE: i32 = 4096;

#[derive(Clone, Copy)]
struct Base {
    /// None for an absolute address.
    section: Option<SectionId>,
    address: i32,
}

pub(super) struct UsingTable {
    registers: [Option<Base>; 16],
    /// What PUSH has saved.
    stack: Stack<[Option<Base>; 16]>,
    /// For each section, whether it is a control section.
    is_loaded: Vec<bool>,
}

impl UsingTable {
    pub(super) fn new(sections: &[Section]) -> Self {
        let is_loaded = sections.iter().map(Section::is_loaded).collect();
        Self { registers: [None; 16], stack: Stack::new("USING"), is_loaded }
    }

    /// Takes PUSH USING or POP USING.
    pub(super) fn stack(&mut self, operation: Operation) -> Checked<()> {
        self.stack.apply(operation, &mut self.registers)
    }

    /// Whether `value` is an address in a control section.
    pub(super) fn is_in_program(&self, value: &Value) -> bool {
        value.section().is_some_and(|section| self.is_loaded[section])
    }

    /// Takes a USING statement, and returns its base address.
    pub(super) fn using(&mut self, field: &str, scope: &dyn TermScope) -> Checked<i32> {
        let operands = scan::split(field);
        let Some((text, registers @ [_, ..])) = operands.split_first() else {
            return Err(AsmError::new("USING takes an address and one or more registers", field));
        };
        let value = expression::evaluate(text, scope)?;
        if !value.is_absolute() && value.section().is_none() {
            return Err(complex(text));
        }
        if registers.len() > self.registers.len() {
            scope.warn(AsmError::warning("USING names more than 16 registers", ""));
        }
        let mut address = value.number;
        for (index, text) in registers.iter().enumerate() {
            let register = expression::bounded(text, scope, "a base register", 0..=15)?;
            if register == 0 {
                if index > 0 || value.is_absolute() && address != 0 {
                    let message = "register 0 as a base is always zero, and not this address";
                    scope.warn(AsmError::warning(message, text));
                }
                // As a base, register 0 is zero whatever it holds.
                address = 0;
            }
            self.registers[register as usize] = Some(Base { section: value.section(), address });
            address = address.wrapping_add(RANGE);
        }
        Ok(value.number)
    }

    pub(super) fn drop(&mut self, field: &str, scope: &dyn TermScope) -> Checked<()> {
        if field.is_empty() {
            self.registers = [None; 16];
        }
        let mut outcome = Ok(());
        for text in scan::split(field) {
            let register = expression::bounded(text, scope, "a base register", 0..=15)?;
            if self.registers[register as usize].take().is_none() {
                outcome =
                    Err(AsmError::warning(format!("register {register} is not in use"), text));
            }
        }
        outcome
    }

    /// The base register and displacement of an address: the least displacement, and of two
    /// registers that give it, the higher.
    pub(super) fn resolve(
        &self,
        value: &Value,
        text: &str,
        scope: &dyn TermScope,
    ) -> Checked<(u8, i32)> {
        let section = value.section();
        if !value.is_absolute() && section.is_none() {
            return Err(complex(text));
        }
        // Absolute addresses need no USING for register 0, and `USING 0,0` extends that to all.
        let zero_applies = section.is_none_or(|section| {
            self.is_loaded[section] && self.registers[0].is_some_and(|base| base.section.is_none())
        });
        let named = (0u8..).zip(&self.registers).filter_map(|(register, base)| {
            base.filter(|base| base.section == section).map(|base| (register, base.address))
        });
        let reach = named
            .chain(zero_applies.then_some((0, 0)))
            .map(|(register, base)| (register, value.number.wrapping_sub(base)))
            .filter(|&(_, displacement)| displacement >= 0)
            .min_by_key(|&(register, displacement)| (displacement, Reverse(register)));
        let help = match reach {
            Some((register, displacement)) if displacement < RANGE => {
                let base = self.registers[usize::from(register)];
                if section.is_some() && base.is_some_and(|base| base.section.is_none()) {
                    scope.warn(AsmError::extension("`USING 0,0` for a relocatable address", text));
                }
                return Ok((register, displacement));
            }
            Some((register, displacement)) => format!(
                "it lies {displacement} bytes past base register {register}, and a displacement is at most 4095"
            ),
            None if value.is_absolute() => "a displacement cannot be negative".to_owned(),
            None => "no USING in force names an address at or before it in its section".to_owned(),
        };
        Err(AsmError::new(format!("`{text}` is not addressable"), text).help(help))
    }
}

fn complex(text: &str) -> AsmError {
    AsmError::new(format!("`{text}` is neither absolute nor an address in one section"), text)
}
