//go:build !purego

#include "textflag.h"

// func unpackAVX2(dst []uint32, src []byte, width uint, plan *unpackPlan) uint32
TEXT ·unpackAVX2(SB), NOSPLIT, $0-68
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), DX
	MOVQ src_base+24(FP), SI
	MOVQ width+48(FP), CX
	MOVQ plan+56(FP), AX
	VMOVDQU (AX), Y1
	VMOVDQU 32(AX), Y2
	MOVL $1, AX
	SHLL CX, AX
	DECL AX
	VMOVD AX, X3
	VPBROADCASTD X3, Y3
	VPXOR Y4, Y4, Y4
	MOVQ CX, BX
	SHRQ $1, BX

loop:
	VMOVDQU (SI), X0
	VINSERTI128 $1, (SI)(BX*1), Y0, Y0
	VPSHUFB Y1, Y0, Y0
	VPSRLVD Y2, Y0, Y0
	VPAND Y3, Y0, Y0
	VPMAXUD Y0, Y4, Y4
	VMOVDQU Y0, (DI)
	ADDQ CX, SI
	ADDQ $32, DI
	SUBQ $8, DX
	JG loop

	VEXTRACTI128 $1, Y4, X0
	VPMAXUD X0, X4, X4
	VPSHUFD $0x4e, X4, X0
	VPMAXUD X0, X4, X4
	VPSHUFD $0xb1, X4, X0
	VPMAXUD X0, X4, X4
	VMOVD X4, AX
	MOVL AX, ret+64(FP)
	VZEROUPPER
	RET

// func fillAVX2(dst []uint32, value uint32)
TEXT ·fillAVX2(SB), NOSPLIT, $0-28
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), DX
	MOVL value+24(FP), AX
	VMOVD AX, X0
	VPBROADCASTD X0, Y0
	LEAQ -32(DI)(DX*4), DX

loop:
	VMOVDQU Y0, (DI)
	ADDQ $32, DI
	CMPQ DI, DX
	JB loop

	VMOVDQU Y0, (DX)
	VZEROUPPER
	RET

// func widenAVX2(dst []int64, src []byte)
TEXT ·widenAVX2(SB), NOSPLIT, $0-48
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), DX
	MOVQ src_base+24(FP), SI

loop:
	VPMOVSXDQ (SI), Y0
	VPMOVSXDQ 16(SI), Y1
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	ADDQ $32, SI
	ADDQ $64, DI
	SUBQ $8, DX
	JG loop

	VZEROUPPER
	RET

// func fromBigEndianAVX2(dst []int64, src []byte, width int, shuffle *[16]byte)
TEXT ·fromBigEndianAVX2(SB), NOSPLIT, $0-64
	MOVQ dst_base+0(FP), DI
	MOVQ dst_len+8(FP), DX
	MOVQ src_base+24(FP), SI
	MOVQ width+48(FP), CX
	MOVQ shuffle+56(FP), AX
	VBROADCASTI128 (AX), Y1
	MOVQ $8, AX
	SUBQ CX, AX
	SHLQ $3, AX
	VMOVQ AX, X2
	VPXOR Y3, Y3, Y3

	// AVX2 has no 64-bit arithmetic shift, so negative values are inverted around a logical one.
loop:
	VMOVDQU (SI), X0
	VINSERTI128 $1, (SI)(CX*2), Y0, Y0
	VPSHUFB Y1, Y0, Y0
	VPCMPGTQ Y0, Y3, Y4
	VPXOR Y4, Y0, Y0
	VPSRLQ X2, Y0, Y0
	VPXOR Y4, Y0, Y0
	VMOVDQU Y0, (DI)
	LEAQ (SI)(CX*4), SI
	ADDQ $32, DI
	SUBQ $4, DX
	JG loop

	VZEROUPPER
	RET

// func markNullsAVX2(nulls []bool, levels []uint32, defined uint32) int
TEXT ·markNullsAVX2(SB), NOSPLIT, $0-64
	MOVQ nulls_base+0(FP), DI
	MOVQ nulls_len+8(FP), DX
	MOVQ levels_base+24(FP), SI
	MOVL defined+48(FP), AX
	VMOVD AX, X4
	VPBROADCASTD X4, Y4
	MOVQ $0x0703060205010400, AX
	VMOVQ AX, X5
	VPMOVZXBD X5, Y5 // undoes the interleaving of the packs
	VPCMPEQB Y6, Y6, Y6
	XORL BX, BX

loop:
	VPCMPEQD (SI), Y4, Y0
	VPCMPEQD 32(SI), Y4, Y1
	VPCMPEQD 64(SI), Y4, Y2
	VPCMPEQD 96(SI), Y4, Y3
	VPACKSSDW Y1, Y0, Y0
	VPACKSSDW Y3, Y2, Y2
	VPACKSSWB Y2, Y0, Y0
	VPERMD Y0, Y5, Y0
	VPMOVMSKB Y0, AX
	POPCNTL AX, AX
	ADDQ AX, BX
	VPSUBB Y6, Y0, Y0
	VMOVDQU Y0, (DI)
	ADDQ $128, SI
	ADDQ $32, DI
	SUBQ $32, DX
	JG loop

	MOVQ BX, ret+56(FP)
	VZEROUPPER
	RET

// SPREAD fills the register of values that ends at DX, from those that end at BX. AX has their NULL flags, a byte each.
#define SPREAD(count, size) \
	VMOVQ AX, X0                  \
	VPSLLW $7, X0, X0             \
	VPMOVMSKB X0, AX              \
	VPMOVSXBD (R8)(AX*8), Y1      \
	POPCNTL AX, AX                \
	LEAQ -count(BX)(AX*1), BX     \
	VPERMD (DI)(BX*size), Y1, Y0  \
	VBLENDVPS Y1, Y2, Y0, Y0      \
	SUBQ $count, DX               \
	VMOVDQU Y0, (DI)(DX*size)

// func spread32AVX2(values []uint32, nulls []bool, present int, null uint32)
TEXT ·spread32AVX2(SB), NOSPLIT, $0-60
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), DX
	MOVQ nulls_base+24(FP), SI
	MOVQ present+48(FP), BX
	MOVL null+56(FP), AX
	VMOVD AX, X2
	VPBROADCASTD X2, Y2
	LEAQ ·spreads32(SB), R8

loop:
	MOVQ -8(SI)(DX*1), AX
	SPREAD(8, 4)
	JG loop

	VZEROUPPER
	RET

// func spread64AVX2(values []uint64, nulls []bool, present int)
TEXT ·spread64AVX2(SB), NOSPLIT, $0-56
	MOVQ values_base+0(FP), DI
	MOVQ values_len+8(FP), DX
	MOVQ nulls_base+24(FP), SI
	MOVQ present+48(FP), BX
	VPXOR Y2, Y2, Y2
	LEAQ ·spreads64(SB), R8

loop:
	MOVL -4(SI)(DX*1), AX
	SPREAD(4, 8)
	JG loop

	VZEROUPPER
	RET
