//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// UNZIGZAG decodes v if Y14 holds ones, and leaves it if Y14 holds zeros. Y13 holds zeros.
#define UNZIGZAG(v, scratch) \
	VPAND   Y14, v, scratch       \
	VPSRLVQ Y14, v, v             \
	VPSUBQ  scratch, Y13, scratch \
	VPXOR   scratch, v, v

// UNPACK decodes CX values, rounded up to 8, from (SI) to (DI) by the plan at (AX). It changes all but AX, and R8 to R10.
#define UNPACK(loop) \
	MOVQ        (unpackPlan_offsets+0)(AX), R8     \
	MOVQ        (unpackPlan_offsets+8)(AX), R9     \
	MOVQ        (unpackPlan_offsets+16)(AX), R10   \
	VMOVDQU     (unpackPlan_shuffle+0)(AX), Y4     \
	VMOVDQU     (unpackPlan_shuffle+32)(AX), Y5    \
	VMOVDQU     (unpackPlan_left+0)(AX), Y6        \
	VMOVDQU     (unpackPlan_left+32)(AX), Y7       \
	VMOVDQU     unpackPlan_right(AX), Y8           \
loop:                                              \
	VMOVDQU     (SI), X0                           \
	VMOVDQU     (SI)(R9*1), X1                     \
	VINSERTI128 $1, (SI)(R8*1), Y0, Y0             \
	VINSERTI128 $1, (SI)(R10*1), Y1, Y1            \
	VPSHUFB     Y4, Y0, Y0                         \
	VPSHUFB     Y5, Y1, Y1                         \
	VPSLLVQ     Y6, Y0, Y0                         \
	VPSLLVQ     Y7, Y1, Y1                         \
	VPSRLVQ     Y8, Y0, Y0                         \
	VPSRLVQ     Y8, Y1, Y1                         \
	UNZIGZAG(Y0, Y2)                               \
	UNZIGZAG(Y1, Y3)                               \
	VMOVDQU     Y0, (DI)                           \
	VMOVDQU     Y1, 32(DI)                         \
	ADDQ        unpackPlan_width(AX), SI           \
	ADDQ        $64, DI                            \
	SUBQ        $8, CX                             \
	JG          loop

#define BROADCAST(value, x, y) \
	MOVQ         value, AX \
	VMOVQ        AX, x     \
	VPBROADCASTQ x, y

// func unpackAVX2(out []int64, packed []byte, plan *unpackPlan, signed int)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-64
	BROADCAST(signed+56(FP), X14, Y14)
	VPXOR Y13, Y13, Y13
	MOVQ  out_base+0(FP), DI
	MOVQ  out_len+8(FP), CX
	MOVQ  packed_base+24(FP), SI
	MOVQ  plan+48(FP), AX
	UNPACK(values)
	VZEROUPPER
	RET

// func decodePlainRunsAVX2(out []int64, n int, in []byte, signed int) (count, size int)
TEXT ·decodePlainRunsAVX2(SB), NOSPLIT, $0-80
	BROADCAST(signed+56(FP), X14, Y14)
	VPXOR Y13, Y13, Y13
	MOVQ  out_base+0(FP), BX  // the next value
	MOVQ  n+24(FP), R11
	LEAQ  (BX)(R11*8), R11    // where to stop
	MOVQ  in_base+32(FP), DX  // the next run
	MOVQ  in_len+40(FP), R12
	ADDQ  DX, R12             // the end of the input

run:
	CMPQ    BX, R11
	JAE     done
	MOVBLZX (DX), AX
	CMPL    AX, $0x40
	JAE     direct

	MOVL         AX, CX
	SHRL         $3, CX           // the size of the value, less 1
	LEAQ         2(DX)(CX*1), R13
	CMPQ         R13, R12
	JA           done
	MOVQ         1(DX), SI
	BSWAPQ       SI
	XORL         $7, CX
	SHLL         $3, CX
	SHRXQ        CX, SI, SI
	VMOVQ        SI, X0
	VPBROADCASTQ X0, Y0
	UNZIGZAG(Y0, Y2)
	VMOVDQU      Y0, (BX)
	VMOVDQU      Y0, 32(BX)
	VMOVDQU      X0, 64(BX)
	ANDL         $7, AX
	LEAQ         (8*const_minRepeat)(BX)(AX*8), BX
	MOVQ         R13, DX
	JMP          run

direct:
	CMPL    AX, $0x80
	JAE     done
	MOVBLZX 1(DX), CX
	MOVL    AX, SI
	ANDL    $1, SI
	SHLL    $8, SI
	LEAL    1(CX)(SI*1), CX  // the number of values
	ANDL    $0x3e, AX
	IMUL3L  $(unpackPlan__size/2), AX, AX
	LEAQ    ·unpackPlans(SB), SI
	ADDQ    SI, AX
	MOVQ    unpackPlan_width(AX), R13
	IMULQ   CX, R13
	ADDQ    $(16+7), R13
	SHRQ    $3, R13
	ADDQ    DX, R13          // the end of the run
	CMPQ    R13, R12
	JA      done
	LEAQ    2(DX), SI
	MOVQ    BX, DI
	LEAQ    (BX)(CX*8), BX
	MOVQ    R13, DX
	UNPACK(values)
	JMP     run

done:
	SUBQ out_base+0(FP), BX
	SHRQ $3, BX
	MOVQ BX, count+64(FP)
	SUBQ in_base+32(FP), DX
	MOVQ DX, size+72(FP)
	VZEROUPPER
	RET

// COPY_VARINT copies the 8 bytes from where the lowest bit of BX says that a varint starts, and clears that bit.
#define COPY_VARINT(to) \
	TZCNTQ BX, AX         \
	BLSRQ  BX, BX         \
	MOVQ   (SI)(AX*1), AX \
	MOVQ   AX, to(R8)

// func decodeVarintsAVX2(out []int64, in []byte) (count, size int)
//
// The first pass finds where varints start, 64 bytes at a time, and gives each its word of out.
// The second decodes the words.
TEXT ·decodeVarintsAVX2(SB), NOSPLIT, $0-64
	MOVQ out_base+0(FP), DI
	MOVQ out_len+8(FP), R11
	LEAQ (DI)(R11*8), R11
	MOVQ in_base+24(FP), SI
	MOVQ in_len+32(FP), R12
	LEAQ -64(SI)(R12*1), R12

block:
	CMPQ      SI, R12
	JA        decode
	VMOVDQU   (SI), Y0
	VMOVDQU   32(SI), Y1
	VPMOVMSKB Y0, BX
	VPMOVMSKB Y1, AX
	SHLQ      $32, AX
	ORQ       AX, BX       // the bytes that another follows
	JZ        bytes

	MOVQ BX, AX
	SHRQ $1, AX
	ANDQ BX, AX
	MOVQ AX, CX
	SHRQ $2, CX
	ANDQ CX, AX
	MOVQ AX, CX
	SHRQ $4, CX
	ANDQ CX, AX
	JNZ  decode            // 8 of those in a row

	NOTQ    BX
	POPCNTQ BX, CX
	LEAQ    (DI)(CX*8), R9
	CMPQ    R9, R11
	JA      decode
	BSRQ    BX, DX
	LEAQ    1(BX)(BX*1), BX
	MOVQ    DI, R8

eight:
	COPY_VARINT(0)
	COPY_VARINT(8)
	COPY_VARINT(16)
	COPY_VARINT(24)
	COPY_VARINT(32)
	COPY_VARINT(40)
	COPY_VARINT(48)
	COPY_VARINT(56)
	ADDQ $64, R8
	CMPQ R8, R9
	JB   eight
	MOVQ R9, DI
	LEAQ 1(SI)(DX*1), SI
	JMP  block

bytes:
	LEAQ 512(DI), R9
	CMPQ R9, R11
	JA   decode

sixteen:
	VPMOVZXBQ (SI), Y0
	VPMOVZXBQ 4(SI), Y1
	VPMOVZXBQ 8(SI), Y2
	VPMOVZXBQ 12(SI), Y3
	VMOVDQU   Y0, (DI)
	VMOVDQU   Y1, 32(DI)
	VMOVDQU   Y2, 64(DI)
	VMOVDQU   Y3, 96(DI)
	ADDQ      $16, SI
	ADDQ      $128, DI
	CMPQ      DI, R9
	JB        sixteen
	JMP       block

decode:
	BROADCAST($1, X14, Y14)
	BROADCAST($0x8080808080808080, X12, Y12)
	BROADCAST($0x8001800180018001, X11, Y11) // joins pairs of 7 bits
	BROADCAST($0x4000000140000001, X10, Y10) // joins pairs of 14 bits
	VPXOR Y13, Y13, Y13
	MOVQ  out_base+0(FP), R8
	JMP   test

four:
	VMOVDQU    (R8), Y0
	VPANDN     Y12, Y0, Y1
	VPSUBQ     Y14, Y1, Y2
	VPANDN     Y2, Y1, Y1     // the bits below the high bit of the last byte
	VPANDN     Y0, Y12, Y0
	VPAND      Y1, Y0, Y0
	VPMADDUBSW Y0, Y11, Y0
	VPMADDWD   Y10, Y0, Y0
	VPBLENDD   $0x55, Y13, Y0, Y1
	VPBLENDD   $0xaa, Y13, Y0, Y0
	VPSRLQ     $4, Y1, Y1
	VPOR       Y1, Y0, Y0
	UNZIGZAG(Y0, Y2)
	VMOVDQU    Y0, (R8)
	ADDQ       $32, R8

test:
	CMPQ R8, DI
	JB   four
	SUBQ out_base+0(FP), DI
	SHRQ $3, DI
	MOVQ DI, count+48(FP)
	SUBQ in_base+24(FP), SI
	MOVQ SI, size+56(FP)
	VZEROUPPER
	RET

// func pickVarintsAVX2(out []int64, rows []uint32, next int, in []byte) (count, size int)
TEXT ·pickVarintsAVX2(SB), NOSPLIT, $0-96
	MOVQ in_base+56(FP), R13  // the end of the last varint decoded
	LEAQ -64(R13), SI         // the block of 64 bytes
	MOVQ in_len+64(FP), R12
	LEAQ -72(R13)(R12*1), R12 // the last place for a block
	MOVQ next+48(FP), R9      // the first row that starts after the block
	XORL R10, R10             // the number decoded
	MOVL $1, R11              // whether a varint starts just after the block
	MOVQ $0x8080808080808080, R14
	MOVQ out_base+0(FP), DI

row:
	CMPQ R10, rows_len+32(FP)
	JAE  done
	MOVQ rows_base+24(FP), AX
	MOVL (AX)(R10*4), DX
	CMPQ DX, out_len+8(FP)
	JAE  done
	CMPQ DX, R9
	JB   found

block:
	ADDQ      $64, SI
	CMPQ      SI, R12
	JG        done
	VMOVDQU   (SI), Y0
	VMOVDQU   32(SI), Y1
	VPMOVMSKB Y0, CX
	VPMOVMSKB Y1, AX
	SHLQ      $32, AX
	ORQ       AX, CX
	NOTQ      CX
	LEAQ      (R11)(CX*2), BX // where varints start
	SHRQ      $63, CX
	MOVQ      CX, R11
	POPCNTQ   BX, CX
	MOVQ      R9, R8          // the first row that starts in the block
	ADDQ      CX, R9
	CMPQ      DX, R9
	JAE       block

found:
	CMPQ    DX, next+48(FP)
	JB      done
	MOVQ    DX, CX
	SUBQ    R8, CX
	XORL    AX, AX
	BTSQ    CX, AX
	PDEPQ   BX, AX, AX
	TZCNTQ  AX, AX
	ADDQ    SI, AX            // where it starts
	MOVQ    (AX), R15
	ANDNQ   R14, R15, CX
	JZ      done
	TZCNTQ  CX, CX
	BZHIQ   CX, R15, R15
	SHRL    $3, CX
	LEAQ    1(AX)(CX*1), R13
	MOVQ    $0x7f7f7f7f7f7f7f7f, AX
	PEXTQ   AX, R15, R15
	SHRQ    $1, R15
	SBBQ    AX, AX
	XORQ    AX, R15
	MOVQ    R15, (DI)(DX*8)
	INCQ    R10
	JMP     row

done:
	MOVQ R10, count+80(FP)
	SUBQ in_base+56(FP), R13
	MOVQ R13, size+88(FP)
	VZEROUPPER
	RET

// FOLD leaves the greatest of the 32-bit lanes of y in its lowest.
#define FOLD(y, x) \
	VEXTRACTI128 $1, y, X0    \
	VPMAXUD      X0, x, x     \
	VPSHUFD      $0x4e, x, X0 \
	VPMAXUD      X0, x, x     \
	VPSHUFD      $0xb1, x, X0 \
	VPMAXUD      X0, x, x

// func narrowAVX2(out []uint32, values []int64) (greatest, highs uint32)
TEXT ·narrowAVX2(SB), NOSPLIT, $0-56
	MOVQ  out_base+0(FP), DI
	MOVQ  values_base+24(FP), SI
	MOVQ  values_len+32(FP), CX
	VPXOR Y4, Y4, Y4
	VPXOR Y5, Y5, Y5

eight:
	VMOVDQU (SI), Y0
	VMOVDQU 32(SI), Y1
	VSHUFPS $0x88, Y1, Y0, Y2
	VSHUFPS $0xdd, Y1, Y0, Y3
	VPERMQ  $0xd8, Y2, Y2
	VPMAXUD Y2, Y4, Y4
	VPOR    Y3, Y5, Y5
	VMOVDQU Y2, (DI)
	ADDQ    $64, SI
	ADDQ    $32, DI
	SUBQ    $8, CX
	JG      eight

	FOLD(Y4, X4)
	FOLD(Y5, X5)
	VMOVD X4, AX
	MOVL  AX, greatest+48(FP)
	VMOVD X5, AX
	MOVL  AX, highs+52(FP)
	VZEROUPPER
	RET
