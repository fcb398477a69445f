//! Numbers, text and collections, as postcard's wire format has them.

use std::collections::{BTreeMap, VecDeque};
use std::{ops::RangeInclusive, sync::Arc};

use bytes::Bytes;
use imbl::Vector;

use super::{Corruption, Input, Stored};

/// A tree takes its memory a node at a time, and a node has room for at most this many items.
const NODE_ITEMS: usize = 64;

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Stored for $type {
            fn save(&self, out: &mut Vec<u8>) {
                postcard::to_io(self, out).expect("a number can be written to memory");
            }

            fn restore(input: &mut Input) -> Result<Self, Corruption> {
                input.number()
            }
        }
    )*};
}

numbers!(bool, u16, u32, u64, usize, i64);

macro_rules! tuples {
    ($(($($type:ident $index:tt),*)),*) => {$(
        impl<$($type: Stored),*> Stored for ($($type,)*) {
            fn save(&self, out: &mut Vec<u8>) {
                $(self.$index.save(out);)*
            }

            fn restore(input: &mut Input) -> Result<Self, Corruption> {
                Ok(($(input.take::<$type>()?,)*))
            }
        }
    )*};
}

tuples!((A 0, B 1), (A 0, B 1, C 2));

macro_rules! pointers {
    ($($pointer:ident),*) => {$(
        impl<T: Stored> Stored for $pointer<T> {
            fn save(&self, out: &mut Vec<u8>) {
                T::save(self, out);
            }

            fn restore(input: &mut Input) -> Result<Self, Corruption> {
                input.allow::<T>(1)?;
                input.take().map(Self::new)
            }
        }
    )*};
}

pointers!(Arc, Box);

impl Stored for u8 {
    fn save(&self, out: &mut Vec<u8>) {
        out.push(*self);
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        input.number()
    }

    fn save_all(bytes: &[u8], out: &mut Vec<u8>) {
        out.extend_from_slice(bytes);
    }

    fn restore_all(count: usize, input: &mut Input) -> Result<Vec<u8>, Corruption> {
        input.bytes(count).map(|bytes| bytes.to_vec())
    }
}

/// Saves what is restored as an `Option<T>`.
pub(crate) fn save_option<T: Stored>(value: Option<&T>, out: &mut Vec<u8>) {
    value.is_some().save(out);
    if let Some(value) = value {
        value.save(out);
    }
}

impl<T: Stored> Stored for Option<T> {
    fn save(&self, out: &mut Vec<u8>) {
        save_option(self.as_ref(), out);
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        input.take::<bool>()?.then(|| input.take()).transpose()
    }
}

impl<T: Stored, const N: usize> Stored for [T; N] {
    fn save(&self, out: &mut Vec<u8>) {
        T::save_all(self, out);
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        T::restore_all(N, input)?.try_into().map_err(|_| Corruption("length"))
    }
}

impl<T: Stored> Stored for RangeInclusive<T> {
    fn save(&self, out: &mut Vec<u8>) {
        self.start().save(out);
        self.end().save(out);
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        Ok(input.take()?..=input.take()?)
    }
}

fn save_list<T: Stored>(items: &[T], out: &mut Vec<u8>) {
    items.len().save(out);
    T::save_all(items, out);
}

impl<T: Stored> Stored for Vec<T> {
    fn save(&self, out: &mut Vec<u8>) {
        save_list(self, out);
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        T::restore_all(input.take()?, input)
    }
}

impl<T: Stored> Stored for Arc<[T]> {
    fn save(&self, out: &mut Vec<u8>) {
        save_list(self, out);
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        input.take::<Vec<T>>().map(Self::from)
    }
}

impl Stored for Bytes {
    fn save(&self, out: &mut Vec<u8>) {
        save_list(self, out);
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        let count = input.take()?;
        input.bytes(count)
    }
}

impl Stored for String {
    fn save(&self, out: &mut Vec<u8>) {
        save_list(self.as_bytes(), out);
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        Self::from_utf8(input.take()?).map_err(|_| Corruption("text"))
    }
}

impl<T: Stored> Stored for VecDeque<T> {
    fn save(&self, out: &mut Vec<u8>) {
        self.len().save(out);
        self.iter().for_each(|item| item.save(out));
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        input.take::<Vec<T>>().map(Self::from)
    }
}

fn restore_tree<T: Stored, Tree: FromIterator<T>>(input: &mut Input) -> Result<Tree, Corruption> {
    let items: Vec<T> = input.take()?;
    input.allow::<T>(items.len().next_multiple_of(NODE_ITEMS))?;
    Ok(items.into_iter().collect())
}

impl<T: Stored + Clone> Stored for Vector<T> {
    fn save(&self, out: &mut Vec<u8>) {
        self.len().save(out);
        self.iter().for_each(|item| item.save(out));
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        restore_tree::<T, _>(input)
    }
}

impl<K: Stored + Ord, V: Stored> Stored for BTreeMap<K, V> {
    fn save(&self, out: &mut Vec<u8>) {
        self.len().save(out);
        for (key, value) in self {
            key.save(out);
            value.save(out);
        }
    }

    fn restore(input: &mut Input) -> Result<Self, Corruption> {
        restore_tree::<(K, V), _>(input)
    }
}
