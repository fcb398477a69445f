//! Workers as threads, each with a crossbeam channel for its mailbox.

use std::thread::{Builder, Scope};

use crossbeam::channel::{Sender, unbounded};

use super::future::{Future, Promise, promise};
use super::protocol::{Request, WorkerReply};
use super::{Work, Workers, worker::Worker};
use crate::experiment::Registry;
use crate::results::{Diagnostic, Result};

/// As much as a main thread has, so that a case that `run` can repeat also fits in a worker.
const STACK_BYTES: usize = 8 << 20;

type Envelope<W> = (Request<<W as Work>::Plan>, Promise<WorkerReply<<W as Work>::Result>>);

/// The workers' mailboxes. A worker ends when its mailbox is dropped.
pub(super) struct Threads<W: Work>(Vec<Sender<Envelope<W>>>);

impl<W: Work> Threads<W> {
    pub(super) fn spawn<'scope>(
        scope: &'scope Scope<'scope, '_>,
        count: usize,
        registry: &'scope Registry,
    ) -> Result<Self>
    where
        W::Plan: 'scope,
        W::Result: 'scope,
    {
        let spawn = |number| {
            let (mailbox, letters) = unbounded::<Envelope<W>>();
            let thread = Builder::new().name(format!("worker {number}")).stack_size(STACK_BYTES);
            let serve = move || {
                let mut worker = Worker::<W>::new(registry);
                for (request, promise) in letters {
                    promise.keep(worker.answer(request));
                }
            };
            thread.spawn_scoped(scope, serve).map(|_| mailbox).map_err(|cause| {
                Diagnostic::error(format!("worker {number} of {count} cannot start: {cause}"))
            })
        };
        (1..=count).map(spawn).collect::<Result<_, _>>().map(Self)
    }
}

impl<W: Work> Workers<W> for Threads<W> {
    fn size(&self) -> usize {
        self.0.len()
    }

    fn ask(&mut self, worker: usize, request: Request<W::Plan>) -> Future<WorkerReply<W::Result>> {
        let (promise, future) = promise();
        // A letter that cannot be delivered is dropped, which breaks its promise.
        self.0[worker].send((request, promise)).ok();
        future
    }
}
