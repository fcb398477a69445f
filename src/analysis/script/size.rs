//! The size of a script's value, by Rhai's count and with the parts that Rhai leaves out.

use rhai::{Dynamic, Engine, EvalAltResult, FnPtr, Position};

use super::value::{self, DEEPEST, ScriptResult};

/// The bytes of a map's key that are not counted as text. The limit on items bounds them.
const FREE_KEY_BYTES: usize = 64;

/// Rhai's iterator over a string holds a copy of it, whose length it does not show. So many of them
/// count as the whole limit on text.
const ITERATOR_LIMIT: usize = 16;

#[derive(Clone, Copy, Default)]
pub(super) struct Size {
    /// The items of arrays, and the bytes of blobs.
    items: usize,
    entries: usize,
    text: usize,
    iterators: usize,
}

impl Size {
    pub(super) fn of_text(text: usize) -> Self {
        Self { text, ..Self::default() }
    }

    /// Fails for a value that is nested too deeply.
    pub(super) fn of(value: &Dynamic) -> ScriptResult<Self> {
        let mut size = Self::default();
        size.add_value(value, DEEPEST)?;
        Ok(size)
    }

    /// With `copies` more items of an array, each like `item`.
    pub(super) fn with_items(self, item: &Dynamic, copies: usize) -> ScriptResult<Self> {
        let each = Self::of(item)?;
        Ok(self.plus(Self { items: each.items + 1, ..each }, copies))
    }

    pub(super) fn plus(self, other: Self, copies: usize) -> Self {
        let sum = |own: usize, each: usize| own.saturating_add(each.saturating_mul(copies));
        Self {
            items: sum(self.items, other.items),
            entries: sum(self.entries, other.entries),
            text: sum(self.text, other.text),
            iterators: sum(self.iterators, other.iterators),
        }
    }

    /// Gives Rhai's own error, which a script cannot catch, if a limit of `engine` is passed.
    pub(super) fn check(self, engine: &Engine) -> ScriptResult<()> {
        let fits = self.items <= engine.max_array_size()
            && self.entries <= engine.max_map_size()
            && self.text <= engine.max_string_size()
            && self.iterators <= ITERATOR_LIMIT;
        let error = || EvalAltResult::ErrorDataTooLarge("A value".into(), Position::NONE).into();
        fits.then_some(()).ok_or_else(error)
    }

    fn add_value(&mut self, value: &Dynamic, room: usize) -> ScriptResult<()> {
        let deeper = || room.checked_sub(1).ok_or_else(value::too_deep);
        if value.is_int() {
            // The commonest, and of no size.
        } else if let Ok(text) = value.as_immutable_string_ref() {
            self.text += text.len();
        } else if let Ok(items) = value.as_array_ref() {
            self.items += items.len();
            items.iter().try_for_each(|item| self.add_value(item, deeper()?))?;
        } else if let Ok(map) = value.as_map_ref() {
            self.entries += map.len();
            self.text +=
                map.keys().map(|key| key.len().saturating_sub(FREE_KEY_BYTES)).sum::<usize>();
            map.values().try_for_each(|item| self.add_value(item, deeper()?))?;
        } else if let Ok(bytes) = value.as_blob_ref() {
            self.items += bytes.len();
        } else if let Some(function) = value.read_lock::<FnPtr>() {
            self.items += function.curry().len();
            self.text += function.fn_name().len().saturating_sub(FREE_KEY_BYTES);
            function.iter_curry().try_for_each(|item| self.add_value(item, deeper()?))?;
        } else if value.type_name().ends_with("CharsStream") {
            self.iterators += 1;
        }
        Ok(())
    }
}
