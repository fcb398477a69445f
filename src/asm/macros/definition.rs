//! Macro definitions, and the operands that a call gives them.

use std::{collections::HashMap, ops::Range, sync::Arc};

use crate::asm::error::{AsmError, Checked};
use crate::asm::scan::{self, Cursor};
use crate::asm::statement::Statement;

/// Statements that conditional assembly steps through: a macro's body, or open code.
pub(super) struct Body {
    pub(super) statements: Vec<Arc<Statement>>,
    /// The index of each sequence symbol, or None for one that is defined twice.
    targets: HashMap<String, Option<usize>>,
    /// The indexes of the statements that declare SET symbols.
    declarations: Vec<usize>,
}

impl Body {
    pub(super) fn new(statements: Vec<Arc<Statement>>) -> Self {
        let (mut targets, mut declarations) = (HashMap::new(), Vec::new());
        for (index, statement) in outside_definitions(&statements) {
            if is_declaration(&statement.operation) {
                declarations.push(index);
            }
            if statement.name.starts_with('.') {
                let target = targets.entry(statement.name.to_ascii_uppercase());
                target.and_modify(|target| *target = None).or_insert(Some(index));
            }
        }
        Self { statements, targets, declarations }
    }

    /// The indexes of the declarations in `range`.
    pub(super) fn declarations(&self, range: Range<usize>) -> &[usize] {
        let place = |index| self.declarations.partition_point(|&declaration| declaration < index);
        &self.declarations[place(range.start)..place(range.end.max(range.start))]
    }

    pub(super) fn target(&self, name: &str) -> Checked<usize> {
        let problem = match self.targets.get(&name.to_ascii_uppercase()) {
            Some(Some(index)) => return Ok(*index),
            Some(None) => "is defined twice",
            None => "is not defined",
        };
        Err(AsmError::new(format!("the sequence symbol `{name}` {problem}"), name))
    }
}

pub(super) fn is_declaration(operation: &str) -> bool {
    matches!(operation, "GBLA" | "GBLB" | "GBLC" | "LCLA" | "LCLB" | "LCLC")
}

/// The statements that are not inside a macro definition, with their indexes.
pub(super) fn outside_definitions(
    statements: &[Arc<Statement>],
) -> impl Iterator<Item = (usize, &Arc<Statement>)> {
    let mut depth = 0usize;
    statements.iter().enumerate().filter(move |(_, statement)| {
        let is_outside = depth == 0;
        match statement.operation.as_str() {
            "MACRO" => depth += 1,
            "MEND" => depth = depth.saturating_sub(1),
            _ => {}
        }
        is_outside
    })
}

/// Where a parameter gets its value.
#[derive(Clone, Debug)]
pub(super) enum Parameter {
    /// An index into &SYSLIST, where 0 is the name field.
    Positional(usize),
    /// With its default.
    Keyword(String),
}

pub(super) struct Macro {
    pub(super) name: String,
    pub(super) parameters: HashMap<String, Parameter>,
    pub(super) body: Body,
    /// Whether it has keywords, and no way to see a positional operand.
    pub(super) has_only_keywords: bool,
}

/// How many of `statements`, which begin with MACRO, make up the definition.
pub(super) fn extent(statements: &[Arc<Statement>]) -> Option<usize> {
    let mut depth = 0;
    let last = statements.iter().position(|statement| {
        depth +=
            i32::from(statement.operation == "MACRO") - i32::from(statement.operation == "MEND");
        depth == 0
    });
    last.map(|last| last + 1)
}

/// The indexes of the MACRO statement and the prototype that define `name`.
pub(super) fn find(statements: &[Arc<Statement>], name: &str) -> Option<(usize, usize)> {
    let mut starts =
        outside_definitions(statements).filter(|numbered| numbered.1.operation == "MACRO");
    starts.find_map(|(start, _)| {
        let at = (start + 1..statements.len()).find(|&at| !statements[at].is_comment())?;
        (statements[at].operation == name).then_some((start, at))
    })
}

impl Macro {
    pub(super) fn new(prototype: &Statement, body: &[Arc<Statement>]) -> Checked<Self> {
        let mut parameters = HashMap::new();
        let mut declare = |text: &str, parameter| {
            let name = Cursor::whole(text, |cursor| {
                cursor.expect(b'&')?;
                cursor.symbol()
            })?;
            match parameters.insert(name, parameter) {
                Some(_) => {
                    Err(AsmError::new(format!("the parameter `{text}` is named twice"), text))
                }
                None => Ok(()),
            }
        };
        if !prototype.name.is_empty() {
            declare(&prototype.name, Parameter::Positional(0))?;
        }
        let mut position = 0;
        for operand in scan::split(prototype.operand_field()) {
            if let Some((name, default)) = operand.split_once('=') {
                declare(name, Parameter::Keyword(default.to_owned()))?;
                continue;
            }
            position += 1;
            if !operand.is_empty() {
                declare(operand, Parameter::Positional(position))?;
            }
        }
        let name = scan::symbol(&prototype.operation)?;
        let has_list = |statement: &Arc<Statement>| {
            [&statement.name, &statement.operation, &statement.operands]
                .iter()
                .any(|field| field.to_ascii_uppercase().contains("&SYSLIST"))
        };
        let has_only_keywords =
            position == 0 && prototype.operands.contains('=') && !body.iter().any(has_list);
        Ok(Self { name, parameters, body: Body::new(body.to_vec()), has_only_keywords })
    }
}

/// One call of a macro.
pub(super) struct Call {
    pub(super) definition: Arc<Macro>,
    /// The name field, then the positional operands.
    pub(super) list: Vec<String>,
    pub(super) keywords: HashMap<String, String>,
    /// &SYSNDX.
    pub(super) index: usize,
    /// &SYSECT.
    pub(super) section: String,
}

impl Call {
    pub(super) fn parameter(&self, name: &str) -> Option<&str> {
        Some(match self.definition.parameters.get(name)? {
            Parameter::Positional(index) => self.list.get(*index).map_or("", String::as_str),
            Parameter::Keyword(default) => self.keywords.get(name).unwrap_or(default),
        })
    }
}

/// The elements of a sublist. Any other operand is a sublist of one, and an omitted one of none.
pub(super) fn sublist(operand: &str) -> Vec<&str> {
    let is_enclosed = operand.starts_with('(') && operand.ends_with(')');
    match is_enclosed.then(|| Cursor::whole(operand, Cursor::parenthesized)) {
        Some(Ok("")) => vec![""],
        Some(Ok(inside)) => scan::split(inside),
        _ if operand.is_empty() => Vec::new(),
        _ => vec![operand],
    }
}
