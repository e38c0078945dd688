//go:build !purego

#include "textflag.h"

// STORE writes the position of the lowest bit of AX, plus R8, at the offset from DI, and clears that bit.
#define STORE(offset) \
	TZCNTQ AX, DX \
	ADDL   R8, DX \
	MOVL   DX, offset(DI) \
	BLSRQ  AX, AX

// MASK joins the byte masks Y3 and Y4 in AX.
#define MASK \
	VPMOVMSKB Y3, AX \
	VPMOVMSKB Y4, DX \
	SHLQ      $32, DX \
	ORQ       DX, AX

// TRIM keeps the bits of AX that stand for the CX bytes that are left. R15 is 64.
#define TRIM \
	MOVQ    CX, DX \
	CMPQ    CX, R15 \
	CMOVQGT R15, DX \
	BZHIQ   DX, AX, AX

// ANY compares the 32 bytes at the offset from SI with Y0, Y1 and Y2.
#define ANY(offset, result) \
	VMOVDQU  offset(SI), Y5 \
	VPCMPEQB Y5, Y0, result \
	VPCMPEQB Y5, Y1, Y6 \
	VPCMPEQB Y5, Y2, Y5 \
	VPOR     Y6, result, result \
	VPOR     Y5, result, result

// func findAnyAVX2(out []uint32, data []byte, base uint32, a, b, c byte) int
TEXT ·findAnyAVX2(SB), NOSPLIT, $0-64
	MOVQ         out_base+0(FP), DI
	MOVQ         data_base+24(FP), SI
	MOVQ         data_len+32(FP), CX
	MOVL         base+48(FP), R8
	LEAQ         a+52(FP), AX
	VPBROADCASTB (AX), Y0
	VPBROADCASTB 1(AX), Y1
	VPBROADCASTB 2(AX), Y2
	MOVL         $64, R15

block:
	ANY(0, Y3)
	ANY(32, Y4)
	MASK
	TRIM
	POPCNTQ AX, BX
	LEAQ    (DI)(BX*4), BX
	STORE(0)
	STORE(4)
	JZ      next

more:
	STORE(8)
	STORE(12)
	STORE(16)
	STORE(20)
	STORE(24)
	STORE(28)
	STORE(32)
	STORE(36)
	LEAQ 32(DI), DI
	JNZ  more

next:
	MOVQ BX, DI
	ADDQ $64, SI
	ADDL $64, R8
	SUBQ $64, CX
	JGT  block

	SUBQ out_base+0(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+56(FP)
	VZEROUPPER
	RET

// func findFieldsAVX2(starts []uint32, data []byte, records []vector.Span, stride int, separator byte)
TEXT ·findFieldsAVX2(SB), NOSPLIT, $0-81
	MOVQ         starts_base+0(FP), DI
	MOVQ         data_base+24(FP), SI
	MOVQ         records_base+48(FP), R9
	MOVQ         records_len+56(FP), R10
	MOVQ         stride+72(FP), R11
	LEAQ         separator+80(FP), AX
	VPBROADCASTB (AX), Y0
	MOVL         $64, R15
	TESTQ        R10, R10
	JZ           done

record:
	MOVL (R9), R8            // one more than the position of the block, from here on
	MOVL 4(R9), CX
	LEAQ (DI)(R11*4), R12    // the end of the record's entries
	MOVL R8, (DI)
	ADDQ $4, DI
	INCQ R8
	LEAQ (R8)(CX*1), R13     // where fields that are lacking start

block:
	VPCMPEQB -1(SI)(R8*1), Y0, Y3
	VPCMPEQB 31(SI)(R8*1), Y0, Y4
	MASK
	TRIM
	POPCNTQ  AX, BX
	LEAQ     (DI)(BX*4), BX

more:
	STORE(0)
	STORE(4)
	STORE(8)
	STORE(12)
	STORE(16)
	STORE(20)
	STORE(24)
	STORE(28)
	STORE(32)
	STORE(36)
	STORE(40)
	STORE(44)
	LEAQ 48(DI), DI
	JNZ  more

	MOVQ BX, DI
	CMPQ DI, R12
	JCC  next
	ADDQ $64, R8
	SUBQ $64, CX
	JGT  block

lacking:
	MOVL R13, (DI)
	ADDQ $4, DI
	CMPQ DI, R12
	JCS  lacking

next:
	MOVQ R12, DI
	ADDQ $8, R9
	DECQ R10
	JNZ  record

done:
	VZEROUPPER
	RET
