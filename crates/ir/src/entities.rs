//! Typed ids. What they stand for lives in the tables of a `Function` or a `Program`.

use cranelift_entity::entity_impl;

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// An SSA value of one function.
    Value "v";
    /// A basic block of one function. The first is the entry.
    Block "b";
    /// A memory object that lives as long as one call of its function.
    Slot "s";
    /// A function of a program.
    Func "f";
    /// A memory object that lives as long as one execution.
    Global "g";
    /// A source file.
    File "file";
    /// A place in the source. `Loc::UNKNOWN` is always present.
    Loc "loc";
    /// A type as the source language has it.
    TypeId "t";
    /// Something that can go wrong.
    FaultId "fault";
    /// A place where executions are observed.
    ProbeId "probe";
}

impl Loc {
    pub const UNKNOWN: Loc = Loc(0);
}

impl Block {
    pub const ENTRY: Block = Block(0);
}
