//! Bytes and sets of small numbers, stored in hexadecimal.

use fixedbitset::FixedBitSet;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub(super) struct HexData(pub(super) Vec<u8>);

impl TryFrom<String> for HexData {
    type Error = const_hex::FromHexError;

    fn try_from(digits: String) -> Result<Self, Self::Error> {
        const_hex::decode(digits).map(Self)
    }
}

impl From<HexData> for String {
    fn from(bytes: HexData) -> Self {
        const_hex::encode_upper(bytes.0)
    }
}

/// Stores a set with number 0 as the leftmost bit, and with no byte of zeros at the end.
pub(super) fn serialize<S: Serializer>(
    set: &FixedBitSet,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut bytes = vec![0; set.maximum().map_or(0, |last| last / 8 + 1)];
    set.ones().for_each(|number| bytes[number / 8] |= 0x80 >> (number % 8));
    HexData(bytes).serialize(serializer)
}

pub(super) fn deserialize<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<FixedBitSet, D::Error> {
    let HexData(bytes) = HexData::deserialize(deserializer)?;
    Ok((0..8 * bytes.len())
        .filter(|number| bytes[number / 8] << (number % 8) & 0x80 != 0)
        .collect())
}
