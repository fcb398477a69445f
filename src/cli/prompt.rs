//! Reading commands: with editing, history and completion at a terminal, and plainly from a pipe.

use std::io::{BufRead, IsTerminal, stdin};

use rustyline::{
    CompletionType, Config, Context, Editor, ExternalPrinter, Helper, completion::Completer,
    error::ReadlineError, highlight::Highlighter, hint::Hinter, history::MemHistory,
    validate::Validator,
};

pub(super) enum Typed {
    Line(String),
    CtrlC,
    End,
}

pub(super) struct Prompt(Option<Editor<Completions, MemHistory>>);

type Candidates = dyn Fn(&str) -> Vec<String> + Send;

struct Completions(Box<Candidates>);

impl Prompt {
    /// `complete` is given the line up to the cursor, and returns what its last word could be.
    /// Those that do not begin as the word does are left out for it.
    pub(super) fn new(complete: impl Fn(&str) -> Vec<String> + Send + 'static) -> Self {
        let config = Config::builder()
            .auto_add_history(true)
            .bracketed_paste(false)
            .completion_type(CompletionType::List)
            .build();
        let editor = stdin().is_terminal().then(|| Editor::with_history(config, MemHistory::new()));
        let mut editor = editor.and_then(Result::ok);
        if let Some(editor) = &mut editor {
            editor.set_helper(Some(Completions(Box::new(complete))));
        }
        Self(editor)
    }

    pub(super) fn read(&mut self, text: &str) -> Typed {
        let Some(editor) = &mut self.0 else {
            let line = stdin().lock().split(b'\n').next().and_then(Result::ok);
            return line.map_or(Typed::End, |line| {
                Typed::Line(String::from_utf8_lossy(&line).trim_matches(['\r', '\u{FEFF}']).into())
            });
        };
        match editor.readline(text) {
            Ok(line) => Typed::Line(line),
            Err(ReadlineError::Interrupted) => Typed::CtrlC,
            Err(_) => Typed::End,
        }
    }

    /// The next line, or None at the end of the input. Ctrl-C begins the line again.
    pub(super) fn line(&mut self, text: &str) -> Option<String> {
        loop {
            match self.read(text) {
                Typed::Line(line) => return Some(line),
                Typed::CtrlC => {}
                Typed::End => return None,
            }
        }
    }

    /// A way for another thread to write above the line being typed, if the output is a terminal.
    pub(super) fn printer(&mut self) -> Option<Box<dyn ExternalPrinter>> {
        Some(Box::new(self.0.as_mut()?.create_external_printer().ok()?))
    }
}

impl Completer for Completions {
    type Candidate = String;

    fn complete(
        &self,
        line: &str,
        cursor: usize,
        _: &Context<'_>,
    ) -> rustyline::Result<(usize, Vec<String>)> {
        let start = line[..cursor].rfind(' ').map_or(0, |blank| blank + 1);
        let word = line[start..cursor].to_lowercase();
        let mut candidates = self.0(&line[..cursor]);
        candidates.retain(|candidate| candidate.to_lowercase().starts_with(&word));
        Ok((start, candidates))
    }
}

impl Hinter for Completions {
    type Hint = String;
}

impl Highlighter for Completions {}
impl Validator for Completions {}
impl Helper for Completions {}
