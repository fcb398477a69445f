//! Sets of small numbers, and bytes that are stored in hexadecimal.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct Hex(pub(super) Vec<u8>);

impl TryFrom<String> for Hex {
    type Error = const_hex::FromHexError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        const_hex::decode(digits).map(Self)
    }
}

impl From<Hex> for String {
    fn from(bytes: Hex) -> Self {
        const_hex::encode_upper(bytes.0)
    }
}

/// Number 0 is the leftmost bit. No byte of zeros comes last, so equal sets have equal bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Bits(Hex);

impl Bits {
    pub(super) fn iter(&self) -> impl Iterator<Item = usize> {
        let used = self.0.0.iter().enumerate().filter(|(_, byte)| **byte != 0);
        used.flat_map(|(i, byte)| {
            (0..8).filter(move |j| byte << j & 0x80 != 0).map(move |j| 8 * i + j)
        })
    }

    pub(super) fn contains(&self, number: usize) -> bool {
        self.0.0.get(number / 8).is_some_and(|byte| byte << (number % 8) & 0x80 != 0)
    }

    /// How many of its numbers `other` lacks.
    pub(super) fn count_beyond(&self, other: &Self) -> u32 {
        let theirs = other.0.0.iter().chain(std::iter::repeat(&0));
        self.0.0.iter().zip(theirs).map(|(mine, theirs)| (mine & !theirs).count_ones()).sum()
    }
}

impl Extend<usize> for Bits {
    fn extend<I: IntoIterator<Item = usize>>(&mut self, numbers: I) {
        let bytes = &mut self.0.0;
        for number in numbers {
            bytes.resize(bytes.len().max(number / 8 + 1), 0);
            bytes[number / 8] |= 0x80 >> (number % 8);
        }
    }
}

impl FromIterator<usize> for Bits {
    fn from_iter<I: IntoIterator<Item = usize>>(numbers: I) -> Self {
        let mut bits = Self::default();
        bits.extend(numbers);
        bits
    }
}
