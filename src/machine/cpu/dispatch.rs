//! Fetching and dispatching instructions.

use super::{
    Cpu, Flow, Intercepts, Stop, Trap, branch, characters, decimal, edit, fixed, float, logical,
    modified, operands, status,
};
use crate::arch::instruction::{Format, Traits};
use crate::arch::{InstructionText, Opcode, ProgramException, Time, table::instruction_table};
use crate::machine::storage::Marks;

macro_rules! define_dispatch {
    ($($opcode:literal $mnemonic:ident $format:ident $effects:tt $condition_code:ident $traits:tt
        $operands:ident $operation:path;)*) => {
        /// Executes `text`. A `SUBJECT` is not the instruction at the PSW's address, which stays.
        // Each arm knows its own length, so the next address does not wait for this opcode's load.
        #[inline(always)]
        fn dispatch<const SUBJECT: bool>(cpu: &mut Cpu, text: InstructionText) -> Flow {
            match text.opcode().0 {
                $($opcode => {
                    const TRAITS: Traits = Opcode::$mnemonic.definition().traits;
                    begin::<SUBJECT>(cpu, Opcode::$mnemonic, Format::$format, TRAITS, text)?;
                    let operands = operands::$operands(cpu, Opcode::$mnemonic, text)?;
                    $operation(cpu, operands)
                })*
                _ => {
                    begin::<SUBJECT>(cpu, text.opcode(), Format::I, Traits::empty(), text)?;
                    Err(ProgramException::Operation.into())
                }
            }
        }
    };
}
instruction_table!(define_dispatch);

/// What every instruction does first: pass the state check, step the address, take its time, and
/// have its register numbers checked.
#[inline(always)]
fn begin<const SUBJECT: bool>(
    cpu: &mut Cpu,
    opcode: Opcode,
    format: Format,
    traits: Traits,
    text: InstructionText,
) -> Flow {
    // An instruction that is not installed is an operation exception in either state.
    if traits.contains(Traits::PRIVILEGED)
        && !traits.contains(Traits::DIRECT_CONTROL)
        && (cpu.psw.problem_state || cpu.intercepts.contains(Intercepts::PRIVILEGED))
    {
        cpu.scratch.privileged = text.0;
        return Err(Stop::Privileged);
    }
    if !SUBJECT {
        cpu.psw.address = cpu.psw.address.plus(opcode.length());
    }
    cpu.charge(cpu.timing.of(opcode).fixed(format, text));
    if text.has_bad_register(format, traits) {
        return Err(ProgramException::Specification.into());
    }
    Ok(())
}

impl Cpu {
    /// Executes instructions until one stops the CPU, or the clock has reached `deadline`.
    pub(crate) fn run(&mut self, deadline: Time) -> Stop {
        if self.tally.is_some() || self.storage.watch.uses(Marks::ADDRESS) {
            return self.run_watched(deadline);
        }
        self.interpret(deadline)
    }

    #[inline(never)]
    fn interpret(&mut self, deadline: Time) -> Stop {
        self.scratch.deadline = deadline;
        self.set_floor();
        while self.now < self.scratch.deadline {
            if let Err(stop) = self.next_instruction() {
                return stop;
            }
        }
        Stop::Deadline
    }

    /// Executes one instruction, whether or not its address is marked.
    pub(crate) fn step(&mut self) -> Stop {
        let deadline = self.now + Time::from_nanos(1);
        if self.tally.is_none() {
            return self.interpret(deadline);
        }
        self.scratch.deadline = deadline;
        self.set_floor();
        self.count_instructions(true).err().unwrap_or(Stop::Deadline)
    }

    fn run_watched(&mut self, deadline: Time) -> Stop {
        self.scratch.deadline = deadline;
        self.set_floor();
        while self.now < self.scratch.deadline {
            if self.storage.watch.is_marked(self.psw.address, Marks::ADDRESS) {
                return Stop::Address;
            }
            let flow = match self.tally {
                Some(_) => self.count_instructions(self.storage.watch.uses(Marks::ADDRESS)),
                None => self.next_instruction(),
            };
            if let Err(stop) = flow {
                return stop;
            }
        }
        Stop::Deadline
    }

    /// Executes one instruction, or all until the deadline, and counts their jumps in the tally.
    // It has a dispatch of its own, so that other runs pay nothing for it.
    #[inline(never)]
    pub(super) fn count_instructions(&mut self, is_one: bool) -> Flow {
        loop {
            let opcode = self.storage.bytes().get(self.psw.address.index()).copied();
            let end = self.psw.address.plus(Opcode(opcode.unwrap_or_default()).length());
            self.next_instruction()?;
            if self.psw.address != end {
                self.count_jump(end, self.psw.address);
            }
            if is_one || self.now >= self.scratch.deadline {
                return Ok(());
            }
        }
    }

    #[inline(always)]
    pub(super) fn next_instruction(&mut self) -> Flow {
        self.instructions += 1;
        let began = self.now;
        let text = match self.fetch_instruction(self.psw.address) {
            Ok(text) => text,
            Err(stop) => return Err(self.unfetched(stop)),
        };
        dispatch::<false>(self, text).inspect_err(|stop| {
            self.scratch.fetched = text.0;
            match stop {
                Stop::Privileged => self.instructions -= 1,
                Stop::Nullified => {
                    self.nullify(self.psw.address.minus(text.opcode().length()), began)
                }
                _ => {}
            }
        })
    }

    /// The architecture lets the length code of an instruction that cannot be fetched be 1, 2 or
    /// 3, as long as the address is stepped to match. Here it is 1.
    #[cold]
    fn unfetched(&mut self, stop: Stop) -> Stop {
        if stop == Stop::Nullified {
            self.nullify(self.psw.address, self.now);
            return stop;
        }
        self.scratch.fetched = 0;
        self.psw.address = self.psw.address.plus(2);
        self.charge(self.timing.refusal());
        stop
    }

    /// Executes `text` without stepping the instruction address.
    #[inline(never)]
    pub(super) fn execute_subject(&mut self, text: InstructionText) -> Flow {
        dispatch::<true>(self, text)
    }

    /// Completes a trapped instruction by executing `text` in its place, in the current state.
    #[inline(always)]
    pub(crate) fn perform(&mut self, trap: Trap, text: InstructionText) -> Stop {
        self.pass(trap);
        self.set_floor();
        // Every interruption ends in an LPSW, so that one is spared the dispatch.
        let flow = if text.opcode() == Opcode::LPSW && !self.psw.problem_state {
            self.charge(self.timing.of(Opcode::LPSW).fixed(Format::S, text));
            status::load_psw(self, self.address_of(text.first_address()))
        } else {
            self.unintercepted(|cpu| cpu.execute_subject(text))
        };
        flow.err().unwrap_or(Stop::Deadline)
    }

    /// Completes a trapped instruction by doing nothing, in the time that it would have taken.
    pub(crate) fn ignore(&mut self, trap: Trap) {
        self.pass(trap);
        self.charge(self.timing.fixed(trap.text));
    }

    /// Counts an instruction that a program has branched away from, and lets its fetch take time.
    /// Otherwise a program that sent the guest round in a circle would stop both clock and count.
    pub(crate) fn forgo(&mut self) {
        self.instructions += 1;
        self.charge(self.timing.refusal());
    }

    /// Completes a trapped instruction as one that is refused.
    pub(crate) fn refuse(&mut self, trap: Trap) {
        self.pass(trap);
        self.charge(self.timing.refusal());
    }

    /// Counts a trapped instruction and steps over it, with the time of the EX if there is one.
    #[inline]
    fn pass(&mut self, Trap { fetched, .. }: Trap) {
        self.scratch.fetched = fetched.0;
        self.instructions += 1;
        self.psw.address = self.psw.address.plus(fetched.opcode().length());
        if fetched.opcode() == Opcode::EX {
            self.charge(branch::execute_cost(self, fetched));
        }
    }
}
