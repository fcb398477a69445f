//! A campaign's results: `campaign.json`, the terminal's summary, and a file for each finding.

pub(crate) mod junit;
pub(crate) mod page;
pub(crate) mod repeat;

use std::{collections::BTreeMap, fmt::Write};

use serde::Serialize;

use crate::campaign::{Campaign, Finding, Judgement, Length, Survival};
use crate::results::{Cell, Table, Verdict};

/// The version of the format of `campaign.json`.
const FORMAT: u32 = 1;

/// How many findings the terminal shows, and how many errors or places are named for each.
const FINDINGS_SHOWN: usize = 30;
const NAMES_SHOWN: usize = 6;

/// Heads the findings that are listed apart.
const APART: &str =
    "Stops after an error of the machine or the console. They fail only if [sweep] names it:";

#[derive(Serialize)]
struct CampaignJson<'a> {
    format: u32,
    complete: bool,
    planned: usize,
    fault_free: Length,
    digest: &'a str,
    budget: Length,
    verdicts: BTreeMap<Verdict, u64>,
    transient: Survival,
    findings: Vec<FindingEntry<'a>>,
    cases: Vec<CaseEntry<'a>>,
}

#[derive(Serialize)]
struct FindingEntry<'a> {
    cases: usize,
    file: Option<String>,
    apart: bool,
    #[serde(flatten)]
    smallest: CaseEntry<'a>,
}

#[derive(Serialize)]
struct CaseEntry<'a> {
    finding: usize,
    fault: FaultKeys<'a>,
    fails: bool,
    #[serde(flatten)]
    judgement: &'a Judgement,
}

/// A fault's keys, which are made only as they are written.
struct FaultKeys<'a>(&'a Campaign, crate::campaign::Case);

impl Serialize for FaultKeys<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.space().keys(self.1).serialize(serializer)
    }
}

/// The findings with their numbers, from 1.
pub(crate) fn numbered(campaign: &Campaign) -> impl Iterator<Item = (usize, &Finding)> {
    (1..).zip(&campaign.findings)
}

/// For each case, the number of its finding.
fn finding_numbers(campaign: &Campaign) -> Vec<usize> {
    let mut numbers = vec![0; campaign.cases().len()];
    for (number, finding) in numbered(campaign) {
        finding.cases.iter().for_each(|&index| numbers[index] = number);
    }
    numbers
}

/// The contents of `campaign.json`. Nothing in it depends on the host, the workers or a resume.
pub(crate) fn json<'a>(campaign: &'a Campaign) -> Vec<u8> {
    let entry = |finding, case, judgement: &'a Judgement| {
        let Judgement { verdict, .. } = *judgement;
        CaseEntry {
            finding,
            fault: FaultKeys(campaign, case),
            fails: campaign.fails(case, verdict),
            judgement,
        }
    };
    let findings = numbered(campaign).map(|(number, finding)| FindingEntry {
        cases: finding.cases.len(),
        file: repeat::has_file(campaign, number).then(|| repeat::name(number)),
        apart: finding.is_apart,
        smallest: entry(number, finding.smallest, &finding.judgement),
    });
    let (numbers, run) = (finding_numbers(campaign), &campaign.fault_free);
    super::json(&CampaignJson {
        format: FORMAT,
        complete: campaign.is_complete,
        planned: campaign.cases().len(),
        fault_free: Length { process_ns: run.process_ns, instructions: run.instructions },
        digest: &run.digest,
        budget: campaign.budget,
        verdicts: campaign.verdicts(),
        transient: campaign.survival(),
        findings: findings.collect(),
        cases: campaign.judged().map(|(index, case, it)| entry(numbers[index], case, it)).collect(),
    })
}

/// `count` with a noun that takes an s.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", Cell::Count(count as u64), if count == 1 { "" } else { "s" })
}

/// The first few different `names`.
fn some(names: impl Iterator<Item = String>) -> String {
    let mut different: Vec<String> = Vec::new();
    for name in names {
        if different.contains(&name) {
            continue;
        }
        if different.len() == NAMES_SHOWN {
            return different.join(", ") + ", ...";
        }
        different.push(name);
    }
    different.join(", ")
}

fn expectation(verdicts: &[Verdict]) -> String {
    verdicts.iter().map(Verdict::to_string).collect::<Vec<_>>().join(" or ")
}

/// What there is to say of a finding beneath its sign, each with its heading.
fn particulars(campaign: &Campaign, finding: &Finding) -> Vec<(&'static str, String)> {
    let (space, Judgement { sign, detail, message, reaction, .. }) =
        (campaign.space(), &finding.judgement);
    let names = || finding.cases.iter().map(|&index| space.what_and_where(campaign.cases()[index]));
    let mut lines = vec![
        (if space.is_race() { "causes" } else { "errors" }, some(names().map(|pair| pair.0))),
        ("where", some(names().map(|pair| pair.1))),
        ("smallest", space.describe(finding.smallest)),
        ("reaction", reaction.clone()),
        ("message", message.clone().filter(|message| message != sign).unwrap_or_default()),
        ("detail", detail.clone()),
        ("expected", campaign.expected(finding.smallest).map(expectation).unwrap_or_default()),
    ];
    lines.retain(|(_, text)| !text.is_empty());
    lines
}

/// The findings as plain text, the worst first.
pub(crate) fn findings(campaign: &Campaign) -> String {
    let (mut text, mut was_apart) = (String::new(), false);
    for (number, finding) in numbered(campaign).take(FINDINGS_SHOWN) {
        let is_apart = finding.is_apart && !finding.fails;
        if is_apart && !std::mem::replace(&mut was_apart, is_apart) {
            let _ = writeln!(text, "\n{APART}");
        }
        let (Judgement { verdict, sign, .. }, cases) = (&finding.judgement, finding.cases.len());
        let _ = writeln!(text, "\n{number:>3}. {verdict}, {}: {sign}", counted(cases, "case"));
        for (heading, line) in particulars(campaign, finding) {
            let _ = writeln!(text, "     {heading:<9}{line}");
        }
    }
    if let Some(more @ 1..) = campaign.findings.len().checked_sub(FINDINGS_SHOWN) {
        let _ = writeln!(
            text,
            "\n     and {}; campaign.json has them all",
            counted(more, "more finding")
        );
    }
    text
}

pub(crate) fn verdicts(campaign: &Campaign) -> Table {
    let mut table = Table::new("Verdicts", &["Verdict", "Cases", "Findings"]);
    table.rows.extend(campaign.verdicts().into_iter().map(|(verdict, cases)| {
        let findings =
            campaign.findings.iter().filter(|finding| finding.judgement.verdict == verdict);
        vec![verdict.to_string().into(), cases.into(), (findings.count() as u64).into()]
    }));
    table.notes.extend(survival(campaign));
    table
}

/// How the guest has fared with single transient errors, if it has had any.
fn survival(campaign: &Campaign) -> Option<String> {
    let Survival { cases, survived } = campaign.survival();
    let errors = counted(cases as usize, "single transient error");
    (cases > 0).then(|| format!("The guest survived {} of {errors}.", Cell::Count(survived)))
}

fn has_tested_nothing(campaign: &Campaign) -> bool {
    campaign.verdicts().keys().all(|&verdict| verdict == Verdict::NotFired)
}

/// The exit status, and the campaign's outcome in a sentence.
pub(crate) fn outcome(campaign: &Campaign) -> (u8, String) {
    let (all, mut failing) = (counted(campaign.cases().len(), "case"), BTreeMap::<_, u64>::new());
    for (_, case, &Judgement { verdict, .. }) in campaign.judged() {
        if campaign.fails(case, verdict) {
            *failing.entry((verdict, campaign.expected(case).is_some())).or_default() += 1;
        }
    }
    let counts = failing.iter().map(|(&(verdict, is_unexpected), count)| {
        format!("{count} {}{verdict}", if is_unexpected { "unexpectedly " } else { "" })
    });
    if !campaign.is_complete {
        (130, format!("interrupted: {} of {all} judged", campaign.judged().count()))
    } else if campaign.cases().is_empty() {
        (6, "not tested: the sweep has no cases".into())
    } else if has_tested_nothing(campaign) {
        (6, format!("not tested: no fault fired in {all}"))
    } else if failing.is_empty() {
        (0, format!("passed: {all}, {}", counted(campaign.findings.len(), "finding")))
    } else {
        let status = if campaign.verdicts().contains_key(&Verdict::Error) { 2 } else { 1 };
        (status, format!("failed: {} in {all}", counts.collect::<Vec<_>>().join(" and ")))
    }
}
