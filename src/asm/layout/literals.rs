//! Collecting literals, and placing their pools.

use std::mem;

use super::{Layout, PassAction, mentions_location, v_types};
use crate::asm::error::{AsmError, Checked};
use crate::asm::expression::{TermScope, Value};
use crate::asm::program::{Literal, SourceModule};
use crate::asm::scan::{self, Cursor, Nesting};
use crate::asm::{constant::Constant, statement::Statement};

impl Layout<'_> {
    /// Places an instruction or a CCW, and puts its literals in the pool.
    pub(super) fn with_literals(
        &mut self,
        statement: &Statement,
        boundary: u32,
        length: u32,
        action: PassAction,
    ) -> Checked<()> {
        self.place(&statement.name, boundary, length.into(), length, action)?;
        if !statement.operands.contains('=') {
            return Ok(());
        }
        let mut location = self.scope().location()?;
        (location.number, location.length) = (location.number - length as i32, length);
        let operands = scan::split(&statement.operands);
        let mut literals = operands.iter().filter(|operand| operand.starts_with('='));
        if literals.clone().count() > 1 {
            self.scope().warn(AsmError::warning("a statement should have at most one literal", ""));
        }
        literals.try_for_each(|operand| self.literal(operand, &location)).inspect_err(|_| {
            self.steps.pop();
        })
    }

    fn literal(&mut self, operand: &str, location: &Value) -> Checked<()> {
        let start = Cursor::new(operand);
        let mut cursor = start;
        cursor.skip(1);
        let constant = Constant::read(&mut cursor, &self.scope())?;
        let text = cursor.since(start);
        if !constant.has_value || constant.duplication == 0 {
            return Err(AsmError::new(
                "a literal needs a value, and at least one copy of it",
                text,
            ));
        }
        v_types(&constant)?;
        if !cursor.rest().is_empty() {
            self.scope()
                .warn(AsmError::extension("an offset or an index after a literal", operand));
        }
        let mut spelling = upper_case_outside_characters(text, &constant);
        if constant.kind.is_address()
            && constant.values.iter().any(|nominal| mentions_location(&nominal.text))
        {
            spelling = format!("{spelling} {}", self.line);
        }
        let SourceModule { literals, literal_uses, .. } = &mut self.program;
        let index = *self.pool.entry(spelling).or_insert_with(|| {
            let (text, location, address) = (text.to_owned(), location.clone(), location.clone());
            literals.push(Literal { text, constant, line: self.line, location, address });
            literals.len() - 1
        });
        literal_uses.entry(self.line).or_default().push((text.to_owned(), index));
        Ok(())
    }

    /// Places the waiting literals: multiples of eight bytes first, then of four, two and one.
    pub(super) fn literal_pool(&mut self, name: &str) -> Checked<()> {
        self.place(name, 8, 0, 1, PassAction::Reserve)?;
        let size = |index: usize| (self.program.literals[index].constant.bits().div_ceil(8), index);
        let mut pool: Vec<_> = mem::take(&mut self.pool).into_values().map(size).collect();
        pool.sort_by_key(|&(size, index)| (3u32.saturating_sub(size.trailing_zeros()), index));
        for (size, index) in pool {
            let constant = &self.program.literals[index].constant;
            let length = constant.length();
            self.declare_externals(&v_types(constant)?);
            self.program.literals[index].address = Value { length, ..self.scope().location()? };
            self.place("", 1, size, length, PassAction::Literal(index))?;
        }
        Ok(())
    }
}

/// The spelling by which literals are the same.
fn upper_case_outside_characters(text: &str, constant: &Constant) -> String {
    if constant.kind.letter != b'C' && !constant.kind.is_address() {
        return text.to_ascii_uppercase();
    }
    let mut nesting = Nesting::default();
    let fold = |(at, character): (usize, char)| {
        nesting.step(text.as_bytes(), at);
        if nesting.in_string { character } else { character.to_ascii_uppercase() }
    };
    text.char_indices().map(fold).collect()
}
