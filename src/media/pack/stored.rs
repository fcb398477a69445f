//! A pack in a snapshot.

use bytes::Bytes;
use imbl::Vector;

use super::{CYLINDER_LIMIT, DiskModel, Pack, Spoiled, Spot, TRACK_LIMIT, Track, TrackAddress};
use crate::snapshot::{choice, record, stored_as};

choice! { DiskModel { 0 => Ibm2311, 1 => Ibm2314, 2 => Ibm3330 } }
record! { TrackAddress { cylinder: u16, head: u16 } }
record! {
    Track { 0: Bytes }
    check |it| it.image_length() <= TRACK_LIMIT && *it == Self::new(it.home_address(), it.records());
}
record! {
    Pack { model: DiskModel, tracks: Vector<Track>, image_cylinders: u16, spoiled: Spoiled [since 2 else Spoiled::default()] }
    check |it| it.tracks.len() == usize::from(it.cylinders()) * usize::from(it.model.heads())
        && (it.model.cylinders()..=CYLINDER_LIMIT).contains(&it.cylinders())
        && (1..=it.cylinders()).contains(&it.image_cylinders);
}
choice! { Spot { 0 => HomeAddress, 1 => Record(index: usize) } }
stored_as!(Spoiled as Vec<(usize, Spot)>, |it| it.0.iter().copied().collect(), |spots| Some(Self(
    spots.into()
)));
