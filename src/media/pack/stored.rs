//! A pack in a snapshot.

use bytes::Bytes;
use imbl::Vector;

use super::{
    CYLINDER_LIMIT, DiskModel, Pack, Spoiled, TRACK_LIMIT, Track, TrackAddress, TrackArea,
};
use crate::snapshot::{choice, record, stored_as};

choice! { DiskModel { 0 => Ibm2311, 1 => Ibm2314, 2 => Ibm3330 } }
record! { TrackAddress { cylinder: u16, head: u16 } }
record! {
    Track { 0: Bytes }
    check |state| state.image_length() <= TRACK_LIMIT && *state == Self::new(state.home_address(), state.records());
}
record! {
    Pack { model: DiskModel, tracks: Vector<Track>, image_cylinders: u16, spoiled: Spoiled [since 2 else Spoiled::default()] }
    check |state| state.tracks.len() == usize::from(state.cylinders()) * usize::from(state.model.heads())
        && (state.model.cylinders()..=CYLINDER_LIMIT).contains(&state.cylinders())
        && (1..=state.cylinders()).contains(&state.image_cylinders);
}
choice! { TrackArea { 0 => HomeAddress, 1 => Record(index: usize) } }
stored_as!(
    Spoiled as Vec<(usize, TrackArea)>,
    |spoiled| spoiled.0.iter().copied().collect(),
    |spots| Some(Self(spots.into()))
);
