//! The fates of the mutants: the survivors by source line, and `mutation.json`.

use std::fmt::Write;

use serde::Serialize;

use super::campaign::counted;
use crate::{
    Address,
    coverage::{
        Ratio,
        code::Code,
        mutation::{Fate, Kind, Mutant},
    },
    results::Cell,
};

/// The version of the format of `mutation.json`.
const FORMAT: u32 = 1;

pub(crate) struct Fates<'a> {
    pub(crate) code: &'a Code,
    pub(crate) mutants: &'a [(Mutant, Option<Fate>)],
}

#[derive(Serialize)]
struct Document<'a> {
    format: u32,
    complete: bool,
    killed: u64,
    survived: u64,
    unreached: u64,
    mutants: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    address: Address,
    file: Option<String>,
    line: Option<usize>,
    statement: String,
    kind: Kind,
    change: &'a str,
    bytes: String,
    fate: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    killed_by: Option<Killer<'a>>,
}

#[derive(Serialize)]
struct Killer<'a> {
    test: &'a str,
    ended: &'a str,
    original: &'a str,
}

impl Fates<'_> {
    fn count(&self, is_meant: impl Fn(&Fate) -> bool) -> u64 {
        self.mutants.iter().filter(|(_, fate)| fate.as_ref().is_some_and(&is_meant)).count() as u64
    }

    pub(crate) fn is_complete(&self) -> bool {
        self.mutants.iter().all(|(_, fate)| fate.is_some())
    }

    /// The killed among those that have been tried.
    pub(crate) fn score(&self) -> Ratio {
        Ratio {
            reached: self.count(|fate| matches!(fate, Fate::Killed { .. })),
            all: self.count(|_| true),
        }
    }

    /// The mutants that are alive, under their lines, and the sums.
    pub(crate) fn text(&self) -> String {
        let (code, mut text) = (self.code, String::new());
        for line in self.mutants.chunk_by(|a, b| code.place(a.0.address) == code.place(b.0.address))
        {
            let having = |wanted: Fate| {
                line.iter().filter(move |it| it.1.as_ref() == Some(&wanted)).map(|it| &it.0)
            };
            let (address, unreached) = (line[0].0.address, having(Fate::Unreached).count());
            let part = code.part_at(address);
            if unreached + having(Fate::Survived).count() > 0 {
                let source =
                    part.map_or_else(|| code.statement(address), |part| code.line(part).into());
                let _ = writeln!(text, "{:<16}  {source}", code.place(address));
            }
            for Mutant { address, change, .. } in having(Fate::Survived) {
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
            (self.score(), |wanted| Cell::Count(self.count(|fate| *fate == wanted)));
        let _ = writeln!(
            text,
            "{}{}: {} killed ({}), {} survived, {} never run.",
            if text.is_empty() { "" } else { "\n" },
            counted(score.all as usize, "mutant"),
            Cell::Count(score.reached),
            Cell::BasisPoints(score.basis_points()),
            count(Fate::Survived),
            count(Fate::Unreached)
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
        let tried = self.mutants.iter().filter_map(|(mutant, fate)| Some((mutant, fate.as_ref()?)));
        let entries = tried.map(|(mutant, fate)| {
            let part = self.code.part_at(mutant.address);
            let (fate, killed_by) = match fate {
                Fate::Killed { test, ended, original } => {
                    ("killed", Some(Killer { test, ended, original }))
                }
                Fate::Survived => ("survived", None),
                Fate::Unreached => ("unreached", None),
            };
            Entry {
                address: mutant.address,
                file: part.map(|part| self.code.file_name(part.file)),
                line: part.map(|part| part.line),
                statement: self.code.statement(mutant.address),
                kind: mutant.kind,
                change: &mutant.change,
                bytes: const_hex::encode_upper(&mutant.bytes),
                fate,
                killed_by,
            }
        });
        super::json(&Document {
            format: FORMAT,
            complete: self.is_complete(),
            killed: self.score().reached,
            survived: self.count(|fate| *fate == Fate::Survived),
            unreached: self.count(|fate| *fate == Fate::Unreached),
            mutants: entries.collect(),
        })
    }
}
