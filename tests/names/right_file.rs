//! Choosing and placing the file that ran.
