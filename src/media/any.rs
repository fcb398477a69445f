//! A file that may hold any kind of medium.

use std::{fs::File, io::Read, path::Path, str::FromStr};

use super::deck::{Deck, DeckFormat, TextOptions};
use super::file;
use super::pack::{DiskModel, Pack, PackFormat};
use super::tape::{Tape, TapeFormat};
use crate::results::{Diagnostic, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum MediaFormat {
    Tape(TapeFormat),
    Deck(DeckFormat),
    Pack(PackFormat),
}

const TAPE: &str = "a tape";
const DECK: &str = "a deck";
const PACK: &str = "a pack";
const DOCUMENT: &str = "a document";

/// What people take a file for by its extension, where that gives no format.
const OTHER_NAMES: [(&str, &str); 6] = [
    (DECK, "txt text asc jcl job asm mac cob cbl for f pli rpg src crd card cards dck pch punch"),
    (TAPE, "tape e11"),
    (PACK, "dasd"),
    (DOCUMENT, "lst list prt log out csv md json xml html pdf toml cnf rhai"),
    ("an archive", "zip 7z rar tar tgz bz2 xz zst"),
    (
        "a file in a format that is not written",
        "ckd64 cckd64 fba cfba cfba64 fkt tdf tpc cbn elf snap",
    ),
];

impl MediaFormat {
    fn kind(self) -> &'static str {
        match self {
            Self::Tape(_) => TAPE,
            Self::Deck(_) => DECK,
            Self::Pack(_) => PACK,
        }
    }

    /// Refuses a name for a new file in this format that would make it pass for another kind.
    pub(crate) fn check_name(self, path: &Path) -> Result<()> {
        let extension = inner_extension(path);
        let listed =
            OTHER_NAMES.iter().find(|(_, all)| all.split(' ').any(|known| known == extension));
        let named = match Self::of_path(path) {
            Self::Deck(DeckFormat::Text) => listed.map_or(self.kind(), |(kind, _)| kind),
            other => other.kind(),
        };
        // A text deck is as much a document as any.
        if named == self.kind() || named == DOCUMENT && self == Self::Deck(DeckFormat::Text) {
            return Ok(());
        }
        let cause = format!("its name is that of {named}, and it would hold {}", self.kind());
        Err(Diagnostic::error(cause).in_file(path).help(
            "name a tape .tap, .aws, .het or .p7b, a pack .ckd or .cckd, and a deck .txt or .deck",
        ))
    }

    fn all() -> impl Iterator<Item = (&'static str, Self)> {
        let tapes = TapeFormat::NAMES.map(|(name, format)| (name, Self::Tape(format)));
        let decks = DeckFormat::NAMES.map(|(name, format)| (name, Self::Deck(format)));
        let packs = PackFormat::NAMES.map(|(name, format)| (name, Self::Pack(format)));
        tapes.into_iter().chain(decks).chain(packs)
    }

    /// What a file's name says. One that says nothing is text.
    pub(crate) fn of_path(path: &Path) -> Self {
        let inner = inner_extension(path);
        if inner.ends_with("ckd") || DiskModel::named(&inner).is_some() {
            return Self::Pack(PackFormat::of_path(path));
        }
        TapeFormat::of_path(path).map_or(Self::Deck(DeckFormat::of_path(path)), Self::Tape)
    }

    /// As [`Self::of_path`], for a file that is there. Packs have all sorts of names.
    fn of_file(path: &Path) -> Self {
        let mut mark = [0; 4];
        // What is taken from a pipe is gone.
        let is_pack = path.is_file()
            && File::open(path).and_then(|mut file| file.read_exact(&mut mark)).is_ok()
            && matches!(&mark, b"CKD_" | b"FBA_");
        if is_pack { Self::Pack(PackFormat::Ckd) } else { Self::of_path(path) }
    }

    /// As `format` gives it.
    pub(crate) fn name(self) -> &'static str {
        Self::all().find(|&(_, format)| format == self).map_or("", |(name, _)| name)
    }
}

/// The extension of `path`, or the one before its `.gz`.
fn inner_extension(path: &Path) -> String {
    match &*file::extension(path) {
        "gz" => file::extension(&path.with_extension("")),
        other => other.to_owned(),
    }
}

impl FromStr for MediaFormat {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = Self::all().find(|(name, _)| name.eq_ignore_ascii_case(text));
        found.map(|(_, format)| format).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(|(name, _)| name).collect();
            format!("the formats are {}", names.join(", "))
        })
    }
}

pub(crate) enum AnyMedium {
    Tape(Tape, TapeFormat),
    Deck(Deck, DeckFormat),
    Pack(Pack, PackFormat),
}

impl AnyMedium {
    /// Reads a file in the `named` format, or else in the one that it or its name says.
    pub(crate) fn read(
        path: &Path,
        named: Option<MediaFormat>,
        options: TextOptions,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        Ok(match named.unwrap_or_else(|| MediaFormat::of_file(path)) {
            MediaFormat::Pack(_) => {
                Pack::read(path, warnings).map(|(pack, format)| Self::Pack(pack, format))?
            }
            MediaFormat::Tape(format) => Self::Tape(Tape::read(path, format, warnings)?, format),
            MediaFormat::Deck(format) => {
                Self::Deck(Deck::read(path, format, options, warnings)?, format)
            }
        })
    }
}
