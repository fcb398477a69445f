//! States from which a run can be taken up again, within a bound on memory.
//!
//! They are spaced by the host's time, since that is what a user waits for. No result depends on
//! where they are. Once memory is short they thin out, so that the gap between two grows in
//! proportion to its distance from where the user is.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Moment, Position};
use crate::media::{library::Contents, pack::Pack};
use crate::{arch::Time, experiment::Run, machine::BLOCK};

/// The host's time from one checkpoint to the next: at least, and at most if storage is large.
const SPACING: [Duration; 2] = [Duration::from_millis(8), Duration::from_millis(24)];

/// What a state takes apart from storage, media and the programs' data (a generous estimate).
const OVERHEAD: usize = 48 << 10;

/// The beginning, the newest, and enough between them for the gaps to double.
const FEWEST: usize = 4;

/// The programs' data is weighed at every so many checkpoints.
const WEIGHING_INTERVAL: usize = 32;

/// In judging distances, so many nanoseconds of the machine's clock count as an instruction.
const NANOS_TO_AN_INSTRUCTION: u64 = 100_000;

type SharedPage = Arc<[u8; BLOCK]>;

struct Checkpoint {
    /// Its storage has no bytes.
    place: Position,
    /// The bytes. Pages that have not changed are those of the checkpoint before.
    pages: Vec<SharedPage>,
    /// Its memory, but for the pages' bytes and the media.
    size: usize,
    moment: Moment,
    /// How many bytes the guest had sent to devices.
    written: u64,
    /// The size of the tracks that differ from the checkpoint before. A short record takes a whole one.
    tracks: usize,
}

impl Checkpoint {
    fn packs(&self) -> impl Iterator<Item = Pack> {
        let media = self.place.run.system.machine.media().all();
        media.filter_map(|medium| match medium.contents {
            Contents::Pack(pack) => Some(pack),
            Contents::Tape(_) => None,
        })
    }

    fn position(&self) -> u64 {
        self.moment.instructions + self.moment.clock.nanos() / NANOS_TO_AN_INSTRUCTION
    }
}

pub(super) struct Checkpoints {
    /// In order of time. The first is the beginning.
    list: Vec<Checkpoint>,
    budget: usize,
    /// How many different pages there are.
    pages: usize,
    taken: usize,
    spacing: Duration,
    /// The size of the programs' data, when it was last weighed.
    programs: usize,
    /// The size of a whole snapshot, which bounds that of the media, and `written` at the time.
    whole: Option<(u64, u64)>,
}

impl Checkpoints {
    /// `memory` is for the whole session, so a part is left for the states in use and the engine.
    pub(super) fn new(beginning: &mut Position, memory: usize) -> Self {
        let in_use = 5 * beginning.run.storage().len();
        let mut checkpoints = Self {
            list: Vec::new(),
            budget: (memory / 4 * 3).saturating_sub(in_use),
            pages: 0,
            taken: 0,
            spacing: SPACING[0],
            programs: 0,
            whole: None,
        };
        checkpoints.insert(0, beginning);
        checkpoints
    }

    pub(super) fn beginning(&self) -> Moment {
        self.list[0].moment
    }

    /// The last checkpoint that `is_early` enough, or else the beginning.
    pub(super) fn last(&self, is_early: impl Fn(Moment) -> bool) -> (usize, Moment) {
        let index =
            self.list.partition_point(|checkpoint| is_early(checkpoint.moment)).saturating_sub(1);
        (index, self.list[index].moment)
    }

    pub(super) fn restore(&self, index: usize) -> Position {
        let Checkpoint { place, pages, .. } = &self.list[index];
        let (mut place, mut bytes) = (place.clone(), Vec::with_capacity(pages.len() * BLOCK));
        pages.iter().for_each(|page| bytes.extend_from_slice(&page[..]));
        place.run.system.machine.replace_storage(bytes);
        place
    }

    /// Keeps `place`, which has just come from the time `from`, if it is far from any checkpoint.
    pub(super) fn offer(&mut self, from: Time, place: &mut Position) {
        let clock = place.moment().clock;
        let (index, last) = self.last(|moment| moment.clock <= clock);
        if last.clock > from {
            place.effort = Duration::ZERO;
        } else if place.effort >= self.spacing && last.clock < clock {
            let began = Instant::now();
            self.insert(index + 1, place);
            self.spacing = (4 * began.elapsed()).clamp(SPACING[0], SPACING[1]);
            self.thin(index + 1, &place.run);
        }
    }

    fn insert(&mut self, index: usize, place: &mut Position) {
        if self.taken.is_power_of_two() || self.taken.is_multiple_of(WEIGHING_INTERVAL) {
            let saved =
                place.run.system.programs().iter().filter_map(|program| program.save().ok());
            // A number that takes eight bytes may be saved as one digit and a comma.
            self.programs = 4 * saved.map(|saved| saved.data.len()).sum::<usize>();
        }
        self.taken += 1;
        place.effort = Duration::ZERO;
        let bytes = place.run.system.machine.replace_storage(Vec::new());
        let earlier = index.checked_sub(1).map(|index| &self.list[index].pages);
        let mut pages: Vec<SharedPage> = Vec::with_capacity(bytes.len() / BLOCK);
        for (number, page) in bytes.as_chunks().0.iter().enumerate() {
            // In the first checkpoint it is the empty pages that are alike.
            let like = earlier.map(|pages| &pages[number]).or(pages.last());
            let same = like.filter(|like| ***like == *page).cloned();
            self.pages += usize::from(same.is_none());
            pages.push(same.unwrap_or_else(|| Arc::new(*page)));
        }
        let checkpoint = Checkpoint {
            place: place.clone(),
            size: OVERHEAD + self.programs + size_of_val(&pages[..]),
            pages,
            moment: place.moment(),
            tracks: 0,
            written: place.run.system.machine.units().iter().map(|unit| unit.written).sum(),
        };
        place.run.system.machine.replace_storage(bytes);
        self.list.insert(index, checkpoint);
        self.weigh_tracks(index);
        self.weigh_tracks(index + 1);
    }

    fn remove(&mut self, index: usize) {
        let pages = self.list.remove(index).pages;
        self.pages -= pages.into_iter().filter_map(Arc::into_inner).count();
        self.weigh_tracks(index);
    }

    fn weigh_tracks(&mut self, index: usize) {
        if let Some([before, this]) =
            index.checked_sub(1).and_then(|previous| self.list.get_mut(previous..=index))
        {
            let pairs = this.packs().zip(before.packs()).filter(|_| this.written != before.written);
            this.tracks = pairs.map(|(own, other)| own.bytes_apart_from(&other)).sum();
        }
    }

    /// Drops checkpoints until the rest fit. The one at `newest`, which is of `run`, stays.
    fn thin(&mut self, mut newest: usize, run: &Run) {
        let (here, written) = (self.list[newest].position(), self.list[newest].written);
        if self.extent().1 > self.budget
            && self.whole.is_none_or(|(size, then)| written > then + size / 2)
        {
            self.whole = run.to_bytes().ok().map(|bytes| (bytes.len() as u64, written));
        }
        while self.list.len() > FEWEST && self.extent().1 > self.budget {
            let loss = |index: usize| {
                let after = self.list.get(index + 1).unwrap_or(&self.list[index]).position();
                let gap = after - self.list[index - 1].position();
                gap as f64 / (self.list[index].position().abs_diff(here) + 1) as f64
            };
            let candidates = (1..self.list.len()).filter(|&index| index != newest);
            let Some(index) = candidates.min_by(|&a, &b| loss(a).total_cmp(&loss(b))) else {
                break;
            };
            self.remove(index);
            newest -= usize::from(index < newest);
        }
    }

    /// Drops those that are later than `clock`, or have had more than so many `edits`.
    pub(super) fn discard(&mut self, clock: Time, edits: usize) {
        while self.list.last().is_some_and(|checkpoint| {
            checkpoint.moment.clock > clock || checkpoint.place.edits > edits
        }) {
            self.remove(self.list.len() - 1);
        }
    }

    /// How many there are, and the most memory that they can be taking.
    pub(super) fn extent(&self) -> (usize, usize) {
        // A checkpoint's media are those of the one before, but for what was written in between.
        let most = self.whole.map_or(u64::MAX, |(size, _)| size + size / 2);
        let media = self.list.array_windows().map(|[a, b]| (b.written - a.written).min(most));
        let states: usize =
            self.list.iter().map(|checkpoint| checkpoint.size + checkpoint.tracks).sum();
        (self.list.len(), states + self.pages * BLOCK + 2 * media.sum::<u64>() as usize)
    }
}
