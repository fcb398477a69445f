//! A finding's smallest fault as an experiment file, which `run` repeats.

use toml::Table;

use super::particulars;
use crate::campaign::{Campaign, Finding};
use crate::report::terminal::harmless;

/// How each such file begins.
pub(crate) const HEADING: &str = "# A finding of `vigil360 campaign`.";

/// Only so many findings, the worst, get a file.
const FILE_LIMIT: usize = 200;

pub(crate) fn name(number: usize) -> String {
    format!("finding-{number}.toml")
}

pub(crate) fn has_file(campaign: &Campaign, number: usize) -> bool {
    number <= campaign.findings.len().min(FILE_LIMIT)
}

/// The file's text. `base` holds the keys that make the campaign's own experiment.
pub(crate) fn experiment(campaign: &Campaign, finding: &Finding, mut base: Table) -> String {
    base.extend(campaign.layer(finding.smallest));
    if let Some((device, line)) = &finding.lost_line {
        let (device, line) = (device.to_string(), line.trim());
        let check = toml::toml! { device = device printout = line };
        base.insert(
            "expect".into(),
            Table::from_iter([("check".into(), vec![check].into())]).into(),
        );
    }

    let judgement = &finding.judgement;
    let mut notes = vec![format!("{}: {}", judgement.verdict, judgement.sign)];
    notes.extend(particulars(campaign, finding).iter().skip(2).map(|(a, b)| format!("{a}: {b}")));
    let notes = harmless(&notes.join("\n")).replace('\n', "\n# ");
    format!(
        "{HEADING} `vigil360 run` repeats it, and `vigil360 debug` opens it.\n# {notes}\n{base}"
    )
}
