//! `vigil360 asm`, and sources in experiment files.

mod doubts;
mod files;
mod language;
mod macros;
mod settings;
mod short;
mod xf;

use std::{collections::BTreeMap, fs, path::PathBuf};

use tempfile::TempDir;
use vigil360::{Assembly, Experiment};

use crate::{
    ibm::media,
    lab::{finish, status_and_text, vigil360},
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const CARD: usize = 80;

struct Folder(TempDir);

impl Folder {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| folder.write(name, text));
        folder
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.0.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    /// Runs the command, checks its exit status, and returns all that it printed.
    #[track_caller]
    fn vigil360(&self, line: &str, status: i32) -> String {
        let (found, printed) =
            status_and_text(vigil360().args(line.split(' ')).current_dir(&self.0));
        assert_eq!(found, status, "{line}\n{printed}");
        printed
    }
}

/// The layer that IPLs `file` from a tape drive (180) or a reader (00C).
fn ipl(device: &str, file: &str, storage: &str) -> String {
    let kind = if device == "180" { "2400" } else { "2540R" };
    format!(
        "storage = '{storage}'\nipl = '{device}'\ntimer = false\n[device]\n{device} = {{ type = '{kind}', file = '{file}' }}\n[until]\nwait_code = '000ABC'\n[limit]\ninstructions = 100000\n"
    )
}

const STOP: &str = " LPSW STOP\nSTOP DC 0D'0',X'0002000000000ABC'\n";

/// Checks that both media load `source`, and that it then runs to its end.
fn loads_and_runs(source: &str, storage: &str) {
    let folder = Folder::with(&[("p.asm", source)]);
    folder.vigil360("asm p.asm -o p.aws -o p.deck -o p.bin", 0);
    let image = folder.read("p.bin");
    assert_eq!(image, Assembly::from_text("p.asm", source).unwrap().image());
    for (device, file) in [("180", "p.aws"), ("00C", "p.deck"), ("180", "p.asm"), ("00C", "p.asm")]
    {
        let layer = folder.0.path().join("run.toml");
        let run = finish(&Experiment::builder().text(layer, ipl(device, file, storage)));
        assert_eq!(run.psw().address.get(), 0xABC, "{file} on {device}");
        let loaded =
            image.iter().zip(run.storage()).position(|(made, found)| *made != 0 && made != found);
        assert_eq!(loaded, None, "{file} on {device}");
    }
}

#[test]
fn ipl_media_start_at_the_operand_of_end() {
    loads_and_runs(
        &format!(" START X'1000'\n DC 99C'A'\nGO BALR 1,0\n USING *,1\n{STOP} END GO"),
        "8K",
    );
}

#[test]
fn ipl_media_start_from_the_psw_at_0_and_load_all_of_low_storage() {
    loads_and_runs(&format!(" USING *,0\n DC A(0,GO),120X'5A'\nGO EQU *\n{STOP} END"), "8K");
}

#[test]
fn ipl_media_load_code_over_the_psw_that_starts_it() {
    loads_and_runs(&format!(" USING *,0\nGO LA 1,1(1,1)\n{STOP} END GO"), "8K");
    loads_and_runs(&format!(" USING *,0\nGO LA 1,1(1,1)\n{STOP} DC 6000X'5A'\n END GO"), "8K");
}

#[test]
fn ipl_media_fill_the_smallest_storage() {
    let source = format!(
        "P CSECT\n USING P,0\n DC A(0,GO)\nGO EQU *\n{STOP} DC (8192-(*-P))AL1((*-P)/32)\n END GO"
    );
    loads_and_runs(&source, "8K");
}

#[test]
fn ipl_media_load_a_large_and_scattered_program() {
    let islands = " DC A(*)\n DS CL999\n".repeat(100);
    loads_and_runs(
        &format!(" START 256\nGO BALR 1,0\n USING *,1\n{STOP}{islands} DC 30000A(*)\n END GO"),
        "256K",
    );
}

#[test]
fn errors_exit_with_2_and_leave_the_old_output_but_write_the_listing() {
    let folder = Folder::with(&[("p.asm", " LR 1,99\n B NOWHERE\n"), ("p.bin", "old")]);
    let printed = folder.vigil360("asm p.asm -o p.bin --listing p.lst", 2);
    assert!(printed.contains("p.asm:1:7") && printed.contains("p.asm:2:4"), "{printed}");
    assert_eq!(folder.text("p.bin"), "old");
    assert!(folder.text("p.lst").contains("*** ERROR: the symbol `NOWHERE`"));
}

#[test]
fn outputs_that_cannot_be_right_are_refused() {
    let folder = Folder::with(&[
        ("p.asm", " START 256\n COPY Q\n"),
        ("q.cpy", " DC F'1'\n"),
        ("v.asm", " DC V(X)"),
        ("empty.asm", "\r\n"),
    ]);
    for (line, cause) in [
        ("asm empty.asm -o p.obj", "empty.asm: is empty"),
        ("asm p.asm -o p.exe", "does not say what to write"),
        ("asm p.asm --listing q.cpy", "part of the source"),
        ("asm p.asm -o p.aws", "where the program starts"),
        ("asm v.asm -o v.bin", "`X` is not in this source"),
    ] {
        assert!(folder.vigil360(line, 2).contains(cause), "{line}");
    }
    folder.vigil360("asm v.asm -o v.obj", 0);
}

#[test]
fn a_loaded_source_starts_at_its_entry_and_its_labels_appear_in_messages() {
    let folder = Folder::with(&[
        ("p.asm", " START 104\n TRAP\n ORG *+400\nGO LR 1,1\nDIVIDE SR 2,2\n DR 2,2\n END GO"),
        ("lib/trap.mac", " MACRO\n TRAP\n DC X'0002000000000BAD'\n MEND"),
        ("run.toml", "include = ['lib']\n[[load]]\nfile = 'p.asm'\n"),
    ]);
    let printed = folder.vigil360("run run.toml", 3);
    assert!(printed.contains("(DIVIDE+2), `DR 2,2`"), "{printed}");
    folder.vigil360("asm p.asm -I lib --symbols p.sym", 0);
    assert!(folder.text("p.sym").starts_with("DIVIDE   000202"));
}

#[test]
fn a_source_in_a_reader_that_is_not_loaded_from_is_text_unless_an_object_deck_is_asked_for() {
    let read = " USING *,0\n DC A(0,GO)\n ORG *+64\n DC A(READ)\n ORG *+52\nCARD DS CL80\nREAD CCW 2,CARD,0,80\nGO SIO X'00C'\nPOLL TIO X'00C'\n BNZ POLL\n";
    let folder = Folder::with(&[("read.asm", &format!("{read}{STOP}")), ("p.asm", "P CSECT\n")]);
    for (format, card) in [("", b"\xD7\x40\xC3\xE2"), (", format = 'object'", b"\x02\xC5\xE2\xC4")]
    {
        let layer = format!(
            "[[load]]\nfile = 'read.asm'\n[device]\n00C = {{ type = '2540R', file = 'p.asm'{format} }}"
        );
        let run = finish(&Experiment::builder().text(folder.0.path().join("run.toml"), layer));
        assert_eq!(&run.storage()[128..132], card);
    }
}

#[test]
fn a_run_shows_every_error_of_its_source() {
    let folder = Folder::with(&[
        ("p.asm", " LR 1,99\n B NOWHERE\n"),
        ("run.toml", &ipl("180", "p.asm", "8K")),
    ]);
    let printed = folder.vigil360("run run.toml", 2);
    assert!(printed.contains("p.asm:1:7") && printed.contains("p.asm:2:4"), "{printed}");
}

/// Runs `job`, a file in `folder`, under TOS. The results go to `out`.
fn under_tos(folder: &Folder, job: &str) {
    for name in ["tos.toml", "tos360.tap"] {
        folder.write(name, fs::read(media(name)).unwrap());
    }
    folder.vigil360(&format!("run tos.toml --attach 00C={job} --out out"), 0);
}

/// Bytes by their section and address.
type Text = BTreeMap<(u8, usize), u8>;

/// The text, and the other cards less their sequence field.
///
/// Two assemblers may divide the same text among TXT cards differently.
fn contents<'a>(cards: &[&'a [u8]]) -> (Text, Vec<&'a [u8]>) {
    let (mut text, mut others) = (BTreeMap::new(), Vec::new());
    for card in cards.iter().filter(|card| card.iter().any(|&column| column != 0x40)) {
        if card.starts_with(b"\x02\xE3\xE7\xE3") {
            let address = u32::from_be_bytes([0, card[5], card[6], card[7]]) as usize;
            let places = (address..).map(|address| (card[15], address));
            text.extend(places.zip(card[16..][..card[11].into()].iter().copied()));
        } else {
            others.push(&card[..76]);
        }
    }
    (text, others)
}

/// Has TOS punch its library of macros, and files them in `lib`.
fn extract_macros(folder: &Folder) {
    folder.write("job.jcl", "// JOB MACROS\n// EXEC SSERV\n PUNCH A.ALL\n/*\n/&\n");
    under_tos(folder, "job.jcl");
    let typed = (' '..='~').chain(['¢', '¬']).filter(|it| !"'&".contains(*it));
    let source: String = typed.clone().map(|it| format!(" DC C'{it}'\n")).collect();
    let codes = Assembly::from_text("codes", &(source + " DC C'''&&'")).unwrap().image();
    let letters: BTreeMap<u8, char> = codes.into_iter().zip(typed.chain(['\'', '&'])).collect();
    let letter = |code| *letters.get(code).unwrap_or(&' ');
    let punched = folder.read("out/00D.deck");
    let cards = punched.chunks(CARD).flat_map(|card| card.iter().map(letter).chain(['\n']));
    for book in cards.collect::<String>().split("CATALS   A.").skip(1) {
        folder.write(&format!("lib/{}.mac", book.split(' ').next().unwrap()), book);
    }
}

#[test]
#[ignore = "needs IBM's media"]
fn our_object_decks_equal_those_of_ibms_assembler() {
    let entries = fs::read_dir(format!("{ROOT}/tests/assembler-sources")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let paths: Vec<PathBuf> =
        paths.filter(|path| path.extension() == Some("asm".as_ref())).collect();
    let sources: Vec<_> = paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let job =
        |source| format!("// JOB COMPARE\n// OPTION DECK\n// EXEC ASSEMBLY\n{source}/*\n/&\n");
    let folder = Folder::with(&[("job.jcl", &sources.iter().map(job).collect::<String>())]);
    under_tos(&folder, "job.jcl");
    // Its only complaints may be an MNOTE (37), and a note of relocatable Y-type constants (46).
    for complaint in folder.text("out/00E.txt").split(" IJQ0").skip(1) {
        assert!(["37", "46"].contains(&&complaint[..2]), "{complaint:.60}");
    }

    let punched = folder.read("out/00D.deck");
    extract_macros(&folder);
    let cards: Vec<_> = punched.chunks(CARD).collect();
    let mut decks = cards.split_inclusive(|card| card.starts_with(b"\x02\xC5\xD5\xC4"));
    for (path, source) in paths.iter().zip(&sources) {
        folder.write("p.asm", source);
        let printed = folder.vigil360("asm p.asm -I lib -o p.obj", 0);
        assert_eq!(
            printed.matches("warning:").count(),
            printed.matches("in `MNOTE").count(),
            "{printed}"
        );
        let ours = folder.read("p.obj");
        let ours: Vec<_> = ours.chunks(CARD).collect();
        assert_eq!(contents(&ours), contents(decks.next().unwrap()), "{}", path.display());
    }
}

const CALLER: &str = "\
MAIN     START 0
         ENTRY LINE
GO       BALR  12,0
         USING *,12
         L     15,=V(FILL)
         BALR  14,15
         L     1,=A(BLOCK)
         SVC   0                  EXCP
         TM    2(1),X'80'
         BO    *+6
         SVC   7                  WAIT
         SVC   14                 EOJ
OUTPUT   CSECT
BLOCK    DC    F'0',F'3',A(PRINT),F'0'  A CCB FOR SYSLST
PRINT    CCW   X'09',LINE,X'20',L'LINE
LINE     DC    CL30'LINKED BY TOS:'
         END   GO
";

const CALLED: &str = "\
FILL     CSECT
         EXTRN LINE
         USING *,15
         L     2,=A(LINE+15)
         MVC   0(11,2),=C'TWO MODULES'
         BR    14
         END
";

#[test]
#[ignore = "needs IBM's media"]
fn the_linkage_editor_of_tos_links_our_object_decks_and_the_program_runs() {
    let folder = Folder::with(&[("caller.asm", CALLER), ("called.asm", CALLED)]);
    folder.vigil360("asm caller.asm -o caller.obj", 0);
    folder.vigil360("asm called.asm -o called.obj", 0);
    let cards = |lines: &[&str]| {
        let constants = lines.iter().map(|line| format!(" DC CL80'{line}'\n")).collect::<String>();
        Assembly::from_text("cards", &constants).unwrap().image()
    };
    let before = cards(&["// JOB LINK", "// OPTION LINK", " INCLUDE"]);
    let after = cards(&["/*", "// EXEC LNKEDT", "// EXEC", "/&&"]);
    folder.write(
        "job.deck",
        [before, folder.read("caller.obj"), folder.read("called.obj"), after].concat(),
    );
    under_tos(&folder, "job.deck");
    let printed = folder.text("out/00E.txt");
    assert!(printed.contains("LINKED BY TOS: TWO MODULES"), "{printed}");
}
