//! Carrying a run to its end while a person watches: console, progress line and Ctrl-C.

use std::cell::RefCell;

use super::screen::{self, Progress};
pub(super) use super::signals::is_interrupted;
use super::{
    autosave::Autosave, host_actions, live::LiveConsole, results::Results, save::SnapshotSaver,
    throttle::Throttle,
};
use crate::experiment::operator::{Action, Button};
use crate::experiment::{Experiment, Milestone, Run, Until};
use crate::results::{Cell, Diagnostic, Entry, Record, Result, Sink};
use crate::{arch::Time, machine::Engine, monitor::Host};

/// How much process time passes between two looks at the terminal.
const SLICE: Time = Time::from_secs(1);

#[derive(Default)]
pub(super) struct Driver<'a> {
    pub(super) engine: Engine,
    /// Show the guest's console and the programs' notes as they come.
    pub(super) echoes: bool,
    pub(super) snapshots: SnapshotSaver,
    pub(super) autosave: Autosave,
    pub(super) throttle: Option<Throttle>,
    /// Without it, the operator's host actions are passed over and there is no live console.
    pub(super) experiment: Option<&'a mut Experiment>,
    pub(super) console: Option<LiveConsole<'a>>,
    /// The first host action that failed. It does not stop the run.
    pub(super) failure: Option<Diagnostic>,
}

/// Keeps the programs' notes until the terminal is next written, and hands every record on.
struct NoteQueue<'a, 'b>(&'a RefCell<String>, Option<&'a mut Results<'b>>);

impl Sink for NoteQueue<'_, '_> {
    fn record(&mut self, record: Record) {
        if let Entry::Note(note) = &record.entry {
            *self.0.borrow_mut() +=
                &format!("[{} at {}: {note}]\n", record.program, record.process);
        }
        if let Some(results) = &mut self.1 {
            results.record(record);
        }
    }
}

impl Driver<'_> {
    /// A driver that shows only a progress line.
    pub(super) fn quiet(engine: Engine) -> Self {
        Self { engine, ..Self::default() }
    }

    pub(super) fn finish(
        &mut self,
        run: &mut Run,
        results: Option<&mut Results<'_>>,
    ) -> Result<()> {
        let notes = RefCell::default();
        let mut sink = NoteQueue(&notes, results);
        let mut host = Host::new(self.engine, &mut sink)?;
        let (mut progress, mut shown) = (Progress::new(), 0);
        let _span = tracing::info_span!("run", engine = ?self.engine).entered();
        self.autosave.save(run).iter().for_each(screen::complain);
        loop {
            if is_interrupted() {
                self.stop(run);
            }
            let has_ended = self.advance(run, &mut host, &notes);
            let (mut text, notes) = (run.console_since(shown), notes.take());
            // Half a line would be written over by the progress line or the prompt, so it waits.
            if !has_ended && !run.awaits_person() {
                text.truncate(text.rfind('\n').map_or(0, |end| end + 1));
            }
            shown += text.len();
            self.show(run, &(notes + &text), &mut progress);
            if has_ended {
                self.snapshots.save(run);
                tracing::info!(instructions = run.instructions(), "the run has ended");
                return Ok(());
            }
        }
    }

    fn stop(&mut self, run: &mut Run) {
        self.snapshots.save(run);
        match self.console.as_mut().zip(self.experiment.as_mut()) {
            Some((console, experiment)) => console.stop(experiment, &mut self.autosave, run),
            None => _ = run.input(Action::Press(Button::Stop)),
        }
    }

    /// Runs for a slice, and returns whether the run has ended.
    fn advance(&mut self, run: &mut Run, host: &mut Host<'_>, notes: &RefCell<String>) -> bool {
        let slice = if self.throttle.is_some() { Throttle::SLICE } else { SLICE };
        let end = Until::ProcessTime(run.process_time() + slice);
        let points = self.snapshots.point().into_iter().chain([end]);
        let has_ended = run.advance_to_first(host, points, &mut |moment| match moment {
            Milestone::BeforeEnd(run) => self.snapshots.keep(run),
            Milestone::HostAction(run, task) => {
                match self.experiment.as_ref().map(|experiment| {
                    host_actions::run(task, experiment, &mut self.autosave.saver, run)
                }) {
                    Some(Ok(text)) => *notes.borrow_mut() += &text,
                    Some(Err(error)) => _ = self.failure.get_or_insert(error),
                    None => {}
                }
            }
        });
        self.snapshots.save_if_due(run);
        if let Some(throttle) = &mut self.throttle {
            throttle.keep(run);
        }
        has_ended
    }

    /// Shows `text`, and then listens to the person at the console or tells how far the run is.
    fn show(&mut self, run: &mut Run, text: &str, progress: &mut Progress) {
        if let Some((console, experiment)) = self.console.as_mut().zip(self.experiment.as_mut()) {
            if !text.is_empty() {
                console.say(text);
            }
            return console.attend(experiment, &mut self.autosave, run);
        }
        if self.echoes && !text.is_empty() {
            progress.say(text);
        }
        if !run.has_ended() {
            self.autosave.save_if_due(run).iter().for_each(|warning| progress.complain(warning));
        }
        progress.update(|| {
            let (time, count) = (run.process_time(), Cell::Count(run.instructions()));
            // A guest that cannot get past such an instruction may never end.
            let is_stuck = run.psw().address.get() < 4;
            let later = run.later_instructions().next().filter(|_| is_stuck);
            let later = later.map_or_else(String::new, |sentence| sentence + " ");
            format!("{later}{time} of process time, {count} instructions, PSW {}", run.psw())
        });
    }
}
