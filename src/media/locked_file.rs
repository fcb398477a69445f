//! A file of the user's that one run alone writes, again and again. Each write is on the host's
//! disk when it returns, and a kill leaves the file whole or with a journal that makes it so.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use bytes::Bytes;

use super::file::{self, Replacement, Stamp};
use super::journal::{self, Journal, Update};
use super::{lock::Lock, tape};
use crate::results::{Diagnostic, Result};

pub(crate) struct LockedFile {
    path: PathBuf,
    journal: Lock,
    /// The file as this run found it or last left it. None if there is no file.
    stamp: Option<Stamp>,
}

impl LockedFile {
    /// Takes the file, which need not exist, and completes any save that was cut short.
    pub(crate) fn open(path: &Path, warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        let unwritable = |error| file::unwritable(path, &error);
        let journal = Lock::take(&journal::path_for(path)).map_err(unwritable)?;
        if journal.file.metadata().map_err(unwritable)?.len() > 0 {
            if path.exists() {
                File::options().write(true).open(path).map_err(unwritable)?;
                let image = journal::read(path, tape::SIZE_LIMIT, warnings)?;
                if image != file::read(path, tape::SIZE_LIMIT)? {
                    return Err(unwritable(io::Error::other("its journal cannot be applied")));
                }
            }
            journal.file.set_len(0).map_err(unwritable)?;
        }
        let path = file::behind_link(path);
        Replacement::remove_leftovers(&path);
        Ok(Self { stamp: Stamp::of(&path), path, journal })
    }

    /// Where it was last seen.
    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn stamp(&self) -> Option<Stamp> {
        self.stamp
    }

    /// Follows the file if its folder has been renamed.
    pub(crate) fn locate(&mut self) -> io::Result<()> {
        let journal = self.journal.locate().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => io::Error::other("its folder is gone"),
            _ => error,
        })?;
        self.path = journal.with_extension("");
        Ok(())
    }

    /// Whether the file is there. It is an error if it is not as this run left it.
    pub(crate) fn is_there(&mut self) -> io::Result<bool> {
        self.locate()?;
        match Stamp::of(&self.path) {
            None => Ok(false),
            found if found == self.stamp => Ok(true),
            _ => Err(io::Error::other("another program has changed it during the run")),
        }
    }

    pub(crate) fn is_read_only(&self) -> bool {
        self.path.metadata().is_ok_and(|metadata| metadata.permissions().readonly())
    }

    /// Writes a new file, and renames it onto the old one.
    pub(crate) fn replace(&mut self, pieces: &[Bytes]) -> io::Result<()> {
        self.replace_keeping(pieces, None)
    }

    /// The same, but any old file is first renamed `old`.
    pub(crate) fn replace_keeping(
        &mut self,
        pieces: &[Bytes],
        old: Option<&Path>,
    ) -> io::Result<()> {
        self.refuse_read_only()?;
        let new = Replacement::holding(&self.path, pieces)?;
        new.sync()?;
        if let Some(old) = old {
            fs::rename(&self.path, old)?;
        }
        new.commit()?;
        self.stamp = Stamp::of(&self.path);
        // Not every host can open a folder, and the contents are safe under one name or the other.
        let _ = File::open(file::folder_of(&self.path)).and_then(|folder| folder.sync_all());
        Ok(())
    }

    /// Makes the change that `plan` works out from the file. False if the file must be replaced
    /// instead: there is no plan, the change is large, or the file has other names or a slow reader.
    pub(crate) fn update(
        &mut self,
        plan: impl FnOnce(&File) -> io::Result<Option<Update>>,
    ) -> io::Result<bool> {
        self.refuse_read_only()?;
        let file = File::options().read(true).write(true).open(&self.path)?;
        if file::has_other_names(&file.metadata()?) {
            return Ok(false);
        }
        let Some(update) = plan(&file)? else { return Ok(false) };
        let journal = Journal::new(&file, update)?;
        let bytes = journal.to_bytes();
        if bytes.len() as u64 > journal::SIZE_LIMIT || !journal::wait_for(|| file.try_lock()) {
            return Ok(false);
        }
        let log = &self.journal.file;
        let logged = journal::write_at(log, 0, &bytes).and_then(|()| log.sync_data());
        let written = logged.and_then(|()| journal.write(&file));
        // If this fails too, the journal stays for the file's next use.
        if written.is_ok() { journal.cut(&file) } else { journal.undo(&file) }?;
        self.stamp = Some(Stamp::from(&file.metadata()?));
        log.set_len(0)?;
        written.map(|()| true)
    }

    fn refuse_read_only(&self) -> io::Result<()> {
        if self.is_read_only() { Err(io::Error::other("it is read-only")) } else { Ok(()) }
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // The lock removes its file only where it last saw it.
        let _ = self.journal.locate();
    }
}
