//! The signals that ask a run to end.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

/// Whether Ctrl-C has been pressed, or the process asked to end, since this was first called.
pub(super) fn is_interrupted() -> bool {
    static INTERRUPTED: LazyLock<Arc<AtomicBool>> = LazyLock::new(|| {
        let flag = Arc::default();
        if let Err(error) = listen(&flag) {
            tracing::warn!(%error, "a signal will end the process without results");
        }
        flag
    });
    INTERRUPTED.load(Ordering::Relaxed)
}

fn listen(flag: &Arc<AtomicBool>) -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGHUP, SIGTERM};
        signal_hook::flag::register(SIGTERM, flag.clone())?;
        if !is_under_nohup() {
            signal_hook::flag::register(SIGHUP, flag.clone())?;
        }
    }
    let flag = flag.clone();
    Ok(ctrlc::set_handler(move || flag.store(true, Ordering::Relaxed))?)
}

/// Makes a write past the host's limit on file sizes an error, and not the end of the process.
pub(super) fn survive_size_limit() {
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
}

/// Whether the process began with hang-ups ignored. Where the host does not say, it is taken to
/// be so unless the output goes to a terminal, as it never does under `nohup`.
#[cfg(unix)]
fn is_under_nohup() -> bool {
    use std::io::IsTerminal;
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    match ignored.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok()) {
        Some(mask) => mask >> (signal_hook::consts::SIGHUP - 1) & 1 == 1,
        None => !std::io::stdout().is_terminal(),
    }
}
