//! The punching side of the 2540.

use bytes::Bytes;
use imbl::Vector;
use serde::de::IgnoredAny;

use super::{
    Attachment, BUFFER_RATE, Device, Ending, Failure, LengthRule, Response, Sense, failures,
};
use crate::arch::{Command, Time, UnitStatus, ebcdic::BLANK};
use crate::{media::deck::COLUMNS, results::Result, snapshot::record};

/// The 2540 punches 300 cards a minute.
const CARD_CYCLE: Time = Time::from_millis(200);

/// After this many cards, 55 hours' worth, the hopper is empty.
pub(super) const BLANK_CARDS: usize = 1_000_000;

#[derive(Clone, Debug, Default)]
pub(crate) struct Punch {
    cards: Vector<Bytes>,
}

impl Device for Punch {
    type Settings = IgnoredAny;

    fn attach(_: IgnoredAny, _: &mut dyn Attachment) -> Result<Self> {
        Ok(Self::default())
    }

    fn punched(&self) -> Option<&Vector<Bytes>> {
        Some(&self.cards)
    }

    fn kind(&self) -> &'static str {
        "2540P"
    }

    fn is_ready(&self) -> bool {
        self.cards.len() < BLANK_CARDS
    }

    fn start(&mut self, command: Command, sense: &mut Sense) -> Response {
        // The first two bits choose a stacker.
        match command.0 {
            0x01 | 0x41 | 0x81 => Response::Output(LengthRule::Exactly(COLUMNS), BUFFER_RATE),
            0x03 => Response::Immediate(Ending::CLEAN),
            _ => sense.reject(),
        }
    }

    fn finish(&mut self, _: Command, data: Bytes, _: &mut Sense) -> Ending {
        let mut card = Vec::from(data);
        card.resize(COLUMNS, BLANK);
        self.cards.push_back(card.into());
        Ending::apart(CARD_CYCLE, UnitStatus::empty())
    }

    /// It has a buffer, so it cannot overrun. The card that fails its check is stacked with the rest.
    fn errors(&self, command: Command) -> &'static [Failure] {
        if command.is_write() { failures![EquipmentCheck, DataCheck] } else { &[] }
    }
}

record! { Punch { cards: Vector<Bytes> } }
