//! What other viewers need of the Firefox and Callgrind outputs.
