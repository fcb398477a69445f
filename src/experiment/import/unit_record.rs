//! The statements of readers, punches and printers.

use std::path::{Path, PathBuf};
use std::{fs::File, io::Read};

use toml::Table;

use super::forms::{DEFAULT_LINES, Forms};
use super::{NoteKind, device::Maker, statements::Word};
use crate::{media::file, results::Result};

/// Where every printer here follows the real one, and Hercules does not.
const PRINTER_DIFFERENCES: [&str; 3] = [
    "printers: a line has 132 positions; the printout is UTF-8, with blanks for codes that the chain lacks",
    "printers: a line that is printed with a skip to its own channel ends the page; Hercules 3 prints over it",
    "printers: a character set that the guest loads limits what prints, and a 1403 rejects the commands of a 3211",
];

impl Maker<'_> {
    pub(super) fn reader(&mut self) {
        let first = self.first_word();
        let [is_ascii, is_ebcdic] = ["ascii", "ebcdic"].map(|code| self.flag(&[code]));
        let is_one_file = self.flag(&["multifile"]);
        self.reader_keys();
        let Some(first) = first.filter(|word| !self.is_socket(word)) else { return };
        let words: Vec<Word> = [first].into_iter().chain(self.options.drain(..)).collect();
        let paths: Vec<PathBuf> = words.iter().filter_map(|word| self.existing(word)).collect();
        if paths.len() > 1 && !is_one_file {
            let text = "the decks follow each other with no end of file or stop between, as with `multifile`";
            self.note(NoteKind::Changed, text);
        }
        for path in paths {
            let is_text = is_ascii || !is_ebcdic && looks_like_text(&path);
            let format = if is_text { "text" } else { "ebcdic" };
            if self.path.is_none() {
                self.set("format", format);
                self.attach(path, false);
            } else {
                let keys = [("file", self.request.relative(&path)), ("format", format.into())];
                let keys = keys.map(|(key, value)| (key.to_owned(), value.into()));
                self.device.further_decks.push(Table::from_iter(keys));
            }
        }
    }

    /// The keys that also hold for the decks that an operator loads later.
    fn reader_keys(&mut self) {
        self.set("final_blanks", true);
        if self.system.translation.is_latin_1 {
            self.set("encoding", "latin-1");
        }
        if self.flag(&["trunc"]) {
            self.set("truncate", true);
        }
        if self.flag(&["autopad"]) {
            self.set("pad", true);
        }
        let endings =
            self.options.extract_if(.., |word| ["eof", "intrq"].contains(&&*word.lower()));
        if endings.last().is_some_and(|word| word.lower() == "eof") {
            let text =
                "readers: `eof` gives one end of file for each deck; then the reader is not ready";
            self.notes.add_once(self.statement, text);
        } else {
            self.set("end_of_file", false);
        }
    }

    pub(super) fn punch(&mut self) {
        let word = self.first_word();
        let codes =
            self.options.extract_if(.., |word| ["ascii", "ebcdic"].contains(&&*word.lower()));
        let is_text = codes.last().is_some_and(|word| word.lower() == "ascii");
        if word.is_some_and(|word| self.output(word)) {
            self.set("format", if is_text { "text" } else { "ebcdic" });
            if is_text {
                let text = "punches: `ascii` is UTF-8, and cards that text cannot hold, such as an object deck, are not saved in it";
                self.notes.add_once(self.statement, text);
            }
        }
    }

    pub(super) fn printer(&mut self) -> Result<()> {
        let word = self.first_word();
        self.forms()?;
        self.index()?;
        PRINTER_DIFFERENCES.into_iter().for_each(|text| self.notes.add_once(self.statement, text));
        if self.statement.words[1].text != "1403" {
            let text = "3211: in a forms buffer that the guest loads, channels 9 and 12 signal it, as in Hercules 4";
            self.notes.add_once(self.statement, text);
        }
        if let Some(word) = word {
            self.output(word);
        }
        Ok(())
    }

    /// The last option that is `name=value`, with the value in small letters.
    fn valued(&mut self, names: &[&str]) -> Option<(Word, String)> {
        let value = |word: &Word| {
            let lower = word.lower();
            lower
                .split_once('=')
                .filter(|option| names.contains(&option.0))
                .map(|option| option.1.to_owned())
        };
        let word = self.options.extract_if(.., |word| value(word).is_some()).last()?;
        value(&word).map(|value| (word, value))
    }

    fn forms(&mut self) -> Result<()> {
        let lines = self.valued(&["lpp"]).map(|(word, value)| {
            let lines = value.parse().ok().filter(|&lines: &u8| lines > 0);
            lines.ok_or_else(|| self.statement.error(&word, "a page has 1 to 255 lines"))
        });
        let (lines, given) = (lines.transpose()?, self.valued(&["cctape", "fcb"]));
        let forms = match &given {
            Some((word, value)) => self.given_forms(word, value, lines)?,
            None => Forms::legacy(lines),
        };
        if forms.lines != DEFAULT_LINES {
            self.set("lines", forms.lines);
        }
        self.set("carriage", forms.carriage());
        if !forms.has_every_channel() {
            let text = "a skip to a channel with no hole ends at the top of a page, with a unit check only on a 3211";
            self.note(NoteKind::Changed, text);
        }
        // Whoever punches these holes wants their signals. A guest that has never met one may not.
        if forms.has_overflow() && given.is_some() {
            let text = "channels 9 and 12 signal the guest, as in Hercules 4; for Hercules 3, add `overflow = false`";
            self.note(NoteKind::Check, text);
        } else if forms.has_overflow() {
            self.set("overflow", false);
            let text = "channels 9 and 12 of the default forms signal nothing, as in Hercules 3; for Hercules 4, take out `overflow = false`";
            self.note(NoteKind::Check, text);
        }
        Ok(())
    }

    fn given_forms(&mut self, word: &Word, value: &str, lines: Option<u8>) -> Result<Forms> {
        let (mut readings, example) = match word.lower().starts_with("fcb") {
            true => (Forms::of_fcb(value, lines), "fcb=1:1,7:2,61:12"),
            false => {
                (Forms::of_cctape(value, lines).into_iter().collect(), "cctape=(1=1,61=(9,12))")
            }
        };
        if readings.is_empty() {
            let cause = "this does not describe forms with channels 1 to 12 on the lines of a page";
            let help = format!("write it as in `{example}`, with `lpp` if a page has not 66 lines");
            return Err(self.statement.error(word, cause).help(help));
        }
        if readings.len() > 1 {
            let text = "is read as line:channel, as in Hercules 3; Hercules 4 has channel:line";
            self.note(NoteKind::Check, format!("`{}` {text}", word.text));
        }
        Ok(readings.swap_remove(0))
    }

    fn index(&mut self) -> Result<()> {
        let Some((word, value)) = self.valued(&["index"]) else { return Ok(()) };
        let index = value.parse().ok().filter(|index: &i8| index.unsigned_abs() <= 31);
        match index.ok_or_else(|| self.statement.error(&word, "an index is from -31 to 31"))? {
            0 => {}
            index if self.statement.words[1].text == "3211" => self.set("index", index),
            _ => {
                self.note(NoteKind::LeftOut, format!("option `{}`: only a 3211 has one", word.text))
            }
        }
        Ok(())
    }

    /// Whether `word` is a socket and no file.
    fn is_socket(&mut self, word: &Word) -> bool {
        let is_socket = self.flag(&["sockdev"]);
        if is_socket {
            self.note(NoteKind::LeftOut, format!("the socket `{}`: no port is opened", word.text));
        }
        is_socket
    }

    /// Sends the output to the file that `word` names, and says whether that could be done.
    fn output(&mut self, word: Word) -> bool {
        if word.text.starts_with('|') {
            let rest = self.options.drain(..).map(|word| word.text);
            let command = rest.fold(word.text, |all, word| all + " " + &word);
            self.note(NoteKind::LeftOut, format!("the pipe `{command}`: no command is run"));
            return false;
        }
        let path = self.root.join(word.as_path());
        let why = match () {
            () if self.is_socket(&word) || self.request.is_read_only => return false,
            () if self.flag(&["noclear", "append"]) => {
                "a run would replace it, and not add to it as with `noclear` or `append`"
            }
            () if file::resolve(&path).is_none() => "its folder is not there",
            () if path.exists() && !path.is_file() => "it is not a regular file",
            () => {
                self.attach(path, true);
                return true;
            }
        };
        self.note(
            NoteKind::LeftOut,
            format!("`{}`: {why}; `--out DIR` keeps the output", word.text),
        );
        false
    }
}

/// Whether a deck's first two cards hold nothing but printing ASCII and line ends. EBCDIC has its
/// letters and digits above 80.
fn looks_like_text(path: &Path) -> bool {
    let mut start = Vec::new();
    _ = File::open(path).and_then(|file| file.take(160).read_to_end(&mut start));
    let start = start.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&start);
    start.iter().all(|byte| matches!(byte, b' '..=b'~' | b'\t' | b'\r' | b'\n' | 0x1A))
}
