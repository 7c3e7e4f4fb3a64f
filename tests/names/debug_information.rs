//! Names that only DWARF holds, in the file or elsewhere.
