//! Names in a Go program's own table, and in a stripped file's small one.
