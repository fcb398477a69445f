//! A routine's loops, exits and complete paths, in words.

use std::fmt::Write;

use super::campaign::counted;
use crate::coverage::code::{AddressRange, Code};
use crate::coverage::paths::{Condition, GraphError, NESTING_LIMIT, Path, RoutinePaths, Unset};
use crate::{Address, Diagnostic, results::Cell};

const WIDTH: usize = 96;

fn filled(text: &str, indent: &str) -> String {
    let options = textwrap::Options::new(WIDTH).initial_indent(indent).subsequent_indent("      ");
    textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation)) + "\n"
}

fn places(code: &Code, addresses: &[Address]) -> String {
    addresses.iter().map(|&address| code.place(address)).collect::<Vec<_>>().join(", ")
}

fn named(code: &Code, address: Address) -> String {
    code.symbols
        .name(address)
        .map_or(address.to_string(), |name| format!("{name} ({})", code.place(address)))
}

/// Stretches as lines, in which a file is named only when it changes.
fn route(code: &Code, stretches: &[AddressRange]) -> String {
    let mut file = None;
    let mut brief = |address| match code.part_at(address) {
        Some(part) if file.replace(part.file) == Some(part.file) => part.line.to_string(),
        _ => code.place(address),
    };
    let stretch = |&AddressRange { first, last }: &AddressRange| {
        if code.place(first) == code.place(last) {
            brief(first)
        } else {
            format!("{}-{}", brief(first), brief(last))
        }
    };
    stretches.iter().map(stretch).collect::<Vec<_>>().join(", ")
}

fn condition(code: &Code, Condition { address, result }: &Condition) -> String {
    let result = result.as_deref().unwrap_or("no result goes this way");
    format!("{}: {result} ({})", code.statement(*address), code.place(*address))
}

fn status(path: &Path) -> String {
    let times = |count| format!("{} time{}", Cell::Count(count), if count == 1 { "" } else { "s" });
    match (path.exactly, path.with_more_rounds) {
        (0, 0) if path.is_impossible() => "cannot be run".into(),
        (0, 0) => "not run".into(),
        (0, more) => format!("run only with further rounds, {}", times(more)),
        (exactly, 0) => format!("run {}", times(exactly)),
        (exactly, more) => {
            format!("run {}, and {} with further rounds", times(exactly), times(more))
        }
    }
}

fn total(routine: &RoutinePaths) -> String {
    let paths = counted(routine.paths.len(), "complete path");
    let count = |test: fn(&Path) -> bool| routine.paths.iter().filter(|path| test(path)).count();
    let counts = [
        (count(|counts| counts.exactly > 0), "run"),
        (
            count(|counts| counts.exactly == 0 && counts.with_more_rounds > 0),
            "run only with further rounds",
        ),
        (count(|counts| counts.exactly + counts.with_more_rounds == 0), "not run"),
    ];
    let counts =
        counts.iter().filter(|counted| counted.0 > 0).map(|(count, how)| format!("{count} {how}"));
    let counts = counts.collect::<Vec<_>>().join(", ");
    match routine.paths.len() {
        0 => "There is no complete path, since control never leaves the routine.".into(),
        _ if routine.has_more => {
            format!("Stopped at {paths}; `--most` lists more. Of these: {counts}.")
        }
        _ => format!("{paths}: {counts}."),
    }
}

pub(crate) fn text(code: &Code, routine: &RoutinePaths) -> String {
    let RoutinePaths { entry, instructions, exits, loops, paths, inputs, .. } = routine;
    let mut text =
        format!("Routine {}: {}\n", named(code, *entry), counted(*instructions, "instruction"));
    for (heading, list) in [("Takes", inputs.join(", ")), ("Exits at", places(code, exits))] {
        text.extend((!list.is_empty()).then(|| filled(&format!("{heading} {list}"), "  ")));
    }
    for it in loops.iter().flatten() {
        let exits = if it.exits.is_empty() {
            "never left".into()
        } else {
            format!("left at {}", places(code, &it.exits))
        };
        text +=
            &filled(&format!("Loop at {}, {exits}", named(code, it.head)), &"  ".repeat(it.depth));
    }
    for (number, path) in (1..).zip(paths) {
        let _ = write!(
            text,
            "\nPath {number}: {}\n{}",
            status(path),
            filled(&route(code, &path.stretches), "  ")
        );
        for it in path.conditions.iter().filter(|_| path.exactly == 0) {
            let _ = writeln!(text, "    {}", condition(code, it));
        }
    }
    let end = match *loops {
        Ok(_) => total(routine),
        Err(GraphError::TwoEntries(first, second)) => format!(
            "This is not a loop-exit scheme: one loop can be entered both at {} and at {}.",
            named(code, first),
            named(code, second)
        ),
        Err(GraphError::TooDeep(address)) => {
            format!(
                "The loops around {} pass the limit of {NESTING_LIMIT} levels.",
                named(code, address)
            )
        }
    };
    format!("{text}\n{end}\n")
}

pub(crate) fn warning(code: &Code, Unset { variable, address, conditions }: &Unset) -> Diagnostic {
    let cause = format!("{variable} is used before it is set");
    let warning = match code.part_at(*address) {
        Some(part) => {
            let (line, statement) = (code.line(part), code.statement(*address));
            let operands = statement.split_once(' ').map_or("", |parts| parts.1);
            let start = line.find(&format!(" {operands}")).map(|blank| blank + 1);
            let span = start.map_or(0..line.len(), |start| start..start + operands.len());
            Diagnostic::warning(cause)
                .in_file(&code.files[part.file].path)
                .on_line(part.line, line, span)
        }
        None => {
            Diagnostic::warning(format!("{cause}, by {} at {address}", code.statement(*address)))
        }
    };
    let warning = conditions
        .iter()
        .fold(warning, |warning, it| warning.help(format!("when {}", condition(code, it))));
    warning.help(format!("if the caller sets it, add `--given {variable}`"))
}
