//! The new files of `save_to` and `--save-medium`, which are written when a run ends.

use std::path::PathBuf;

use crate::experiment::{Experiment, OutputFile, Run};
use crate::media::file::{self, Stamp};
use crate::media::{library::Medium, locked_file::LockedFile};
use crate::results::{Diagnostic, Result};

pub(super) struct Copies {
    pub(super) keep: OutputFile,
    /// The first file. Its lock stands for those numbered after it.
    file: LockedFile,
    /// What became of each of the keep's items.
    pub(super) results: Vec<Result<Written>>,
}

#[derive(Clone)]
pub(super) enum Written {
    To(PathBuf),
    /// The run has failed, so the good file `kept` stays, and the medium went beside it.
    Beside {
        path: PathBuf,
        kept: PathBuf,
    },
    /// There was nothing to save, so a good file stays.
    Nowhere,
}

impl Copies {
    pub(super) fn open(keep: &OutputFile, warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        let file = LockedFile::open(&keep.path, warnings)?;
        Ok(Self { keep: keep.clone(), file, results: Vec::new() })
    }

    /// Writes each item that has not been written.
    pub(super) fn save(&mut self, experiment: &Experiment, run: &Run, has_failed: bool) {
        let mut earlier = std::mem::take(&mut self.results).into_iter();
        for (index, medium) in self.keep.items(run).iter().enumerate() {
            let result = earlier.next().filter(Result::is_ok).unwrap_or_else(|| {
                let written = self.write(experiment, run, (index, medium.as_ref()), has_failed);
                written.map_err(|error| error.in_file(self.keep.path_of(index)))
            });
            self.results.push(result);
        }
    }

    fn write(
        &mut self,
        experiment: &Experiment,
        run: &Run,
        (index, medium): (usize, Option<&Medium>),
        has_failed: bool,
    ) -> Result<Written> {
        self.file.locate().map_err(|error| file::unwritable(&self.keep.path, &error))?;
        let kept =
            OutputFile { path: self.file.path().to_owned(), ..self.keep.clone() }.path_of(index);
        let has_good_file = Stamp::of(&kept).is_some_and(|stamp| stamp.length > 0);
        if has_good_file && self.is_blank(run, medium) {
            return Ok(Written::Nowhere);
        }
        let is_beside = has_good_file && has_failed;
        let path = if is_beside { file::labelled(&kept, "partial") } else { kept.clone() };
        self.keep.check_kind(&path)?;
        let image = self.keep.image(run, medium.map(|medium| &medium.contents))?;
        if path == self.file.path() {
            self.file.replace(&image).map_err(|error| file::unwritable(&path, &error))?;
        } else {
            experiment.protect(&path)?;
            file::replace_with_pieces(&path, &image)?;
        }
        Ok(if is_beside { Written::Beside { path, kept } } else { Written::To(path) })
    }

    /// Whether it is a scratch medium that the guest has not used, or output of no length.
    fn is_blank(&self, run: &Run, medium: Option<&Medium>) -> bool {
        let media = run.system.machine.media();
        match medium {
            Some(it) => !it.usage.is_changed && media.origin(it).is_none(),
            None => {
                run.device(self.keep.device).and_then(|device| device.output_length()) == Some(0)
            }
        }
    }
}
