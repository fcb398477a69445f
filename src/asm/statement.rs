//! Statements, and how cards make them: columns, continuation and fields.

use std::sync::Arc;

use super::error::{AsmError, Checked};
use super::operation::Operation;
use super::scan::{self, Nesting};
use crate::arch::ebcdic::CodePage;

const CARD_COLUMNS: usize = 80;

/// The cards that a statement stands on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct CardRange {
    pub(super) file: u32,
    /// From 1.
    pub(super) line: u32,
    pub(super) cards: u32,
}

/// A statement, apart in its fields. A comment has only remarks.
#[derive(Clone, Debug, Default)]
pub(super) struct Statement {
    pub(super) name: String,
    /// In upper case.
    pub(super) operation: String,
    pub(super) operands: String,
    pub(super) remarks: String,
    pub(super) place: CardRange,
    /// What was wrong with its cards. It counts only if conditional assembly reaches them.
    pub(super) fault: Option<Box<AsmError>>,
    pub(super) form: Form,
}

/// How a statement is laid out on its cards.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Form {
    #[default]
    Normal,
    /// Its operands go on in the next card after a comma and a blank.
    Alternate,
    /// It was read past the end column.
    Overlong,
}

impl Statement {
    pub(super) fn is_comment(&self) -> bool {
        self.name.is_empty() && self.operation.is_empty()
    }

    /// The operand field, in which a lone comma only marks the start of the remarks.
    pub(super) fn operand_field(&self) -> &str {
        if self.operands == "," { "" } else { &self.operands }
    }
}

/// A statement as conditional assembly leaves it.
#[derive(Clone, Debug)]
pub(super) struct ExpandedLine {
    pub(super) statement: Arc<Statement>,
    /// The outermost macro call, if a macro generated it.
    pub(super) call: Option<CardRange>,
    pub(super) role: LineRole,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum LineRole {
    /// To be listed and no more.
    Listed,
    /// To be assembled as its cards have it.
    Written,
    /// To be assembled, and made by substitution, so that no card shows it.
    Generated,
}

impl ExpandedLine {
    pub(super) fn is_assembled(&self) -> bool {
        self.role != LineRole::Listed
    }
}

/// The begin, end and continue columns, counted from 1, which ICTL sets.
#[derive(Clone, Copy)]
pub(super) struct Columns {
    begin: usize,
    end: usize,
    resume: Option<usize>,
}

impl Columns {
    pub(super) const STANDARD: Self = Self { begin: 1, end: 71, resume: Some(16) };

    pub(super) fn of_ictl(operands: &str) -> Checked<Self> {
        match *numbers(operands).unwrap_or_default() {
            [begin @ 1..=40] => Ok(Self { begin, end: 71, resume: None }),
            [begin @ 1..=40, end @ 41..=80] => Ok(Self { begin, end, resume: None }),
            [begin @ 1..=40, end @ 41..=79, resume @ 2..=40] if resume > begin => {
                Ok(Self { begin, end, resume: Some(resume) })
            }
            _ => Err(AsmError::new(
                "ICTL takes a begin column (1 to 40), an end column (41 to 80) and a continue column (2 to 40)",
                operands,
            )),
        }
    }

    /// The statement that begins on the first of `cards`.
    pub(super) fn read(self, cards: &[String], place: CardRange) -> Statement {
        let mut text = columns(&cards[0], self.begin, self.end).to_owned();
        let (mut joins, mut fault, mut is_overlong) = (Vec::new(), None, false);
        loop {
            let (card, next) = (&cards[joins.len()], cards.get(joins.len() + 1));
            let beyond = columns(card, self.end + 1, usize::MAX);
            let is_card = columns(card, CARD_COLUMNS + 1, usize::MAX).is_empty();
            if is_card && (beyond.is_empty() || beyond.starts_with(' ')) {
                break;
            }
            if let Some(more) = next.filter(|_| is_card).and_then(|next| self.continuation(next)) {
                if joins.is_empty() && columns(card, CARD_COLUMNS, CARD_COLUMNS).is_empty() {
                    fault = swallowed(&text, more).map(Box::new);
                }
                joins.push(text.len());
                text.push_str(more);
                continue;
            }
            // Nothing continues it, so this is a line that was typed with no regard to columns.
            if self.resume.is_some() {
                let (statement, end) = fields(&text, &joins);
                // A mark that stands apart, alone or before a sequence number, was meant as one.
                let is_mark = text.ends_with("  ") && [1, 9].contains(&beyond.len());
                let is_cut = end == text.len() || statement.operand_field().ends_with(',');
                if is_card && (is_mark || is_cut) {
                    fault = Some(Box::new(self.overrun(beyond)));
                }
                text.push_str(beyond);
                is_overlong = true;
            }
            break;
        }
        let place = CardRange { cards: joins.len() as u32 + 1, ..place };
        let statement = fields(&text, &joins).0;
        let form = match is_overlong {
            true => Form::Overlong,
            false if joins.is_empty() || text.contains(&statement.operands) => Form::Normal,
            false => Form::Alternate,
        };
        Statement { place, fault, form, ..statement }
    }

    /// The text of `card`, if it has the form of a continuation.
    fn continuation(self, card: &str) -> Option<&str> {
        let resume = self.resume?;
        let is_indented = columns(card, self.begin, resume - 1).trim().is_empty();
        (is_indented && !card.is_empty()).then(|| columns(card, resume, self.end))
    }

    fn overrun(self, beyond: &str) -> AsmError {
        let message = format!(
            "column {} is not blank, but no continuation follows, so the whole line is read",
            self.end + 1
        );
        let resume = self.resume.unwrap_or_default();
        AsmError::warning(message, beyond).help(format!("a continuation begins in column {resume}"))
    }
}

/// The warning for typed remarks that run through the last column, and take in an instruction.
fn swallowed(text: &str, more: &str) -> Option<AsmError> {
    let word = more.split_whitespace().next().filter(|_| !text.ends_with(' '))?;
    Operation::named(&word.to_ascii_uppercase())?;
    let (statement, end) = fields(text, &[]);
    let message = "the remarks reach the continuation column, so the next line is remarks too";
    (end < text.len() && !statement.operand_field().ends_with(','))
        .then(|| AsmError::warning(message, ""))
}

/// The check of sequence numbers that ISEQ asks for.
#[derive(Default)]
pub(super) struct SequenceCheck {
    field: Option<(usize, usize)>,
    last: Vec<u8>,
}

impl SequenceCheck {
    pub(super) fn of_iseq(operands: &str) -> Checked<Self> {
        let field = match numbers(operands).as_deref() {
            Some([]) => None,
            Some(&[first @ 1..=CARD_COLUMNS, last]) if (first..=CARD_COLUMNS).contains(&last) => {
                Some((first, last))
            }
            _ => {
                return Err(AsmError::new(
                    "ISEQ takes a first and a last column, or nothing",
                    operands,
                ));
            }
        };
        Ok(Self { field, last: Vec::new() })
    }

    /// Warns if the field lies among the statement's own columns.
    pub(super) fn check_outside(&self, columns: Columns) -> Checked<()> {
        match self.field {
            Some((first, last)) if first <= columns.end && last >= columns.begin => {
                Err(AsmError::warning("the sequence field lies in the statement's columns", ""))
            }
            _ => Ok(()),
        }
    }

    /// Warns of a card whose number is not above the one before. Unnumbered cards pass.
    pub(super) fn check(&mut self, cards: &[String]) -> Checked<()> {
        let Some((first, last)) = self.field else { return Ok(()) };
        let mut outcome = Ok(());
        for text in cards.iter().map(|card| columns(card, first, last)) {
            if text.is_empty() {
                outcome =
                    outcome.and(Err(AsmError::extension("a card with no number after ISEQ", "")));
                continue;
            }
            let number = scan::ebcdic(text, CodePage::default()).unwrap_or_default();
            if number <= self.last {
                outcome = Err(AsmError::warning("the card is out of sequence", text));
            }
            self.last = number;
        }
        outcome
    }
}

fn numbers(operands: &str) -> Option<Vec<usize>> {
    scan::split(operands).iter().map(|number| number.parse().ok()).collect()
}

/// Columns `first` to `last` of `card`, as far as it has them.
fn columns(card: &str, first: usize, last: usize) -> &str {
    let offset = |column: usize| match card.is_ascii() {
        true => column.min(card.len()),
        false => card.char_indices().nth(column).map_or(card.len(), |(at, _)| at),
    };
    &card[offset(first - 1)..offset(last)]
}

/// Takes apart a statement whose continuations begin at `joins`, and says where its operands end.
fn fields(text: &str, joins: &[usize]) -> (Statement, usize) {
    let trimmed = text.trim();
    if trimmed.is_empty() || trimmed.starts_with('*') || trimmed.starts_with(".*") {
        return (Statement { remarks: text.trim_end().to_owned(), ..Statement::default() }, 0);
    }
    let (name, rest) = text.split_once(' ').unwrap_or((text, ""));
    let rest = rest.trim_start();
    let (operation, rest) = rest.split_once(' ').unwrap_or((rest, ""));
    let operation = operation.to_ascii_uppercase();
    let blanks_in_parentheses = matches!(operation.as_str(), "AIF" | "AIFB" | "SETB" | "SETA");
    let start = text.len() - rest.trim_start().len();
    let (operands, end) = operand_field(text, start, joins, blanks_in_parentheses);
    let remarks = text[end..].trim().to_owned();
    (Statement { name: name.to_owned(), operation, operands, remarks, ..Statement::default() }, end)
}

/// The operand field that begins at `start`, and where it ends.
///
/// After a comma and a blank it goes on at the next continuation: the alternate format.
pub(super) fn operand_field(
    text: &str,
    mut start: usize,
    joins: &[usize],
    blanks_in_parentheses: bool,
) -> (String, usize) {
    let (bytes, mut nesting) = (text.as_bytes(), Nesting::default());
    let (mut field, mut at) = (String::new(), start);
    while at < bytes.len() {
        let is_kept = nesting.in_string || blanks_in_parentheses && nesting.depth > 0;
        if bytes[at] != b' ' || is_kept {
            nesting.step(bytes, at);
            at += 1;
            continue;
        }
        let join = joins.get(joins.partition_point(|&join| join < at));
        let Some(&join) = join.filter(|_| text[..at].ends_with(',')) else { break };
        field.push_str(&text[start..at]);
        start = text.len() - text[join..].trim_start().len();
        at = start;
    }
    field.push_str(&text[start..at]);
    (field, at)
}
