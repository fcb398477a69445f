//! Mistakes in a source: as the passes find them, and as the user reads them.

use std::{collections::HashSet, ops::Range};

use super::statement::{CardRange, ExpandedLine, Statement};
use super::{library::SourceLibrary, options::setting, scan::is_symbol_byte};
use crate::results::Diagnostic;

/// The most errors, and the most warnings, that one assembly reports.
pub(super) const REPORT_LIMIT: usize = 100;

/// What is wrong with a statement. The pass that meets it knows which statement that is.
#[derive(Clone, Debug)]
pub(super) struct AsmError {
    pub(super) message: String,
    /// The offending text. Without any, the whole statement is marked.
    pub(super) text: String,
    pub(super) help: Option<String>,
    pub(super) kind: AsmErrorKind,
    /// What is wrong in a file that the statement names.
    pub(super) cause: Option<Diagnostic>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum AsmErrorKind {
    Error,
    /// An error whose text is a symbol that has no value.
    Undefined,
    Warning,
    /// Sound here, but not for IBM's assemblers. It is a warning only in a strict assembly.
    Extension,
}

pub(super) type Checked<T> = Result<T, AsmError>;

impl AsmError {
    pub(super) fn new(message: impl Into<String>, text: &str) -> Self {
        let (message, text) = (message.into(), text.to_owned());
        Self { message, text, help: None, kind: AsmErrorKind::Error, cause: None }
    }

    pub(super) fn warning(message: impl Into<String>, text: &str) -> Self {
        Self { kind: AsmErrorKind::Warning, ..Self::new(message, text) }
    }

    /// The use of `what`, which IBM's assemblers lack.
    pub(super) fn extension(what: &str, text: &str) -> Self {
        let message = format!("IBM's assemblers do not take {what}");
        Self { kind: AsmErrorKind::Extension, ..Self::new(message, text) }
    }

    pub(super) fn unreadable(member: &str, cause: Diagnostic) -> Self {
        let message = format!("the member `{member}` cannot be read: {}", cause.message());
        Self { cause: Some(cause), ..Self::new(message, member) }
    }

    /// The same mistake, in a place where it does not change the program.
    pub(super) fn harmless(self) -> Self {
        if self.is_error() { Self { kind: AsmErrorKind::Warning, ..self } } else { self }
    }

    pub(super) fn is_error(&self) -> bool {
        matches!(self.kind, AsmErrorKind::Error | AsmErrorKind::Undefined)
    }

    pub(super) fn undefined(name: &str) -> Self {
        let message = format!("the symbol `{name}` is not defined");
        Self { kind: AsmErrorKind::Undefined, ..Self::new(message, name) }
    }

    pub(super) fn help(self, help: impl Into<String>) -> Self {
        Self { help: Some(help.into()), ..self }
    }

    /// Shows the fault in the source. One in a generated statement is shown at the macro call.
    pub(super) fn diagnostic(&self, line: &ExpandedLine, library: &SourceLibrary) -> Diagnostic {
        let diagnostic = match self.kind {
            AsmErrorKind::Warning => Diagnostic::warning(&self.message),
            _ => Diagnostic::error(&self.message),
        };
        let place = line.call.unwrap_or(line.statement.place);
        if let Some(cause) = &self.cause {
            let file = library.name(place.file);
            return cause.clone().help(format!("it is read for {file}:{}", place.line));
        }
        let (number, card, span) = self.locate(place, library);
        let mut diagnostic =
            diagnostic.in_file(library.name(place.file)).on_line(number, card, span);
        if line.call.is_some() {
            let statement = &line.statement;
            diagnostic = diagnostic.help(format!(
                "in `{}`, from the macro definition at {}:{}",
                [&statement.name, &statement.operation, &statement.operands]
                    .map(String::as_str)
                    .join(" ")
                    .trim(),
                library.name(statement.place.file),
                statement.place.line
            ));
        }
        let Statement { operands, remarks, .. } = &*line.statement;
        if self.kind != AsmErrorKind::Warning && operands.ends_with(',') && !remarks.is_empty() {
            diagnostic = diagnostic.help("a blank ends the operands, even after a comma");
        }
        let cards = library.cards(line.statement.place);
        if self.is_error() && cards.iter().any(|card| find_word(card, "&SYSPARM").is_some()) {
            diagnostic = diagnostic.help(format!("for &SYSPARM, {}", setting("sysparm", "TEXT")));
        }
        self.help.iter().fold(diagnostic, Diagnostic::help)
    }

    fn locate<'a>(
        &self,
        place: CardRange,
        library: &'a SourceLibrary,
    ) -> (usize, &'a str, Range<usize>) {
        let cards = library.cards(place);
        let found = cards
            .iter()
            .zip(place.line as usize..)
            .find_map(|(card, number)| Some((number, card.as_str(), find_word(card, &self.text)?)));
        found.unwrap_or_else(|| {
            let card = cards.first().map_or("", String::as_str);
            (place.line as usize, card, card.len() - card.trim_start().len()..card.len())
        })
    }
}

/// Where `text` first stands in `card`, in either case, and not as part of a longer symbol.
fn find_word(card: &str, text: &str) -> Option<Range<usize>> {
    let (card, text) = (card.as_bytes(), text.as_bytes());
    let joins = |edge: Option<&u8>, neighbour: Option<&u8>| {
        [edge, neighbour].iter().all(|byte| byte.is_some_and(|&byte| is_symbol_byte(byte)))
    };
    let places = card.windows(text.len().max(1)).enumerate();
    places
        .filter(|(_, window)| window.eq_ignore_ascii_case(text))
        .map(|(at, _)| at..at + text.len())
        .find(|span| {
            !joins(text.first(), card[..span.start].last())
                && !joins(text.last(), card.get(span.end))
        })
}

/// The faults of an assembly, each with the index of its line.
#[derive(Debug)]
pub(super) struct ErrorLog {
    pub(super) entries: Vec<(usize, AsmError)>,
    errors: usize,
    warnings: usize,
    is_strict: bool,
}

impl ErrorLog {
    pub(super) fn new(is_strict: bool) -> Self {
        Self { entries: Vec::new(), errors: 0, warnings: 0, is_strict }
    }

    /// Whether adding `fault` would change what is reported.
    pub(super) fn wants(&self, fault: &AsmError) -> bool {
        let is_shown = self.is_strict || fault.kind != AsmErrorKind::Extension;
        fault.is_error() || is_shown && self.warnings <= REPORT_LIMIT
    }

    pub(super) fn add(&mut self, line: usize, mut fault: AsmError) {
        let is_same =
            |(at, known): &(usize, AsmError)| *at == line && known.message == fault.message;
        if !self.wants(&fault) || !fault.is_error() && self.entries.iter().any(is_same) {
            return;
        }
        let count = if fault.is_error() {
            &mut self.errors
        } else {
            fault.kind = AsmErrorKind::Warning;
            &mut self.warnings
        };
        *count += 1;
        if *count <= REPORT_LIMIT {
            self.entries.push((line, fault));
        }
    }

    pub(super) fn has_errors(&self) -> bool {
        self.errors > 0
    }

    /// Whether no further error would be reported.
    pub(super) fn is_full(&self) -> bool {
        self.errors > REPORT_LIMIT
    }

    /// Every fault, in the order of the source.
    pub(super) fn diagnostics(
        &mut self,
        lines: &[ExpandedLine],
        library: &SourceLibrary,
    ) -> Vec<Diagnostic> {
        // What is a warning in a macro's definition is an error when a call reaches it.
        let key =
            |(at, fault): &(usize, AsmError)| (lines[*at].statement.place, fault.message.clone());
        let errors: HashSet<_> =
            self.entries.iter().filter(|entry| entry.1.is_error()).map(key).collect();
        self.entries.retain(|entry| entry.1.is_error() || !errors.contains(&key(entry)));
        self.entries.sort_by_key(|(line, _)| *line);
        let shown = self.entries.iter().map(|(at, fault)| fault.diagnostic(&lines[*at], library));
        let mut shown: Vec<_> = shown.collect();
        shown.dedup();
        if self.warnings > REPORT_LIMIT {
            shown.push(Diagnostic::warning(format!("only {REPORT_LIMIT} warnings are shown")));
        }
        if self.is_full() {
            shown.push(Diagnostic::error(format!("only {REPORT_LIMIT} errors are shown")));
        }
        shown
    }
}
