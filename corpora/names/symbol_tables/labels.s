	.text
	.type	sizeless, @function
sizeless:
	.fill	4, 4, 0
.Llocal:
	.fill	4, 4, 0
untyped:
	nop
	.word	0	// Data among code gets the mapping symbols $d and $x.
	nop
alias:
	.type	sized_function, @function
sized_function:
	nop
inner:
	nop
	.size	sized_function, . - sized_function
last:
	nop
end_of_text:

	.data
datum:
	.word	0
