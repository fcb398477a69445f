//! What the census reports.

use serde_json::json;

use super::{CauseRow, Census, LaterUse};
use crate::{
    Cell, Distribution, Histogram, Interruption, Lane, Report, Table, Time,
    analysis::timing::states::CpuState,
};

impl Census {
    pub(super) fn findings(self) -> Report {
        let distributions = self.distributions();
        let mut tables = vec![
            self.interruptions(),
            self.later(),
            self.percentiles(&distributions),
            self.states(),
        ];
        tables.extend(self.settings.detail.then(|| self.devices()));
        tables.retain(|table| !table.rows.is_empty());
        let interruptions = self.rows.iter().map(|row| {
            let service = row.service.statistics();
            json!({
                "class": row.class,
                "code": row.code,
                "cause": cause(row),
                "count": service.count,
                "supervisor_ns": service.total_ns,
                "worst_ns": service.worst_ns,
            })
        });
        let devices = self.devices.iter().map(|device| {
            json!({ "device": device.address, "commands": device.commands, "busy_ns": device.busy.total() })
        });
        let data = json!({
            "interruptions": interruptions.collect::<Vec<_>>(),
            "devices": devices.collect::<Vec<_>>(),
            "later_instructions": self.later,
        });
        let states = CpuState::ALL.into_iter().zip(self.states);
        let mut lanes: Vec<Lane> =
            states.map(|(state, activity)| Lane::new(state.name(), None, activity)).collect();
        let totals =
            lanes.iter().map(|lane| (format!("{} state", lane.name), lane.activity.total()));
        let totals = totals.collect();
        lanes.extend(self.devices.into_iter().map(|device| {
            Lane::new(device.address.to_string(), Some(device.address), device.busy)
        }));
        let mut report = Report::new(tables, data);
        (report.distributions, report.totals, report.lanes) = (distributions, totals, lanes);
        report
    }

    fn classes(&self) -> impl Iterator<Item = &[CauseRow]> {
        self.rows.chunk_by(|a, b| a.class == b.class)
    }

    /// Latency and service time, for each class and then for each of its causes.
    fn distributions(&self) -> Vec<Distribution> {
        let of = |rows: &[CauseRow], part: Option<String>| {
            let quantities = [
                ("latency", merged(rows.iter().map(|row| &row.latency))),
                ("service time", merged(rows.iter().map(|row| &row.service))),
            ];
            let subject = rows[0].class.to_string();
            quantities.map(|(quantity, histogram)| {
                let mut distribution = Distribution::new(&subject, quantity, histogram);
                distribution.part.clone_from(&part);
                distribution
            })
        };
        let all = self.classes().flat_map(|rows| {
            let causes = rows.chunks(1).flat_map(|row| of(row, Some(cause(&row[0]))));
            of(rows, None).into_iter().chain(causes)
        });
        all.filter(|distribution| distribution.histogram.count() > 0).collect()
    }

    fn interruptions(&self) -> Table {
        let mut table = Table::new(
            "Interrupt census (measured)",
            &["Class", "Cause", "Count", "Supervisor time", "Mean", "Worst"],
        );
        let line = |cause: String, rows: &[CauseRow]| {
            let service = merged(rows.iter().map(|row| &row.service)).statistics();
            let names = [rows[0].class.to_string().into(), cause.into(), service.count.into()];
            let times = [service.total_ns, service.mean_ns, service.worst_ns].map(Cell::Time);
            names.into_iter().chain(times).collect()
        };
        for rows in self.classes() {
            table.rows.extend(rows.chunks(1).map(|row| line(cause(&row[0]), row)));
            table.rows.extend((rows.len() > 1).then(|| line("all".into(), rows)));
        }
        table
    }

    fn later(&self) -> Table {
        let mut table = Table::new(
            "Operation exceptions on instructions that System/360 lacks (measured)",
            &["Instruction", "Architecture", "Count", "First at"],
        );
        for LaterUse { instruction, architecture, count, first_at } in &self.later {
            let [name, architecture] = [instruction, architecture].map(|name| Cell::from(&**name));
            table.rows.push(vec![name, architecture, (*count).into(), first_at.to_string().into()]);
        }
        table
    }

    fn percentiles(&self, distributions: &[Distribution]) -> Table {
        let columns = [&["Class", "Cause", "Measure"][..], &Table::SPREAD].concat();
        let mut table = Table::new("Latency and service time (measured)", &columns);
        for Distribution { subject, part, quantity, histogram, .. } in distributions {
            if part.is_none() || self.settings.detail {
                let names = [subject, part.as_deref().unwrap_or("all"), quantity].map(Cell::from);
                table.rows.push(names.into_iter().chain(histogram.statistics().spread()).collect());
            }
        }
        table
    }

    fn whole(&self) -> Time {
        self.states.iter().map(|activity| activity.total()).sum()
    }

    fn states(&self) -> Table {
        let mut table = Table::new("Time by CPU state (measured)", &["State", "Time", "Share"]);
        for (state, activity) in CpuState::ALL.into_iter().zip(&self.states) {
            let time = activity.total();
            let share = Cell::share(time.nanos(), self.whole().nanos());
            table.rows.push(vec![state.name().into(), time.into(), share]);
        }
        table
    }

    fn devices(&self) -> Table {
        let mut table = Table::new("Devices (measured)", &["Device", "Commands", "Busy", "Share"]);
        for device in &self.devices {
            let busy = device.busy.total();
            let share = Cell::share(busy.nanos(), self.whole().nanos());
            let address = device.address.to_string();
            table.rows.push(vec![address.into(), device.commands.into(), busy.into(), share]);
        }
        table
    }
}

fn merged<'a>(histograms: impl Iterator<Item = &'a Histogram>) -> Histogram {
    let mut all = Histogram::default();
    histograms.for_each(|histogram| all.merge(histogram));
    all
}

fn cause(row: &CauseRow) -> String {
    Interruption::new(row.class, row.code).cause()
}
