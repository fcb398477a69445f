//! CODEPAGE: how Hercules translates between text files and EBCDIC.

use serde::Deserialize;
use serde::de::{IntoDeserializer, value::StrDeserializer};

use super::{NoteKind, Notes, statements::ConfigStatement};
use crate::{arch::ebcdic::CodePage, results::Result};

/// Where Hercules looks if there is no CODEPAGE statement.
const VARIABLE: &str = "HERCULES_CP";

const BEYOND_ASCII: &str = "only ASCII is translated as in Hercules; a deck's other characters are read as UTF-8, and have their standard codes";

pub(super) struct Translation {
    pub(super) code_page: CodePage,
    /// Text files are Latin-1, and not UTF-8.
    pub(super) is_latin_1: bool,
}

impl Translation {
    const DEFAULT: Self = Self { code_page: CodePage::Hercules, is_latin_1: false };

    /// What the last CODEPAGE among `statements` says.
    pub(super) fn read(
        statements: &[&ConfigStatement],
        first_device: &ConfigStatement,
        notes: &mut Notes,
    ) -> Result<Self> {
        let last = statements.iter().rfind(|statement| statement.words[0].lower() == "codepage");
        let (name, source) = match (last, std::env::var(VARIABLE)) {
            (Some(statement), _) => {
                (statement.operand("a code page")?.lower(), format!("`{}`", statement.text()))
            }
            (None, Ok(name)) if !name.is_empty() => {
                let text = format!("the code page {name} comes from {VARIABLE} in the environment");
                notes.add(NoteKind::Check, first_device, text);
                (name.to_ascii_lowercase(), VARIABLE.to_owned())
            }
            (None, _) => ("default".to_owned(), "the default code page".to_owned()),
        };
        let (translation, difference) = Self::named(&name);
        if let Some(why) = difference {
            notes.add(NoteKind::Changed, last.unwrap_or(&first_device), format!("{source}: {why}"));
        }
        Ok(translation)
    }

    /// The translation that a name such as `819/037` stands for, and how ours differs.
    fn named(name: &str) -> (Self, Option<&'static str>) {
        if name == "default" {
            return (Self::DEFAULT, Some(BEYOND_ASCII));
        }
        let (host, guest) = name.split_once('/').unwrap_or_default();
        // The names of iconv have a prefix, as in IBM-1047. 1140 is 037 with the euro sign.
        let number = guest
            .trim_start_matches(|character: char| !character.is_ascii_digit())
            .replace("1140", "037");
        let number: StrDeserializer<'_, serde::de::value::Error> =
            number.as_str().into_deserializer();
        let Ok(code_page) = CodePage::deserialize(number) else {
            let why = "no such code page is known here, so the devices have Hercules's default";
            return (Self::DEFAULT, Some(why));
        };
        let (is_latin_1, difference) = match host {
            "819" | "iso-8859-1" | "iso8859-1" | "latin1" => (true, None),
            "1252" => {
                (true, Some("a deck with a character that Latin-1 lacks, such as €, is refused"))
            }
            _ => (false, Some(BEYOND_ASCII)),
        };
        (Self { code_page, is_latin_1 }, difference)
    }
}
