//! Hercules's plain format: after the header, each track in a slot of the same size.

use bytes::Bytes;

use super::header::{self, Header};
use super::{Track, damaged, too_many_cylinders};
use crate::{media::journal::Update, results::Result};

pub(super) fn parse(image: &Bytes, header: &Header) -> Result<Vec<Track>> {
    let &Header { model, track_size, .. } = header;
    let cylinder_size = track_size * usize::from(model.heads());
    let cylinders = (image.len() - header::LENGTH) / cylinder_size;
    too_many_cylinders(cylinders)?;
    if cylinders == 0 || image.len() != header::LENGTH + cylinders * cylinder_size {
        return Err(damaged(image.len(), format!("the file ends inside cylinder {cylinders}")));
    }
    let track = |(number, start): (usize, usize)| {
        let (address, slot) = (model.address(number), image.slice(start..start + track_size));
        // SIMH wants one cylinder more than the drive has, and people give it one of zeros.
        if address.cylinder >= model.cylinders() && slot.iter().all(|&byte| byte == 0) {
            return Ok(Track::blank(address));
        }
        Track::parse(slot, address).map_err(|(at, cause)| damaged(start + at, cause))
    };
    (header::LENGTH..image.len()).step_by(track_size).enumerate().map(track).collect()
}

pub(super) fn append(image: &mut Vec<u8>, header: &Header, tracks: &[&Track]) {
    image.reserve_exact(tracks.len() * header.track_size);
    for (number, track) in tracks.iter().enumerate() {
        append_slot(image, header, number, track);
    }
}

fn append_slot(image: &mut Vec<u8>, header: &Header, number: usize, track: &Track) {
    let end = image.len() + header.track_size;
    image.extend(header.model.address(number).home_address());
    track.append_records(image);
    image.resize(end, 0);
}

/// The change that puts `tracks`, each with its number, into an image of `length` bytes. None if
/// the image ends before one of them.
pub(super) fn update(length: u64, header: &Header, tracks: &[(usize, &Track)]) -> Option<Update> {
    let write = |&(number, track): &(usize, &Track)| {
        let (start, mut slot) = ((header::LENGTH + number * header.track_size) as u64, Vec::new());
        append_slot(&mut slot, header, number, track);
        (start < length).then_some((start, slot))
    };
    Some(Update { writes: tracks.iter().map(write).collect::<Option<_>>()?, length })
}
