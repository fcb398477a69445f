//! What a run says at its end: what it saved, what it did not, and how to save that.

use std::path::{Path, PathBuf};

use super::{MediaSaver, copy::Written, own_file::OwnFile};
use crate::arch::DeviceAddress;
use crate::experiment::{OutputFile, Run, outputs::OutputFormat};
use crate::media::library::{Contents, Medium};
use crate::media::{deck::DeckFormat, file};
use crate::results::{Diagnostic, Result};

#[derive(Default)]
pub(crate) struct SaveReport {
    /// A sentence on each file that was written or left as it was, and on each that was not saved.
    pub(crate) sentences: Vec<String>,
    /// The sentence on the media that came from no file and went to none.
    pub(crate) scratch: Option<String>,
    /// What the files' formats could not hold.
    pub(crate) warnings: Vec<Diagnostic>,
    /// Each save that failed, with where its work is now.
    pub(crate) failures: Vec<Diagnostic>,
}

/// What became of one medium, or with none of a device's paper or cards.
pub(super) struct Save<'a> {
    keep: &'a OutputFile,
    pub(super) medium: Option<Medium>,
    pub(super) result: Result<Written>,
}

impl MediaSaver {
    pub(super) fn saves<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = Save<'a>> {
        let own = self.own_files.iter().flat_map(|own_file| {
            let written = if own_file.has_written {
                Written::To(own_file.file.path().into())
            } else {
                Written::Nowhere
            };
            let result = own_file.failure.clone().map_or(Ok(written), Err);
            let save = |medium| Save { keep: &own_file.keep, medium, result };
            own_file.keep.items(run).pop().map(save)
        });
        let copies = self.copies.iter().flat_map(|copy| {
            let results = copy.keep.items(run).into_iter().zip(copy.results.clone());
            results.map(|(medium, result)| Save { keep: &copy.keep, medium, result })
        });
        own.chain(copies)
    }

    /// The media that the guest has changed and that no file is to hold.
    pub(crate) fn unkept(&self, run: &Run) -> Vec<Medium> {
        let keeps = self.own_files.iter().map(|own_file| &own_file.keep);
        let keeps = keeps.chain(self.copies.iter().map(|copy| &copy.keep));
        let kept: Vec<_> =
            keeps.flat_map(|keep| keep.items(run)).flatten().map(|medium| medium.id).collect();
        let media = run.system.machine.media().all();
        media.filter(|medium| medium.usage.is_changed && !kept.contains(&medium.id)).collect()
    }

    /// Gives up the locks, after [`Self::save_all`]. What could not be saved is put elsewhere.
    pub(crate) fn close(mut self, run: &Run) -> SaveReport {
        self.own_files.iter_mut().for_each(OwnFile::drop_duplicate);
        let mut account = SaveReport { warnings: self.take_warnings(), ..SaveReport::default() };
        for save in self.saves(run) {
            match &save.result {
                Ok(written) => account.add(&save, written),
                Err(error) => account.failures.push(error.clone().help(self.rescue(run, &save))),
            }
        }
        for OwnFile { keep, set_aside, .. } in &self.own_files {
            let moved = |old: &PathBuf| {
                format!("What {} held before is now {}.", keep.path.display(), old.display())
            };
            account.sentences.extend(set_aside.as_ref().map(moved));
        }
        for copies in &self.copies {
            let next = copies.keep.path_of(copies.results.len().max(1));
            let is_medium =
                matches!(copies.keep.output_format, OutputFormat::Tape(_) | OutputFormat::Pack(_));
            if is_medium && next.exists() {
                account.sentences.push(format!("{} is not from this run.", next.display()));
            }
        }
        account.sentences.extend(run.changes_not_made().map(|(_, sentence)| sentence));
        self.add_unkept(run, &mut account);
        account
    }

    fn add_unkept(&self, run: &Run, account: &mut SaveReport) {
        let mut scratch = Vec::new();
        for medium in self.unkept(run) {
            let (drive, noun) = (medium.drive, medium.contents.noun());
            account.sentences.push(match (self.operators_copy(&medium), run.name_of(&medium)) {
                (Some(path), _) => format!("Saved the {noun} of {drive} in {}.", path.display()),
                (None, Some(name)) => format!(
                    "Not saved: what the guest wrote on {name} ({drive}). {}",
                    how_to_save(run, &medium)
                ),
                (None, None) => {
                    scratch.push(drive);
                    continue;
                }
            });
        }
        scratch.sort();
        scratch.dedup();
        let drives: Vec<_> = scratch.iter().map(ToString::to_string).collect();
        account.scratch = drives.first().map(|first| {
            format!(
                "Not saved: the scratch media of {}. `--save-medium {first}=FILE` saves a drive's.",
                drives.join(", ")
            )
        });
    }

    /// Puts the work of a failed save in the first place that takes it, and says where that is.
    fn rescue(&self, run: &Run, Save { keep, medium, .. }: &Save<'_>) -> String {
        let noun = keep.output_format.noun();
        let own = self.own_files.iter().find(|own_file| own_file.keep.path == keep.path);
        let copy = medium.as_ref().and_then(|medium| self.operators_copy(medium));
        if let Some(path) = copy.or_else(|| own?.overflow_path()) {
            return format!("the {noun} is kept in {}", path.display());
        }
        let name = PathBuf::from(keep.path.file_name().unwrap_or_default());
        let contents = medium.as_ref().map(|medium| &medium.contents);
        let Some((name, image, advice)) = any_image(run, keep, contents, name) else {
            return format!("the {noun} is lost, since no kind of file can hold it");
        };
        let near = [file::folder_of(&keep.path).to_owned(), PathBuf::new(), std::env::temp_dir()];
        let mut places = near.into_iter().chain(std::env::home_dir()).map(|folder| {
            let path = file::unused(&folder.join(&name), "rescued");
            file::replace_with_pieces(&path, &image).map(|()| path)
        });
        match places.find_map(Result::ok) {
            Some(path) => format!("the {noun} is kept in {}{advice}", path.display()),
            None => format!(
                "the {noun} is lost: the working, temporary and home folders did not take it either"
            ),
        }
    }
}

/// A file that holds the work, with its name and how to use it. If the keep's format cannot, it is
/// an EBCDIC deck or else a snapshot.
fn any_image(
    run: &Run,
    keep: &OutputFile,
    contents: Option<&Contents>,
    name: PathBuf,
) -> Option<(PathBuf, Vec<bytes::Bytes>, &'static str)> {
    if let Ok(image) = keep.image(run, contents) {
        return Some((name, image, ""));
    }
    if let OutputFormat::Cards(_, code_page) = keep.output_format {
        let keep = OutputFile {
            output_format: OutputFormat::Cards(DeckFormat::Ebcdic, code_page),
            ..keep.clone()
        };
        if let Ok(image) = keep.image(run, None) {
            return Some((name.with_extension("deck"), image, ""));
        }
    }
    let snapshot = vec![run.to_bytes().ok()?.into()];
    Some((name.with_extension("snap"), snapshot, ", a snapshot for `run --resume`"))
}

fn how_to_save(run: &Run, medium: &Medium) -> String {
    let drive = medium.drive;
    let first = run.system.machine.media().history_of(drive).next();
    let own = match first.is_some_and(|first| first.id == medium.id) {
        true => format!("`--write {drive}=FILE`"),
        false => "`write = true` where it is mounted".to_owned(),
    };
    format!("{own} keeps it in its file, and `--save-medium {drive}=FILE` in a new one.")
}

impl SaveReport {
    fn add(&mut self, Save { keep, medium, .. }: &Save<'_>, written: &Written) {
        let device = medium.as_ref().map_or(keep.device, |medium| medium.drive);
        let what = format!("the {} of {device}", keep.output_format.noun());
        let (sentence, path): (_, &Path) = match written {
            Written::To(path) => (format!("Saved {what} in {}.", path.display()), path),
            Written::Beside { path, kept } => {
                let (beside, kept) = (path.display(), kept.display());
                (format!("Saved {what} in {beside}. The run did not pass, so {kept} stays."), path)
            }
            Written::Nowhere => {
                let path = keep.path.display();
                return self
                    .sentences
                    .push(format!("{path} is as it was: nothing new is on {what}."));
            }
        };
        self.sentences.push(sentence);
        let losses = medium.iter().flat_map(|medium| keep.losses(&medium.contents));
        self.warnings.extend(losses.map(|loss| loss.in_file(path)));
    }
}

impl Run {
    /// Each drive for which a mount or an unload is still waiting, with a sentence that says so.
    pub(crate) fn changes_not_made(&self) -> impl Iterator<Item = (DeviceAddress, String)> {
        self.system.machine.media().awaiting_change().map(|drive| {
            let cause = "it is busy, or the guest has not taken its last status";
            (drive, format!("The medium on {drive} has not been changed: {cause}."))
        })
    }

    /// What to call a medium that came from a file.
    pub(crate) fn name_of(&self, medium: &Medium) -> Option<String> {
        let origin = self.system.machine.media().origin(medium)?;
        Some(origin.name().map_or_else(|| format!("a {}", medium.contents.noun()), Into::into))
    }
}
