//! The resident monitor in a snapshot.

use std::sync::Arc;

use super::{MonitorLayout, Resident, ResidentPhase, RoutineCounts, Visit};
use crate::arch::{Psw, Time, is_moment};
use crate::monitor::{Routine, TimeBase};
use crate::snapshot::{choice, is_count, record};
use crate::{asm::Symbols, machine::Modification};

record! {
    Resident {
        base: TimeBase,
        modification: Modification,
        layout: Arc<MonitorLayout>,
        phase: ResidentPhase,
        visit: Option<Visit>,
        tallies: [RoutineCounts; 8],
    }
    unsaved { source: None }
}

choice! { ResidentPhase { 0 => Loaded, 1 => Starting, 2 => Running } }

record! {
    MonitorLayout {
        symbols: Symbols,
        bytes: [u64; 2],
        census: Option<(usize, usize)>,
        words: Vec<(usize, String, bool)>,
        firings: Vec<usize> [since 2 else Vec::new()],
    }
    check |state| state.bytes.iter().all(is_count);
}

record! {
    Visit {
        routine: Option<Routine>,
        opcode: Option<u8>,
        own: Time where is_moment,
        spent: Time where is_moment,
        instructions: u64 where is_count,
        before: Psw,
    }
}

record! {
    RoutineCounts {
        count: u64 where is_count,
        instructions: u64 where is_count,
        trap_to_return: Time where is_moment,
        added: Time where is_moment,
    }
    check |state| state.count < 1 << 58;
}
