//! Substitution, and the arithmetic, logical and character expressions of conditional assembly.

use std::cell::{OnceCell, RefCell};
use std::cmp::Ordering;

use super::attributes::Lookahead;
use super::definition::{Body, Call};
use super::variables::{Datum, Globals, Locals};
use crate::asm::Options;
use crate::asm::error::{AsmError, Checked};
use crate::asm::scan::{self, Cursor, is_symbol_byte, starts_symbol};

/// The longest character value or generated field, in bytes. IBM's limit was 255.
const TEXT_LIMIT: usize = 4096;

/// Each relational operator, with whether it holds for less, equal and greater.
const RELATIONS: [(&str, [bool; 3]); 6] = [
    ("EQ", [false, true, false]),
    ("NE", [true, false, true]),
    ("LT", [true, false, false]),
    ("LE", [true, true, false]),
    ("GT", [false, false, true]),
    ("GE", [false, true, true]),
];

/// What variable symbols mean at one place.
pub(super) struct MacroScope<'a> {
    pub(super) call: Option<&'a Call>,
    pub(super) locals: &'a Locals,
    pub(super) globals: &'a Globals,
    pub(super) open_code: &'a Body,
    pub(super) lookahead: &'a OnceCell<Lookahead>,
    pub(super) options: &'a Options,
    pub(super) warnings: &'a RefCell<Vec<AsmError>>,
    /// Whether only the form of an expression matters. Every variable is then 1.
    pub(super) is_review: bool,
}

/// What kind of expression something is written as. IBM's assemblers do not mix the kinds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Arithmetic,
    Logical,
    /// A SETB symbol, 0 or 1, which serve as either.
    Binary,
    Character,
}

/// A value, with the kind of expression that gave it.
pub(super) type Term = (Datum, Class);

fn arithmetic(number: i32) -> Term {
    (Datum::Number(number), Class::Arithmetic)
}

fn logical(holds: bool) -> Term {
    (Datum::Number(holds.into()), Class::Logical)
}

/// Whether `text` holds a variable symbol.
pub(super) fn has_variable(text: &str) -> bool {
    let mut cursor = Cursor::new(text);
    loop {
        cursor.take_while(|byte| byte != b'&');
        if !cursor.eat(b'&') {
            return false;
        }
        if !cursor.eat(b'&') && cursor.peek(0).is_some_and(starts_symbol) {
            return true;
        }
    }
}

impl MacroScope<'_> {
    /// A field of a model statement, with each variable symbol replaced by its value.
    pub(super) fn substitute(&self, field: &str) -> Checked<String> {
        let (mut cursor, mut text) = (Cursor::new(field), String::new());
        loop {
            text.push_str(cursor.take_while(|byte| byte != b'&'));
            if cursor.rest().is_empty() {
                return Ok(text);
            }
            self.ampersand(&mut cursor, &mut text)?;
        }
    }

    /// Adds to `text` what the ampersand that is next stands for.
    fn ampersand(&self, cursor: &mut Cursor<'_>, text: &mut String) -> Checked<()> {
        if !cursor.peek(1).is_some_and(starts_symbol) {
            let start = *cursor;
            cursor.skip(1);
            cursor.eat(b'&');
            text.push_str(cursor.since(start));
            return Ok(());
        }
        let (value, _) = self.variable(cursor)?;
        cursor.eat(b'.');
        append(text, &as_text(value))
    }

    pub(super) fn warn(&self, message: impl Into<String>, text: &str) {
        self.warnings.borrow_mut().push(AsmError::warning(message, text.trim()));
    }

    /// The numbers in the parentheses that are next, if any are.
    pub(super) fn subscripts(&self, cursor: &mut Cursor<'_>) -> Checked<Vec<i32>> {
        let mut subscripts = Vec::new();
        if cursor.eat(b'(') {
            while subscripts.is_empty() || cursor.eat(b',') {
                let subscript = cursor.nested(|cursor| self.number(cursor))?;
                subscripts.push(if self.is_review { 1 } else { subscript });
            }
            cursor.expect(b')')?;
        }
        Ok(subscripts)
    }

    /// The value of an arithmetic expression.
    pub(super) fn number(&self, cursor: &mut Cursor<'_>) -> Checked<i32> {
        let start = *cursor;
        self.as_number(self.disjunction(cursor)?, cursor.since(start))
    }

    /// The value of the logical expression of an AIF.
    pub(super) fn condition(&self, cursor: &mut Cursor<'_>) -> Checked<bool> {
        let start = *cursor;
        self.as_truth(self.disjunction(cursor)?, cursor.since(start))
    }

    /// The value of the operand of a SETA, SETB or SETC, by the last letter of which `kind` goes.
    pub(super) fn set_operand(&self, kind: u8, field: &str) -> Checked<Datum> {
        if kind == b'B' && !field.starts_with('(') && !matches!(field, "0" | "1") {
            self.warn("SETB should have 0, 1 or a logical expression in parentheses", field);
        }
        Cursor::whole(field, |cursor| match (kind, cursor.peek(0), cursor.peek(1)) {
            (b'A', ..) => self.number(cursor).map(Datum::Number),
            (b'B', ..) => self.condition(cursor).map(|holds| Datum::Number(holds.into())),
            (_, Some(b'\'' | b'&' | b'('), _) | (_, Some(b'T'), Some(b'\'')) => {
                let (value, class) = self.term(cursor)?;
                if class != Class::Character || field.starts_with("('") {
                    self.warn("SETC should have a string in apostrophes", field);
                }
                Ok(Datum::Text(as_text(value)))
            }
            _ => Err(cursor.expected("a string in apostrophes")),
        })
    }

    fn disjunction(&self, cursor: &mut Cursor<'_>) -> Checked<Term> {
        let start = *cursor;
        let mut value = self.conjunction(cursor)?;
        while keyword(cursor, "OR") {
            let right = self.conjunction(cursor)?;
            let truth = |value| self.as_truth(value, cursor.since(start));
            value = logical(truth(value)? | truth(right)?);
        }
        Ok(value)
    }

    fn conjunction(&self, cursor: &mut Cursor<'_>) -> Checked<Term> {
        let start = *cursor;
        let mut value = self.relation(cursor)?;
        while keyword(cursor, "AND") {
            let right = self.relation(cursor)?;
            let truth = |value| self.as_truth(value, cursor.since(start));
            value = logical(truth(value)? & truth(right)?);
        }
        Ok(value)
    }

    fn relation(&self, cursor: &mut Cursor<'_>) -> Checked<Term> {
        let start = *cursor;
        if keyword(cursor, "NOT") {
            if keyword(&mut { *cursor }, "NOT") {
                self.warn("NOT should not follow NOT", "NOT");
            }
            let value = cursor.nested(|cursor| self.relation(cursor))?;
            return Ok(logical(!self.as_truth(value, cursor.since(start))?));
        }
        let left = self.sum(cursor)?;
        let Some((_, holds)) = RELATIONS.iter().find(|(name, _)| keyword(cursor, name)) else {
            return Ok(left);
        };
        let right = self.sum(cursor)?;
        let text = cursor.since(start);
        let order = match [left.1, right.1].map(|class| class == Class::Character) {
            [false, false] => self.as_number(left, text)?.cmp(&self.as_number(right, text)?),
            strings => {
                if strings.contains(&false) {
                    self.warn("only one side is a string, but both are compared as strings", text);
                }
                self.collate(&as_text(left.0), &as_text(right.0))
            }
        };
        Ok(logical(holds[(order as i8 + 1) as usize]))
    }

    fn sum(&self, cursor: &mut Cursor<'_>) -> Checked<Term> {
        self.chain(cursor, *b"+-", |cursor| self.chain(cursor, *b"*/", |cursor| self.term(cursor)))
    }

    /// Operands joined by either of two arithmetic operators, from left to right.
    fn chain(
        &self,
        cursor: &mut Cursor<'_>,
        operators: [u8; 2],
        operand: impl Fn(&mut Cursor<'_>) -> Checked<Term>,
    ) -> Checked<Term> {
        let start = *cursor;
        let mut value = operand(cursor)?;
        loop {
            skip_blanks(cursor);
            let Some(operator) = operators.into_iter().find(|&operator| cursor.eat(operator))
            else {
                return Ok(value);
            };
            let before = cursor.since(start);
            if before[..before.len() - 1].ends_with(' ') || cursor.peek(0) == Some(b' ') {
                self.warn("an arithmetic expression should have no blanks", before);
            }
            skip_blanks(cursor);
            let right = operand(cursor)?;
            let text = cursor.since(start);
            let (left, right) = (self.as_number(value, text)?, self.as_number(right, text)?);
            let result = match operator {
                _ if self.is_review => Some(1),
                b'+' => left.checked_add(right),
                b'-' => left.checked_sub(right),
                b'*' => left.checked_mul(right),
                _ if right == 0 => Some(0),
                _ => left.checked_div(right),
            };
            value = arithmetic(
                result.ok_or_else(|| AsmError::new("the result overflows 32 bits", text))?,
            );
        }
    }

    fn term(&self, cursor: &mut Cursor<'_>) -> Checked<Term> {
        let start = *cursor;
        if let Some(number) = cursor.self_defining(self.options.code_page)? {
            self.warnings.borrow_mut().extend(scan::oversize(cursor.since(start), number));
            if cursor.peek(0).is_some_and(starts_symbol) {
                self.warn("a blank should follow this term", cursor.since(start));
            }
            let is_binary = matches!(cursor.since(start), "0" | "1");
            return Ok(if is_binary {
                (Datum::Number(number), Class::Binary)
            } else {
                arithmetic(number)
            });
        }
        match (cursor.peek(0), cursor.peek(1)) {
            (Some(b'&'), _) => self.variable(cursor),
            (Some(b'\''), _) => self.concatenation(self.substring(cursor)?, cursor),
            (Some(b'('), _) => {
                let value = self.parenthesized(cursor)?;
                if cursor.peek(0) != Some(b'\'') {
                    return Ok(value);
                }
                let copies = self.as_number(value, cursor.since(start))?;
                self.concatenation(self.repeated(copies, cursor)?, cursor)
            }
            (Some(sign @ (b'+' | b'-')), _) => {
                cursor.skip(1);
                let value = cursor.nested(|cursor| self.term(cursor))?;
                let number = self.as_number(value, cursor.since(start))?;
                Ok(arithmetic(if sign == b'-' { number.wrapping_neg() } else { number }))
            }
            (Some(letter @ (b'T' | b'L' | b'S' | b'I' | b'K' | b'N')), Some(b'\'')) => {
                cursor.skip(2);
                let class = if letter == b'T' { Class::Character } else { Class::Arithmetic };
                Ok((self.attribute(letter, cursor)?, class))
            }
            (Some(byte), _) if starts_symbol(byte) => {
                let name = cursor.symbol()?;
                let number = if self.is_review { 1 } else { self.lookahead().equated(&name)? };
                let message = format!("in IBM's conditional assembly, `{name}` has no value");
                self.warn(message, &name);
                Ok(arithmetic(number))
            }
            _ => Err(cursor.expected("a variable symbol, a number or a string")),
        }
    }

    fn parenthesized(&self, cursor: &mut Cursor<'_>) -> Checked<Term> {
        cursor.expect(b'(')?;
        let value = cursor.nested(|cursor| self.disjunction(cursor))?;
        cursor.expect(b')').map(|()| value)
    }

    /// `copies` of the string that is next.
    fn repeated(&self, copies: i32, cursor: &mut Cursor<'_>) -> Checked<String> {
        if copies < 0 && !self.is_review {
            self.warn("the duplication factor is negative, so the string is empty", "");
        }
        let (once, mut text) = (self.substring(cursor)?, String::new());
        (0..copies.min(TEXT_LIMIT as i32 + 1)).try_for_each(|_| append(&mut text, &once))?;
        Ok(text)
    }

    /// `text` with the strings that follow it.
    fn concatenation(&self, mut text: String, cursor: &mut Cursor<'_>) -> Checked<Term> {
        loop {
            let more = match (cursor.peek(0), cursor.peek(1)) {
                (Some(b'.'), Some(b'(')) => {
                    cursor.skip(1);
                    let start = *cursor;
                    let copies =
                        self.as_number(self.parenthesized(cursor)?, cursor.since(start))?;
                    self.repeated(copies, cursor)?
                }
                (Some(b'.'), Some(b'\'')) | (Some(b'\''), _) => {
                    cursor.eat(b'.');
                    self.substring(cursor)?
                }
                _ => return Ok((Datum::Text(text), Class::Character)),
            };
            append(&mut text, &more)?;
        }
    }

    /// A string in apostrophes, or the part of it that a first character and a length select.
    fn substring(&self, cursor: &mut Cursor<'_>) -> Checked<String> {
        let (start, mut text) = (*cursor, String::new());
        cursor.expect(b'\'')?;
        loop {
            text.push_str(cursor.take_while(|byte| byte != b'&' && byte != b'\''));
            match (cursor.peek(0), cursor.peek(1)) {
                (Some(b'&'), _) => self.ampersand(cursor, &mut text)?,
                (Some(b'\''), Some(b'\'')) => {
                    cursor.skip(2);
                    text.push('\'');
                }
                _ => break cursor.expect(b'\'')?,
            }
        }
        match self.subscripts(cursor)?[..] {
            [] => Ok(text),
            [_, _] if self.is_review => Ok(text),
            [first @ (1..), length @ (0..)] => {
                if first as usize > text.chars().count() {
                    let message = "the substring begins past the end of its string, so it is empty";
                    self.warn(message, cursor.since(start));
                } else if length == 0 {
                    self.warn("the substring has a length of 0", cursor.since(start));
                }
                Ok(text.chars().skip(first as usize - 1).take(length as usize).collect())
            }
            _ => Err(AsmError::new(
                "a substring takes a first character, from 1, and a length of 0 or more",
                cursor.since(start),
            )),
        }
    }

    /// An arithmetic term as a number.
    fn as_number(&self, (value, class): Term, written: &str) -> Checked<i32> {
        let number = self.value_of(value, written)?;
        match class {
            Class::Character => self.warn("a string is used as a number", written),
            Class::Logical => self.warn("a logical expression is used as a number", written),
            Class::Arithmetic | Class::Binary => {}
        }
        Ok(number)
    }

    fn as_truth(&self, (value, class): Term, written: &str) -> Checked<bool> {
        let number = self.value_of(value, written)?;
        if !matches!(class, Class::Logical | Class::Binary) {
            self.warn("this is no relation or SETB symbol, so it is true unless it is 0", written);
        }
        Ok(number != 0)
    }

    /// Text counts as a number when it is a self-defining term.
    fn value_of(&self, value: Datum, written: &str) -> Checked<i32> {
        match value {
            Datum::Number(number) => Ok(number),
            Datum::Text(_) if self.is_review => Ok(1),
            Datum::Text(text) if text.is_empty() => {
                self.warn("an empty value is used as a number, and counts as 0", written);
                Ok(0)
            }
            Datum::Text(text) => {
                scan::self_defining(&text, self.options.code_page).ok_or_else(|| {
                    let message =
                        format!("`{text}` is used as a number, but is not a self-defining term");
                    AsmError::new(message, written.trim())
                })
            }
        }
    }

    /// The shorter string is the less. Strings of one length compare in EBCDIC.
    fn collate(&self, left: &str, right: &str) -> Ordering {
        let codes = |text| {
            str::chars(text).map(|character| (self.options.code_page.encode(character), character))
        };
        left.chars().count().cmp(&right.chars().count()).then_with(|| codes(left).cmp(codes(right)))
    }
}

fn append(text: &mut String, more: &str) -> Checked<()> {
    if !more.is_empty() && text.len() + more.len() > TEXT_LIMIT {
        return Err(AsmError::new(
            format!("the text passes the limit of {TEXT_LIMIT} characters"),
            "",
        ));
    }
    text.push_str(more);
    Ok(())
}

/// A number is substituted without its sign.
pub(super) fn as_text(value: Datum) -> String {
    match value {
        Datum::Number(number) => number.unsigned_abs().to_string(),
        Datum::Text(text) => text,
    }
}

fn skip_blanks(cursor: &mut Cursor<'_>) {
    cursor.take_while(|byte| byte == b' ');
}

/// Steps over blanks, and then over the operator `word` if it is next.
fn keyword(cursor: &mut Cursor<'_>, word: &str) -> bool {
    skip_blanks(cursor);
    let mut ahead = *cursor;
    let found = ahead.take_while(is_symbol_byte).eq_ignore_ascii_case(word);
    if found {
        skip_blanks(&mut ahead);
        *cursor = ahead;
    }
    found
}
