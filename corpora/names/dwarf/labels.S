	.text
	.globl	exported
	.type	exported, @function
exported:
	.rept 16; nop; .endr
	.size	exported, 16
___plain_alias:
plain:
	.rept 16; nop; .endr
wide:
	.rept 16; nop; .endr
end_marker:
