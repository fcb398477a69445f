//! Writing to the terminal. Whatever passes through here stays plain text.
//!
//! An error in writing is no reason to lose a run's results, so it is told only at the end.

use std::io::{ErrorKind, Write, stderr, stdout};
use std::{sync::OnceLock, time::Duration};

use indicatif::{ProgressBar, ProgressStyle};

use crate::experiment::Outcome;
use crate::report::terminal::{self, harmless};
use crate::results::{Diagnostic, Result, Table};

/// Why standard output could not be written, the first time.
static OUTPUT_ERROR: OnceLock<String> = OnceLock::new();

/// Writes to standard output, adding no newline.
pub(super) fn say(text: &str) {
    let mut out = stdout().lock();
    note_output(out.write_all(harmless(text).as_bytes()).and_then(|()| out.flush()));
}

pub(super) fn note_output(written: std::io::Result<()>) {
    // A reader that has closed its pipe, as `head` does, has all that it wants.
    if let Some(error) = written.err().filter(|error| error.kind() != ErrorKind::BrokenPipe) {
        OUTPUT_ERROR.get_or_init(|| error.to_string());
    }
}

/// A command's `status`, unless its output was lost. After a hang-up there is nobody to read it.
pub(super) fn check_output(status: u8) -> Result<u8> {
    match OUTPUT_ERROR.get().filter(|_| status != Outcome::Interrupted.exit_status()) {
        Some(error) => {
            Err(Diagnostic::error(format!("standard output cannot be written: {error}")))
        }
        None => Ok(status),
    }
}

/// Writes a line to standard error.
pub(super) fn remark(line: &str) {
    let _ = writeln!(stderr(), "{}", harmless(line));
}

pub(super) fn complain(diagnostic: &Diagnostic) {
    remark(&diagnostic.to_string());
}

/// Writes each table after an empty line.
pub(super) fn show<'a>(tables: impl IntoIterator<Item = &'a Table>) {
    tables.into_iter().for_each(|table| say(&format!("\n{}", terminal::table(table))));
}

/// A line on standard error that says how far a run has come.
pub(super) struct Progress {
    bar: ProgressBar,
    next_update: Duration,
}

impl Progress {
    /// Most runs are over before it first appears.
    const INTERVAL: Duration = Duration::from_millis(250);
    /// Where it cannot be redrawn in place, as in a log, a new line is written this seldom.
    const LOG_INTERVAL: Duration = Duration::from_secs(5);

    pub(super) fn new() -> Self {
        let bar = ProgressBar::new_spinner().with_style(
            ProgressStyle::with_template("{spinner} {elapsed} {wide_msg}")
                .expect("the template is valid"),
        );
        let next_update = if bar.is_hidden() { Self::LOG_INTERVAL } else { Self::INTERVAL };
        Self { bar, next_update }
    }

    pub(super) fn update(&mut self, message: impl FnOnce() -> String) {
        let elapsed = self.bar.elapsed();
        if elapsed < self.next_update {
            return;
        }
        if self.bar.is_hidden() {
            remark(&message());
            self.next_update = elapsed + Self::LOG_INTERVAL;
        } else {
            self.bar.set_message(message());
            self.next_update = elapsed + Self::INTERVAL;
        }
    }

    /// Writes to standard output without mixing with the progress line.
    pub(super) fn say(&self, text: &str) {
        if self.bar.message().is_empty() { say(text) } else { self.bar.suspend(|| say(text)) }
    }

    pub(super) fn complain(&self, diagnostic: &Diagnostic) {
        self.bar.suspend(|| complain(diagnostic));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
