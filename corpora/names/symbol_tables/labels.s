	.text
	.type	sizeless, @function
sizeless:
	.fill	4, 4, 0
loop:
	.fill	4, 4, 0
	.globl	untyped
untyped:
	nop
.Llocal:
	.word	0	// Data among code gets the mapping symbols $d and $x.
	nop
alias:
	.type	sized_function, @function
sized_function:
	nop
	.globl	inner
inner:
	nop
	.size	sized_function, . - sized_function
last:
	nop
end_of_text:

	.data
datum:
	.word	0
