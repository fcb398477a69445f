//! Every order of events around the real transition function, explored with stateright.
//!
//! A request in a mailbox may be answered in any way that a worker can. An answer stays on the
//! network for good, so it may arrive at any later time, in any order, and any number of times.

use std::collections::BTreeSet;

use stateright::{Checker, Model, Property};

use super::protocol::{
    ATTEMPTS, Coordinator, CoordinatorAction, Request, Ticket, WorkerEvent, WorkerReply,
};
use crate::results::Diagnostic;

struct Protocol {
    workers: usize,
    cases: usize,
    /// The user may stop the work, and a worker may turn out to be unfit.
    may_end_early: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
enum InFlight {
    Ready,
    Judged(Ticket),
    Panicked(Ticket),
    Unfit,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum ModelAction {
    Answers(usize, InFlight),
    Arrives(usize, InFlight),
    Stop,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct ModelState {
    coordinator: Coordinator,
    mailboxes: Vec<Vec<Request<()>>>,
    network: BTreeSet<(usize, InFlight)>,
    /// For each case, what was reported: the case whose result it was, or none for a failure.
    reports: Vec<Vec<Option<usize>>>,
    has_ended_early: bool,
}

impl ModelState {
    fn tell(&mut self, event: WorkerEvent<usize>) {
        for effect in self.coordinator.step(event) {
            match effect {
                CoordinatorAction::Ask(worker, request) => self.mailboxes[worker].push(request),
                CoordinatorAction::Report(case, result) => self.reports[case].push(result.ok()),
                CoordinatorAction::Fail(_) => self.has_ended_early = true,
            }
        }
    }

    /// The cases that workers have judged, once for each time.
    fn judged(&self) -> impl Iterator<Item = usize> {
        self.network.iter().filter_map(|(_, letter)| match letter {
            InFlight::Judged(ticket) => Some(ticket.case),
            _ => None,
        })
    }

    fn has_panicked(&self, case: usize, attempt: u8) -> bool {
        self.network.iter().any(|(_, it)| *it == InFlight::Panicked(Ticket { case, attempt }))
    }

    fn reports_only_the_truth(&self) -> bool {
        self.reports.iter().enumerate().all(|(case, reports)| match reports[..] {
            [] => true,
            [Some(result)] => result == case,
            [None] => (1..=ATTEMPTS).all(|attempt| self.has_panicked(case, attempt)),
            _ => false,
        })
    }

    fn leaves_nothing_behind(&self) -> bool {
        self.mailboxes.iter().all(Vec::is_empty)
            && self.judged().all(|case| self.reports[case] == [Some(case)])
            && (self.has_ended_early || self.reports.iter().all(|reports| reports.len() == 1))
    }
}

impl Model for Protocol {
    type State = ModelState;
    type Action = ModelAction;

    fn init_states(&self) -> Vec<ModelState> {
        let mut world = ModelState {
            coordinator: Coordinator::new(self.workers, (0..self.cases).collect()),
            mailboxes: vec![Vec::new(); self.workers],
            network: BTreeSet::new(),
            reports: vec![Vec::new(); self.cases],
            has_ended_early: false,
        };
        world.tell(WorkerEvent::Start);
        vec![world]
    }

    fn actions(&self, world: &ModelState, happenings: &mut Vec<ModelAction>) {
        for (worker, mailbox) in world.mailboxes.iter().enumerate() {
            let mut letters = match mailbox.first() {
                None => continue,
                Some(Request::Prepare(())) => vec![InFlight::Ready],
                Some(&Request::Judge(it)) => vec![InFlight::Judged(it), InFlight::Panicked(it)],
            };
            letters.extend(self.may_end_early.then_some(InFlight::Unfit));
            happenings
                .extend(letters.into_iter().map(|letter| ModelAction::Answers(worker, letter)));
        }
        happenings.extend(world.network.iter().map(|&(from, it)| ModelAction::Arrives(from, it)));
        happenings.extend(self.may_end_early.then_some(ModelAction::Stop));
    }

    fn next_state(&self, before: &ModelState, happening: ModelAction) -> Option<ModelState> {
        let mut world = before.clone();
        match happening {
            ModelAction::Answers(worker, letter) => {
                world.mailboxes[worker].remove(0);
                world.network.insert((worker, letter));
            }
            ModelAction::Arrives(worker, letter) => {
                let answer = match letter {
                    InFlight::Ready => WorkerReply::Ready,
                    InFlight::Judged(ticket) => WorkerReply::Judged(ticket, ticket.case),
                    InFlight::Panicked(ticket) => WorkerReply::Panicked(ticket, String::new()),
                    InFlight::Unfit => WorkerReply::Unfit(Diagnostic::error("")),
                };
                world.tell(WorkerEvent::Answer(worker, answer));
            }
            ModelAction::Stop => {
                world.has_ended_early = true;
                world.tell(WorkerEvent::Stop);
            }
        }
        (world != *before).then_some(world)
    }

    fn properties(&self) -> Vec<Property<Self>> {
        vec![
            Property::always("no deadlock", |protocol: &Self, world| {
                let mut happenings = Vec::new();
                protocol.actions(world, &mut happenings);
                happenings.retain(|happening| *happening != ModelAction::Stop);
                world.coordinator.is_finished()
                    || happenings
                        .into_iter()
                        .any(|action| protocol.next_state(world, action).is_some())
            }),
            Property::always("a worker has one request at a time", |_, world: &ModelState| {
                world.mailboxes.iter().all(|mailbox| mailbox.len() <= 1)
            }),
            Property::always("no case is judged twice", |_, world: &ModelState| {
                world.judged().collect::<BTreeSet<_>>().len() == world.judged().count()
            }),
            Property::always("no report is double or false", |_, world: &ModelState| {
                world.reports_only_the_truth()
            }),
            Property::always("the end leaves nothing behind", |_, world: &ModelState| {
                !world.coordinator.is_finished() || world.leaves_nothing_behind()
            }),
            Property::eventually("the work ends", |_, world: &ModelState| {
                world.coordinator.is_finished()
            }),
            Property::sometimes("a case survives a panic", |_, world: &ModelState| {
                world.has_panicked(0, 1) && world.reports[0] == [Some(0)]
            }),
            Property::sometimes("a case fails", |_, world: &ModelState| world.reports[0] == [None]),
        ]
    }
}

fn check(workers: usize, cases: usize, may_end_early: bool) {
    let checker = Protocol { workers, cases, may_end_early }.checker().spawn_bfs().join();
    println!("{workers} workers, {cases} cases: {} states", checker.unique_state_count());
    checker.assert_properties();
}

#[test]
fn every_case_is_judged_exactly_once_despite_panics_and_repeated_answers() {
    for (workers, cases) in [(1, 3), (2, 4), (3, 2), (3, 3)] {
        check(workers, cases, false);
    }
}

#[test]
fn a_stop_or_an_unfit_worker_loses_no_result_and_leaves_no_worker_busy() {
    check(2, 3, true);
}
