//! The devices as snapshots of format 1 have them: numbered by type, and each drive with what had
//! been taken off it. This reader is frozen.

use super::{
    Device, StandInDevice, console::Console, device_type::restore, disk::DiskDrive,
    printer::Printer, punch::Punch, reader::Reader, serial_punch::SerialPunch, tape::TapeDrive,
};
use crate::media::library::{Contents, Usage};
use crate::snapshot::{Corruption, Input, Stored};

const TAPE: u8 = 0;
const DISK: u8 = 6;

/// A drive's first medium, and each other that the guest had changed, as it left the drive.
pub(crate) type Format1Media = Vec<(Contents, Usage)>;

/// A device whose type is given by a number.
pub(super) fn numbered(input: &mut Input) -> Result<Box<dyn Device>, Corruption> {
    match input.take()? {
        TAPE => restore::<TapeDrive>(input),
        1 => restore::<Reader>(input),
        2 => restore::<Punch>(input),
        3 => restore::<Printer>(input),
        4 => restore::<Console>(input),
        5 => restore::<StandInDevice>(input),
        DISK => restore::<DiskDrive>(input),
        7 => restore::<SerialPunch>(input),
        _ => Err(Corruption("Device")),
    }
}

pub(crate) fn device(input: &mut Input) -> Result<(Box<dyn Device>, Format1Media), Corruption> {
    if input.skip(TAPE) {
        TapeDrive::from_format_1(input).map(|(drive, former)| (Box::new(drive) as _, former))
    } else if input.skip(DISK) {
        DiskDrive::from_format_1(input).map(|(drive, former)| (Box::new(drive) as _, former))
    } else {
        Ok((numbered(input)?, Format1Media::new()))
    }
}

pub(super) fn former<T: Stored>(
    input: &mut Input,
    kind: fn(T) -> Contents,
) -> Result<Format1Media, Corruption> {
    let medium = |(it, is_changed)| (kind(it), Usage { is_changed, ..Usage::default() });
    Ok(input.take::<Vec<(T, bool)>>()?.into_iter().map(medium).collect())
}
