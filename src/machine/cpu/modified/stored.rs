//! The modifications in a snapshot.

use super::{MONITOR_STORAGE, Modification, TimingUnit};
use crate::snapshot::record;

record! {
    Modification { storage: Vec<u8>, is_in_monitor_mode: bool, unit: TimingUnit, reflected: u8 }
    check |state| state.storage.len() == MONITOR_STORAGE;
}

record! {
    TimingUnit {
        zero: u64,
        counted: u32,
        started: Option<u64>,
        requested: u64,
        alarms: [Option<u32>; 2],
    }
}
