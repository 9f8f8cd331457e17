//! The front end on trees of files, with real compilers.

mod assertions;
mod cache;
mod compiling;
mod contracts;
mod cross;
mod judge;
mod limits;
mod outside;
mod paths;
mod points;
mod prelude;
mod rust_contracts;
mod rust_crates;
mod rust_files;
mod rust_points;
mod rust_tree;
mod tree;
