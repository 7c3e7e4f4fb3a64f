/* Spends its time at several instructions of two functions, one of which has inlined code. */

static volatile unsigned long sink;

static inline __attribute__((always_inline)) unsigned long scramble(unsigned long value)
{
	value ^= value << 13;
	value ^= value >> 7;
	return value ^ (value << 17);
}

__attribute__((noinline)) void divide(unsigned long rounds)
{
	for (unsigned long round = 1; round < rounds; round++)
		sink += sink / round + sink % (round + 7) + rounds;
}

__attribute__((noinline)) void shuffle(unsigned long rounds)
{
	unsigned long value = rounds;

	for (unsigned long round = 0; round < rounds; round++) {
		value = scramble(value);
		if (value & 1)
			sink += value;
	}
}

int main(int argc, char **argv)
{
	divide(argc * 30000000UL);
	shuffle(argc * 30000000UL);
	return 0;
}
