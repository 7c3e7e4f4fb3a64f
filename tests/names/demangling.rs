//! C++ names, and the suffixes that compilers add.
