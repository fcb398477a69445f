//! Trace files. Each format holds the same flat rows, so any of them can be read back.

pub(crate) mod diff;
mod fields;
mod perfetto;
mod read;
pub(crate) mod summary;
mod write;

pub(crate) use self::read::{Row, TraceReader};
pub(crate) use self::{fields::Field, write::TraceWriter};

/// The version of the format, which the first row of a file gives.
const VERSION: u64 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum TraceFormat {
    JsonLines,
    Csv,
    /// The trace-event JSON that Perfetto and Chrome open.
    Perfetto,
}

impl TraceFormat {
    /// The format of a file that is to be written under `name`.
    pub(crate) fn of_name(name: &str) -> Option<Self> {
        let endings =
            [(".jsonl", Self::JsonLines), (".csv", Self::Csv), (".perfetto.json", Self::Perfetto)];
        endings.into_iter().find(|(ending, _)| name.ends_with(ending)).map(|(_, format)| format)
    }
}
