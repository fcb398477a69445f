//! The listing, in the columns of IBM's, and the symbol table.

use std::collections::HashMap;

use super::object::EsdType;
use crate::arch::Address;
use crate::asm::controls::{ListingState, Print};
use crate::asm::scan::{self, Cursor};
use crate::asm::statement::{ExpandedLine, LineRole, Statement};
use crate::asm::{Assembly, PieceKind, error::AsmErrorKind, generate::Piece, operation::Operation};

const PAGE_LINES: usize = 55;
const SOURCE_HEADING: &str = "  LOC  OBJECT CODE    ADDR1  ADDR2   STMT  SOURCE STATEMENT";
const BYTES_PER_LINE: usize = 8;
/// The width of the location, the object code and the two addresses.
const CODE_WIDTH: usize = 35;
const REFERENCES_PER_LINE: usize = 12;

/// Pages, each with a title and the heading of its columns.
#[derive(Default)]
struct Paginator {
    text: String,
    title: String,
    heading: &'static str,
    pages: usize,
    lines_left: usize,
}

impl Paginator {
    fn begin(&mut self, title: &str, heading: &'static str) {
        (self.title, self.heading, self.lines_left) = (title.to_owned(), heading, 0);
    }

    fn print(&mut self, line: &str) {
        if self.lines_left == 0 {
            self.pages += 1;
            let Self { title, pages, heading, .. } = &self;
            let feed = if *pages > 1 { "\u{C}" } else { "" };
            self.text += &format!("{feed}{title:<110} PAGE {pages:>4}\n\n{heading}\n\n");
            self.lines_left = PAGE_LINES;
        }
        self.lines_left -= 1;
        self.text.extend([line.trim_end(), "\n"]);
    }
}

impl Assembly {
    /// The statements with their object code, the dictionaries and the cross-reference.
    pub(crate) fn listing(&self) -> String {
        let mut paper = Paginator::default();
        self.list_statements(&mut paper);
        self.list_dictionaries(&mut paper);
        self.list_cross_reference(&mut paper);
        paper.text
    }

    /// One line for each symbol: its name, value, length, section and place in the source.
    pub(crate) fn symbol_table(&self) -> String {
        let rows = self.symbols().into_iter().map(|symbol| {
            let section = match symbol.section {
                None => "(absolute)",
                Some("") => "(unnamed)",
                Some(name) => name,
            };
            let (name, value, length, source) =
                (symbol.name, symbol.value, symbol.length, symbol.source);
            format!(
                "{name:<8} {value:06X} {length:>5} {section:<10} {}:{}\n",
                source.file, source.line
            )
        });
        rows.collect()
    }

    fn list_statements(&self, paper: &mut Paginator) {
        let mut listing = ListingState::default();
        let (mut pieces, mut faults) = (&self.module.pieces[..], &self.log.entries[..]);
        paper.begin(self.library.name(0), SOURCE_HEADING);
        for (index, line) in self.lines.iter().enumerate() {
            let own = take(&mut pieces, |piece| piece.line <= index);
            let flagged = take(&mut faults, |fault| fault.0 <= index);
            let is_control =
                line.is_assembled() && self.control(&line.statement, &mut listing, paper);
            let print = listing.print;
            let is_wanted =
                line.call.is_none() || print.generated || line.statement.operation == "MNOTE";
            if print.on && is_wanted && !is_control || !flagged.is_empty() {
                let piece = own.first().filter(|piece| piece.literal.is_none());
                self.list_piece(piece, Some(index), &self.source_text(line), &print, paper);
            }
            for piece in own.iter().filter(|_| print.on) {
                if let Some(literal) = piece.literal {
                    let text = format!("{:16}{}", "", self.program.literals[literal].text);
                    self.list_piece(Some(piece), None, &[text], &print, paper);
                }
            }
            for (_, fault) in flagged {
                let level = if fault.kind == AsmErrorKind::Warning { "WARNING" } else { "ERROR" };
                paper.print(&format!("       *** {level}: {}", fault.message));
            }
        }
    }

    /// Obeys a statement that controls the listing, and says whether it is one that is not listed.
    fn control(
        &self,
        statement: &Statement,
        listing: &mut ListingState,
        paper: &mut Paginator,
    ) -> bool {
        let print = listing.print;
        match statement.operation.as_str() {
            "PRINT" | "PUSH" | "POP" => {
                // The second pass has reported any fault.
                if let Some(operation) = Operation::named(&statement.operation) {
                    listing.obey(operation, statement.operand_field()).ok();
                }
                return false;
            }
            "TITLE" => {
                let title =
                    scan::unpair(Cursor::new(&statement.operands).string().unwrap_or_default());
                paper.begin(&format!("{:<8} {title}", self.deck_name()), SOURCE_HEADING);
            }
            "EJECT" if print.on => paper.lines_left = 0,
            "SPACE" if print.on => {
                let lines = statement.operands.parse().unwrap_or(1).min(paper.lines_left);
                (0..lines).for_each(|_| paper.print(""));
            }
            _ => return false,
        }
        true
    }

    /// The cards of a line, or the statement that was generated, after the mark that says which.
    fn source_text(&self, line: &ExpandedLine) -> Vec<String> {
        let Statement { name, operation, operands, remarks, place, .. } = &*line.statement;
        let is_sequenced = || self.library.cards(*place)[0].starts_with('.');
        if line.role == LineRole::Generated
            || line.call.is_some() && line.is_assembled() && is_sequenced()
        {
            return vec![format!("+{name:<8} {operation:<5} {operands:<24} {remarks}")];
        }
        let mark = if line.call.is_some() { '+' } else { ' ' };
        self.library.cards(*place).iter().map(|card| format!("{mark}{card}")).collect()
    }

    fn list_piece(
        &self,
        piece: Option<&Piece>,
        index: Option<usize>,
        source: &[String],
        print: &Print,
        paper: &mut Paginator,
    ) {
        let code = piece.map_or_else(Vec::new, |piece| self.code_columns(piece, print.data));
        let number = index.map_or_else(String::new, |index| (index + 1).to_string());
        for row in 0..code.len().max(source.len()) {
            let [code, source] =
                [&code[..], source].map(|rows| rows.get(row).map_or("", String::as_str));
            let number = if row == 0 { &number } else { "" };
            paper.print(&format!("{code:<CODE_WIDTH$}{number:>6} {source}"));
        }
    }

    /// The left part of each line that shows a piece.
    fn code_columns(&self, piece: &Piece, all_data: bool) -> Vec<String> {
        let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02X}")).collect::<String>();
        let bytes =
            self.module.text[piece.text.clone()].get(piece.padding as usize..).unwrap_or(&[]);
        if piece.kind != PieceKind::Instruction && !bytes.is_empty() {
            let rows = (piece.address..).step_by(BYTES_PER_LINE).zip(bytes.chunks(BYTES_PER_LINE));
            let rows = rows.take(if all_data { usize::MAX } else { 1 });
            return rows.map(|(address, bytes)| format!("{address:06X} {}", hex(bytes))).collect();
        }
        let shown = |number: i32| Address::new(number as u32).to_string();
        let [first, second] = piece.shown.map(|number| number.map_or_else(String::new, shown));
        let has_location = piece.section.is_some() && (piece.length > 0 || second.is_empty());
        let location = if has_location { shown(piece.address as i32) } else { String::new() };
        let halfwords: Vec<_> = bytes.chunks(2).map(hex).collect();
        vec![format!("{location:6} {:14} {first:6} {second}", halfwords.join(" "))]
    }

    fn list_dictionaries(&self, paper: &mut Paginator) {
        let dictionary = self.dictionary();
        paper.begin("EXTERNAL SYMBOL DICTIONARY", "SYMBOL   TYPE   ID ADDR   LENGTH");
        for item in &dictionary.items {
            let length = match item.kind {
                EsdType::Ld | EsdType::Er | EsdType::Wx => String::new(),
                _ => format!("{:06X}", self.program.sections[item.section].length),
            };
            let (kind, id) =
                (format!("{:?}", item.kind).to_uppercase(), dictionary.ids[item.section]);
            paper.print(&format!(
                "{:<8} {kind:<4} {id:04X} {:06X} {length}",
                item.name, item.address
            ));
        }
        paper.begin("RELOCATION DICTIONARY", "POS.ID REL.ID FLAGS ADDRESS");
        for item in &self.module.relocations {
            let target = item.target.map_or(0, |target| dictionary.ids[target]);
            let (position, flags) = (dictionary.ids[item.section], item.flags());
            paper.print(&format!(
                "{position:04X}   {target:04X}   {flags:02X}    {:06X}",
                item.address
            ));
        }
    }

    fn list_cross_reference(&self, paper: &mut Paginator) {
        let mut uses: HashMap<&str, Vec<usize>> = HashMap::new();
        for (name, line) in &self.module.references {
            uses.entry(name).or_default().push(line + 1);
        }
        paper.begin("CROSS-REFERENCE", "SYMBOL     LEN VALUE      DEFN  REFERENCES");
        for symbol in self.symbols() {
            let (name, length, value) =
                (symbol.name, symbol.length, format!("{:06X}", symbol.value));
            let mut lines = uses.remove(name).unwrap_or_default();
            lines.sort_unstable();
            lines.dedup();
            let definition = self.program.symbols[name].line + 1;
            let mut left = format!("{name:<8} {length:>5} {value:<8} {definition:>6} ");
            let mut rows = lines.chunks(REFERENCES_PER_LINE);
            for row in [rows.next().unwrap_or_default()].into_iter().chain(rows) {
                let numbers: String = row.iter().map(|line| format!(" {line:>5}")).collect();
                paper.print(&format!("{left}{numbers}"));
                left = " ".repeat(left.len());
            }
        }
    }
}

/// Takes from the front of `items` those that `belong`.
fn take<'a, T>(items: &mut &'a [T], belong: impl Fn(&T) -> bool) -> &'a [T] {
    let (taken, rest) = items.split_at(items.iter().take_while(|item| belong(item)).count());
    *items = rest;
    taken
}
