//! Sequences of commands, written compactly: `(01! 04 27 17)x15 01! 04`.

use std::{cmp::Reverse, fmt, iter::Peekable, str::Chars};

use serde::{Deserialize, Serialize};

use crate::Command;

/// The most stretches in a sequence. A hundred retries with the tape cleaner take about 450.
pub(super) const STRETCH_LIMIT: usize = 4096;

/// The most stretches in a group that is found to repeat.
const LONGEST_GROUP: usize = 128;

const DEEPEST_NESTING: usize = 8;

/// One command, so many times in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct Repeat {
    command: Command,
    failed: bool,
    count: u64,
}

impl Repeat {
    fn is_like(&self, other: &Self) -> bool {
        (self.command, self.failed) == (other.command, other.failed)
    }
}

/// Commands in order, each marked if it was made to fail.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct CommandList(Vec<Repeat>);

impl CommandList {
    /// Adds a command. False if the sequence is full.
    pub(super) fn push(&mut self, command: Command, failed: bool) -> bool {
        self.add(Repeat { command, failed, count: 1 })
    }

    fn add(&mut self, stretch: Repeat) -> bool {
        let has_room = self.0.len() < STRETCH_LIMIT;
        match self.0.last_mut() {
            Some(last) if last.is_like(&stretch) => {
                last.count = last.count.saturating_add(stretch.count)
            }
            _ if has_room => self.0.push(stretch),
            _ => return false,
        }
        true
    }

    /// How many stretches of one command follow the last failure.
    pub(super) fn since_failure(&self) -> usize {
        self.0.iter().rev().take_while(|stretch| !stretch.failed).count()
    }

    /// Leaves one of each run of searches that did not fail.
    pub(super) fn count_searches_once(&mut self) {
        let searches = self.0.iter_mut().filter(|run| !run.failed && run.command.is_search());
        searches.for_each(|stretch| stretch.count = 1);
    }

    pub(super) fn starts_with(&self, Self(start): &Self) -> bool {
        start.split_last().is_none_or(|(last, before)| {
            self.0
                .strip_prefix(before)
                .and_then(<[_]>::first)
                .is_some_and(|next| next.is_like(last) && next.count >= last.count)
        })
    }

    /// Reads any spelling of a sequence.
    pub(super) fn parse(text: &str) -> Result<Self, String> {
        let mut rest = text.chars().peekable();
        let sequence = Self::parse_group(&mut rest, 0)?;
        rest.next().map_or(Ok(sequence), |_| Err("a `)` closes nothing".into()))
    }

    fn parse_group(rest: &mut Peekable<Chars<'_>>, depth: usize) -> Result<Self, String> {
        let mut sequence = Self::default();
        while let Some(first) = rest.next_if(|&next| next != ')') {
            let item = match first {
                _ if first.is_whitespace() => continue,
                '(' if depth == DEEPEST_NESTING => {
                    return Err(format!("groups nest deeper than the limit of {DEEPEST_NESTING}"));
                }
                '(' => {
                    let group = Self::parse_group(rest, depth + 1)?;
                    rest.next().map(|_| group).ok_or("a `(` is never closed")?
                }
                _ => {
                    let digits = first.to_digit(16).zip(rest.next().and_then(|c| c.to_digit(16)));
                    let (high, low) = digits.ok_or("a command is two hexadecimal digits")?;
                    let failed = rest.next_if_eq(&'!').is_some();
                    Self(vec![Repeat {
                        command: Command((high * 16 + low) as u8),
                        failed,
                        count: 1,
                    }])
                }
            };
            if !sequence.repeat(&item, parse_count(rest)?) {
                return Err(format!(
                    "it changes command more than the limit of {STRETCH_LIMIT} times"
                ));
            }
        }
        Ok(sequence)
    }

    fn repeat(&mut self, Self(item): &Self, times: u64) -> bool {
        match item[..] {
            [] => true,
            [only] => self.add(Repeat { count: only.count.saturating_mul(times), ..only }),
            _ => (0..times).all(|_| item.iter().all(|&stretch| self.add(stretch))),
        }
    }
}

fn parse_count(rest: &mut Peekable<Chars<'_>>) -> Result<u64, String> {
    if rest.next_if(|next| matches!(next, 'x' | 'X' | '×')).is_none() {
        return Ok(1);
    }
    let digits: String = std::iter::from_fn(|| rest.next_if(char::is_ascii_digit)).collect();
    digits
        .parse()
        .ok()
        .filter(|&count| count > 0)
        .ok_or_else(|| "`x` is followed by a count from 1".into())
}

/// The length and the count of the repeating group that covers most of the beginning of `rest`.
fn widest_group(rest: &[Repeat]) -> Option<(usize, usize)> {
    (2..=LONGEST_GROUP.min(rest.len() / 2))
        .map(|length| {
            (length, rest.chunks(length).take_while(|next| **next == rest[..length]).count())
        })
        .filter(|&(_, count)| count > 1)
        .max_by_key(|&(length, count)| (length * count, Reverse(length)))
}

fn write_compactly(mut rest: &[Repeat], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    while let Some(&Repeat { command, failed, count }) = rest.first() {
        if let Some((length, count)) = widest_group(rest) {
            f.write_str("(")?;
            write_compactly(&rest[..length], f)?;
            write!(f, ")x{count}")?;
            rest = &rest[length * count..];
        } else {
            write!(f, "{command}{}", if failed { "!" } else { "" })?;
            if count > 1 {
                write!(f, "x{count}")?;
            }
            rest = &rest[1..];
        }
        f.write_str(if rest.is_empty() { "" } else { " " })?;
    }
    Ok(())
}

impl fmt::Display for CommandList {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_compactly(&self.0, f)
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn repeats_are_found_within_repeats() {
        let text = "((02! 04 27 1B)x7 02! 04 27x5 37x4)x12 (02! 04 27 1B)x4 02! 04";
        assert_eq!(CommandList::parse(text).unwrap().to_string(), text);
        assert_eq!(
            CommandList::parse("0c! 04 0C! (04) 27 27X2").unwrap().to_string(),
            "(0C! 04)x2 27x3"
        );
    }

    #[test]
    fn a_sequence_that_is_misspelt_or_vast_is_refused_at_once() {
        let deep = "(".repeat(100_000);
        for text in
            ["2", "02 (04", "02)", "02x", "02x0", "GG", "((01 02)x99999999999)x999999", &deep]
        {
            assert!(CommandList::parse(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(360), ..ProptestConfig::default() })]

        #[test]
        fn what_is_written_reads_back_the_same(commands in vec((1..3u8, any::<bool>()), 0..200)) {
            let mut sequence = CommandList::default();
            for (code, failed) in commands {
                sequence.push(Command(code), failed);
            }
            prop_assert_eq!(CommandList::parse(&sequence.to_string()), Ok(sequence));
        }
    }
}
