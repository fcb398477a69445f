//! Symbols in a snapshot.

use std::{collections::BTreeMap, sync::Arc};

use super::symbols::{Definition, Symbols, Tables};
use crate::snapshot::record;

record! { Symbols { 0: Arc<Tables> } }
record! {
    Tables { labels: BTreeMap<u32, (String, u32)>, definitions: BTreeMap<String, Vec<Definition>> }
}
record! { Definition { value: u32, length: u32, section: String } }
