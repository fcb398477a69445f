//! A run in a snapshot, less its programs.

use std::sync::Arc;

use super::{
    Run, ending::Ending, expect::Expectation, goal::Goal, idle::Idleness, lookout::Lookout,
    operator::Operator, run::Terms, schema::LONGEST_RUN,
};
use crate::{
    arch::{Address, DeviceAddress, Time},
    asm::Symbols,
    monitor::System,
    snapshot::{choice, is_place, record},
};

record! {
    Run {
        ending: Option<Ending>,
        goal: Goal,
        idleness: Idleness,
        operator: Operator,
        terms: Arc<Terms>,
        system: System,
    }
    unsaved { is_attended: false, awaited: None }
    check |it| it.terms.expectations.iter().all(|check| check.fits(it.storage().len()));
}

choice! {
    Ending {
        0 => Console,
        1 => WaitCode,
        2 => DisabledWait,
        3 => LoadFailed,
        4 => Idle,
        5 => Limit,
        6 => Interrupted,
        7 => Finished,
        8 => Aborted,
        9 => Quit,
        10 => Printout,
        11 => IdleAsAsked,
    }
}

record! {
    Goal {
        console: Option<Lookout>,
        printers: Vec<(DeviceAddress, Lookout)> [since 2 else Vec::new()],
    }
}
record! { Lookout { text: String, mark: usize where is_place } check |it| !it.text.is_empty(); }

record! {
    Idleness {
        stretch: Time where is_setting,
        patience: Time where is_setting,
        next_look: Time,
        at_rest_since: Option<Time>,
        last_look: (Time, Time),
        lead: Time,
    }
}

record! {
    Terms {
        wait_code: Option<Address>,
        time_limit: Time where is_setting,
        instruction_limit: u64,
        expectations: Vec<Expectation>,
        labels: Symbols,
        ends_when_idle: bool [since 2 else false],
    }
}

/// Whether an experiment file could have given this many seconds.
fn is_setting(time: &Time) -> bool {
    (Time::from_micros(1)..=LONGEST_RUN).contains(time)
}
