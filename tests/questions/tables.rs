//! The rows, order and width of tables.
