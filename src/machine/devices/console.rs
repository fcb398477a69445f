//! The 1052 printer-keyboard.

use bytes::Bytes;
use serde::de::IgnoredAny;

use super::{
    Attachment, Device, Ending, Failure, LengthRule, Response, Sense, TransferRate,
    error::AT_CHANNEL_END, failures,
};
use crate::arch::{Command, Time, UnitStatus, ebcdic::CodePage};
use crate::{media::transcript::Transcript, results::Result, snapshot::record};

const WRITE: u8 = 0x01;
const NO_OPERATION: u8 = 0x03;
const WRITE_AND_RETURN: u8 = 0x09;
const READ: u8 = 0x0A;
const ALARM: u8 = 0x0B;

const NEW_LINE: u8 = 0x15;
const LINE_FEED: u8 = 0x25;

/// The 1052 prints 14.8 characters a second, and the operator is taken to type as fast.
const CHARACTER: Time = Time::from_nanos(67_567_568);
const RATE: TransferRate = TransferRate { latency: CHARACTER, per_byte: CHARACTER };
/// The carrier's return (estimate).
const CARRIER_RETURN: Time = Time::from_millis(200);

/// The most that one command writes: over an hour's typing.
const MESSAGE_BYTES: usize = 1 << 16;
/// After this much text, some fifty days' worth, the paper runs out.
const PAPER_BYTES: usize = 64 << 20;

#[derive(Clone, Debug, Default)]
pub(crate) struct Console {
    code_page: CodePage,
    paper: Transcript,
    output: Transcript,
}

impl Console {
    fn printed(&self, codes: &[u8]) -> String {
        codes
            .iter()
            .map(|&code| {
                if matches!(code, NEW_LINE | LINE_FEED) {
                    '\n'
                } else {
                    self.code_page.graphic(code)
                }
            })
            .collect()
    }
}

impl Device for Console {
    type Settings = IgnoredAny;

    fn attach(_: IgnoredAny, attachment: &mut dyn Attachment) -> Result<Self> {
        Ok(Self { code_page: attachment.code_page(), ..Self::default() })
    }

    fn paper(&self) -> Option<&Transcript> {
        Some(&self.paper)
    }

    fn messages(&self) -> Option<&Transcript> {
        Some(&self.output)
    }

    fn has_key(&self, character: char) -> bool {
        !character.is_control() && self.code_page.encode(character).is_some()
    }

    fn type_line(&mut self, line: &str) -> Response {
        let codes: Vec<u8> =
            line.chars().filter_map(|character| self.code_page.encode(character)).collect();
        self.paper.push(&self.printed(&codes));
        self.paper.push("\n");
        self.output.push("\n");
        Response::Input(codes.into(), RATE)
    }

    fn kind(&self) -> &'static str {
        "1052"
    }

    fn is_ready(&self) -> bool {
        self.paper.len() < PAPER_BYTES
    }

    fn start(&mut self, command: Command, sense: &mut Sense) -> Response {
        match command.0 {
            WRITE | WRITE_AND_RETURN => Response::Output(LengthRule::Exactly(MESSAGE_BYTES), RATE),
            READ => Response::Await,
            NO_OPERATION | ALARM => Response::Immediate(Ending::CLEAN),
            _ => sense.reject(),
        }
    }

    fn finish(&mut self, command: Command, data: Bytes, _: &mut Sense) -> Ending {
        if command.is_write() {
            let text = self.printed(&data) + if command.0 == WRITE_AND_RETURN { "\n" } else { "" };
            self.paper.push(&text);
            self.output.push(&text);
        }
        if command.0 == WRITE {
            Ending::CLEAN
        } else {
            Ending::apart(CARRIER_RETURN, UnitStatus::empty())
        }
    }

    /// An equipment check is bad parity at the keyboard or the type head.
    fn errors(&self, command: Command) -> &'static [Failure] {
        match command.0 {
            WRITE | WRITE_AND_RETURN | READ => failures![EquipmentCheck.at(AT_CHANNEL_END)],
            _ => &[],
        }
    }
}

record! { Console { code_page: CodePage, paper: Transcript, output: Transcript } }
