//! The code of kernel modules, with its relocations.
