//! Every frame gets the name that its files hold, and no other.

mod debug_information;
mod demangling;
mod events;
mod go;
mod needed_files;
mod right_file;
mod symbol_tables;
