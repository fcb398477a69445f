//! The translator's use of the map of watched bytes.

use std::ops::Range;

use super::{Marks, Storage, Watch};

impl Storage {
    /// Gives every byte its marks, with none marked as code, for the translator that will know this
    /// storage by `token`.
    pub(crate) fn prepare_for_translator(&mut self, token: u64) {
        self.watch.clear(Marks::CODE);
        self.mark(0..0, Marks::CODE);
        self.watch.overwritten.clear();
        self.watch.translator = token;
    }

    /// The bytes, and their marks. Generated code stores only where the marks allow it.
    #[inline(always)]
    pub(crate) fn pointers(&mut self) -> (*mut u8, *const u8) {
        (self.bytes.as_mut_ptr(), self.watch.marks.as_ptr())
    }
}

impl Watch {
    #[inline(always)]
    pub(crate) fn has_overwritten_code(&self) -> bool {
        !self.overwritten.is_empty()
    }

    pub(crate) fn take_overwritten_code(&mut self) -> Vec<Range<usize>> {
        std::mem::take(&mut self.overwritten)
    }
}
