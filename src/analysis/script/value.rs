//! A script's values: what may be kept between hooks, and how arguments are read.

use std::{collections::BTreeMap, ops::RangeInclusive};

use rhai::{Dynamic, EvalAltResult};
use serde::de::{DeserializeOwned, value::StrDeserializer};
use serde::{Deserialize, Serialize, Serializer};

use crate::{CodePage, DeviceAddress, Time, nearest};

/// How deep arrays and maps may lie in one another. Copying and saving them is recursive.
pub(super) const DEEPEST: usize = 32;

/// What a function that a script calls gives back. Rhai adds the place to an error.
pub(super) type ScriptResult<T = Dynamic> = Result<T, Box<EvalAltResult>>;

/// A value as it is saved.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum SavedValue {
    Unit,
    Bool(bool),
    Int(i64),
    Char(char),
    Text(String),
    Blob(Vec<u8>),
    Array(Vec<SavedValue>),
    Map(BTreeMap<String, SavedValue>),
}

/// A value that has passed [`keepable`], and so is saved and restored without loss.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "SavedValue")]
pub(super) struct Storable(pub(super) Dynamic);

impl Serialize for Storable {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        SavedValue::of(&self.0).serialize(serializer)
    }
}

impl From<SavedValue> for Storable {
    fn from(value: SavedValue) -> Self {
        Self(value.into_dynamic())
    }
}

impl SavedValue {
    fn of(value: &Dynamic) -> Self {
        if let Ok(items) = value.as_array_ref() {
            Self::Array(items.iter().map(Self::of).collect())
        } else if let Ok(map) = value.as_map_ref() {
            Self::Map(map.iter().map(|(key, item)| (key.to_string(), Self::of(item))).collect())
        } else if let Ok(bytes) = value.as_blob_ref() {
            Self::Blob(bytes.to_vec())
        } else if value.is_string() {
            Self::Text(value.to_string())
        } else {
            let simple = value.as_int().map(Self::Int).or(value.as_bool().map(Self::Bool));
            simple.or(value.as_char().map(Self::Char)).unwrap_or(Self::Unit)
        }
    }

    fn into_dynamic(self) -> Dynamic {
        match self {
            Self::Unit => Dynamic::UNIT,
            Self::Bool(flag) => flag.into(),
            Self::Int(number) => number.into(),
            Self::Char(character) => character.into(),
            Self::Text(text) => text.into(),
            Self::Blob(bytes) => Dynamic::from_blob(bytes),
            Self::Array(items) => {
                Dynamic::from_array(items.into_iter().map(Self::into_dynamic).collect())
            }
            Self::Map(map) => Dynamic::from_map(
                map.into_iter().map(|(key, item)| (key.into(), item.into_dynamic())).collect(),
            ),
        }
    }

    fn into_json(self) -> serde_json::Value {
        match self {
            Self::Unit => ().into(),
            Self::Bool(flag) => flag.into(),
            Self::Int(number) => number.into(),
            Self::Char(character) => character.to_string().into(),
            Self::Text(text) => text.into(),
            Self::Blob(bytes) => const_hex::encode_upper(bytes).into(),
            Self::Array(items) => items.into_iter().map(Self::into_json).collect(),
            Self::Map(map) => map.into_iter().map(|(key, item)| (key, item.into_json())).collect(),
        }
    }
}

pub(super) fn to_json(value: &Dynamic) -> ScriptResult<serde_json::Value> {
    keepable(value)?;
    Ok(SavedValue::of(value).into_json())
}

/// A setting from an experiment file.
pub(super) fn from_json(value: &serde_json::Value) -> ScriptResult {
    use serde_json::Value::{Array, Bool, Null, Number, Object, String};
    Ok(match value {
        Null => Dynamic::UNIT,
        Bool(flag) => (*flag).into(),
        Number(number) => number.as_i64().ok_or("scripts have only whole numbers")?.into(),
        String(text) => text.into(),
        Array(items) => {
            Dynamic::from_array(items.iter().map(from_json).collect::<ScriptResult<_>>()?)
        }
        Object(map) => {
            let items = map.iter().map(|(key, item)| Ok((key.into(), from_json(item)?)));
            Dynamic::from_map(items.collect::<ScriptResult<_>>()?)
        }
    })
}

/// Refuses what cannot be part of the state of a run.
pub(super) fn keepable(value: &Dynamic) -> Result<(), String> {
    walk(value, DEEPEST, &|leaf| {
        let is_plain = leaf.is_int() || leaf.is_string() || leaf.is_bool() || leaf.is_unit();
        if is_plain || leaf.is_char() || leaf.is_blob() {
            return Ok(());
        }
        let kind = leaf.type_name().rsplit("::").next().unwrap_or_default();
        Err(format!(
            "a value of type {kind} cannot be kept; numbers, text, blobs, arrays and maps can"
        ))
    })
}

pub(super) fn too_deep() -> String {
    format!("arrays and maps are nested more than {DEEPEST} deep")
}

fn walk(
    value: &Dynamic,
    room: usize,
    leaf: &dyn Fn(&Dynamic) -> Result<(), String>,
) -> Result<(), String> {
    let deeper = |item: &Dynamic| match room {
        0 => Err(too_deep()),
        _ => walk(item, room - 1, leaf),
    };
    match (value.as_array_ref(), value.as_map_ref()) {
        (Ok(items), _) => items.iter().try_for_each(deeper),
        (_, Ok(map)) => map.values().try_for_each(deeper),
        _ => leaf(value),
    }
}

fn wrong<T>(value: &Dynamic, wanted: &str) -> ScriptResult<T> {
    let found: String = format!("{value:?}").chars().take(40).collect();
    Err(format!("this needs {wanted}, not {found}").into())
}

pub(super) fn within(value: &Dynamic, range: RangeInclusive<i64>) -> ScriptResult<i64> {
    match value.as_int() {
        Ok(number) if range.contains(&number) => Ok(number),
        _ if *range.start() == i64::MIN => wrong(value, "a number"),
        _ => wrong(value, &format!("a number from {} to {}", range.start(), range.end())),
    }
}

/// A field of `width` bits. From a halfword up, a negative number is its two's complement.
pub(super) fn bits(value: &Dynamic, width: u32) -> ScriptResult<u64> {
    let mask = u64::MAX >> (64 - width);
    let range = match width {
        64 => i64::MIN..=i64::MAX,
        16.. => -1 << (width - 1)..=mask as i64,
        _ => 0..=mask as i64,
    };
    Ok(within(value, range)? as u64 & mask)
}

pub(super) fn flag(value: &Dynamic) -> ScriptResult<bool> {
    value.as_bool().or_else(|_| wrong(value, "true or false"))
}

/// A name or a sentence.
pub(super) fn words(value: &Dynamic) -> ScriptResult<String> {
    let text = value.is_string().then(|| value.to_string()).filter(|text| text.len() <= 4096);
    text.map_or_else(|| wrong(value, "text of up to 4096 bytes"), Ok)
}

/// A variant of `T`, by the name that experiment files give it.
pub(super) fn named<T: DeserializeOwned>(value: &Dynamic) -> ScriptResult<T> {
    let name = words(value)?.to_lowercase();
    T::deserialize(StrDeserializer::<serde::de::value::Error>::new(&name))
        .map_err(|error| error.to_string().replace("variant", "name").into())
}

pub(super) fn name_of(variant: impl Serialize) -> Dynamic {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}

pub(super) fn time(value: &Dynamic) -> ScriptResult<Time> {
    let nanos = value.as_int().ok().and_then(|nanos| u64::try_from(nanos).ok());
    nanos.map(Time::from_nanos).map_or_else(|| wrong(value, "a time in nanoseconds"), Ok)
}

pub(super) fn nanos(time: Time) -> Dynamic {
    i64::try_from(time.nanos()).unwrap_or(i64::MAX).into()
}

pub(super) fn int(number: impl Into<u64>) -> Dynamic {
    (number.into() as i64).into()
}

pub(super) fn device(value: &Dynamic) -> ScriptResult<DeviceAddress> {
    match value.as_int() {
        Ok(number @ 0..=0x6FF) => Ok(DeviceAddress::new(number as u16)),
        _ if value.is_string() => Ok(value.to_string().parse::<DeviceAddress>()?),
        _ => wrong(value, "a device address, such as 0x180 or \"180\""),
    }
}

/// A blob, an array of bytes, or text to be put into EBCDIC.
pub(super) fn bytes(value: &Dynamic) -> ScriptResult<Vec<u8>> {
    if let Ok(bytes) = value.as_blob_ref() {
        Ok(bytes.to_vec())
    } else if let Ok(items) = value.as_array_ref() {
        items.iter().map(|item| Ok(bits(item, 8)? as u8)).collect()
    } else if value.is_string() {
        let encode = |character| {
            CodePage::default().encode(character).ok_or(format!("EBCDIC has no {character:?}"))
        };
        Ok(value.to_string().chars().map(encode).collect::<Result<_, _>>()?)
    } else {
        wrong(value, "a blob, an array of bytes, or text")
    }
}

/// The items of an array, or the one value that stands in its place.
pub(super) fn list(value: &Dynamic) -> Vec<Dynamic> {
    value.as_array_ref().map_or_else(|_| vec![value.clone()], |items| items.to_vec())
}

/// A map with no keys but `keys`.
pub(super) fn map(value: &Dynamic, keys: &[&str]) -> ScriptResult<rhai::Map> {
    let Ok(map) = value.as_map_ref() else { return wrong(value, "a map") };
    match map.keys().find(|key| !keys.contains(&key.as_str())) {
        Some(key) => Err(unknown("key", key, keys).into()),
        None => Ok(map.clone()),
    }
}

/// An argument that may be left out.
pub(super) fn optional<T>(
    value: &Dynamic,
    read: impl FnOnce(&Dynamic) -> ScriptResult<T>,
) -> ScriptResult<Option<T>> {
    (!value.is_unit()).then(|| read(value)).transpose()
}

pub(super) fn unknown(noun: &str, name: &str, valid: &[&str]) -> String {
    match nearest(name, valid.iter().copied()) {
        Some(near) => format!("unknown {noun} `{name}`; the nearest valid one is `{near}`"),
        None => format!("unknown {noun} `{name}`; there are none"),
    }
}
