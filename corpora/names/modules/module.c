/* A kernel module that calls the kernel and itself, and uses variables of both. */

extern int ticks;
void kernel_log(const char *);

static volatile int counters[4];

__attribute__((noinline)) int exported(int n) { return n * ticks; }

__attribute__((noinline, section(".text.rare"))) static void rare(int n) {
	while (n--)
		kernel_log("rare");
}

__attribute__((noinline)) static void count(void) { counters[2] = 7; }

void work(int n) {
	for (int i = 0; i < n; i++) {
		count();
		rare(exported(i));
	}
	kernel_log("done");
}
