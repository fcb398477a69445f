//! Where two traces first part.

use std::collections::VecDeque;

use super::{Field, Row, TraceReader};
use crate::results::{Cell, Result};

/// How many of the records that they share are shown.
const SHARED_SHOWN: usize = 3;

/// What is left out of a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ignored {
    Field(Field),
    /// The clocks, and what follows from them alone: how often a guest polled.
    Time,
}

impl Ignored {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let time = text.trim().eq_ignore_ascii_case("time").then_some(Self::Time);
        time.or(Field::named(text).map(Self::Field))
            .ok_or_else(|| format!("use time, {}", Field::ALL.map(Field::name).join(", ")))
    }

    fn covers(self, field: Field) -> bool {
        match self {
            Self::Field(ignored) => field == ignored,
            Self::Time => field.name().ends_with("_ns") || field == Field::Instructions,
        }
    }
}

pub(crate) struct TraceDiff {
    /// How many records agree, and the last few of them.
    shared: u64,
    last: VecDeque<Row>,
    /// What each trace has next. None if it has ended.
    next: [Option<Row>; 2],
    fields: Vec<Field>,
}

impl TraceDiff {
    /// Reads both traces as far as they agree.
    pub(crate) fn find(traces: [TraceReader; 2], ignored: &[Ignored]) -> Result<Self> {
        let drops_repeats = ignored.contains(&Ignored::Time);
        let is_repeat = |row: &Row| row.get(Field::Event) == "repeats";
        let [mut first, mut second] = traces.map(|rows| {
            rows.filter(move |row| !(drops_repeats && row.as_ref().is_ok_and(is_repeat)))
        });
        let mut compared = Field::ALL.to_vec();
        compared.retain(|&field| !ignored.iter().any(|ignored| ignored.covers(field)));
        let (mut shared, mut last) = (0, VecDeque::new());
        loop {
            let next = [first.next().transpose()?, second.next().transpose()?];
            let fields: Vec<Field> = match &next {
                [Some(a), Some(b)] => {
                    compared.iter().copied().filter(|&field| a.get(field) != b.get(field)).collect()
                }
                _ => Vec::new(),
            };
            match next {
                [Some(row), Some(_)] if fields.is_empty() => {
                    shared += 1;
                    last.push_back(row);
                    last.drain(..last.len().saturating_sub(SHARED_SHOWN));
                }
                next => return Ok(Self { shared, last, next, fields }),
            }
        }
    }

    pub(crate) fn is_found(&self) -> bool {
        self.next.iter().any(Option::is_some)
    }

    /// The finding in words, for traces of these names.
    pub(crate) fn describe(&self, names: [String; 2]) -> String {
        let shared = Cell::Count(self.shared);
        if !self.is_found() {
            return format!("The traces agree in all {shared} records.\n");
        }
        let mut lines = vec![format!("The traces part after {shared} records.")];
        lines.extend(self.last.iter().map(|row| format!("  {row}")));
        for ((row, name), sign) in self.next.iter().zip(names).zip(['<', '>']) {
            lines.push(match row {
                Some(row) => format!("{name}, line {}:\n{sign} {row}", row.line),
                None => format!("{name} ends here."),
            });
        }
        if let [Some(a), Some(b)] = &self.next
            && a.get(Field::Event) == b.get(Field::Event)
        {
            lines.extend(
                self.fields.iter().map(|&field| difference(field, a.get(field), b.get(field))),
            );
        }
        lines.join("\n") + "\n"
    }
}

fn difference(field: Field, a: &str, b: &str) -> String {
    if field == Field::Data {
        let digits = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
        let [a, b] = [a, b].map(|data| data.get(digits / 2 * 2..).unwrap_or_default());
        let byte = digits / 2;
        return format!(
            "`data` differs from byte {byte} on: X'{a:.16}' in the first, X'{b:.16}' in the second."
        );
    }
    format!("`{}` is {a:?} in the first and {b:?} in the second.", field.name())
}
