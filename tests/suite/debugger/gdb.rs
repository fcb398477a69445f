//! The stub, with a real gdb and with bare packets.

use std::{
    io::{BufRead, BufReader, Read, Write},
    process::{Command, Stdio},
};

use super::{assert_in_order, input, lab};
use crate::lab::{Lab, status_and_text, vigil360};

fn packet(body: &str) -> String {
    format!("${body}#{:02x}", body.bytes().fold(0, u8::wrapping_add))
}

/// What gdb prints for `commands`, a line each, once it is connected to `target`.
fn gdb(lab: &Lab, target: &str, commands: &str) -> String {
    let mut gdb = Command::new("gdb-multiarch");
    gdb.current_dir(lab.path("")).args(["-nx", "-batch", "-ex"]);
    gdb.arg(format!("target remote {target}"));
    status_and_text(gdb.args(commands.lines().flat_map(|line| ["-ex", line.trim()]))).1
}

fn pipe() -> String {
    format!("| '{}' debug --gdb layer0.toml", env!("CARGO_BIN_EXE_vigil360"))
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn gdb_breaks_reads_and_runs_in_reverse() {
    let lab = lab();
    let total = lab.address("TOTAL");
    let commands = format!(
        "break KEEP
         continue
         continue
         continue
         print $r5
         print *(int *)0x{total}
         x/i $pc
         reverse-continue
         print $r5
         print TOTAL
         print $cc
         reverse-stepi
         print/x $pc
         delete
         reverse-continue
         print/x $pc"
    );
    assert_in_order(
        &gdb(&lab, &pipe(), &commands),
        &["KEEP ST 5,TOTAL", "$1 = 27", "$2 = 19", "st\t%r5,", "KEEP ST 5,TOTAL"]
            .into_iter()
            .chain(["$3 = 19", "$4 = 10", "$5 = 2", "$6 = 0x40e", "No more reverse", "$7 = 0x400"])
            .collect::<Vec<_>>(),
    );
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn gdb_watches_changes_and_monitors_on_loopback() {
    let lab = lab();
    let mut command = lab.command("debug");
    let mut stub = command.args(["--gdb", "--port=0"]).stderr(Stdio::piped()).spawn().unwrap();
    let mut remarks = BufReader::new(stub.stderr.take().unwrap()).lines().map(Result::unwrap);
    let address =
        remarks.find_map(|line| Some(line.split_once("target remote ")?.1.to_owned())).unwrap();
    assert!(address.starts_with("127.0.0.1:"));
    let commands = "stepi 2
         set $r3 = 3
         set var TOTAL = 100
         watch COPY
         continue
         delete
         monitor catch svc
         continue
         continue
         monitor delete all
         watch TOTAL
         reverse-continue
         monitor who TOTAL";
    let text = gdb(&lab, &address, commands);
    assert!(stub.wait().unwrap().success());
    let forward = ["New value = 106", "SIGINT", "No more reverse-execution history"];
    let back = ["Old value = 106\nNew value = 105", "KEEP ST", "goes from 00000067 to 00000069"];
    assert_in_order(&text, &[&forward[..], &back].concat());
    assert_in_order(&remarks.collect::<String>(), &["Stop 1: SVC 7", "The run has ended. passed"]);
}

#[test]
#[ignore = "needs gdb-multiarch"]
fn the_manuals_session_runs() {
    let page = include_str!("../../../docs/running/gdb.md");
    let commands = page.split_once("```gdb\n").unwrap().1.split_once("```").unwrap().0;
    let commands = commands.replace("vigil360", &format!("'{}'", env!("CARGO_BIN_EXE_vigil360")));
    let mut gdb = Command::new("gdb-multiarch");
    gdb.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/guest-programs/lister"));
    let (status, text) = status_and_text(
        gdb.args(["-nx", "-batch"]).args(commands.lines().flat_map(|it| ["-ex", it])),
    );
    assert_eq!(status, 0, "{text}");
    assert_in_order(
        &text,
        &["Breakpoint 1,", "Breakpoint 1,", "svc\t255", "Breakpoint 1,", "Old value"],
    );
}

#[test]
fn ctrl_c_stops_an_endless_run_and_bad_addresses_are_refused() {
    let lab = Lab::new("AGAIN LA 2,1(2)\n B AGAIN").layer("[limit]\nseconds = 1000000");
    let mut command = lab.command("debug");
    command.arg("--gdb").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut stub = command.spawn().unwrap();
    let requests =
        ["m400,4", "mfffffffe,4", "Mffff,2:0102", "Z0,10000,2", "c"].map(packet).concat();
    stub.stdin
        .take()
        .unwrap()
        .write_all(format!("{requests}\x03{}", packet("D")).as_bytes())
        .unwrap();
    let mut replies = String::new();
    stub.stdout.take().unwrap().read_to_string(&mut replies).unwrap();
    assert_in_order(&replies, &["$4122", "$E", "$E", "$E", "$S02", "$OK"]);
    assert!(stub.wait().unwrap().success());
}

#[test]
fn a_damaged_packet_ends_the_stub_with_a_message() {
    let lab = lab();
    let (status, text) = status_and_text(lab.command("debug").arg("--gdb").stdin(input("$g#00")));
    assert!(status == 2 && text.contains("the talk with gdb has broken down"), "{text}");
    let (status, text) = status_and_text(vigil360().args(["debug", "a.toml", "--port=1"]));
    assert!(status == 2 && text.contains("--gdb"), "{text}");
}
