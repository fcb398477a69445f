//! Device numbers: `180`, `0180-0183`, `0180.4`, lists of those, and `0:180`.

use std::ops::RangeInclusive;

use crate::arch::parse_hex;

/// The channel subsystem, and the ranges of device numbers in it.
pub(super) fn parse(text: &str) -> Result<(u32, Vec<RangeInclusive<u16>>), String> {
    let (subsystem, list) = text.split_once(':').unwrap_or(("0", text));
    let subsystem = subsystem.parse().map_err(|_| malformed(text))?;
    Ok((subsystem, list.split(',').map(range).collect::<Result<_, _>>()?))
}

fn range(text: &str) -> Result<RangeInclusive<u16>, String> {
    let number = |digits| {
        parse_hex(digits, 0xFFFF).map(|number| number as u16).ok_or_else(|| malformed(text))
    };
    if let Some((first, last)) = text.split_once('-') {
        let range = number(first)?..=number(last)?;
        return if range.is_empty() { Err(format!("`{text}` runs backward")) } else { Ok(range) };
    }
    let (first, count) = text.split_once('.').unwrap_or((text, "1"));
    let first = number(first)?;
    let more = count.parse::<u16>().ok().and_then(|count| count.checked_sub(1));
    more.and_then(|more| Some(first..=first.checked_add(more)?)).ok_or_else(|| malformed(text))
}

fn malformed(text: &str) -> String {
    format!("`{text}` is not a device number or range, such as 0180, 0180-0183 or 0180.4")
}
