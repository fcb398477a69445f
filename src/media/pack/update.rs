//! Bringing a pack's image up to date by writing only the tracks that have changed.

use std::{fs::File, io, path::Path};

use super::header::{self, Header};
use super::{Pack, PackFormat, Track, cckd_update, ckd, is_gzip};
use crate::media::journal::{Update, read_at};

impl Pack {
    /// The numbers of the tracks in which it differs from `other`.
    pub(crate) fn changed_tracks(&self, other: &Self) -> Vec<usize> {
        if self.tracks.ptr_eq(&other.tracks) {
            return Vec::new();
        }
        let differs = |a: &Track, b: &Track| !std::ptr::eq(a.bytes(), b.bytes()) && a != b;
        let pairs = self.tracks.iter().zip(&other.tracks).enumerate();
        let changed = pairs.filter(|(_, (a, b))| differs(a, b)).map(|(number, _)| number);
        changed.chain(other.tracks.len()..self.tracks.len()).collect()
    }

    /// The change that puts the tracks `changed` into the image in `file`, which is at `path`. None
    /// if they do not fit its layout, or are so many that a new image is less to write.
    pub(crate) fn update(
        &self,
        changed: &[usize],
        (file, path): (&File, &Path),
        format: PackFormat,
    ) -> io::Result<Option<Update>> {
        let header = Header::parse(&read_at(file, 0, header::LENGTH)?).ok();
        let tracks: Vec<_> = changed.iter().map(|&number| (number, &self.tracks[number])).collect();
        let fits = |header: &Header| {
            (header.format, header.model) == (format, self.model)
                && tracks.iter().all(|(_, track)| track.image_length() <= header.track_size)
        };
        // The journal has each track as it was and as it will be, so a track is written three times.
        let is_little = changed.len() * 3 < self.tracks.len();
        let Some(header) = header.filter(|header| fits(header) && is_little && !is_gzip(path))
        else {
            return Ok(None);
        };
        let Ok(first) = header.bytes(&self.tracks.iter().collect::<Vec<_>>()) else {
            return Ok(None);
        };
        let mut update = match format {
            PackFormat::Ckd => ckd::update(file.metadata()?.len(), &header, &tracks),
            PackFormat::Cckd => cckd_update::update(file, &header, &tracks)?,
        };
        if let Some(update) = &mut update {
            update.writes.push((header::LIST as u64, first[header::LIST..].to_vec()));
        }
        Ok(update)
    }
}
