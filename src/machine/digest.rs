//! One hash over all that the guest can see or has made.

use xxhash_rust::xxh3::Xxh3;

use super::Machine;
use crate::{
    arch::Time,
    machine::{
        channel::{Channels, Unit},
        devices::Device,
    },
    media::{
        library::Contents,
        pack::{Pack, Spot},
        tape::{Record, Tape},
        transcript::Transcript,
    },
};

/// XXH3-128 over fields that each begin with their length, so no two sequences give the same bytes.
struct Hasher(Xxh3);

impl Hasher {
    fn number(&mut self, number: u64) {
        self.0.update(&number.to_be_bytes());
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.update(bytes);
    }

    fn text(&mut self, text: &Transcript) {
        self.number(text.len() as u64);
        text.pieces().for_each(|piece| self.0.update(piece.as_bytes()));
    }

    fn tape(&mut self, tape: &Tape) {
        self.number(tape.records.len() as u64);
        for record in &tape.records {
            self.number(match record {
                Record::Block(_) => 0,
                Record::BadBlock(_) => 1,
                Record::TapeMark => 2,
                Record::Unreadable => 3,
            });
            self.bytes(record.data().map_or(&[], |data| data));
        }
    }

    fn pack(&mut self, pack: &Pack) {
        self.number(pack.cylinders().into());
        pack.tracks().for_each(|track| self.bytes(track.bytes()));
        for (track, spot) in pack.spoiled() {
            self.number(track as u64);
            self.number(if let Spot::Record(index) = spot { index as u64 } else { u64::MAX });
        }
    }

    fn drive(&mut self, channels: &Channels, unit: &Unit) {
        for medium in channels.results_of(unit.address) {
            match &medium.contents {
                Contents::Tape(tape) => self.tape(tape),
                Contents::Pack(pack) => self.pack(pack),
            }
        }
    }

    /// The logical records of a device's media, whatever file format they came in.
    fn media(&mut self, channels: &Channels, unit: &Unit) {
        let device = &unit.device;
        match device {
            Device::Tape(_) | Device::Disk(_) => self.drive(channels, unit),
            Device::Reader(reader) => self.bytes(reader.deck().bytes()),
            Device::Printer(printer) => self.text(printer.paper()),
            Device::Console(console) => self.text(console.paper()),
            Device::Punch(_) | Device::SerialPunch(_) | Device::StandIn(_) => {}
        }
        if let Some(cards) = device.punched() {
            self.number(cards.len() as u64);
            cards.iter().for_each(|card| self.bytes(card));
        }
    }
}

impl Machine {
    pub(crate) fn digest(&self, process_time: Time) -> String {
        let cpu = &self.cpu;
        let mut hasher = Hasher(Xxh3::new());
        let registers = cpu.gpr.iter().map(|&word| u64::from(word)).chain(cpu.fpr);
        for number in [cpu.psw.bits(), cpu.instructions, process_time.nanos(), self.trail]
            .into_iter()
            .chain(registers)
        {
            hasher.number(number);
        }
        hasher.bytes(cpu.storage.bytes());
        hasher.bytes(cpu.storage.keys());
        for unit in self.channels.units() {
            hasher.number(unit.address.get().into());
            hasher.media(&self.channels, unit);
        }
        format!("{:032X}", hasher.0.digest128())
    }
}
