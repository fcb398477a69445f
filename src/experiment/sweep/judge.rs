//! The `[judge]` table: what the user knows better than the judge can learn.

use std::num::NonZeroU64;

use regex_lite::Regex;
use serde::{Deserialize, Serialize};

use super::expect::{CaseExpectTable, CaseExpectation};
use super::lists::Many;
use crate::results::{Result, Verdict};
use crate::{arch::DeviceAddress, experiment::layers::Layers, monitor::Setup};

const BUDGET: u64 = 3;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(in crate::experiment) struct JudgeTable {
    result: Option<Many<Pattern>>,
    ignore: Option<Many<Pattern>>,
    reported: Option<Many<Pattern>>,
    media: Option<toml::Spanned<Vec<DeviceAddress>>>,
    checks: Option<bool>,
    budget: Option<NonZeroU64>,
    fail: Option<Vec<Verdict>>,
    expect: Vec<CaseExpectTable>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Regex::new(&text)
            .map(Self)
            .map_err(|cause| format!("this is not a regular expression: {cause}"))
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> Self {
        pattern.0.to_string()
    }
}

/// A `[judge]` that has been checked.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct JudgeRules {
    result: Vec<Pattern>,
    ignore: Vec<Pattern>,
    reported: Vec<Pattern>,
    /// The only devices whose records are part of the result, beside printers and punches.
    pub(crate) media: Option<Vec<DeviceAddress>>,
    /// Whether every check is part of the result, or none. By default all are but those on times.
    pub(crate) checks: Option<bool>,
    /// How many times as long as the fault-free run a case may be.
    pub(crate) budget: u64,
    /// The verdicts that make the campaign fail.
    pub(crate) fail: Option<Vec<Verdict>>,
    pub(crate) expectations: Vec<CaseExpectation>,
}

fn matches(patterns: &[Pattern], line: &str) -> bool {
    patterns.iter().any(|pattern| pattern.0.is_match(line))
}

impl JudgeRules {
    pub(in crate::experiment) fn read(
        table: &JudgeTable,
        layers: &Layers,
        setup: &Setup<'_>,
    ) -> Result<Self> {
        let patterns =
            |list: &Option<Many<Pattern>>| list.iter().flat_map(|many| many.0.clone()).collect();
        if let Some(list) = &table.media {
            for &device in list.get_ref() {
                setup.device(device).map_err(|error| layers.locate(list.span(), error))?;
            }
        }
        Ok(Self {
            result: patterns(&table.result),
            ignore: patterns(&table.ignore),
            reported: patterns(&table.reported),
            media: table.media.clone().map(toml::Spanned::into_inner),
            checks: table.checks,
            budget: table.budget.map_or(BUDGET, NonZeroU64::get),
            fail: table.fail.clone(),
            expectations: table
                .expect
                .iter()
                .map(|table| table.read(layers, setup))
                .collect::<Result<_, _>>()?,
        })
    }

    pub(crate) fn has_medium(&self, device: DeviceAddress) -> bool {
        self.media.as_ref().is_none_or(|media| media.contains(&device))
    }

    /// Whether a line is neither part of the result nor a report.
    pub(crate) fn ignores(&self, line: &str) -> bool {
        matches(&self.ignore, line) && !self.is_report(line)
    }

    /// Whether a printed line may be part of the job's result.
    pub(crate) fn is_result(&self, line: &str) -> bool {
        (self.result.is_empty() || matches(&self.result, line)) && !self.is_report(line)
    }

    /// Whether the user has said what the result is.
    pub(crate) fn names_results(&self) -> bool {
        !self.result.is_empty() || self.media.is_some()
    }

    pub(crate) fn names_reports(&self) -> bool {
        !self.reported.is_empty()
    }

    pub(crate) fn is_report(&self, line: &str) -> bool {
        matches(&self.reported, line)
    }
}
