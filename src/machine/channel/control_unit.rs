//! The control unit that up to eight disk drives share.
//!
//! It is busy while it erases the rest of a track after a formatting write. On the multiplexer,
//! where the channel does not keep its drives apart, it is also busy while another has a program.

use super::{Channels, Unit, instructions::Answer, subchannel::Operation};
use crate::{
    arch::{ChannelStatus, Csw, Opcode, Time, UnitStatus},
    machine::devices::{
        Device,
        disk::{DRIVES, DiskDrive},
    },
};

impl Unit {
    pub(super) fn disk(&self) -> Option<&DiskDrive> {
        if let Device::Disk(drive) = &self.device { Some(drive) } else { None }
    }

    pub(super) fn disk_mut(&mut self) -> Option<&mut DiskDrive> {
        if let Device::Disk(drive) = &mut self.device { Some(drive) } else { None }
    }

    /// Gives the device a new channel program.
    pub(super) fn begin(&mut self, operation: Operation) {
        self.operation = Some(operation);
        if let Some(drive) = self.disk_mut() {
            drive.begin_chain();
        }
    }

    /// For how long the control unit works on after a program that ends with `status`. One that
    /// has an error to report is ready at once to be asked about it.
    pub(super) fn afterwork(&mut self, status: UnitStatus, now: Time) -> Option<Time> {
        let drive = self.disk_mut()?;
        if status.contains(UnitStatus::UNIT_CHECK) {
            drive.reset();
        }
        (drive.erases_until() > now).then(|| drive.erases_until() - now)
    }

    /// It has been told that its control unit is busy, and is yet to hear that it is free.
    pub(super) fn is_owed_control_unit_end(&self) -> bool {
        self.disk().is_some_and(|drive| drive.is_owed_control_unit_end)
    }
}

/// What SIO or TIO gets from a busy control unit.
pub(super) fn busy(opcode: Opcode) -> Answer {
    let status = UnitStatus::BUSY | UnitStatus::STATUS_MODIFIER;
    match opcode {
        Opcode::TIO => Answer::Csw(Csw::of_status(status)),
        _ => Answer::Status(status, ChannelStatus::empty()),
    }
}

impl Channels {
    /// Whether a unit that has no program of its own is kept from starting one. The end of an
    /// erasure is an event, so the time of the last activity is as good as the present.
    pub(super) fn is_control_unit_busy(&self, unit: &Unit) -> bool {
        let keeps_busy = |other: &Unit| {
            let is_running = !other.is_disconnected();
            other.address.get() / DRIVES == unit.address.get() / DRIVES
                && other
                    .disk()
                    .is_some_and(|it| is_running || it.erases_until() > self.last_activity)
        };
        unit.disk().is_some() && unit.operation.is_none() && self.units.iter().any(keeps_busy)
    }

    /// Answers busy, and remembers to say when that is over.
    pub(super) fn turn_away(&mut self, index: usize, opcode: Opcode) -> Answer {
        if let Some(drive) = self.units[index].disk_mut() {
            drive.is_owed_control_unit_end = true;
        }
        busy(opcode)
    }

    pub(super) fn give_control_unit_ends(&mut self, now: Time) {
        for index in 0..self.units.len() {
            let unit = &self.units[index];
            if unit.is_owed_control_unit_end()
                && !self.is_control_unit_busy(unit)
                && let Some(drive) = self.units[index].disk_mut()
            {
                drive.is_owed_control_unit_end = false;
                self.units[index].hold(UnitStatus::CONTROL_UNIT_END, now);
            }
        }
    }
}
