//! The card readers: the reading side of the 2540, the 2501, and the 1442 with its punch.

use std::collections::VecDeque;

use bytes::Bytes;
use imbl::Vector;
use serde::Deserialize;
use toml::Spanned;

use super::{
    Attachment, BUFFER_RATE, Device, Ending, Failure, Response, Sense, TransferRate, failures,
    serial_punch::SerialPunch,
};
use crate::arch::{Command, Time, UnitStatus};
use crate::media::card::Card;
use crate::media::deck::{Deck, TextOptions};
use crate::results::Result;
use crate::snapshot::{choice, is_count, is_place, record};

/// The 2540 has the card in a buffer, so it can give it again.
const READ_WITHOUT_FEED: u8 = 0xC2;
/// In a read: the card is sent in column binary, with two bytes for each column.
const COLUMN_BINARY: u8 = 0x20;

#[derive(Clone, Debug, Default)]
enum ReaderModel {
    #[default]
    M2540,
    M2501B1,
    M2501B2,
    /// A card that has been read stops at the punch.
    M1442(SerialPunch),
}

impl ReaderModel {
    /// How a card passes to the channel, and how long after that the device ends.
    fn timing(&self) -> (TransferRate, Time) {
        // These have no buffer. The columns are taken to pass in the middle two thirds of the cycle.
        let serial = |cycle_micros: u64| {
            let sixth = Time::from_micros(cycle_micros / 6);
            (
                TransferRate {
                    latency: sixth,
                    per_byte: Time::from_nanos(cycle_micros * 1000 / 120),
                },
                sixth,
            )
        };
        match self {
            // 1,000 cards a minute, and then 600, 1,000 and 400.
            Self::M2540 => (BUFFER_RATE, Time::from_millis(60)),
            Self::M2501B1 => serial(100_000),
            Self::M2501B2 => serial(60_000),
            Self::M1442(_) => serial(150_000),
        }
    }
}

/// The cards that are still to be read.
#[derive(Clone, Debug, Default)]
struct Hopper {
    deck: Deck,
    /// The decks that lie behind it.
    behind: VecDeque<Deck>,
    /// How many of its cards have been fed, and how many of all decks.
    position: usize,
    fed: u64,
    /// The operator pressed END OF FILE with this deck, and the guest has not been told yet.
    end_of_file_key: bool,
}

impl Hopper {
    fn card(&self) -> Option<Card> {
        self.deck.card(self.position)
    }

    fn turn_to_next_card(&mut self) {
        while self.card().is_none()
            && let Some(deck) = self.behind.pop_front()
        {
            (self.deck, self.position) = (deck, 0);
        }
    }

    fn feed(&mut self) -> Option<Card> {
        let card = self.card()?;
        self.position += 1;
        self.fed += u64::from(!card.is_end_of_file());
        self.turn_to_next_card();
        Some(card)
    }

    /// Feeds a card that is not to be read, for which an end of file means nothing.
    fn feed_to_punch(&mut self) -> Option<Bytes> {
        std::iter::from_fn(|| self.feed()).find(|card| !card.is_end_of_file()).map(at_punch)
    }
}

/// What a 1442's punch is given of a card: nothing, if it has holes that are no EBCDIC.
fn at_punch(card: Card) -> Bytes {
    if card.invalid_column().is_none() { card.codes } else { Bytes::new() }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct Settings {
    upper_case: bool,
    final_blanks: bool,
    truncate: bool,
    pad: bool,
    end_of_file: Option<bool>,
    cards_per_minute: Option<Spanned<u16>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Reader {
    hopper: Hopper,
    model: ReaderModel,
    /// Without the END OF FILE key, it only stops being ready when the hopper is empty.
    gives_end_of_file: bool,
}

impl Reader {
    fn punch(&self) -> Option<&SerialPunch> {
        match &self.model {
            ReaderModel::M1442(punch) => Some(punch),
            _ => None,
        }
    }

    fn feed(&mut self) -> Ending {
        let card = self.hopper.feed();
        self.hopper.end_of_file_key &= card.is_some();
        let card = card.filter(|card| !card.is_end_of_file());
        let ending = match card {
            Some(_) => Ending::apart(self.model.timing().1, UnitStatus::empty()),
            None => Ending::together(UnitStatus::UNIT_EXCEPTION),
        };
        if let ReaderModel::M1442(punch) = &mut self.model {
            punch.take(card.map(at_punch));
        }
        ending
    }

    fn begin_read(&self, command: Command) -> Response {
        let (mut rate, _) = self.model.timing();
        let record = match self.hopper.card().filter(|card| !card.is_end_of_file()) {
            None => Bytes::new(),
            Some(card) if command.0 & COLUMN_BINARY == 0 => card.codes,
            Some(card) => {
                // The card moves no slower, so a reader with no buffer sends twice as fast.
                if !matches!(self.model, ReaderModel::M2540) {
                    rate.per_byte = Time::from_nanos(rate.per_byte.nanos() / 2);
                }
                card.image()
            }
        };
        Response::Input(record, rate)
    }

    fn end_read(&mut self, command: Command, sense: &mut Sense) -> Ending {
        let card = self.hopper.card().filter(|card| !card.is_end_of_file());
        let stays = card.is_some()
            && matches!(self.model, ReaderModel::M2540)
            && command.0 & !COLUMN_BINARY == READ_WITHOUT_FEED;
        let ending = if stays { Ending::CLEAN } else { self.feed() };
        if command.0 & COLUMN_BINARY != 0 || card.and_then(|card| card.invalid_column()).is_none() {
            return ending;
        }
        // A validity check, which must reach the guest no later than the data.
        let delay = ending.device_end.map_or(Time::ZERO, |(delay, _)| delay);
        Ending::after(delay, sense.check(Sense::DATA_CHECK))
    }
}

impl Device for Reader {
    type Settings = Settings;

    fn attach(settings: Settings, attachment: &mut dyn Attachment) -> Result<Self> {
        let Settings { upper_case, final_blanks, truncate, pad, .. } = settings;
        let model = match (attachment.kind(), settings.cards_per_minute) {
            ("2540R", _) => ReaderModel::M2540,
            ("1442", _) => ReaderModel::M1442(SerialPunch::default()),
            (_, Some(speed)) if *speed.get_ref() == 600 => ReaderModel::M2501B1,
            (_, Some(speed)) if *speed.get_ref() != 1000 => {
                return Err(
                    attachment.error(speed.span(), "a 2501 reads 600 or 1000 cards a minute")
                );
            }
            _ => ReaderModel::M2501B2,
        };
        let options = TextOptions { upper_case, final_blanks, truncate, pad, ..Default::default() };
        let gives_end_of_file = settings.end_of_file.unwrap_or(true);
        let deck = attachment.deck(options)?;
        // Without a deck it is not ready.
        let (end_of_file_key, deck) = (deck.is_some(), deck.unwrap_or_default());
        let hopper = Hopper { deck, end_of_file_key, ..Hopper::default() };
        Ok(Self { hopper, model, gives_end_of_file })
    }

    fn deck(&self) -> Option<&Deck> {
        Some(&self.hopper.deck)
    }

    fn punched(&self) -> Option<&Vector<Bytes>> {
        self.punch()?.punched()
    }

    fn load(&mut self, deck: Deck) {
        self.hopper.behind.push_back(deck);
        self.hopper.end_of_file_key = true;
        self.hopper.turn_to_next_card();
    }

    fn unload(&mut self) {
        self.hopper = Hopper { fed: self.hopper.fed, ..Hopper::default() };
    }

    fn kind(&self) -> &'static str {
        match self.model {
            ReaderModel::M2540 => "2540R",
            ReaderModel::M2501B1 | ReaderModel::M2501B2 => "2501",
            ReaderModel::M1442(_) => "1442",
        }
    }

    fn is_ready(&self) -> bool {
        self.hopper.end_of_file_key && (self.gives_end_of_file || self.hopper.card().is_some())
    }

    fn block(&self, command: Command) -> Option<u64> {
        let is_at_punch = self.punch().is_some_and(|punch| punch.station.is_some());
        Some(self.hopper.fed + u64::from(!(command.is_write() && is_at_punch)))
    }

    fn start(&mut self, command: Command, sense: &mut Sense) -> Response {
        // The first two bits choose a stacker.
        match (command.0, &mut self.model) {
            (code, _) if code & 0x1F == 0x02 => self.begin_read(command),
            (0x03, _) => Response::Immediate(Ending::CLEAN),
            (0x23 | 0x63 | 0xA3, ReaderModel::M2540) => Response::Immediate(self.feed()),
            (_, ReaderModel::M1442(punch)) if SerialPunch::is_own(command) => {
                let response = punch.begin(command, || self.hopper.feed_to_punch(), sense);
                // With no card to punch it waits for the operator.
                self.hopper.end_of_file_key &= !matches!(response, Response::Refuse(_));
                response
            }
            _ => sense.reject(),
        }
    }

    fn finish(&mut self, command: Command, data: Bytes, sense: &mut Sense) -> Ending {
        match &mut self.model {
            ReaderModel::M1442(punch) if command.is_write() => {
                punch.end(command, &data, || self.hopper.feed_to_punch(), sense)
            }
            _ => self.end_read(command, sense),
        }
    }

    /// Only the 2540 has a buffer, which keeps it from overrunning.
    fn errors(&self, command: Command) -> &'static [Failure] {
        match &self.model {
            ReaderModel::M1442(punch) if command.is_write() => punch.errors(command),
            _ if !command.is_read() => &[],
            ReaderModel::M2540 => failures![EquipmentCheck.with_data(), DataCheck],
            _ => failures![EquipmentCheck.with_data(), DataCheck, Overrun, ChainingCheck],
        }
    }
}

record! {
    Reader { hopper: Hopper, model: ReaderModel, gives_end_of_file: bool [since 2 else true] }
}

choice! { ReaderModel { 0 => M2540, 1 => M2501B1, 2 => M2501B2, 3 => M1442(punch: SerialPunch) } }

record! {
    Hopper {
        deck: Deck,
        behind: VecDeque<Deck>,
        position: usize where is_place,
        fed: u64 where is_count,
        end_of_file_key: bool,
    }
}
