//! Keeps the fuzz targets in step with the code, where no fuzzer is built.

use std::fs;

use vigil360::fuzz::*;

#[test]
fn every_target_survives_every_sample() {
    let targets = [
        tape,
        deck,
        pack,
        object,
        elf,
        configuration,
        assembler,
        experiment,
        snapshot,
        bookkeeping,
        trace,
        debugger,
    ];
    let samples = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/samples")).unwrap();
    let samples: Vec<_> = samples.map(|entry| fs::read(entry.unwrap().path()).unwrap()).collect();
    assert!(samples.len() > 5);
    let starts = samples.iter().map(|sample| &sample[..sample.len().min(4000)]);
    for sample in starts.chain(FILES.map(|(_, contents)| contents)) {
        targets.iter().for_each(|target| target(sample));
    }
}

#[test]
fn an_input_of_the_channel_target_is_a_channel_program() {
    // SIO on the console, and then TCH. The CCW writes the byte that follows it.
    let steps = [[0x70, 0, 0, 0]].into_iter().chain([[3, 0, 0, 0]; 7]).flatten();
    let input: Vec<u8> = steps.chain([0x09, 0, 0, 0x28, 0, 0, 0, 1, 0xC1]).collect();
    assert_eq!(channel(&input).console().trim_end(), "A");
}
