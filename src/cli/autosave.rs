//! When the devices' own files are brought up to date, and what is said of them at the end.

use std::time::{Duration, Instant};

use super::screen;
use crate::experiment::{Experiment, MediaSaver, Run, SaveReport};
use crate::results::{Diagnostic, Result};

/// The default saves nothing.
#[derive(Default)]
pub(super) struct Autosave {
    pub(super) saver: MediaSaver,
    /// When the last save ended, and how long it took.
    last: Option<(Instant, Duration)>,
}

impl Autosave {
    const INTERVAL: Duration = Duration::from_millis(250);

    /// A guest that keeps its channels busy gets this many times as long as the last save took.
    const SHARE: u32 = 9;

    pub(super) fn open(experiment: &Experiment) -> Result<Self> {
        Ok(Self { saver: MediaSaver::open(experiment)?, last: None })
    }

    /// Saves, and returns what the user should be told.
    pub(super) fn save(&mut self, run: &Run) -> Vec<Diagnostic> {
        let began = Instant::now();
        self.saver.save(run);
        self.last = Some((Instant::now(), began.elapsed()));
        self.saver.take_warnings()
    }

    /// The same, if enough time has passed.
    pub(super) fn save_if_due(&mut self, run: &Run) -> Vec<Diagnostic> {
        let is_busy = run.system.machine.quiet_since().is_none();
        let pause =
            |took| if is_busy { Self::INTERVAL.max(took * Self::SHARE) } else { Self::INTERVAL };
        match self.last {
            Some((ended, took)) if ended.elapsed() < pause(took) => Vec::new(),
            _ => self.save(run),
        }
    }
}

/// Shows what was saved and what was not. Scratch media are left out if `is_brief`.
pub(super) fn show(account: &SaveReport, is_brief: bool) {
    account.warnings.iter().for_each(screen::complain);
    let scratch = account.scratch.iter().filter(|_| !is_brief);
    account
        .sentences
        .iter()
        .chain(scratch)
        .for_each(|sentence| screen::say(&format!("  {sentence}\n")));
}
