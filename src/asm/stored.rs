//! Symbols in a snapshot.

use std::{collections::BTreeMap, sync::Arc};

use super::symbols::{SourceSymbol, SymbolTables, Symbols};
use crate::snapshot::record;

record! { Symbols { 0: Arc<SymbolTables> } }
record! {
    SymbolTables { labels: BTreeMap<u32, (String, u32)>, definitions: BTreeMap<String, Vec<SourceSymbol>> }
}
record! { SourceSymbol { value: u32, length: u32, section: String } }
