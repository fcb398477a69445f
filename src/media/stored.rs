//! Media in a snapshot.

use std::sync::Arc;

use bytes::Bytes;
use imbl::Vector;

use super::deck::{COLUMNS, Deck};
use super::library::{Contents, Library, Medium, MediumId, Origin, Usage};
use super::tape::{Tape, TapeRecord};
use super::{pack::Pack, transcript::Transcript};
use crate::arch::DeviceAddress;
use crate::snapshot::{choice, record, stored_as};

record! {
    Deck { codes: Bytes, binary: Option<Bytes> [since 2 else None] }
    check |state| state.codes.len().is_multiple_of(COLUMNS)
        && state.binary.iter().all(|binary| binary.len() == 2 * state.codes.len());
}
record! { Tape { records: Vector<TapeRecord> } }
choice! {
    TapeRecord { 0 => Block(data: Bytes), 1 => BadBlock(data: Bytes), 2 => TapeMark, 3 => Unreadable }
}

record! {
    Library { origins: Vector<Option<Origin>>, dismounted: Vector<Medium> }
    check |state| state.dismounted.iter().filter_map(|medium| medium.id).all(|id| state.has(id));
}
record! { Origin { fingerprint: u64, name: Option<Arc<String>> [since 2 else None] } }
record! { Medium { id: Option<MediumId>, drive: DeviceAddress, contents: Contents, usage: Usage } }
record! { MediumId { 0: usize } }
choice! { Contents { 0 => Tape(tape: Tape), 1 => Pack(pack: Pack) } }
record! { Usage { is_changed: bool, was_read_blank: bool, was_read_past_damage: bool } }

stored_as!(Transcript as String, Self::to_string, |text| {
    let mut paper = Self::default();
    paper.push(&text);
    Some(paper)
});
