//! The texts in `[until]`, on the console or a printer, that end a run well.

use super::{ending::Ending, layers::Layers, lookout::Lookout, schema::UntilTable};
use crate::{
    arch::DeviceAddress,
    machine::{DeviceClass, Machine},
    results::Diagnostic,
};

#[derive(Clone, Debug, Default)]
pub(super) struct Goal {
    pub(super) console: Option<Lookout>,
    /// One for each printer, or none.
    pub(super) printers: Vec<(DeviceAddress, Lookout)>,
}

impl Goal {
    /// Watches, from now on, for each text that `until` gives, in place of the one before.
    pub(super) fn amend(
        &mut self,
        until: &UntilTable,
        layers: &Layers,
        machine: &Machine,
    ) -> Result<(), Diagnostic> {
        if until.quit {
            *self = Self::default();
            return Ok(());
        }
        if let Some(text) = &until.console {
            if machine.console().is_none() {
                return Err(layers.locate(text.span(), DeviceClass::Console.missing("a console")));
            }
            self.console = Some(Lookout::new(&text.get_ref().0, machine));
        }
        if let Some(text) = &until.printout {
            let printers = machine.units().iter().filter_map(|unit| {
                let paper = unit.device.paper().filter(|_| unit.class == DeviceClass::Printer)?;
                let (text, mark) = (text.get_ref().0.clone(), paper.len());
                Some((unit.address, Lookout { text, mark }))
            });
            self.printers = printers.collect();
            if self.printers.is_empty() {
                return Err(layers.locate(text.span(), DeviceClass::Printer.missing("a printer")));
            }
        }
        Ok(())
    }

    /// The ending that some text has just brought, if any has.
    pub(super) fn reached(&mut self, machine: &Machine) -> Option<Ending> {
        if self.console.as_mut().is_some_and(|lookout| lookout.has_seen(machine)) {
            return Some(Ending::Console);
        }
        let is_printed = self.printers.iter_mut().any(|(printer, lookout)| {
            let paper = machine.unit(*printer).and_then(|unit| unit.device.paper());
            paper.is_some_and(|paper| lookout.has_seen_in(paper))
        });
        is_printed.then_some(Ending::Printout)
    }

    /// Lets the text that has brought `ending` be seen again.
    pub(super) fn unsee(&mut self, ending: Ending) {
        match ending {
            Ending::Console => self.console.iter_mut().for_each(Lookout::unsee),
            Ending::Printout => self.printers.iter_mut().for_each(|(_, lookout)| lookout.unsee()),
            _ => {}
        }
    }

    pub(super) fn console_text(&self) -> Option<&str> {
        self.console.as_ref().map(Lookout::text)
    }

    pub(super) fn printed_text(&self) -> Option<&str> {
        self.printers.first().map(|(_, lookout)| lookout.text())
    }
}
