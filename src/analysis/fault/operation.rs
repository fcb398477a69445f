//! An operation: a command, with the record that it is for. A retry is the same one again.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use crate::{Command, DeviceEvent};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct IoOperation {
    pub(super) command: Command,
    /// None on a device that has no place in its medium.
    record: Option<u64>,
    /// A hash of what is written, searched for or sought.
    argument: u64,
}

impl IoOperation {
    /// That of a command at its start.
    pub(super) fn of(event: &DeviceEvent<'_>) -> Self {
        let command = event.ccw.command;
        let has_argument = command.is_write() || (command.is_control() && event.is_on_a_disk());
        Self {
            command,
            record: event.record_number(),
            argument: if has_argument { xxh3_64(event.area) } else { 0 },
        }
    }

    /// Whether the medium must pass the record of `other` to come to this one's.
    pub(super) fn is_beyond(&self, other: &Self) -> bool {
        if self.command.is_read_backward() {
            self.record < other.record
        } else {
            self.record > other.record
        }
    }
}
