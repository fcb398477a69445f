//! EBCDIC code pages. Each is a permutation of Latin-1.

use serde::{Deserialize, Serialize};

/// The EBCDIC blank.
pub(crate) const BLANK: u8 = 0x40;

/// An EBCDIC code page.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "the numbers need no gloss")]
#[non_exhaustive]
pub enum CodePage {
    #[default]
    #[serde(rename = "037", alias = "37")]
    Ibm037,
    #[serde(rename = "500")]
    Ibm500,
    #[serde(rename = "1047")]
    Ibm1047,
    /// 037 with the brackets of 1047.
    #[serde(rename = "037v2")]
    Ibm037V2,
    /// Hercules's default, as far as ASCII goes: 1047 with the vertical bar at 6A.
    #[serde(rename = "hercules")]
    Hercules,
    /// Austria and Germany.
    #[serde(rename = "273")]
    Ibm273,
    /// Denmark and Norway.
    #[serde(rename = "277")]
    Ibm277,
    /// Finland and Sweden.
    #[serde(rename = "278")]
    Ibm278,
    /// Italy.
    #[serde(rename = "280")]
    Ibm280,
    /// Spain.
    #[serde(rename = "284")]
    Ibm284,
    /// The United Kingdom.
    #[serde(rename = "285")]
    Ibm285,
    /// France.
    #[serde(rename = "297")]
    Ibm297,
}

impl CodePage {
    pub(crate) fn decode(self, byte: u8) -> char {
        char::from(self.tables().to_latin1[usize::from(byte)])
    }

    /// The code of a character, if it has one.
    pub fn encode(self, character: char) -> Option<u8> {
        let latin1 = u8::try_from(character).ok()?;
        Some(self.tables().from_latin1[usize::from(latin1)])
    }

    /// The codes of `text`, or why it has none.
    pub fn encode_all(self, text: &str) -> Result<Vec<u8>, String> {
        let code = |character| {
            self.encode(character).ok_or_else(|| format!("EBCDIC has no {character:?}"))
        };
        text.chars().map(code).collect()
    }

    /// What a printer shows for `bytes`.
    pub fn graphics(self, bytes: &[u8]) -> String {
        bytes.iter().map(|&byte| self.graphic(byte)).collect()
    }

    /// What a printer shows for a byte: a blank, unless it is an ASCII graphic, ¢ or ¬, or one that
    /// a national chain has in the place of those.
    pub fn graphic(self, byte: u8) -> char {
        let is_on_chain = |character| matches!(character, '!'..='~' | '¢' | '¬');
        let character = self.decode(byte);
        // 6A is one of the codes that are kept for national use, though 037 prints nothing for it.
        let takes_a_place = !matches!(self, Self::Ibm037 | Self::Ibm500 | Self::Ibm1047)
            && (byte == 0x6A || is_on_chain(Self::Ibm037.decode(byte)));
        if is_on_chain(character) || takes_a_place { character } else { ' ' }
    }

    fn tables(self) -> &'static CodeTables {
        match self {
            Self::Ibm037 => &IBM037,
            Self::Ibm500 => &IBM500,
            Self::Ibm1047 => &IBM1047,
            Self::Ibm037V2 => &IBM037_V2,
            Self::Hercules => &HERCULES,
            Self::Ibm273 => &IBM273,
            Self::Ibm277 => &IBM277,
            Self::Ibm278 => &IBM278,
            Self::Ibm280 => &IBM280,
            Self::Ibm284 => &IBM284,
            Self::Ibm285 => &IBM285,
            Self::Ibm297 => &IBM297,
        }
    }
}

struct CodeTables {
    to_latin1: [u8; 256],
    from_latin1: [u8; 256],
}

impl CodeTables {
    /// Code page 037 with some positions reassigned.
    const fn new(changes: &[(usize, char)]) -> Self {
        let mut to_latin1 = LATIN1_OF_037;
        let mut i = 0;
        while i < changes.len() {
            to_latin1[changes[i].0] = changes[i].1 as u8;
            i += 1;
        }
        let mut from_latin1 = [0; 256];
        let mut byte = 0;
        while byte < 256 {
            assert!(from_latin1[to_latin1[byte] as usize] == 0, "a character has two codes");
            from_latin1[to_latin1[byte] as usize] = byte as u8;
            byte += 1;
        }
        Self { to_latin1, from_latin1 }
    }
}

static IBM037: CodeTables = CodeTables::new(&[]);
static IBM500: CodeTables = CodeTables::new(&[
    (0x4A, '['),
    (0x4F, '!'),
    (0x5A, ']'),
    (0x5F, '^'),
    (0xB0, '¢'),
    (0xBA, '¬'),
    (0xBB, '|'),
]);
static IBM1047: CodeTables = CodeTables::new(&[
    (0x5F, '^'),
    (0xAD, '['),
    (0xB0, '¬'),
    (0xBA, 'Ý'),
    (0xBB, '¨'),
    (0xBD, ']'),
]);
static IBM037_V2: CodeTables =
    CodeTables::new(&[(0xAD, '['), (0xBA, 'Ý'), (0xBB, '¨'), (0xBD, ']')]);
#[rustfmt::skip]
static HERCULES: CodeTables = CodeTables::new(&[
    (0x4F, '¦'), (0x5F, '^'), (0x6A, '|'), (0xAD, '['), (0xB0, '¬'), (0xBA, 'Ý'), (0xBB, '¨'),
    (0xBD, ']'),
]);
#[rustfmt::skip]
static IBM273: CodeTables = CodeTables::new(&[
    (0x43, '{'), (0x4A, 'Ä'), (0x4F, '!'), (0x59, '~'), (0x5A, 'Ü'), (0x5F, '^'), (0x63, '['),
    (0x6A, 'ö'), (0x7C, '§'), (0xA1, 'ß'), (0xB0, '¢'), (0xB5, '@'), (0xBA, '¬'), (0xBB, '|'),
    (0xC0, 'ä'), (0xCC, '¦'), (0xD0, 'ü'), (0xDC, '}'), (0xE0, 'Ö'), (0xEC, '\\'), (0xFC, ']'),
]);
#[rustfmt::skip]
static IBM277: CodeTables = CodeTables::new(&[
    (0x47, '}'), (0x4A, '#'), (0x4F, '!'), (0x5A, '¤'), (0x5B, 'Å'), (0x5F, '^'), (0x67, '$'),
    (0x6A, 'ø'), (0x70, '¦'), (0x7B, 'Æ'), (0x7C, 'Ø'), (0x80, '@'), (0x9C, '{'), (0x9E, '['),
    (0x9F, ']'), (0xA1, 'ü'), (0xB0, '¢'), (0xBA, '¬'), (0xBB, '|'), (0xC0, 'æ'), (0xD0, 'å'),
    (0xDC, '~'),
]);
#[rustfmt::skip]
static IBM278: CodeTables = CodeTables::new(&[
    (0x43, '{'), (0x47, '}'), (0x4A, '§'), (0x4F, '!'), (0x51, '`'), (0x5A, '¤'), (0x5B, 'Å'),
    (0x5F, '^'), (0x63, '#'), (0x67, '$'), (0x6A, 'ö'), (0x71, '\\'), (0x79, 'é'), (0x7B, 'Ä'),
    (0x7C, 'Ö'), (0x9F, ']'), (0xA1, 'ü'), (0xB0, '¢'), (0xB5, '['), (0xBA, '¬'), (0xBB, '|'),
    (0xC0, 'ä'), (0xCC, '¦'), (0xD0, 'å'), (0xDC, '~'), (0xE0, 'É'), (0xEC, '@'),
]);
#[rustfmt::skip]
static IBM280: CodeTables = CodeTables::new(&[
    (0x44, '{'), (0x48, '\\'), (0x4A, '°'), (0x4F, '!'), (0x51, ']'), (0x54, '}'), (0x58, '~'),
    (0x5A, 'é'), (0x5F, '^'), (0x6A, 'ò'), (0x79, 'ù'), (0x7B, '£'), (0x7C, '§'), (0x90, '['),
    (0xA1, 'ì'), (0xB0, '¢'), (0xB1, '#'), (0xB5, '@'), (0xBA, '¬'), (0xBB, '|'), (0xC0, 'à'),
    (0xCD, '¦'), (0xD0, 'è'), (0xDD, '`'), (0xE0, 'ç'),
]);
#[rustfmt::skip]
static IBM284: CodeTables = CodeTables::new(&[
    (0x49, '¦'), (0x4A, '['), (0x5A, ']'), (0x69, '#'), (0x6A, 'ñ'), (0x7B, 'Ñ'), (0xA1, '¨'),
    (0xB0, '¢'), (0xBA, '^'), (0xBB, '!'), (0xBD, '~'),
]);
#[rustfmt::skip]
static IBM285: CodeTables = CodeTables::new(&[
    (0x4A, '$'), (0x5B, '£'), (0xA1, '¯'), (0xB0, '¢'), (0xB1, '['), (0xBA, '^'), (0xBC, '~'),
]);
#[rustfmt::skip]
static IBM297: CodeTables = CodeTables::new(&[
    (0x44, '@'), (0x48, '\\'), (0x4A, '°'), (0x4F, '!'), (0x51, '{'), (0x54, '}'), (0x5A, '§'),
    (0x5F, '^'), (0x6A, 'ù'), (0x79, 'µ'), (0x7B, '£'), (0x7C, 'à'), (0x90, '['), (0xA0, '`'),
    (0xA1, '¨'), (0xB0, '¢'), (0xB1, '#'), (0xB5, ']'), (0xBA, '¬'), (0xBB, '|'), (0xBD, '~'),
    (0xC0, 'é'), (0xD0, 'è'), (0xDD, '¦'), (0xE0, 'ç'),
]);

#[rustfmt::skip]
const LATIN1_OF_037: [u8; 256] = [
    0x00, 0x01, 0x02, 0x03, 0x9C, 0x09, 0x86, 0x7F, 0x97, 0x8D, 0x8E, 0x0B, 0x0C, 0x0D, 0x0E, 0x0F,
    0x10, 0x11, 0x12, 0x13, 0x9D, 0x85, 0x08, 0x87, 0x18, 0x19, 0x92, 0x8F, 0x1C, 0x1D, 0x1E, 0x1F,
    0x80, 0x81, 0x82, 0x83, 0x84, 0x0A, 0x17, 0x1B, 0x88, 0x89, 0x8A, 0x8B, 0x8C, 0x05, 0x06, 0x07,
    0x90, 0x91, 0x16, 0x93, 0x94, 0x95, 0x96, 0x04, 0x98, 0x99, 0x9A, 0x9B, 0x14, 0x15, 0x9E, 0x1A,
    0x20, 0xA0, 0xE2, 0xE4, 0xE0, 0xE1, 0xE3, 0xE5, 0xE7, 0xF1, 0xA2, 0x2E, 0x3C, 0x28, 0x2B, 0x7C,
    0x26, 0xE9, 0xEA, 0xEB, 0xE8, 0xED, 0xEE, 0xEF, 0xEC, 0xDF, 0x21, 0x24, 0x2A, 0x29, 0x3B, 0xAC,
    0x2D, 0x2F, 0xC2, 0xC4, 0xC0, 0xC1, 0xC3, 0xC5, 0xC7, 0xD1, 0xA6, 0x2C, 0x25, 0x5F, 0x3E, 0x3F,
    0xF8, 0xC9, 0xCA, 0xCB, 0xC8, 0xCD, 0xCE, 0xCF, 0xCC, 0x60, 0x3A, 0x23, 0x40, 0x27, 0x3D, 0x22,
    0xD8, 0x61, 0x62, 0x63, 0x64, 0x65, 0x66, 0x67, 0x68, 0x69, 0xAB, 0xBB, 0xF0, 0xFD, 0xFE, 0xB1,
    0xB0, 0x6A, 0x6B, 0x6C, 0x6D, 0x6E, 0x6F, 0x70, 0x71, 0x72, 0xAA, 0xBA, 0xE6, 0xB8, 0xC6, 0xA4,
    0xB5, 0x7E, 0x73, 0x74, 0x75, 0x76, 0x77, 0x78, 0x79, 0x7A, 0xA1, 0xBF, 0xD0, 0xDD, 0xDE, 0xAE,
    0x5E, 0xA3, 0xA5, 0xB7, 0xA9, 0xA7, 0xB6, 0xBC, 0xBD, 0xBE, 0x5B, 0x5D, 0xAF, 0xA8, 0xB4, 0xD7,
    0x7B, 0x41, 0x42, 0x43, 0x44, 0x45, 0x46, 0x47, 0x48, 0x49, 0xAD, 0xF4, 0xF6, 0xF2, 0xF3, 0xF5,
    0x7D, 0x4A, 0x4B, 0x4C, 0x4D, 0x4E, 0x4F, 0x50, 0x51, 0x52, 0xB9, 0xFB, 0xFC, 0xF9, 0xFA, 0xFF,
    0x5C, 0xF7, 0x53, 0x54, 0x55, 0x56, 0x57, 0x58, 0x59, 0x5A, 0xB2, 0xD4, 0xD6, 0xD2, 0xD3, 0xD5,
    0x30, 0x31, 0x32, 0x33, 0x34, 0x35, 0x36, 0x37, 0x38, 0x39, 0xB3, 0xDB, 0xDC, 0xD9, 0xDA, 0x9F,
];
