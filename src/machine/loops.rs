//! Jumping over loops that provably do nothing.
//!
//! A program that polls a busy device, or spins until an interruption, comes back again and again
//! to the same registers and storage. One round gets a dry run. If it changes no byte, reads neither
//! the timer nor a byte that a channel has yet to store, gets only answers that leave the channels
//! as they are, and ends in the state in which it began, then every round until the next event is
//! the same round. Those can be counted instead of executed, and the result is the same to the bit.

use super::{Deadline, Machine, cpu::Cpu, storage::Marks};
use crate::arch::{Opcode, Psw, Time};
use crate::{machine::cpu::Stop, results::Executed};

/// The most instructions in a round.
const LONGEST_ROUND: usize = 32;

/// One round of a loop that changes nothing.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdleLoop {
    duration: Time,
    instructions: u64,
    /// The privileged instructions in it.
    pub(crate) privileged: Vec<Executed>,
}

impl Machine {
    /// Whether a search for a loop is worth making, although no I/O instruction has prompted one.
    pub(crate) fn may_be_spinning(&self) -> bool {
        !self.cpu.psw.wait && self.quiet_since().is_some()
    }

    /// The loop that the CPU is in, if it will go round unchanged until the next event.
    pub(crate) fn find_loop(&mut self) -> Option<IdleLoop> {
        self.cpu.storage.settle(self.cpu.now);
        let (requests, any_presented) = self.requests();
        if self.loading.is_some() || any_presented || self.cpu.storage.watch.has_linked_store {
            return None;
        }
        let channels = &self.channels;
        let try_round = |cpu: &mut Cpu| {
            let (start, began) = ((cpu.gpr, cpu.fpr, cpu.psw), cpu.now);
            let mut round = IdleLoop::default();
            for _ in 0..LONGEST_ROUND {
                let psw = &cpu.psw;
                let is_plain = !psw.wait
                    && psw.system_mask & requests == 0
                    && psw.problem_state == start.2.problem_state;
                if !is_plain || cpu.storage.watch.is_marked(psw.address, Marks::LINKED_ADDRESS) {
                    return None;
                }
                let address = psw.address;
                let privileged = match cpu.step() {
                    Stop::Deadline => None,
                    Stop::SetMask => Some((Opcode::SSM, None)),
                    Stop::LoadedPsw => Some((Opcode::LPSW, None)),
                    Stop::Io(opcode, device) => {
                        let answer = channels.poll(opcode, device)?;
                        if answer.stored(|address, bytes| cpu.storage.would_notice(address, bytes))
                            == Some(true)
                        {
                            return None;
                        }
                        cpu.psw.condition_code = answer.condition_code();
                        Some((opcode, Some(device)))
                    }
                    _ => return None,
                };
                if let Some((opcode, device)) = privileged {
                    round.privileged.push(Executed { opcode, address, device, psw: cpu.psw });
                }
                round.instructions += 1;
                if cpu.is_disturbed() {
                    return None;
                }
                if cpu.psw == start.2 && (cpu.gpr, cpu.fpr, cpu.psw) == start {
                    return Some(IdleLoop { duration: cpu.now - began, ..round });
                }
            }
            None
        };
        self.cpu.unintercepted(|cpu| cpu.dry_run(try_round))
    }

    /// Counts off as many rounds as end before `deadline` and before anything else can happen, each
    /// `extra` longer than in its dry run. Returns how many.
    pub(crate) fn skip(&mut self, round: &IdleLoop, extra: Time, deadline: Deadline) -> u64 {
        // The timer counts even if it is masked now: a round may open the mask.
        let horizon = deadline.time.min(self.next_event_time(Psw::EXTERNAL_MASK));
        let period = round.duration + extra;
        let by_time = (horizon - self.cpu.now).nanos().saturating_sub(1) / period.nanos();
        let rounds = by_time
            .min(deadline.instructions.saturating_sub(self.cpu.instructions) / round.instructions);
        self.cpu.now += period * rounds;
        self.cpu.count_rounds(rounds);
        self.cpu.instructions += round.instructions * rounds;
        for &Executed { opcode, .. } in &round.privileged {
            self.events.io_instruction += rounds * u64::from(opcode.is_io());
            self.events.lpsw += rounds * u64::from(opcode == Opcode::LPSW);
        }
        self.idle_polls = 0;
        rounds
    }
}
