//! The 512 bytes with which both formats begin.

use super::{DiskModel, HOME_ADDRESS, PackFormat, TRACK_LIMIT, Track, damaged};
use crate::media::foreign;
use crate::results::{Diagnostic, Result};

pub(super) const LENGTH: usize = 512;

const CKD: &[u8; 8] = b"CKD_P370";
const CCKD: &[u8; 8] = b"CKD_C370";

// Where the fields are. Numbers are little-endian in every image.
const HEADS: usize = 8;
const TRACK_SIZE: usize = 12;
const DEVICE_TYPE: usize = 16;
const FILE_SEQUENCE: usize = 17;

/// Hercules has no place for a home address but the standard one, and refuses a track that has
/// another. So those go in a list here, in bytes that it leaves alone.
pub(super) const LIST: usize = 64;
const LIST_MARK: &[u8; 8] = b"VIGILHA1";
/// A run of tracks: its first, how many, and the bits in which each differs from the standard.
const RUN: usize = 4 + HOME_ADDRESS;
const RUN_LIMIT: usize = (LENGTH - LIST - LIST_MARK.len()) / RUN;

/// The other devices of which Hercules makes images, by the last two digits of their numbers.
const OTHER_DEVICES: [(u8, &str); 7] = [
    (0x05, "2305"),
    (0x40, "3340"),
    (0x45, "9345"),
    (0x50, "3350"),
    (0x75, "3375"),
    (0x80, "3380"),
    (0x90, "3390"),
];

pub(super) struct Header {
    pub(super) format: PackFormat,
    pub(super) model: DiskModel,
    /// The most bytes that a track takes.
    pub(super) track_size: usize,
}

/// The device's code, and the track size that Hercules requires of it.
const fn conventions(model: DiskModel) -> (u8, usize) {
    match model {
        DiskModel::Ibm2311 => (0x11, 4096),
        DiskModel::Ibm2314 => (0x14, 7680),
        DiskModel::Ibm3330 => (0x30, 13312),
    }
}

fn format_of(image: &[u8]) -> Result<PackFormat> {
    let refuse = |what: &str, help: &str| {
        Err(Diagnostic::error(format!("is {what}, which is not supported")).help(help))
    };
    let only_ckd = "a System/360 has count-key-data disks";
    match image.get(..CKD.len()).unwrap_or_default() {
        mark if mark == CKD => Ok(PackFormat::Ckd),
        mark if mark == CCKD => Ok(PackFormat::Cckd),
        b"CKD_S370" | b"CKD_S064" => refuse(
            "a Hercules shadow file",
            "merge it with its base: `dasdcopy BASE sf=SHADOW NEW`",
        ),
        b"CKD_P064" | b"CKD_C064" => refuse(
            "a 64-bit Hercules image (CKD64 or CCKD64)",
            "convert it: `dasdcopy64 -o CCKD OLD NEW`",
        ),
        [b'F', b'B', b'A', b'_', ..] => refuse("an image of an FBA disk", only_ckd),
        [0x1F, 0x8B, ..] => refuse("a gzip file by another name", "name it .gz, or gunzip it"),
        _ if let Some(refusal) = foreign::binary_refusal(image, "a disk pack") => Err(refusal),
        _ => Err(Diagnostic::error(
            "is not a Hercules CKD or CCKD image: at byte 0 it has neither CKD_P370 nor CKD_C370",
        )
        .help(format!("a plain FBA image has no such mark, and is not supported: {only_ckd}"))),
    }
}

fn model_of(code: u8) -> Result<DiskModel> {
    let model = DiskModel::ALL.into_iter().find(|&model| conventions(model).0 == code);
    model.ok_or_else(|| match OTHER_DEVICES.iter().find(|(other, _)| *other == code) {
        Some((_, name)) => {
            Diagnostic::error(format!("is an image of a {name}, which is not supported"))
                .help("the disks are the 2311, 2314 and 3330")
        }
        None => damaged(DEVICE_TYPE, format!("no disk has the type code {code:02X}")),
    })
}

/// The bits in which the home address of track `number` differs from `home_address`.
fn difference(
    model: DiskModel,
    number: usize,
    home_address: [u8; HOME_ADDRESS],
) -> [u8; HOME_ADDRESS] {
    let standard = model.address(number).home_address();
    std::array::from_fn(|at| standard[at] ^ home_address[at])
}

impl Header {
    pub(super) fn new(model: DiskModel, format: PackFormat, tracks: &[&Track]) -> Self {
        let longest = tracks.iter().map(|track| track.image_length()).max().unwrap_or_default();
        Self { format, model, track_size: conventions(model).1.max(longest.next_multiple_of(512)) }
    }

    pub(super) fn parse(image: &[u8]) -> Result<Self> {
        let format = format_of(image)?;
        if image.len() < LENGTH {
            return Err(damaged(image.len(), "the file ends inside its header"));
        }
        let number = |at: usize| u32::from_le_bytes(std::array::from_fn(|byte| image[at + byte]));
        let model = model_of(image[DEVICE_TYPE])?;
        let (heads, track_size) = (number(HEADS), number(TRACK_SIZE) as usize);
        if image[FILE_SEQUENCE] != 0 {
            let cause = "is one of several files that hold a pack, which is not supported";
            return Err(Diagnostic::error(cause).help("join them: `dasdcopy -lfs FIRST NEW`"));
        }
        if heads != u32::from(model.heads()) {
            return Err(damaged(HEADS, format!("a {} does not have {heads} heads", model.name())));
        }
        if !(LENGTH..=TRACK_LIMIT).contains(&track_size) {
            let cause = format!("a track has {LENGTH} to {TRACK_LIMIT} bytes, not {track_size}");
            return Err(damaged(TRACK_SIZE, cause));
        }
        Ok(Self { format, model, track_size })
    }

    pub(super) fn bytes(&self, tracks: &[&Track]) -> Result<Vec<u8>> {
        let mut bytes = if self.format == PackFormat::Ckd { CKD } else { CCKD }.to_vec();
        bytes.extend(u32::from(self.model.heads()).to_le_bytes());
        bytes.extend((self.track_size as u32).to_le_bytes());
        bytes.push(conventions(self.model).0);
        bytes.resize(LIST, 0);
        let runs = self.runs(tracks);
        if runs.len() > RUN_LIMIT {
            return Err(Diagnostic::error(format!(
                "the pack has {} runs of tracks with an unusual home address, and an image holds {RUN_LIMIT}",
                runs.len()
            )));
        }
        if !runs.is_empty() {
            bytes.extend(LIST_MARK.iter().chain(runs.as_flattened()));
        }
        bytes.resize(LENGTH, 0);
        Ok(bytes)
    }

    fn runs(&self, tracks: &[&Track]) -> Vec<[u8; RUN]> {
        let differences: Vec<_> = (tracks.iter().enumerate())
            .map(|(number, track)| (number, difference(self.model, number, track.home_address())))
            .collect();
        let odd = differences.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1 != [0; 5]);
        odd.map(|run| {
            let (first, [flag, c0, c1, h0, h1]) = run[0];
            let ([f0, f1], [n0, n1]) =
                ((first as u16).to_le_bytes(), (run.len() as u16).to_le_bytes());
            [f0, f1, n0, n1, flag, c0, c1, h0, h1]
        })
        .collect()
    }
}

/// Gives their own home addresses to the tracks that the header of `image` lists.
pub(super) fn restore_home_addresses(
    image: &[u8],
    model: DiskModel,
    tracks: &mut [Track],
) -> Result<()> {
    let list = image[LIST..LENGTH].strip_prefix(LIST_MARK).unwrap_or_default();
    for (place, &[f0, f1, n0, n1, ref bits @ ..]) in list.as_chunks::<RUN>().0.iter().enumerate() {
        let first = usize::from(u16::from_le_bytes([f0, f1]));
        let numbers = first..first + usize::from(u16::from_le_bytes([n0, n1]));
        let run = tracks.get_mut(numbers.clone()).ok_or_else(|| {
            let at = LIST + LIST_MARK.len() + place * RUN;
            damaged(at, "it lists the home address of a track that it does not have")
        })?;
        for (number, track) in numbers.zip(run) {
            *track = Track::new(difference(model, number, *bits), track.records());
        }
    }
    Ok(())
}
