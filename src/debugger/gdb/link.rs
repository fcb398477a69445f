//! The line to gdb. Reading blocks, so it has a thread, and a moving run can see Ctrl-C arrive.

use std::io::{self, BufReader, BufWriter, Read, Write};

use crossbeam::channel::{self, Receiver};
use gdbstub::conn::{Connection, ConnectionExt};

/// How many bytes may wait to be read.
const QUEUE: usize = 1 << 16;

pub(super) struct GdbConnection {
    /// `None` is the end of the input.
    incoming: Receiver<Option<u8>>,
    peeked: Option<u8>,
    outgoing: BufWriter<Box<dyn Write>>,
}

impl GdbConnection {
    pub(super) fn new(input: impl Read + Send + 'static, output: Box<dyn Write>) -> Self {
        let (sender, incoming) = channel::bounded(QUEUE);
        std::thread::spawn(move || {
            let bytes = BufReader::new(input).bytes().map_while(Result::ok);
            bytes.map(Some).chain([None]).try_for_each(|byte| sender.send(byte))
        });
        Self { incoming, peeked: None, outgoing: BufWriter::new(output) }
    }

    /// What says whether gdb has sent anything, or has gone.
    pub(super) fn bell(&self) -> impl Fn() -> bool + 'static {
        let incoming = self.incoming.clone();
        move || !incoming.is_empty()
    }
}

impl Connection for GdbConnection {
    type Error = io::Error;

    fn write(&mut self, byte: u8) -> io::Result<()> {
        self.outgoing.write_all(&[byte])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.outgoing.flush()
    }
}

impl ConnectionExt for GdbConnection {
    fn read(&mut self) -> io::Result<u8> {
        self.outgoing.flush()?;
        let byte = self.peeked.take().or_else(|| self.incoming.recv().ok().flatten());
        byte.ok_or_else(|| io::ErrorKind::UnexpectedEof.into())
    }

    fn peek(&mut self) -> io::Result<Option<u8>> {
        if self.peeked.is_none() && !self.incoming.is_empty() {
            self.peeked = Some(self.read()?);
        }
        Ok(self.peeked)
    }
}
