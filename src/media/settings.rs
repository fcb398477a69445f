//! Reading typed settings from TOML, with errors in the words of experiment files.
//!
//! The `toml` crate's errors are only text. These keep what serde reports, such as the valid keys.

use std::{fmt::Display, ops::Range};

use serde::de::{
    DeserializeOwned, DeserializeSeed, Deserializer, Error, Expected, IntoDeserializer, MapAccess,
    SeqAccess, Unexpected, Visitor, value::MapAccessDeserializer,
};
use serde_spanned::de::{SpannedDeserializer, is_spanned};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::results::Diagnostic;

/// What serde expects, and the same for people.
const EXPECTED: [(&str, &str); 11] = [
    ("a nonzero u64", "a whole number from 1"),
    ("a nonzero u32", "a whole number from 1"),
    ("a sequence", "a list in brackets"),
    ("a string", "text in quotes"),
    ("usize", "a whole number"),
    ("u64", "a whole number"),
    ("u32", "a whole number"),
    ("i64", "a whole number"),
    ("u16", "a whole number up to 65535"),
    ("u8", "a whole number up to 255"),
    ("f64", "a number"),
];

#[derive(Debug, thiserror::Error)]
#[error("{diagnostic}")]
pub(crate) struct SettingError {
    pub(crate) diagnostic: Diagnostic,
    /// The innermost key or value at fault, unless that is the whole.
    pub(crate) span: Option<Range<usize>>,
    /// If a key is unknown: its name, and the valid keys.
    pub(crate) unknown_key: Option<(String, &'static [&'static str])>,
}

type Result<T> = std::result::Result<T, SettingError>;

pub(crate) fn read<T: DeserializeOwned>(value: Spanned<DeValue<'_>>) -> Result<T> {
    T::deserialize(SettingValue(value, false))
}

fn in_words(expected: &dyn Expected) -> String {
    let term = expected.to_string();
    EXPECTED.iter().find(|(known, _)| *known == term).map_or(term, |(_, words)| (*words).into())
}

impl From<Diagnostic> for SettingError {
    fn from(diagnostic: Diagnostic) -> Self {
        Self { diagnostic, span: None, unknown_key: None }
    }
}

impl Error for SettingError {
    fn custom<T: Display>(cause: T) -> Self {
        Diagnostic::error(cause.to_string()).into()
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        if found == Unexpected::Map && expected.to_string() == "a sequence" {
            return Self::custom(
                "this is a list of tables, so its heading has double brackets: `[[...]]`",
            );
        }
        Self::custom(format!("invalid type: {found}, expected {}", in_words(expected)))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        Self::custom(format!("invalid value: {found}, expected {}", in_words(expected)))
    }

    fn unknown_variant(name: &str, valid: &'static [&'static str]) -> Self {
        Diagnostic::unknown("value", name, valid).into()
    }

    fn unknown_field(name: &str, valid: &'static [&'static str]) -> Self {
        Self {
            unknown_key: Some((name.into(), valid)),
            ..Diagnostic::unknown("key", name, valid).into()
        }
    }

    fn missing_field(name: &'static str) -> Self {
        Self::custom(format!("the key `{name}` is missing"))
    }
}

/// A value, and whether it is a key of a table.
struct SettingValue<'a>(Spanned<DeValue<'a>>, bool);

/// The items of a list, or a table's keys and values in turn.
struct Items<'a>(std::vec::IntoIter<SettingValue<'a>>);

impl<'de> SeqAccess<'de> for Items<'de> {
    type Error = SettingError;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        let Some(value) = self.0.next() else { return Ok(None) };
        let span = Some(value.0.span());
        seed.deserialize(value)
            .map(Some)
            .map_err(|error| SettingError { span: error.span.or(span), ..error })
    }
}

impl<'de> MapAccess<'de> for Items<'de> {
    type Error = SettingError;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>> {
        self.next_element_seed(seed)
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value> {
        Ok(self.next_element_seed(seed)?.expect("each key has a value"))
    }
}

fn entries(table: DeTable<'_>) -> Items<'_> {
    let pairs = table.into_iter().flat_map(|(key, value)| {
        [
            SettingValue(Spanned::new(key.span(), DeValue::String(key.into_inner())), true),
            SettingValue(value, false),
        ]
    });
    Items(pairs.collect::<Vec<_>>().into_iter())
}

impl<'de> IntoDeserializer<'de, SettingError> for SettingValue<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// A key is always text, but may stand for a number.
macro_rules! integers {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            match self.0.get_ref().as_str().filter(|_| self.1).map(str::parse) {
                Some(Ok(number)) => visitor.visit_i64(number),
                _ => self.deserialize_any(visitor),
            }
        }
    )*};
}

impl<'de> Deserializer<'de> for SettingValue<'de> {
    type Error = SettingError;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.0.into_inner() {
            DeValue::String(text) => visitor.visit_string(text.into()),
            DeValue::Boolean(is_true) => visitor.visit_bool(is_true),
            DeValue::Integer(number) => {
                match i64::from_str_radix(number.as_str(), number.radix()) {
                    Ok(number) => visitor.visit_i64(number),
                    Err(_) => visitor.visit_u64(
                        u64::from_str_radix(number.as_str(), number.radix())
                            .map_err(SettingError::custom)?,
                    ),
                }
            }
            DeValue::Float(number) => {
                visitor.visit_f64(number.as_str().parse().map_err(SettingError::custom)?)
            }
            DeValue::Array(items) => visitor.visit_seq(Items(
                Vec::from_iter(items.into_iter().map(|item| SettingValue(item, false))).into_iter(),
            )),
            DeValue::Table(table) => visitor.visit_map(entries(table)),
            DeValue::Datetime(date) => visitor.visit_string(date.to_string()),
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value> {
        visitor.visit_newtype_struct(self)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        let span = self.0.span();
        if is_spanned(name) {
            return visitor.visit_map(SpannedDeserializer::new(self, span));
        }
        match self.0.into_inner() {
            DeValue::Table(table) => visitor.visit_map(entries(table)),
            other => Err(Error::invalid_type(Unexpected::Other(other.type_str()), &visitor)),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        _: &[&str],
        visitor: V,
    ) -> Result<V::Value> {
        match self.0.into_inner() {
            DeValue::String(name) => visitor.visit_enum(name.into_deserializer()),
            DeValue::Table(table) if table.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(table)))
            }
            _ => Err(SettingError::custom("expected a name in quotes")),
        }
    }

    integers!(deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64);
    integers!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64);
    serde::forward_to_deserialize_any! {
        bool i128 u128 f32 f64 char str string bytes byte_buf unit unit_struct seq tuple
        tuple_struct map identifier ignored_any
    }
}
