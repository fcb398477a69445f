//! Defining macros, in the source and from the library, and calling them.

use std::{collections::HashMap, sync::Arc};

use super::definition::{self, Call, Macro, Parameter};
use super::{Expander, Frame};
use crate::asm::error::{AsmError, Checked};
use crate::asm::{scan, statement::Statement};

/// The deepest that macro calls nest.
const DEPTH_LIMIT: usize = 255;

impl Expander<'_, '_> {
    pub(super) fn define(&mut self, _: &Statement) -> Checked<()> {
        let rest = &self.body().statements[self.frame.next - 1..];
        let Some(extent) = definition::extent(rest) else {
            return Err(self.give_up(AsmError::new("this MACRO has no MEND", "")));
        };
        let (opening, statements) = (Arc::clone(&rest[0]), rest[1..extent].to_vec());
        self.frame.next += statements.len();
        let first =
            statements.iter().position(|statement| !statement.is_comment()).unwrap_or_default();
        if first > 0 {
            self.warn(AsmError::warning("the prototype should follow MACRO at once", ""));
        }
        self.report_warnings(&opening, self.frame.origin);
        let (heading, body) = statements.split_at(first + 1);
        heading.iter().for_each(|statement| self.list(statement));
        match Macro::new(&heading[first], body) {
            Ok(_) if body.is_empty() => {
                return Err(AsmError::new("the macro has no prototype", ""));
            }
            Ok(definition) => {
                self.synonyms.remove(&definition.name);
                self.adopt(definition, &heading[first], true);
            }
            Err(fault) => {
                self.report(&heading[first], self.frame.origin, fault);
                body.iter().for_each(|statement| self.list(statement));
            }
        }
        Ok(())
    }

    fn adopt(&mut self, definition: Macro, prototype: &Arc<Statement>, is_listed: bool) {
        let (definition, of_call) = (Arc::new(definition), self.warnings.take());
        self.check_prototype(prototype);
        self.report_warnings(prototype, None);
        self.review(&definition, is_listed);
        self.warnings.replace(of_call);
        self.macros.insert(definition.name.clone(), Some(definition));
    }

    /// Defines the macro `name` from the first file of that name that has it.
    pub(super) fn load(&mut self, name: &str) -> Checked<()> {
        for member in self.reader.macro_members(name) {
            let file = self.reader.open(&member, name)?;
            let statements = self.reader.statements(file);
            let Some((start, at)) = definition::find(&statements, name) else { continue };
            let definition = definition::extent(&statements[start..])
                .ok_or_else(|| AsmError::new("this macro has no MEND", ""))
                .and_then(|extent| {
                    Macro::new(&statements[at], &statements[at + 1..start + extent])
                });
            match definition {
                Ok(definition) => self.adopt(definition, &statements[at], false),
                Err(fault) => self.report(&statements[at], None, fault),
            }
            break;
        }
        Ok(())
    }

    pub(super) fn call(
        &mut self,
        definition: Arc<Macro>,
        statement: &Arc<Statement>,
    ) -> Checked<()> {
        if self.callers.len() == DEPTH_LIMIT {
            let message = format!("macro calls nest deeper than the limit of {DEPTH_LIMIT}");
            return Err(self.give_up(AsmError::new(message, "")));
        }
        let (mut list, mut keywords) = (vec![self.name_field(statement)?], HashMap::new());
        // Operands are told apart before substitution, so a comma in a value divides nothing.
        for written in scan::split(statement.operand_field()) {
            let operand = self.context().substitute(written)?;
            self.budget.done.text += operand.len();
            let Some((keyword, value)) =
                operand.split_once('=').filter(|keyword| scan::is_symbol(keyword.0))
            else {
                list.push(operand);
                continue;
            };
            let name = keyword.to_ascii_uppercase();
            if !matches!(definition.parameters.get(&name), Some(Parameter::Keyword(_))) {
                let message = format!(
                    "{} has no keyword `{keyword}`, so the operand is positional",
                    definition.name
                );
                self.report(statement, self.frame.origin, AsmError::warning(message, keyword));
                list.push(operand);
                continue;
            }
            if !written.starts_with(keyword) {
                let message =
                    format!("IBM's assemblers do not take `{keyword}=` from a variable symbol");
                self.warn(AsmError::warning(message, written));
            }
            if keywords.insert(name, value.to_owned()).is_some() {
                return Err(AsmError::new(
                    format!("the keyword `{keyword}` is given twice"),
                    keyword,
                ));
            }
        }
        if definition.has_only_keywords && list[1..].iter().any(|operand| !operand.is_empty()) {
            let message = format!(
                "{} has only keywords, so a positional operand is ignored",
                definition.name
            );
            self.warn(AsmError::warning(message, ""));
        }
        self.calls += 1;
        let call =
            Call { definition, list, keywords, index: self.calls, section: self.section.clone() };
        let frame = Frame::new(Some(call), self.frame.origin.or(Some(statement.place)));
        self.callers.push(std::mem::replace(&mut self.frame, frame));
        Ok(())
    }
}
