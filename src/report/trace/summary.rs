//! What a stored trace comes to.

use std::collections::BTreeMap;

use super::{Field, Row};
use crate::arch::{Time, UnitStatus};
use crate::results::{Cell, Histogram, Table};

/// The most kinds of record that are told apart.
const MOST_KINDS: usize = 2_000;

#[derive(Default)]
pub(crate) struct TraceSummary {
    records: u64,
    /// The last reading of each clock.
    clocks: (Time, Time),
    /// By event and name.
    kinds: BTreeMap<(String, String), KindCounts>,
    devices: BTreeMap<String, DeviceSummary>,
    /// By class.
    latencies: BTreeMap<String, Histogram>,
}

struct KindCounts {
    count: u64,
    first: Time,
    last: Time,
}

#[derive(Default)]
struct DeviceSummary {
    commands: u64,
    bytes: u64,
    interruptions: u64,
    unit_checks: u64,
    faults: u64,
}

impl TraceSummary {
    pub(crate) fn add(&mut self, row: &Row) {
        let (event, now) = (row.get(Field::Event), row.time(Field::Process));
        self.records += 1;
        self.clocks = self.clocks.max((now, row.time(Field::Elapsed)));
        let (shown, count) = match event {
            "repeats" => ("privileged", row.number(Field::Count).unwrap_or(0)),
            _ => (event, 1),
        };
        let mut key = (shown.to_owned(), row.get(Field::Name).to_owned());
        if self.kinds.len() >= MOST_KINDS && !self.kinds.contains_key(&key) {
            key = ("others".into(), String::new());
        }
        let kind = self.kinds.entry(key).or_insert(KindCounts { count: 0, first: now, last: now });
        (kind.count, kind.last) = (kind.count.saturating_add(count), kind.last.max(now));
        if let ("interruption", class @ ("io" | "external" | "machine-check")) =
            (event, row.get(Field::Class))
        {
            self.latencies.entry(class.to_owned()).or_default().add(row.time(Field::Latency));
        }
        if !row.get(Field::Device).is_empty() {
            self.devices.entry(row.get(Field::Device).to_owned()).or_default().add(row);
        }
    }

    pub(crate) fn headline(&self) -> String {
        let (records, (process, elapsed)) = (Cell::Count(self.records), self.clocks);
        format!("{records} records, up to {process} of process time and {elapsed} of elapsed time")
    }

    pub(crate) fn tables(&self) -> Vec<Table> {
        let mut kinds = Table::new("Events", &["Event", "Name", "Count", "First", "Last"]);
        for ((event, name), &KindCounts { count, first, last }) in &self.kinds {
            let (event, name) = (event.as_str().into(), name.as_str().into());
            kinds.rows.push(vec![event, name, count.into(), first.into(), last.into()]);
        }
        let mut devices = Table::new(
            "Devices",
            &["Device", "Commands", "Bytes", "Interruptions", "Unit checks", "Faults"],
        );
        for (address, it) in &self.devices {
            let counts = [it.commands, it.bytes, it.interruptions, it.unit_checks, it.faults];
            devices
                .rows
                .push([vec![address.as_str().into()], counts.map(Cell::Count).into()].concat());
        }
        let mut latencies = Table::new("Latency", &[&["Class"][..], &Table::SPREAD].concat());
        for (class, histogram) in &self.latencies {
            let spread = histogram.statistics().spread();
            latencies.rows.push([vec![class.as_str().into()], spread.into()].concat());
        }
        [kinds, devices, latencies].into_iter().filter(|table| !table.rows.is_empty()).collect()
    }
}

impl DeviceSummary {
    fn add(&mut self, row: &Row) {
        match row.get(Field::Event) {
            "command" => self.commands += 1,
            "data" => self.bytes = self.bytes.saturating_add(row.number(Field::Count).unwrap_or(0)),
            "interruption" => self.interruptions += 1,
            "fault" => self.faults += 1,
            "status" => {
                let [unit, _] =
                    u16::from_str_radix(row.get(Field::Status), 16).unwrap_or(0).to_be_bytes();
                self.unit_checks += u64::from(unit & UnitStatus::UNIT_CHECK.bits() != 0);
            }
            _ => {}
        }
    }
}
