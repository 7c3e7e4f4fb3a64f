//! Every public item of the released libraries, used in a way that compiles only while it keeps its shape.
//!
//! `cargo xtask check-api` compiles this, and nothing runs it. The lists were taken from rustdoc's JSON
//! for the release. They are a promise to users: when one does not compile, mend the library.

#![allow(dead_code, deprecated, unused_assignments)]

/// Stands for a value of any type.
fn any<T>() -> T {
    unreachable!("this is only compiled")
}

/// Each type implements the traits in brackets.
macro_rules! implementations {
    ($($type:ty: [$($traits:tt)+];)+) => {$(
        const _: fn() = || {
            fn implements<T: $($traits)+>() {}
            implements::<$type>();
        };
    )+};
}

/// Each constant has its type, and can be part of another constant.
macro_rules! constants {
    ($($($name:ident)::+: $type:ty;)+) => {$(
        const _: $type = $($name)::+;
    )+};
}

/// Each struct has at least these public fields.
macro_rules! fields {
    ($($struct:ty { $($field:ident: $type:ty),+ $(,)? })+) => {$(
        const _: fn($struct) = |mut value| {
            $(
                let _: $type = value.$field;
                value.$field = crate::any::<$type>();
            )+
        };
    )+};
}

/// Each struct has these fields and no others, so a user can write it as a literal.
macro_rules! struct_literals {
    ($($($struct:ident)::+ { $($field:tt: $type:ty),+ $(,)? })+) => {$(
        const _: fn() = || {
            let _ = $($struct)::+ { $($field: crate::any::<$type>()),+ };
        };
    )+};
}

/// Each enum has at least these variants.
macro_rules! variants {
    ($($($enum:ident)::+ {
        $($variant:ident $(($($type:ty),+))? $({ $($field:ident: $field_type:ty),+ })?),+ $(,)?
    })+) => {$(
        const _: fn() = || {
            use $($enum)::+ as Enum;
            $(
                let _ = Enum::$variant
                    $(($(crate::any::<$type>()),+))?
                    $({ $($field: crate::any::<$field_type>()),+ })?;
            )+
        };
    )+};
}

/// Each enum has these variants and no others, so a user can match on it with no `_` arm.
macro_rules! all_variants {
    ($($($enum:ident)::+ {
        $($variant:ident $(($($type:ty),+))? $({ $($field:ident: $field_type:ty),+ })?),+ $(,)?
    })+) => {$(
        variants! { $($enum)::+ { $($variant $(($($type),+))? $({ $($field: $field_type),+ })?),+ } }
        const _: fn() = || {
            use $($enum)::+ as Enum;
            match crate::any::<Enum>() {
                $(Enum::$variant { .. } => {})+
            }
        };
    )+};
}

/// Each function can be called by one of this signature. Its generic parameters come first, in brackets,
/// and `this` stands for `self`.
macro_rules! functions {
    ($(
        $([$($generics:tt)+])? $($name:ident)::+($($argument:ident: $type:ty),* $(,)?) $(-> $result:ty)?;
    )+) => {$(
        const _: () = {
            fn call<$($($generics)+)?>($($argument: $type),*) $(-> $result)? {
                $($name)::+($($argument),*)
            }
        };
    )+};
}

mod capture;
mod convert;
mod log;
mod model;
mod symbols;
