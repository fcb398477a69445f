//! IBM's standard tape labels: blocks of 80 bytes in EBCDIC (*Tape Labels*, C28-6680).

use std::ops::RangeInclusive;

use bytes::Bytes;

use super::{deck::COLUMNS, tape::TapeRecord};
use crate::arch::ebcdic::{BLANK, CodePage};

const KINDS: [&str; 6] = ["VOL", "HDR", "EOF", "EOV", "UHL", "UTL"];

/// How many characters of a data set's name a label holds: the last.
const NAME: usize = 17;

#[derive(Clone)]
pub(crate) struct Label([u8; COLUMNS]);

impl Label {
    pub(super) fn parse(block: &[u8]) -> Option<Self> {
        let label = Self(block.try_into().ok()?);
        let is_numbered = (0xF1..=0xF9).contains(&block[3]);
        (is_numbered && KINDS.contains(&&*label.field(1..=3))).then_some(label)
    }

    /// Such as `HDR1`.
    pub(crate) fn id(&self) -> String {
        self.field(1..=4)
    }

    /// The text in these positions, which count from 1 as the manual's do.
    pub(crate) fn field(&self, positions: RangeInclusive<usize>) -> String {
        let bytes = &self.0[positions.start() - 1..*positions.end()];
        CodePage::default().graphics(bytes).trim_end().to_owned()
    }
}

/// The label with this text. A character that EBCDIC lacks becomes a blank.
fn record(text: &str) -> TapeRecord {
    let codes =
        text.chars().map(|character| CodePage::default().encode(character).unwrap_or(BLANK));
    TapeRecord::Block(codes.chain(std::iter::repeat(BLANK)).take(COLUMNS).collect::<Bytes>())
}

/// What a volume label says.
pub(crate) struct VolumeLabel<'a> {
    pub(crate) serial: &'a str,
    pub(crate) owner: &'a str,
}

/// A file of card images that is to go on a tape.
pub(crate) struct DataSet {
    pub(crate) name: String,
    pub(crate) block_size: usize,
    pub(crate) blocks: Vec<TapeRecord>,
}

impl VolumeLabel<'_> {
    /// The records of a labelled tape. With no data set it is as an initialising program leaves it.
    pub(super) fn records(&self, data_sets: Vec<DataSet>) -> Vec<TapeRecord> {
        let mut records = vec![record(&format!("VOL1{:6}0{:30}{}", self.serial, "", self.owner))];
        if data_sets.is_empty() {
            records.push(record(&format!("HDR1{:076}", 0)));
        }
        for (number, data_set) in (1..).zip(data_sets) {
            let header = self.group("HDR", number, &data_set, 0);
            let trailer = self.group("EOF", number, &data_set, data_set.blocks.len());
            for file in [header, data_set.blocks, trailer] {
                records.extend(file.into_iter().chain([TapeRecord::TapeMark]));
            }
        }
        records.push(TapeRecord::TapeMark);
        records
    }

    /// Labels 1 and 2 of a data set. They have no dates, so that a tape is made the same each time.
    fn group(
        &self,
        kind: &str,
        number: usize,
        data_set: &DataSet,
        blocks: usize,
    ) -> Vec<TapeRecord> {
        let DataSet { name, block_size, .. } = data_set;
        let name: String = name.chars().skip(name.chars().count().saturating_sub(NAME)).collect();
        let (serial, blocks) = (self.serial, blocks % 1_000_000);
        let blocked = if *block_size > COLUMNS { "B" } else { "" };
        vec![
            record(&format!(
                "{kind}1{name:NAME$}{serial:6}0001{number:04}{:6} 00000 000000{blocks:06}VIGIL360",
                ""
            )),
            record(&format!("{kind}2F{block_size:05}{COLUMNS:05}20{:21}{blocked}", "")),
        ]
    }
}
