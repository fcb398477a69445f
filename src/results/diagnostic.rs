//! A user's mistake, with the file, the place and the cause.

use std::{fmt, ops::Range, path::Path};

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use serde::{Deserialize, Serialize};

/// What may fail through a mistake in what the user has supplied.
pub type Result<T, E = Diagnostic> = std::result::Result<T, E>;

/// An error or warning about something that the user supplied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Diagnostic(Box<Details>);

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
struct Details {
    is_warning: bool,
    message: String,
    file: Option<String>,
    excerpt: Option<Excerpt>,
    help: Vec<String>,
    /// Others that were found at the same time.
    others: Vec<Diagnostic>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Excerpt {
    line: usize,
    text: String,
    span: Range<usize>,
}

impl Diagnostic {
    /// A mistake that stops the work.
    pub fn error(message: impl Into<String>) -> Self {
        Self(Box::new(Details { message: message.into(), ..Details::default() }))
    }

    /// Something that the user should know, although the work goes on.
    pub fn warning(message: impl Into<String>) -> Self {
        let mut warning = Self::error(message);
        warning.0.is_warning = true;
        warning
    }

    /// The error for a `name` that is not among the `valid` ones, with the nearest of those.
    pub fn unknown(noun: &str, name: &str, valid: &[&str]) -> Self {
        match nearest(name, valid.iter().copied()) {
            Some(near) => {
                Self::error(format!("unknown {noun} `{name}`; the nearest valid one is `{near}`"))
                    .help(format!("valid here: {}", valid.join(", ")))
            }
            None => Self::error(format!("unknown {noun} `{name}`; there are none to set here")),
        }
    }

    /// Several as one: the first error, followed by the rest.
    pub(crate) fn together(mut all: Vec<Self>) -> Self {
        let mut first =
            all.remove(all.iter().position(|diagnostic| !diagnostic.is_warning()).unwrap_or(0));
        first.0.others = all;
        first
    }

    /// Names the file.
    #[must_use]
    pub fn in_file(mut self, file: impl AsRef<Path>) -> Self {
        self.0.file = Some(file.as_ref().display().to_string());
        self
    }

    /// Shows line `line` (from 1), whose text is `text`, and marks the bytes `span` of it.
    #[must_use]
    pub fn on_line(mut self, line: usize, text: &str, span: Range<usize>) -> Self {
        let start = text.floor_char_boundary(span.start);
        let span = start..text.ceil_char_boundary(span.end).max(start);
        self.0.excerpt = Some(Excerpt { line, text: text.to_owned(), span });
        if text.contains('\x1B') {
            self.0.help.push("this line has a terminal's escape codes, as for colour".to_owned());
        }
        self
    }

    /// Shows the line of `source` in which the bytes `span` begin.
    #[must_use]
    pub(crate) fn at(self, source: &str, span: Range<usize>) -> Self {
        let before = &source[..source.floor_char_boundary(span.start)];
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let text = source[start..].lines().next().unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        self.on_line(line, text, before.len() - start..span.end.saturating_sub(start))
    }

    /// Adds a line that says what to do about it.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.help.push(help.into());
        self
    }

    /// Another cause at the same place.
    #[must_use]
    pub(crate) fn with_message(mut self, message: &str) -> Self {
        message.clone_into(&mut self.0.message);
        self
    }

    pub(crate) fn names_file(&self) -> bool {
        self.0.file.is_some()
    }

    /// Makes the file part of the message, so that another place can be shown.
    #[must_use]
    pub(crate) fn without_file(mut self) -> Self {
        if self.0.excerpt.is_none()
            && let Some(file) = self.0.file.take()
        {
            self.0.message = format!("{file}: {}", self.0.message);
        }
        self
    }

    /// The cause, without the place.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// Whether the work can go on.
    pub fn is_warning(&self) -> bool {
        self.0.is_warning
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { is_warning, message, file, excerpt, help, others } = &*self.0;
        let level = if *is_warning { Level::WARNING } else { Level::ERROR };
        let group = match (file, excerpt) {
            (_, Some(excerpt)) => level.primary_title(message).element(
                Snippet::source(&excerpt.text)
                    .line_start(excerpt.line)
                    .path(file.as_deref())
                    .annotation(AnnotationKind::Primary.span(excerpt.span.clone())),
            ),
            (Some(file), None) => {
                Group::with_title(level.primary_title(format!("{file}: {message}")))
            }
            (None, None) => Group::with_title(level.primary_title(message)),
        };
        let group = group.elements(help.iter().map(|help| Level::HELP.message(help)));
        f.write_str(&Renderer::plain().render(&[group]))?;
        others.iter().try_for_each(|other| write!(f, "\n\n{other}"))
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate most like `word`.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let likeness = |candidate: &str| strsim::jaro_winkler(&word, &candidate.to_lowercase());
    candidates.into_iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
