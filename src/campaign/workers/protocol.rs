//! The messages between coordinator and workers, and the coordinator's transition function.
//!
//! A worker has at most one request in hand, and the coordinator remembers which. An answer counts
//! only if it is to that request, so one that comes late or twice changes nothing.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::results::Diagnostic;

/// A panic may come of what earlier cases left in a worker, so a case has a second attempt.
pub(super) const ATTEMPTS: u8 = 2;

/// One attempt at one case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Ticket {
    pub(super) case: usize,
    pub(super) attempt: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) enum Request<P> {
    Prepare(P),
    Judge(Ticket),
}

impl Request<()> {
    /// The protocol does not look into the plan, so it is put in on the way out.
    pub(super) fn with_plan<P: Clone>(self, plan: &P) -> Request<P> {
        match self {
            Self::Prepare(()) => Request::Prepare(plan.clone()),
            Self::Judge(ticket) => Request::Judge(ticket),
        }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(super) enum WorkerReply<R> {
    Ready,
    Judged(Ticket, R),
    Panicked(Ticket, String),
    /// The worker cannot work at all.
    Unfit(Diagnostic),
}

/// A case that has no result, because every attempt at it panicked.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the worker panicked: {message}")]
pub(crate) struct WorkerFailure {
    pub(crate) message: String,
}

/// What the coordinator is told. Workers are numbered from 0.
pub(super) enum WorkerEvent<R> {
    Start,
    Answer(usize, WorkerReply<R>),
    Stop,
}

/// What the coordinator wants done.
pub(super) enum CoordinatorAction<R> {
    Ask(usize, Request<()>),
    Report(usize, Result<R, WorkerFailure>),
    Fail(Diagnostic),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Coordinator {
    waiting: VecDeque<Ticket>,
    /// The request that each worker has yet to answer.
    in_hand: Vec<Option<Request<()>>>,
    is_stopping: bool,
}

impl Coordinator {
    pub(super) fn new(workers: usize, cases: Vec<usize>) -> Self {
        Self {
            waiting: cases.into_iter().map(|case| Ticket { case, attempt: 1 }).collect(),
            in_hand: vec![None; workers],
            is_stopping: false,
        }
    }

    /// Whether no answer is awaited and nothing more will be asked.
    pub(super) fn is_finished(&self) -> bool {
        self.in_hand.iter().all(Option::is_none) && (self.is_stopping || self.waiting.is_empty())
    }

    /// The transition function.
    pub(super) fn step<R>(&mut self, event: WorkerEvent<R>) -> Vec<CoordinatorAction<R>> {
        match event {
            WorkerEvent::Start if self.is_stopping => Vec::new(),
            WorkerEvent::Start => (0..self.in_hand.len().min(self.waiting.len()))
                .map(|worker| self.ask(worker, Request::Prepare(())))
                .collect(),
            WorkerEvent::Answer(worker, answer) => self.hear(worker, answer),
            WorkerEvent::Stop => {
                self.is_stopping = true;
                Vec::new()
            }
        }
    }

    fn hear<R>(&mut self, worker: usize, answer: WorkerReply<R>) -> Vec<CoordinatorAction<R>> {
        let is_awaited = |request: &mut Request<()>| match answer {
            WorkerReply::Ready => *request == Request::Prepare(()),
            WorkerReply::Judged(ticket, _) | WorkerReply::Panicked(ticket, _) => {
                *request == Request::Judge(ticket)
            }
            WorkerReply::Unfit(_) => true,
        };
        if self.in_hand[worker].take_if(is_awaited).is_none() {
            return Vec::new();
        }
        let news = match answer {
            WorkerReply::Ready => None,
            WorkerReply::Judged(ticket, result) => {
                Some(CoordinatorAction::Report(ticket.case, Ok(result)))
            }
            WorkerReply::Panicked(Ticket { case, attempt }, _) if attempt < ATTEMPTS => {
                self.waiting.push_front(Ticket { case, attempt: attempt + 1 });
                None
            }
            WorkerReply::Panicked(ticket, message) => {
                Some(CoordinatorAction::Report(ticket.case, Err(WorkerFailure { message })))
            }
            WorkerReply::Unfit(error) => {
                self.is_stopping = true;
                Some(CoordinatorAction::Fail(error))
            }
        };
        // The next case goes out first, so that the worker is not idle while a result is stored.
        let next = if self.is_stopping { None } else { self.waiting.pop_front() };
        next.map(|ticket| self.ask(worker, Request::Judge(ticket)))
            .into_iter()
            .chain(news)
            .collect()
    }

    fn ask<R>(&mut self, worker: usize, request: Request<()>) -> CoordinatorAction<R> {
        self.in_hand[worker] = Some(request);
        CoordinatorAction::Ask(worker, request)
    }
}
