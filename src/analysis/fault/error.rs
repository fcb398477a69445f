//! What an error shows the guest, and what it does to a command at each phase.

use super::Settings;
use crate::{
    CcwFlags, ChannelStatus, DeviceError, DeviceEvent, Failure, Harm, Phase, Reply, Time,
    UnitStatus,
};

/// A tape block shorter than this that gives a data check counts as noise in a gap, unless the
/// drive says that it was a block.
const SHORTEST_BLOCK: u16 = 12;

/// How far a fault parts a device end from a channel end with which it would have come.
const SEPARATOR: Time = Time::from_millis(1);

/// How long a disk takes to find that it cannot carry out a command (estimate).
const FRUITLESS: Time = Time::from_millis(1);

/// Garbling drops or picks this bit of each byte, as one bad track of a tape would. It changes
/// every letter and leaves a digit a digit, so that a guest goes on with wrong data and is not
/// saved by a data exception.
const BAD_TRACK: u8 = 0x01;

/// The sign that the guest gets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Symptom {
    Unit(UnitStatus),
    Channel(ChannelStatus),
    Damage,
    Busy,
    NotOperational,
    NoResponse,
    Lost,
    Late,
    Spurious,
    MachineCheck,
}

impl Symptom {
    pub(super) fn of(error: DeviceError) -> Self {
        match error {
            DeviceError::UnitException => Self::Unit(UnitStatus::UNIT_EXCEPTION),
            DeviceError::IncorrectLength => Self::Channel(ChannelStatus::INCORRECT_LENGTH),
            DeviceError::ProgramCheck => Self::Channel(ChannelStatus::PROGRAM_CHECK),
            DeviceError::ProtectionCheck => Self::Channel(ChannelStatus::PROTECTION_CHECK),
            DeviceError::ChannelDataCheck => Self::Channel(ChannelStatus::CHANNEL_DATA_CHECK),
            DeviceError::ChannelControlCheck => Self::Channel(ChannelStatus::CHANNEL_CONTROL_CHECK),
            DeviceError::InterfaceControlCheck => {
                Self::Channel(ChannelStatus::INTERFACE_CONTROL_CHECK)
            }
            DeviceError::ChainingCheck => Self::Channel(ChannelStatus::CHAINING_CHECK),
            DeviceError::Custom => Self::Channel(ChannelStatus::empty()),
            DeviceError::DamagedData => Self::Damage,
            DeviceError::Busy => Self::Busy,
            DeviceError::NotOperational => Self::NotOperational,
            DeviceError::NoResponse => Self::NoResponse,
            DeviceError::LostInterruption => Self::Lost,
            DeviceError::LateInterruption => Self::Late,
            DeviceError::SpuriousInterruption => Self::Spurious,
            DeviceError::MachineCheck => Self::MachineCheck,
            _ => Self::Unit(UnitStatus::UNIT_CHECK),
        }
    }

    /// The phase, for an error that has no choice of one.
    pub(super) fn only_phase(self) -> Option<Phase> {
        match self {
            Symptom::Busy | Symptom::NotOperational | Symptom::NoResponse => Some(Phase::Start),
            Symptom::Damage => Some(Phase::Data),
            _ => None,
        }
    }
}

/// What a fault has done to the command in hand.
#[derive(Clone, Copy, Debug, Default, serde::Serialize, serde::Deserialize)]
pub(super) struct Injection {
    /// Its data is wrong or incomplete, or it was not carried out.
    pub(super) is_harmed: bool,
    /// How many bytes the channel has fetched that the device never got.
    unsent: u16,
}

impl Settings {
    /// The phase at which the fault comes on the command of `event`, and what it does to the record.
    /// A user may ask for what the device cannot give, and then gets the error as it usually is.
    pub(super) fn course(&self, event: &DeviceEvent<'_>) -> (Phase, Harm) {
        let own = event.failure(self.error);
        let Failure { phases, harm, .. } = own.unwrap_or(self.error.usual());
        let phase = if self.is_phase_settled() { self.phase() } else { phases[0] };
        let has_default_harm = phase != Phase::Start && self.damage.is_none();
        (phase, if has_default_harm { harm } else { Harm::None })
    }

    /// Does what a failing command needs at this phase. Returns whether that was the fault itself.
    pub(super) fn inject(&self, event: &mut DeviceEvent<'_>, done: &mut Injection) -> bool {
        let (phase, harm) = self.course(event);
        match event.phase {
            Phase::Start if harm == Harm::NotDone => {
                let (data, latency, per_byte) = (Vec::new(), FRUITLESS, Time::ZERO);
                (event.reply, done.is_harmed) =
                    (Some(Reply::Send { data, latency, per_byte }), true);
            }
            Phase::Data if phase == Phase::Data => {
                done.is_harmed = self.damage.clone().unwrap_or_default().apply(&mut event.data);
                return done.is_harmed;
            }
            Phase::Data => self.harm_data(harm, event, done),
            Phase::ChannelEnd => self.end_transfer(phase, harm, event, done),
            _ => {}
        }
        if event.phase != phase {
            return false;
        }
        self.present(event);
        let is_refused = !event.status.is_empty()
            || !event.channel_status.is_empty()
            || matches!(event.reply, Some(Reply::NotOperational | Reply::Hang));
        done.is_harmed |= phase == Phase::Start && is_refused;
        true
    }

    fn harm_data(&self, harm: Harm, event: &mut DeviceEvent<'_>, done: &mut Injection) {
        let header = event.header_length();
        let length = event.data.len();
        match harm {
            // An odd number of bytes, so that the changes do not cancel in a simple checksum.
            Harm::Garbled if length > header => {
                let odd = ((length - header - 1) & !1) + 1;
                event.data[header..][..odd].iter_mut().for_each(|byte| *byte ^= BAD_TRACK);
                done.is_harmed = true;
            }
            Harm::CutShort => {
                let count = usize::from(event.ccw.count);
                let is_chained = event.ccw.flags.contains(CcwFlags::CHAIN_DATA);
                let whole = if is_chained { length } else { length.min(count) };
                let kept = match self.residual.filter(|_| !is_chained) {
                    Some(residual) => count.saturating_sub(residual.into()),
                    None => whole.div_ceil(2).max(header),
                };
                if kept >= whole {
                    return;
                }
                if event.ccw.command.is_read_backward() {
                    event.data.drain(..length - kept);
                } else {
                    event.data.truncate(kept);
                }
                done.is_harmed = true;
                if !event.ccw.command.is_read() {
                    done.unsent = (whole - kept).min(count) as u16;
                }
            }
            _ => {
                done.is_harmed |=
                    self.damage.as_ref().is_some_and(|damage| damage.apply(&mut event.data))
            }
        }
    }

    fn end_transfer(
        &self,
        phase: Phase,
        harm: Harm,
        event: &mut DeviceEvent<'_>,
        done: &Injection,
    ) {
        event.residual = self.residual.unwrap_or(event.residual.saturating_add(done.unsent));
        event.spoils |= matches!(harm, Harm::Garbled | Harm::CutShort);
        // A check of the channel's own keeps it from indicating incorrect length.
        if harm == Harm::CutShort && matches!(Symptom::of(self.error), Symptom::Channel(_)) {
            event.channel_status -= ChannelStatus::INCORRECT_LENGTH;
        }
        if phase == Phase::DeviceEnd && event.status.contains(UnitStatus::ENDS) {
            event.status -= UnitStatus::DEVICE_END;
            event.device_end.get_or_insert(SEPARATOR);
        }
    }

    fn present(&self, event: &mut DeviceEvent<'_>) {
        let effect = Symptom::of(self.error);
        // Device end is added to hold channel end back, so that the guest gets both at once.
        let ends = if event.status.contains(UnitStatus::CHANNEL_END) {
            UnitStatus::ENDS
        } else {
            UnitStatus::empty()
        };
        self.plant_sense(event);
        match effect {
            Symptom::Unit(status) => {
                // A search that fails is not satisfied.
                if event.is_on_a_disk() {
                    event.status -= UnitStatus::STATUS_MODIFIER;
                }
                event.status |= ends | status;
            }
            Symptom::Channel(status) => event.channel_status |= status,
            Symptom::Busy => event.status |= UnitStatus::BUSY,
            Symptom::NotOperational => event.reply = Some(Reply::NotOperational),
            Symptom::NoResponse => event.reply = Some(Reply::Hang),
            Symptom::Lost => (event.status, event.is_lost) = (event.status | ends, true),
            Symptom::Late | Symptom::Damage => {}
            Symptom::Spurious | Symptom::MachineCheck => return,
        }
        if let Some(bytes) = &self.status {
            event.status = UnitStatus::from_bits_retain(bytes[0]);
            event.channel_status = bytes
                .get(1)
                .map_or(event.channel_status, |&bits| ChannelStatus::from_bits_retain(bits));
        }
        if effect != Symptom::Busy {
            event.delay += self.delay_seconds.unwrap_or_default().0;
        }
    }

    fn plant_sense(&self, event: &mut DeviceEvent<'_>) {
        let given = self.sense.as_deref().unwrap_or_default();
        event.sense.splice(..given.len().min(event.sense.len()), given.iter().copied());
        let Some(first) = event.sense.first_mut() else { return };
        *first |= self.error.sense_bit();
        let is_short = event.ccw.command.is_read()
            && (event.ccw.flags.contains(CcwFlags::CHAIN_DATA)
                || event.phase != Phase::ChannelEnd
                || event.ccw.count.saturating_sub(event.residual) < SHORTEST_BLOCK);
        // A user who gives more than the first byte gets no more than was asked for.
        if given.len() < 2 || self.error.is_of_disks() || self.noise == Some(true) {
            let is_short = self.noise.unwrap_or(is_short);
            event.add_sense(self.error, is_short);
        }
    }
}
