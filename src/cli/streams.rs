//! Streaming records into trace files while a run goes on.
//!
//! Each file has a thread, so the machine only gathers records. The queue to it is short, so
//! memory does not grow when the disk is the slower.

use std::thread::{self, JoinHandle};
use std::{collections::VecDeque, path::Path, sync::Arc};

use crossbeam::channel::{self, Sender};

use super::folder::Folder;
use crate::experiment::Run;
use crate::media::file::{self, Replacement};
use crate::report::trace::{TraceFormat, TraceWriter};
use crate::results::{Diagnostic, Record, Result};

/// How many records are handed over at once, and how many such batches may wait.
const BATCH: usize = 1024;
const QUEUE: usize = 4;

#[derive(Default)]
pub(super) struct Streams {
    batch: Vec<Record>,
    /// The batches that have been handed over, oldest first. Each is used again once it is written.
    sent: VecDeque<Arc<Vec<Record>>>,
    files: Vec<Stream>,
}

struct Stream {
    batches: Sender<Arc<Vec<Record>>>,
    thread: JoinHandle<Result<()>>,
}

/// The trace files that the programs of `run` name.
pub(super) fn names(run: &Run) -> Vec<String> {
    let mut names: Vec<_> =
        run.system.programs().iter().flat_map(|program| program.traces()).collect();
    names.sort();
    names
}

impl Streams {
    pub(super) fn open(folder: &Folder, run: &Run) -> Result<Self> {
        let names = names(run);
        if let Some([name, _]) = names.array_windows().find(|[a, b]| a == b) {
            return Err(Diagnostic::error(format!("two traces would both be written to `{name}`"))
                .help("give one of them another `file`"));
        }
        let files = names.into_iter().map(|name| {
            let is_plain = Path::new(&name).file_name().is_some_and(|last| *last == *name);
            let format = TraceFormat::of_name(&name).filter(|_| is_plain).ok_or_else(|| {
                Diagnostic::error(format!("a program asks for a trace file named `{name}`"))
                    .help("the name has no folder, and ends in .jsonl, .csv or .perfetto.json")
            })?;
            let named = run.system.programs().iter().map(|program| program.traces());
            let sources = named.map(|names| names.is_empty() || names.contains(&name)).collect();
            Stream::open(&folder.claim(&name)?, format, sources)
        });
        Ok(Self { files: files.collect::<Result<_, _>>()?, ..Self::default() })
    }

    #[inline(always)]
    pub(super) fn push(&mut self, record: Record) {
        if !self.files.is_empty() {
            self.batch.push(record);
            if self.batch.len() == BATCH {
                self.hand_over();
            }
        }
    }

    #[cold]
    fn hand_over(&mut self) {
        let written = self.sent.pop_front_if(|batch| Arc::strong_count(batch) == 1);
        let mut next = written.and_then(Arc::into_inner).unwrap_or_default();
        next.clear();
        next.reserve(BATCH);
        let batch = Arc::new(std::mem::replace(&mut self.batch, next));
        for file in &self.files {
            // A thread that has given up tells why when it is joined.
            let _ = file.batches.send(batch.clone());
        }
        self.sent.push_back(batch);
    }

    /// Lets the files be completed while `meanwhile` is done. One that fails does not stop the rest.
    pub(super) fn close(mut self, meanwhile: impl FnOnce() -> Result<()>) -> Result<()> {
        self.hand_over();
        let threads: Vec<_> = self.files.into_iter().map(|file| file.thread).collect();
        let joined =
            threads.into_iter().map(|thread| thread.join().expect("writing a trace never panics"));
        joined.fold(meanwhile(), Result::and)
    }
}

impl Stream {
    /// `sources` says of each program whether its records belong in this file.
    fn open(path: &Path, format: TraceFormat, sources: Vec<bool>) -> Result<Self> {
        let path = path.to_owned();
        let file = Replacement::begin(&path).map_err(|error| file::unwritable(&path, &error))?;
        let (batches, queue) = channel::bounded::<Arc<Vec<Record>>>(QUEUE);
        let thread = thread::spawn(move || {
            let mut writer = TraceWriter::new(format, file);
            let written = queue.iter().try_for_each(|batch| {
                writer
                    .write(batch.iter().filter(|record| sources.get(record.source) != Some(&false)))
            });
            let done = written.and_then(|()| writer.finish()?.commit());
            done.map_err(|error| file::unwritable(&path, &error))
        });
        Ok(Self { batches, thread })
    }
}
