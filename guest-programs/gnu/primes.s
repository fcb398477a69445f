# Counts the primes below 4000 and prints the count. It is linked at 0 and lies within the first
# 4K, so it needs no base register. docs/start/migrating.md says how to build and run it.
        .include "s360.inc"
        .set    LIMIT,4000

        .text
        .org    88                      # The new PSWs. No interruption is expected.
        stop    0xE58
        stop    0xE60
        stop    0xE68
        stop    0xE70
        stop    0xE78

        .org    0x200
        .globl  _start
_start: l       %r12,flags_at
        bal     %r14,sieve
        bal     %r14,count
        bal     %r14,print
        lpsw    done

# Marks every multiple of every number.
sieve:  la      %r2,2
        la      %r5,LIMIT-1
1:      la      %r3,0(%r2,%r2)
        lr      %r4,%r2
        cr      %r3,%r5
        bhr     %r14
2:      la      %r1,0(%r3,%r12)
        mvi     0(%r1),1
        bxle    %r3,%r4,2b
        la      %r2,1(%r2)
        b       1b

# Leaves the count of unmarked numbers in register 2.
count:  sr      %r2,%r2
        la      %r3,LIMIT-2
1:      la      %r1,1(%r3,%r12)
        cli     0(%r1),0
        bne     2f
        la      %r2,1(%r2)
2:      bct     %r3,1b
        br      %r14

# Prints register 2, and waits until the printer has finished.
print:  cvd     %r2,decimal
        unpk    line(3),decimal(8)
        oi      line+2,0xF0
        la      %r1,program
        st      %r1,CAW
        sio     0x00E
1:      tio     0x00E
        bnz     1b
        br      %r14

        .balign 8
done:   stop    0xE0F
program:
        ccw     0x09,line,0x20,10
decimal:
        .quad   0
flags_at:
        .long   flags
line:   .byte   0,0,0,0x40,0xD7,0xD9,0xC9,0xD4,0xC5,0xE2        # "nnn PRIMES" in EBCDIC

        .bss
flags:  .skip   LIMIT
