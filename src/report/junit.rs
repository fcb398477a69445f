//! A run's checks as JUnit XML, which CI systems and graders read.

use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::experiment::{Outcome, Summary};
use crate::results::Diagnostic;

const SUITE: &str = "vigil360";

/// The case that every report has, so that a run that ends badly never looks clean.
const ENDING: &str = "the run ends as it should";

/// The contents of `junit.xml`. It has no host time, so two runs give the same bytes.
pub(crate) fn document(summary: &Summary) -> Vec<u8> {
    let ending = match summary.outcome {
        Outcome::Passed | Outcome::ExpectationFailed | Outcome::FaultNotFired => None,
        outcome => Some((outcome, summary.message.as_str())),
    };
    let checks = summary.checks.iter().map(|check| {
        case(&check.name, check.failure.as_deref().map(|why| (Outcome::ExpectationFailed, why)))
    });
    let unfired = summary.unfired.iter().zip(1..).map(|(why, number)| {
        case(&format!("unfired fault {number}"), Some((Outcome::FaultNotFired, why)))
    });
    let mut suite = TestSuite::new(SUITE);
    suite
        .add_property(("outcome", summary.outcome.to_string().as_str()))
        .add_property(("digest", summary.digest.as_str()))
        .add_test_cases([case(ENDING, ending)].into_iter().chain(checks).chain(unfired));
    report(suite)
}

/// The same for a command that a mistake has stopped before it had a result.
pub(crate) fn of_error(error: &Diagnostic) -> Vec<u8> {
    let mut suite = TestSuite::new(SUITE);
    suite.add_property(("outcome", Outcome::Error.to_string().as_str()));
    suite.add_test_case(case(ENDING, Some((Outcome::Error, &error.to_string()))));
    report(suite)
}

/// Whether a file that begins with `start` is one of these documents.
pub(crate) fn is_ours(start: &[u8]) -> bool {
    String::from_utf8_lossy(start).contains(&format!("<testsuites name=\"{SUITE}"))
}

fn report(suite: TestSuite) -> Vec<u8> {
    let mut report = Report::new(SUITE);
    report.add_test_suite(suite).to_string().expect("a string takes any XML").into_bytes()
}

fn case(name: &str, failure: Option<(Outcome, &str)>) -> TestCase {
    let status = failure.map_or_else(TestCaseStatus::success, |(outcome, why)| {
        let is_error = outcome == Outcome::Error;
        let kind = if is_error { NonSuccessKind::Error } else { NonSuccessKind::Failure };
        let (mut status, why) = (TestCaseStatus::non_success(kind), legal(why));
        status.set_type(outcome.to_string()).set_message(why.lines().next().unwrap_or_default());
        status.set_description(why);
        status
    });
    let mut case = TestCase::new(legal(name), status);
    case.set_classname(SUITE);
    case
}

/// `text` without the characters that XML cannot hold, even escaped.
pub(super) fn legal(text: &str) -> String {
    super::terminal::harmless(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
