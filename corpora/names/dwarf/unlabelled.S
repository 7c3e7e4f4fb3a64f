	.text
	.rept 16; nop; .endr
