//! The map of watched bytes, and the log of stores that hit them.

use std::ops::Range;

use bitflags::bitflags;

use super::{Sight, Writer};
use crate::arch::Address;

bitflags! {
    /// Why a byte is watched.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub(crate) struct Marks: u8 {
        /// A program wants to hear of every store here.
        const STORE = 1;
        /// A program wants control before the instruction here.
        const ADDRESS = 1 << 1;
        /// The translator has taken this byte to be constant.
        const CODE = 1 << 2;
        /// A debugger wants to see every store here.
        const SIGHT = 1 << 3;
    }
}

impl Marks {
    /// The marks of a byte that cannot be stored into without more ado.
    pub(crate) const AGAINST_STORES: Self = Self::STORE.union(Self::CODE).union(Self::SIGHT);
}

/// Part of the host side: a clone of storage starts with none, and its monitor marks it afresh.
#[derive(Debug, Default)]
pub(crate) struct Watch {
    /// A byte of [`Marks`] for each byte of storage, or nothing while no byte has any. For the
    /// translator, the high four bits hold the byte's key.
    pub(super) marks: Vec<u8>,
    /// Every mark that some byte has.
    in_use: u8,
    /// Stores into [`Marks::STORE`] bytes that nobody has been told of, oldest first.
    pub(super) stores: Vec<(Address, usize)>,
    /// The monitor has marked its programs' linkages.
    pub(crate) is_armed: bool,
    /// What a translator knows this storage by, or 0 if none has seen its present linkages.
    pub(crate) translator: u64,
    /// Code that has changed, and has lost its marks, since the translator last looked.
    pub(super) overwritten: Vec<Range<usize>>,
    /// What a debugger has yet to be shown, if one is looking.
    pub(crate) sights: Option<Vec<Sight>>,
    /// Its breakpoints, each with whether the address is marked for it alone.
    pub(crate) breakpoints: Vec<(Address, bool)>,
}

impl Clone for Watch {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Watch {
    pub(super) fn mark(&mut self, size: usize, span: Range<usize>, marks: Marks) {
        if self.marks.is_empty() {
            self.marks = vec![0; size];
        }
        self.in_use |= marks.bits();
        if marks.contains(Marks::ADDRESS) {
            self.translator = 0;
        }
        for byte in &mut self.marks[span.start.min(size)..span.end.min(size)] {
            *byte |= marks.bits();
        }
    }

    /// Takes `marks` off every byte.
    pub(crate) fn clear(&mut self, marks: Marks) {
        if self.uses(marks) {
            self.in_use &= !marks.bits();
            self.marks.iter_mut().for_each(|byte| *byte &= !marks.bits());
        }
    }

    #[inline]
    pub(crate) fn uses(&self, marks: Marks) -> bool {
        self.in_use & marks.bits() != 0
    }

    #[inline]
    pub(crate) fn is_marked(&self, address: Address, marks: Marks) -> bool {
        self.marks.get(address.index()).is_some_and(|byte| byte & marks.bits() != 0)
    }

    /// Copies a block's key to its bytes, if a translator has marked them.
    pub(super) fn set_key(&mut self, block: Range<usize>, key: u8) {
        if self.translator != 0 {
            self.marks[block].iter_mut().for_each(|byte| *byte = *byte & 0x0F | key & 0xF0);
        }
    }

    /// Whether any byte of `span` has one of `marks`.
    #[inline(always)]
    pub(super) fn has(&self, span: Range<usize>, marks: Marks) -> bool {
        self.marks
            .get(span)
            .is_some_and(|bytes| bytes.iter().fold(0, |all, byte| all | byte) & marks.bits() != 0)
    }

    /// Whether a store into `span` has to be logged.
    #[inline(always)]
    pub(super) fn covers(&self, span: Range<usize>) -> bool {
        self.has(span, Marks::AGAINST_STORES)
    }

    /// Logs a store of `new` over `old`. One that leaves code as it was does not count against it.
    #[cold]
    pub(super) fn log(&mut self, writer: Writer, address: Address, old: &[u8], new: &[u8]) {
        self.note_store(writer, address, old, new);
        self.note_overwritten_code(address.index(), old, new);
        if self.has(address.index()..address.index() + new.len(), Marks::STORE) {
            self.log_for_programs(address, new);
        }
    }

    /// Takes the mark of code off the bytes from `start` on in which `new` differs from `old`.
    pub(super) fn note_overwritten_code(&mut self, start: usize, old: &[u8], new: &[u8]) {
        for (byte, _) in (start..).zip(old.iter().zip(new)).filter(|(_, (old, new))| old != new) {
            if self.marks[byte] & Marks::CODE.bits() != 0 {
                self.marks[byte] &= !Marks::CODE.bits();
                match self.overwritten.last_mut() {
                    Some(last) if last.end == byte => last.end += 1,
                    _ => self.overwritten.push(byte..byte + 1),
                }
            }
        }
    }

    /// A field stored piece by piece is logged as one store.
    fn log_for_programs(&mut self, address: Address, new: &[u8]) {
        match self.stores.last_mut() {
            Some((start, length)) if start.plus(*length) == address => *length += new.len(),
            Some((start, length)) if address.plus(new.len()) == *start => {
                (*start, *length) = (address, *length + new.len())
            }
            _ => self.stores.push((address, new.len())),
        }
    }

    #[inline]
    pub(crate) fn has_stores(&self) -> bool {
        !self.stores.is_empty()
    }

    /// The address and length of each logged store.
    pub(crate) fn take_stores(&mut self) -> Vec<(Address, usize)> {
        std::mem::take(&mut self.stores)
    }
}
