//! Reading a stored trace, a row at a time.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::{fmt, fs::File};

use serde_json::Value;

use super::{Field, VERSION};
use crate::results::{Diagnostic, Result};
use crate::{arch::Time, media::file};

/// The longest line of JSON: several times that of a record with 65,535 bytes of data.
const LONGEST_LINE: u64 = 4 << 20;

/// One record, as text. A field that it lacks is empty.
#[derive(Clone, Debug, Default)]
pub(crate) struct Row {
    /// Where it stands in its file, from 1.
    pub(crate) line: u64,
    cells: [String; Field::ALL.len()],
}

impl Row {
    pub(crate) fn get(&self, field: Field) -> &str {
        &self.cells[field as usize]
    }

    pub(super) fn number(&self, field: Field) -> Option<u64> {
        self.get(field).parse().ok()
    }

    pub(super) fn time(&self, field: Field) -> Time {
        Time::from_nanos(self.number(field).unwrap_or(0))
    }
}

impl fmt::Display for Row {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let nanos = self.time(Field::Process).nanos();
        let (seconds, fraction) = (nanos / 1_000_000_000, nanos % 1_000_000_000);
        write!(f, "{seconds:>4}.{fraction:09}  {:<12}", self.get(Field::Event))?;
        for field in Field::ALL.into_iter().filter(|&field| !self.get(field).is_empty()) {
            match (field, self.get(field)) {
                (Field::Process | Field::Elapsed | Field::Event, _) => {}
                // The name says as much.
                (Field::Class | Field::Device, it) if self.get(Field::Name).ends_with(it) => {}
                (Field::Class | Field::Name, words) => write!(f, " {words}")?,
                (Field::Text, text) => write!(f, " text={text:?}")?,
                (Field::Data, data) if let Some((cut, _)) = data.char_indices().nth(32) => {
                    write!(f, " data={}...", &data[..cut])?;
                }
                (_, value) => write!(f, " {}={value}", field.name())?,
            }
        }
        Ok(())
    }
}

enum TraceSource {
    /// JSON Lines, or the lines of a trace for Perfetto.
    Json(BufReader<File>),
    /// With the field in each column.
    Csv(Box<csv::Reader<File>>, Vec<Option<Field>>),
}

/// The records of a trace file, after its heading.
pub(crate) struct TraceReader {
    path: PathBuf,
    source: TraceSource,
    line: u64,
}

impl TraceReader {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let unreadable = |error: &dyn fmt::Display| {
            Diagnostic::error(format!("cannot be read: {error}")).in_file(path)
        };
        let file = File::open(path).map_err(|error| unreadable(&error))?;
        let source = if file::extension(path) == "csv" {
            let mut reader = csv::ReaderBuilder::new().flexible(true).from_reader(file);
            let headings = reader.headers().map_err(|error| unreadable(&error))?;
            let columns = headings.iter().map(Field::named).collect();
            TraceSource::Csv(Box::new(reader), columns)
        } else {
            TraceSource::Json(BufReader::new(file))
        };
        let mut reader = Self { path: path.to_owned(), source, line: 0 };
        match reader.next_row() {
            Ok(Some(row)) if row.get(Field::Event) == "format" => match row.number(Field::Code) {
                Some(VERSION) => Ok(reader),
                _ => Err(reader.error(format!(
                    "the trace has format {}, and this version of vigil360 reads format {VERSION}",
                    row.get(Field::Code)
                ))),
            },
            other => {
                let error =
                    Diagnostic::error("is not a trace as vigil360 writes them").in_file(path);
                Err(error.help(other.err().unwrap_or_else(|| {
                    "a trace begins with a record whose `event` is `format`".to_owned()
                })))
            }
        }
    }

    fn error(&self, cause: impl fmt::Display) -> Diagnostic {
        Diagnostic::error(format!("line {}: {cause}", self.line)).in_file(&self.path)
    }

    fn next_row(&mut self) -> Result<Option<Row>, String> {
        loop {
            let mut row = Row::default();
            let has_line = match &mut self.source {
                TraceSource::Json(lines) => {
                    self.line += 1;
                    read_json(lines, &mut row)?
                }
                TraceSource::Csv(reader, columns) => {
                    let has_line = read_csv(reader, columns, &mut row);
                    self.line = row.line;
                    has_line?
                }
            };
            if !has_line {
                return Ok(None);
            }
            if row.cells.iter().any(|cell| !cell.trim().is_empty()) {
                check(&row)?;
                return Ok(Some(Row { line: self.line, ..row }));
            }
        }
    }
}

impl Iterator for TraceReader {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Self::Item> {
        self.next_row().map_err(|cause| self.error(cause)).transpose()
    }
}

fn check(row: &Row) -> Result<(), String> {
    if row.get(Field::Event).is_empty() {
        return Err("the record has no `event`".into());
    }
    let given = [Field::Count, Field::Latency, Field::Length];
    let given = given.into_iter().filter(|&field| !row.get(field).is_empty());
    let mut numbers = [Field::Process, Field::Elapsed].into_iter().chain(given);
    numbers.find(|&field| row.number(field).is_none()).map_or(Ok(()), |field| {
        Err(format!("`{}` is {:?}, which is not a whole number", field.name(), row.get(field)))
    })
}

/// Reads a line, which leaves `row` empty if it holds no record. False at the end of the file.
fn read_json(lines: &mut BufReader<File>, row: &mut Row) -> Result<bool, String> {
    let mut line = String::new();
    let length =
        lines.take(LONGEST_LINE).read_line(&mut line).map_err(|error| error.to_string())?;
    if length as u64 == LONGEST_LINE {
        return Err(format!("the line is longer than the limit of {} MiB", LONGEST_LINE >> 20));
    }
    let text = line.trim_start_matches('\u{FEFF}').trim().trim_end_matches(',');
    if text.is_empty() || text == "]}" || text.ends_with("\"traceEvents\":[") {
        return Ok(length > 0);
    }
    let mut object: serde_json::Map<String, Value> =
        serde_json::from_str(text).map_err(|error| match error.is_eof() {
            true => "the record is cut short".to_owned(),
            false => format!("this is not a JSON object, at column {}", error.column()),
        })?;
    if object.contains_key("ph") {
        object = match object.remove("args") {
            Some(Value::Object(arguments)) if arguments.contains_key("event") => arguments,
            _ => return Ok(true),
        };
    }
    for (key, value) in object {
        match (Field::named(&key), value) {
            (None, _) | (_, Value::Null) => {}
            (Some(field), Value::String(text)) => row.cells[field as usize] = text,
            (Some(field), other) => row.cells[field as usize] = other.to_string(),
        }
    }
    Ok(true)
}

fn read_csv(
    reader: &mut csv::Reader<File>,
    columns: &[Option<Field>],
    row: &mut Row,
) -> Result<bool, String> {
    let mut record = csv::StringRecord::new();
    let has_line = reader.read_record(&mut record);
    row.line = record.position().unwrap_or(reader.position()).line();
    for (field, cell) in columns.iter().zip(&record) {
        if let Some(field) = field {
            row.cells[*field as usize] = cell.strip_prefix('\'').unwrap_or(cell).to_owned();
        }
    }
    has_line.map_err(|error| error.to_string())
}
