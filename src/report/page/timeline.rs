//! The geometry of the timeline, in the units of its SVG.

use std::fmt::Write;

use super::marks::{Mark, TimelineMarks};
use crate::arch::{DeviceAddress, Time};
use crate::results::{Cell, Lane};

/// The width of the plot, the height of a lane's bars, and the distance between lanes.
const WIDTH: f64 = 880.0;
const BAR: f64 = 20.0;
const PITCH: usize = 26;

/// The room above the lanes, for the marks.
const TOP: usize = 22;

const MOST_LANES: usize = 48;
const LONGEST_LABEL: usize = 18;

pub(super) struct Timeline {
    pub(super) rows: Vec<TimelineRow>,
    /// How many lanes there was no room for.
    pub(super) omitted: usize,
    pub(super) ticks: Vec<(String, String)>,
    pub(super) pins: Vec<Pin>,
    /// Where the lanes end.
    pub(super) bottom: usize,
}

pub(super) struct TimelineRow {
    pub(super) y: usize,
    pub(super) name: String,
    pub(super) label: String,
    pub(super) class: &'static str,
    pub(super) path: String,
    pub(super) busy: Time,
    pub(super) share: Cell,
}

pub(super) struct Pin {
    pub(super) x: String,
    /// The lane of the device that it is about.
    pub(super) y: Option<usize>,
    pub(super) is_fault: bool,
    pub(super) title: String,
}

impl Timeline {
    /// `kind` gives the type of a device.
    pub(super) fn new(
        lanes: &[&Lane],
        marks: &TimelineMarks,
        end: Time,
        kind: impl Fn(DeviceAddress) -> &'static str,
    ) -> Option<Self> {
        if lanes.is_empty() || end == Time::ZERO {
            return None;
        }
        let (shown, omitted) = lanes.split_at(lanes.len().min(MOST_LANES));
        let x = |time: Time| {
            let tenths =
                (10.0 * WIDTH * time.min(end).nanos() as f64 / end.nanos() as f64).round() as u32;
            format!("{}.{}", tenths / 10, tenths % 10)
        };
        let rows = shown.iter().enumerate().map(|(index, lane)| {
            let name = lane
                .device
                .map_or(lane.name.clone(), |device| format!("{} {}", lane.name, kind(device)));
            let busy = lane.activity.total();
            TimelineRow {
                y: TOP + index * PITCH,
                label: name.chars().take(LONGEST_LABEL).collect(),
                name,
                class: class(lane),
                path: outline(lane, end, x),
                busy,
                share: Cell::share(busy.nanos(), end.nanos()),
            }
        });
        let pins = marks.iter().map(|mark| {
            let lane =
                shown.iter().position(|lane| lane.device.is_some() && lane.device == mark.device);
            let y = lane.map(|index| TOP + index * PITCH);
            Pin { x: x(mark.time), y, is_fault: mark.is_fault, title: title(mark) }
        });
        Some(Self {
            rows: rows.collect(),
            omitted: omitted.len(),
            ticks: ticks(end).map(|(time, label)| (x(time), label)).collect(),
            pins: pins.collect(),
            bottom: TOP + shown.len() * PITCH,
        })
    }
}

fn class(lane: &Lane) -> &'static str {
    let state = ["supervisor", "problem", "wait"].into_iter().find(|state| *state == lane.name);
    if lane.device.is_some() { "device" } else { state.unwrap_or("routine") }
}

fn title(Mark { time, device, text, count, .. }: &Mark) -> String {
    let device = device.map(|device| format!(" on {device}")).unwrap_or_default();
    let more = if *count > 1 { format!(", and {} more", count - 1) } else { String::new() };
    format!("{time}: {text}{device}{more}")
}

/// Bars whose heights are the busy share of each slot. The least work still shows.
fn outline(lane: &Lane, end: Time, x: impl Fn(Time) -> String) -> String {
    let (width, slots) = lane.activity.slots(end);
    let (mut path, mut level) = (format!("M0 {BAR}"), 0.0);
    for (index, busy) in slots.into_iter().enumerate() {
        let from = width * index as u64;
        let share = busy.nanos() as f64 / width.min(end - from).nanos().max(1) as f64;
        let height = if busy == Time::ZERO { 0.0 } else { (share * BAR).round().clamp(1.0, BAR) };
        if height != std::mem::replace(&mut level, height) {
            let _ = write!(path, "H{}V{}", x(from), (BAR - height) as u32);
        }
    }
    path + &format!("H{WIDTH}V{BAR}Z")
}

/// At most eleven round times, from zero.
fn ticks(end: Time) -> impl Iterator<Item = (Time, String)> {
    let mut steps = (0..19).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let step = steps.find(|step| end.nanos() / step <= 10).unwrap_or(u64::MAX);
    let units = [(1_000_000_000, "s"), (1_000_000, "ms"), (1_000, "us")];
    let (unit, name) = units.into_iter().find(|&(unit, _)| step >= unit / 10).unwrap_or((1, "ns"));
    (0..=end.nanos() / step).map(move |index| {
        (Time::from_nanos(index * step), format!("{} {name}", (index * step) as f64 / unit as f64))
    })
}
