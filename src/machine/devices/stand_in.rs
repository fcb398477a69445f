//! An address with no device behind it, at which a test-analysis program answers.

use bytes::Bytes;
use serde::de::IgnoredAny;

use super::{Attachment, Device, Ending, Failure, Response, Sense, failures};
use crate::{arch::Command, results::Result, snapshot::record};

/// It gets only the commands that no program has answered.
#[derive(Clone, Debug)]
pub(crate) struct StandInDevice;

impl Device for StandInDevice {
    type Settings = IgnoredAny;

    fn attach(_: IgnoredAny, _: &mut dyn Attachment) -> Result<Self> {
        Ok(Self)
    }

    fn kind(&self) -> &'static str {
        "stand-in"
    }

    fn start(&mut self, command: Command, sense: &mut Sense) -> Response {
        match command {
            Command::NO_OPERATION => Response::Immediate(Ending::CLEAN),
            _ => sense.reject(),
        }
    }

    fn finish(&mut self, _: Command, _: Bytes, _: &mut Sense) -> Ending {
        Ending::CLEAN
    }

    /// It may stand for any kind of device.
    fn errors(&self, _: Command) -> &'static [Failure] {
        failures![EquipmentCheck, DataCheck, Overrun, ChainingCheck, UnitException, IncorrectLength]
    }
}

record! { StandInDevice {} }
