//! The 1052 printer-keyboard.

use bytes::Bytes;

use super::{
    Ending, Failure, Mechanism, Pace, Response, Room, Sense,
    error::{AT_CHANNEL_END, failures},
};
use crate::{
    arch::{Command, Time, UnitStatus, ebcdic::CodePage},
    media::transcript::Transcript,
};

const WRITE: u8 = 0x01;
const NO_OPERATION: u8 = 0x03;
const WRITE_AND_RETURN: u8 = 0x09;
const READ: u8 = 0x0A;
const ALARM: u8 = 0x0B;

const NEW_LINE: u8 = 0x15;
const LINE_FEED: u8 = 0x25;

/// The 1052 prints 14.8 characters a second, and the operator is taken to type as fast.
const CHARACTER: Time = Time::from_nanos(67_567_568);
const PACE: Pace = Pace { latency: CHARACTER, per_byte: CHARACTER };
/// The carrier's return (estimate).
const CARRIER_RETURN: Time = Time::from_millis(200);

/// The most that one command writes: over an hour's typing.
const MESSAGE_BYTES: usize = 1 << 16;
/// After this much text, some fifty days' worth, the paper runs out.
const PAPER_BYTES: usize = 64 << 20;

#[derive(Clone, Debug)]
pub(crate) struct Console {
    pub(super) code_page: CodePage,
    pub(super) paper: Transcript,
    pub(super) output: Transcript,
}

impl Console {
    pub(crate) fn new(code_page: CodePage) -> Self {
        Self { code_page, paper: Transcript::default(), output: Transcript::default() }
    }

    pub(crate) fn code_page(&self) -> CodePage {
        self.code_page
    }

    /// Everything on the paper.
    pub(crate) fn paper(&self) -> &Transcript {
        &self.paper
    }

    /// The paper less what the operator typed.
    pub(crate) fn output(&self) -> &Transcript {
        &self.output
    }

    /// The operator types `line` for the read that is waiting.
    pub(crate) fn type_line(&mut self, line: &str) -> Response {
        let codes: Vec<u8> =
            line.chars().filter_map(|character| self.code_page.encode(character)).collect();
        self.paper.push(&self.printed(&codes));
        self.paper.push("\n");
        self.output.push("\n");
        Response::Input(codes.into(), PACE)
    }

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

impl Mechanism for Console {
    fn kind(&self) -> &'static str {
        "1052"
    }

    fn is_ready(&self) -> bool {
        self.paper.len() < PAPER_BYTES
    }

    fn start(&mut self, command: Command, sense: &mut Sense) -> Response {
        match command.0 {
            WRITE | WRITE_AND_RETURN => Response::Output(Room::Exactly(MESSAGE_BYTES), PACE),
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
