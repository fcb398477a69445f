//! The statements that control the listing, and PUSH and POP.

use super::error::{AsmError, Checked};
use super::operation::Operation;
use super::scan::{self, Cursor};

/// The deepest that PUSH nests. IBM's limit was 4.
const PUSH_LIMIT: usize = 255;

/// The characters in a title, and in the name of a deck.
const TITLE_LENGTH: usize = 100;
const DECK_NAME_LENGTH: usize = 8;

/// What PUSH has saved of PRINT or of USING.
pub(super) struct Stack<T> {
    name: &'static str,
    saved: Vec<T>,
}

impl<T: Copy> Stack<T> {
    pub(super) fn new(name: &'static str) -> Self {
        Self { name, saved: Vec::new() }
    }

    /// Saves `state` for PUSH, or restores it for POP.
    pub(super) fn apply(&mut self, operation: Operation, state: &mut T) -> Checked<()> {
        let name = self.name;
        if matches!(operation, Operation::Pop) {
            let unmatched = || AsmError::new(format!("no PUSH {name} is left for this POP"), name);
            *state = self.saved.pop().ok_or_else(unmatched)?;
        } else if self.saved.len() < PUSH_LIMIT {
            self.saved.push(*state);
        } else {
            let message = format!("PUSH {name} nests deeper than the limit of {PUSH_LIMIT}");
            return Err(AsmError::new(message, name));
        }
        Ok(())
    }
}

/// Whether a PUSH or POP names PRINT, and whether it names USING.
pub(super) fn stacked(field: &str) -> Checked<(bool, bool)> {
    match field.to_ascii_uppercase().as_str() {
        "PRINT" => Ok((true, false)),
        "USING" => Ok((false, true)),
        "PRINT,USING" | "USING,PRINT" => Ok((true, true)),
        _ => Err(AsmError::new("PUSH and POP take PRINT, USING or both", field)),
    }
}

/// The options of PRINT.
#[derive(Clone, Copy)]
pub(super) struct Print {
    pub(super) on: bool,
    pub(super) generated: bool,
    pub(super) data: bool,
}

impl Print {
    /// Takes every option that it knows, and warns of the last doubtful one.
    fn set(&mut self, field: &str) -> Checked<()> {
        let upper = field.to_ascii_uppercase();
        let options: Vec<_> = upper.split(',').collect();
        let too_many = || AsmError::warning("PRINT has more than three options", field);
        let mut outcome = (options.len() <= 3).then_some(()).ok_or_else(too_many);
        for &option in &options {
            let (switch, on, off) = match option {
                "ON" | "OFF" => (&mut self.on, "ON", "OFF"),
                "GEN" | "NOGEN" => (&mut self.generated, "GEN", "NOGEN"),
                "DATA" | "NODATA" => (&mut self.data, "DATA", "NODATA"),
                _ => {
                    let message = "PRINT takes ON or OFF, GEN or NOGEN, and DATA or NODATA";
                    outcome = Err(AsmError::warning(message, option));
                    continue;
                }
            };
            *switch = option == on;
            if options.contains(&on) && options.contains(&off) {
                outcome = Err(AsmError::warning(format!("PRINT has both {on} and {off}"), option));
            }
        }
        outcome
    }
}

/// The state of the listing as the statements go by.
pub(super) struct ListingState {
    pub(super) print: Print,
    stack: Stack<Print>,
}

impl Default for ListingState {
    fn default() -> Self {
        Self { print: Print { on: true, generated: true, data: false }, stack: Stack::new("PRINT") }
    }
}

impl ListingState {
    /// Takes a PRINT, PUSH or POP.
    pub(super) fn obey(&mut self, operation: Operation, field: &str) -> Checked<()> {
        match operation {
            Operation::Print => self.print.set(field),
            _ if stacked(field)?.0 => self.stack.apply(operation, &mut self.print),
            _ => Ok(()),
        }
    }
}

pub(super) fn check_space(field: &str) -> Checked<()> {
    if field.is_empty() || field.parse::<u8>().is_ok() {
        return Ok(());
    }
    Err(AsmError::warning("SPACE takes a decimal number of lines, up to 255", field))
}

pub(super) fn check_heading(field: &str) -> Checked<()> {
    let title = Cursor::whole(field, Cursor::string).map_err(AsmError::harmless)?;
    if (1..=TITLE_LENGTH).contains(&scan::unpair(title).chars().count()) {
        return Ok(());
    }
    Err(AsmError::warning(format!("a title should have 1 to {TITLE_LENGTH} characters"), ""))
}

/// The warning for the name of a TITLE, which names the object deck.
pub(super) fn check_title(name: &str, is_deck_named: bool) -> Option<AsmError> {
    let message = match name {
        "" => return None,
        _ if is_deck_named => "an earlier TITLE has named the deck".to_owned(),
        _ if name.len() <= DECK_NAME_LENGTH && name.bytes().all(scan::is_symbol_byte) => {
            return None;
        }
        _ => format!("the name of a deck should have up to {DECK_NAME_LENGTH} letters and digits"),
    };
    Some(AsmError::warning(message, name))
}
