//! Absolute and relocatable expressions.

use std::ops::RangeInclusive;

use super::error::{AsmError, Checked};
use super::scan::{self, Cursor, starts_symbol};
use crate::arch::ebcdic::CodePage;

/// An index into the assembly's sections, among which external symbols count.
pub(super) type SectionId = usize;

/// The value of an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Value {
    pub(super) number: i32,
    /// How many times each section's origin is in `number`. Paired terms have cancelled.
    pub(super) origins: Vec<(SectionId, i32)>,
    /// The length attribute, which is that of the leftmost term.
    pub(super) length: u32,
}

impl Value {
    pub(super) fn absolute(number: i32) -> Self {
        Self { number, origins: Vec::new(), length: 1 }
    }

    pub(super) fn relocatable(section: SectionId, number: u32, length: u32) -> Self {
        Self { number: number as i32, origins: vec![(section, 1)], length }
    }

    pub(super) fn is_absolute(&self) -> bool {
        self.origins.is_empty()
    }

    /// The section that it lies in, if it is simply relocatable.
    pub(super) fn section(&self) -> Option<SectionId> {
        if let [(section, 1)] = self.origins[..] { Some(section) } else { None }
    }

    fn add(&mut self, other: &Self, sign: i32) {
        self.number = self.number.wrapping_add(other.number.wrapping_mul(sign));
        for &(section, count) in &other.origins {
            match self.origins.iter_mut().find(|origin| origin.0 == section) {
                Some(origin) => origin.1 = origin.1.saturating_add(count.saturating_mul(sign)),
                None => self.origins.push((section, count.saturating_mul(sign))),
            }
        }
        self.origins.retain(|origin| origin.1 != 0);
    }
}

/// What gives an expression's terms their values.
pub(super) trait TermScope {
    fn symbol(&self, name: &str) -> Checked<Value>;

    /// The value of `*`.
    fn location(&self) -> Checked<Value>;

    fn code_page(&self) -> CodePage;

    /// Takes note of something doubtful in the statement.
    fn warn(&self, fault: AsmError);

    /// Reads the literal that is next, and gives its address.
    fn literal(&self, cursor: &mut Cursor<'_>) -> Checked<Value> {
        Err(AsmError::new("a literal cannot stand here", cursor.rest()))
    }
}

/// The value of the whole of `text`.
pub(super) fn evaluate(text: &str, scope: &dyn TermScope) -> Checked<Value> {
    Cursor::whole(text, |cursor| expression(cursor, scope))
}

/// The value of the whole of `text`, which is `what` and so must be absolute and in `range`.
pub(super) fn bounded(
    text: &str,
    scope: &dyn TermScope,
    what: &str,
    range: RangeInclusive<i32>,
) -> Checked<i32> {
    within(&evaluate(text, scope)?, text, what, range)
}

/// The number in `value`, which is `what` and so must be absolute and in `range`.
pub(super) fn within(
    value: &Value,
    text: &str,
    what: &str,
    range: RangeInclusive<i32>,
) -> Checked<i32> {
    let (number, least, most) = (value.number, range.start(), range.end());
    if !value.is_absolute() {
        Err(AsmError::new(format!("{what} must be absolute, but `{text}` is relocatable"), text))
    } else if !range.contains(&number) {
        Err(AsmError::new(format!("{what} must be {least} to {most}, but is {number}"), text))
    } else {
        Ok(number)
    }
}

/// The length and the type that may follow the first operand of EQU.
pub(super) fn equated_attributes(
    cursor: &mut Cursor<'_>,
    scope: &dyn TermScope,
) -> Checked<(Option<u32>, Option<u8>)> {
    let mut operand = |what, most, may_be_omitted| {
        if !cursor.eat(b',') || may_be_omitted && cursor.peek(0) == Some(b',') {
            return Ok(None);
        }
        let start = *cursor;
        within(&expression(cursor, scope)?, cursor.since(start), what, 0..=most).map(Some)
    };
    let length = operand("the length", 65535, true)?.map(|length| length as u32);
    Ok((length, operand("the type", 255, false)?.map(|kind| kind as u8)))
}

pub(super) fn expression(cursor: &mut Cursor<'_>, scope: &dyn TermScope) -> Checked<Value> {
    let start = *cursor;
    let mut sum = product(cursor, scope)?;
    while let Some(operator @ (b'+' | b'-')) = cursor.peek(0) {
        cursor.skip(1);
        let (term, sign) = (product(cursor, scope)?, if operator == b'+' { 1 } else { -1 });
        let exact = i64::from(sum.number) + i64::from(sign) * i64::from(term.number);
        check_overflow(exact, cursor.since(start), scope);
        sum.add(&term, sign);
    }
    Ok(sum)
}

fn check_overflow(exact: i64, text: &str, scope: &dyn TermScope) {
    if i32::try_from(exact).is_err() {
        scope.warn(AsmError::warning("the result overflows 32 bits", text));
    }
}

fn product(cursor: &mut Cursor<'_>, scope: &dyn TermScope) -> Checked<Value> {
    let start = *cursor;
    let mut product = term(cursor, scope)?;
    while let Some(operator @ (b'*' | b'/')) = cursor.peek(0) {
        cursor.skip(1);
        let factor = term(cursor, scope)?;
        if !product.is_absolute() || !factor.is_absolute() {
            let message = "a relocatable term cannot be multiplied or divided";
            return Err(AsmError::new(message, cursor.since(start))
                .help("subtract the name of its section from it first"));
        }
        product.number = match operator {
            b'*' => {
                let exact = i64::from(product.number) * i64::from(factor.number);
                check_overflow(exact, cursor.since(start), scope);
                exact as i32
            }
            // The language defines division by zero.
            _ => product.number.checked_div(factor.number).unwrap_or(0),
        };
    }
    Ok(product)
}

pub(super) fn term(cursor: &mut Cursor<'_>, scope: &dyn TermScope) -> Checked<Value> {
    let start = *cursor;
    if let Some(number) = cursor.self_defining(scope.code_page())? {
        if let Some(fault) = scan::oversize(cursor.since(start), number) {
            scope.warn(fault);
        }
        return Ok(Value::absolute(number));
    }
    match (cursor.peek(0), cursor.peek(1)) {
        (Some(b'('), _) => {
            cursor.skip(1);
            let value = cursor.nested(|cursor| expression(cursor, scope))?;
            cursor.expect(b')').map(|()| value)
        }
        (Some(sign @ (b'+' | b'-')), _) => {
            cursor.skip(1);
            let operand = cursor.nested(|cursor| term(cursor, scope))?;
            let mut value = Value { length: operand.length, ..Value::absolute(0) };
            value.add(&operand, if sign == b'+' { 1 } else { -1 });
            Ok(value)
        }
        (Some(b'*'), _) => {
            cursor.skip(1);
            scope.location()
        }
        (Some(b'='), _) => cursor.nested(|cursor| scope.literal(cursor)),
        (Some(b'L'), Some(b'\'')) => {
            cursor.skip(2);
            let is_name = |byte| starts_symbol(byte) || byte == b'*';
            if !cursor.peek(0).is_some_and(is_name) || cursor.peek(1) == Some(b'\'') {
                scope.warn(AsmError::warning("L' should have a symbol or `*`", cursor.rest()));
            }
            Ok(Value::absolute(cursor.nested(|cursor| term(cursor, scope))?.length as i32))
        }
        (Some(byte), _) if starts_symbol(byte) => scope.symbol(&cursor.symbol()?),
        _ => Err(cursor.expected("a symbol, a number or `*`")),
    }
}
