//! Bytes as settings give them: in hexadecimal.

use std::{fmt, ops::Deref};

use serde::{Deserialize, Serialize};

/// From one to `MOST` bytes, two digits each. Blanks between them do not count.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct HexBytes<const MOST: usize>(Vec<u8>);

/// Unit status, and perhaps channel status: bytes 4 and 5 of the CSW.
pub(crate) type StatusBytes = HexBytes<2>;

/// No control unit of the time had more than 24.
pub(crate) type SenseBytes = HexBytes<32>;

impl<const MOST: usize> TryFrom<String> for HexBytes<MOST> {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let digits: Option<Vec<u32>> =
            text.chars().filter(|c| !c.is_whitespace()).map(|c| c.to_digit(16)).collect();
        digits
            .filter(|digits| digits.len() % 2 == 0 && (1..=MOST).contains(&(digits.len() / 2)))
            .map(|digits| {
                Self(digits.chunks(2).map(|pair| (pair[0] * 16 + pair[1]) as u8).collect())
            })
            .ok_or_else(|| format!("write 1 to {MOST} bytes here, as two hexadecimal digits each"))
    }
}

impl<const MOST: usize> fmt::Display for HexBytes<MOST> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&const_hex::encode_upper(&self.0))
    }
}

impl<const MOST: usize> From<HexBytes<MOST>> for String {
    fn from(bytes: HexBytes<MOST>) -> Self {
        bytes.to_string()
    }
}

impl<const MOST: usize> Deref for HexBytes<MOST> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}
