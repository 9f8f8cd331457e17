//! The front end on trees of files, with real compilers.

mod assertions;
mod cache;
mod compiling;
mod contracts;
mod paths;
mod prelude;
mod tree;
