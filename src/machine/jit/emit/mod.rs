//! Turning a plan into host code: the frame of a region here, the instructions by chapter beside.
//!
//! An instruction's code may use RAX, RCX and RDX, and more if it borrows them. It changes nothing
//! of the guest's until its last doubt has passed.

mod access;
mod arrivals;
mod branch;
mod call;
mod characters;
mod count;
mod decimal;
mod fixed;
mod float;
mod logical;
mod scan;

use std::ops::Range;

use iced_x86::{
    MemoryOperand,
    Register::{self, EAX, EDX, RAX},
};

use self::access::Place;
use super::{
    counters::JumpCounters,
    node::{Facts, Method, Node, SecondByte},
    plan::Plan,
    profile::ArrivalChecks,
    runtime::{COPIES, COUNT, NOW, Runtime, cpu},
    x86::{Arg, Assembler, Label, When, at, x86},
};
use crate::{
    arch::{Address, InstructionText, Opcode, instruction::Traits},
    machine::cpu::{timing::Timing, translated::offset},
};

/// Why generated code has returned.
#[derive(Clone, Copy, Debug)]
pub(super) enum Reason {
    /// No region starts at the next instruction.
    Dispatch,
    /// The deadline might come before the clock is next looked at.
    Deadline,
    /// The next instruction is invalid, or privileged and allowed.
    Trap,
    /// The next instruction has met something for which it has no code.
    Doubt,
    /// This register does not hold this address.
    Guess(u8, u32),
    /// The PSW's key is not the one expected.
    Key,
    /// A record is arriving, and the entry of a region with these checks cannot allow for it.
    Arrival(ArrivalChecks),
    /// The next instruction may touch a byte that a channel has yet to store.
    Awaited,
    /// The region has been entered so often that a larger one should pay.
    Outgrown,
    /// The interpreter was called, for this instruction if it did not fetch its own, and has
    /// stopped the CPU or changed code.
    Called(Option<InstructionText>),
}

/// What has yet to be added to [`NOW`] and [`COUNT`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Lag {
    pub(super) time: i64,
    pub(super) instructions: i64,
}

/// A way out of generated code.
#[derive(Clone, Copy, Debug)]
pub(super) struct Exit {
    pub(super) reason: Reason,
    pub(super) region: u32,
    /// The next instruction, unless the PSW has it already.
    pub(super) address: Option<u32>,
    pub(super) lag: Lag,
    /// How often it has been used lately, and the instruction count at the last time.
    pub(super) uses: u32,
    pub(super) last_used: u64,
}

/// In place of the number of an exit: the CPU has stopped at a privileged instruction, or after an
/// SVC, whose number is added. Its state is complete.
pub(super) const PRIVILEGED: usize = 1 << 30;
pub(super) const SUPERVISOR_CALL: usize = PRIVILEGED + 256;

impl Exit {
    /// Exit 0, which the runtime takes.
    pub(super) const DISPATCH: Self = Self {
        reason: Reason::Dispatch,
        region: 0,
        address: None,
        lag: Lag { time: 0, instructions: 0 },
        uses: 0,
        last_used: 0,
    };
}

/// What a region is made for.
#[derive(Clone, Copy)]
pub(super) struct Target<'a> {
    pub(super) runtime: &'a Runtime,
    pub(super) timing: &'a Timing,
    /// The size of storage.
    pub(super) size: u32,
    pub(super) origin: u64,
    pub(super) region: u32,
    /// The host address of the count of entries left.
    pub(super) counter: u64,
    /// Where jumps are counted, if they are.
    pub(super) jumps: Option<&'a JumpCounters>,
}

/// Code that is seldom run and is put after the rest, with the state in which it was set aside.
struct Aside<'a> {
    label: Label,
    index: usize,
    facts: Facts,
    lags: (Lag, Lag),
    doubt: Option<Label>,
    emit: Box<dyn FnOnce(&mut Emitter<'a>)>,
}

struct Emitter<'a> {
    a: Assembler,
    plan: &'a Plan,
    target: Target<'a>,
    exits: &'a mut Vec<Exit>,
    asides: Vec<Aside<'a>>,
    /// The exits whose code is yet to be made.
    ways_out: Vec<(Label, usize)>,
    /// Each node's label, and the lag with which it is entered once that has been settled.
    starts: Vec<(Label, Option<Lag>)>,
    /// The node at hand, and its place in the plan.
    node: &'a Node,
    index: usize,
    facts: Facts,
    /// The lag before the node, and after it.
    before: Lag,
    lag: Lag,
    /// The node's exit for doubts, once it has one.
    doubt: Option<Label>,
    /// How many of [`COPIES`], from the end, the node has borrowed.
    borrowed: usize,
    /// Only if jumps are counted: see [`count::comes_after`].
    comes_after: Vec<Option<usize>>,
    /// The operands that the entry is to compare with the bytes that channels have yet to store.
    known_operands: Vec<Range<i32>>,
}

/// The instructions for which there is code, by the chapter that makes it. For any other instruction
/// the interpreter is called.
macro_rules! chapters {
    ($($chapter:ident: $($mnemonic:ident)*;)*) => {
        fn chapter(opcode: Opcode) -> Option<fn(&mut Emitter<'_>)> {
            match opcode {
                $($(Opcode::$mnemonic)|* => Some(|emitter| emitter.$chapter()),)*
                _ => None,
            }
        }
    };
}

chapters! {
    fixed: LR L LH LTR LCR LPR LNR LM AR A AH ALR AL SR S SH SLR SL CR C CH MR M MH DR D CVB CVD
        ST STH STM CLR CL NR N OR O XR X IC STC LA SPM;
    shift: SLA SRA SLDA SRDA SLL SRL SLDL SRDL;
    immediate: MVI CLI NI OI XI TM;
    fields: AP SP ZAP CP MP DP PACK UNPK MVO MVC MVN MVZ CLC NC OC XC TR TRT ED EDMK;
    floating: LER LE LDR LD LTER LTDR LCER LCDR LPER LPDR LNER LNDR AER AE ADR AD AUR AU AWR AW
        SER SE SDR SD SUR SU SWR SW CER CE CDR CD HER HDR MER ME MDR MD DER DE DDR DD STE STD;
    branch: BCR BC BALR BAL BCTR BCT BXH BXLE;
}

pub(super) fn translates(text: InstructionText) -> bool {
    chapter(text.opcode()).is_some()
}

/// The code of a region. Its exits are added to `exits`.
pub(super) fn region(plan: &Plan, target: Target<'_>, exits: &mut Vec<Exit>) -> Vec<u8> {
    let mut a = Assembler::new(target.origin);
    let mut emitter = Emitter {
        starts: plan.nodes.iter().map(|_| (a.label(), None)).collect(),
        a,
        plan,
        target,
        exits,
        asides: Vec::new(),
        ways_out: Vec::new(),
        node: &plan.nodes[0],
        index: 0,
        facts: Facts::default(),
        before: Lag::default(),
        lag: Lag::default(),
        doubt: None,
        borrowed: COPIES.len(),
        known_operands: Vec::new(),
        comes_after: target.jumps.map(|_| count::comes_after(plan)).unwrap_or_default(),
    };
    emitter.entry();
    (0..plan.nodes.len()).for_each(|index| emitter.instruction(index));
    emitter.finish()
}

impl Emitter<'_> {
    fn entry(&mut self) {
        self.check_clock(0, When::Never);
        self.a.constant(RAX, self.target.counter);
        x86!(self.a; Sub_rm32_imm32 at(RAX, 0), 1;);
        self.leave_before(When::Equal, Reason::Outgrown);
        self.check_arrivals_at_entry();
        if let Some(key) = self.plan.key {
            x86!(self.a; Cmp_rm8_imm8 cpu(offset::KEY), key as i32;);
            self.leave_before(When::NotEqual, Reason::Key);
        }
        self.plan.guesses.iter().for_each(|&guess| self.check_guess(guess));
        self.give_back();
    }

    fn instruction(&mut self, index: usize) {
        let (node, (label, lag)) = (&self.plan.nodes[index], &mut self.starts[index]);
        self.a.bind(*label);
        self.before = *lag.get_or_insert_default();
        (self.node, self.index, self.facts, self.doubt) = (node, index, node.facts, None);
        self.lag = self.before;
        node.guesses.iter().flatten().for_each(|&guess| self.check_guess(guess));
        match node.method {
            Method::Trap => return self.trap(),
            Method::Interpret => return self.interpret(),
            Method::Translate => {}
        }
        if node.subject.is_some() && self.facts.indexed(node.fetched) != node.subject {
            return self.doubt(When::Always);
        }
        if node.second_byte == SecondByte::Storage {
            self.check_arrivals(
                Place { index: Register::None, offset: node.address as i32 + 1 },
                1,
            );
        }
        self.lag.time += node.cost(self.target.timing);
        self.lag.instructions += 1;
        let opcode = node.text.opcode();
        chapter(opcode).expect("the node's method says that there is code")(self);
        if !opcode.has(Traits::BRANCHES) {
            self.give_back();
            self.go(node.next(), true);
        }
    }

    /// Sets aside the code at `label`, which `emit` will make.
    fn aside(&mut self, label: Label, emit: impl FnOnce(&mut Emitter<'_>) + 'static) {
        let (index, lags, doubt) = (self.index, (self.before, self.lag), self.doubt);
        self.asides.push(Aside {
            label,
            index,
            facts: self.facts,
            lags,
            doubt,
            emit: Box::new(emit),
        });
    }

    fn finish(mut self) -> Vec<u8> {
        while let Some(Aside { label, index, facts, lags, doubt, emit }) = self.asides.pop() {
            self.a.bind(label);
            (self.node, self.index, self.doubt) = (&self.plan.nodes[index], index, doubt);
            ((self.before, self.lag), self.facts) = (lags, facts);
            emit(&mut self);
        }
        for (label, exit) in std::mem::take(&mut self.ways_out) {
            self.a.bind(label);
            self.take_exit(exit);
        }
        self.a.finish()
    }

    fn check_guess(&mut self, (register, address): (usize, u32)) {
        if self.facts.addresses[register].is_none() {
            self.facts.addresses[register] = Some(address);
            self.sum(EAX, [register, 0], -(address as i32));
            x86!(self.a; Test_EAX_imm32 EAX, Address::MASK as i32;);
            self.leave_before(When::NotEqual, Reason::Guess(register as u8, address));
        }
    }

    fn take_exit(&mut self, exit: usize) {
        self.a.constant(RAX, exit as u64);
        self.a.jump_to(When::Always, self.target.runtime.leave);
    }

    /// Returns to Rust `when` the flags say so. Gives the label of the code that does.
    fn leave(&mut self, when: When, reason: Reason, address: Option<u32>, lag: Lag) -> Label {
        let (label, exit) = (self.a.label(), self.exits.len());
        self.exits.push(Exit {
            reason,
            region: self.target.region,
            address,
            lag,
            ..Exit::DISPATCH
        });
        if when == When::Always {
            self.a.bind(label);
            self.take_exit(exit);
        } else {
            self.a.jump(when, label);
            self.ways_out.push((label, exit));
        }
        label
    }

    fn leave_before(&mut self, when: When, reason: Reason) {
        self.leave(when, reason, Some(self.node.address), self.before);
    }

    /// Leaves the instruction to the interpreter `when` the flags say so.
    fn doubt(&mut self, when: When) {
        if let Some(label) = self.doubt {
            self.a.jump(when, label);
        } else {
            self.doubt =
                Some(self.leave(when, Reason::Doubt, Some(self.node.address), self.before));
        }
    }

    /// `into` = [`NOW`] + `time`.
    fn later(&mut self, into: Register, time: i64) {
        if let Ok(time) = i32::try_from(time) {
            x86!(self.a; Lea_r64_m into, at(NOW, time););
        } else {
            self.a.constant(RAX, time as u64);
            x86!(self.a; Add_r64_rm64 RAX, NOW; Mov_r64_rm64 into, RAX;);
        }
    }

    /// Moves the clock and the count so that they lag by `lag`. Uses RAX.
    fn settle(&mut self, lag: Lag) {
        if self.lag.time != lag.time {
            self.later(NOW, self.lag.time - lag.time);
        }
        if self.lag.instructions != lag.instructions {
            x86!(self.a; Add_rm64_imm32 COUNT, (self.lag.instructions - lag.instructions) as i32;);
        }
        self.lag = lag;
    }

    /// Leaves unless there is time for node `to` and what follows it. If there is, jumps to it
    /// (`jump` is `Always`) or goes straight on (`Never`).
    fn check_clock(&mut self, to: usize, jump: When) {
        self.later(RAX, self.lag.time + self.plan.reach(to));
        x86!(self.a; Cmp_r64_rm64 RAX, cpu(offset::DEADLINE););
        let when = if jump == When::Always {
            self.a.jump(When::Below, self.starts[to].0);
            When::Always
        } else {
            When::NotBelow
        };
        self.leave(when, Reason::Deadline, Some(self.plan.nodes[to].address), self.lag);
    }

    fn node_at(&self, address: u32) -> Option<usize> {
        self.node.edges.iter().find(|edge| edge.address == address)?.node
    }

    /// Goes on at `address`. If this `is_last` of the node's code, it may run into the next node's.
    fn go(&mut self, address: u32, is_last: bool) {
        let Some(to) = self.node_at(address) else {
            x86!(self.a; Mov_r32_imm32 EDX, address as i32;);
            return self.dispatch();
        };
        let lag = *self.starts[to].1.get_or_insert(self.lag);
        self.settle(lag);
        let jump = if is_last && to == self.index + 1 { When::Never } else { When::Always };
        if self.plan.is_checked(self.index, to) {
            self.check_clock(to, jump);
        } else {
            self.a.jump(jump, self.starts[to].0);
        }
    }

    /// Goes on at `address` `when` the flags say so.
    fn go_if(&mut self, when: When, address: u32) {
        if let Some(to) = self.node_at(address)
            && !self.plan.is_checked(self.index, to)
            && *self.starts[to].1.get_or_insert(self.lag) == self.lag
        {
            return self.a.jump(when, self.starts[to].0);
        }
        let label = self.a.label();
        self.a.jump(when, label);
        self.aside(label, move |emitter| emitter.go(address, false));
    }

    /// Goes on at the address in EDX, within the region if it is one that has been seen.
    fn go_indirect(&mut self) {
        let node = self.node;
        let mut seen = node.edges.iter().filter(|edge| edge.node.is_some());
        let Some(likeliest) = seen.next() else { return self.dispatch() };
        for edge in seen {
            x86!(self.a; Cmp_rm32_imm32 EDX, edge.address as i32;);
            self.go_if(When::Equal, edge.address);
        }
        let elsewhere = self.a.label();
        x86!(self.a; Cmp_rm32_imm32 EDX, likeliest.address as i32;);
        self.a.jump(When::NotEqual, elsewhere);
        self.aside(elsewhere, |emitter| emitter.dispatch());
        self.go(likeliest.address, true);
    }

    /// Goes on in whichever region starts at the address in EDX.
    fn dispatch(&mut self) {
        self.settle(Lag::default());
        self.a.jump_to(When::Always, self.target.runtime.dispatch);
    }

    /// A constant, which is one of the runtime's.
    fn literal(&self, value: u64) -> MemoryOperand {
        self.target.runtime.literal(value)
    }

    fn copy_of(&self, register: usize) -> Option<Register> {
        let place = self.plan.busiest.iter().position(|&busy| busy == register)?;
        (place + self.borrowed < COPIES.len()).then(|| COPIES[place])
    }

    /// A general register, for reading.
    fn gpr(&self, register: usize) -> Arg {
        self.copy_of(register).map_or(cpu(offset::GPR + 4 * register).into(), Arg::from)
    }

    /// A general register, for reading, loaded into `spare` if it has no copy.
    fn gpr_in(&mut self, register: usize, spare: Register) -> Register {
        self.copy_of(register).unwrap_or_else(|| {
            x86!(self.a; Mov_r32_rm32 spare, self.gpr(register););
            spare
        })
    }

    /// Where a new value for a general register is best formed, once no doubt is left.
    fn result_for(&self, register: usize) -> Register {
        self.copy_of(register).unwrap_or(EAX)
    }

    /// Sets a general register, and leaves the flags alone.
    fn set_gpr(&mut self, register: usize, value: Register) {
        x86!(self.a; Mov_rm32_r32 cpu(offset::GPR + 4 * register), value;);
        if let Some(copy) = self.copy_of(register).filter(|&copy| copy != value) {
            x86!(self.a; Mov_r32_rm32 copy, value;);
        }
    }

    /// Frees the first `count` of RSI, RDI, R8, R9, R10 and R11 for the rest of the instruction.
    fn borrow(&mut self, count: usize) {
        self.borrowed = self.borrowed.max(count);
    }

    fn give_back(&mut self) {
        let kept = COPIES.len() - std::mem::take(&mut self.borrowed);
        for (copy, register) in COPIES.into_iter().zip(&self.plan.busiest).skip(kept) {
            x86!(self.a; Mov_r32_rm32 copy, cpu(offset::GPR + 4 * register););
        }
    }
}
