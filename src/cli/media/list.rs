//! `vigil360 media list`.

use std::path::PathBuf;

use super::{ReadOptions, describe};
use crate::cli::{BAD_USAGE, Status, screen};
use crate::media::{any::AnyMedium, tape::TapeFormat};
use crate::report::media::MediaListing;

#[derive(clap::Args)]
pub(in crate::cli) struct Arguments {
    /// Tapes, packs or decks
    #[arg(value_name = "FILE", required = true)]
    files: Vec<PathBuf>,
    /// Show every block of a tape, and every card of a deck
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    reading: ReadOptions,
}

/// A file that cannot be read does not stop the rest.
pub(super) fn run(Arguments { files, all, reading }: &Arguments) -> Status {
    let listing = MediaListing { code_page: reading.code_page, is_full: *all };
    let mut status = 0;
    for (index, path) in files.iter().enumerate() {
        if index > 0 {
            screen::say("\n");
        }
        let Ok(medium) = reading.read(path).inspect_err(screen::complain) else {
            status = BAD_USAGE;
            continue;
        };
        describe(path, &medium);
        screen::show(&match &medium {
            AnyMedium::Tape(tape, format) => listing.tape(tape, *format == TapeFormat::P7b),
            AnyMedium::Pack(pack, _) => pack.listing(),
            AnyMedium::Deck(deck, _) => vec![listing.deck(deck)],
        });
    }
    Ok(status)
}
