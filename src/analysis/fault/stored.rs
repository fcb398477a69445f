//! Faults in a snapshot, and what those of format 1 meant.
//!
//! There a fault that did not say otherwise came at channel end, and left the data good. It is
//! given the keys that say so, and goes on as it would have.

use super::{Fault, Settings, settings::Damage};
use crate::{
    Phase,
    machine::devices::Harm,
    snapshot::{Input, Stored},
};

impl Settings {
    fn spell_out_format_1(&mut self) {
        if self.command.is_none() || self.error.only_phase().is_some() {
            return;
        }
        let phase = *self.phase.get_or_insert(Phase::ChannelEnd);
        if phase != Phase::Start && self.error.usual().harm != Harm::None {
            self.damage.get_or_insert_with(Damage::harmless);
        }
    }
}

impl Stored for Settings {
    fn save(&self, out: &mut Vec<u8>) {
        self.to_json().to_string().save(out);
    }

    fn restore(input: &mut Input) -> Result<Self, crate::snapshot::Damage> {
        let text: String = input.take()?;
        let mut settings: Self =
            serde_json::from_str(&text).or(Err(crate::snapshot::Damage("fault")))?;
        if input.format() == 1 {
            settings.spell_out_format_1();
        }
        Ok(settings)
    }
}

impl Fault {
    /// A loaded fault's saved data, from what format 1 has.
    pub(crate) fn from_format_1(data: &str) -> Result<String, crate::snapshot::Damage> {
        let mut fault: Self =
            serde_json::from_str(data).or(Err(crate::snapshot::Damage("fault")))?;
        fault.settings.spell_out_format_1();
        serde_json::to_string(&fault).or(Err(crate::snapshot::Damage("fault")))
    }
}
