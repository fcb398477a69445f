//! A device's own file, which follows what the guest writes while the run goes on.

use std::path::{Path, PathBuf};
use std::{fs, io};

use bytes::Bytes;

use crate::experiment::outputs::{OutputFormat, OutputRole};
use crate::experiment::{OutputFile, Run, printouts::made_since};
use crate::media::deck::{self, DeckFormat};
use crate::media::library::{Contents, Medium};
use crate::media::tape::{self, Tape, TapeFormat};
use crate::media::{file, journal::Update, locked_file::LockedFile, tape_update::Offsets};
use crate::results::{Diagnostic, Result};

pub(super) struct OwnFile {
    pub(super) keep: OutputFile,
    pub(super) file: LockedFile,
    held: Held,
    pub(super) has_written: bool,
    /// Where the file that the run found has gone, if it held something else.
    pub(super) set_aside: Option<PathBuf>,
    /// Why the last save failed, if it did.
    pub(super) failure: Option<Diagnostic>,
    /// Where the cards go instead, once the file's format cannot hold them.
    overflow: Option<Box<OwnFile>>,
    /// The last warning that was given, so that it is given once.
    warning: Option<Diagnostic>,
}

/// What the file holds.
enum Held {
    /// Nothing that is worth keeping, or there is no file.
    Nothing,
    /// Something that is not this run's, and is to be kept under another name.
    Other,
    Medium(Contents, Offsets),
    /// The first so many bytes that the device has printed or punched.
    Output(usize),
}

fn unwritable(error: io::Error) -> Diagnostic {
    Diagnostic::error(format!("cannot be written: {error}"))
}

impl OwnFile {
    /// Locks the file. The flag says whether it is still as it was when the experiment read it.
    pub(super) fn open(keep: &OutputFile, warnings: &mut Vec<Diagnostic>) -> Result<(Self, bool)> {
        let file = LockedFile::open(&keep.path, warnings)?;
        let is_empty = file.stamp().is_none_or(|stamp| stamp.length == 0);
        let (held, is_as_read) = match &keep.role {
            OutputRole::Medium { found: Some(image), .. } if image.stamp != file.stamp() => {
                (Held::Nothing, false)
            }
            OutputRole::Medium { found: Some(image), .. } if image.is_other => (Held::Other, true),
            OutputRole::Medium { found: Some(image), .. } => {
                (Held::Medium(image.contents.clone(), image.offsets.clone()), true)
            }
            OutputRole::Medium { found: None, .. } => (Held::Nothing, is_empty),
            _ => (if is_empty { Held::Nothing } else { Held::Other }, true),
        };
        let (has_written, set_aside, failure, overflow, warning) = Default::default();
        let keep = keep.clone();
        Ok((
            Self { keep, file, held, has_written, set_aside, failure, overflow, warning },
            is_as_read,
        ))
    }

    /// Brings the file up to date, and returns what the user should be told.
    pub(super) fn save(&mut self, run: &Run) -> Option<Diagnostic> {
        let is_new = self.file.stamp().is_none();
        let medium = run.medium_of(&self.keep);
        let saved = match (&self.keep.role, &medium) {
            (OutputRole::Medium { .. }, None) => return None,
            (_, Some(medium)) => self.save_medium(run, medium),
            (_, None) => self.save_output(run),
        };
        self.failure = saved.err().map(|error| error.in_file(&self.keep.path));
        let (device, noun) = (self.keep.device, self.keep.output_format.noun());
        let cause = match &self.failure {
            Some(error) if let Some(path) = self.overflow_path() => {
                format!(
                    "{}. The run goes on, and keeps the deck in {}",
                    error.message(),
                    path.display()
                )
            }
            Some(error) => format!("{}. The run goes on, and keeps the {noun}", error.message()),
            None if self.file.is_read_only() => {
                format!("has become read-only, so further changes to the {noun} cannot be saved")
            }
            None if self.warning.take().is_some() => {
                "can be written again, and is up to date".into()
            }
            None if is_new && let Some(medium) = medium => {
                let has = if medium.usage.is_changed { "the" } else { "a blank" };
                format!("there was no such file, so it was made, with {has} {noun} on {device}")
            }
            None => return None,
        };
        let warning = Diagnostic::warning(cause).in_file(&self.keep.path);
        if self.failure.is_none() && !self.file.is_read_only() {
            return Some(warning);
        }
        Some(warning.clone()).filter(|_| self.warning.replace(warning.clone()) != Some(warning))
    }

    fn save_medium(&mut self, run: &Run, medium: &Medium) -> Result<()> {
        let is_as_found = matches!(self.held, Held::Medium(..)) && !self.has_written;
        if is_as_found && !medium.usage.is_changed {
            return Ok(());
        }
        self.look_at_file()?;
        let offsets = match (&medium.contents, self.keep.output_format) {
            (Contents::Tape(tape), OutputFormat::Tape(format)) => self.save_tape(tape, format)?,
            (contents, _) => self.save_pack(run, contents).map(|()| Offsets::default())?,
        };
        self.held = Held::Medium(medium.contents.clone(), offsets);
        Ok(())
    }

    /// A file that has been deleted is written again whole.
    fn look_at_file(&mut self) -> Result<()> {
        if !self.file.is_there().map_err(unwritable)? {
            self.held = Held::Nothing;
        }
        Ok(())
    }

    fn save_tape(&mut self, tape: &Tape, format: TapeFormat) -> Result<Offsets> {
        if let Held::Medium(Contents::Tape(old), offsets) = &mut self.held {
            let Some(same) = tape.first_change(old) else { return Ok(std::mem::take(offsets)) };
            if let Some(from) = tape.rewrite_from(same, offsets) {
                let tail = tape.tail(format, from, offsets)?;
                if self.update(|file| tail.update(file, format).map(Some))? {
                    return Ok(tail.offsets);
                }
            }
        }
        let whole = tape.tail(format, 0, &Offsets::default())?;
        self.replace(&whole.pieces).map(|()| whole.offsets)
    }

    fn save_pack(&mut self, run: &Run, contents: &Contents) -> Result<()> {
        if let (
            Held::Medium(Contents::Pack(old), _),
            Contents::Pack(pack),
            OutputFormat::Pack(format),
        ) = (&self.held, contents, self.keep.output_format)
        {
            let (changed, path) = (pack.changed_tracks(old), self.keep.path.clone());
            if changed.is_empty()
                || self.update(|offsets| pack.update(&changed, (offsets, &path), format))?
            {
                return Ok(());
            }
        }
        self.replace(&self.keep.image(run, Some(contents))?)
    }

    /// An old listing stays where it is until there is something new.
    fn save_output(&mut self, run: &Run) -> Result<()> {
        let Some(device) = run.device(self.keep.device) else { return Ok(()) };
        let length = device.output_length().unwrap_or_default();
        if length == 0 && self.file.stamp().is_some() {
            return Ok(());
        }
        self.look_at_file()?;
        let more = match (&self.held, self.keep.output_format) {
            (&Held::Output(saved), _) if saved == length => return Ok(()),
            (&Held::Output(saved), OutputFormat::Paper) => made_since(device, saved),
            (&Held::Output(saved), OutputFormat::Cards(format, code_page)) => {
                made_since(device, saved)
                    .and_then(|cards| deck::image(cards, format, code_page).ok())
            }
            _ => None,
        };
        let end = self.file.stamp().map_or(0, |stamp| stamp.length);
        let update =
            more.map(|more| Update { length: end + more.len() as u64, writes: vec![(end, more)] });
        if update.is_none() || !self.update(|_| Ok(update))? {
            let image = self.keep.image(run, None).inspect_err(|_| self.save_overflow(run))?;
            self.replace(&image)?;
        }
        (self.held, self.has_written) = (Held::Output(length), length > 0);
        Ok(())
    }

    /// Keeps the cards as an EBCDIC deck beside the file, so that a kill does not lose them.
    fn save_overflow(&mut self, run: &Run) {
        if let (None, OutputFormat::Cards(_, code_page)) = (&self.overflow, self.keep.output_format)
        {
            let path = file::unused(&self.keep.path.with_extension("deck"), "rescued");
            let output_format = OutputFormat::Cards(DeckFormat::Ebcdic, code_page);
            let opened = Self::open(
                &OutputFile::output(self.keep.device, &path, output_format),
                &mut Vec::new(),
            );
            self.overflow = opened.ok().map(|(file, _)| Box::new(file));
        }
        if let Some(file) = &mut self.overflow {
            file.save(run);
        }
    }

    /// That deck, if it is up to date.
    pub(super) fn overflow_path(&self) -> Option<&Path> {
        self.overflow
            .as_ref()
            .filter(|overflow| overflow.failure.is_none())
            .map(|overflow| overflow.keep.path.as_path())
    }

    fn update(
        &mut self,
        plan: impl FnOnce(&fs::File) -> io::Result<Option<Update>>,
    ) -> Result<bool> {
        let is_done = self.file.update(plan).map_err(unwritable)?;
        self.has_written |= is_done;
        Ok(is_done)
    }

    fn replace(&mut self, pieces: &[Bytes]) -> Result<()> {
        let old = matches!(self.held, Held::Other).then(|| file::unused(self.file.path(), "old"));
        self.file.replace_keeping(pieces, old.as_deref()).map_err(unwritable)?;
        (self.has_written, self.set_aside) = (true, old.or(self.set_aside.take()));
        Ok(())
    }

    /// Removes the old file if the run has only made the same again.
    pub(super) fn drop_duplicate(&mut self) {
        let (new, length) = (self.file.path(), self.file.stamp().map(|stamp| stamp.length));
        let read = |path| file::read(path, tape::SIZE_LIMIT).ok();
        let is_same = |old: &PathBuf| {
            file::Stamp::of(old).map(|stamp| stamp.length) == length
                && file::read(old, tape::SIZE_LIMIT).is_ok_and(|old| Some(old) == read(new))
        };
        self.set_aside.take_if(|old| is_same(old) && fs::remove_file(&*old).is_ok());
    }
}
