//! Changing some tracks of a compressed image in place.
//!
//! What no table and no track takes is free space. A changed track gives up its place, and takes
//! the first that fits. Hercules expects the free spaces in a chain, each beginning with the place
//! of the next and its own length, and their totals in the second header.

use std::{collections::BTreeSet, fs::File, io, ops::Range};

use super::cckd::{
    ByteOrder, CYLINDERS, FILE_SIZE, GROUP, NULL_FORMAT, PRIMARY_ENTRIES, PRIMARY_TABLE,
    SECONDARY_ENTRY, append_track,
};
use super::{Track, header::Header};
use crate::media::file;
use crate::media::journal::{Update, read_at};

const TABLE: usize = GROUP * SECONDARY_ENTRY;

/// A free space must have room for its link in the chain.
const LINK: usize = 8;

/// A track's place. At place 0 it is a null track, whose format is its length.
#[derive(Clone, Copy)]
struct TrackEntry {
    start: usize,
    length: usize,
    room: usize,
}

/// A secondary table. At place 0 it is not in the file, and all its tracks are null.
struct SecondaryTable {
    start: usize,
    entries: Vec<TrackEntry>,
}

struct CckdLayout {
    order: ByteOrder,
    tracks: usize,
    tables: Vec<SecondaryTable>,
}

struct FreeSpace {
    /// In order of place.
    gaps: Vec<Range<usize>>,
    /// Where the file ends.
    end: usize,
}

impl CckdLayout {
    /// None if the tables are not all in the file.
    fn read(file: &File) -> io::Result<Option<Self>> {
        let whole = |at: usize, length: usize| {
            read_at(file, at as u64, length)
                .map(|bytes| Some(bytes).filter(|bytes| bytes.len() == length))
        };
        let Some(head) = whole(0, PRIMARY_TABLE)? else { return Ok(None) };
        let order = ByteOrder::of(&head);
        let groups = order.number(&head[PRIMARY_ENTRIES..][..4]);
        if groups > GROUP {
            return Ok(None);
        }
        let Some(primary) = whole(PRIMARY_TABLE, groups * 4)? else { return Ok(None) };
        let null = usize::from(head[NULL_FORMAT]);
        let entry = |bytes: &[u8]| {
            let [start, length, room] = [0..4, 4..6, 6..8].map(|field| order.number(&bytes[field]));
            TrackEntry { start, length, room: room.max(length) }
        };
        let mut tables = Vec::new();
        for start in primary.chunks(4).map(|bytes| order.number(bytes)) {
            let entries = match start {
                0 => vec![TrackEntry { start: 0, length: null, room: null }; GROUP],
                _ => match whole(start, TABLE)? {
                    Some(bytes) => bytes.chunks(SECONDARY_ENTRY).map(entry).collect(),
                    None => return Ok(None),
                },
            };
            tables.push(SecondaryTable { start, entries });
        }
        let cylinders = ByteOrder::Little.number(&head[CYLINDERS..][..4]);
        let heads = Header::parse(&head).map_or(0, |header| usize::from(header.model.heads()));
        Ok(Some(Self { order, tracks: (cylinders * heads).min(groups * GROUP), tables }))
    }

    fn stored_tracks(&self) -> impl Iterator<Item = &TrackEntry> {
        self.tables.iter().flat_map(|table| &table.entries).filter(|entry| entry.start != 0)
    }

    /// None if two things overlap, one is outside the file, or a space is too small for the chain.
    fn free_space(&self, file_size: usize) -> Option<FreeSpace> {
        let tables =
            self.tables.iter().filter(|table| table.start != 0).map(|table| (table.start, TABLE));
        let mut used: Vec<_> =
            tables.chain(self.stored_tracks().map(|entry| (entry.start, entry.room))).collect();
        used.sort_unstable();
        let mut free = FreeSpace { gaps: Vec::new(), end: PRIMARY_TABLE + self.tables.len() * 4 };
        for (start, length) in used {
            match start.checked_sub(free.end)? {
                0 => {}
                1..LINK => return None,
                _ => free.gaps.push(free.end..start),
            }
            free.end = start + length;
        }
        (free.end <= file_size).then_some(free)
    }

    /// The second header's totals and the chain of free spaces.
    fn accounts(&self, FreeSpace { gaps, end }: &FreeSpace) -> Vec<(usize, Vec<u8>)> {
        let place = |index: usize| gaps.get(index).map_or(0, |gap| gap.start);
        let within: usize = self.stored_tracks().map(|entry| entry.room - entry.length).sum();
        let free = within + gaps.iter().map(Range::len).sum::<usize>();
        let largest = gaps.iter().map(Range::len).max().unwrap_or_default();
        let totals = [*end, end - free, place(0), free, largest, gaps.len(), within];
        let link = |(index, gap): (usize, &Range<usize>)| {
            (gap.start, self.order.words([place(index + 1), gap.len()]))
        };
        gaps.iter().enumerate().map(link).chain([(FILE_SIZE, self.order.words(totals))]).collect()
    }
}

impl FreeSpace {
    fn take(&mut self, length: usize) -> usize {
        let fits = |gap: &&mut Range<usize>| gap.len() == length || gap.len() >= length + LINK;
        let next = self.gaps.iter_mut().find(fits).map_or(&mut self.end, |gap| &mut gap.start);
        let start = std::mem::replace(next, *next + length);
        self.gaps.retain(|gap| !gap.is_empty());
        start
    }
}

/// The change that puts `tracks`, each with its number, into the image in `file`.
pub(super) fn update(
    file: &File,
    header: &Header,
    tracks: &[(usize, &Track)],
) -> io::Result<Option<Update>> {
    let has_them = |layout: &CckdLayout| tracks.iter().all(|(number, _)| *number < layout.tracks);
    let Some(mut layout) = CckdLayout::read(file)?.filter(has_them) else { return Ok(None) };
    for (number, _) in tracks {
        layout.tables[number / GROUP].entries[number % GROUP].start = 0;
    }
    let Some(mut free) = layout.free_space(file.metadata()?.len() as usize) else {
        return Ok(None);
    };
    let (order, mut writes) = (layout.order, Vec::new());
    for &(number, track) in tracks {
        let mut stored = Vec::new();
        let (_, length) = append_track(&mut stored, track, header.model.address(number));
        let start = if stored.is_empty() { 0 } else { free.take(length) };
        layout.tables[number / GROUP].entries[number % GROUP] =
            TrackEntry { start, length, room: length };
        writes.push((start, stored));
    }
    for group in tracks.iter().map(|(number, _)| number / GROUP).collect::<BTreeSet<_>>() {
        let table = &mut layout.tables[group];
        if table.start == 0 {
            table.start = free.take(TABLE);
            writes.push((PRIMARY_TABLE + group * 4, order.bytes(table.start, 4)));
        }
        let fields = |entry: &TrackEntry| [(entry.start, 4), (entry.length, 2), (entry.room, 2)];
        let fields = table.entries.iter().flat_map(fields);
        writes.push((table.start, fields.flat_map(|(it, size)| order.bytes(it, size)).collect()));
    }
    writes.extend(layout.accounts(&free));
    let writes = writes.into_iter().map(|(at, bytes)| (at as u64, bytes)).collect();
    Ok(Some(Update { writes, length: free.end as u64 })
        .filter(|update| update.length <= file::SIZE_LIMIT))
}
