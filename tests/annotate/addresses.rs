//! `report --by address`.
