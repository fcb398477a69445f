//! The drives as snapshots of format 1 have them, each with what had been taken off it. This
//! reader is frozen.

use super::{Device, disk::DiskDrive, tape::TapeDrive};
use crate::{
    media::library::{Contents, Usage},
    snapshot::{Damage, Input, Stored},
};

const TAPE: u8 = 0;
const DISK: u8 = 6;

/// A drive's first medium, and each other that the guest had changed, as it left the drive.
pub(crate) type Former = Vec<(Contents, Usage)>;

impl Device {
    pub(crate) fn from_format_1(input: &mut Input) -> Result<(Self, Former), Damage> {
        if input.skip(TAPE) {
            TapeDrive::from_format_1(input).map(|(drive, former)| (Self::Tape(drive), former))
        } else if input.skip(DISK) {
            DiskDrive::from_format_1(input).map(|(it, former)| (Self::Disk(it.into()), former))
        } else {
            Ok((input.take()?, Former::new()))
        }
    }
}

pub(super) fn former<T: Stored>(
    input: &mut Input,
    kind: fn(T) -> Contents,
) -> Result<Former, Damage> {
    let medium = |(it, is_changed)| (kind(it), Usage { is_changed, ..Usage::default() });
    Ok(input.take::<Vec<(T, bool)>>()?.into_iter().map(medium).collect())
}

impl TapeDrive {
    pub(super) fn from_format_1(input: &mut Input) -> Result<(Self, Former), Damage> {
        let mut it = Self::empty(input.take()?, None);
        it.tape = input.take()?;
        let former = former(input, Contents::Tape)?;
        (it.is_protected, it.end_marker, it.is_loaded) = input.take()?;
        (it.usage.is_changed, it.position, it.distance) = input.take()?;
        (it.at_load_point, it.wrote_last, it.moved_backward) = input.take()?;
        (it.read_status, it.mode, it.has_reel) = input.take()?;
        Ok((it, former))
    }
}
