//! `vigil360 trace`: a stored trace read back, or two of them side by side.

use std::path::{Path, PathBuf};

use super::{Status, screen};
use crate::report::trace::diff::{Ignored, TraceDiff};
use crate::report::trace::{TraceReader, summary::TraceSummary};
use crate::results::{Diagnostic, Result};

/// So much of a listing is gathered before it is written.
const LISTING_BYTES: usize = 1 << 16;

#[derive(clap::Args)]
#[command(after_help = "Exit status: 0 read, or the same, 1 the traces part, 2 bad usage or file.")]
pub(super) struct Arguments {
    /// A trace in any of its formats, or a results folder that holds one
    file: PathBuf,
    /// A second trace: show where the two first part
    other: Option<PathBuf>,
    /// List the records instead of summarising them
    #[arg(long, conflicts_with = "other")]
    list: bool,
    /// Fields that may differ between the two; `time` stands for the clocks and the counts of polls
    #[arg(long, value_name = "FIELD,...", value_delimiter = ',', value_parser = Ignored::parse, requires = "other")]
    ignore: Vec<Ignored>,
}

/// `path`, or the trace that a run wrote into that folder.
fn trace_in(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        return Ok(path.to_owned());
    }
    let files = ["trace.jsonl", "trace.csv", "trace.perfetto.json"].map(|name| path.join(name));
    files.into_iter().find(|file| file.exists()).ok_or_else(|| {
        Diagnostic::error("holds no trace.jsonl, trace.csv or trace.perfetto.json")
            .in_file(path)
            .help("name the trace's own file, or run again with the layer monitors/trace.toml")
    })
}

pub(super) fn run(Arguments { file, other, list, ignore }: &Arguments) -> Status {
    let file = trace_in(file)?;
    let mut rows = TraceReader::open(&file)?;
    if let Some(other) = other.as_deref().map(trace_in).transpose()? {
        let diff = TraceDiff::find([rows, TraceReader::open(&other)?], ignore)?;
        screen::say(&diff.describe([file, other].map(|path| path.display().to_string())));
        return Ok(diff.is_found().into());
    }
    // What comes before a damaged line is still shown.
    let (mut summarise, mut listing) = (TraceSummary::default(), String::new());
    let read = rows.try_for_each(|row| {
        let row = row?;
        if *list {
            listing += &format!("{row}\n")
        } else {
            summarise.add(&row)
        }
        if listing.len() > LISTING_BYTES {
            screen::say(&std::mem::take(&mut listing));
        }
        Ok(())
    });
    if *list {
        screen::say(&listing);
    } else {
        screen::say(&format!("{}: {}\n", file.display(), summarise.headline()));
        screen::show(&summarise.tables());
    }
    read.map(|()| 0)
}
