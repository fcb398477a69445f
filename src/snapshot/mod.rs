//! The means of writing the snapshot schema.
//!
//! Each folder gives the layout of its state with [`record!`] and [`choice!`], in a `stored.rs` or,
//! for a device, in its own file. Those alone decide the bytes of a snapshot: a struct's fields may be put in
//! any order, and an enum's variants too. A field or variant that is added, or whose type changes,
//! does not compile until it has its place there. `docs/running/snapshots.md` says how to give it one.

mod plain;

use bytes::{Buf, Bytes};
use serde::de::DeserializeOwned;

pub(crate) use self::plain::save_option;

/// The most memory that the items of a snapshot's lists may take, beside its text and bytes.
const MOST_MEMORY: usize = 1 << 30;

/// What is wrong with a snapshot: the part that no run could have left as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Corruption(pub(crate) &'static str);

/// A part of a run's state.
pub(crate) trait Stored: Sized {
    fn save(&self, out: &mut Vec<u8>);

    /// Gives only values that the rest of the crate can work with.
    fn restore(input: &mut Input) -> Result<Self, Corruption>;

    /// Saves the items of a list. Bytes do it at one go.
    fn save_all(items: &[Self], out: &mut Vec<u8>) {
        items.iter().for_each(|item| item.save(out));
    }

    fn restore_all(count: usize, input: &mut Input) -> Result<Vec<Self>, Corruption> {
        input.allow::<Self>(count)?;
        (0..count).map(|_| Self::restore(input)).collect()
    }
}

/// What remains to be read of a snapshot.
pub(crate) struct Input {
    rest: Bytes,
    format: u32,
    /// How much more memory its lists may take. A short file may not take much.
    allowance: usize,
}

impl Input {
    pub(crate) fn new(body: Bytes, format: u32) -> Self {
        let allowance = MOST_MEMORY.min(body.len().saturating_add(1 << 20).saturating_mul(64));
        Self { rest: body, format, allowance }
    }

    pub(crate) fn format(&self) -> u32 {
        self.format
    }

    pub(crate) fn is_used_up(&self) -> bool {
        self.rest.is_empty()
    }

    pub(crate) fn take<T: Stored>(&mut self) -> Result<T, Corruption> {
        T::restore(self)
    }

    /// A field of a record. One that a later format added has a value to stand in for it.
    pub(crate) fn field<T: Stored>(&mut self, added: Option<(u32, T)>) -> Result<T, Corruption> {
        match added {
            Some((format, stand_in)) if self.format < format => Ok(stand_in),
            _ => self.take(),
        }
    }

    /// Passes over the next byte if it is `byte`, and says whether it was.
    pub(crate) fn skip(&mut self, byte: u8) -> bool {
        self.rest.first() == Some(&byte) && self.bytes(1).is_ok()
    }

    /// A part that the frozen `reader` of an older format gives. It is saved and read again in
    /// today's format, so that today's checks apply to it.
    pub(crate) fn migrate<T: Stored>(
        &mut self,
        reader: fn(&mut Self) -> Result<T, Corruption>,
    ) -> Result<T, Corruption> {
        let mut bytes = Vec::new();
        reader(self)?.save(&mut bytes);
        Self::new(bytes.into(), u32::MAX).take()
    }

    fn number<T: DeserializeOwned>(&mut self) -> Result<T, Corruption> {
        let (number, rest) =
            postcard::take_from_bytes(&self.rest).map_err(|_| Corruption("number"))?;
        self.rest.advance(self.rest.len() - rest.len());
        Ok(number)
    }

    /// The next `count` bytes, which share the file's memory.
    fn bytes(&mut self, count: usize) -> Result<Bytes, Corruption> {
        (count <= self.rest.len()).then(|| self.rest.split_to(count)).ok_or(Corruption("length"))
    }

    /// Accounts for `count` items before room is made for them.
    fn allow<T>(&mut self, count: usize) -> Result<(), Corruption> {
        let left = self.allowance.checked_sub(count.saturating_mul(size_of::<T>().max(1)));
        self.allowance = left.ok_or(Corruption("length"))?;
        Ok(())
    }
}

/// More than any run counts, and far enough from the top that counting on cannot overflow.
pub(crate) fn is_count(count: &u64) -> bool {
    *count < 1 << 62
}

/// A place in a medium or a list that could fit in a snapshot.
pub(crate) fn is_place(place: &usize) -> bool {
    *place <= i32::MAX as usize
}

/// A struct's layout: its fields, in this order.
///
/// - `field: Type where test` refuses a value that fails the test.
/// - `field: Type [since 2 else value]` is a field that format 2 added.
/// - `unsaved { field: value }` names the fields that are no part of the state.
/// - `before 2 reader;` names the frozen reader of a part that changed its shape in format 2.
/// - `check` tests the whole, and `then` works out the unsaved fields that follow from the others.
macro_rules! record {
    (
        $name:ident {
            $($field:tt: $type:ty $(where $test:path)? $([since $format:literal else $old:expr])?),*
            $(,)?
        }
        $(unsaved { $($unsaved:ident: $value:expr),* })?
        $(before $reshaped:literal $reader:expr;)?
        $(check $check:expr;)?
        $(then $then:expr;)?
    ) => {
        impl $crate::snapshot::Stored for $name {
            fn save(&self, _out: &mut Vec<u8>) {
                $(<$type as $crate::snapshot::Stored>::save(&self.$field, _out);)*
            }

            #[allow(clippy::init_numbered_fields)]
            fn restore(_input: &mut $crate::snapshot::Input) -> Result<Self, $crate::snapshot::Corruption> {
                $(if _input.format() < $reshaped {
                    return _input.migrate($reader);
                })?
                let record = Self {
                    $($field: _input.field::<$type>(None $(.or(Some(($format, $old))))?)?,)*
                    $($($unsaved: $value,)*)?
                };
                $($(if !$test(&record.$field) {
                    let part = concat!(stringify!($name), ".", stringify!($field));
                    return Err($crate::snapshot::Corruption(part));
                })?)*
                $(if !Some(&record).is_some_and($check) {
                    return Err($crate::snapshot::Corruption(stringify!($name)));
                })?
                Ok(record)$(.map($then))?
            }
        }
    };
}

/// An enum's layout: the variant's number in a byte, then its fields.
macro_rules! choice {
    ($name:ident {
        $($number:literal => $variant:ident
            $(($($item:ident: $item_type:ty),*))? $({ $($field:ident: $field_type:ty),* })?
        ),* $(,)?
    }) => {
        impl $crate::snapshot::Stored for $name {
            fn save(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$variant $(($($item),*))? $({ $($field),* })? => {
                        out.push($number);
                        $($(<$item_type as $crate::snapshot::Stored>::save($item, out);)*)?
                        $($(<$field_type as $crate::snapshot::Stored>::save($field, out);)*)?
                    })*
                }
            }

            fn restore(input: &mut $crate::snapshot::Input) -> Result<Self, $crate::snapshot::Corruption> {
                match input.take::<u8>()? {
                    $($number => Ok(Self::$variant
                        $(($(input.take::<$item_type>()?),*))?
                        $({ $($field: input.take::<$field_type>()?),* })?
                    ),)*
                    _ => Err($crate::snapshot::Corruption(stringify!($name))),
                }
            }
        }
    };
}

/// A type that is stored as another: how to make that, and how to get back if the value is valid.
macro_rules! stored_as {
    ($name:ident as $form:ty, $to:expr, $from:expr) => {
        impl $crate::snapshot::Stored for $name {
            fn save(&self, out: &mut Vec<u8>) {
                let to: fn(&Self) -> $form = $to;
                $crate::snapshot::Stored::save(&to(self), out);
            }

            fn restore(
                input: &mut $crate::snapshot::Input,
            ) -> Result<Self, $crate::snapshot::Corruption> {
                let from: fn($form) -> Option<Self> = $from;
                from(input.take()?).ok_or($crate::snapshot::Corruption(stringify!($name)))
            }
        }
    };
}

pub(crate) use choice;
pub(crate) use record;
pub(crate) use stored_as;

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Debug, PartialEq)]
    struct Reel {
        density: u16,
        name: String,
        blocks: u64,
    }

    record! { Reel { blocks: u64 where is_count, density: u16 [since 2 else 800], name: String } }

    fn read<T: Stored>(bytes: &'static [u8], format: u32) -> Result<T, Corruption> {
        Input::new(bytes.into(), format).take()
    }

    #[test]
    fn a_field_that_a_later_format_added_has_its_stand_in_for_an_older_file() {
        let reel = |density| Ok(Reel { density, name: "A".into(), blocks: 7 });
        assert_eq!(read(b"\x07\x01A", 1), reel(800));
        assert_eq!(read(b"\x07\xC0\x0C\x01A", 2), reel(1600));
    }

    #[test]
    fn a_value_that_fails_its_test_is_refused_by_name() {
        let bytes = b"\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F\x01A";
        assert_eq!(read::<Reel>(bytes, 1), Err(Corruption("Reel.blocks")));
    }

    #[test]
    fn a_length_that_the_file_cannot_hold_is_refused_before_room_is_made() {
        let billions = b"\xFF\xFF\xFF\xFF\x0F";
        assert_eq!(read::<Vec<Reel>>(billions, 1), Err(Corruption("length")));
        assert_eq!(read::<String>(billions, 1), Err(Corruption("length")));
    }
}
