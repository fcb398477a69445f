//! A sampling profile on process time.

use std::{cmp::Reverse, collections::BTreeMap, num::NonZeroU32};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::states::CpuState;
use crate::{
    Address, Cell, Diagnostic, Guest, Linkages, Program, Report, Result, Setup, Symbols, Table,
    Time,
};

/// How many addresses are told apart in each state.
const MOST_ADDRESSES: usize = 1 << 16;

/// The mean time between samples may be from about one instruction to a minute.
const PERIODS_US: std::ops::RangeInclusive<u64> = 10..=60_000_000;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Settings {
    every_us: u64,
    /// How many places the table shows.
    top: usize,
    /// Where there are no symbols, how many bytes are counted together.
    bytes: NonZeroU32,
}

impl Default for Settings {
    fn default() -> Self {
        Self { every_us: 1000, top: 15, bytes: const { NonZeroU32::new(64).unwrap() } }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Profile {
    settings: Settings,
    symbols: Symbols,
    /// When the next sample is due.
    due: Time,
    samples: u64,
    /// For supervisor and problem state, the samples at each address.
    hits: [BTreeMap<Address, u64>; 2],
    /// For each state, the samples that have no address.
    unplaced: [u64; 3],
}

impl Profile {
    /// From half a period to one and a half, so that sampling cannot fall into step with a loop or
    /// with the timer. It depends on nothing but the count, so runs repeat.
    fn interval(&self) -> Time {
        let period = Time::from_micros(self.settings.every_us).nanos();
        Time::from_nanos(period / 2 + xxh3_64(&self.samples.to_le_bytes()) % period)
    }

    fn place(&self, address: Address) -> String {
        let label = self.symbols.name(address);
        label.and_then(|name| name.split('+').next().map(str::to_owned)).unwrap_or_else(|| {
            let bytes = self.settings.bytes.get();
            let first = Address::new(address.get() / bytes * bytes);
            format!("{first}-{}", first.plus(bytes as usize - 1))
        })
    }

    /// Each place with its state and samples, the hottest first.
    fn places(&self) -> Vec<((String, &'static str), u64)> {
        let mut places = BTreeMap::new();
        for (state, hits) in CpuState::ALL.into_iter().zip(&self.hits) {
            for (&address, count) in hits {
                *places.entry((self.place(address), state.name())).or_default() += count;
            }
        }
        for (state, count) in
            CpuState::ALL.into_iter().zip(self.unplaced).filter(|counted| counted.1 > 0)
        {
            let place = if state == CpuState::Wait { "(waiting)" } else { "(elsewhere)" };
            places.insert((place.into(), state.name()), count);
        }
        let mut places = Vec::from_iter(places);
        places.sort_by_key(|&(_, count)| Reverse(count));
        places
    }
}

impl Program for Profile {
    const NAME: &'static str = "profile";

    type Settings = Settings;

    fn load(settings: Settings, setup: &Setup<'_>) -> Result<Self> {
        if !PERIODS_US.contains(&settings.every_us) {
            let (least, most) = PERIODS_US.into_inner();
            return Err(Diagnostic::error(format!("`every_us` is from {least} to {most}")));
        }
        let (symbols, hits, unplaced) = (setup.symbols().clone(), Default::default(), [0; 3]);
        Ok(Self { settings, symbols, due: Time::ZERO, samples: 0, hits, unplaced })
    }

    fn is_sound(&self) -> bool {
        PERIODS_US.contains(&self.settings.every_us)
    }

    fn linkages(&self) -> Linkages {
        Linkages::new()
    }

    fn on_start(&mut self, guest: &mut Guest<'_>) {
        self.due = guest.process_time() + self.interval();
        guest.set_alarm(self.interval());
    }

    fn on_alarm(&mut self, guest: &mut Guest<'_>) {
        let (now, address, before) = (guest.process_time(), guest.psw().address, self.samples);
        // An alarm waits for the end of an instruction, and a long one may be due several samples.
        while self.due <= now {
            self.samples += 1;
            self.due += self.interval();
        }
        let state = if guest.is_waiting() { CpuState::Wait } else { CpuState::of(guest.psw()) };
        *match self.hits.get_mut(state as usize) {
            Some(hits) if hits.len() < MOST_ADDRESSES || hits.contains_key(&address) => {
                hits.entry(address).or_default()
            }
            _ => &mut self.unplaced[state as usize],
        } += self.samples - before;
        guest.set_alarm(self.due - now);
    }

    fn report(&self, _: Time) -> Report {
        let (places, period) = (self.places(), Time::from_micros(self.settings.every_us));
        let mut table =
            Table::new("Profile (sampled)", &["Place", "State", "Samples", "Share", "About"]);
        for ((place, state), count) in places.iter().take(self.settings.top) {
            let mut row = vec![place.as_str().into(), (*state).into(), Cell::Count(*count)];
            row.extend([Cell::share(*count, self.samples), (period * *count).into()]);
            table.rows.push(row);
        }
        let places = places.iter().map(|((place, state), count)| {
            serde_json::json!({ "place": place, "state": state, "samples": count })
        });
        let data = serde_json::json!({
            "every_ns": period,
            "samples": self.samples,
            "places": places.collect::<Vec<_>>(),
        });
        Report::new(vec![table], data)
    }
}
