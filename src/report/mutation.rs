//! The results of the mutants: the survivors by source line, and `mutation.json`.

use std::fmt::Write;

use serde::Serialize;

use super::campaign::counted;
use crate::coverage::mutation::{Mutant, MutantResult, MutationKind};
use crate::coverage::{Ratio, code::Code};
use crate::{Address, results::Cell};

/// The version of the format of `mutation.json`.
const FORMAT: u32 = 1;

pub(crate) struct MutationReport<'a> {
    pub(crate) code: &'a Code,
    pub(crate) mutants: &'a [(Mutant, Option<MutantResult>)],
}

#[derive(Serialize)]
struct MutationJson<'a> {
    format: u32,
    complete: bool,
    killed: u64,
    survived: u64,
    unreached: u64,
    mutants: Vec<MutantEntry<'a>>,
}

#[derive(Serialize)]
struct MutantEntry<'a> {
    address: Address,
    file: Option<String>,
    line: Option<usize>,
    statement: String,
    kind: MutationKind,
    change: &'a str,
    bytes: String,
    #[serde(rename = "fate")]
    result: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    killed_by: Option<Killer<'a>>,
}

#[derive(Serialize)]
struct Killer<'a> {
    test: &'a str,
    ended: &'a str,
    original: &'a str,
}

impl MutationReport<'_> {
    fn count(&self, is_meant: impl Fn(&MutantResult) -> bool) -> u64 {
        self.mutants.iter().filter(|(_, result)| result.as_ref().is_some_and(&is_meant)).count()
            as u64
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.mutants.iter().all(|(_, result)| result.is_some())
    }

    /// The killed among those that have been tried.
    pub(crate) fn score(&self) -> Ratio {
        Ratio {
            reached: self.count(|result| matches!(result, MutantResult::Killed { .. })),
            all: self.count(|_| true),
        }
    }

    /// The mutants that are alive, under their lines, and the sums.
    pub(crate) fn text(&self) -> String {
        let (code, mut text) = (self.code, String::new());
        for line in self.mutants.chunk_by(|a, b| code.place(a.0.address) == code.place(b.0.address))
        {
            let having = |wanted: MutantResult| {
                line.iter()
                    .filter(move |tried| tried.1.as_ref() == Some(&wanted))
                    .map(|tried| &tried.0)
            };
            let (address, unreached) = (line[0].0.address, having(MutantResult::Unreached).count());
            let part = code.part_at(address);
            if unreached + having(MutantResult::Survived).count() > 0 {
                let source =
                    part.map_or_else(|| code.statement(address), |part| code.line(part).into());
                let _ = writeln!(text, "{:<16}  {source}", code.place(address));
            }
            for Mutant { address, change, .. } in having(MutantResult::Survived) {
                let within = part
                    .filter(|part| part.is_generated)
                    .map(|_| format!(", in {}", code.statement(*address)));
                let _ = writeln!(text, "    survived: {change}{}", within.unwrap_or_default());
            }
            text.extend(
                (unreached > 0)
                    .then(|| format!("    never run: {}\n", counted(unreached, "mutant"))),
            );
        }
        let (score, count) =
            (self.score(), |wanted| Cell::Count(self.count(|result| *result == wanted)));
        let _ = writeln!(
            text,
            "{}{}: {} killed ({}), {} survived, {} never run.",
            if text.is_empty() { "" } else { "\n" },
            counted(score.all as usize, "mutant"),
            Cell::Count(score.reached),
            Cell::BasisPoints(score.basis_points()),
            count(MutantResult::Survived),
            count(MutantResult::Unreached)
        );
        if let left @ 1.. = self.mutants.len() - score.all as usize {
            let _ = writeln!(
                text,
                "The work was interrupted, with {} not tried.",
                counted(left, "mutant")
            );
        }
        text
    }

    pub(crate) fn json(&self) -> Vec<u8> {
        let tried =
            self.mutants.iter().filter_map(|(mutant, result)| Some((mutant, result.as_ref()?)));
        let entries = tried.map(|(mutant, result)| {
            let part = self.code.part_at(mutant.address);
            let (result, killed_by) = match result {
                MutantResult::Killed { test, ended, original } => {
                    ("killed", Some(Killer { test, ended, original }))
                }
                MutantResult::Survived => ("survived", None),
                MutantResult::Unreached => ("unreached", None),
            };
            MutantEntry {
                address: mutant.address,
                file: part.map(|part| self.code.file_name(part.file)),
                line: part.map(|part| part.line),
                statement: self.code.statement(mutant.address),
                kind: mutant.kind,
                change: &mutant.change,
                bytes: const_hex::encode_upper(&mutant.bytes),
                result,
                killed_by,
            }
        });
        super::json(&MutationJson {
            format: FORMAT,
            complete: self.is_complete(),
            killed: self.score().reached,
            survived: self.count(|result| *result == MutantResult::Survived),
            unreached: self.count(|result| *result == MutantResult::Unreached),
            mutants: entries.collect(),
        })
    }
}
