//! What the debugger shows, and how it takes what is typed.

use super::{assert_in_order, debug, digests, input, lab};
use crate::lab::status_and_text;

#[test]
fn a_listing_has_the_source_and_marks_what_has_changed() {
    let text = debug(&lab(), "step 4;set ADDING+4 1B53;list;list TOTAL 3;list 3000 1");
    assert_in_order(
        &text,
        &[
            "   00040E  1B53            SR    5,3              !  AR 5,3\n",
            "=> 000410  5050 ",
            "| KEEP ST 5,TOTAL\n",
            "| AFTER DOIO 181,WRITE\n",
            "|+&L       MVC   72(4)",
            "0000 0000",
            "| TOTAL DC F'0'\n",
            "4040 4040",
            "   003000  0000            DC    X'0000'\n",
        ],
    );
}

#[test]
fn the_trail_has_what_was_executed_and_the_interruptions_between() {
    let text = debug(&lab(), "c;trail 4");
    let trail = text.split_once("in a disabled wait\n").unwrap().1;
    assert_eq!(trail.lines().count(), 5, "{trail}");
    assert_in_order(
        trail,
        &["| MOVE MVC", "| CALL SVC 7", "-- SVC 7 at", "| CALLED LPSW", "| LAST STOP"],
    );
}

#[test]
fn each_form_of_address_and_value_means_what_it_does_in_the_assembler() {
    let lab = lab();
    let line = 1 + lab.read("guest.asm").lines().position(|it| it.starts_with("KEEP ")).unwrap();
    let text = debug(
        &lab,
        &format!(
            "set r1 TOTAL;set r2=4;set 4(r2,1) C'A''b ';x TEXT;set r3 H'-2';set f2 4110;set COPY F'-3';\
             x 4(R1) 4;x r1 X'2';set psw FF150000 2F000400;registers;x *+6 2;break guest.asm:{line}"
        ),
    );
    assert_in_order(
        &text,
        &[
            "C17D8240",
            "|A'b |",
            "FFFFFFFD",
            "  0000  ",
            "problem state, key 1, cc 2, program mask F; enabled for channel 0 1 2 3 4 5 6, external, machine check",
            "R3  FFFFFFFE",
            "F2  4110000000000000",
            "000406  4130",
            "break at 000410 (KEEP",
        ],
    );
}

#[test]
fn a_channel_program_is_decoded_to_its_end() {
    let text = debug(&lab(), "catch io;c;channel");
    let write = "(WRITE): 01 (write), count 4 at";
    assert_in_order(
        &text,
        &["CSW ", "channel end", "CAW ", write, "chain command, suppress length", "07 (control)"],
    );
    assert!(!text.contains("(READ)"));
}

#[test]
fn a_mistake_gets_help_and_loses_nothing() {
    let mistakes = [
        ("contine", "the nearest one is `continue`"),
        ("step ten", "`ten` is not a whole number"),
        ("back -1", "back [N]: go back"),
        ("step 1 2", "`2` is not expected"),
        ("step 99999999999999999999", "not a whole number"),
        ("break KEPE", "the nearest one is `KEEP`"),
        ("break 401", "is odd"),
        ("break KEEP if", "compares nothing"),
        ("break gest.asm:3", "the nearest one is `guest.asm`"),
        ("watch FFFF 2", "010000 is beyond the 64K"),
        ("x 0 0", "a length is 1 or more"),
        ("catch comand", "the nearest one is `command`"),
        ("catch io 190", "there is no device 190"),
        ("delete 1 9", "there is no stop 9"),
        ("delete", "is missing"),
        ("set r1 123456789", "longer than 4 bytes"),
        ("set r1", "the value is missing"),
        ("set psw 0", "16 hexadecimal digits"),
        ("set TEXT C'€'", "EBCDIC has no"),
        ("goto fault", "no fault fires"),
        ("goto soon", "not a moment"),
        ("printout 181", "not a printer"),
        ("trail 100001", "limit of 100000"),
        ("undo", "no change"),
        ("quit now", "not expected"),
        ("é\u{1B}[2J", "unknown command"),
    ];
    let typed = mistakes.map(|(line, _)| line).join(";");
    let text = debug(&lab(), &format!("break KEEP;c;digest;{typed};digest;c"));
    assert_eq!(digests(&text)[0], digests(&text)[1]);
    assert_in_order(&text, &[&["Instruction 8,"], &mistakes.map(|(_, help)| help)[..]].concat());
    assert!(!text.contains('\u{1B}'));
}

#[test]
fn a_file_of_commands_is_read_however_it_was_saved() {
    let lab = lab();
    let saved = "\u{FEFF}BREAK keep\r\n\r\n# on we go\r\n\tContinue \r\nSTEP\t1,0\r\nGPR\r\n\x1A";
    let (status, text) = status_and_text(lab.command("debug").stdin(input(saved)));
    assert_eq!((status, text), (0, debug(&lab, "break KEEP;continue;step 10;gpr;quit;psw")));
}

#[test]
fn the_manual_has_every_command() {
    let page = include_str!("../../../docs/running/debugger.md");
    let help = debug(&lab(), "help");
    let rows = help
        .lines()
        .skip_while(|line| !line.starts_with("step"))
        .take_while(|line| !line.is_empty());
    let forms: Vec<_> = rows.map(|row| row[..26].trim_end().replace('|', "\\|")).collect();
    assert!(forms.len() > 20, "{help}");
    for form in forms {
        assert!(page.contains(&format!("`{form}`")), "{form}");
    }
}

#[test]
#[cfg(unix)]
fn tab_completes_commands_keywords_and_symbols() {
    let lab = lab();
    let mut command = lab.command("debug");
    command.env("TERM", "xterm");
    let mut terminal = rexpect::session::spawn_command(command, Some(240_000)).unwrap();
    for (keys, answer) in [("b kee\t", "KEEP"), ("catch com\t", "command"), ("rev\t", "continue")] {
        terminal.exp_string("(vigil360) ").unwrap();
        terminal.send(keys).unwrap();
        terminal.flush().unwrap();
        terminal.exp_string(answer).unwrap();
        terminal.send_line("").unwrap();
        terminal.exp_string("\n").unwrap();
    }
}
