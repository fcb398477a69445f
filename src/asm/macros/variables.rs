//! SET symbols.

use std::collections::{HashMap, HashSet};

use crate::asm::error::{AsmError, Checked};
use crate::asm::options::setting;

/// The largest dimension. IBM's limit was 2,500.
pub(super) const DIMENSION_LIMIT: i32 = 1_000_000;

/// The value of a SET symbol, or of a term in conditional assembly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Datum {
    Number(i32),
    Text(String),
}

/// A SET symbol.
pub(super) struct SetSymbol {
    /// A, B or C.
    pub(super) kind: u8,
    pub(super) dimension: Option<i32>,
    /// The elements that have been set. One with no dimension has only element 0.
    elements: HashMap<i32, Datum>,
    highest: i32,
}

impl SetSymbol {
    pub(super) fn new(kind: u8, dimension: Option<i32>) -> Self {
        Self { kind, dimension, elements: HashMap::new(), highest: 0 }
    }

    fn index(&self, subscript: Option<i32>, text: &str) -> Checked<i32> {
        let message = match (self.dimension, subscript) {
            (None, None) => return Ok(0),
            (Some(most), Some(index)) if (1..=most).contains(&index) => return Ok(index),
            (Some(most), Some(index)) => {
                format!("the subscript must be 1 to {most}, but is {index}")
            }
            (Some(_), None) => format!("`{text}` has a dimension, and so needs a subscript"),
            (None, Some(_)) => format!("`{text}` has a subscript, but no dimension"),
        };
        Err(AsmError::new(message, text))
    }

    pub(super) fn get(&self, subscript: Option<i32>, text: &str) -> Checked<Datum> {
        let unset =
            || if self.kind == b'C' { Datum::Text(String::new()) } else { Datum::Number(0) };
        Ok(self.elements.get(&self.index(subscript, text)?).cloned().unwrap_or_else(unset))
    }

    pub(super) fn set(&mut self, subscript: Option<i32>, value: Datum, text: &str) -> Checked<()> {
        let index = self.index(subscript, text)?;
        self.highest = self.highest.max(index);
        self.elements.insert(index, value);
        Ok(())
    }

    /// The number attribute: the highest subscript that has been set.
    pub(super) fn highest(&self) -> i32 {
        self.highest
    }
}

/// The SET symbols of one macro call, or of open code.
#[derive(Default)]
pub(super) struct Locals {
    /// A global one maps to None.
    declared: HashMap<String, Option<SetSymbol>>,
    /// Those whose declarations a branch has passed over, to no effect.
    pub(super) skipped: HashSet<String>,
}

pub(super) type Globals = HashMap<String, SetSymbol>;

impl Locals {
    pub(super) fn find<'a>(&'a self, name: &str, globals: &'a Globals) -> Option<&'a SetSymbol> {
        self.declared.get(name)?.as_ref().or_else(|| globals.get(name))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.declared.contains_key(name)
    }

    pub(super) fn help_if_skipped(&self, name: &str) -> Option<String> {
        let advice = setting("dialect", "xf");
        self.skipped
            .contains(name)
            .then(|| format!("a branch passed its declaration; for that to count, {advice}"))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.declared.keys().map(String::as_str)
    }

    /// The SET symbol `name`. One that was never declared is local, and like `implied`.
    pub(super) fn find_or_declare<'a>(
        &'a mut self,
        name: String,
        implied: SetSymbol,
        globals: &'a mut Globals,
    ) -> &'a mut SetSymbol {
        if let Some(None) = self.declared.get(&name) {
            return globals.entry(name).or_insert(implied);
        }
        self.declared.entry(name).or_default().get_or_insert(implied)
    }

    /// Declares a SET symbol, which is global if `globals` is given.
    pub(super) fn declare(
        &mut self,
        name: String,
        variable: SetSymbol,
        globals: Option<&mut Globals>,
    ) -> Checked<()> {
        let shape = |variable: &SetSymbol| (variable.kind, variable.dimension.is_some());
        let (wanted, text) = (shape(&variable), format!("&{name}"));
        let agrees = match globals {
            Some(globals) => {
                let global =
                    globals.entry(name.clone()).or_insert(SetSymbol::new(variable.kind, None));
                if global.elements.is_empty() && global.kind == variable.kind {
                    global.dimension = global.dimension.max(variable.dimension);
                }
                shape(global) == wanted && self.declared.entry(name).or_default().is_none()
            }
            None => {
                self.declared.entry(name).or_insert(Some(variable)).as_ref().map(shape)
                    == Some(wanted)
            }
        };
        if agrees {
            return Ok(());
        }
        Err(AsmError::new(format!("`{text}` has already been declared in another way"), &text))
    }
}
