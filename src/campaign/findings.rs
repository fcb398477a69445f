//! Grouping cases by their cause, and shrinking each group to its smallest fault.

use std::collections::{BTreeMap, BTreeSet};

use super::CaseRunner;
use super::judge::{CaseEnding, Judgement};
use super::space::{Case, InjectionPoint};
use super::spec::{CampaignSpec, Judged};
use crate::{Address, DeviceAddress, machine::DeviceError, results::Verdict};

/// The longest instruction.
const NEXT_DOOR: u32 = 6;

/// What the cases of one finding have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct FindingKey {
    fails: bool,
    cause: RootCause,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum RootCause {
    /// The guest has stopped after an error that systems stop for.
    Apart(DeviceError),
    /// It has gone wrong by this route. A halt has its wait code.
    Route(Verdict, Option<CaseEnding>, Option<u64>, Option<String>),
    /// It has gone wrong for an interruption in the window that begins at this target.
    Window(Verdict, Option<CaseEnding>, usize),
    /// It has said this kind of thing, at once or after retries that all failed.
    Message(Verdict, Option<CaseEnding>, Option<String>, bool),
}

/// For each boundary at which some case shows a defect, the first of its window: a row of such
/// boundaries with no other between them.
struct Windows(BTreeMap<usize, usize>);

impl Windows {
    fn new(spec: &CampaignSpec, judged: &[Option<Judged>]) -> Self {
        let cases = spec.cases.iter().zip(judged);
        let bad: BTreeSet<usize> = cases
            .filter(|(_, it)| {
                it.as_ref().is_some_and(|judged| judged.judgement.verdict.is_a_defect())
            })
            .map(|(case, _)| case.target)
            .collect();
        let (mut windows, mut open) = (BTreeMap::new(), BTreeMap::<_, (Address, usize)>::new());
        for (target, point) in spec.space.aims().enumerate() {
            let InjectionPoint::Boundary(address, cause) = point else { continue };
            let last =
                open.remove(&cause).filter(|window| address.get() - window.0.get() <= NEXT_DOOR);
            if bad.contains(&target) {
                let first = last.map_or(target, |(_, first)| first);
                windows.insert(target, first);
                open.insert(cause, (address, first));
            }
        }
        Self(windows)
    }

    fn finding_key(&self, spec: &CampaignSpec, case: Case, judged: &Judged) -> FindingKey {
        let Judged { judgement: ref it @ Judgement { verdict, ending, .. }, route } = *judged;
        let cause = match (spec.apart(case, verdict), self.0.get(&case.target)) {
            (Some(error), _) => RootCause::Apart(error),
            _ if !verdict.is_a_defect() => {
                let has_given_up = it.failed_retries > 0 && verdict == Verdict::Reported;
                RootCause::Message(verdict, ending, it.kind_of_message(), has_given_up)
            }
            (None, Some(&first)) => RootCause::Window(verdict, ending, first),
            (None, None) => {
                let code = (verdict == Verdict::Halted).then(|| it.sign.clone());
                RootCause::Route(verdict, ending, route, code)
            }
        };
        FindingKey { fails: spec.fails(case, verdict), cause }
    }
}

/// Cases that have one cause.
pub(crate) struct Finding {
    /// Their places in the campaign.
    pub(crate) cases: Vec<usize>,
    /// The smallest fault that is known to give it, and what that came to.
    pub(crate) smallest: Case,
    pub(crate) judgement: Judgement,
    /// It makes the campaign fail.
    pub(crate) fails: bool,
    /// The guest has stopped after an error of the machine or the console.
    pub(crate) is_apart: bool,
    /// For a wrong printout: a line that the smallest fault loses, with its device.
    pub(crate) lost_line: Option<(DeviceAddress, String)>,
}

/// The findings, each shrunk unless `stop` says otherwise. Those that fail come first, and those
/// that are listed apart last. Among the others the worst verdict comes first, then the most cases.
pub(super) fn find(
    spec: &CampaignSpec,
    judged: &[Option<Judged>],
    runner: &mut CaseRunner,
    stop: &dyn Fn() -> bool,
) -> Vec<Finding> {
    let (windows, mut groups) =
        (Windows::new(spec, judged), BTreeMap::<FindingKey, Finding>::new());
    for (index, (&case, judged)) in spec.cases.iter().zip(judged).enumerate() {
        let Some(judged @ Judged { judgement, .. }) = judged else { continue };
        let finding_key = windows.finding_key(spec, case, judged);
        let (fails, is_apart) =
            (finding_key.fails, matches!(finding_key.cause, RootCause::Apart(_)));
        let finding = groups.entry(finding_key).or_insert_with(|| Finding {
            cases: Vec::new(),
            smallest: case,
            judgement: judgement.clone(),
            fails,
            is_apart,
            lost_line: None,
        });
        finding.cases.push(index);
        if case < finding.smallest {
            (finding.smallest, finding.judgement) = (case, judgement.clone());
        }
    }
    let mut groups = Vec::from_iter(groups);
    groups.sort_by_key(|(_, finding)| spec.space.start(finding.smallest));
    let mut shrinker = Shrinker { spec, windows, runner, stop };
    for (finding_key, finding) in groups.iter_mut().take_while(|_| !stop()) {
        shrinker.shrink(finding_key, finding);
    }
    let mut findings: Vec<Finding> = groups.into_iter().map(|(_, finding)| finding).collect();
    findings.sort_by_key(|finding| {
        (
            !finding.fails,
            finding.is_apart,
            finding.judgement.verdict,
            usize::MAX - finding.cases.len(),
            finding.cases[0],
        )
    });
    findings
}

/// Looks for smaller faults that give the same findings.
struct Shrinker<'a> {
    spec: &'a CampaignSpec,
    windows: Windows,
    runner: &'a mut CaseRunner,
    stop: &'a dyn Fn() -> bool,
}

/// No driver counts its retries as far as this.
const ENDLESS_RETRIES: u64 = 1_000;

type Factor = fn(&mut Case) -> &mut u64;

impl Shrinker<'_> {
    /// Lowers `times`, and then `nth`, until one less of either gives something else.
    fn shrink(&mut self, finding_key: &FindingKey, finding: &mut Finding) {
        let factors: [Factor; 2] = [|case| &mut case.times, |case| &mut case.nth];
        if matches!(finding.judgement.verdict, Verdict::NotFired | Verdict::Error) {
            return;
        }
        // Where a guest retries without end, the least `times` would only measure the budget.
        let Judgement { verdict, failed_retries, .. } = finding.judgement;
        if verdict == Verdict::Hung && failed_retries >= ENDLESS_RETRIES {
            self.lower(finding_key, finding, factors[1]);
            return;
        }
        self.lower(finding_key, finding, factors[0]);
        for &factor in factors.iter().cycle().skip(1) {
            if !self.lower(finding_key, finding, factor) {
                break;
            }
        }
        if matches!(finding.judgement.verdict, Verdict::SilentCorruption | Verdict::Corruption) {
            finding.lost_line = self.spec.lost_line(self.runner, finding.smallest);
        }
    }

    /// Lowers one factor by bisection, and says whether it has moved.
    fn lower(&mut self, finding_key: &FindingKey, finding: &mut Finding, factor: Factor) -> bool {
        let (first, spec) = (finding.smallest, self.spec);
        let value = |mut case| *factor(&mut case);
        let with = |value| {
            let mut case = first;
            *factor(&mut case) = value;
            case
        };
        // Every smaller case of the campaign gave something else, so the search begins above them.
        let tried = spec.cases.iter().filter(|&&case| case < first && case == with(value(case)));
        let mut other = tried.map(|&case| value(case)).max().unwrap_or(0);
        while other + 1 < value(finding.smallest) && !(self.stop)() {
            // 1 is the likeliest answer, so it is tried first.
            let middle = if other == 0 { 1 } else { other.midpoint(value(finding.smallest)) };
            let case = with(middle);
            let is_allowed = case.nth == first.nth || spec.space.is_usual(case);
            let judged = is_allowed.then(|| spec.judge_case(self.runner, case));
            match judged
                .filter(|judged| self.windows.finding_key(spec, case, judged) == *finding_key)
            {
                Some(judged) => (finding.smallest, finding.judgement) = (case, judged.judgement),
                None => other = middle,
            }
        }
        finding.smallest != first
    }
}
