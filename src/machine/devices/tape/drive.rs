//! A tape drive's settings, its reel, and its place in a snapshot.

use std::any::Any;

use serde::Deserialize;
use toml::Spanned;

use super::model::{DriveModel, FOOT, FULL_REEL_FEET};
use super::{Mode, TapeDrive};
use crate::machine::devices::format_1::{Format1Media, former};
use crate::machine::devices::{Attachment, Drive};
use crate::media::library::{Contents, Usage};
use crate::media::tape::Tape;
use crate::snapshot::{Corruption, Input, is_count, record};
use crate::{arch::UnitStatus, results::Result};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    drive_model: DriveModel,
    tracks: Option<Spanned<u8>>,
    feet: Option<u16>,
}

impl Settings {
    /// The mode with which a seven-track drive begins.
    fn mode(&self, attachment: &dyn Attachment) -> Result<Option<Mode>> {
        let Some(tracks) = &self.tracks else { return Ok(None) };
        let cause = match tracks.get_ref() {
            9 => return Ok(None),
            7 if !self.drive_model.is_phase_encoded() => return Ok(Some(Mode::default())),
            7 => "only `drive_model` 1 to 3 can have seven tracks",
            _ => "a drive has 7 or 9 tracks",
        };
        Err(attachment.error(tracks.span(), cause))
    }

    pub(super) fn drive(self, attachment: &mut dyn Attachment) -> Result<TapeDrive> {
        let (model, mode) = (self.drive_model, self.mode(attachment)?);
        let tape = attachment.tape(mode.is_some())?;
        let has_reel = tape.is_some();
        let feet = if has_reel { self.feet.map_or(FULL_REEL_FEET, u32::from) } else { 0 };
        Ok(TapeDrive {
            model,
            mode,
            has_reel,
            is_loaded: has_reel,
            is_protected: has_reel && attachment.is_protected(),
            end_marker: u64::from(feet) * FOOT,
            ..TapeDrive::with_reel(tape.unwrap_or_default())
        })
    }
}

impl Drive for TapeDrive {
    fn has_medium(&self) -> bool {
        self.has_reel
    }

    fn contents(&self) -> Option<(Contents, Usage)> {
        Some((Contents::Tape(self.tape.clone()), self.usage))
    }

    fn set_contents(&mut self, contents: Contents, usage: Usage) {
        if let Contents::Tape(tape) = contents {
            (self.tape, self.usage) = (tape, usage);
        }
    }

    fn give_up_medium(&mut self) {
        self.has_reel = false;
    }

    fn mount(&mut self, fresh: Box<dyn Any>) {
        if let Ok(fresh) = fresh.downcast() {
            *self = Self { mode: self.mode, ..*fresh };
        }
    }

    fn has_write_ring(&self) -> bool {
        !self.is_protected
    }

    fn has_seven_tracks(&self) -> bool {
        self.mode.is_some()
    }
}

record! {
    TapeDrive {
        model: DriveModel,
        tape: Tape,
        is_protected: bool,
        end_marker: u64 where is_count,
        is_loaded: bool,
        usage: Usage,
        position: usize,
        distance: u64 where is_count,
        at_load_point: bool,
        wrote_last: bool,
        moved_backward: bool,
        read_status: UnitStatus,
        mode: Option<Mode>,
        has_reel: bool,
    }
    before 2 |input| Ok(Self::from_format_1(input)?.0);
    check |state| state.position <= state.tape.records.len();
}

impl TapeDrive {
    /// The drive as format 1 has it. This reader is frozen.
    pub(in crate::machine::devices) fn from_format_1(
        input: &mut Input,
    ) -> Result<(Self, Format1Media), Corruption> {
        let mut it = Self { model: input.take()?, ..Self::with_reel(Tape::default()) };
        it.tape = input.take()?;
        let former = former(input, Contents::Tape)?;
        (it.is_protected, it.end_marker, it.is_loaded) = input.take()?;
        (it.usage.is_changed, it.position, it.distance) = input.take()?;
        (it.at_load_point, it.wrote_last, it.moved_backward) = input.take()?;
        (it.read_status, it.mode, it.has_reel) = input.take()?;
        Ok((it, former))
    }
}
