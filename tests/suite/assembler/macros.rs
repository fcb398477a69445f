use super::short::{assembles_to, fails_with, warns_with};

/// A source that defines a macro and then has `rest`.
fn with_macro(prototype: &str, body: &str, rest: &str) -> String {
    format!(" MACRO\n{prototype}\n{body}\n MEND\n{rest}")
}

#[test]
fn parameters_are_positional_keyword_or_the_name() {
    let source = with_macro("&N M &A,&B,&K=9", "&N DC AL1(&A,&B.0,&K)", " M 1,2\nX M X,,K=3");
    assembles_to(&source, "011409 030003");
}

#[test]
fn sublists_and_syslist_are_counted_and_indexed() {
    let body = "&I SETA N'&SYSLIST\n&J SETA N'&A\n&K SETA K'&A\n DC AL1(&I,&J,&K,&A(2),&SYSLIST(3),&SYSLIST(1,3))";
    assembles_to(&with_macro(" M &A", body, " M (4,5,6),,C','"), "03 03 07 05 6B 06");
}

#[test]
fn globals_outlast_a_call_and_sysndx_numbers_the_calls() {
    let body = " GBLA &G(2)\n LCLA &L\n&G(2) SETA &G(2)+1\n&L SETA &L+1\nX&SYSNDX DC AL1(&G(2),&L),C'&SYSECT'";
    assembles_to(&with_macro(" M", body, "S CSECT\n M\n M\n DC AL1(X0002)"), "0101E2 0201E2 03");
}

#[test]
fn open_code_loops_and_takes_substrings() {
    let source = "&S SETC 'AB''C'.'DE'(2,1)\n.L ANOP\n&I SETA &I+1\n&C SETC '&S'(&I,1)\n AIF ('&C' EQ '''').L\n DC C'&C'\n AIF (&I LT 5 AND NOT (&I EQ 9)).L";
    assembles_to(source, "C1C2C3C5");
}

#[test]
fn strings_compare_by_length_and_then_in_ebcdic() {
    assembles_to(
        "&A SETB ('Z' LT 'AA')\n&B SETB ('Z' LT '1')\n&C SETA 2-5\n DC AL1(&A,&B,&C)",
        "010103",
    );
}

#[test]
fn attributes_look_ahead_through_open_code() {
    let body = "&T SETC T'&A\n&L SETA L'&A\n&S SETA S'&A\n&I SETA I'&A\n DC C'&T',AL1(&L,&S,&I)";
    assembles_to(
        &with_macro(" M &A", body, " M P\n M H\nP DS P'1.25'\nH DS HS6"),
        "D7020201 C8020609",
    );
    let types = with_macro(" M &A", "&T SETC T'&A\n DC C'&T'", " M\n M 5\n M NONE\n M I\nI LR 1,1");
    assembles_to(&types, "D6D5E4C9 1811");
}

#[test]
fn macros_call_themselves_until_mexit() {
    let body = " AIF (&N GT 0).MORE\n MEXIT\n.MORE DC AL1(&N)\n&M SETA &N-1\n M &M";
    assembles_to(&with_macro(" M &N", body, " M 3"), "030201");
}

#[test]
fn setc_keeps_eight_characters_and_warns_when_more_than_blanks_are_lost() {
    assembles_to("&C SETC 'A'.'           '\n DC C'&C'", "C140404040404040");
    warns_with("&C SETC 'ABCDEFGHIJ'", "`IJ` is lost");
}

#[test]
fn opsyn_renames_an_operation() {
    assembles_to("LOAD OPSYN LR\n LOAD 1,2", "1812");
}

#[test]
fn mnote_warns_or_fails_by_its_severity() {
    warns_with(&with_macro(" M &A", " MNOTE 4,'ODD &A'", " M X"), "ODD X");
    fails_with(&with_macro(" M &A", " MNOTE 8,'BAD &A'", " M X"), "BAD X");
}

#[test]
fn an_error_in_a_macro_shows_the_call_and_the_model() {
    let source = with_macro(" M &A", " LR 1,&A", " M 99");
    fails_with(&source, "test.asm:5:4");
    fails_with(&source, "`LR 1,99`, from the macro definition at test.asm:3");
}

#[test]
fn runaway_macros_meet_a_limit() {
    fails_with(&with_macro(" M", " M", " M"), "limit of 255");
    fails_with(".L AGO .L", "ACTR");
    fails_with(&with_macro(" M &A", " M &A&A", " M X"), "limit of 4096 characters");
    fails_with(" MACRO\n M", "no MEND");
}

#[test]
fn one_call_has_a_far_lower_limit_than_the_whole_source() {
    let comments = |rounds| {
        format!(" ACTR 9999\n.L ANOP\n{}&I SETA &I+1\n AIF (&I LT {rounds}).L", "* -\n".repeat(500))
    };
    let limit = "one macro call or loop passes the limit of 200000 statements";
    fails_with(&with_macro(" M", &comments(402), " M"), limit);
    fails_with(&comments(402), limit);
    assembles_to(&with_macro(" M", &comments(201), " M\n M\n DC X'01'"), "01");
}

#[test]
fn an_expression_has_the_type_of_its_first_term() {
    let calls = " M F+4\n M F(2)\n M 4+F\nF DS F";
    assembles_to(&with_macro(" M &A", "&T SETC T'&A\n DC C'&T'", calls), "C6C6E4");
}
