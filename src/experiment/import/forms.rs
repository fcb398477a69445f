//! The options that describe a printer's forms: `lpp`, `cctape` and `fcb`.

use std::collections::BTreeSet;

use toml::{Table, Value};

const CHANNELS: std::ops::RangeInclusive<u8> = 1..=12;

pub(super) const DEFAULT_LINES: u8 = 66;

/// The line of each of channels 1 to 12, or 0 if it has none.
type Stops = [u8; 12];

const LEGACY: Stops = [1, 7, 13, 19, 25, 31, 37, 43, 63, 49, 55, 61];
const STANDARD: Stops = [1, 7, 13, 19, 25, 31, 37, 43, 49, 55, 61, 63];

/// The forms that Hercules 4 knows by name, with their lengths.
const NAMED: [(&str, u8, Stops); 5] = [
    ("legacy", 66, LEGACY),
    ("fcb2std", 66, STANDARD),
    ("fcb2std2", 66, STANDARD),
    ("fcb2id1", 88, [1, 8, 15, 22, 29, 36, 43, 50, 57, 64, 71, 78]),
    ("hardware", 66, [1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]),
];

/// A carriage tape, or the forms control buffer that takes its place.
#[derive(PartialEq)]
pub(super) struct Forms {
    pub(super) lines: u8,
    /// Each hole's channel and line.
    holes: BTreeSet<(u8, u8)>,
}

impl Forms {
    /// Hercules's default, less any holes past the end of the form.
    pub(super) fn legacy(lines: Option<u8>) -> Self {
        Self::of_stops(LEGACY, lines.unwrap_or(DEFAULT_LINES)).cut_to_length()
    }

    /// The value of `cctape`: a name, or a list such as `(1=1,61=(9,12))`.
    pub(super) fn of_cctape(text: &str, lines: Option<u8>) -> Option<Self> {
        let Some(mut rest) = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')'))
        else {
            return Self::named(text, lines);
        };
        let mut holes = BTreeSet::new();
        while !rest.is_empty() {
            let (line, after) = rest.split_once('=')?;
            let (line, channels) = (line.parse().ok()?, after.strip_prefix('('));
            let (channels, after) = match channels {
                Some(list) => list.split_once(')')?,
                None => after.split_once(',').unwrap_or((after, "")),
            };
            holes.extend(numbers(channels)?.into_iter().map(|channel| (channel, line)));
            rest = after.strip_prefix(',').unwrap_or(after);
        }
        Self { lines: lines.unwrap_or(DEFAULT_LINES), holes }.if_sound()
    }

    /// What the value of `fcb` can mean. Hercules 3 reads a pair as `line:channel`, and Hercules 4
    /// as `channel:line`. If both make sense and they differ, there are two, with that of 3 first.
    pub(super) fn of_fcb(text: &str, lines: Option<u8>) -> Vec<Self> {
        let pair = |text: &str| {
            let (first, second) = text.split_once(':')?;
            Some((first.parse::<u8>().ok()?, second.parse::<u8>().ok()?))
        };
        let Some(pairs) = text.split(',').map(pair).collect::<Option<Vec<_>>>() else {
            return Self::named(text, lines)
                .or_else(|| Self::listed(text, lines))
                .into_iter()
                .collect();
        };
        let reading = |is_line_first: bool| {
            let holes = pairs.iter().map(|&(a, b)| if is_line_first { (b, a) } else { (a, b) });
            let holes = holes.filter(|&(channel, line)| line != 0 || !CHANNELS.contains(&channel));
            Self { lines: lines.unwrap_or(DEFAULT_LINES), holes: holes.collect() }.if_sound()
        };
        let mut readings: Vec<Self> = [true, false].into_iter().filter_map(reading).collect();
        readings.dedup();
        readings
    }

    fn named(text: &str, lines: Option<u8>) -> Option<Self> {
        let (_, own_lines, stops) = NAMED.into_iter().find(|(name, ..)| *name == text)?;
        Some(Self::of_stops(stops, lines.unwrap_or(own_lines)).cut_to_length())
    }

    /// The lines of the twelve channels: between commas, or as two digits each after two for the
    /// length of the form.
    fn listed(text: &str, lines: Option<u8>) -> Option<Self> {
        let (own_lines, stops) = if text.contains(',') {
            (DEFAULT_LINES, numbers(text)?)
        } else {
            let number = |at: usize| text.get(at..at + 2)?.parse().ok();
            let stops = (2..text.len()).step_by(2).map(number).collect::<Option<_>>()?;
            (number(0)?, stops)
        };
        Self::of_stops(stops.try_into().ok()?, lines.unwrap_or(own_lines)).if_sound()
    }

    fn of_stops(stops: Stops, lines: u8) -> Self {
        Self { lines, holes: CHANNELS.zip(stops).filter(|&(_, line)| line != 0).collect() }
    }

    fn cut_to_length(mut self) -> Self {
        self.holes.retain(|&(_, line)| line <= self.lines);
        self
    }

    fn if_sound(self) -> Option<Self> {
        let fits = |(channel, line): &(u8, u8)| {
            CHANNELS.contains(channel) && (1..=self.lines).contains(line)
        };
        (self.lines > 0 && self.holes.iter().all(fits)).then_some(self)
    }

    fn lines_of(&self, channel: u8) -> Vec<u8> {
        self.holes.range((channel, 0)..=(channel, u8::MAX)).map(|&(_, line)| line).collect()
    }

    pub(super) fn has_every_channel(&self) -> bool {
        CHANNELS.into_iter().all(|channel| !self.lines_of(channel).is_empty())
    }

    /// Whether it has a hole in either of the channels that tell a guest that the page is full.
    pub(super) fn has_overflow(&self) -> bool {
        self.holes.iter().any(|(channel, _)| [9, 12].contains(channel))
    }

    /// The value of the key `carriage`, which must name channel 1 to be without its usual hole.
    pub(super) fn carriage(&self) -> Table {
        let channels = CHANNELS.map(|channel| (channel, self.lines_of(channel)));
        let punched = channels.filter(|(channel, lines)| *channel == 1 || !lines.is_empty());
        punched.map(|(channel, lines)| (channel.to_string(), Value::from(lines))).collect()
    }
}

fn numbers(list: &str) -> Option<Vec<u8>> {
    list.split(',').map(|number| number.parse::<u8>().ok()).collect()
}
