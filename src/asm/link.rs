//! Makes a module into the contents of storage, as a linkage editor would with that module alone.

use std::{collections::BTreeSet, ops::Range};

use super::generate::{Module, RelocationKind};
use super::program::{SectionKind, SourceModule};
use super::{error::AsmError, expression::SectionId};
use crate::arch::Address;

/// Bytes that are loaded side by side.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct LoadSegment {
    pub(crate) address: Address,
    pub(crate) bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Linked {
    /// The common sections, which follow the control sections.
    pub(super) common: Vec<Range<u32>>,
    /// In order of address, with a gap between each and the next.
    pub(super) segments: Vec<LoadSegment>,
    pub(super) entry: Option<Address>,
    /// The external symbols that the module uses and does not define, each with its line.
    pub(super) unresolved: Vec<(usize, AsmError)>,
}

pub(super) fn link(program: &SourceModule, module: &Module) -> Linked {
    let (shifts, dummy_length) = shifts(program, module);
    let mut missing = BTreeSet::new();
    let mut shift = |section: SectionId| {
        shifts[section].unwrap_or_else(|| {
            missing.insert(section);
            0
        })
    };
    let mut text = module.text.clone();
    for relocation in &module.relocations {
        let amount = relocation.target.map_or(dummy_length, &mut shift);
        let amount = if relocation.is_negative { amount.wrapping_neg() } else { amount };
        let field = &mut text[relocation.text..][..relocation.length as usize];
        let old = field.iter().fold(0u32, |word, &byte| word << 8 | u32::from(byte));
        field.copy_from_slice(&old.wrapping_add(amount).to_be_bytes()[4 - field.len()..]);
    }
    let entry = module.entry.as_ref().map(|value| {
        Address::new((value.number as u32).wrapping_add(value.section().map_or(0, &mut shift)))
    });
    let unresolved = missing.into_iter().map(|section| {
        let (name, line) = (&program.sections[section].name, program.sections[section].line);
        let fault =
            AsmError::new(format!("the external symbol `{name}` is not in this source"), name);
        (line, fault.help("only an object deck (.obj) can leave a symbol to a linkage editor"))
    });
    let common =
        program.sections.iter().zip(&shifts).filter(|placed| placed.0.kind == SectionKind::Common);
    let common =
        common.filter_map(|(section, start)| start.map(|start| start..start + section.length));
    let segments = segments(program, module, &text);
    Linked { common: common.collect(), segments, entry, unresolved: unresolved.collect() }
}

/// What is added to references to each section, and the total length of external dummy sections.
fn shifts(program: &SourceModule, module: &Module) -> (Vec<Option<u32>>, u32) {
    let loaded = program.sections.iter().filter(|section| section.is_loaded());
    let mut end = loaded.map(|section| section.origin + section.length).max().unwrap_or(0);
    let (dummies, mut dummy_length) = (external_dummies(program, module), 0);
    let shifts = program.sections.iter().enumerate().map(|(id, section)| {
        let allot = |next: &mut u32| {
            let start = next.next_multiple_of(section.boundary);
            *next = start.wrapping_add(section.length) & Address::MASK;
            Some(start)
        };
        let inside = || {
            let value = &program.symbols.get(&section.name)?.value;
            program.sections[value.section()?].is_loaded().then_some(value.number as u32)
        };
        match section.kind {
            SectionKind::Common => allot(&mut end),
            SectionKind::External => inside(),
            _ if dummies.contains(&id) => allot(&mut dummy_length),
            _ => Some(0),
        }
    });
    (shifts.collect(), dummy_length)
}

/// The sections of DXD, and those of DSECT that a Q-type constant names.
pub(super) fn external_dummies(program: &SourceModule, module: &Module) -> BTreeSet<SectionId> {
    let named = module
        .relocations
        .iter()
        .filter(|relocation| relocation.kind == RelocationKind::DummyOffset);
    let defined = (0..program.sections.len())
        .filter(|&section| program.sections[section].kind == SectionKind::ExternalDummy);
    defined.chain(named.filter_map(|relocation| relocation.target)).collect()
}

fn segments(program: &SourceModule, module: &Module, text: &[u8]) -> Vec<LoadSegment> {
    let pieces: Vec<_> = module
        .loaded_pieces(program)
        .map(|piece| ((piece.address - piece.padding) as usize, &text[piece.text.clone()]))
        .collect();
    let mut spans: Vec<_> = pieces.iter().map(|(at, bytes)| *at..at + bytes.len()).collect();
    spans.sort_by_key(|span| span.start);
    spans.dedup_by(|next, span| {
        let touches = next.start <= span.end;
        if touches {
            span.end = span.end.max(next.end);
        }
        touches
    });
    let mut segments: Vec<_> = spans
        .iter()
        .map(|span| LoadSegment {
            address: Address::new(span.start as u32),
            bytes: vec![0; span.len()],
        })
        .collect();
    // In the order of the source, so that what follows an ORG replaces what was there.
    for (at, bytes) in pieces {
        let index = spans.partition_point(|span| span.end <= at);
        segments[index].bytes[at - spans[index].start..][..bytes.len()].copy_from_slice(bytes);
    }
    segments
}
