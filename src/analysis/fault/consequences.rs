//! What a fault has seen of its own consequences, which a campaign's judge needs to know.

use std::{collections::BTreeSet, ops::Range};

use super::operation::IoOperation;
use crate::{Command, DeviceEvent, Time};

/// How many records are kept, and how many bytes of each.
const RECORDS_KEPT: usize = 12;
const BYTES_KEPT: usize = 1024;

/// How many reads that are yet to be repeated are kept.
const UNREPEATED_LIMIT: usize = 4096;

/// It is no part of a snapshot, since no case is saved while it runs.
#[derive(Clone, Debug, Default)]
pub(crate) struct Consequences {
    /// The first command that had its data spoiled, or was not carried out.
    pub(crate) harmed: Option<Command>,
    /// The reads and searches that were harmed, and have not gone well since.
    unrepeated: BTreeSet<IoOperation>,
    /// The parts of the device's printout or deck that harmed commands have made.
    pub(crate) spoiled_output: Vec<Range<usize>>,
    /// The first records since the failure, the harmed ones both as they were and as they became.
    pub(crate) records: Vec<Vec<u8>>,
    /// When the guest went on: the process time of the first good command like the one that failed.
    pub(crate) reaction_end: Option<Time>,
    /// The device's last command but sense has failed.
    pub(crate) is_failing: bool,
    /// The failing operation in hand, and how long the device's output was before it.
    in_hand: Option<(IoOperation, usize)>,
    first_failed: Option<Command>,
}

impl Consequences {
    /// Whether each read or search that was harmed has been repeated, and gone well.
    pub(crate) fn has_reread(&self) -> bool {
        self.unrepeated.is_empty()
    }

    pub(super) fn begin(
        &mut self,
        operation: IoOperation,
        fails: bool,
        event: &DeviceEvent<'_>,
        now: Time,
    ) {
        let (command, length) = (operation.command, event.output_length());
        self.in_hand = fails.then_some((operation, length.unwrap_or_default()));
        if command != Command::SENSE {
            self.is_failing = fails;
        }
        if fails {
            self.first_failed.get_or_insert(command);
            return;
        }
        self.unrepeated.remove(&operation);
        if self.first_failed.is_some() && self.reaction_end.is_none() {
            self.reaction_end = (self.first_failed == Some(command)).then_some(now);
        }
    }

    /// Takes note of the record that is passing.
    pub(super) fn keep(&mut self, event: &DeviceEvent<'_>) {
        let record = &event.data[..event.data.len().min(BYTES_KEPT)];
        let is_wanted =
            self.first_failed.is_some() && self.records.len() < RECORDS_KEPT && !event.prints();
        if is_wanted && !self.records.iter().any(|kept| kept == record) {
            self.records.push(record.to_vec());
        }
    }

    /// The command in hand has been harmed, and has ended.
    pub(super) fn harm(&mut self, event: &DeviceEvent<'_>) {
        let Some((operation, before)) = self.in_hand.take() else { return };
        let command = operation.command;
        if command != Command::NO_OPERATION {
            self.harmed.get_or_insert(command);
        }
        let is_search = event.is_on_a_disk() && command.is_search();
        if (command.is_read() || is_search) && self.unrepeated.len() < UNREPEATED_LIMIT {
            self.unrepeated.insert(operation);
        }
        let made = before..event.output_length().unwrap_or_default();
        if command.is_write() && !made.is_empty() {
            self.spoiled_output.push(made);
        }
    }
}
