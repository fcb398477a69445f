//! The five interruption classes and their codes.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Address, Csw, DeviceAddress, Psw};

/// An interruption class, in the order of the old PSWs in storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum InterruptionClass {
    /// The timer, the interrupt key or an external signal.
    External,
    /// SUPERVISOR CALL.
    Svc,
    /// A program exception.
    Program,
    /// A machine check.
    MachineCheck,
    /// Status from a channel or device.
    Io,
}

impl InterruptionClass {
    /// Every class.
    pub const ALL: [Self; 5] =
        [Self::External, Self::Svc, Self::Program, Self::MachineCheck, Self::Io];

    /// Where the current PSW is stored.
    pub const fn old_psw(self) -> Address {
        Address::new(24 + 8 * self as u32)
    }

    /// Where the next PSW is fetched.
    pub const fn new_psw(self) -> Address {
        Address::new(88 + 8 * self as u32)
    }
}

impl fmt::Display for InterruptionClass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::External => "external",
            Self::Svc => "SVC",
            Self::Program => "program",
            Self::MachineCheck => "machine check",
            Self::Io => "I/O",
        })
    }
}

/// An interruption, as it will be stored for the guest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Interruption {
    /// Which old and new PSW it uses.
    pub class: InterruptionClass,
    /// The SVC number, exception code, device address or external source bits.
    pub code: u16,
    /// The halfwords in the instruction that caused it, or 0.
    pub length_code: u8,
    /// What an I/O interruption stores at location 64.
    pub csw: Option<Csw>,
}

impl Interruption {
    /// The external interruption code of the interval timer.
    pub const TIMER: u16 = 0x80;
    /// The external interruption code of the interrupt key.
    pub const INTERRUPT_KEY: u16 = 0x40;

    /// An interruption with no length code and no CSW.
    pub const fn new(class: InterruptionClass, code: u16) -> Self {
        Self { class, code, length_code: 0, csw: None }
    }

    /// An I/O interruption.
    pub const fn io(device: DeviceAddress, csw: Csw) -> Self {
        Self { csw: Some(csw), ..Self::new(InterruptionClass::Io, device.get()) }
    }

    /// The device, if this is an I/O interruption.
    pub fn device(&self) -> Option<DeviceAddress> {
        (self.class == InterruptionClass::Io).then(|| DeviceAddress::new(self.code))
    }

    /// What its code means, as in `SVC 7`, `device 00E` or `timer`.
    pub fn cause(&self) -> String {
        match (self.class, self.code) {
            (InterruptionClass::Svc, code) => format!("SVC {code}"),
            (InterruptionClass::Io, code) => format!("device {}", DeviceAddress::new(code)),
            (InterruptionClass::External, Self::TIMER) => "timer".into(),
            (InterruptionClass::External, Self::INTERRUPT_KEY) => "interrupt key".into(),
            (InterruptionClass::Program, code)
                if let Some(name) = ProgramException::name_of(code) =>
            {
                name.into()
            }
            (_, code) => format!("code {code:04X}"),
        }
    }

    /// Whether the masks of `psw` let it in.
    pub fn is_allowed_by(&self, psw: &Psw) -> bool {
        match self.class {
            InterruptionClass::External => psw.system_mask & Psw::EXTERNAL_MASK != 0,
            InterruptionClass::Io => {
                psw.system_mask & DeviceAddress::new(self.code).mask_bit() != 0
            }
            InterruptionClass::MachineCheck => psw.machine_check_mask,
            InterruptionClass::Svc | InterruptionClass::Program => true,
        }
    }
}

/// The cause of a program interruption. The discriminant is its code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the manual's names need no gloss")]
pub enum ProgramException {
    Operation = 1,
    PrivilegedOperation,
    Execute,
    Protection,
    Addressing,
    Specification,
    Data,
    FixedPointOverflow,
    FixedPointDivide,
    DecimalOverflow,
    DecimalDivide,
    ExponentOverflow,
    ExponentUnderflow,
    Significance,
    FloatingPointDivide,
}

impl ProgramException {
    /// The manual's name for a program interruption code.
    pub fn name_of(code: u16) -> Option<&'static str> {
        const NAMES: [&str; 15] = [
            "operation",
            "privileged operation",
            "execute",
            "protection",
            "addressing",
            "specification",
            "data",
            "fixed-point overflow",
            "fixed-point divide",
            "decimal overflow",
            "decimal divide",
            "exponent overflow",
            "exponent underflow",
            "significance",
            "floating-point divide",
        ];
        NAMES.get(usize::from(code).checked_sub(1)?).copied()
    }
}
