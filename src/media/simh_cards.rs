//! The lines of SIMH's text decks that begin with `~`, and stand for cards that text cannot hold.

use super::{card::END_OF_FILE, deck::COLUMNS, holes::Column};

const RAW: &str = "~raw";

/// The cards that are known by the holes in their first column: 7-8-9, 6-7-9 and 6-7-8-9. These
/// ended records and files on other makers' machines, and are only cards to a System/360.
const NAMED: [(&str, Column); 4] =
    [("~eor", 0o07 << 4), ("~eof", 0o15 << 4), ("~eoi", 0o17 << 4), ("~", END_OF_FILE)];

/// The columns that `line` stands for, or what is wrong with it. None if it is ordinary text.
pub(super) fn parse(line: &str) -> Option<Result<[Column; COLUMNS], String>> {
    let line = line.starts_with('~').then(|| line.trim_end().to_ascii_lowercase())?;
    if let Some(digits) = line.strip_prefix(RAW) {
        return Some(raw(digits));
    }
    // Whatever follows a name is a comment.
    let (_, first) =
        NAMED.iter().find(|named| line.get(..RAW.len()).unwrap_or(&line) == named.0)?;
    Some(Ok(std::array::from_fn(|index| if index == 0 { *first } else { 0 })))
}

/// Four octal digits for each column, as far as the card is punched.
fn raw(digits: &str) -> Result<[Column; COLUMNS], String> {
    let (groups, rest) = digits.as_bytes().as_chunks::<4>();
    if let Some(stray) = digits.chars().find(|digit| !digit.is_digit(8)) {
        return Err(format!("has {stray:?} among its octal digits"));
    }
    if !rest.is_empty() || groups.len() > COLUMNS {
        return Err(format!(
            "has {} digits, and not four for each of up to 80 columns",
            digits.len()
        ));
    }
    let rows =
        |group: &[u8; 4]| group.iter().fold(0, |rows, digit| rows << 3 | Column::from(digit & 7));
    Ok(std::array::from_fn(|index| groups.get(index).map_or(0, |group| rows(group) << 4)))
}

/// The line that stands for any card.
pub(super) fn line(columns: &[Column]) -> String {
    let punched =
        &columns[..columns.iter().rposition(|&column| column != 0).map_or(0, |last| last + 1)];
    match NAMED.iter().find(|(_, first)| punched == [*first]) {
        Some((name, _)) => (*name).to_owned(),
        None => {
            punched.iter().fold(RAW.to_owned(), |line, column| format!("{line}{:04o}", column >> 4))
        }
    }
}
