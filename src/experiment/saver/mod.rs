//! Keeping what a guest writes: the locks, the saves, and what is done when one fails.
//!
//! The saver belongs to the host. It only looks at a run, so no result depends on when it saves.

mod account;
mod copy;
mod own_file;

use std::path::{Path, PathBuf};

pub(crate) use self::account::SaveReport;
use self::{copy::Copies, own_file::OwnFile};
use super::{Experiment, Outcome, Run, outputs::OutputRole};
use crate::arch::DeviceAddress;
use crate::media::{file, library::Medium};
use crate::results::{Diagnostic, Result};

/// The default keeps nothing.
#[derive(Default)]
pub(crate) struct MediaSaver {
    own_files: Vec<OwnFile>,
    copies: Vec<Copies>,
    /// What the operator has saved, as it was then, and where.
    by_operator: Vec<(Medium, PathBuf)>,
    /// What the user has yet to be told.
    warnings: Vec<Diagnostic>,
}

impl MediaSaver {
    /// Locks every file that `experiment` writes.
    pub(crate) fn open(experiment: &Experiment) -> Result<Self> {
        let mut saver = Self::default();
        saver.take_on(experiment).map(|()| saver)
    }

    /// Locks the files that `experiment` has gained.
    pub(crate) fn take_on(&mut self, experiment: &Experiment) -> Result<()> {
        self.lock(experiment, |path| {
            let cause = "another run was writing it while it was read";
            Err(Diagnostic::error(cause).in_file(path).help("give the command again"))
        })
    }

    fn lock(
        &mut self,
        experiment: &Experiment,
        if_changed: impl Fn(&Path) -> Result<()>,
    ) -> Result<()> {
        for keep in &experiment.keeps[self.own_files.len() + self.copies.len()..] {
            if let OutputRole::Copy = keep.role {
                self.copies.push(Copies::open(keep, &mut self.warnings)?);
                continue;
            }
            let (file, is_as_read) = OwnFile::open(keep, &mut self.warnings)?;
            if !is_as_read {
                if_changed(&keep.path)?;
            }
            self.own_files.push(file);
        }
        Ok(())
    }

    /// Brings the devices' own files up to date. One that fails does not stop the rest.
    pub(crate) fn save(&mut self, run: &Run) {
        self.warnings.extend(self.own_files.iter_mut().filter_map(|file| file.save(run)));
    }

    /// Also writes the copies that are due when a run ends. It can be tried again.
    pub(crate) fn save_all(&mut self, experiment: &Experiment, run: &Run, has_failed: bool) {
        self.save(run);
        self.copies.iter_mut().for_each(|copies| copies.save(experiment, run, has_failed));
    }

    pub(crate) fn take_warnings(&mut self) -> Vec<Diagnostic> {
        std::mem::take(&mut self.warnings)
    }

    /// Writes the reel or pack that `device` has now to `path`, and says what that leaves out.
    pub(crate) fn save_for_operator(
        &mut self,
        experiment: &Experiment,
        run: &Run,
        device: DeviceAddress,
        path: &Path,
    ) -> Result<Vec<Diagnostic>> {
        let keep = experiment.copy_of(run, device, path)?;
        let medium = run.system.machine.media().on(device);
        let medium = medium.ok_or_else(|| Diagnostic::error(format!("drive {device} is empty")))?;
        let image = keep.image(run, Some(&medium.contents)).map_err(|error| error.in_file(path))?;
        file::replace_with_pieces(path, &image)?;
        let losses =
            keep.losses(&medium.contents).into_iter().map(|loss| loss.in_file(path)).collect();
        self.by_operator.retain(|(_, earlier)| !file::is_same(earlier, path));
        self.by_operator.push((medium, path.to_owned()));
        Ok(losses)
    }

    /// Where the operator has saved `medium` as it is now.
    fn operators_copy(&self, medium: &Medium) -> Option<&Path> {
        let is_it =
            |other: &Medium| other.id == medium.id && other.contents.is_same(&medium.contents);
        self.by_operator.iter().rfind(|(it, _)| is_it(it)).map(|(_, path)| path.as_path())
    }

    /// Why each save has failed whose work is in no file yet.
    pub(crate) fn work_at_risk(&self, run: &Run) -> Vec<Diagnostic> {
        let failed = self.saves(run).filter_map(|save| {
            let is_safe = save.medium.is_some_and(|medium| self.operators_copy(&medium).is_some());
            save.result.err().filter(|_| !is_safe)
        });
        failed.collect()
    }
}

impl Experiment {
    /// Saves the media of the devices that have `write = true` or `save_to`, as the end of
    /// `vigil360 run` does. One that fails does not stop the rest.
    pub fn save_media(&self, run: &Run) -> Result<()> {
        let mut saver = MediaSaver::default();
        // An earlier call may have changed a file, which is then written whole.
        saver.lock(self, |_| Ok(()))?;
        saver.save_all(self, run, run.has_ended() && run.summary().outcome != Outcome::Passed);
        saver.own_files.iter_mut().for_each(OwnFile::drop_duplicate);
        saver.work_at_risk(run).into_iter().next().map_or(Ok(()), Err)
    }
}
