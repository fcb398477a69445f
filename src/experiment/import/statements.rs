//! A configuration's lines as statements: comments gone, symbols replaced and includes followed.

use std::path::{Path, PathBuf};
use std::{collections::BTreeMap, ops::Range, rc::Rc};

use super::{NoteKind, Notes};
use crate::media::file;
use crate::media::text::{self, Encoding};
use crate::results::{Diagnostic, Result};

/// The largest public configurations have some 20 KB, 500 lines, 30 includes and 3 levels.
const SIZE_LIMIT: u64 = 1 << 20;
const MOST_STATEMENTS: usize = 20_000;
const MOST_FILES: usize = 1000;
const DEEPEST_NESTING: usize = 16;
/// In bytes, once the symbols have been replaced.
const LONGEST_LINE: usize = 4096;

/// The symbols that stand for parts of each device's number, and are replaced later.
const DEVICE_SYMBOLS: [&str; 6] = ["CUU", "CCUU", "DEVN", "CHAN", "CSS", "LCSS"];

pub(super) struct Word {
    pub(super) text: String,
    /// Where it stands in its line.
    span: Range<usize>,
}

impl Word {
    pub(super) fn lower(&self) -> String {
        self.text.to_ascii_lowercase()
    }

    /// The file that it names. Configurations from Windows have backslashes.
    pub(super) fn as_path(&self) -> PathBuf {
        self.text.replace('\\', "/").into()
    }

    /// The word as the device `number` sees it.
    pub(super) fn for_device(&self, number: u16) -> Self {
        let values = [3, 4, 4].map(|width| format!("{number:0width$X}"));
        let values =
            values.into_iter().chain([format!("{:02X}", number >> 8), "0".into(), "0".into()]);
        let text =
            DEVICE_SYMBOLS.iter().zip(values).fold(self.text.clone(), |text, (name, value)| {
                text.replace(&format!("$({name})"), &value)
                    .replace(&format!("$({})", name.to_lowercase()), &value.to_lowercase())
            });
        Self { text, span: self.span.clone() }
    }
}

pub(super) struct ConfigStatement {
    file: Rc<Path>,
    number: usize,
    line: String,
    /// There is at least one.
    pub(super) words: Vec<Word>,
    /// The symbols in it that have no value.
    unset: Vec<String>,
}

impl ConfigStatement {
    pub(super) fn place(&self) -> String {
        format!("{}:{}", self.file.file_name().unwrap_or_default().display(), self.number)
    }

    /// Its words, with single blanks between.
    pub(super) fn text(&self) -> String {
        self.words.iter().map(|word| &*word.text).collect::<Vec<_>>().join(" ")
    }

    pub(super) fn error(&self, word: &Word, cause: impl Into<String>) -> Diagnostic {
        self.error_at(word.span.clone(), cause)
    }

    fn error_at(&self, span: Range<usize>, cause: impl Into<String>) -> Diagnostic {
        let cause = cause.into();
        let error = match &self.unset[..] {
            [] => Diagnostic::error(cause),
            [name] => Diagnostic::error(format!("{cause}: the symbol {name} has no value")),
            names => Diagnostic::error(format!(
                "{cause}: the symbols {} have no value",
                names.join(", ")
            )),
        };
        let help = "give a symbol its value with DEFSYM, or in the environment";
        let error = if self.unset.is_empty() { error } else { error.help(help) };
        error.in_file(&self.file).on_line(self.number, &self.line, span)
    }

    /// The word after the first, which is to be `what`.
    pub(super) fn operand(&self, what: &str) -> Result<&Word> {
        let name = &self.words[0];
        self.words.get(1).ok_or_else(|| self.error(name, format!("`{}` needs {what}", name.text)))
    }

    /// Whether it begins with what is meant for device numbers, rightly written or not.
    pub(super) fn is_device(&self) -> bool {
        let first = &self.words[0].text;
        first.starts_with(|character: char| character.is_ascii_digit())
            || first
                .chars()
                .all(|character| character.is_ascii_hexdigit() || "-.,:".contains(character))
                && !first.eq_ignore_ascii_case("cd")
    }

    /// Splits the line at blanks. A word that begins with a quote runs to the next, and one that
    /// begins with `#` ends the statement.
    fn split(&mut self) -> Result<()> {
        let mut at = 0;
        while let Some(blanks) = self.line[at..].find(|character: char| !character.is_whitespace())
        {
            let start = at + blanks;
            let rest = &self.line[start..];
            let (text, length) = match rest.chars().next() {
                Some('#') => break,
                Some(quote @ ('"' | '\'')) => {
                    let unclosed = || self.error_at(start..start + 1, "this quote is never closed");
                    let (text, _) = rest[1..].split_once(quote).ok_or_else(unclosed)?;
                    (text, text.len() + 2)
                }
                _ => rest.split_whitespace().next().map_or(("", 0), |text| (text, text.len())),
            };
            at = start + length;
            self.words.push(Word { text: text.to_owned(), span: start..at });
        }
        Ok(())
    }
}

struct ConfigReader<'a> {
    roots: &'a [PathBuf],
    notes: &'a mut Notes,
    symbols: BTreeMap<String, String>,
    /// The symbols of the present line that have no value.
    unset: Vec<String>,
    forgives_missing_includes: bool,
    statements: Vec<ConfigStatement>,
    count: usize,
    files: Vec<PathBuf>,
}

/// The statements in the file at `path`, and all the files that they came from.
pub(super) fn read(
    path: &Path,
    roots: &[PathBuf],
    notes: &mut Notes,
) -> Result<(Vec<ConfigStatement>, Vec<PathBuf>)> {
    let mut reader = ConfigReader {
        roots,
        notes,
        symbols: BTreeMap::new(),
        unset: Vec::new(),
        forgives_missing_includes: false,
        statements: Vec::new(),
        count: 0,
        files: Vec::new(),
    };
    reader.file(path, 0)?;
    Ok((reader.statements, reader.files))
}

impl ConfigReader<'_> {
    fn file(&mut self, path: &Path, depth: usize) -> Result<()> {
        self.files.push(path.to_owned());
        // Comments come in every encoding, and mean nothing here.
        let bytes = file::read(path, SIZE_LIMIT)?;
        let text = text::decode(String::from_utf8_lossy(&bytes).as_bytes(), Encoding::Utf8)?;
        let file: Rc<Path> = path.into();
        for (index, line) in text.lines().enumerate() {
            if line.trim_start().starts_with(['#', '*']) {
                continue;
            }
            let (file, line) = (file.clone(), line.to_owned());
            let (words, unset) = Default::default();
            let mut statement = ConfigStatement { file, number: index + 1, line, words, unset };
            statement.line = self.substituted(&statement)?;
            statement.unset = std::mem::take(&mut self.unset);
            statement.split()?;
            if !statement.words.is_empty() {
                self.take(statement, depth)?;
            }
        }
        Ok(())
    }

    fn take(&mut self, statement: ConfigStatement, depth: usize) -> Result<()> {
        let (name, text) = (&statement.words[0], statement.text());
        self.count += 1;
        if self.count > MOST_STATEMENTS {
            let cause = format!("there are more statements than the limit of {MOST_STATEMENTS}");
            return Err(statement.error(name, cause));
        }
        match name.lower().as_str() {
            "defsym" => {
                let symbol = statement.operand("a name")?.text.to_ascii_uppercase();
                let value = statement.words.get(2).map(|word| word.text.clone());
                self.symbols.insert(symbol, value.unwrap_or_default());
            }
            "delsym" => {
                self.symbols.remove(&statement.operand("a name")?.text.to_ascii_uppercase());
            }
            "include" => self.include(&statement, depth)?,
            _ if text.eq_ignore_ascii_case("ignore include_errors") => {
                self.forgives_missing_includes = true;
            }
            _ => self.statements.push(statement),
        }
        Ok(())
    }

    fn include(&mut self, statement: &ConfigStatement, depth: usize) -> Result<()> {
        let name = statement.operand("a file")?;
        let folders = self.roots.iter().map(PathBuf::as_path).chain(statement.file.parent());
        let found = folders.map(|folder| folder.join(name.as_path())).find(|path| path.is_file());
        let cause = match found {
            _ if depth == DEEPEST_NESTING => {
                format!(
                    "includes nest past the limit of {DEEPEST_NESTING}; does one include itself?"
                )
            }
            _ if self.files.len() == MOST_FILES => {
                format!("there are more includes than the limit of {MOST_FILES}")
            }
            Some(path) => return self.file(&path, depth + 1),
            None if self.forgives_missing_includes => {
                let text = format!("`{}`: there is no such file", statement.text());
                self.notes.add(NoteKind::LeftOut, statement, text);
                return Ok(());
            }
            None => format!("there is no file `{}`", name.text),
        };
        Err(statement.error(name, cause))
    }

    /// The line with `$(NAME)`, `${NAME}` and `${NAME:=default}` replaced, up to any comment.
    fn substituted(&mut self, statement: &ConfigStatement) -> Result<String> {
        let (mut done, mut rest) = (String::new(), statement.line.as_str());
        while let Some(at) = rest.find('$').filter(|_| done.len() <= LONGEST_LINE) {
            let (before, from) = rest.split_at(at);
            if before.contains(" #") || before.contains("\t#") {
                break;
            }
            done += before;
            let close = match from.get(..2) {
                Some("$(") => ')',
                Some("${") => '}',
                _ => {
                    // Two dollar signs keep what follows from being a symbol.
                    let is_doubled = from.starts_with("$$(") || from.starts_with("$${");
                    (done, rest) = (done + "$", &from[1 + usize::from(is_doubled)..]);
                    continue;
                }
            };
            let start = statement.line.len() - from.len();
            let unclosed = || statement.error_at(start..start + 2, format!("`{close}` is missing"));
            let (symbol, after) = from[2..].split_once(close).ok_or_else(unclosed)?;
            (done, rest) = (done + &self.value(symbol, statement), after);
        }
        if done.len() + rest.len() > LONGEST_LINE {
            let cause = format!("the line is longer than the limit of {LONGEST_LINE} bytes");
            return Err(Diagnostic::error(format!("line {}: {cause}", statement.number))
                .in_file(&statement.file));
        }
        Ok(done + rest)
    }

    fn value(&mut self, symbol: &str, statement: &ConfigStatement) -> String {
        let (name, default) = match symbol.split_once('=') {
            Some((name, default)) => (name.trim_end_matches(':'), Some(default)),
            None => (symbol, None),
        };
        let upper = name.to_ascii_uppercase();
        if DEVICE_SYMBOLS.contains(&upper.as_str()) {
            return format!("$({name})");
        }
        if let Some(value) = self.symbols.get(&upper) {
            return value.clone();
        }
        let given = std::env::var(name).ok().filter(|value| !value.is_empty());
        let note = match (&given, default) {
            (Some(_), _) => format!("the symbol {name} has its value from the environment"),
            (None, None) => {
                self.unset.push(name.to_owned());
                format!("the symbol {name} has no value, and stands for nothing")
            }
            (None, Some(default)) => return default.to_owned(),
        };
        self.notes.add(NoteKind::Check, statement, note);
        given.unwrap_or_default()
    }
}
