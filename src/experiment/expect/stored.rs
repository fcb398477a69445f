//! The checks that are still to be made, in a snapshot.

use super::{Bounds, Expectation, Paper, Place, Statistic, Test};
use crate::{
    arch::{Address, DeviceAddress},
    snapshot::{choice, record},
};

record! { Expectation { name: String, test: Test } }

choice! {
    Test {
        0 => Appears { paper: Paper, text: String, times: Bounds },
        1 => Number { place: Place, bounds: Bounds },
        2 => Packed { place: Place, bounds: Bounds },
        3 => Bytes { place: Place, bytes: Vec<u8> },
        4 => Text { place: Place, bytes: Vec<u8> },
        5 => Measure { name: String, statistic: Statistic, bounds: Bounds },
    }
}
choice! { Paper { 0 => Console, 1 => Printers(printers: Vec<DeviceAddress>) } }
choice! { Place { 0 => Register(number: usize), 1 => Storage { address: Address, length: usize } } }
choice! {
    Statistic {
        0 => Count, 1 => Total, 2 => Least, 3 => Mean, 4 => P50, 5 => P90, 6 => P99, 7 => Worst,
    }
}

impl Expectation {
    /// Whether it can be judged on a machine with `size` bytes of storage.
    pub(in crate::experiment) fn fits(&self, size: usize) -> bool {
        let exists = |place: &Place| match *place {
            Place::Register(number) => number < 16,
            Place::Storage { address, length } => address.index().saturating_add(length) <= size,
        };
        match &self.test {
            Test::Appears { paper: Paper::Printers(all), .. } => all.is_sorted_by(|a, b| a < b),
            Test::Appears { .. } | Test::Measure { .. } => true,
            Test::Number { place, .. } => exists(place) && (1..=8).contains(&place.length()),
            Test::Packed { place, .. } | Test::Bytes { place, .. } | Test::Text { place, .. } => {
                exists(place)
            }
        }
    }
}
