//! IBM's object decks, read and linked as a relocating loader does it.

mod link;

use std::collections::BTreeMap;

pub(crate) use self::link::LoadModule;
use super::deck::COLUMNS;
use crate::arch::ebcdic::{BLANK, CodePage};
use crate::arch::parse_hex;
use crate::results::{Diagnostic, Result};

/// In column 1 of every card of an object module.
const OBJECT_CARD: u8 = 0x02;
/// A card's data begins in column 17, and has at most 56 bytes.
const DATA: usize = 16;
const DATA_BYTES: usize = 56;
const ESD_ITEM: usize = 16;

/// What an item of the external symbol dictionary names.
#[derive(Clone, Copy, PartialEq, Eq)]
enum SymbolKind {
    /// SD or PC.
    Section,
    /// LD.
    Label,
    /// ER.
    External,
    /// WX.
    Weak,
    /// CM.
    Common,
    /// XD, with the boundary that it needs.
    Dummy(u32),
}

struct EsdSymbol {
    name: String,
    kind: SymbolKind,
    address: u32,
    length: u32,
}

/// An address constant: an item of an RLD card.
struct RldItem {
    /// The identifier of the symbol whose address it holds.
    target: u16,
    flags: u8,
    address: u32,
}

enum EntryPoint {
    /// An address in the symbol that has this identifier.
    Address(u16, u32),
    Name(String),
}

/// The cards up to an END card.
#[derive(Default)]
struct ObjectModule {
    symbols: Vec<EsdSymbol>,
    /// The place in `symbols` of each identifier.
    identifiers: BTreeMap<u16, usize>,
    /// Assembled addresses, each with its bytes.
    text: Vec<(u32, Vec<u8>)>,
    relocations: Vec<RldItem>,
    entry: Option<EntryPoint>,
}

fn number(bytes: &[u8]) -> u32 {
    bytes.iter().fold(0, |number, &byte| number << 8 | u32::from(byte))
}

fn characters(bytes: &[u8]) -> String {
    CodePage::Ibm037.graphics(bytes).trim().to_owned()
}

pub(crate) fn is_object_card(card: &[u8]) -> bool {
    let kinds = ["ESD", "TXT", "RLD", "SYM", "REP", "XFR", "END"];
    matches!(card, [OBJECT_CARD, rest @ ..] if rest.get(..3).is_some_and(|kind| kinds.contains(&&*characters(kind))))
}

/// Job control, or a statement for a linkage editor.
fn is_text_card(card: &[u8]) -> bool {
    !card.iter().any(|&code| CodePage::Ibm037.decode(code).is_control())
}

/// Whether `bytes` begin with a card of an object module, or with text cards and then one.
pub(crate) fn is_object_deck(bytes: &[u8]) -> bool {
    bytes.chunks(COLUMNS).find(|card| !is_text_card(card)).is_some_and(is_object_card)
}

/// The modules of a deck. What the user should know goes to `warnings`.
fn modules(deck: &[u8], warnings: &mut Vec<Diagnostic>) -> Result<Vec<ObjectModule>> {
    let (mut modules, mut open, mut statement) = (Vec::new(), None, None);
    for (number, card) in (1..).zip(deck.chunks(COLUMNS)) {
        let refuse = |cause| Diagnostic::error(format!("card {number} of the object deck {cause}"));
        if card.len() < COLUMNS {
            return Err(refuse(format!("has only {} of its 80 bytes", card.len())));
        }
        if is_text_card(card) {
            let text = characters(card);
            let is_idle = text.is_empty() || text.starts_with(['/', '*']);
            statement = statement.or((!is_idle).then_some((number, text)));
        } else if open.get_or_insert_with(ObjectModule::default).take(card).map_err(refuse)? {
            modules.extend(open.take());
        }
    }
    if open.is_some() || modules.is_empty() {
        return Err(Diagnostic::error("the object deck ends without an END card"));
    }
    warnings.extend(statement.map(|(number, text): (usize, String)| {
        Diagnostic::warning(format!(
            "statements for a linkage editor are passed over; the first is card {number}, `{text}`"
        ))
    }));
    Ok(modules)
}

impl ObjectModule {
    /// Takes a card, and says whether it was the module's last.
    fn take(&mut self, card: &[u8]) -> Result<bool, String> {
        let (address, count) = (number(&card[5..8]), number(&card[10..12]) as usize);
        let identifier = number(&card[14..16]) as u16;
        let data = || {
            let data = card[DATA..DATA + DATA_BYTES].get(..count);
            data.ok_or_else(|| format!("counts {count} bytes, and has room for {DATA_BYTES}"))
        };
        let kind = characters(&card[1..4]);
        match &*kind {
            _ if card[0] != OBJECT_CARD => {
                return Err("is neither text nor part of a module".into());
            }
            // The count may leave out the unused end of the last item.
            "ESD" => {
                let items = card[DATA..].chunks(ESD_ITEM).take(data()?.len().div_ceil(ESD_ITEM));
                self.take_symbols(items, identifier)?;
            }
            "TXT" => self.text.push((address, data()?.to_vec())),
            "RLD" => self.take_relocations(data()?).ok_or("ends inside an RLD item")?,
            "REP" => {
                self.text.push(replacement(card).ok_or("is a REP card that is not in hexadecimal")?)
            }
            "SYM" => {}
            "END" => self.take_end(card, identifier, address),
            _ => return Err(format!("is of the kind `{kind}`, which is not loaded")),
        }
        Ok(kind == "END")
    }

    fn take_symbols<'a>(
        &mut self,
        items: impl Iterator<Item = &'a [u8]>,
        mut identifier: u16,
    ) -> Result<(), String> {
        for item in items {
            let kind = match item[8] {
                0x00 | 0x04 => SymbolKind::Section,
                0x01 => SymbolKind::Label,
                0x02 => SymbolKind::External,
                0x05 => SymbolKind::Common,
                0x06 => SymbolKind::Dummy(u32::from(item[12] & 7) + 1),
                0x0A => SymbolKind::Weak,
                other => return Err(format!("has a symbol of the unknown type {other:02X}")),
            };
            if kind != SymbolKind::Label {
                self.identifiers.insert(identifier, self.symbols.len());
                identifier = identifier.wrapping_add(1);
            }
            let (name, address) = (characters(&item[..8]), number(&item[9..12]));
            let length = if item[13..] == [BLANK; 3] { 0 } else { number(&item[13..]) };
            self.symbols.push(EsdSymbol { name, kind, address, length });
        }
        Ok(())
    }

    fn take_relocations(&mut self, mut data: &[u8]) -> Option<()> {
        const CONTINUED: u8 = 0x01;
        let mut continued = None;
        while !data.is_empty() {
            let target = match continued {
                Some(target) => target,
                None => number(&data.split_off(..4)?[..2]) as u16,
            };
            let item = data.split_off(..4)?;
            self.relocations.push(RldItem { target, flags: item[0], address: number(&item[1..]) });
            continued = (item[0] & CONTINUED != 0).then_some(target);
        }
        Some(())
    }

    fn take_end(&mut self, card: &[u8], identifier: u16, address: u32) {
        let name = characters(&card[DATA..DATA + 8]);
        if card[5..8] != [BLANK; 3] {
            self.entry = Some(EntryPoint::Address(identifier, address));
        } else if !name.is_empty() {
            self.entry = Some(EntryPoint::Name(name));
        }
        // A compiler that punches as it goes knows the length of its section only now.
        let mut sections =
            self.symbols.iter_mut().filter(|symbol| symbol.kind == SymbolKind::Section);
        if let Some(section) = sections.find(|section| section.length == 0 && card[28] == 0) {
            section.length = number(&card[29..32]);
        }
    }
}

/// What a REP card patches: the address in columns 7 to 12, and from column 17 halfwords with commas
/// between, all in hexadecimal characters.
fn replacement(card: &[u8]) -> Option<(u32, Vec<u8>)> {
    let address = parse_hex(&characters(&card[6..12]), 0xFF_FFFF)?;
    let digits = characters(&card[DATA..70]).split(' ').next()?.replace(',', "");
    Some((address, const_hex::decode(digits).ok()?))
}
