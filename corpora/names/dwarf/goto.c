volatile int sink;
__attribute__((used)) static void local(void) { again: if (sink) goto again; }
