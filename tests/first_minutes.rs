//! Help, hints and error messages as a new user meets them.
