//! Events as plain data, ordered by time and then by insertion.

use super::Time;

/// Pending events. There are about as many as there are working devices, so a sorted list serves.
#[derive(Clone, Debug)]
pub(crate) struct EventQueue<E> {
    pub(super) latest_first: Vec<(Time, E)>,
}

impl<E> Default for EventQueue<E> {
    fn default() -> Self {
        Self { latest_first: Vec::new() }
    }
}

impl<E> EventQueue<E> {
    pub(crate) fn schedule(&mut self, at: Time, event: E) {
        let place = self.latest_first.partition_point(|(time, _)| *time > at);
        self.latest_first.insert(place, (at, event));
    }

    /// When the next event is due, or never.
    #[inline]
    pub(crate) fn next_time(&self) -> Time {
        self.latest_first.last().map_or(Time::NEVER, |(time, _)| *time)
    }

    #[inline]
    pub(crate) fn pop_due(&mut self, now: Time) -> Option<(Time, E)> {
        self.latest_first.pop_if(|(time, _)| *time <= now)
    }

    pub(crate) fn cancel(&mut self, mut unwanted: impl FnMut(&E) -> bool) {
        self.latest_first.retain(|(_, event)| !unwanted(event));
    }

    pub(crate) fn iter_mut(&mut self) -> impl Iterator<Item = &mut E> {
        self.latest_first.iter_mut().map(|(_, event)| event)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.latest_first.is_empty()
    }
}
