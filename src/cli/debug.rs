//! `vigil360 debug`: step forward and backward, by commands or from gdb.

use std::io::{IsTerminal, stdin, stdout};
use std::net::{Ipv4Addr, TcpListener};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{cell::RefCell, path::PathBuf, rc::Rc};

use super::screen::{self, Progress};
use super::{Status, folder::Folder, options::GuestOptions, prompt::Prompt, results::Results};
use crate::debugger::{Debugger, completer, gdb};
use crate::experiment::{Builder, Experiment, Outcome, Registry};
use crate::media::text;
use crate::report::{campaign::repeat, overhead};
use crate::results::{Cell, Diagnostic, Result};

/// A command is being carried out, so Ctrl-C ends only that.
static IS_BUSY: AtomicBool = AtomicBool::new(false);
static INTERRUPTED: AtomicBool = AtomicBool::new(false);

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Experiment files, read as layers from left to right. A campaign's finding opens at its fault
    #[arg(value_name = "FILE.toml", required_unless_present = "resume")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    options: GuestOptions,
    /// Begin at a count of instructions, a process time such as 12.5s, start, end or fault
    #[arg(long, value_name = "WHEN")]
    at: Option<String>,
    /// Begin from a snapshot, with any experiment files as further layers
    #[arg(long, value_name = "FILE")]
    resume: Option<PathBuf>,
    /// The memory that going back may take
    #[arg(long, value_name = "MiB", default_value_t = 256, value_parser = clap::value_parser!(u32).range(1..=1 << 20))]
    history: u32,
    /// Serve gdb on standard input and output, for `target remote | vigil360 debug --gdb ...`
    #[arg(long, help_heading = "gdb")]
    gdb: bool,
    /// Serve gdb on this port of 127.0.0.1 instead; 0 picks a free one
    #[arg(long, value_name = "N", requires = "gdb", help_heading = "gdb")]
    port: Option<u16>,
}

pub(super) fn run(arguments: &Arguments, registry: Registry) -> Status {
    let named = arguments.files.iter().chain(&arguments.resume);
    arguments.options.with_folder(named, |folder| run_into(folder, arguments, registry))
}

fn run_into(folder: Option<&Folder>, arguments: &Arguments, registry: Registry) -> Status {
    let Arguments { files, options, at, resume, history, gdb, port } = arguments;
    let builder = resume.iter().fold(Experiment::builder().registry(registry), Builder::resume);
    let experiment = options.build(files.iter().fold(builder, Builder::file))?;
    let results = folder.map(|folder| Results::prepare(folder, &experiment, &[])).transpose()?;
    let memory = (*history as usize).saturating_mul(1 << 20);
    let mut debugger = Debugger::new(experiment, options.engine, memory)?;
    // A layer that is a pipe has been read already, and is no finding.
    let mut layers = files.iter().filter(|file| file.is_file()).flat_map(|file| text::read(file));
    let is_finding = layers.any(|layer| layer.starts_with(repeat::HEADING));
    if is_finding {
        debugger.single_out_last_fault();
    }
    let opening = match at.as_deref().or(is_finding.then_some("fault")) {
        Some(when) => format!("goto {when}"),
        None => "where".into(),
    };
    let mut status = 0;
    if *gdb {
        screen::remark(open(&mut debugger, &opening, at.is_some())?.trim_end());
        serve(&mut debugger, *port)?;
    } else {
        let mut session = Session::new(&mut debugger);
        screen::say(&session.attended(|debugger| open(debugger, &opening, at.is_some()))?);
        status = session.converse();
    }
    if let Some(mut results) = results {
        let run = debugger.replay(&mut results);
        let mut summary = run.summary();
        let tables = overhead::of_run(&summary);
        results.write_run(&run, &mut summary, &tables)?;
    }
    Ok(status)
}

/// Gives the first command. A finding whose fault no longer fires opens at the beginning.
fn open(debugger: &mut Debugger, command: &str, is_asked_for: bool) -> Result<String> {
    debugger.execute(command).or_else(|mistake| {
        if is_asked_for {
            return Err(mistake);
        }
        screen::complain(&Diagnostic::warning(mistake.message()));
        debugger.execute("where")
    })
}

fn serve(debugger: &mut Debugger, port: Option<u16>) -> Result<()> {
    let Some(port) = port else { return gdb::serve(debugger, stdin(), stdout(), screen::remark) };
    let connection = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).and_then(|listener| {
        screen::remark(&format!("Waiting for gdb: target remote {}", listener.local_addr()?));
        let (stream, _) = listener.accept()?;
        stream.set_nodelay(true)?;
        Ok((stream.try_clone()?, stream))
    });
    let (input, output) = connection
        .map_err(|error| Diagnostic::error(format!("port {port} cannot be served: {error}")))?;
    gdb::serve(debugger, input, output, screen::remark)
}

/// The debugger with a person, or a file of commands, at the other end.
struct Session<'a> {
    debugger: &'a mut Debugger,
    /// There is a progress line while a command is being carried out.
    progress: Rc<RefCell<Option<Progress>>>,
}

impl<'a> Session<'a> {
    fn new(debugger: &'a mut Debugger) -> Self {
        let handler = || {
            if !IS_BUSY.load(Relaxed) {
                std::process::exit(Outcome::Interrupted.exit_status().into());
            }
            INTERRUPTED.store(true, Relaxed);
        };
        if let Err(error) = ctrlc::set_handler(handler) {
            tracing::warn!(%error, "Ctrl-C will end the debugger, and not just a command");
        }
        let progress = Rc::new(RefCell::new(None::<Progress>));
        let line = Rc::clone(&progress);
        debugger.attend(Box::new(move |run| {
            if let Some(progress) = &mut *line.borrow_mut() {
                progress.update(|| {
                    format!(
                        "Passing instruction {}, {}",
                        Cell::Count(run.instructions()),
                        run.process_time()
                    )
                });
            }
            INTERRUPTED.load(Relaxed)
        }));
        Self { debugger, progress }
    }

    fn attended<T>(&mut self, work: impl FnOnce(&mut Debugger) -> T) -> T {
        self.progress.replace(Some(Progress::new()));
        IS_BUSY.store(true, Relaxed);
        let result = work(self.debugger);
        self.progress.take();
        result
    }

    /// Takes commands until `quit` or the end of the input, and returns the exit status.
    fn converse(&mut self) -> u8 {
        let is_typed = stdin().is_terminal();
        if is_typed {
            screen::say("`help` lists the commands.\n");
        }
        let mut prompt = Prompt::new(completer(self.debugger.run().symbols().clone()));
        let mut last = String::new();
        while !self.debugger.has_quit() {
            // What follows in a file of commands counts on the last one having been completed.
            if INTERRUPTED.swap(false, Relaxed) && !is_typed {
                return Outcome::Interrupted.exit_status();
            }
            IS_BUSY.store(false, Relaxed);
            let Some(line) = prompt.line("(vigil360) ") else { break };
            if !(is_typed && line.trim().is_empty() && Debugger::repeats(&last)) {
                last = line;
            }
            match self.attended(|debugger| debugger.execute(&last)) {
                Ok(reply) => screen::say(&reply),
                Err(mistake) => screen::complain(&mistake),
            }
        }
        IS_BUSY.store(false, Relaxed);
        0
    }
}
