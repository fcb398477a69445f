//! What is on a tape or in a deck, as tables.

use crate::arch::ebcdic::CodePage;
use crate::media::{
    card::Card, deck::Deck, labels::Label, object, tape::Tape, tape_files::TapeFile,
};
use crate::results::{Cell, Table};

/// How many bytes of a block are shown as text, and how many in hexadecimal.
const TEXT_SHOWN: usize = 40;
const HEX_SHOWN: usize = 8;

pub(crate) struct MediaListing {
    pub(crate) code_page: CodePage,
    /// Every block or card has a row of its own.
    pub(crate) is_full: bool,
}

fn count(number: usize) -> Cell {
    Cell::Count(number as u64)
}

fn range(first: usize, last: usize) -> Cell {
    if first == last {
        count(first)
    } else {
        Cell::Figure(format!("{} to {}", count(first), count(last)))
    }
}

impl MediaListing {
    pub(crate) fn tape(&self, tape: &Tape, has_seven_tracks: bool) -> Vec<Table> {
        let files = || tape.files(has_seven_tracks);
        let contents = if self.is_full { self.blocks(files()) } else { self.files(files()) };
        data_sets(files()).into_iter().chain([contents]).collect()
    }

    /// The first bytes of a block, in hexadecimal and as text.
    fn beginning(&self, file: &TapeFile<'_>, block: &[u8]) -> [Cell; 2] {
        let first = |most: usize| &block[..most.min(block.len())];
        let text = self.code_page.graphics(&file.translated(first(TEXT_SHOWN)));
        [const_hex::encode_upper(first(HEX_SHOWN)).into(), text.into()]
    }

    fn files<'a>(&self, files: impl Iterator<Item = TapeFile<'a>>) -> Table {
        let columns = ["File", "Blocks", "Bytes", "Shortest", "Longest", "Begins with", "As text"];
        let (mut table, mut files) = (Table::new("Files", &columns), files.peekable());
        while let Some(file) = files.next() {
            let Some(first) = file.blocks.first() else {
                let more = std::iter::from_fn(|| files.next_if(|next| next.blocks.is_empty()));
                table.rows.push(vec![range(file.number, file.number + more.count()), count(0)]);
                continue;
            };
            let lengths = || file.blocks.iter().map(|block| block.len());
            let (shortest, longest) = (lengths().min().unwrap_or(0), lengths().max().unwrap_or(0));
            let figures = [file.number, file.blocks.len(), lengths().sum(), shortest, longest];
            table
                .rows
                .push(figures.map(count).into_iter().chain(self.beginning(&file, first)).collect());
            if let Some(first) = file.flagged.first() {
                table.notes.push(format!(
                    "Blocks with the error flag in file {}: {}, from block {}.",
                    file.number,
                    file.flagged.len(),
                    first + 1
                ));
            }
            if !file.has_tape_mark {
                table.notes.push(format!("No tape mark follows file {}.", file.number));
            }
        }
        table
    }

    fn blocks<'a>(&self, files: impl Iterator<Item = TapeFile<'a>>) -> Table {
        let mut table = Table::new("Blocks", &["File", "Block", "Bytes", "Begins with", "As text"]);
        for file in files {
            for (index, block) in file.blocks.iter().enumerate() {
                let is_flagged = file.flagged.binary_search(&index).is_ok();
                let length =
                    format!("{}{}", if is_flagged { "bad, " } else { "" }, count(block.len()));
                let place = [count(file.number), count(index + 1), Cell::Figure(length)];
                table.rows.push(place.into_iter().chain(self.beginning(&file, block)).collect());
            }
            if file.has_tape_mark {
                table.rows.push(vec![count(file.number), "".into(), "".into(), "tape mark".into()]);
            }
        }
        table
    }

    /// A row for each job control card, and for each run of other cards of one kind.
    pub(crate) fn deck(&self, deck: &Deck) -> Table {
        let mut table = Table::new("Cards", &["Cards", "Kind", "The first"]);
        let mut cards = (1..).zip(deck.all()).peekable();
        while let Some((number, first)) = cards.next() {
            let (kind, mut last) = (self.kind_of(&first), (number, first.codes.clone()));
            while !self.is_full
                && kind != CardKind::JobControl
                && !(kind == CardKind::Object && self.code_page.graphics(&last.1[1..4]) == "END")
                && let Some(next) = cards.next_if(|(_, card)| self.kind_of(card) == kind)
            {
                last = (next.0, next.1.codes);
            }
            let shown = match kind {
                CardKind::Binary => const_hex::encode_upper(&first.codes[..TEXT_SHOWN]),
                CardKind::ColumnBinary => const_hex::encode_upper(&first.image()[..TEXT_SHOWN]),
                _ => self.code_page.graphics(&first.codes),
            };
            table.rows.push(vec![range(number, last.0), kind.name().into(), shown.into()]);
        }
        table
    }

    fn kind_of(&self, card: &Card) -> CardKind {
        if card.is_end_of_file() {
            CardKind::EndOfFile
        } else if card.invalid_column().is_some() {
            CardKind::ColumnBinary
        } else if object::is_object_card(&card.codes) {
            CardKind::Object
        } else if card.codes.iter().any(|&code| self.code_page.decode(code).is_control()) {
            CardKind::Binary
        } else if ["//", "/*", "/&"].contains(&&*self.code_page.graphics(&card.codes[..2])) {
            CardKind::JobControl
        } else {
            CardKind::Text
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum CardKind {
    JobControl,
    Text,
    Object,
    Binary,
    ColumnBinary,
    EndOfFile,
}

impl CardKind {
    fn name(self) -> &'static str {
        match self {
            Self::JobControl => "job control",
            Self::Text => "text",
            Self::Object => "object module",
            Self::Binary => "binary",
            Self::ColumnBinary => "column binary",
            Self::EndOfFile => "end of file",
        }
    }
}

/// What the labels say, if the tape has any.
fn data_sets<'a>(files: impl Iterator<Item = TapeFile<'a>>) -> Option<Table> {
    let columns = ["Data set", "File", "Created", "Expires", "Format", "Record", "Block", "Blocks"];
    let mut table = Table::new("Labels", &columns);
    let figure = |label: &Label, positions| {
        let digits = label.field(positions);
        digits.parse().map_or(Cell::Figure(digits), Cell::Count)
    };
    for file in files {
        for label in file.labels() {
            match (&*label.id(), table.rows.last_mut()) {
                ("VOL1", _) if file.number == 1 => {
                    let (serial, owner) = (label.field(5..=10), label.field(42..=51));
                    let owned = if owner.is_empty() { "" } else { ", owned by " };
                    table.title = format!("Labels of volume {serial}{owned}{owner}");
                }
                ("HDR1", _) if label.field(5..=21).bytes().all(|byte| byte == b'0') => {}
                ("HDR1", _) => {
                    let [name, created, expires] =
                        [5..=21, 42..=47, 48..=53].map(|columns| label.field(columns));
                    let mut row =
                        vec![name.into(), count(file.number + 1), date(&created), date(&expires)];
                    row.resize(columns.len(), "".into());
                    table.rows.push(row);
                }
                ("HDR2", Some(row)) => {
                    let blocking = label.field(39..=39).replace('R', "BS");
                    row[4] = [label.field(5..=5), blocking, label.field(37..=37)].concat().into();
                    (row[5], row[6]) = (figure(&label, 11..=15), figure(&label, 6..=10));
                }
                (id @ ("EOF1" | "EOV1"), Some(row)) => {
                    row[7] = figure(&label, 55..=60);
                    if id == "EOV1" {
                        table.notes.push(format!("{} goes on in another volume.", row[0]));
                    }
                }
                _ => {}
            }
        }
    }
    (table.title != "Labels" || !table.rows.is_empty()).then_some(table)
}

/// A label's century, year and day, as `1966.250`.
fn date(field: &str) -> Cell {
    match field.trim().parse::<u32>() {
        Ok(0) | Err(_) => "".into(),
        Ok(number) => {
            let base = if field.starts_with(' ') { 1900 } else { 2000 };
            format!("{}.{:03}", base + number / 1000, number % 1000).into()
        }
    }
}
