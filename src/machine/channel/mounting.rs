//! Moving reels and packs between the library and the drives.

use super::{Channels, OperatorRequest, Unit};
use crate::arch::{DeviceAddress, Time};
use crate::machine::devices::{Device, Drive};
use crate::media::library::{Library, Medium, MediumId, Origin};

impl Unit {
    pub(super) fn has_medium(&self) -> bool {
        self.device.drive().is_some_and(Drive::has_medium)
    }

    fn mounted(&self) -> Option<Medium> {
        let (contents, usage) = self.device.drive()?.contents()?;
        Some(Medium { id: self.medium, drive: self.address, contents, usage })
    }
}

/// The reels and packs of a run as they are now, on the drives or off.
#[derive(Clone, Copy)]
pub(crate) struct Media<'a>(pub(super) &'a Channels);

impl Media<'_> {
    pub(crate) fn get(self, id: MediumId) -> Option<Medium> {
        match self.0.index_with(id) {
            Some(index) => self.0.units[index].mounted(),
            None => self.0.library.get(id).cloned(),
        }
    }

    /// Every one, in the order in which they were first mounted.
    pub(crate) fn all(self) -> impl Iterator<Item = Medium> {
        self.0.library.ids().filter_map(move |id| self.get(id))
    }

    /// The drives for which a mount or an unload is waiting, since they are not free.
    pub(crate) fn awaiting_change(self) -> impl Iterator<Item = DeviceAddress> {
        let is_change = |request: &OperatorRequest| {
            matches!(request, OperatorRequest::Mount(..) | OperatorRequest::Unload)
        };
        let units = self.0.units.iter().filter(move |unit| unit.request.iter().any(is_change));
        units.map(|unit| unit.address)
    }

    pub(crate) fn on(self, drive: DeviceAddress) -> Option<Medium> {
        self.get(self.0.unit(drive)?.medium?)
    }

    /// The medium that stands for a file. Of several copies, it is one that the guest has changed.
    pub(crate) fn of_file(self, origin: &Origin) -> Option<Medium> {
        let copies = self.0.library.copies_of(origin).filter_map(|id| self.get(id));
        copies.max_by_key(|copy| {
            (copy.usage.is_changed, copy.id.and_then(|id| self.0.index_with(id)))
        })
    }

    /// The file from which `medium` was read.
    pub(crate) fn origin(self, medium: &Medium) -> Option<Origin> {
        self.0.library.origin(medium.id?).cloned()
    }

    /// All that `drive` has had, each as it left the drive, and last what it has now.
    pub(crate) fn history_of(self, drive: DeviceAddress) -> impl Iterator<Item = Medium> {
        self.0.library.taken_off(drive).cloned().chain(self.0.unit(drive).and_then(Unit::mounted))
    }

    /// The first and the last of those, and each other that the guest has changed.
    pub(crate) fn results_of(self, drive: DeviceAddress) -> Vec<Medium> {
        let history: Vec<_> = self.history_of(drive).collect();
        let ends = [0, history.len().saturating_sub(1)];
        let counts =
            |(index, medium): &(usize, Medium)| ends.contains(index) || medium.usage.is_changed;
        history.into_iter().enumerate().filter(counts).map(|(_, medium)| medium).collect()
    }
}

impl Channels {
    pub(crate) fn media(&self) -> Media<'_> {
        Media(self)
    }

    pub(crate) fn library_mut(&mut self) -> &mut Library {
        &mut self.library
    }

    /// Gives identities to the reels and packs with which the drives begin.
    pub(crate) fn admit_media(&mut self, origin: impl Fn(DeviceAddress) -> Option<Origin>) {
        for unit in self.units.iter_mut().filter(|unit| unit.has_medium()) {
            unit.medium = Some(self.library.admit(origin(unit.address)));
        }
    }

    fn index_with(&self, id: MediumId) -> Option<usize> {
        self.units.iter().position(|unit| unit.medium == Some(id))
    }

    /// Changes the medium of unit `index` for that of `fresh`, which was read from `origin`. If the
    /// guest has written on the medium of that file, it comes back as the guest left it.
    pub(super) fn mount(
        &mut self,
        index: usize,
        mut fresh: Box<dyn Device>,
        origin: Option<Origin>,
        now: Time,
    ) {
        if let Some(old) = self.units[index].mounted() {
            self.library.put_back(old);
        }
        self.units[index].medium = None;
        let known = origin.as_ref().and_then(|origin| self.media().of_file(origin));
        let id = match known.zip(origin.as_ref()) {
            Some((medium, origin)) if medium.usage.is_changed => {
                let fits = self.unit(medium.drive).is_some_and(|unit| unit.device.is_like(&*fresh));
                let id = medium.id.filter(|_| fits);
                if fits && let Some(drive) = fresh.drive_mut() {
                    drive.set_contents(medium.contents, medium.usage);
                }
                self.recall(origin, id, now);
                id
            }
            // Until the guest writes on one, two drives can each have a copy of a file.
            Some((medium, _)) => medium.id.filter(|&id| self.index_with(id).is_none()),
            None => None,
        };
        self.units[index].medium = Some(id.unwrap_or_else(|| self.library.admit(origin)));
        if let Some(drive) = self.units[index].device.drive_mut() {
            drive.mount(fresh);
        }
    }

    /// Unloads each drive that has a copy of a file, and takes the copy `wanted` off its drive.
    fn recall(&mut self, origin: &Origin, wanted: Option<MediumId>, now: Time) {
        for id in self.library.copies_of(origin).collect::<Vec<_>>() {
            if Some(id) != wanted {
                self.library.forget_origin(id);
            }
            let Some(index) = self.index_with(id) else { continue };
            let unit = &mut self.units[index];
            if Some(id) == wanted
                && let Some(drive) = unit.device.drive_mut()
            {
                unit.medium = None;
                drive.give_up_medium();
            }
            unit.request.push_front(OperatorRequest::Unload);
            self.take_request(index, now);
        }
    }
}
