//! `[[judge.expect]]`: the verdicts that some of a campaign's cases must have.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use toml::Spanned;

use super::lists::{Choice, Many, NumberRange, Numbers};
use super::{List, named};
use crate::analysis::{Commands, InterruptSource};
use crate::arch::{Address, Command, DeviceAddress, Phase};
use crate::results::{Result, Verdict};
use crate::{experiment::layers::Layers, machine::DeviceError, monitor::Setup};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CaseExpectTable {
    device: List<Choice<DeviceAddress>>,
    command: List<Choice<Commands>>,
    error: List<Choice<DeviceError>>,
    phase: List<Choice<Phase>>,
    nth: List<NumberRange>,
    times: List<NumberRange>,
    interruption: List<InterruptSource>,
    from: Option<Spanned<String>>,
    to: Option<Spanned<String>>,
    verdict: Many<Verdict>,
}

/// What a case is selected by.
pub(crate) enum CaseKeys {
    Error {
        device: DeviceAddress,
        commands: Commands,
        /// The command at that position, if the fault-free run has one.
        code: Option<Command>,
        error: DeviceError,
        phase: Option<Phase>,
        nth: u64,
        times: u64,
    },
    Interruption {
        address: Address,
        cause: InterruptSource,
        nth: u64,
    },
}

/// A table that has been checked. A key that it lacks selects every case.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CaseExpectation {
    devices: Option<Vec<DeviceAddress>>,
    commands: Option<Vec<Commands>>,
    errors: Option<Vec<DeviceError>>,
    phases: Option<Vec<Phase>>,
    nth: Option<Numbers>,
    times: Option<Numbers>,
    causes: Option<Vec<InterruptSource>>,
    addresses: Option<RangeInclusive<Address>>,
    pub(crate) verdicts: Vec<Verdict>,
}

impl CaseExpectTable {
    pub(super) fn read(&self, layers: &Layers, setup: &Setup<'_>) -> Result<CaseExpectation> {
        let devices = named(&self.device);
        for (&device, list) in devices.iter().flatten().zip(self.device.iter().cycle()) {
            setup.device(device).map_err(|error| layers.locate(list.span(), error))?;
        }
        let address = |text: &Option<Spanned<String>>| {
            let read = |text: &Spanned<String>| {
                setup.address(text.get_ref()).map_err(|error| layers.locate(text.span(), error))
            };
            text.as_ref().map(read).transpose()
        };
        let (from, to) = (address(&self.from)?, address(&self.to)?);
        let numbers = |list: &List<NumberRange>| list.as_ref()?.get_ref().numbers();
        Ok(CaseExpectation {
            devices,
            commands: named(&self.command),
            errors: named(&self.error),
            phases: named(&self.phase),
            nth: numbers(&self.nth),
            times: numbers(&self.times),
            causes: self.interruption.as_ref().map(|list| list.get_ref().0.clone()),
            addresses: (from.or(to))
                .map(|_| from.unwrap_or_default()..=to.unwrap_or(Address::new(u32::MAX))),
            verdicts: self.verdict.0.clone(),
        })
    }
}

fn admits<T: PartialEq>(list: &Option<Vec<T>>, value: Option<T>) -> bool {
    list.as_ref().is_none_or(|list| value.is_some_and(|value| list.contains(&value)))
}

impl CaseExpectation {
    pub(crate) fn selects(&self, keys: &CaseKeys) -> bool {
        let has =
            |numbers: &Option<Numbers>, number| numbers.iter().all(|list| list.contains(number));
        match *keys {
            CaseKeys::Error { device, commands, code, error, phase, nth, times } => {
                let covers = |named: &Commands| {
                    *named == commands || code.is_some_and(|code| named.matches(code))
                };
                admits(&self.devices, Some(device))
                    && self.commands.as_ref().is_none_or(|list| list.iter().any(covers))
                    && admits(&self.errors, Some(error))
                    && admits(&self.phases, phase)
                    && has(&self.nth, nth)
                    && has(&self.times, times)
                    && self.causes.is_none()
                    && self.addresses.is_none()
            }
            CaseKeys::Interruption { address, cause, nth } => {
                admits(&self.causes, Some(cause))
                    && self.addresses.iter().all(|range| range.contains(&address))
                    && has(&self.nth, nth)
                    && has(&self.times, 1)
                    && self.devices.is_none()
                    && self.commands.is_none()
                    && self.errors.is_none()
                    && self.phases.is_none()
            }
        }
    }
}
