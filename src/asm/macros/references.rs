//! The values of variable symbols, and references to attributes.

use super::evaluate::{Class, MacroScope, Term, as_text};
use super::{attributes::Lookahead, definition::sublist, variables::Datum};
use crate::asm::error::{AsmError, Checked};
use crate::asm::scan::Cursor;

impl MacroScope<'_> {
    /// The value of the variable symbol that is next, with its subscripts.
    pub(super) fn variable(&self, cursor: &mut Cursor<'_>) -> Checked<Term> {
        let start = *cursor;
        cursor.expect(b'&')?;
        let name = cursor.symbol()?;
        if let Some(variable) = self.locals.find(&name, self.globals) {
            let subscripts =
                variable.dimension.map_or(Ok(Vec::new()), |_| self.subscripts(cursor))?;
            let (subscript, text) = (subscripts.first().copied(), cursor.since(start));
            if subscripts.len() > 1 {
                self.warn("a SET symbol takes one subscript, so the others are ignored", text);
            } else if subscript.is_none() && cursor.peek(0) == Some(b'(') {
                self.warn(format!("`{text}` has no dimension, so write `{text}.(`"), text);
            }
            let class = if variable.kind == b'B' { Class::Binary } else { Class::Arithmetic };
            return Ok((variable.get(subscript, text)?, class));
        }
        let text = match (self.call, name.as_str()) {
            (Some(call), _) if let Some(operand) = call.parameter(&name) => {
                self.element(operand, &self.subscripts(cursor)?, cursor.since(start))?
            }
            (Some(call), "SYSLIST") => match &self.subscripts(cursor)?[..] {
                [index @ (0..), inner @ ..] => {
                    let operand = call.list.get(*index as usize).map_or("", String::as_str);
                    self.element(operand, inner, cursor.since(start))?
                }
                _ => {
                    return Err(AsmError::new(
                        "&SYSLIST needs a subscript of 0 or more",
                        "&SYSLIST",
                    ));
                }
            },
            (Some(call), "SYSNDX") => format!("{:04}", call.index),
            (Some(call), "SYSECT") => call.section.clone(),
            (_, "SYSPARM") => self.options.sysparm.0.clone(),
            (_, "SYSDATE") => self.options.sysdate.0.clone(),
            (_, "SYSTIME") => self.options.systime.0.clone(),
            _ => {
                let text = cursor.since(start);
                let help = self.locals.help_if_skipped(&name);
                return Err(AsmError::new(
                    format!("the variable symbol `{text}` is not declared"),
                    text,
                )
                .help(help.as_deref().unwrap_or("for an ampersand in a string, write two")));
            }
        };
        Ok((Datum::Text(text), Class::Arithmetic))
    }

    /// The part of `operand` that `subscripts` select from its sublists.
    fn element(&self, mut operand: &str, subscripts: &[i32], text: &str) -> Checked<String> {
        if subscripts.len() > 1 {
            self.warn("IBM's assemblers have no sublists within sublists", text);
        }
        for &subscript in subscripts {
            if subscript < 1 {
                return Err(AsmError::new(format!("a sublist has no element {subscript}"), text));
            }
            operand = sublist(operand).get(subscript as usize - 1).unwrap_or(&"");
        }
        Ok(operand.to_owned())
    }

    pub(super) fn lookahead(&self) -> &Lookahead {
        self.lookahead.get_or_init(|| Lookahead::new(&self.open_code.statements, self.options))
    }

    pub(super) fn attribute(&self, letter: u8, cursor: &mut Cursor<'_>) -> Checked<Datum> {
        let start = *cursor;
        if let Some(count) = (letter == b'N').then(|| self.count_of_array(cursor)).flatten() {
            self.check_counted(letter, cursor.since(start));
            return Ok(Datum::Number(count));
        }
        let operand = match cursor.peek(0) {
            Some(b'&') => as_text(self.variable(cursor)?.0),
            _ => cursor.symbol()?,
        };
        let text = cursor.since(start);
        self.check_counted(letter, text);
        let attributes = || self.lookahead().of_operand(sublist(&operand).first().unwrap_or(&""));
        let (number, what) = match letter {
            _ if self.is_review => return Ok(Datum::Number(1)),
            b'T' => return Ok(Datum::Text(attributes().kind.into())),
            b'K' => (Some(operand.chars().count() as i32), "count"),
            b'N' => (Some(sublist(&operand).len() as i32), "number"),
            b'L' => (attributes().length, "length"),
            b'S' => (attributes().scale, "scale"),
            _ => (attributes().integer, "integer"),
        };
        let Some(number) = number else {
            let message = format!("`{operand}` has no {what} attribute in conditional assembly");
            return Err(AsmError::new(message, text)
                .help("attributes come from statements outside macros, such as a DC or DS"));
        };
        if letter == b'L' && !attributes().is_length_known {
            let message = format!(
                "Assembler F does not know the length of `{operand}` yet; here it is {number}"
            );
            self.warn(message, text);
        }
        Ok(Datum::Number(number))
    }

    /// Warns if `text` has no count or number attribute in IBM's assemblers.
    fn check_counted(&self, letter: u8, text: &str) {
        if letter == b'K' && !text.starts_with('&') {
            self.warn("K' should have a variable symbol", text);
        } else if letter == b'N' {
            let name = text.strip_prefix('&').unwrap_or_default().to_ascii_uppercase();
            let is_operand =
                |call: &super::Call| name.starts_with("SYSLIST") || call.parameter(&name).is_some();
            if !self.call.is_some_and(is_operand) {
                self.warn("N' should have a whole parameter, or &SYSLIST", text);
            }
        }
    }

    /// Reads &SYSLIST or a dimensioned SET symbol, if it is next without a subscript, and counts it.
    fn count_of_array(&self, cursor: &mut Cursor<'_>) -> Option<i32> {
        let mut ahead = *cursor;
        let name = ahead.eat(b'&').then(|| ahead.symbol().ok())??;
        let count = match self.locals.find(&name, self.globals) {
            _ if ahead.peek(0) == Some(b'(') => return None,
            Some(variable) => variable.dimension.map(|_| variable.highest())?,
            None => self.call.filter(|_| name == "SYSLIST")?.list.len() as i32 - 1,
        };
        *cursor = ahead;
        Some(count)
    }
}
