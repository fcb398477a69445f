//! What the network has to say: the replies, and the response times.

use super::Settings;
use super::terminal::{MessageCounts, Terminal};
use crate::{Cell, Check, Distribution, Histogram, Report, Table};

const COLUMNS: [&str; 9] = [
    "Terminal",
    "Messages",
    "Right",
    "Wrong",
    "Unanswered",
    "Mean response",
    "Median",
    "90%",
    "Worst",
];

pub(super) fn report(settings: &Settings, terminals: &[Terminal]) -> Report {
    let mut table = Table::new("Terminals", &COLUMNS);
    let (mut total, mut responses) = (MessageCounts::default(), Histogram::default());
    let mut entries = Vec::new();
    for Terminal { address, tally, responses: own, .. } in terminals {
        table.rows.push(row(address.to_string(), tally, own));
        let mut entry = entry(tally, own);
        entry["terminal"] = address.to_string().into();
        entries.push(entry);
        total.delivered += tally.delivered;
        total.right += tally.right;
        total.wrong += tally.wrong;
        total.unanswered += tally.unanswered;
        total.unasked += tally.unasked;
        responses.merge(own);
    }
    table.rows.push(row("all".into(), &total, &responses));
    let mut data = entry(&total, &responses);
    data["terminals"] = entries.into();
    let mut report = Report::new(vec![table], data);
    report.checks = checks(settings, terminals, &responses);
    report.distributions.push(Distribution::new("terminal", "response time", responses));
    report
}

fn row(name: String, tally: &MessageCounts, responses: &Histogram) -> Vec<Cell> {
    let times = responses.statistics();
    let counts = [tally.delivered, tally.right, tally.wrong, tally.unanswered].map(Cell::from);
    let times = [times.mean_ns, times.p50_ns, times.p90_ns, times.worst_ns].map(Cell::from);
    [name.into()].into_iter().chain(counts).chain(times).collect()
}

fn entry(tally: &MessageCounts, responses: &Histogram) -> serde_json::Value {
    let mut entry = serde_json::json!(tally);
    entry["response"] = serde_json::json!(responses.statistics());
    entry
}

fn checks(settings: &Settings, terminals: &[Terminal], responses: &Histogram) -> Vec<Check> {
    let unread =
        terminals.iter().find(|terminal| !terminal.has_sent_all(settings)).map(|terminal| {
            let (read, all) = (terminal.tally.delivered, settings.messages);
            format!("the guest read {read} of the {all} from {}", terminal.address)
        });
    let complaint = terminals.iter().find_map(|terminal| terminal.complaint.clone());
    let worst = responses.statistics().worst_ns;
    let promptness = settings.within_seconds.map(|bound| {
        Check::new(
            format!("each terminal's reply within {}", bound.0),
            (worst > bound.0).then(|| format!("one took {worst}")),
        )
    });
    let always = [
        Check::new("each terminal's messages to be read", unread),
        Check::new("the right reply to each terminal's messages", complaint),
    ];
    always.into_iter().chain(promptness).collect()
}
