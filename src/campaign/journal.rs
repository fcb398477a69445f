//! The file to which each finished case is added at once, so that a kill loses none.
//!
//! Its first line names the campaign, and each other is a case's number and judgement in JSON.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};

use super::spec::Judged;
use crate::{Diagnostic, Result};

pub(super) struct CaseJournal {
    path: PathBuf,
    file: File,
}

fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot be written: {error}")).in_file(path)
}

impl CaseJournal {
    /// Opens or makes the journal, and fills in the `judgements` that it holds. One that another
    /// campaign has left is begun again, and then the flag is true.
    pub(super) fn open(
        path: &Path,
        fingerprint: u128,
        judgements: &mut [Option<Judged>],
    ) -> Result<(Self, bool)> {
        let heading = format!("vigil360 {} {fingerprint:032X}\n", env!("CARGO_PKG_VERSION"));
        let mut open = || {
            let mut file = File::options().read(true).append(true).create(true).open(path)?;
            // A file system that has no locks is no reason to refuse.
            if let Err(TryLockError::WouldBlock) = file.try_lock() {
                return Err(io::Error::other("another campaign is running in this folder"));
            }
            let sound = replay(BufReader::new(&file), &heading, judgements)?;
            let was_foreign = sound == 0 && file.metadata()?.len() > 0;
            file.set_len(sound)?;
            if sound == 0 {
                file.write_all(heading.as_bytes())?;
            }
            Ok((Self { path: path.to_owned(), file }, was_foreign))
        };
        open().map_err(|error| unwritable(path, &error))
    }

    pub(super) fn add(&mut self, case: usize, judgement: &Judged) -> Result<()> {
        let line = format!("{}\n", serde_json::json!([case, judgement]));
        self.file.write_all(line.as_bytes()).map_err(|error| unwritable(&self.path, &error))
    }

    pub(super) fn remove(self) -> Result<()> {
        fs::remove_file(&self.path).map_err(|error| unwritable(&self.path, &error))
    }
}

/// Reads up to the first line that is cut short or damaged, and returns how many bytes that is.
fn replay(
    mut reader: impl BufRead,
    heading: &str,
    judgements: &mut [Option<Judged>],
) -> io::Result<u64> {
    let (mut line, mut sound) = (Vec::new(), 0);
    while reader.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
        match serde_json::from_slice::<(usize, Judged)>(&line) {
            _ if sound == 0 && line == heading.as_bytes() => {}
            Ok((case, judgement)) if sound > 0 && case < judgements.len() => {
                judgements[case] = Some(judgement);
            }
            _ => break,
        }
        sound += line.len() as u64;
        line.clear();
    }
    Ok(sound)
}
