//! Workers as MPI ranks. Rank 0 is the coordinator, and rank n is worker n - 1.
//!
//! MPI's blocking receive spins, which would take a core from a rank that has work. So every rank
//! probes for a message, and sleeps if there is none.

use std::{thread, time::Duration};

use mpi::traits::{Communicator, Destination, MatchedReceiveVec, Source};
use mpi::{Rank, Tag, environment::Universe, topology::SimpleCommunicator};
use serde::Serialize;

use super::future::{Future, Promise, promise};
use super::protocol::{Request, WorkerReply};
use super::{Transport, Work, Workers, worker::Worker};
use crate::experiment::Registry;
use crate::results::{Diagnostic, Result};

const COORDINATOR: Rank = 0;

/// A request or an answer.
const LETTER: Tag = 0;
/// No more requests will come. It is what dropping its mailbox is to a thread.
const DISMISSAL: Tag = 1;

/// The sleep between two probes. A worker begins with the shortest, since its next case is usually
/// on its way.
const SHORTEST_NAP: Duration = Duration::from_micros(50);
const COORDINATORS_NAP: Duration = Duration::from_micros(250);
const LONGEST_NAP: Duration = Duration::from_millis(10);

/// See [`super::take_part`].
pub(super) fn take_part<W: Work, T>(
    registry: &Registry,
    lead: impl FnOnce(Transport) -> Result<T>,
) -> Result<Option<T>> {
    let universe = mpi::initialize()
        .ok_or_else(|| Diagnostic::error("a process can take part in only one MPI campaign"))?;
    let membership = Membership(universe);
    let world = membership.0.world();
    if world.size() == 1 {
        return Err(Diagnostic::error("the MPI launcher and the MPI library do not match")
            .help("use the `mpirun` of the MPI with which vigil360 was built"));
    }
    if world.rank() == COORDINATOR {
        return lead(Transport::Ranks(world.size() as usize - 1)).map(Some);
    }
    serve::<W>(&world, registry);
    Ok(None)
}

/// Sees to it that no rank is left waiting for this one, however it ends.
struct Membership(Universe);

impl Drop for Membership {
    fn drop(&mut self) {
        let world = self.0.world();
        if thread::panicking() {
            world.abort(101);
        }
        if world.rank() == COORDINATOR {
            for rank in 1..world.size() {
                world.process_at_rank(rank).send_with_tag::<[u8]>(&[], DISMISSAL);
            }
        }
    }
}

fn serve<W: Work>(world: &SimpleCommunicator, registry: &Registry) {
    let (coordinator, mut worker) =
        (world.process_at_rank(COORDINATOR), Worker::<W>::new(registry));
    let mut nap = SHORTEST_NAP;
    loop {
        let Some(message) = coordinator.immediate_matched_probe() else {
            thread::sleep(nap);
            nap = LONGEST_NAP.min(nap + nap / 8);
            continue;
        };
        let (letter, status) = message.matched_receive_vec::<u8>();
        if status.tag() == DISMISSAL {
            return;
        }
        let answer =
            postcard::from_bytes(&letter).map_or_else(garbled, |request| worker.answer(request));
        let letter = seal(&answer).or_else(|error| seal(&WorkerReply::<W::Result>::Unfit(error)));
        coordinator.send_with_tag(&letter.expect("a diagnostic can be sent")[..], LETTER);
        nap = SHORTEST_NAP;
    }
}

fn seal(message: &impl Serialize) -> Result<Vec<u8>> {
    let unsent = |cause| Diagnostic::error(format!("a message cannot be sent over MPI: {cause}"));
    let letter = postcard::to_stdvec(message).map_err(|cause| unsent(cause.to_string()))?;
    i32::try_from(letter.len()).map_err(|_| unsent("it has 2 GiB or more".to_owned()))?;
    Ok(letter)
}

fn garbled<R>(cause: postcard::Error) -> WorkerReply<R> {
    WorkerReply::Unfit(
        Diagnostic::error(format!("a message from another rank cannot be read: {cause}"))
            .help("every rank must run the same build of vigil360"),
    )
}

/// The coordinator's proxies for the other ranks: the promise that each has yet to keep.
pub(super) struct Ranks<W: Work> {
    world: SimpleCommunicator,
    promises: Vec<Option<Promise<WorkerReply<W::Result>>>>,
}

impl<W: Work> Ranks<W> {
    pub(super) fn new(workers: usize) -> Self {
        Self { world: SimpleCommunicator::world(), promises: (0..workers).map(|_| None).collect() }
    }
}

impl<W: Work> Workers<W> for Ranks<W> {
    fn size(&self) -> usize {
        self.promises.len()
    }

    fn ask(&mut self, worker: usize, request: Request<W::Plan>) -> Future<WorkerReply<W::Result>> {
        let (promise, future) = promise();
        match seal(&request) {
            Ok(letter) => {
                self.world.process_at_rank(worker as Rank + 1).send_with_tag(&letter[..], LETTER);
                self.promises[worker] = Some(promise);
            }
            Err(error) => promise.keep(WorkerReply::Unfit(error)),
        }
        future
    }

    fn attend(&mut self) -> Duration {
        while let Some(message) = self.world.any_process().immediate_matched_probe() {
            let (letter, status) = message.matched_receive_vec::<u8>();
            if let Some(promise) = self.promises[status.source_rank() as usize - 1].take() {
                promise.keep(postcard::from_bytes(&letter).unwrap_or_else(garbled));
            }
        }
        COORDINATORS_NAP
    }
}
