use vigil360::{Address, Assembly};

use super::short::{assemble, assembles_to, fails_with, shown, warns_with};

#[test]
fn each_instruction_format_takes_explicit_operands() {
    assembles_to(" AR 1,2\n SPM 3\n SVC 200\n BR 14\n NOPR 0", "1A12 0430 0AC8 07FE 0700");
    assembles_to(
        " L 1,4(2,3)\n L 1,4(2)\n L 1,4(,3)\n BNE 8(,1)",
        "58123004 58120004 58103004 47701008",
    );
    assembles_to(
        " LM 14,12,12(13)\n SLL 1,2\n MVI 1(2),C'A'\n SIO X'00E'",
        "98ECD00C 89100002 92C12001 9C00000E",
    );
    assembles_to(
        " MVC 1(256,2),3(4)\n MVC 0(0,1),0(2)\n AP 1(16,2),3(1,4)",
        "D2FF20014003 D20010002000 FAF020014003",
    );
}

#[test]
fn an_address_takes_the_least_displacement_and_then_the_highest_register() {
    assembles_to(
        "S EQU *\n USING S,9\n USING S,3\n USING A,2\n B S\nA B A\n DROP 2\n B A",
        "47F09000 47F02000 47F09004",
    );
    assembles_to(" USING *,10,11\n LA 1,*+4100", "4110B004");
}

#[test]
fn register_zero_as_a_base_is_zero() {
    assembles_to(" START 8\n USING *,0\n B *", "0000000000000000 47F00008");
    assembles_to(" USING 0,0\n NOPR 0\n B *", "0700 47F00002");
    fails_with("A B A", "`A` is not addressable");
}

#[test]
fn lengths_are_implied_by_the_leftmost_term() {
    assembles_to(
        " USING D,1\n MVC A+1,B\n AP A,B\n LA 2,L'B\n MVC B(L'A-1),A\nD DSECT\nA DS CL5\nB DS PL3",
        "D20410011005 FA4210001005 41200003 D20310051000",
    );
}

#[test]
fn literals_are_pooled_once_and_by_size() {
    assembles_to(
        " USING *,1\n CLC =C'ABC',=H'1'\n L 2,=F'2'\n L 2,=f'2'\n LD 0,=D'1'",
        "D50210261024 58201020 58201020 68001018 000000000000 4110000000000000 00000002 0001 C1C2C3",
    );
    assembles_to(
        " USING *,1\n L 2,=A(*)\n L 2,=A(*)\n LTORG",
        "58201008 5820100C 00000000 00000004",
    );
}

#[test]
fn constants_are_padded_and_truncated_on_their_own_side() {
    assembles_to(
        " DC CL3'A',CL1'AB',C'''&&',XL2'1',XL1'1234',BL2'101'",
        "C14040 C1 7D50 0001 34 0005",
    );
    assembles_to(
        " DC P'-1.25',PL3'7',PL1'123',Z'-12',ZL3'4',2P'1,2'",
        "125D 00007C 3C F1D2 F0F0C4 1C2C1C2C",
    );
    assembles_to(
        " DC C'A',H'-2',FL3'1',F'3',2AL1(*,7),Y(1),S(4(5))",
        "C100 FFFE 000001 00 00000003 0C070E07 0001 5004",
    );
}

#[test]
fn numbers_are_scaled_and_rounded_exactly() {
    assembles_to(" DC HS6'-25.46',HS4E-1'35',FS12'3.50E-2'", "F9A3 0038 0000008F");
    assembles_to(" DC E'46.415',E'-.1',ES2'1',E'.99999999'", "422E6A3D C019999A 43001000 41100000");
    assembles_to(" DC D'.1',L'.1'", "401999999999999A 4019999999999999 329999999999999A");
    fails_with(" DC E'1E76'", "out of floating-point range");
    warns_with(" DC H'32768'", "does not fit in 16 bits");
}

#[test]
fn bit_lengths_pack_fields_together() {
    assembles_to(" DC FL.13'579'", "1218");
    assembles_to(" DC FL.10'161,21,57'", "284150E4");
    assembles_to(" DC 3BL.3'101',AL.4(15),C'A'", "B6F8 C1");
}

#[test]
fn org_cnop_and_ccw_move_the_location_counter() {
    assembles_to(
        "T DC 4X'FF'\n ORG T+1\n DC X'00'\n ORG\n DC X'01'\n CNOP 2,8\n CCW 2,T+1,X'20',80",
        "FF00FFFF 01 00 07000700 000000000000 0200000120000050",
    );
}

#[test]
fn sections_follow_one_another_and_resolve_each_other() {
    let source = "A CSECT\n DC V(B)\nB CSECT\n DC A(C)\nA CSECT\n DC A(B+1)\n COM\nC DS F\n END B";
    assembles_to(source, "00000008 00000009 00000010");
    assert_eq!(assemble(source).entry(), Some(Address::new(8)));
    let errors = super::Folder::with(&[("p.asm", " DC V(ELSE)")]).vigil360("asm p.asm -o p.bin", 2);
    assert!(errors.contains("`ELSE` is not in this source"));
}

#[test]
fn equ_may_use_later_symbols_but_not_itself() {
    assembles_to("A EQU B+1\nB EQU E-S\nS DC AL1(A)\nE EQU *", "02");
    fails_with("A EQU B\nB EQU A", "circular");
}

#[test]
fn cards_continue_in_column_72_and_carry_sequence_numbers() {
    let first = format!("{:<67}C'BAX00000010", " DC");
    assembles_to(&format!("{first}\n{:<72}00000020", "               C'"), "C2C1C3");
    assembles_to(&format!("{:<71}X\n               X'02'", " DC X'01',   FIRST"), "0102");
    assembles_to(&format!(" DC X'01' {}\n DC X'02'", "remark".repeat(11)), "0102");
    assembles_to(" ICTL 5,60\n1234 DC X'01'", "01");
}

#[test]
fn cards_that_look_mistyped_are_warned_of() {
    warns_with(&format!(" LR 1,2 {}\n\t\tLR 3,4", "x".repeat(66)), "the next line is remarks too");
    warns_with(&format!(" DC C'{}'", "x".repeat(70)), "no continuation follows");
    warns_with(&format!(" ISEQ 73,80\n{0:72}20\n{0:72}10", " LR 1,2"), "out of sequence");
}

#[test]
fn constants_take_several_operands_and_the_external_dummy_types() {
    assembles_to(
        "A DXD C\nB DXD D\n DC Q(A,B),X'01,02'\n CXD",
        "00000000 00000008 0102 0000 00000010",
    );
}

#[test]
fn several_errors_are_shown_with_file_line_and_text() {
    let errors =
        Assembly::from_text("p.asm", "LOOP LR 1,16\n LX 1,2\n B LOPP\nLOOP DS F").unwrap_err();
    let text = shown(&errors);
    assert_eq!(errors.len(), 4, "{text}");
    for expected in [
        "p.asm:1:11",
        "p.asm:2:2",
        "3 |  B LOPP\n  |    ^^^^",
        "did you mean `LOOP`",
        "defined twice",
    ] {
        assert!(text.contains(expected), "{text}");
    }
}

#[test]
fn what_the_machine_would_refuse_is_a_warning() {
    warns_with(" L 1,2", "a multiple of 4");
    warns_with(" DR 1,2", "even register");
    warns_with(" LER 0,1", "0, 2, 4 or 6");
}

#[test]
fn sizes_past_the_address_space_are_refused() {
    fails_with(" DC 16777215CL256' '", "passes the last address");
    fails_with(&format!(" DC A({}1{})", "(".repeat(500), ")".repeat(500)), "limit of 64");
}

#[test]
fn a_floating_zero_is_a_true_zero_whatever_its_sign() {
    assembles_to(" DC E'-0'", "00000000");
}

#[test]
fn the_slips_of_a_newcomer_are_named() {
    fails_with(" LR 1, 2", "a blank ends the operands");
    fails_with(" LR R1,2", "`R1 EQU 1`");
    fails_with("LOOP\n LR 1,2", "`LOOP DS 0H`");
    fails_with("; a note", "begins with `*`");
    fails_with(" DC C\"HI\"", "plain apostrophes");
    fails_with(" DC C‘HI’", "plain apostrophes");
    warns_with(" USING *,1\n MVC =C'A',0(2)", "MVC changes this literal");
    warns_with(" USING *,1\n ST 2,=F'0'", "ST changes this literal");
    warns_with("A CSECT\n END\n* NEXT\nB CSECT\n END", "this follows END");
    let sound = " USING *,1\n CLC =C'A',0(2)\n MVC 0(1,2),=C'A'\n END\n/*\n// EXEC LNKEDT";
    assert_eq!(assemble(sound).warnings(), []);
}
