//! The trace-event format: one event a line, with the record's row as its arguments.
//!
//! Slices on a track must nest, so each device has a track, on which a slice runs from a command
//! to its device end. Times are process time, in microseconds.

use std::{collections::BTreeMap, io::Write, ops::Range, sync::Arc};

use super::fields::{self, Cells, Field, FieldValue};
use super::write::Json;
use crate::arch::{DeviceAddress, Time, UnitStatus};
use crate::results::{Entry, Record};

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
enum TrackOwner {
    Spans(Arc<str>),
    Instants(&'static str),
    Device(DeviceAddress),
}

struct PerfettoTrack {
    number: usize,
    /// When the slice began that has not ended.
    open: Option<Time>,
}

#[derive(Default)]
pub(super) struct PerfettoTracks(BTreeMap<TrackOwner, PerfettoTrack>);

/// Writes a row, and notes where in it stands what to call its event.
struct Labelled<'a, 'b>(&'a mut Json<'b>, &'a mut Range<usize>);

impl Cells for Labelled<'_, '_> {
    #[inline(always)]
    fn put(&mut self, field: Field, value: FieldValue<'_>) {
        let Self(json, label) = self;
        let start = json.0.len() + field.json_key().len();
        json.put(field, value);
        if matches!(field, Field::Event | Field::Name) {
            **label = start..json.0.len();
        }
    }
}

impl PerfettoTracks {
    pub(super) fn begin(out: &mut Vec<u8>) {
        out.extend(b"{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
        out.extend(br#"{"ph":"M","pid":1,"name":"process_name","args":"#);
        Json::object(out, |row| fields::heading(row));
        out.push(b'}');
    }

    pub(super) fn end(out: &mut Vec<u8>) {
        out.extend(b"\n]}\n");
    }

    fn track(&mut self, out: &mut Vec<u8>, subject: TrackOwner) -> &mut PerfettoTrack {
        let count = self.0.len();
        self.0.entry(subject).or_insert_with_key(|subject| {
            let (number, name) = match subject {
                TrackOwner::Spans(name) => (0x1000 + count, name.to_string()),
                TrackOwner::Instants(name) => (0x1000 + count, (*name).to_owned()),
                TrackOwner::Device(device) => {
                    (2 + usize::from(device.get()), format!("Device {device}"))
                }
            };
            let event = serde_json::json!({
                "ph": "M", "pid": 1, "tid": number, "name": "thread_name", "args": { "name": name },
            });
            let _ = write!(out, ",\n{event}");
            PerfettoTrack { number, open: None }
        })
    }

    pub(super) fn write(&mut self, out: &mut Vec<u8>, record: &Record) {
        let track = self.track(out, subject(&record.entry));
        let (number, now) = (track.number, record.process.max(track.open.unwrap_or_default()));
        let end = |out: &mut Vec<u8>| {
            event(out, b'E', number, now);
            out.push(b'}');
        };
        match record.entry {
            Entry::Command { .. } => {
                track.open.replace(now).inspect(|_| end(out));
                event(out, b'B', number, now);
            }
            Entry::Span { began, length, .. } => {
                event(out, b'X', number, began);
                micros(out, b",\"dur\":", length);
            }
            _ => event(out, b'i', number, now),
        }
        out.extend_from_slice(b",\"args\":");
        let mut label = 0..0;
        Json::object(out, |row| fields::flatten(record, &mut Labelled(row, &mut label)));
        out.extend_from_slice(b",\"name\":");
        out.extend_from_within(label);
        out.push(b'}');
        if let Entry::Status { unit, .. } = record.entry
            && unit & UnitStatus::ENDS != UnitStatus::CHANNEL_END
        {
            track.open.take().inspect(|_| end(out));
        }
    }
}

fn subject(entry: &Entry) -> TrackOwner {
    match entry {
        Entry::Command { device, .. }
        | Entry::Chained { device, .. }
        | Entry::Data { device, .. }
        | Entry::Status { device, .. } => TrackOwner::Device(*device),
        Entry::Span { track, .. } => TrackOwner::Spans(track.clone()),
        Entry::Interruption { .. } => TrackOwner::Instants("Interruptions"),
        Entry::Privileged { .. } | Entry::Repeats { .. } => {
            TrackOwner::Instants("Privileged instructions")
        }
        Entry::Note(_) | Entry::Fault { .. } => TrackOwner::Instants("Faults and notes"),
    }
}

/// Begins an event, and leaves its object open.
fn event(out: &mut Vec<u8>, phase: u8, track: usize, time: Time) {
    out.extend_from_slice(b",\n{\"ph\":\"");
    out.push(phase);
    out.extend_from_slice(b"\",\"pid\":1,\"tid\":");
    Json(out).value(FieldValue::Number(track as u64));
    micros(out, b",\"ts\":", time);
}

#[inline(always)]
fn micros(out: &mut Vec<u8>, key: &[u8], time: Time) {
    out.extend_from_slice(key);
    Json(out).value(FieldValue::Number(time.nanos() / 1000));
    out.push(b'.');
    out.extend([100, 10, 1].map(|place| b'0' + (time.nanos() / place % 10) as u8));
}
