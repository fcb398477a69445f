//! The volume label and the table of contents, as OS/360 and DOS/360 both lay them out.
//!
//! The table is made of data set control blocks. Offsets here are into a block's data area.

use std::ops::Range;

use super::{CkdRecord, DiskModel, Pack, Track, TrackAddress};
use crate::arch::ebcdic::{BLANK, CodePage};
use crate::results::{Cell, Diagnostic, Result, Table};

const LABEL_LENGTH: usize = 80;
const SERIAL: Range<usize> = 4..10;
const VTOC_POINTER: Range<usize> = 11..16;
const OWNER: Range<usize> = 41..51;

/// A disabled wait with code 00000F, and a no-operation: IPL from a pack that has no system.
const IPL_RECORD: [u8; 24] =
    [0, 6, 0, 0, 0, 0, 0, 0x0F, 3, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0, 0];
const BOOTSTRAP_LENGTH: usize = 144;

const KEY_LENGTH: usize = 44;
const DATA_LENGTH: usize = 96;

// A block's first byte gives its format.
const DATA_SET: u8 = 0xF1;
const MORE_EXTENTS: u8 = 0xF3;
const VOLUME: u8 = 0xF4;
const FREE_SPACE: u8 = 0xF5;

const CREATED: usize = 9;
const ORGANISATION: usize = 38;
const RECORD_FORMAT: usize = 40;
const BLOCK_SIZE: usize = 42;
const RECORD_SIZE: usize = 44;
/// A data set's first three extents, or the table's own.
const EXTENTS: usize = 61;
const NEXT_BLOCK: usize = 91;
/// A type, a number, and the first and last track.
const EXTENT: usize = 10;

/// A data set has at most 256 extents, and a block holds 13. A longer chain is a loop.
const CHAIN_LIMIT: usize = 22;

/// What the format 4 block says of the device, from its track length to its directory blocks a track.
const fn device_constants(model: DiskModel) -> [u8; 10] {
    match model {
        DiskModel::Ibm2311 => [0x0E, 0x29, 81, 20, 20, 1, 0x02, 0x19, 16, 10],
        DiskModel::Ibm2314 => [0x1C, 0x7E, 146, 45, 45, 1, 0x02, 0x16, 25, 17],
        DiskModel::Ibm3330 => [0x33, 0x6D, 191, 191, 56, 1, 0x02, 0x00, 39, 28],
    }
}

const fn blocks_a_track(model: DiskModel) -> u8 {
    device_constants(model)[8]
}

fn ebcdic(text: &str) -> Vec<u8> {
    CodePage::default().encode_all(text).unwrap_or_default()
}

fn text(bytes: &[u8]) -> String {
    CodePage::default().graphics(bytes).trim_end().to_owned()
}

fn halfword(bytes: &[u8], at: usize) -> u64 {
    u16::from_be_bytes([bytes[at], bytes[at + 1]]).into()
}

fn track_address(bytes: &[u8]) -> TrackAddress {
    TrackAddress::from_bytes(bytes.first_chunk().copied().unwrap_or_default())
}

/// `text` in capitals, filled with blanks to the length of `field`.
fn label_field(what: &str, text: &str, field: Range<usize>) -> Result<Vec<u8>> {
    let mut bytes = ebcdic(&text.to_ascii_uppercase());
    if bytes.len() > field.len() || !text.chars().all(|character| matches!(character, ' '..='~')) {
        let cause = format!("{what} has at most {} characters, all from ASCII", field.len());
        return Err(Diagnostic::error(cause));
    }
    bytes.resize(field.len(), BLANK);
    Ok(bytes)
}

/// The blocks with which an empty table begins, if it takes the rest of cylinder 0.
fn first_blocks(model: DiskModel) -> [(Vec<u8>, Vec<u8>); 2] {
    let (heads, spare) = (model.heads(), model.spare_cylinders());
    let (primary, track) = (model.cylinders() - spare, |head| TrackAddress { cylinder: 0, head });
    let unused = u16::from(blocks_a_track(model)) * (heads - 1) - 2;
    let mut volume = [
        &[VOLUME][..],
        &track(1).id(2),
        &unused.to_be_bytes(),
        &TrackAddress { cylinder: primary, head: 0 }.bytes(),
        &(spare * heads).to_be_bytes(),
        &[0, 1, 0, 0],
        &TrackAddress { cylinder: model.cylinders(), head: heads }.bytes(),
        &device_constants(model),
    ]
    .concat();
    volume.resize(EXTENTS, 0);
    volume.extend([&[1, 0][..], &track(1).bytes(), &track(heads - 1).bytes()].concat());
    // The one free extent: its first track, and how many whole cylinders it has.
    let free = [&[5; 4][..], &heads.to_be_bytes(), &(primary - 1).to_be_bytes()].concat();
    [(vec![4; KEY_LENGTH], volume), (free, vec![FREE_SPACE])]
}

impl Pack {
    /// An initialised pack, whose empty table of contents takes the rest of cylinder 0.
    pub(crate) fn labelled(model: DiskModel, serial: &str, owner: &str) -> Result<Self> {
        let (mut pack, track) = (Self::blank(model), |head| TrackAddress { cylinder: 0, head });
        let mut label = ebcdic("VOL1");
        label.extend(label_field("a volume serial", serial, SERIAL)?);
        label.extend(ebcdic("0").into_iter().chain(track(1).id(1)));
        label.resize(OWNER.start, BLANK);
        label.extend(label_field("an owner", owner, OWNER)?);
        label.resize(LABEL_LENGTH, BLANK);
        let first =
            [("IPL1", IPL_RECORD.into()), ("IPL2", vec![0; BOOTSTRAP_LENGTH]), ("VOL1", label)];
        pack.fill(track(0), &first.map(|(key, data)| (ebcdic(key), data)));
        let mut blocks = Vec::from(first_blocks(model));
        for head in 1..model.heads() {
            blocks.resize(blocks_a_track(model).into(), Default::default());
            for (key, data) in &mut blocks {
                key.resize(KEY_LENGTH, 0);
                data.resize(DATA_LENGTH, 0);
            }
            pack.fill(track(head), &std::mem::take(&mut blocks));
        }
        Ok(pack)
    }

    /// Formats a track with these keys and data.
    fn fill(&mut self, address: TrackAddress, areas: &[(Vec<u8>, Vec<u8>)]) {
        let records = (areas.iter().zip(1..)).map(|((key, data), at)| CkdRecord {
            id: address.id(at),
            key,
            data,
            overflows: false,
        });
        let blank = Track::blank(address);
        self.set_track(address, Track::new(blank.home_address(), blank.records().chain(records)));
    }

    fn label(&self) -> Option<&[u8]> {
        let is_label = |record: &CkdRecord<'_>| {
            record.key == ebcdic("VOL1") && record.data.len() >= LABEL_LENGTH
        };
        self.track(TrackAddress::default())?.records().find(is_label).map(|record| record.data)
    }

    /// The control block whose identifier is `id`.
    fn block(&self, id: &[u8]) -> Option<CkdRecord<'_>> {
        self.track(track_address(id))?.records().filter(is_block).find(|record| record.id == id)
    }

    /// The label, and the data sets in the table of contents.
    pub(crate) fn listing(&self) -> Vec<Table> {
        let mut volume = Table::new("Volume", &["Device", "Cylinders", "Serial", "Owner", "VTOC"]);
        let label = self.label();
        let first = label.and_then(|label| self.block(&label[VTOC_POINTER]));
        let vtoc = first
            .filter(|block| block.data[0] == VOLUME)
            .map(|block| extent(&block.data[EXTENTS..]));
        let field =
            |field: Range<usize>| label.map(|data| text(&data[field])).unwrap_or_default().into();
        volume.rows.push(vec![
            self.model.name().into(),
            u64::from(self.image_cylinders).into(),
            field(SERIAL),
            field(OWNER),
            vtoc.map(describe).unwrap_or_default().into(),
        ]);
        volume.notes.extend(match (label, vtoc) {
            (None, _) => Some("The pack has no volume label.".to_owned()),
            (_, None) => Some("The label does not lead to a table of contents.".to_owned()),
            _ => None,
        });
        [volume].into_iter().chain(vtoc.map(|vtoc| self.data_sets(vtoc))).collect()
    }

    fn data_sets(&self, (first, last): (TrackAddress, TrackAddress)) -> Table {
        let columns =
            ["Name", "Created", "DSORG", "RECFM", "LRECL", "BLKSIZE", "Tracks", "Extents"];
        let mut table = Table::new("Data sets", &columns);
        let tracks = self.tracks().take(self.model.number(last) + 1).skip(self.model.number(first));
        let blocks = tracks.flat_map(Track::records).filter(is_block);
        table.rows.extend(
            blocks.filter(|block| block.data[0] == DATA_SET).map(|block| self.data_set(block)),
        );
        let note =
            if table.rows.is_empty() { "There are none." } else { "Extents are cylinder/head." };
        table.notes.push(note.to_owned());
        table
    }

    fn data_set(&self, block: CkdRecord<'_>) -> Vec<Cell> {
        let CkdRecord { key, data, .. } = block;
        let chain = std::iter::successors(Some(block), |last| self.block(&last.data[NEXT_BLOCK..]));
        let more = chain.take(CHAIN_LIMIT).filter(|block| block.data[0] == MORE_EXTENTS);
        let extents: Vec<_> = [&data[EXTENTS..]]
            .into_iter()
            .chain(more.flat_map(|block| [&block.key[4..], &block.data[1..]]))
            .flat_map(|area| area.chunks_exact(EXTENT))
            .filter(|extent| extent[0] != 0)
            .map(extent)
            .collect();
        let size =
            |&(first, last)| (self.model.number(last) + 1).saturating_sub(self.model.number(first));
        let created = match halfword(data, CREATED + 1) {
            0 => String::new(),
            day => format!("{}.{day:03}", 1900 + u16::from(data[CREATED])),
        };
        let organisations = [(0x80, "IS"), (0x40, "PS"), (0x20, "DA"), (0x02, "PO"), (0x01, "U")];
        let format = ["", "V", "F", "U"][usize::from(data[RECORD_FORMAT] >> 6)];
        let options = [(0x10, "B"), (0x08, "S"), (0x20, "T"), (0x04, "A"), (0x02, "M")];
        vec![
            text(key).into(),
            created.into(),
            letters(data[ORGANISATION], organisations).into(),
            format!("{format}{}", letters(data[RECORD_FORMAT], options)).into(),
            halfword(data, RECORD_SIZE).into(),
            halfword(data, BLOCK_SIZE).into(),
            (extents.iter().map(size).sum::<usize>() as u64).into(),
            extents.into_iter().map(describe).collect::<Vec<_>>().join(" ").into(),
        ]
    }
}

fn is_block(record: &CkdRecord<'_>) -> bool {
    record.key.len() == KEY_LENGTH && record.data.len() == DATA_LENGTH
}

fn extent(bytes: &[u8]) -> (TrackAddress, TrackAddress) {
    (track_address(&bytes[2..]), track_address(&bytes[6..]))
}

fn describe((first, last): (TrackAddress, TrackAddress)) -> String {
    format!("{}/{}-{}/{}", first.cylinder, first.head, last.cylinder, last.head)
}

fn letters(byte: u8, names: [(u8, &str); 5]) -> String {
    names.into_iter().filter(|(bit, _)| byte & bit != 0).map(|(_, name)| name).collect()
}
