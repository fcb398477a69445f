//! IBCDMPRS dumps a full 2314, here and in Hercules: `cargo bench --bench disk`.
//!
//! It needs `hercules`, and the folder that `VIGIL360_MEDIA` names. `docs/reference/disks.md` gives the method.

#[allow(dead_code)]
#[path = "../tests/suite/hercules.rs"]
mod hercules;

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    time::{Duration, Instant},
};

use tempfile::TempDir;
use wait4::Wait4;

use self::hercules::{Hercules, SCRATCH_TAPE};

const SHIPPED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/guest-programs/ibm/utilities");
const SAMPLES: usize = 5;

/// All but the label's cylinder and the table of contents, with two blocks of 44 lines a track.
const PLAN: &str = "FULL 2314 *\nBIG TEXT lines.txt CYL 198 0 0 PS FB 80 3520\n";
const LINES: usize = 198 * 20 * 88 - 88;

/// Nothing shows when the program reaches the wait in which it listens for the request key.
const IPL_PAUSE: Duration = Duration::from_millis(500);

fn prepare(folder: &Path) {
    let media = std::env::var_os("VIGIL360_MEDIA").expect("VIGIL360_MEDIA must name a folder");
    let deck = fs::read(PathBuf::from(media).join("utilities/ibcdmprs.deck")).unwrap();
    let cards = fs::read_to_string(format!("{SHIPPED}/dump.txt")).unwrap().replace("2311", "2314");
    let lines: String = (0..LINES).map(|line| format!("{:079}\n", line.pow(3))).collect();
    let layer = "device.190 = { type = '2314', file = 'full.ckd' }\ndevice.280.save_to = 'ours.aws'
device.00C.file = 'program.deck'\ndevice.00D.file = 'cards.txt'";
    for (name, contents) in [
        ("program.deck", &deck[..]),
        ("cards.txt", cards.as_bytes()),
        ("lines.txt", lines.as_bytes()),
        ("plan", PLAN.as_bytes()),
        ("layer.toml", layer.as_bytes()),
    ] {
        fs::write(folder.join(name), contents).unwrap();
    }
    let mut load = Command::new("dasdload");
    load.args(["-a", "plan", "full.ckd", "0"]).current_dir(folder);
    assert!(load.output().unwrap().status.success());
}

/// The whole command, with its peak resident bytes.
fn here(folder: &Path) -> (Duration, u64) {
    let _ = fs::remove_file(folder.join("ours.aws"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_vigil360"));
    command.arg("run").arg(format!("{SHIPPED}/machine.toml")).arg("layer.toml");
    let began = Instant::now();
    let usage = command.current_dir(folder).stdout(Stdio::null()).spawn().unwrap().wait4().unwrap();
    assert!(usage.status.success());
    (began.elapsed(), usage.rusage.maxrss)
}

/// From the operator's reply to the end, without Hercules's own start or the IPL.
fn in_hercules(folder: &Path) -> Duration {
    fs::write(folder.join("theirs.aws"), SCRATCH_TAPE).unwrap();
    fs::write(folder.join("print.txt"), "").unwrap();
    let devices = "000C 3505 program.deck ebcdic eof\n000D 3505 cards.txt ascii eof trunc
000E 1403 print.txt\n001F 1052-C /\n0190 2314 full.ckd\n0280 3420 theirs.aws";
    let mut hercules = Hercules::start(folder, devices);
    hercules.send("ipl 00C");
    std::thread::sleep(IPL_PAUSE);
    hercules.send("/");
    hercules.wait_for("Enter input");
    std::thread::sleep(IPL_PAUSE / 10);
    let began = hercules.send("/INPUT=1442,00D");
    // It does not announce a wait in which machine checks are enabled.
    while !fs::read_to_string(folder.join("print.txt")).unwrap().contains("IBC163A") {
        assert!(began.elapsed() < Duration::from_secs(300), "the dump does not end");
        std::thread::sleep(Duration::from_millis(5));
    }
    began.elapsed()
}

fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

fn main() {
    let folder = TempDir::new().unwrap();
    let folder = folder.path();
    prepare(folder);
    let rounds: Vec<_> = (0..SAMPLES).map(|_| (in_hercules(folder), here(folder))).collect();
    let read = |name| fs::read(folder.join(name)).unwrap();
    assert!(read("ours.aws") == read("theirs.aws"), "the tapes differ");
    let theirs = median(rounds.iter().map(|round| round.0).collect());
    let ours = median(rounds.iter().map(|round| round.1.0).collect());
    let memory = rounds.iter().map(|round| round.1.1).max().unwrap() as f64 / 1e6;
    let [pack, tape] = ["full.ckd", "ours.aws"].map(|name| read(name).len() as f64 / 1e6);
    println!(
        "| Pack | Tape | Hercules | Here | Ratio | Memory | Times the pack |\n|--:|--:|--:|--:|--:|--:|--:|"
    );
    println!(
        "| {pack:.1} MB | {tape:.1} MB | {theirs:.1?} | {ours:.0?} | {:.1} | {memory:.0} MB | {:.1} |",
        theirs.as_secs_f64() / ours.as_secs_f64(),
        memory / pack
    );
}
