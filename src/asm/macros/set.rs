//! The statements that declare and set SET symbols.

use std::{ops::Range, sync::Arc};

use super::Expander;
use super::variables::{DIMENSION_LIMIT, Datum, SetSymbol};
use crate::asm::error::{AsmError, Checked};
use crate::asm::scan::{self, Cursor};
use crate::asm::{Dialect, generate::near_miss, options::setting, statement::Statement};

/// The largest dimension in Assembler XF.
const IBM_DIMENSION: i32 = 32_767;

const SYSTEM_VARIABLES: [&str; 6] =
    ["SYSDATE", "SYSECT", "SYSLIST", "SYSNDX", "SYSPARM", "SYSTIME"];

impl Expander<'_, '_> {
    /// The name and subscript of a SET symbol that is being declared or set.
    fn set_symbol(&self, text: &str) -> Checked<(String, Option<i32>)> {
        let (name, subscripts) = Cursor::whole(text, |cursor| {
            if !cursor.eat(b'&') {
                return Err(cursor.expected("a SET symbol, such as &A"));
            }
            Ok((cursor.symbol()?, self.context().subscripts(cursor)?))
        })?;
        if self.frame.call.as_ref().is_some_and(|call| call.parameter(&name).is_some()) {
            return Err(AsmError::new(format!("`{text}` is a parameter, not a SET symbol"), text));
        }
        if SYSTEM_VARIABLES.contains(&name.as_str()) {
            self.warn(AsmError::warning(format!("`{text}` hides a system variable symbol"), text));
        }
        match subscripts[..] {
            [] | [1..=DIMENSION_LIMIT] => Ok((name, subscripts.first().copied())),
            _ => Err(AsmError::new(
                format!("a SET symbol takes one subscript, 1 to {DIMENSION_LIMIT}"),
                text,
            )),
        }
    }

    pub(super) fn declare(&mut self, statement: &Statement) -> Checked<()> {
        // A declaration is no action, so a loop that comes by again repeats nothing.
        let is_first_time = self.frame.declared.insert(self.frame.next);
        if statement.operands.is_empty() {
            self.warn(AsmError::warning("the statement declares nothing", ""));
        }
        let operation = statement.operation.as_bytes();
        for text in scan::split(&statement.operands) {
            let (name, mut dimension) = self.set_symbol(text)?;
            if let Some((_, written)) =
                text.strip_suffix(')').and_then(|inner| inner.split_once('('))
            {
                // A review evaluates nothing, but has to know the dimension.
                dimension = written.parse().ok().or(dimension);
                if !written.parse::<u32>().is_ok_and(|number| number > 0) {
                    self.warn(AsmError::warning(
                        "a dimension should be a decimal number from 1",
                        text,
                    ));
                } else if dimension > Some(IBM_DIMENSION) {
                    self.warn(AsmError::extension("a dimension above 32,767", text));
                }
            }
            let is_repeated = is_first_time && self.frame.locals.has(&name);
            let (variable, is_global) =
                (SetSymbol::new(operation[3], dimension), operation[0] == b'G');
            let shape = (variable.kind, dimension);
            let differs = is_global && *self.shapes.entry(name.clone()).or_insert(shape) != shape;
            self.frame.locals.declare(name, variable, is_global.then_some(&mut self.globals))?;
            if is_repeated {
                self.warn(AsmError::warning(format!("`{text}` has been declared already"), text));
            } else if differs {
                let message = format!("`{text}` has another type or dimension elsewhere");
                self.warn(AsmError::warning(message, text));
            }
        }
        Ok(())
    }

    /// Takes the declarations that a branch passes over, which Assembler XF lets stand anywhere.
    pub(super) fn declare_skipped(&mut self, skipped: Range<usize>) {
        let is_xf = self.reader.options.dialect == Dialect::Xf;
        for index in self.body().declarations(skipped).to_vec() {
            self.budget.done.steps += 1;
            let statement = Arc::clone(&self.body().statements[index]);
            self.frame.next = index + 1;
            if self.frame.declared.contains(&self.frame.next) {
                continue;
            }
            let warnings = self.warnings.take();
            if is_xf {
                self.declare(&statement).ok();
            } else {
                let names = scan::split(&statement.operands).into_iter();
                let names: Vec<_> =
                    names.filter_map(|operand| self.set_symbol(operand).ok()).collect();
                self.frame.locals.skipped.extend(names.into_iter().map(|(name, _)| name));
            }
            self.warnings.replace(warnings);
        }
    }

    pub(super) fn set(&mut self, statement: &Statement) -> Checked<()> {
        let (kind, text) = (statement.operation.as_bytes()[3], &statement.name);
        let (name, subscript) = self.set_symbol(text)?;
        if !self.frame.locals.has(&name) {
            self.warn(self.undeclared(&name, kind));
        }
        let implied = || SetSymbol::new(kind, subscript.map(|_| DIMENSION_LIMIT));
        // An undeclared symbol may be used in the operand that first sets it.
        self.frame.locals.find_or_declare(name.clone(), implied(), &mut self.globals);
        let mut value = self.context().set_operand(kind, &statement.operands)?;
        if let Datum::Text(value) = &mut value {
            self.cut(value, text);
        }
        let variable = self.frame.locals.find_or_declare(name, implied(), &mut self.globals);
        if variable.kind != kind {
            return Err(AsmError::new(
                format!("`{text}` is a SET{} symbol", variable.kind as char),
                text,
            ));
        }
        variable.set(subscript, value, text)
    }

    fn undeclared(&self, name: &str, kind: u8) -> AsmError {
        let text = format!("&{name}");
        let fault = AsmError::warning(format!("`{text}` is not declared, so it is local"), &text);
        match near_miss(name, self.frame.locals.names()) {
            _ if let Some(help) = self.frame.locals.help_if_skipped(name) => fault.help(help),
            Some(near) => fault.help(format!("did you mean `&{near}`?")),
            None => fault.help(format!("declare it with `LCL{0}` or `GBL{0}`", kind as char)),
        }
    }

    /// Cuts `value` to what the SETC symbol `name` keeps. Macros for Assembler F pad names by it.
    fn cut(&self, value: &mut String, name: &str) {
        let dialect = self.reader.options.dialect;
        let length = if dialect == Dialect::Xf { 255 } else { 8 };
        let lost =
            value.split_off(value.char_indices().nth(length).map_or(value.len(), |found| found.0));
        if lost.trim().is_empty() || self.is_review {
            return;
        }
        let fault =
            AsmError::warning(format!("SETC keeps {length} characters, so `{lost}` is lost"), name);
        self.warn(match dialect {
            Dialect::F => fault.help(format!("to keep 255, {}", setting("dialect", "xf"))),
            Dialect::Xf => fault,
        });
    }
}
