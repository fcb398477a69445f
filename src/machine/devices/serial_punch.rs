//! The 1442's punch, which punches a column at a time into the card that stands at its station.

use bytes::Bytes;
use imbl::Vector;
use serde::de::IgnoredAny;

use super::{
    Attachment, Device, Ending, Failure, LengthRule, Response, Sense, TransferRate, failures,
    punch::BLANK_CARDS,
};
use crate::arch::{Command, Time, UnitStatus, ebcdic::BLANK};
use crate::media::{deck::COLUMNS, holes};
use crate::{results::Result, snapshot::record};

/// 160 columns a second.
const COLUMN: Time = Time::from_micros(6250);
/// A feed cycle. With 80 columns it makes the published 91 cards a minute.
const FEED_CYCLE: Time = Time::from_millis(160);

/// In a write or a control command. The bit after it chooses a stacker.
const EJECT: u8 = 0x80;

static BLANK_CARD: [u8; COLUMNS] = [BLANK; COLUMNS];

/// Alone it is the Model N2, with blank cards in its hopper. The Model N1 has a reader ahead of it.
#[derive(Clone, Debug, Default)]
pub(crate) struct SerialPunch {
    /// The cards into which it has punched, the one at the station included.
    pub(super) cards: Vector<Bytes>,
    /// It is empty for a card that has holes which are no EBCDIC.
    pub(super) station: Option<Bytes>,
    /// How many columns of that card have passed the dies.
    pub(super) column: usize,
}

impl SerialPunch {
    pub(super) fn is_own(command: Command) -> bool {
        matches!(command.0 & 0x3F, 0x01 | 0x03)
    }

    /// Stacks the card at the station, and takes the next.
    pub(super) fn take(&mut self, card: Option<Bytes>) {
        (self.station, self.column) = (card, 0);
    }

    /// Begins a write or a control command. `feed` gives the next card.
    pub(super) fn begin(
        &mut self,
        command: Command,
        mut feed: impl FnMut() -> Option<Bytes>,
        sense: &mut Sense,
    ) -> Response {
        if command.is_control() {
            return Response::Immediate(self.end(command, &[], feed, sense));
        }
        let mut latency = Time::ZERO;
        if self.station.is_none() {
            self.take(feed());
            latency = FEED_CYCLE;
        }
        if self.station.is_none() {
            return Response::Refuse(sense.check(Sense::INTERVENTION_REQUIRED));
        }
        Response::Output(
            LengthRule::Exactly(COLUMNS - self.column),
            TransferRate { latency, per_byte: COLUMN },
        )
    }

    /// Punches `data`, and makes a feed cycle if the command asks for one.
    pub(super) fn end(
        &mut self,
        command: Command,
        data: &[u8],
        mut feed: impl FnMut() -> Option<Bytes>,
        sense: &mut Sense,
    ) -> Ending {
        let status = self.punch(data, sense);
        if command.0 & EJECT == 0 {
            return Ending::together(status);
        }
        self.take(feed());
        Ending::apart(FEED_CYCLE, status)
    }

    fn punch(&mut self, data: &[u8], sense: &mut Sense) -> UnitStatus {
        let mut status = UnitStatus::empty();
        let Some(station) = self.station.as_mut().filter(|_| !data.is_empty()) else {
            return status;
        };
        if station.is_empty() {
            return sense.check(Sense::EQUIPMENT_CHECK);
        }
        let mut card = station.to_vec();
        for (old, &new) in card[self.column..].iter_mut().zip(data) {
            // A deck holds only EBCDIC, so holes that make no code are a punch check.
            match holes::overpunch(*old, new) {
                Some(code) => *old = code,
                None => status = sense.check(Sense::EQUIPMENT_CHECK),
            }
        }
        *station = card.into();
        if self.column > 0 {
            self.cards.pop_back();
        }
        self.cards.push_back(station.clone());
        self.column = COLUMNS.min(self.column + data.len());
        status
    }
}

fn blank_card() -> Option<Bytes> {
    Some(Bytes::from_static(&BLANK_CARD))
}

impl Device for SerialPunch {
    type Settings = IgnoredAny;

    fn attach(_: IgnoredAny, _: &mut dyn Attachment) -> Result<Self> {
        Ok(Self::default())
    }

    fn punched(&self) -> Option<&Vector<Bytes>> {
        Some(&self.cards)
    }

    fn kind(&self) -> &'static str {
        "1442P"
    }

    fn is_ready(&self) -> bool {
        self.cards.len() < BLANK_CARDS
    }

    fn start(&mut self, command: Command, sense: &mut Sense) -> Response {
        if Self::is_own(command) { self.begin(command, blank_card, sense) } else { sense.reject() }
    }

    fn finish(&mut self, command: Command, data: Bytes, sense: &mut Sense) -> Ending {
        self.end(command, &data, blank_card, sense)
    }

    fn errors(&self, command: Command) -> &'static [Failure] {
        if command.is_write() { failures![EquipmentCheck, DataCheck, Overrun] } else { &[] }
    }
}

record! {
    SerialPunch { cards: Vector<Bytes>, station: Option<Bytes>, column: usize }
    check |state| state.column <= COLUMNS && state.station.iter().all(|card| [0, COLUMNS].contains(&card.len()));
}
