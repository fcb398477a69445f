//! The regions that have been translated, and keeping them true to storage.

use std::sync::atomic::{AtomicU64, Ordering};
use std::{cell::Cell, collections::BTreeMap, io, ops::Range};

use super::emit::{self, CodeOptions, ExitStub};
use super::{
    counters::JumpCounters, memory::CodeMemory, plan::RegionPlan, profile::JitProfile,
    runtime::Runtime,
};
use crate::arch::Address;
use crate::machine::cpu::{Cpu, timing::Timing};
use crate::machine::storage::{Marks, Storage};

const MOST_REGIONS: usize = 1 << 14;

/// How many overlaid regions are kept for each entry, in case their bytes come back.
const MOST_DORMANT: usize = 8;

/// Regions are listed by the pieces of storage, of this size, that they were made from.
const PAGE: usize = 256;

#[derive(Debug)]
pub(super) struct Region {
    pub(super) entry: u32,
    code: u32,
    /// The address of each instruction.
    pub(super) addresses: Vec<u32>,
    /// What it was made from, and the bytes that were there.
    spans: Vec<Range<usize>>,
    bytes: Vec<u8>,
}

impl Region {
    fn new(plan: &RegionPlan, code: u32, storage: &Storage) -> Self {
        let mut source: Vec<u32> = plan.nodes.iter().flat_map(|node| node.source()).collect();
        source.sort_unstable();
        source.dedup();
        let runs = source.chunk_by(|a, b| a + 1 == *b);
        Self {
            entry: plan.nodes[0].address,
            code,
            addresses: plan.nodes.iter().map(|node| node.address).collect(),
            spans: runs.map(|run| run[0] as usize..run[0] as usize + run.len()).collect(),
            bytes: source.iter().map(|&byte| storage.bytes()[byte as usize]).collect(),
        }
    }

    /// Whether it may run on `storage`: the bytes are the same, no channel is about to store into
    /// them, and no program is linked to them.
    fn suits(&self, storage: &Storage) -> bool {
        let mut rest = &self.bytes[..];
        let is_linked = |&address| storage.watch.is_marked(Address::new(address), Marks::ADDRESS);
        self.spans
            .iter()
            .all(|span| rest.split_off(..span.len()) == Some(&storage.bytes()[span.clone()]))
            && !self.spans.iter().any(|span| storage.arrivals.awaits(span.clone()))
            && !(storage.watch.uses(Marks::ADDRESS) && self.addresses.iter().any(is_linked))
    }
}

#[derive(Debug)]
pub(super) struct Cache {
    memory: CodeMemory,
    runtime: Runtime,
    /// The times that the code has built in.
    timing: Option<Timing>,
    /// What the storage that the active regions have marked is known by.
    token: u64,
    /// For each halfword of real storage, where the code of the active region that starts there is, or zero.
    pub(super) slots: Vec<u32>,
    /// For each halfword, how often control has arrived there. The most means a full slot.
    pub(super) heat: Vec<u16>,
    pub(super) regions: Vec<Region>,
    pub(super) exits: Vec<ExitStub>,
    /// For each region, the entries left until it tiers up. Generated code counts them down.
    counters: Box<[Cell<u32>]>,
    /// The code counts jumps, in `jumps`. Those counters outlive it.
    is_counting: bool,
    pub(super) jumps: JumpCounters,
    pages: BTreeMap<usize, Vec<usize>>,
    dormant: BTreeMap<u32, Vec<usize>>,
}

impl Cache {
    pub(super) fn new() -> io::Result<Self> {
        Ok(Self {
            memory: CodeMemory::new()?,
            runtime: Runtime::default(),
            timing: None,
            token: u64::MAX,
            slots: Vec::new(),
            heat: Vec::new(),
            regions: Vec::new(),
            exits: Vec::new(),
            counters: Box::default(),
            is_counting: false,
            jumps: JumpCounters::default(),
            pages: BTreeMap::new(),
            dormant: BTreeMap::new(),
        })
    }

    /// Whether the active regions are known to be true to `storage`.
    #[inline(always)]
    pub(super) fn is_current(&self, storage: &Storage) -> bool {
        storage.watch.translator == self.token
    }

    /// Whether the code was made for a machine like this one.
    pub(super) fn fits(&self, cpu: &Cpu) -> bool {
        let kind = |timing: &Timing| (timing.model(), timing.cycle());
        self.slots.len() * 2 == cpu.storage.bytes().len()
            && self.timing.as_ref().map(kind) == Some(kind(&cpu.timing))
            && self.is_counting == cpu.tally.is_some()
    }

    /// Throws all code away, and makes ready for a machine like this one.
    pub(super) fn reset(&mut self, cpu: &Cpu) {
        let halfwords = cpu.storage.bytes().len() / 2;
        (self.slots, self.heat) = (vec![0; halfwords], vec![0; halfwords]);
        (self.timing, self.token) = (Some(cpu.timing.clone()), u64::MAX);
        self.is_counting = cpu.tally.is_some();
        self.exits = vec![ExitStub::DISPATCH];
        self.regions.clear();
        self.pages.clear();
        self.dormant.clear();
        self.memory.clear();
    }

    /// Takes on a storage that has not been marked, or whose linkages have changed.
    pub(super) fn adopt(&mut self, storage: &mut Storage) {
        static TOKENS: AtomicU64 = AtomicU64::new(1);
        self.token = TOKENS.fetch_add(1, Ordering::Relaxed);
        storage.prepare_for_translator(self.token);
        for index in 0..self.regions.len() {
            if !self.is_active(index) {
                continue;
            }
            if self.regions[index].suits(storage) {
                self.activate(index, storage);
            } else {
                self.suspend(index);
            }
        }
    }

    fn is_active(&self, index: usize) -> bool {
        let region = &self.regions[index];
        self.slots[region.entry as usize / 2] == region.code
    }

    fn activate(&mut self, index: usize, storage: &mut Storage) {
        let region = &self.regions[index];
        region.spans.iter().for_each(|span| storage.mark(span.clone(), Marks::CODE));
        self.slots[region.entry as usize / 2] = region.code;
        self.heat[region.entry as usize / 2] = u16::MAX;
    }

    /// Counts so many `entries` against a region. The last is left for its own code to count.
    pub(super) fn age(&self, index: usize, entries: u64) {
        self.counters[index].update(|left| u64::from(left).saturating_sub(entries).max(1) as u32);
    }

    /// Stops using a region for good.
    pub(super) fn discard(&mut self, index: usize) {
        self.slots[self.regions[index].entry as usize / 2] = 0;
    }

    /// Stops using a region until its bytes come back.
    fn suspend(&mut self, index: usize) {
        let entry = self.regions[index].entry;
        (self.slots[entry as usize / 2], self.heat[entry as usize / 2]) = (0, 0);
        let dormant = self.dormant.entry(entry).or_default();
        dormant.insert(0, index);
        dormant.truncate(MOST_DORMANT);
    }

    /// Suspends the regions that were made from any of `span`. False if there were none.
    pub(super) fn overwrite(&mut self, span: &Range<usize>) -> bool {
        let overlaps = |other: &Range<usize>| other.start < span.end && span.start < other.end;
        let mut hit: Vec<usize> = (self.pages.range(span.start / PAGE..=(span.end - 1) / PAGE))
            .flat_map(|(_, regions)| regions.iter().copied())
            .filter(|&index| {
                self.is_active(index) && self.regions[index].spans.iter().any(overlaps)
            })
            .collect();
        hit.sort_unstable();
        hit.dedup();
        hit.iter().for_each(|&index| self.suspend(index));
        !hit.is_empty()
    }

    /// Wakes a dormant region that starts at `entry`, if one suits storage as it is now.
    pub(super) fn revive(
        &mut self,
        entry: u32,
        storage: &mut Storage,
        profile: &JitProfile,
    ) -> bool {
        let Some(dormant) = self.dormant.get_mut(&entry) else { return false };
        let found = dormant.iter().position(|&index| self.regions[index].suits(storage));
        let Some(index) = found.map(|place| dormant.remove(place)) else { return false };
        let mut source = self.regions[index].spans.iter().cloned().flatten();
        let is_steady = !source.any(|byte| profile.is_live(byte));
        if is_steady {
            self.activate(index, storage);
        }
        is_steady
    }

    /// Translates `plan`, to tier up after so many `entries`. None if the cache is full.
    pub(super) fn add(&mut self, plan: &RegionPlan, entries: u32, cpu: &mut Cpu) -> Option<()> {
        let index = self.regions.len();
        if index == 0 {
            let (runtime, code) = Runtime::assemble(self.memory.base(), &self.slots, &cpu.timing);
            self.memory.append(&code)?;
            self.runtime = runtime;
            self.counters = vec![Cell::new(0); MOST_REGIONS].into();
        }
        let counter = self.counters.get(index)?;
        counter.set(entries);
        let target = CodeOptions {
            runtime: &self.runtime,
            timing: &cpu.timing,
            size: cpu.storage.bytes().len() as u32,
            origin: self.memory.next(),
            region: index as u32,
            counter: counter.as_ptr() as u64,
            jumps: self.is_counting.then_some(&self.jumps),
        };
        let code = emit::region(plan, target, &mut self.exits);
        let region = Region::new(plan, self.memory.append(&code)?, &cpu.storage);
        for page in region.spans.iter().flat_map(|span| span.start / PAGE..=(span.end - 1) / PAGE) {
            let listed = self.pages.entry(page).or_default();
            if listed.last() != Some(&index) {
                listed.push(index);
            }
        }
        self.regions.push(region);
        self.activate(index, &mut cpu.storage);
        Some(())
    }

    /// Runs the code in a slot. See [`CodeMemory::enter`].
    #[inline(always)]
    pub(super) fn enter(&self, code: u32, cpu: &mut Cpu) -> (usize, u64) {
        assert!(!cfg!(test) || self.is_current(&cpu.storage) && self.fits(cpu));
        self.memory.enter(self.runtime.gate, code, cpu)
    }
}
