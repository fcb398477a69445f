//! The line printers: the 1403, and the 3211 with its forms control buffer.

use std::collections::BTreeMap;

use bytes::Bytes;
use serde::Deserialize;
use toml::Spanned;

use super::{
    Attachment, BUFFER_RATE, Device, DeviceError, Ending, Failure, LengthRule, Response, Sense,
    carriage::CarriageTape, character_set::CharacterSet, control_3811::Control3811,
    error::AT_DEVICE_END, failures,
};
use crate::arch::{Command, Time, UnitStatus, ebcdic::CodePage};
use crate::{media::transcript::Transcript, results::Result, snapshot::record};

pub(super) const PRINT_POSITIONS: usize = 132;

/// How long a printer takes.
struct Speed {
    print_cycle: Time,
    /// Starting the carriage, moving one line and stopping.
    first_line: Time,
    further_line: Time,
}

/// The Model 2 prints 600 single-spaced lines a minute, and skips 33 inches a second.
const SPEED_1403: Speed = Speed {
    print_cycle: Time::from_millis(80),
    first_line: Time::from_millis(20),
    further_line: Time::from_millis(5),
};
/// 2,000 single-spaced lines a minute. The carriage's share, and its speed, are estimates.
const SPEED_3211: Speed = Speed {
    print_cycle: Time::from_millis(21),
    first_line: Time::from_millis(9),
    further_line: Time::from_millis(2),
};

/// After this much text, two days' printing, the paper runs out.
const PAPER_BYTES: usize = 256 << 20;

/// In sense byte 0: spacing has reached the hole in channel 9.
const CHANNEL_9: u8 = 0x01;
/// In a 3211's sense byte 1: the line was not printed as it was sent.
const PRINT_CHECK: u8 = 0x40;
/// In the same byte: a skip has found no line with its channel.
const LINE_POSITION_CHECK: u8 = 0x10;

#[derive(Deserialize)]
pub(crate) struct Settings {
    lines: Option<Spanned<u8>>,
    /// For each channel, the lines that have a hole in it.
    carriage: Option<Spanned<BTreeMap<String, Vec<u8>>>>,
    overflow: Option<bool>,
    index: Option<Spanned<i64>>,
}

impl Settings {
    fn carriage(&self, attachment: &dyn Attachment) -> Result<CarriageTape> {
        let form = match &self.lines {
            Some(lines) if *lines.get_ref() == 0 => {
                return Err(attachment.error(lines.span(), "a form has at least one line"));
            }
            Some(lines) => usize::from(*lines.get_ref()),
            None => CarriageTape::LINES,
        };
        let mut tape = CarriageTape::new(form);
        tape.signals_overflow = self.overflow.unwrap_or(true);
        let Some(holes) = &self.carriage else { return Ok(tape) };
        let cause =
            format!("a carriage tape has channels 1 to 12, and this form has lines 1 to {form}");
        let wrong = || attachment.error(holes.span(), &cause);
        for (channel, lines) in holes.get_ref() {
            let channel = channel.parse().ok().filter(|channel| (1..=12).contains(channel));
            let channel = channel.ok_or_else(wrong)?;
            tape.clear(channel);
            for &line in lines {
                let line = usize::from(line).checked_sub(1).filter(|&line| line < form);
                tape.punch(channel, line.ok_or_else(wrong)?);
            }
        }
        Ok(tape)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Printer {
    code_page: CodePage,
    carriage: CarriageTape,
    character_set: CharacterSet,
    paper: Transcript,
    /// The line of the form that is at the hammers, from 0.
    line: usize,
    /// Something has been printed on that line.
    is_struck: bool,
    /// With this control unit it is a 3211.
    control: Option<Control3811>,
}

impl Printer {
    fn speed(&self) -> &'static Speed {
        if self.control.is_some() { &SPEED_3211 } else { &SPEED_1403 }
    }

    fn print(&mut self, data: &[u8]) {
        let indexed = self.control.as_ref().map(|control| control.indexed(data));
        let text = self.code_page.graphics(indexed.as_deref().unwrap_or(data));
        if self.is_struck && !text.trim_end().is_empty() {
            self.paper.push("\r");
        }
        self.paper.push(text.trim_end());
        self.is_struck = true;
    }

    /// Moves the carriage as the first five bits of `command` say: 0 to 3 lines, or to a channel.
    fn move_carriage(&mut self, command: Command, sense: &mut Sense) -> (Time, UnitStatus) {
        let (order, from) = (command.0 >> 3, self.line);
        let mut status = UnitStatus::empty();
        let lines = match order {
            ..0x10 => usize::from(order),
            _ => self.lines_to(order & 0xF).unwrap_or_else(|| self.run_away(&mut status, sense)),
        };
        if lines == 0 {
            return (Time::ZERO, status);
        }
        self.line = (from + lines) % self.carriage.lines();
        if order < 0x10 && self.carriage.signals_overflow {
            let passed =
                |channel| (1..=lines).any(|ahead| self.carriage.has_hole(channel, from + ahead));
            status.set(UnitStatus::UNIT_EXCEPTION, passed(12));
            if passed(9) {
                status |= sense.check(CHANNEL_9);
            }
        }
        if order >= 0x10 && self.line <= from {
            self.paper.push(if self.is_struck { "\n\x0C" } else { "\x0C" });
            self.paper.push(if lines > self.carriage.lines() { "\x0C" } else { "" });
            self.paper.push(&"\n".repeat(self.line));
        } else {
            self.paper.push(&"\n".repeat(lines));
        }
        self.is_struck = false;
        (self.speed().first_line + self.speed().further_line * (lines as u64 - 1), status)
    }

    /// How far a skip goes, if there is a hole to stop at.
    fn lines_to(&self, channel: u8) -> Option<usize> {
        (usize::from(self.is_struck)..=self.carriage.lines())
            .find(|ahead| self.carriage.has_hole(channel, self.line + ahead))
    }

    /// How far it goes if there is none. A real 1403's forms ran away, and these stop at the next
    /// page. A 3211 gives up when it comes to line 1 for the second time.
    fn run_away(&self, status: &mut UnitStatus, sense: &mut Sense) -> usize {
        let to_next_page = self.carriage.lines() - self.line;
        if self.control.is_none() {
            return to_next_page;
        }
        *status |= sense.check(Sense::DATA_CHECK);
        sense.0[1] |= LINE_POSITION_CHECK;
        to_next_page + self.carriage.lines()
    }
}

impl Device for Printer {
    type Settings = Settings;

    fn attach(settings: Settings, attachment: &mut dyn Attachment) -> Result<Self> {
        let index = settings.index.clone().unwrap_or(Spanned::new(0..0, 0));
        if !Control3811::INDEXES.contains(index.get_ref()) {
            return Err(attachment.error(index.span(), "an index is from -31 to 31"));
        }
        let control = (attachment.kind() == "3211").then(|| Control3811::new(index.into_inner()));
        let (code_page, carriage) = (attachment.code_page(), settings.carriage(attachment)?);
        let (character_set, paper) = Default::default();
        Ok(Self { code_page, carriage, character_set, paper, line: 0, is_struck: false, control })
    }

    /// A carriage return stands between two strikes of a line, and a form feed between pages.
    fn paper(&self) -> Option<&Transcript> {
        Some(&self.paper)
    }

    fn kind(&self) -> &'static str {
        if self.control.is_some() { "3211" } else { "1403" }
    }

    fn is_ready(&self) -> bool {
        self.paper.len() < PAPER_BYTES
    }

    fn start(&mut self, command: Command, sense: &mut Sense) -> Response {
        let is_carriage_order = matches!(command.0 >> 3, 0..=3 | 0x11..=0x1C);
        if let Some(control) = &mut self.control
            && let Some(response) =
                control.start(command, &mut self.character_set, &self.carriage, self.line)
        {
            return response;
        }
        match command.0 & 7 {
            1 if is_carriage_order => {
                Response::Output(LengthRule::Exactly(PRINT_POSITIONS), BUFFER_RATE)
            }
            3 if is_carriage_order => {
                Response::Immediate(match self.move_carriage(command, sense) {
                    (Time::ZERO, _) => Ending::CLEAN,
                    (time, status) => Ending::apart(time, status),
                })
            }
            _ if self.control.is_some() => sense.reject(),
            _ => self.character_set.start(command, sense),
        }
    }

    fn finish(&mut self, command: Command, mut data: Bytes, sense: &mut Sense) -> Ending {
        let prints = command.0 & 7 == 1;
        match &mut self.control {
            Some(control) if prints => control.take_line(&data),
            Some(control) => {
                let forms = (&mut self.carriage, &mut self.line);
                return control.finish(command, &data, &mut self.character_set, forms, sense);
            }
            None if prints => {}
            None => {
                self.character_set.load(command, &data);
                return Ending::CLEAN;
            }
        }
        let unprintable = self.character_set.strike(&mut data, sense);
        if !unprintable.is_empty() {
            self.add_sense(DeviceError::DataCheck, false, &mut sense.0);
        }
        self.print(&data);
        let (time, status) = self.move_carriage(command, sense);
        Ending::apart(self.speed().print_cycle + time, status | unprintable)
    }

    fn sense(&self, errors: Sense) -> Vec<u8> {
        errors.0[..if self.control.is_some() { 6 } else { 1 }].to_vec()
    }

    /// It has a buffer, so it cannot overrun. An equipment check is a hammer that has misfired, a
    /// data check a code that no slug has, and unit exception the hole in channel 12.
    fn errors(&self, command: Command) -> &'static [Failure] {
        match (command.is_write(), command.0 >> 3) {
            _ if !matches!(command.0 & 7, 1 | 3) => &[],
            (true, 1..=3) => failures![EquipmentCheck, DataCheck, UnitException.at(AT_DEVICE_END)],
            (true, _) => failures![EquipmentCheck, DataCheck],
            (false, 1..=3) => failures![UnitException.at(AT_DEVICE_END)],
            (false, _) => &[],
        }
    }

    /// A 3211 says that either check has left the line wrongly printed.
    fn add_sense(&self, error: DeviceError, _is_short: bool, bytes: &mut [u8]) {
        if let (DeviceError::EquipmentCheck | DeviceError::DataCheck, Some(byte)) =
            (error, bytes.get_mut(1).filter(|_| self.control.is_some()))
        {
            *byte |= PRINT_CHECK;
        }
    }
}

record! {
    Printer {
        code_page: CodePage,
        carriage: CarriageTape,
        paper: Transcript,
        line: usize,
        is_struck: bool,
        character_set: CharacterSet,
        control: Option<Control3811> [since 2 else None],
    }
    check |state| state.line < state.carriage.lines();
}
