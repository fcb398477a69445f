//! Placing the modules of an object deck, and filling in their address constants.

use std::{collections::BTreeMap, ops::Range};

use super::{EntryPoint, EsdSymbol, ObjectModule, RldItem, SymbolKind, modules, number};
use crate::arch::Address;
use crate::results::{Diagnostic, Result};

const DOUBLEWORD: u32 = 8;

/// An object deck as it is to be in storage.
#[derive(Default)]
pub(crate) struct LoadModule {
    /// All of storage up to the program's end, of which only `filled` is the program's.
    image: Vec<u8>,
    filled: Vec<Range<usize>>,
    /// The first that an END card gives.
    pub(crate) entry: Option<Address>,
    /// The sections with their extents, and the entry points with none.
    pub(crate) names: BTreeMap<String, Range<u32>>,
    /// Where each common section is, and each external dummy section's offset.
    common: BTreeMap<String, u32>,
    dummies: BTreeMap<String, u32>,
    dummy_length: u32,
}

/// `address`, if storage can reach so far.
fn within_storage(address: u32) -> Result<u32> {
    let is_within = address <= Address::MASK + 1;
    is_within
        .then_some(address)
        .ok_or_else(|| Diagnostic::error("the program passes the limit of 16M"))
}

impl ObjectModule {
    /// The addresses for which it was assembled.
    fn extent(&self) -> Range<u32> {
        let sections = self.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Section);
        let sections = sections.map(|section| section.address..section.address + section.length);
        let text = self.text.iter().map(|(address, bytes)| *address..address + bytes.len() as u32);
        let whole = sections.chain(text).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        whole.unwrap_or_default()
    }

    fn symbol(&self, identifier: u16) -> Option<&EsdSymbol> {
        self.identifiers.get(&identifier).map(|&index| &self.symbols[index])
    }
}

impl LoadModule {
    /// Links `deck` with its first module `at` an address, or else where it was assembled. Each
    /// later module follows the one before, unless it was assembled for a higher address and there
    /// is no `at`.
    pub(crate) fn link(
        deck: &[u8],
        at: Option<Address>,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let (modules, mut program) = (modules(deck, warnings)?, Self::default());
        let (mut end, mut shifts) = (at.unwrap_or_default().get(), Vec::new());
        if !end.is_multiple_of(DOUBLEWORD) {
            return Err(Diagnostic::error("an object deck is loaded at a multiple of 8"));
        }
        for module in &modules {
            let extent = module.extent();
            let origin = extent.start - extent.start % DOUBLEWORD;
            let start = end.next_multiple_of(DOUBLEWORD).max(if at.is_none() { origin } else { 0 });
            end = within_storage(start + (extent.end - origin))?;
            shifts.push(start.wrapping_sub(origin));
            program.define(module, start.wrapping_sub(origin))?;
        }
        program.image = vec![0; end as usize];
        program.allot(&modules, end)?;
        for (module, shift) in modules.iter().zip(shifts) {
            program.load(module, shift)?;
        }
        Ok(program)
    }

    /// The bytes that the deck gives, with their addresses.
    pub(crate) fn pieces(&self) -> impl Iterator<Item = (u32, &[u8])> {
        self.filled.iter().map(|range| (range.start as u32, &self.image[range.clone()]))
    }

    fn define(&mut self, module: &ObjectModule, shift: u32) -> Result<()> {
        for EsdSymbol { name, kind, address, length } in &module.symbols {
            let start = address.wrapping_add(shift) & Address::MASK;
            let extent = match kind {
                SymbolKind::Section if !name.is_empty() => start..start + length,
                SymbolKind::Label => start..start,
                _ => continue,
            };
            if self.names.insert(name.clone(), extent).is_some_and(|old| old.start != start) {
                return Err(Diagnostic::error(format!("the object deck defines `{name}` twice")));
            }
        }
        Ok(())
    }

    /// Puts the common sections from `end` on, and gives the external dummy sections their offsets.
    /// Those of one name are one, as long as the longest.
    fn allot(&mut self, modules: &[ObjectModule], mut end: u32) -> Result<()> {
        let symbols = || modules.iter().flat_map(|module| &module.symbols);
        let mut longest = BTreeMap::<_, u32>::new();
        for symbol in symbols() {
            let length = longest.entry((&symbol.name, symbol.kind == SymbolKind::Common));
            if matches!(symbol.kind, SymbolKind::Common | SymbolKind::Dummy(_)) {
                let length = length.or_default();
                *length = symbol.length.max(*length);
            }
        }
        for EsdSymbol { name, kind, .. } in symbols() {
            let (places, next, boundary) = match kind {
                // A section of the same name, as FORTRAN's BLOCK DATA makes, is the common section.
                SymbolKind::Common if !self.names.contains_key(name) => {
                    (&mut self.common, &mut end, DOUBLEWORD)
                }
                SymbolKind::Dummy(boundary) => {
                    (&mut self.dummies, &mut self.dummy_length, *boundary)
                }
                _ => continue,
            };
            if let Some(length) = longest.remove(&(name, *kind == SymbolKind::Common)) {
                let start = next.next_multiple_of(boundary);
                places.insert(name.clone(), start);
                *next = within_storage(start + length)?;
            }
        }
        Ok(())
    }

    fn load(&mut self, module: &ObjectModule, shift: u32) -> Result<()> {
        for (address, bytes) in &module.text {
            self.field(address.wrapping_add(shift), bytes.len())?.copy_from_slice(bytes);
        }
        for relocation in &module.relocations {
            self.relocate(module, relocation, shift)?;
        }
        let entry = match &module.entry {
            Some(EntryPoint::Address(identifier, address)) => {
                let symbol = module.symbol(*identifier);
                address.wrapping_add(symbol.map_or(Ok(shift), |symbol| self.amount(symbol, shift))?)
            }
            Some(EntryPoint::Name(name)) => self.address_of(name)?,
            None => return Ok(()),
        };
        self.entry.get_or_insert(Address::new(entry));
        Ok(())
    }

    fn relocate(&mut self, module: &ObjectModule, item: &RldItem, shift: u32) -> Result<()> {
        const TOTAL_DUMMY_LENGTH: u8 = 0x30;
        const NEGATIVE: u8 = 0x02;
        let RldItem { target, flags, address } = *item;
        let amount = match module.symbol(target) {
            _ if flags & 0xF0 == TOTAL_DUMMY_LENGTH => self.dummy_length,
            Some(symbol) => self.amount(symbol, shift)?,
            None => {
                let cause = format!(
                    "the constant at {address:06X} refers to symbol {target}, which no ESD card has"
                );
                return Err(Diagnostic::error(cause));
            }
        };
        let amount = if flags & NEGATIVE == 0 { amount } else { amount.wrapping_neg() };
        let field = self.field(address.wrapping_add(shift), usize::from(flags >> 2 & 3) + 1)?;
        let value = number(field).wrapping_add(amount).to_be_bytes();
        field.copy_from_slice(&value[value.len() - field.len()..]);
        Ok(())
    }

    /// What is added to a reference to `symbol`, in a module that has moved by `shift`.
    fn amount(&self, symbol: &EsdSymbol, shift: u32) -> Result<u32> {
        Ok(match symbol.kind {
            SymbolKind::Section | SymbolKind::Label => shift,
            SymbolKind::External => self.address_of(&symbol.name)?,
            SymbolKind::Weak => self.address_of(&symbol.name).unwrap_or(0),
            SymbolKind::Common => self.address_of(&symbol.name)?.wrapping_sub(symbol.address),
            SymbolKind::Dummy(_) => self.dummies[&symbol.name],
        })
    }

    fn address_of(&self, name: &str) -> Result<u32> {
        let address = self.names.get(name).map(|extent| extent.start);
        address.or_else(|| self.common.get(name).copied()).ok_or_else(|| {
            Diagnostic::error(format!("the external symbol `{name}` is not in this object deck"))
                .help("join the modules into one deck: `vigil360 media create all.obj a.obj b.obj`")
        })
    }

    fn field(&mut self, address: u32, length: usize) -> Result<&mut [u8]> {
        let range = address as usize..(address as usize).saturating_add(length);
        let outside =
            || Diagnostic::error(format!("a constant at {address:06X} is outside the program"));
        let field = self.image.get_mut(range.clone()).ok_or_else(outside)?;
        self.filled.push(range);
        Ok(field)
    }
}
