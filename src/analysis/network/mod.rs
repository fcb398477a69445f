//! A network of terminals that are not there: "messages arriving according to statistically
//! distributed frequencies and responses analyzed for validity as they are issued" (Keefe).

mod findings;
mod settings;
mod terminal;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::settings::{Settings, TEXT_LIMIT};
use self::terminal::Terminal;
use crate::{
    ChannelStatus, Command, Context, DeviceEvent, Guest, Linkages, Phase, Program, Reply, Report,
    Result, Setup, Time, UnitStatus,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Network {
    settings: Arc<Settings>,
    per_character: Time,
    /// In order of address.
    lines: Vec<TerminalLine>,
}

/// A terminal, with the command that is in progress on its line.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct TerminalLine {
    terminal: Terminal,
    began: Time,
    /// The record, once it has come to the channel.
    record: Option<Vec<u8>>,
}

/// The status with which a record counts as not having got through.
fn has_failed(event: &DeviceEvent<'_>) -> bool {
    let harmless = ChannelStatus::INCORRECT_LENGTH | ChannelStatus::PROGRAM_CONTROLLED;
    event.status.contains(UnitStatus::UNIT_CHECK) || !harmless.contains(event.channel_status)
}

impl Network {
    fn line_of(&self, event: &DeviceEvent<'_>) -> Option<usize> {
        self.lines.binary_search_by_key(&event.device, |line| line.terminal.address).ok()
    }

    fn next_move(&self) -> Option<Time> {
        self.lines.iter().filter_map(|line| line.terminal.next_move(&self.settings)).min()
    }

    fn set_alarm(&self, context: &mut Context<'_>) {
        match self.next_move() {
            Some(at) => context.set_alarm(at - context.process_time()),
            None => context.cancel_alarm(),
        }
    }

    fn reply_to(&mut self, line: usize, command: Command, now: Time) -> Option<Reply> {
        let TerminalLine { terminal, began, record } = &mut self.lines[line];
        (*began, *record) = (now, None);
        if command.is_read() && !command.is_read_backward() {
            terminal.give_up(&self.settings, now);
            terminal.is_read = true;
            Some(Reply::Await)
        } else if command.is_write() {
            Some(Reply::Receive {
                most: TEXT_LIMIT,
                latency: Time::ZERO,
                per_byte: self.per_character,
            })
        } else {
            // Enable, disable and the like need no work here.
            command.is_control().then_some(Reply::Complete)
        }
    }

    fn end_command(&mut self, line: usize, event: &DeviceEvent<'_>, now: Time) {
        let TerminalLine { terminal, began, record } = &mut self.lines[line];
        let record = record.take().filter(|_| !has_failed(event));
        if event.ccw.command.is_read() {
            (terminal.is_read, terminal.is_announced) = (false, false);
            if record.is_some() {
                terminal.delivered(&self.settings, now);
            }
        } else if let Some(record) = record.filter(|_| event.ccw.command.is_write()) {
            terminal.answered(
                &self.settings,
                &self.settings.code_page.graphics(&record),
                *began,
                now,
            );
        }
    }
}

impl Program for Network {
    const NAME: &'static str = "network";

    type Settings = Settings;

    fn load(mut settings: Settings, setup: &Setup<'_>) -> Result<Self> {
        settings.check(setup)?;
        settings.terminals.sort_unstable();
        let line = |&address| TerminalLine {
            terminal: Terminal::new(address),
            began: Time::ZERO,
            record: None,
        };
        Ok(Self {
            lines: settings.terminals.iter().map(line).collect(),
            per_character: settings.character_time(),
            settings: Arc::new(settings),
        })
    }

    fn is_sound(&self) -> bool {
        !self.settings.message.is_empty()
    }

    fn linkages(&self) -> Linkages {
        // What got through is judged once any faults have had their turn.
        let judged = Linkages::new().after_device([Phase::Data, Phase::ChannelEnd]);
        self.settings.terminals.iter().fold(judged, |linkages, &terminal| {
            linkages.stand_in(terminal).on_device(terminal, [Phase::Start, Phase::ChannelEnd])
        })
    }

    fn on_start(&mut self, guest: &mut Guest<'_>) {
        let start = guest.process_time().max(self.settings.start_seconds.0);
        self.lines.iter_mut().for_each(|line| line.terminal.compose(&self.settings, start));
        self.set_alarm(guest);
    }

    fn on_device(&mut self, context: &mut Context<'_>, event: &mut DeviceEvent<'_>) {
        let Some(line) = self.line_of(event) else { return };
        let TerminalLine { terminal, record, .. } = &self.lines[line];
        if event.phase == Phase::Start {
            event.reply = self.reply_to(line, event.ccw.command, context.process_time());
            self.set_alarm(context);
        } else if event.ccw.command.is_read()
            && record.is_some()
            && terminal.has_sent_all(&self.settings)
        {
            event.status |= UnitStatus::UNIT_EXCEPTION;
        }
    }

    fn after_device(&mut self, context: &mut Context<'_>, event: &DeviceEvent<'_>) {
        let Some(line) = self.line_of(event) else { return };
        if event.phase == Phase::Data {
            self.lines[line].record = Some(event.data.clone());
            return;
        }
        self.end_command(line, event, context.process_time());
        self.set_alarm(context);
        let has_finished = |line: &TerminalLine| line.terminal.has_finished(&self.settings);
        if self.settings.ends_run && self.lines.iter().all(has_finished) {
            context.finish("every terminal has finished.");
        }
    }

    fn on_alarm(&mut self, guest: &mut Guest<'_>) {
        let now = guest.process_time();
        for TerminalLine { terminal, .. } in &mut self.lines {
            if terminal.next_move(&self.settings).is_none_or(|at| at > now) {
                continue;
            }
            terminal.is_announced = true;
            if std::mem::take(&mut terminal.is_read) {
                let data = terminal.next_record(&self.settings);
                guest.reply(
                    terminal.address,
                    Reply::Send { data, latency: Time::ZERO, per_byte: self.per_character },
                );
            } else {
                guest.raise(terminal.address, UnitStatus::ATTENTION);
            }
        }
        self.set_alarm(guest);
    }

    fn has_plans(&self) -> bool {
        self.next_move().is_some()
    }

    fn report(&self, now: Time) -> Report {
        let close = |line: &TerminalLine| {
            let mut terminal = line.terminal.clone();
            terminal.give_up(&self.settings, now);
            terminal
        };
        findings::report(&self.settings, &self.lines.iter().map(close).collect::<Vec<_>>())
    }
}
