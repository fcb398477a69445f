//! The lexical rules that ordinary and conditional assembly share.

use super::error::{AsmError, Checked};
use crate::arch::ebcdic::CodePage;

/// The longest symbol. IBM's limit was 8.
const SYMBOL_LIMIT: usize = 63;

/// The deepest nesting within an expression. IBM's limit was 5.
const NESTING_LIMIT: usize = 64;

pub(super) fn starts_symbol(byte: u8) -> bool {
    byte.is_ascii_alphabetic() || matches!(byte, b'$' | b'#' | b'@' | b'_')
}

pub(super) fn is_symbol_byte(byte: u8) -> bool {
    starts_symbol(byte) || byte.is_ascii_digit()
}

pub(super) fn is_symbol(text: &str) -> bool {
    text.len() <= SYMBOL_LIMIT
        && text.bytes().next().is_some_and(starts_symbol)
        && text.bytes().all(is_symbol_byte)
}

/// `text` in upper case, if it is a symbol.
pub(super) fn symbol(text: &str) -> Checked<String> {
    if is_symbol(text) {
        return Ok(text.to_ascii_uppercase());
    }
    let fault = AsmError::new(format!("`{text}` is not a valid symbol"), text);
    if text.starts_with(';') {
        return Err(fault.help("a comment begins with `*`"));
    }
    Err(fault.help(format!(
        "a symbol has up to {SYMBOL_LIMIT} letters, digits, $, #, @ and _, and does not begin with a digit"
    )))
}

/// Whether the apostrophe at `at` belongs to an attribute, as in `L'NAME`, and so opens no string.
fn is_attribute_quote(text: &[u8], at: usize) -> bool {
    let [before @ .., letter] = &text[..at] else { return false };
    b"LTSIKN".contains(&letter.to_ascii_uppercase())
        && !before.last().is_some_and(|&byte| is_symbol_byte(byte) || byte == b'&')
        && text.get(at + 1).is_some_and(|&byte| starts_symbol(byte) || b"&*=".contains(&byte))
}

/// Follows strings and parentheses through an operand field, a byte at a time.
#[derive(Default)]
pub(super) struct Nesting {
    pub(super) in_string: bool,
    pub(super) depth: usize,
    /// The depth of subscripts inside a string, where `'&A(N'&A)'` has an attribute.
    subscripts: usize,
}

impl Nesting {
    pub(super) fn step(&mut self, text: &[u8], at: usize) {
        match (text[at], self.in_string) {
            (b'\'', false) => self.in_string = !is_attribute_quote(text, at),
            (b'\'', true) if self.subscripts > 0 && is_attribute_quote(text, at) => {}
            (b'\'', true) => (self.in_string, self.subscripts) = (false, 0),
            (b'(', false) => self.depth += 1,
            (b')', false) => self.depth = self.depth.saturating_sub(1),
            (b'(', true) if self.subscripts > 0 || ends_in_variable(&text[..at]) => {
                self.subscripts += 1;
            }
            (b')', true) => self.subscripts = self.subscripts.saturating_sub(1),
            _ => {}
        }
    }

    pub(super) fn is_outside(&self) -> bool {
        !self.in_string && self.depth == 0
    }
}

fn ends_in_variable(text: &[u8]) -> bool {
    let name = text.iter().rev().take_while(|&&byte| is_symbol_byte(byte)).count();
    let before = &text[..text.len() - name];
    name > 0 && before.ends_with(b"&") && !before.ends_with(b"&&")
}

/// The operands in a field, apart at the commas outside strings and parentheses.
pub(super) fn split(field: &str) -> Vec<&str> {
    let (mut operands, mut start, mut nesting) = (Vec::new(), 0, Nesting::default());
    for (at, byte) in field.bytes().enumerate() {
        nesting.step(field.as_bytes(), at);
        if byte == b',' && nesting.is_outside() {
            operands.push(&field[start..at]);
            start = at + 1;
        }
    }
    if !field.is_empty() {
        operands.push(&field[start..]);
    }
    operands
}

/// The characters that a string stands for: a pair of apostrophes or ampersands is one.
pub(super) fn unpair(string: &str) -> String {
    string.replace("''", "'").replace("&&", "&")
}

/// The EBCDIC bytes that a string stands for.
pub(super) fn ebcdic(string: &str, code_page: CodePage) -> Checked<Vec<u8>> {
    let encode = |character: char| {
        code_page.encode(character).ok_or_else(|| {
            AsmError::new(format!("`{character}` has no EBCDIC code"), &character.to_string())
        })
    };
    unpair(string).chars().map(encode).collect()
}

/// The value of `text`, if the whole of it is a self-defining term.
pub(super) fn self_defining(text: &str, code_page: CodePage) -> Option<i32> {
    Cursor::whole(text, |cursor| cursor.self_defining(code_page)).ok().flatten()
}

/// The warning for a self-defining term of this `value` that is too large or too long.
pub(super) fn oversize(term: &str, value: i32) -> Option<AsmError> {
    let message = match (term.as_bytes()[0].to_ascii_uppercase(), term.len()) {
        (b'0'..=b'9', _) if value < 0 => {
            format!("`{term}` is above {}, so it is negative", i32::MAX)
        }
        (b'0'..=b'9', 11..) | (b'X', 12..) | (b'B', 36..) => {
            format!("`{term}` has more digits than 32 bits need")
        }
        _ => return None,
    };
    Some(AsmError::warning(message, term))
}

fn misplaced(message: String, rest: &str) -> AsmError {
    let fault = AsmError::new(message, rest);
    match rest.starts_with(['"', '‘', '’', '“', '”']) {
        true => fault.help("text stands between plain apostrophes, as in C'TEXT'"),
        false => fault,
    }
}

/// A place in an operand field.
#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(text: &'a str) -> Self {
        Self { text, at: 0, depth: 0 }
    }

    /// Reads all of `text` with `read`.
    pub(super) fn whole<T>(
        text: &'a str,
        read: impl FnOnce(&mut Self) -> Checked<T>,
    ) -> Checked<T> {
        let mut cursor = Self::new(text);
        let value = read(&mut cursor)?;
        match cursor.rest() {
            "" => Ok(value),
            rest => Err(misplaced(format!("unexpected `{rest}`"), rest)),
        }
    }

    pub(super) fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// What has been read since `start`.
    pub(super) fn since(&self, start: Self) -> &'a str {
        &self.text[start.at..self.at]
    }

    /// The byte `ahead` places on, in upper case.
    pub(super) fn peek(&self, ahead: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + ahead).map(u8::to_ascii_uppercase)
    }

    pub(super) fn skip(&mut self, bytes: usize) {
        self.at += bytes;
    }

    /// Steps over `byte` if it is next.
    pub(super) fn eat(&mut self, byte: u8) -> bool {
        let found = self.peek(0) == Some(byte);
        self.at += usize::from(found);
        found
    }

    pub(super) fn expect(&mut self, byte: u8) -> Checked<()> {
        if self.eat(byte) { Ok(()) } else { Err(self.expected(&format!("`{}`", byte as char))) }
    }

    pub(super) fn expected(&self, what: &str) -> AsmError {
        match (self.rest(), self.text) {
            (_, "") => AsmError::new(format!("expected {what}, but the operand is missing"), ""),
            ("", text) => AsmError::new(format!("expected {what} after `{text}`"), text),
            (rest, _) => misplaced(format!("expected {what}, but found `{rest}`"), rest),
        }
    }

    pub(super) fn take_while(&mut self, accept: impl Fn(u8) -> bool) -> &'a str {
        let start = *self;
        self.at += self.rest().bytes().take_while(|&byte| accept(byte)).count();
        self.since(start)
    }

    /// The symbol that is next, in upper case.
    pub(super) fn symbol(&mut self) -> Checked<String> {
        if !self.peek(0).is_some_and(starts_symbol) {
            return Err(self.expected("a symbol"));
        }
        symbol(self.take_while(is_symbol_byte))
    }

    /// What stands between the apostrophes that are next, with its pairs still paired.
    pub(super) fn string(&mut self) -> Checked<&'a str> {
        let opening = self.rest();
        self.expect(b'\'')?;
        let start = *self;
        loop {
            self.take_while(|byte| byte != b'\'');
            let string = self.since(start);
            if !self.eat(b'\'') {
                return Err(AsmError::new("the closing apostrophe is missing", opening));
            }
            if !self.eat(b'\'') {
                return Ok(string);
            }
        }
    }

    /// What stands between the parentheses that are next.
    pub(super) fn parenthesized(&mut self) -> Checked<&'a str> {
        let (text, mut nesting) = (self.rest(), Nesting::default());
        self.expect(b'(')?;
        for at in 0..text.len() {
            nesting.step(text.as_bytes(), at);
            if nesting.is_outside() {
                self.skip(at);
                return Ok(&text[1..at]);
            }
        }
        Err(AsmError::new("the closing parenthesis is missing", text))
    }

    /// Reads something one level further in.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        if self.depth == NESTING_LIMIT {
            let message = format!("the expression nests deeper than the limit of {NESTING_LIMIT}");
            return Err(AsmError::new(message, ""));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    /// The self-defining term that is next, if one is.
    pub(super) fn self_defining(&mut self, code_page: CodePage) -> Checked<Option<i32>> {
        let start = *self;
        let value = match (self.peek(0), self.peek(1)) {
            (Some(b'0'..=b'9'), _) => self.take_while(|byte| byte.is_ascii_digit()).parse().ok(),
            (Some(letter @ (b'X' | b'B' | b'C')), Some(b'\'')) => {
                self.skip(1);
                let string = self.string()?;
                if letter == b'C' {
                    let bytes = ebcdic(string, code_page)?;
                    let word = bytes.iter().fold(0, |word, &byte| word << 8 | u32::from(byte));
                    (1..=4).contains(&bytes.len()).then_some(word)
                } else {
                    let radix = if letter == b'X' { 16 } else { 2 };
                    u32::from_str_radix(string, radix).ok().filter(|_| !string.starts_with('+'))
                }
            }
            _ => return Ok(None),
        };
        let text = self.since(start);
        let invalid = || {
            AsmError::new(format!("`{text}` is not a self-defining term of up to 32 bits"), text)
        };
        value.map(|value| Some(value as i32)).ok_or_else(invalid)
    }
}
