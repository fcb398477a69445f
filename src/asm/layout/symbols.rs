//! Defining symbols. An EQU that names a later symbol waits for it.

use std::{cell::RefCell, mem};

use super::{FirstPass, Layout, PassAction};
use crate::asm::error::{AsmError, AsmErrorKind, Checked};
use crate::asm::expression::{self, TermScope, Value};
use crate::asm::scan::{self, Cursor};
use crate::asm::{operation::Operation, program::SymbolEntry};

/// An EQU that waits for a symbol.
pub(super) struct Equate {
    line: usize,
    location: Option<Value>,
}

impl Layout<'_> {
    pub(super) fn define(&mut self, name: &str, value: Value) -> Checked<()> {
        if name.is_empty() {
            return Ok(());
        }
        let name = self.insert(name, value, self.line)?;
        let mut ready = self.waiting.remove(&name).unwrap_or_default();
        while let Some(equate) = ready.pop() {
            let line = equate.line;
            match self.equate(equate) {
                Ok(defined) => ready.extend(
                    defined.and_then(|name| self.waiting.remove(&name)).into_iter().flatten(),
                ),
                Err(fault) => self.log.add(line, fault),
            }
        }
        Ok(())
    }

    fn insert(&mut self, name: &str, value: Value, line: usize) -> Checked<String> {
        let name = scan::symbol(name)?;
        if let Some(first) = self.program.symbols.get(&name) {
            let first = &self.lines[first.line];
            let place = first.call.unwrap_or(first.statement.place);
            let file = self.library.name(place.file);
            return Err(AsmError::new(format!("the symbol `{name}` is defined twice"), &name)
                .help(format!("its first definition is at {file}:{}", place.line)));
        }
        self.program.symbols.insert(name.clone(), SymbolEntry { value, line });
        Ok(name)
    }

    /// Gives the name of a bad statement some value, so that its uses are not errors too.
    pub(super) fn define_after_error(&mut self, name: &str) {
        let is_equ = self.lines[self.line].statement.operation == "EQU";
        let value = self.scope().location.filter(|_| !is_equ).unwrap_or(Value::absolute(0));
        self.define(name, value).ok();
    }

    pub(super) fn equ(&mut self, name: &str, field: &str) -> Checked<()> {
        if name.is_empty() {
            return Err(AsmError::new("EQU needs a name", ""));
        }
        self.has_equates = true;
        self.begin_if_located(field);
        self.note(PassAction::Other(Operation::Equ))?;
        let equate = Equate { line: self.line, location: self.scope().location };
        let Some(value) = self.equated_value(equate)? else {
            self.scope().warn(AsmError::extension("an EQU that uses a later symbol", field));
            return Ok(());
        };
        self.define(name, value)
    }

    /// Tries an EQU again, and returns its name if that is now defined.
    fn equate(&mut self, equate: Equate) -> Checked<Option<String>> {
        let (line, name) = (equate.line, &self.lines[equate.line].statement.name);
        self.equated_value(equate)?.map(|value| self.insert(name, value, line)).transpose()
    }

    /// The value of an EQU, unless it has to wait for a later symbol.
    fn equated_value(&mut self, equate: Equate) -> Checked<Option<Value>> {
        // The second pass evaluates it again, and gives the warnings on the right line.
        let warnings = &RefCell::default();
        let scope =
            FirstPass { program: &self.program, location: equate.location.clone(), warnings };
        let field = self.lines[equate.line].statement.operand_field();
        let value = Cursor::whole(field, |cursor| {
            let value = expression::expression(cursor, &scope)?;
            let (length, _) = expression::equated_attributes(cursor, &scope)?;
            Ok(Value { length: length.unwrap_or(value.length), ..value })
        });
        match value {
            Err(fault) if fault.kind == AsmErrorKind::Undefined => {
                self.waiting.entry(fault.text).or_default().push(equate);
                Ok(None)
            }
            value => value.map(Some),
        }
    }

    pub(super) fn report_waiting(&mut self) {
        let mut stuck: Vec<_> = mem::take(&mut self.waiting)
            .into_iter()
            .flat_map(|(symbol, equates)| {
                equates.into_iter().map(move |equate| (equate.line, symbol.clone()))
            })
            .collect();
        stuck.sort();
        for (line, _) in &stuck {
            self.insert(&self.lines[*line].statement.name, Value::absolute(0), *line).ok();
        }
        for (line, symbol) in stuck {
            let fault = match self.program.symbols.contains_key(&symbol) {
                true => AsmError::new(
                    format!("`{symbol}` has no value: its own EQU is circular or in error"),
                    &symbol,
                ),
                false => AsmError::undefined(&symbol),
            };
            self.log.add(line, fault);
        }
    }
}
