//! Contracts and entries, tested by running them: on subjects built by hand, and on C.

mod arguments;
mod bounds;
mod clauses;
mod expressions;
mod fuzz;
mod pointers;
mod rust;
mod sequences;
mod support;
mod syntax;
mod universal;
