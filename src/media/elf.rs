//! 31-bit s390 ELF files, as GNU ld links them.

use elf::file::{Class, FileHeader};
use elf::{ElfBytes, ParseError, abi, endian::AnyEndian, section::SectionHeader};

use crate::arch::Address;
use crate::results::{Diagnostic, Result};

/// Names past this length are left out: no person would type or read one.
const LONGEST_NAME: usize = 256;

/// A linked program.
pub(crate) struct Executable<'a> {
    pub(crate) entry: Address,
    pub(crate) segments: Vec<Segment<'a>>,
    /// Where two name one address, the better name comes later.
    pub(crate) symbols: Vec<ElfSymbol<'a>>,
}

/// `length` bytes of storage, which hold `bytes` and then zeros.
pub(crate) struct Segment<'a> {
    pub(crate) address: u32,
    pub(crate) length: u32,
    pub(crate) bytes: &'a [u8],
}

pub(crate) struct ElfSymbol<'a> {
    pub(crate) name: &'a str,
    pub(crate) value: u32,
    pub(crate) size: u32,
    /// Where its section ends, if it lies in one that is loaded.
    pub(crate) section_end: Option<u32>,
}

pub(crate) fn is_elf(file: &[u8]) -> bool {
    file.starts_with(&abi::ELFMAGIC)
}

fn damaged(error: ParseError) -> Diagnostic {
    Diagnostic::error(format!("the ELF file is damaged or cut short: {error}"))
}

impl<'a> Executable<'a> {
    pub(crate) fn parse(file: &'a [u8]) -> Result<Self> {
        let elf = ElfBytes::<AnyEndian>::minimal_parse(file).map_err(damaged)?;
        check_kind(&elf.ehdr)?;
        let sections: Vec<SectionHeader> = elf.section_headers().into_iter().flatten().collect();
        let entry = u32::try_from(elf.ehdr.e_entry).ok().filter(|&entry| entry <= Address::MASK);
        let entry = entry.map(Address::new).ok_or_else(|| {
            Diagnostic::error(format!("its entry point {:X} is past 16M", elf.ehdr.e_entry))
        })?;
        Ok(Self {
            entry,
            segments: segments(&elf, &sections)?,
            symbols: symbols(&elf, &sections).map_err(damaged)?,
        })
    }
}

fn check_kind(header: &FileHeader<AnyEndian>) -> Result<()> {
    let (kind, help) = match (header.e_machine, header.class, header.e_type) {
        (abi::EM_S390, Class::ELF32, abi::ET_EXEC) => return Ok(()),
        (abi::EM_S390, Class::ELF64, _) => {
            ("a 64-bit s390x ELF file", "assemble it with `-m31`, and link it with `-m elf_s390`")
        }
        (abi::EM_S390, _, abi::ET_REL) => {
            ("an ELF object file that has not been linked", "link it with `ld -m elf_s390`")
        }
        (abi::EM_S390, ..) => (
            "an ELF file with no fixed addresses",
            "link it statically, without `-pie` or `-shared`",
        ),
        _ => ("an ELF file for another processor", "build it with the tools for s390x-linux-gnu"),
    };
    Err(Diagnostic::error(format!(
        "this is {kind}, and only 31-bit s390 executables can be loaded"
    ))
    .help(help))
}

fn is_loaded(section: &SectionHeader) -> bool {
    section.sh_flags & u64::from(abi::SHF_ALLOC) != 0
        && section.sh_size > 0
        && section.sh_type != abi::SHT_NOTE
}

fn segments<'a>(
    elf: &ElfBytes<'a, AnyEndian>,
    sections: &[SectionHeader],
) -> Result<Vec<Segment<'a>>> {
    // The linker maps the file's own headers ahead of the first section, often over the new PSWs.
    let headers_end =
        sections.iter().filter(|section| is_loaded(section)).map(|section| section.sh_offset).min();
    let mut segments = Vec::new();
    for header in elf.segments().into_iter().flatten() {
        if header.p_type == abi::PT_INTERP {
            return Err(Diagnostic::error("this ELF file needs Linux's dynamic linker")
                .help("link it with `-static -nostdlib`"));
        }
        // One with only a note, such as the build's id, is put where Linux would have it.
        let extent = header.p_vaddr..header.p_vaddr + header.p_memsz;
        let is_wanted = sections.is_empty()
            || sections
                .iter()
                .any(|section| is_loaded(section) && extent.contains(&section.sh_addr));
        if header.p_type != abi::PT_LOAD || !is_wanted {
            continue;
        }
        let bytes = elf.segment_data(&header).map_err(damaged)?;
        let skipped =
            headers_end.filter(|_| header.p_offset == 0).unwrap_or(0).min(header.p_filesz);
        segments.push(Segment {
            address: (header.p_paddr as u32).saturating_add(skipped as u32),
            length: (header.p_memsz.max(header.p_filesz) - skipped) as u32,
            bytes: &bytes[skipped as usize..],
        });
    }
    segments.retain(|segment| segment.length > 0);
    if segments.is_empty() {
        return Err(Diagnostic::error("this ELF file has nothing to load"));
    }
    Ok(segments)
}

fn symbols<'a>(
    elf: &ElfBytes<'a, AnyEndian>,
    sections: &[SectionHeader],
) -> Result<Vec<ElfSymbol<'a>>, ParseError> {
    let Some((table, names)) = elf.symbol_table()? else { return Ok(Vec::new()) };
    let is_named = |kind: u8| !matches!(kind, abi::STT_SECTION | abi::STT_FILE);
    let mut entries: Vec<_> = table
        .iter()
        .filter(|symbol| is_named(symbol.st_symtype()) && !symbol.is_undefined())
        .collect();
    entries.sort_by_key(|symbol| {
        (symbol.st_symtype() != abi::STT_NOTYPE, symbol.st_bind() != abi::STB_LOCAL)
    });
    let mut symbols = Vec::new();
    for entry in entries {
        let name = names.get(entry.st_name as usize)?;
        let section =
            sections.get(usize::from(entry.st_shndx)).filter(|section| is_loaded(section));
        let extent = section.map(|section| section.sh_addr..section.sh_addr + section.sh_size);
        let section_end = extent
            .filter(|extent| extent.contains(&entry.st_value))
            .map(|extent| extent.end as u32);
        if (1..=LONGEST_NAME).contains(&name.len()) && !name.contains(char::is_control) {
            let (value, size) = (entry.st_value as u32, entry.st_size as u32);
            symbols.push(ElfSymbol { name, value, size, section_end });
        }
    }
    Ok(symbols)
}
