extern volatile int sink;
struct shared { int alpha_field, beta_field; long gamma_field; char delta_field[9]; };
static inline __attribute__((always_inline)) void inlined_step(struct shared *shared_argument) { sink = shared_argument->alpha_field; }
