//! The journal beside a file that is changed in place.
//!
//! A change is first written whole to the journal, then made in the file, and then the journal is
//! emptied. So after a kill the journal is either cut short, and the file has not been touched, or
//! it is whole and can be applied again. It has the old bytes as well as the new, which shows
//! whether the file beside it is still the one that it was written for.
//!
//! The writer holds the host's lock on the file itself for those three steps, and a reader shares
//! that lock while it reads. So a reader never sees half a change.

use std::fs::{File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{file, lock::Lock};
use crate::results::{Diagnostic, Result};

const MAGIC: &[u8; 19] = b"\x89vigil360 journal\r\n";
const FORMAT: u32 = 1;

/// The most bytes in a journal. A greater change is saved by replacing the file.
pub(super) const SIZE_LIMIT: u64 = 256 << 20;

/// How long a reader and a writer wait for each other.
const PATIENCE: Duration = Duration::from_secs(5);

/// What is to change in a file: bytes by their offsets, none of which overlap, and its new length.
pub(crate) struct Update {
    pub(crate) writes: Vec<(u64, Vec<u8>)>,
    pub(crate) length: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Journal {
    old_length: u64,
    new_length: u64,
    patches: Vec<Patch>,
}

#[derive(Serialize, Deserialize)]
struct Patch {
    offset: u64,
    /// Shorter than `new` where the file grows.
    old: bytes::Bytes,
    new: bytes::Bytes,
}

/// The journal of the file at `path`. It is also the lock that the file's writer holds.
pub(super) fn path_for(path: &Path) -> PathBuf {
    file::behind_link(path).with_added_extension("vigil360-journal")
}

/// Up to `length` bytes from `offset`.
pub(super) fn read_at(mut file: &File, offset: u64, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(length);
    file.seek(SeekFrom::Start(offset))?;
    file.take(length as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub(super) fn write_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// Tries `lock` until it is had, and says whether it was. Windows would enforce such a lock on the
/// process's own other handles, so there it is left out.
pub(super) fn wait_for(lock: impl Fn() -> Result<(), TryLockError>) -> bool {
    let began = Instant::now();
    while cfg!(unix) && matches!(lock(), Err(TryLockError::WouldBlock)) {
        if began.elapsed() > PATIENCE {
            return false;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    true
}

impl Journal {
    /// The journal of making `update` in `file`. What the file holds already is left out.
    pub(super) fn new(file: &File, update: Update) -> io::Result<Self> {
        let mut patches = Vec::new();
        for (offset, new) in update.writes {
            let old = read_at(file, offset, new.len())?;
            if old != new {
                patches.push(Patch { offset, old: old.into(), new: new.into() });
            }
        }
        Ok(Self { old_length: file.metadata()?.len(), new_length: update.length, patches })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let heading = [&MAGIC[..], &FORMAT.to_be_bytes()].concat();
        let mut bytes = postcard::to_extend(self, heading).expect("memory takes any journal");
        bytes.extend(xxh3_64(&bytes).to_be_bytes());
        bytes
    }

    /// None for a journal that was not written to its end.
    pub(crate) fn parse(bytes: &[u8]) -> Result<Option<Self>> {
        let Some((format, rest)) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk)
        else {
            return Ok(None);
        };
        let format = u32::from_be_bytes(*format);
        if format > FORMAT {
            let cause = format!("has format {format}, and this vigil360 reads up to {FORMAT}");
            return Err(Diagnostic::error(cause).help("use a newer vigil360"));
        }
        let is_whole = |sum: &[u8; 8]| xxh3_64(&bytes[..bytes.len() - 8]).to_be_bytes() == *sum;
        let Some((body, _)) = rest.split_last_chunk().filter(|(_, sum)| is_whole(sum)) else {
            return Ok(None);
        };
        let journal = postcard::from_bytes(body).ok().filter(Self::is_sound);
        journal.map(Some).ok_or_else(|| Diagnostic::error("holds a change that no save makes"))
    }

    fn is_sound(&self) -> bool {
        let written: u64 = self.patches.iter().map(|patch| patch.new.len() as u64).sum();
        let end = |patch: &Patch| patch.offset.saturating_add(patch.new.len() as u64);
        self.new_length <= self.old_length.saturating_add(written)
            && self.patches.iter().all(|patch| end(patch) <= self.new_length)
    }

    /// Makes the change in `image`, if that is the old file, the new one, or on the way between.
    pub(crate) fn apply_to_image(&self, image: &mut Vec<u8>) -> bool {
        let lengths = self.old_length.min(self.new_length)..=self.old_length.max(self.new_length);
        let fits = |Patch { offset, old, new }: &Patch| {
            let found = image.iter().skip(*offset as usize).zip(new).enumerate();
            found.into_iter().all(|(at, (it, new))| it == new || it == old.get(at).unwrap_or(&0))
        };
        if !lengths.contains(&(image.len() as u64)) || !self.patches.iter().all(fits) {
            return false;
        }
        image.resize(self.new_length as usize, 0);
        for Patch { offset, new, .. } in &self.patches {
            image[*offset as usize..][..new.len()].copy_from_slice(new);
        }
        true
    }

    /// Writes the new bytes. Until the file is also [cut](Self::cut), they can be taken back.
    pub(super) fn write(&self, file: &File) -> io::Result<()> {
        self.patches.iter().try_for_each(|patch| write_at(file, patch.offset, &patch.new))
    }

    pub(super) fn cut(&self, file: &File) -> io::Result<()> {
        file.set_len(self.new_length)?;
        file.sync_data()
    }

    /// Takes back as much as was written.
    pub(super) fn undo(&self, file: &File) -> io::Result<()> {
        file.set_len(self.old_length)?;
        for Patch { offset, old, .. } in &self.patches {
            if read_at(file, *offset, old.len())? != *old {
                write_at(file, *offset, old)?;
            }
        }
        file.sync_data()
    }
}

/// Reads a medium's file of at most `limit` bytes. A save that was cut short is completed first.
pub(super) fn read(path: &Path, limit: u64, warnings: &mut Vec<Diagnostic>) -> Result<Vec<u8>> {
    let guard = path.is_file().then(|| File::open(path).ok()).flatten();
    guard.iter().for_each(|file| _ = wait_for(|| file.try_lock_shared()));
    let (mut image, beside) = (file::read(path, limit)?, path_for(path));
    if !beside.is_file() {
        return Ok(image);
    }
    let parsed = file::read(&beside, SIZE_LIMIT).and_then(|bytes| Journal::parse(&bytes));
    let journal = match parsed {
        Ok(Some(journal)) => journal,
        Err(error) if beside.exists() => return Err(error.in_file(&beside)),
        _ => return Ok(image),
    };
    let cause = if !journal.apply_to_image(&mut image) {
        "its journal was written for other contents, and is not applied".into()
    } else if let Err(error) = complete(&journal, path, &beside) {
        format!("a save was cut short, and its journal is applied in memory only: {error}")
    } else {
        "a save was cut short, and its journal has now been applied".into()
    };
    warnings.push(Diagnostic::warning(cause).in_file(path));
    Ok(image)
}

fn complete(journal: &Journal, path: &Path, beside: &Path) -> io::Result<()> {
    let file = File::options().write(true).open(path)?;
    journal.write(&file)?;
    journal.cut(&file)?;
    File::options().write(true).open(beside)?.set_len(0)?;
    // This removes it, unless a run holds it.
    drop(Lock::take(beside));
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    const OLD: &[u8] = b"THE OLD CONTENTS";
    const NEW: &[u8] = b"THE NEW CONTENTS, AND MORE";
    const SAMPLE: &[u8] = include_bytes!("../../tests/samples/journal-1.bin");

    /// What is read, what the file then holds, and the warnings.
    fn read_with(contents: &[u8], journal: &[u8]) -> (Vec<u8>, Vec<u8>, String) {
        let folder = tempfile::tempdir().unwrap();
        let (path, mut warnings) = (folder.path().join("a.aws"), Vec::new());
        fs::write(&path, contents).and(fs::write(path_for(&path), journal)).unwrap();
        let image = read(&path, 100, &mut warnings).unwrap();
        (image, fs::read(path).unwrap(), warnings.iter().map(Diagnostic::message).collect())
    }

    #[test]
    fn the_sample_of_format_1_completes_a_save_wherever_that_was_cut_short() {
        for done in 0..=NEW.len() {
            let torn = [&NEW[..done], OLD.get(done..).unwrap_or_default()].concat();
            let (image, file, warnings) = read_with(&torn, SAMPLE);
            assert!(image == NEW && file == NEW && warnings.contains("now been applied"), "{done}");
        }
    }

    #[test]
    fn a_journal_that_was_cut_short_changes_nothing() {
        for length in 0..SAMPLE.len() {
            assert_eq!(read_with(OLD, &SAMPLE[..length]), (OLD.into(), OLD.into(), String::new()));
        }
    }

    #[test]
    fn a_file_that_was_put_back_from_a_backup_is_left_alone() {
        for backup in [&b"THE BAK CONTENTS"[..], b"THE OLD"] {
            let (image, file, warnings) = read_with(backup, SAMPLE);
            assert!(image == backup && file == backup && warnings.contains("not applied"));
        }
    }

    #[test]
    fn a_file_that_is_made_anew_loses_the_old_journal() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("a.aws");
        fs::write(path_for(&path), SAMPLE).unwrap();
        file::replace(&path, OLD).unwrap();
        assert_eq!(read(&path, 100, &mut Vec::new()).unwrap(), OLD);
    }

    #[test]
    fn a_change_is_recorded_as_in_the_sample_and_can_be_taken_back() {
        let file = tempfile::tempfile().unwrap();
        write_at(&file, 0, OLD).unwrap();
        let writes = vec![(0, b"THE ".into()), (4, b"NEW".into()), (16, b", AND MORE".into())];
        let journal = Journal::new(&file, Update { writes, length: 26 }).unwrap();
        assert_eq!(journal.to_bytes(), SAMPLE);
        journal.write(&file).unwrap();
        assert_eq!(read_at(&file, 0, 100).unwrap(), NEW);
        journal.undo(&file).unwrap();
        assert_eq!(read_at(&file, 0, 100).unwrap(), OLD);
    }
}
