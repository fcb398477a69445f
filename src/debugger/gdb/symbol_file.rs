//! The ELF file that gdb fetches from the stub, and which holds no code.
//!
//! It gives gdb the byte order, the labels and the source lines. It also says that there is no
//! stack: gdb cannot so much as step if it looks for a caller's frame and fails.

use std::collections::BTreeMap;

use crate::{
    asm::Kind,
    debugger::{Debugger, sources::Statement},
};

/// Appends numbers, most significant byte first, each as wide as its type.
macro_rules! put {
    ($out:expr, $($number:expr),*) => {{ $($out.extend($number.to_be_bytes());)* }};
}

const HEADER_SIZE: usize = 52;
const MACHINE_S390: u16 = 22;

/// The types of section.
const PROGBITS: u32 = 1;
const SYMTAB: u32 = 2;
const STRTAB: u32 = 3;
const NOBITS: u32 = 8;

/// The places of two sections in the table.
const TEXT: u16 = 1;
const STRINGS: u16 = 2;

/// DWARF 2: the layouts of the entries that [`information`] writes, in the order of their codes.
/// Each is its code, tag and whether it has children, and then pairs of an attribute and a form.
const ABBREVIATIONS: &[&[u8]] = &[
    // The unit: name, language, first and last address, and the offset of its lines.
    &[1, 0x11, 1, 0x03, 0x08, 0x13, 0x05, 0x11, 0x01, 0x12, 0x01, 0x10, 0x06, 0, 0],
    // A base type: name, size and encoding.
    &[2, 0x24, 0, 0x03, 0x08, 0x0B, 0x0B, 0x3E, 0x0B, 0, 0],
    // An array of a type, and its count.
    &[3, 0x01, 1, 0x49, 0x13, 0, 0],
    &[4, 0x21, 0, 0x37, 0x06, 0, 0],
    // A variable: name, type, that it is global, and its location.
    &[5, 0x34, 0, 0x03, 0x08, 0x49, 0x13, 0x3F, 0x0C, 0x02, 0x0A, 0, 0],
    &[0],
];

const LANGUAGE_ASSEMBLER: u16 = 0x8001;

pub(super) fn of(debugger: &Debugger) -> Vec<u8> {
    let size = debugger.run().storage().len() as u32;
    let (mut strings, mut symbols) = (vec![0], vec![0; 16]);
    for (name, address, _) in debugger.run().symbols().labels() {
        // It is global, and has no type or size.
        put!(symbols, string(&mut strings, name), address.get(), 0_u32, 0x1000_u16, TEXT);
    }
    let sections = [
        (".symtab", SYMTAB, symbols),
        (".debug_abbrev", PROGBITS, ABBREVIATIONS.concat()),
        (".debug_info", PROGBITS, information(debugger, size)),
        (".debug_line", PROGBITS, lines(debugger)),
        (".debug_frame", PROGBITS, frames()),
    ];
    let sections = sections.map(|(name, kind, bytes)| (string(&mut strings, name), kind, bytes));
    let (text, own) = (string(&mut strings, ".text"), string(&mut strings, ".strtab"));

    let (mut body, mut table) = (Vec::new(), vec![0; 40]);
    // All storage is one section, which is writable, allocated and executable.
    put!(table, text, NOBITS, 7_u32, 0_u32, 0_u32, size, 0_u32, 0_u32, 1_u32, 0_u32);
    for (name, kind, bytes) in [(own, STRTAB, strings)].into_iter().chain(sections) {
        let (offset, length) = ((HEADER_SIZE + body.len()) as u32, bytes.len() as u32);
        let [link, locals, entry] =
            if kind == SYMTAB { [STRINGS.into(), 1, 16] } else { [0_u32; 3] };
        put!(table, name, kind, 0_u32, 0_u32, offset, length, link, locals, 1_u32, entry);
        body.extend(bytes);
    }
    // It is a 32-bit, big-endian executable with no program headers.
    let mut header = b"\x7FELF\x01\x02\x01\0\0\0\0\0\0\0\0\0".to_vec();
    put!(
        header,
        2_u16,
        MACHINE_S390,
        1_u32,
        0_u32,
        0_u32,
        (HEADER_SIZE + body.len()) as u32,
        0_u32
    );
    put!(header, HEADER_SIZE as u16, 0_u32, 40_u16, (table.len() / 40) as u16, STRINGS);
    [header, body, table].concat()
}

/// Appends `text` and a zero, and gives its offset.
fn string(out: &mut Vec<u8>, text: &str) -> u32 {
    let offset = out.len() as u32;
    out.extend(text.bytes().chain([0]));
    offset
}

fn with_length(body: &[u8]) -> Vec<u8> {
    [&(body.len() as u32).to_be_bytes(), body].concat()
}

/// A number in DWARF's signed form. One that is not negative reads the same in the unsigned form.
fn varying(out: &mut Vec<u8>, mut number: i64) {
    while !(-64..64).contains(&number) {
        out.push(number as u8 | 0x80);
        number >>= 7;
    }
    out.push(number as u8 & 0x7F);
}

/// One unit, with a variable for each label of data: a byte, halfword or fullword, or else bytes.
fn information(debugger: &Debugger, size: u32) -> Vec<u8> {
    let mut out = Vec::new();
    // An entry's offset counts the length that will come before all this.
    let here = |out: &[u8]| out.len() as u32 + 4;
    put!(out, 2_u16, 0_u32, 4_u8, 1_u8);
    // The name's ending tells gdb that no label has a prologue to skip.
    string(&mut out, "guest.s");
    put!(out, LANGUAGE_ASSEMBLER, 0_u32, size, 0_u32);
    let (signed, unsigned) = (5_u8, 7_u8);
    let types = [("byte", 1_u8, unsigned), ("halfword", 2, signed), ("fullword", 4, signed)];
    let [byte, halfword, fullword] = types.map(|(name, size, encoding)| {
        let offset = here(&out);
        out.push(2);
        string(&mut out, name);
        put!(out, size, encoding);
        offset
    });
    let labels = debugger.run().symbols().labels();
    for (name, address, length) in labels.filter(|it| debugger.sources.is_data(it.1)) {
        let kind = match length {
            1 => byte,
            2 => halfword,
            4 => fullword,
            _ => {
                let offset = here(&out);
                put!(out, 3_u8, byte, 4_u8, length, 0_u8);
                offset
            }
        };
        out.push(5);
        string(&mut out, name);
        // The location is five bytes: "the address is", and the address.
        put!(out, kind, 1_u8, 5_u8, 3_u8, address.get());
    }
    out.push(0);
    with_length(&out)
}

/// The line of each instruction. Each stretch of instructions is a sequence of its own.
fn lines(debugger: &Debugger) -> Vec<u8> {
    const COPY: u8 = 1;
    const ADVANCE_LINE: u8 = 3;
    const SET_FILE: u8 = 4;
    const SET_ADDRESS: [u8; 3] = [0, 5, 2];
    const END_SEQUENCE: [u8; 3] = [0, 1, 1];
    // The least instruction length, that each row is a statement, the unused line base and range,
    // the number of operands of each standard opcode, and an empty list of folders.
    let mut header = vec![1, 1, 0, 1, 10, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0];
    let (mut files, mut program) = (BTreeMap::new(), Vec::new());
    let all = debugger.sources.statements().filter(|(_, it)| it.kind == Kind::Instruction);
    let all: Vec<(_, &Statement)> = all.collect();
    for stretch in all.chunk_by(|(address, it), (next, _)| address.plus(it.length) == **next) {
        let (mut last, mut end) = (1, 0);
        for (address, Statement { path, line, length, .. }) in stretch {
            let next = files.len() as i64 + 1;
            let file = *files.entry(path).or_insert_with(|| {
                let path = std::path::absolute(&**path).unwrap_or_else(|_| path.to_path_buf());
                string(&mut header, &path.to_string_lossy());
                header.extend([0; 3]);
                next
            });
            program.push(SET_FILE);
            varying(&mut program, file);
            program.push(ADVANCE_LINE);
            varying(&mut program, i64::from(*line) - last);
            program.extend(SET_ADDRESS);
            put!(program, address.get(), COPY);
            (last, end) = ((*line).into(), address.get() + *length as u32);
        }
        program.extend(SET_ADDRESS.into_iter().chain(end.to_be_bytes()).chain(END_SEQUENCE));
    }
    header.push(0);
    with_length(&[vec![0, 2], with_length(&header), program].concat())
}

/// One rule for every address: the frame is at R15, and R14 holds no caller's address.
fn frames() -> Vec<u8> {
    let common = [0xFF, 0xFF, 0xFF, 0xFF, 1, 0, 1, 0x7C, 14, 0x0C, 15, 0, 0x07, 14, 0, 0];
    let everywhere = [0, 0, 1_u32 << 24].map(u32::to_be_bytes).concat();
    [with_length(&common), with_length(&everywhere)].concat()
}
