int first(void);
int second(void);
int taken(void);

static int implementation(void) { return 1; }
/* The pointer is volatile so that the compiler cannot resolve the ifunc itself. */
static void *volatile choice = implementation;
static void *resolver(void) { return choice; }
__attribute__((ifunc("resolver"))) int picked(void);
/* If the compiler knew that it is hidden, it would call it in a way that GNU ld refuses on i386. */
__asm__(".hidden picked");

/* GNU ld puts the stub of a function whose address is also taken in .plt.got. */
void *address(void) { return taken; }
int caller(void) { return first() + second() + taken() + picked(); }
