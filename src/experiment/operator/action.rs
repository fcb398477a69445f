//! What an operator can do.

use std::path::PathBuf;

use serde::Deserialize;

use crate::analysis::{Fault, FaultSettings};
use crate::machine::{DeviceClass, OperatorRequest};
use crate::monitor::{Loaded, System};
use crate::results::{Diagnostic, Result};
use crate::{arch::DeviceAddress, experiment::printouts};

/// The longest line that can be typed: several times the width of the paper.
const LINE_LIMIT: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Button {
    /// The console's request key: attention.
    Request,
    /// The CPU's interrupt key: an external interruption.
    Interrupt,
    /// The CPU's PSW restart key: a system reset, and then the PSW from location 0.
    Restart,
    /// Ends the run, as Ctrl-C does.
    Stop,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    Type(String),
    Press(Button),
    Ready(DeviceAddress),
    /// A medium is put on or taken off. One that is put on is part of the action.
    Change(DeviceAddress, OperatorRequest),
    Ipl(DeviceAddress),
    /// What a printer or punch has made is taken away, so that the rest goes to another file.
    TearOff(DeviceAddress),
    Arm(Box<FaultSettings>),
    Quit,
    HostAction(HostAction),
}

/// Something that is done outside the run. A snapshot does not keep the task, so that opening one
/// never writes a file that the user has not named.
#[derive(Clone, Debug)]
pub(crate) struct HostAction {
    pub(crate) task: Option<OperatorTask>,
}

#[derive(Clone, Debug)]
pub(crate) enum OperatorTask {
    /// The findings so far of the programs of this name.
    Show(String),
    Snapshot(PathBuf),
    /// The reel or pack that a drive has goes to a file.
    Save(DeviceAddress, PathBuf),
}

impl Action {
    /// Whether `system` has what the action needs.
    pub(crate) fn check(&self, system: &System) -> Result<()> {
        let machine = &system.machine;
        let console = || machine.console().ok_or_else(|| DeviceClass::Console.missing("a console"));
        let unit = |device| {
            let unit = machine.unit(device);
            unit.ok_or_else(|| Diagnostic::error(format!("there is no device {device}")))
        };
        match self {
            Self::Type(line) if line.chars().count() > LINE_LIMIT => Err(Diagnostic::error(
                format!("the line is longer than the limit of {LINE_LIMIT} characters"),
            )),
            Self::Type(line) => {
                let console = &console()?.device;
                let stray = line.chars().find(|&character| !console.has_key(character));
                stray.map_or(Ok(()), |character| {
                    Err(Diagnostic::error(format!("the console has no key for {character:?}")))
                })
            }
            Self::Press(Button::Request) => console().map(drop),
            Self::Ready(device) | Self::Ipl(device) => unit(*device).map(drop),
            Self::TearOff(device) if !printouts::can_tear_off(unit(*device)?) => {
                Err(Diagnostic::error(format!("device {device} is no printer or punch")))
            }
            Self::Arm(settings) => {
                settings.device.map(unit).transpose()?;
                arm(settings, &mut system.clone())
            }
            Self::Press(_)
            | Self::Change(..)
            | Self::TearOff(_)
            | Self::Quit
            | Self::HostAction(_) => Ok(()),
        }
    }
}

/// Loads a fault that counts commands and time from now.
pub(super) fn arm(settings: &FaultSettings, system: &mut System) -> Result<()> {
    system.load(Loaded::new(Fault::armed(settings.clone(), system.process_time())?)).map(drop)
}
