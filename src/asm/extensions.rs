//! The liberties of a typed source that IBM's assemblers do not allow, for a strict assembly.

use super::scan::{self, Nesting};
use super::statement::{Form, Statement};
use super::{error::AsmError, operation::Operation};

/// Assembler XF's limits on a symbol and on a statement.
const SYMBOL_LENGTH: usize = 8;
const CARDS: u32 = 3;

/// Its limits on the terms and on the levels of parentheses in an expression.
const ORDINARY_SIZE: (usize, usize) = (20, 6);
const CONDITIONAL_SIZE: (usize, usize) = (25, 11);

/// The first liberty that `statement` takes with its cards or its spelling.
///
/// `has_expressions` is false for a macro call, whose operands may be any text.
pub(super) fn first(statement: &Statement, card: &str, has_expressions: bool) -> Option<AsmError> {
    let Statement { name, operation, operands, remarks, form, place, .. } = statement;
    let is_ordinary = Operation::named(operation).is_some();
    let what = match form {
        Form::Overlong => "a line that passes the end column",
        _ if statement.is_comment() && remarks.is_empty() => "a blank line",
        _ if statement.is_comment() && remarks.starts_with(' ') => "an indented comment",
        _ if statement.is_comment() || operation == "REPRO" => return None,
        _ if !card.contains(operation.as_str()) => "lower case in an operation",
        _ if operation == "DIAG" => "a mnemonic for DIAGNOSE",
        Form::Alternate if is_ordinary => "a blank before the continuation of these operands",
        _ if is_ordinary && place.cards > CARDS => "more than two continuation lines",
        _ => {
            let operands = if has_expressions { operands } else { "" };
            let limits = if is_ordinary { ORDINARY_SIZE } else { CONDITIONAL_SIZE };
            let size =
                || scan::split(operands).into_iter().find_map(|operand| size(operand, limits));
            return spelling(name).or_else(|| spelling(operands)).or_else(size);
        }
    };
    Some(AsmError::extension(what, ""))
}

/// `field` with blanks for its strings.
fn outside_strings(field: &str) -> String {
    let mut nesting = Nesting::default();
    let shown = |(at, character)| {
        nesting.step(field.as_bytes(), at);
        if nesting.in_string { ' ' } else { character }
    };
    field.char_indices().map(shown).collect()
}

pub(super) fn spelling(field: &str) -> Option<AsmError> {
    let text = outside_strings(field);
    let mut end = 0;
    text.split(|character: char| !character.is_ascii() || !scan::is_symbol_byte(character as u8))
        .find_map(|word| {
            let start = end + text[end..].find(word)?;
            end = start + word.len();
            // The mark of a variable symbol or a sequence symbol counts as a character.
            let is_marked = text[..start].ends_with('&') || &text[..start] == ".";
            let what = match word {
                _ if !word.bytes().next().is_some_and(scan::starts_symbol) => return None,
                _ if word.contains(char::is_lowercase) => "lower case outside a string",
                _ if word.contains('_') => "`_` in a symbol",
                // A constant's type and modifiers run together.
                _ if text[end..].starts_with(' ') => return None,
                _ if word.len() + usize::from(is_marked) > SYMBOL_LENGTH => {
                    "a symbol of more than 8 characters"
                }
                _ => return None,
            };
            Some(AsmError::extension(what, word))
        })
}

fn size(operand: &str, (most_terms, levels): (usize, usize)) -> Option<AsmError> {
    let (text, mut nesting) = (outside_strings(operand), Nesting::default());
    let is_deep = (0..operand.len()).any(|at| {
        nesting.step(operand.as_bytes(), at);
        nesting.depth > levels
    });
    let terms =
        |text: &str| text.split(['+', '-', '*', '/']).filter(|term| !term.is_empty()).count();
    let is_long = text.split(',').any(|expression| terms(expression) > most_terms);
    let what =
        format!("an expression of more than {most_terms} terms or {levels} levels of parentheses");
    (is_deep || is_long).then(|| AsmError::extension(&what, operand))
}
