//! Instruction times: one linear formula an opcode, read from each model's table.
//!
//! `docs/design/timing.md` explains the columns and says which rows are estimates.

use std::{
    fmt,
    str::FromStr,
    sync::{Arc, OnceLock},
};

use serde::{Deserialize, Serialize};

use crate::arch::{
    InstructionText, InterruptionClass, Opcode, Time,
    instruction::{Format, Traits},
};

/// The model whose instruction times apply.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Model {
    /// The Model 30, with a cycle of 1.0 microsecond.
    #[default]
    #[serde(rename = "30")]
    M30,
    /// The Model 50, with a cycle of 0.5 microsecond.
    #[serde(rename = "50")]
    M50,
}

impl Model {
    /// The machine cycle, unless the user sets another.
    pub const fn cycle(self) -> Time {
        Time::from_nanos(match self {
            Self::M30 => 1000,
            Self::M50 => 500,
        })
    }

    const fn table(self) -> &'static str {
        match self {
            Self::M30 => include_str!("model30.csv"),
            Self::M50 => include_str!("model50.csv"),
        }
    }
}

impl fmt::Display for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::M30 => "30",
            Self::M50 => "50",
        })
    }
}

impl FromStr for Model {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "30" => Ok(Self::M30),
            "50" => Ok(Self::M50),
            _ => Err(format!("there are times for models 30 and 50, not for `{text}`")),
        }
    }
}

/// Nanoseconds to add to the clock. A correction can be negative.
pub(crate) type Cost = i32;

/// One opcode's formula.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Formula {
    /// The time before any of the terms below, by which address fields are in use.
    fixed: [Cost; 4],
    pub(crate) taken: Cost,
    pub(crate) per_register: Cost,
    pub(crate) n1: Cost,
    n2: Cost,
    n_min: Cost,
    n_product: Cost,
    pub(crate) trt_hit: Cost,
    recomplement: Cost,
    recomplement_n1: Cost,
    pub(crate) ex_r1: Cost,
    /// For each leading zero of an operand that the rest of the formula takes to be full.
    pub(crate) per_zero: Cost,
}

impl Formula {
    /// The part of the time that the instruction's own bits settle, lengths and shifts aside.
    #[inline(always)]
    pub(crate) fn fixed(&self, format: Format, text: InstructionText) -> Cost {
        let (r2, b1, b2) =
            (text.r2() != 0, text.first_address().0 != 0, text.second_address().0 != 0);
        self.fixed[match format {
            Format::R | Format::I => 0,
            Format::Rr => usize::from(r2),
            Format::Rx => usize::from(b1) + 2 * usize::from(r2),
            Format::Rs | Format::Shift | Format::Si | Format::S => usize::from(b1),
            Format::SsOne | Format::SsTwo => usize::from(b1) + usize::from(b2),
        }]
    }

    /// The terms in the two lengths of a decimal instruction.
    #[inline(always)]
    pub(crate) fn lengths(&self, n1: usize, n2: usize) -> Cost {
        let (n1, n2) = (n1 as Cost, n2 as Cost);
        // The fits for MP and DP go negative on lengths that those instructions refuse.
        (self.n1 * n1 + self.n2 * n2 + self.n_min * n1.min(n2) + self.n_product * (n1 - n2) * n2)
            .max(0)
    }

    #[inline]
    pub(crate) fn recomplement(&self, n1: usize) -> Cost {
        self.recomplement + self.recomplement_n1 * n1 as Cost
    }
}

/// A model's times at a given cycle. It is stored as those two alone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "(Model, Time)", into = "(Model, Time)")]
pub(crate) struct Timing(Arc<Tables>);

#[derive(Debug)]
struct Tables {
    formulas: [Formula; 256],
    /// By the low three bits of a shift's opcode, then by the amount.
    shifts: [[Cost; 64]; 8],
    interruptions: [Cost; 5],
    model: Model,
    cycle: Time,
}

impl Timing {
    /// The cycles that can be set, in nanoseconds. Above these a [`Cost`] could overflow.
    pub(crate) const CYCLES: std::ops::RangeInclusive<u64> = 10..=100_000;

    pub(crate) fn new(model: Model, cycle: Time) -> Self {
        static STANDARD: [OnceLock<Timing>; 2] = [OnceLock::new(), OnceLock::new()];
        let read = || Self::read(model, cycle);
        if cycle == model.cycle() {
            STANDARD[model as usize].get_or_init(read).clone()
        } else {
            read()
        }
    }

    fn read(model: Model, cycle: Time) -> Self {
        let mut tables = Tables {
            formulas: [Formula::default(); 256],
            shifts: [[0; 64]; 8],
            interruptions: [0; 5],
            model,
            cycle,
        };
        let mut lines = model.table().lines().map(|line| line.split(',').collect::<Vec<_>>());
        let header = lines.next().expect("the table has a header");
        for cells in lines {
            let row = Row { header: &header, cells: &cells, cycle };
            match u8::from_str_radix(cells[0], 16) {
                Ok(opcode) => tables.add_instruction(Opcode(opcode), &row),
                Err(_) => tables.add_interruption(cells[1], &row),
            }
        }
        // PGMINT runs from the fetch of an invalid opcode. That fetch is charged as the instruction,
        // at the time of a BCR that does nothing, and the rest as the interruption.
        let fetch = tables.formulas[usize::from(Opcode::BCR.0)].fixed[0];
        tables.interruptions[InterruptionClass::Program as usize] -= fetch;
        for formula in tables.formulas.iter_mut().filter(|formula| formula.fixed[0] == 0) {
            formula.fixed = [fetch; 4];
        }
        Self(Arc::new(tables))
    }

    pub(crate) fn model(&self) -> Model {
        self.0.model
    }

    pub(crate) fn cycle(&self) -> Time {
        self.0.cycle
    }

    #[inline(always)]
    pub(crate) fn of(&self, opcode: Opcode) -> &Formula {
        &self.0.formulas[usize::from(opcode.0)]
    }

    /// [`Formula::fixed`] for any instruction.
    pub(crate) fn fixed(&self, text: InstructionText) -> Cost {
        let format = text.opcode().definition().map_or(Format::I, |row| row.format);
        self.of(text.opcode()).fixed(format, text)
    }

    /// The time of an instruction that is fetched and found invalid.
    pub(crate) fn refusal(&self) -> Cost {
        self.of(Opcode(0)).fixed[0]
    }

    #[inline(always)]
    pub(crate) fn shift(&self, opcode: Opcode, amount: u32) -> Cost {
        self.0.shifts[usize::from(opcode.0 & 7)][amount as usize & 63]
    }

    /// The exchange of PSWs. For SVC it is part of the instruction's time.
    #[inline]
    pub(crate) fn interruption(&self, class: InterruptionClass) -> Cost {
        self.0.interruptions[class as usize]
    }

    /// No instruction is quicker than this, so a count of instructions can be made a deadline.
    #[inline]
    pub(crate) fn quickest(&self) -> Time {
        self.0.cycle * 4
    }
}

impl From<(Model, Time)> for Timing {
    fn from((model, cycle): (Model, Time)) -> Self {
        Self::new(model, cycle)
    }
}

impl From<Timing> for (Model, Time) {
    fn from(timing: Timing) -> Self {
        (timing.model(), timing.cycle())
    }
}

impl Tables {
    fn add_instruction(&mut self, opcode: Opcode, row: &Row<'_>) {
        let definition = opcode.definition().expect("the table lists assigned opcodes");
        debug_assert!(!definition.traits.contains(Traits::DIRECT_CONTROL));
        let (base, per_base, index) = (row.cost("base"), row.cost("per_base"), row.cost("index"));
        self.formulas[usize::from(opcode.0)] = Formula {
            fixed: match definition.format {
                Format::Rr => [base, base + row.cost("r2_nonzero"), 0, 0],
                Format::Rx => [
                    base,
                    base + per_base,
                    base + index,
                    base + per_base + index + row.cost("base_and_index"),
                ],
                _ => [base, base + per_base, base + 2 * per_base, 0],
            },
            taken: row.cost("taken"),
            per_register: row.cost("per_reg"),
            n1: row.cost("n1"),
            n2: row.cost("n2"),
            n_min: row.cost("n_min"),
            n_product: row.cost("n_prod"),
            trt_hit: row.cost("trt_hit"),
            recomplement: row.cost("recomplement"),
            recomplement_n1: row.cost("recomplement_n1"),
            ex_r1: row.cost("ex_r1"),
            per_zero: row.cost("per_zero"),
        };
        if definition.format == Format::Shift {
            let [div8, bit4, bit2, bit1, mod4] =
                ["shift_div8", "shift_bit4", "shift_bit2", "shift_bit1", "shift_mod4_nonzero"]
                    .map(|name| row.cost(name));
            for (s, cost) in (0..).zip(&mut self.shifts[usize::from(opcode.0 & 7)]) {
                *cost = div8 * (s >> 3)
                    + bit4 * (s >> 2 & 1)
                    + bit2 * (s >> 1 & 1)
                    + bit1 * (s & 1)
                    + mod4 * Cost::from(s & 3 != 0);
            }
        }
    }

    fn add_interruption(&mut self, name: &str, row: &Row<'_>) {
        let class = match name {
            "PGMINT" => InterruptionClass::Program,
            "EXTINT" => InterruptionClass::External,
            "IOINT" => InterruptionClass::Io,
            "MCKINT" => InterruptionClass::MachineCheck,
            _ => unreachable!("the table has a row named {name}"),
        };
        self.interruptions[class as usize] = row.cost("base");
    }
}

struct Row<'a> {
    header: &'a [&'a str],
    cells: &'a [&'a str],
    cycle: Time,
}

impl Row<'_> {
    /// A cell, which is in cycles to two decimal places, to the nearest nanosecond.
    fn cost(&self, column: &str) -> Cost {
        let cell = self.cells[self
            .header
            .iter()
            .position(|name| *name == column)
            .expect("the table has the column")];
        let (whole, fraction) = cell.split_once('.').unwrap_or((cell, ""));
        let scale = 10_i64.pow(fraction.len() as u32);
        let scaled = [whole, fraction].concat().parse::<i64>().expect("the table holds numbers")
            * self.cycle.nanos() as i64;
        ((scaled + scaled.signum() * scale / 2) / scale) as Cost
    }
}
