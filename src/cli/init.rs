//! `vigil360 init`: the built-in guest's sources and experiment files, as a folder.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::{Status, screen};
use crate::results::{Diagnostic, Result};

macro_rules! embed {
    ($($source:literal)*; $($layer:literal)*) => {
        &[
            $(($source, include_str!(concat!("../../guest-programs/os/", $source))),)*
            $((concat!("monitors/", $layer), include_str!(concat!("../../monitors/", $layer))),)*
        ]
    };
}

/// The name and text of each file.
const FILES: &[(&str, &str)] = embed! {
    "system.toml" "tape-fault.toml" "cards.txt"
    "system.asm" "nucleus.asm" "tables.asm" "jobmacs.asm" "sysmacs.asm" "blocks.asm" "lowcore.asm"
    "dispatch.asm" "svc.asm" "cancel.asm" "channel.asm" "request.asm" "drivers.asm"
    "joba.asm" "jobb.asm" "jobc.asm" "sweep.toml" "race-sweep.toml";
    "trace.toml" "trace-csv.toml" "perfetto.toml" "latency.toml" "jobs.toml" "jobs-ibm.toml"
    "profile.toml" "pseudo-svc.toml" "region.toml" "tape-errors.toml" "printer-jam.toml"
    "carry-on.toml" "redirect.toml" "watch.toml" "watch.rhai" "masked.toml" "masked.rhai"
    "sense-first.toml" "sense-first.rhai" "dusty-tape.toml" "dusty-tape.rhai"
};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// The folder, which is made if need be. No file in it is replaced
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub(super) fn run(Arguments { folder }: &Arguments) -> Status {
    write(folder)?;
    screen::say(&format!(
        "Wrote {} files into {}. Begin reading at system.asm, and run it from that folder:\n\n  \
         vigil360 run system.toml                                the system as it is\n  \
         vigil360 run system.toml tape-fault.toml --out results  with the demo's tape error\n  \
         vigil360 run system.toml monitors/profile.toml          with one of the ready layers\n  \
         vigil360 overhead system.toml                           bare and monitored\n",
        FILES.len(),
        folder.display()
    ));
    Ok(0)
}

/// Writes every file, unless the folder has something by one of their names.
pub(super) fn write(folder: &Path) -> Result<()> {
    let mut paths = FILES.iter().map(|(name, _)| folder.join(name));
    if let Some(taken) = paths.find(|path| path.symlink_metadata().is_ok()) {
        return Err(Diagnostic::error("is there already, so nothing was written")
            .in_file(taken)
            .help("name another folder"));
    }
    fs::create_dir_all(folder.join("monitors"))
        .and_then(|()| {
            FILES.iter().try_for_each(|(name, text)| {
                File::create_new(folder.join(name))?.write_all(text.as_bytes())
            })
        })
        .map_err(|error| Diagnostic::error(format!("cannot be written: {error}")).in_file(folder))
}
