//! What a script has to say at the end of a run, and the functions with which it says it.

use std::collections::BTreeMap;

use rhai::Dynamic;
use serde::{Deserialize, Serialize};

use super::context::Function;
use super::value::{self, ScriptResult};
use crate::{Cell, Check, Distribution, Histogram, Report, Table};

/// How many checks, tables, results, measures and unfired faults a script may have, of each.
const MOST: usize = 1000;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Findings {
    checks: Vec<(String, Option<String>)>,
    tables: Vec<(String, Option<Table>)>,
    results: Vec<(String, serde_json::Value)>,
    /// Each is named by its subject and its quantity.
    measures: Vec<((String, String), Histogram)>,
    unfired: Vec<(String, ())>,
    pub(super) has_plans: bool,
}

pub(super) const FUNCTIONS: &[Function] = &[
    ("check(name, holds, failure?)", |script_context, [name, holds, failure, _]| {
        let failure = value::optional(failure, value::words)?;
        let failure = (!value::flag(holds)?).then(|| failure.unwrap_or("it does not hold".into()));
        script_context.findings.check(name, failure)
    }),
    ("fail(name, failure)", |script_context, [name, failure, ..]| {
        script_context.findings.check(name, Some(value::words(failure)?))
    }),
    ("table(title, columns, rows)", |script_context, [title, columns, rows, _]| {
        let table = table(value::words(title)?, columns, rows)?;
        let place = entry(&mut script_context.findings.tables, table.title.clone())?;
        *place = Some(table);
        Ok(Dynamic::UNIT)
    }),
    ("result(name, value)", |script_context, [name, result, ..]| {
        *entry(&mut script_context.findings.results, value::words(name)?)? =
            value::to_json(result)?;
        Ok(Dynamic::UNIT)
    }),
    ("measure(subject, quantity, time)", |script_context, [subject, quantity, time, _]| {
        let (name, time) = ((value::words(subject)?, value::words(quantity)?), value::time(time)?);
        entry(&mut script_context.findings.measures, name)?.add(time);
        Ok(Dynamic::UNIT)
    }),
    ("unfired(reason)", |script_context, [reason, ..]| {
        entry(&mut script_context.findings.unfired, value::words(reason)?).map(|()| Dynamic::UNIT)
    }),
    ("has_plans(flag)", |script_context, [flag, ..]| {
        script_context.findings.has_plans = value::flag(flag)?;
        Ok(Dynamic::UNIT)
    }),
];

/// The item called `name`. Items stay in the order in which they were first named.
fn entry<K: PartialEq, T: Default>(items: &mut Vec<(K, T)>, name: K) -> ScriptResult<&mut T> {
    let index = items.iter().position(|(known, _)| *known == name).unwrap_or(items.len());
    if index == MOST {
        return Err(
            format!("a script may have only {MOST} of these, each with its own name").into()
        );
    }
    if index == items.len() {
        items.push((name, T::default()));
    }
    Ok(&mut items[index].1)
}

fn table(title: String, columns: &Dynamic, rows: &Dynamic) -> ScriptResult<Table> {
    let mut table = Table::new(title, &[]);
    table.columns = value::list(columns).iter().map(value::words).collect::<ScriptResult<_>>()?;
    for row in value::list(rows).iter().map(value::list) {
        if row.len() != table.columns.len() {
            let (cells, columns) = (row.len(), table.columns.len());
            return Err(format!("a row has {cells} cells, and there are {columns} columns").into());
        }
        table.rows.push(row.iter().map(cell).collect::<ScriptResult<_>>()?);
    }
    Ok(table)
}

/// A count, a time that is written `#{ ns: time }`, or anything else as text.
fn cell(value: &Dynamic) -> ScriptResult<Cell> {
    Ok(match (value.as_int(), value.as_map_ref()) {
        (Ok(count @ 0..), _) => Cell::Count(count as u64),
        (_, Ok(map)) if map.contains_key("ns") => Cell::Time(value::time(&map["ns"])?),
        _ => Cell::Text(value.to_string()),
    })
}

impl Findings {
    /// A check may be made many times, and its first failure stands.
    fn check(&mut self, name: &Dynamic, failure: Option<String>) -> ScriptResult {
        let verdict = entry(&mut self.checks, value::words(name)?)?;
        *verdict = verdict.take().or(failure);
        Ok(Dynamic::UNIT)
    }

    pub(super) fn report(&self, file: &str) -> Report {
        let Self { checks, tables, results, measures, unfired, .. } = self.clone();
        let results: BTreeMap<_, _> = results.into_iter().collect();
        let distributions = measures.into_iter().map(|((subject, quantity), histogram)| {
            Distribution::new(&subject, &quantity, histogram)
        });
        let tables = tables.into_iter().filter_map(|(_, table)| table).collect();
        let mut report =
            Report::new(tables, serde_json::json!({ "file": file, "results": results }));
        report.distributions.extend(distributions);
        report.checks.extend(checks.into_iter().map(|(name, failure)| Check::new(name, failure)));
        report.unfired.extend(unfired.into_iter().map(|(reason, ())| reason));
        report
    }
}
