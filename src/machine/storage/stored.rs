//! Storage, its keys, the timer and the records on their way, in a snapshot.

use bytes::Bytes;

use super::{
    BLOCK, FETCH_PROTECTED, Keys, Storage, Watch,
    arrivals::{ABOVE_PSWS, Arrival, Arrivals},
    timer::{Timer, time_of},
    valid_size,
};
use crate::{
    arch::{Address, DeviceAddress, Key, Time},
    snapshot::{is_count, record, stored_as},
};

record! {
    Storage {
        bytes: Vec<u8>,
        keys: Keys,
        timer: Timer,
        arrivals: Arrivals [since 2 else Arrivals::default()],
    }
    unsaved { fetch_protected_blocks: 0, watch: Watch::default() }
    check |it| valid_size(it.bytes.len()).is_ok()
        && it.keys.blocks == it.bytes.len() / BLOCK
        && it.keys.iter().all(|key| key & 7 == 0)
        && it.arrivals.list.iter().all(|arrival| arrival.span().end <= it.bytes.len());
    then |it| Self {
        fetch_protected_blocks: it.keys.iter().filter(|&key| key & FETCH_PROTECTED != 0).count(),
        ..it
    };
}

stored_as!(Keys as Vec<u8>, |keys| keys.to_vec(), |keys| Some(Self::new(&keys)));

record! { Arrivals { list: Vec<Arrival> }
    unsaved { start: 0, end: 0, reach: 0 }
    then |mut it| {
        it.measure();
        it
    };
}
record! {
    Arrival {
        device: DeviceAddress,
        ccw_address: Address,
        key: Key,
        data: Bytes,
        lowest: Address,
        backward: bool,
        began: Time,
        per_byte: Time,
        replaced: Vec<u8>,
    }
    check |it| it.per_byte != Time::ZERO
        && it.lowest.index() >= ABOVE_PSWS
        && it.replaced.len() <= it.data.len();
}

record! {
    Timer { next_step: u64 where is_count, next_step_at: Time, expired_at: Option<Time> }
    check |it| [Time::NEVER, time_of(it.next_step)].contains(&it.next_step_at);
}
