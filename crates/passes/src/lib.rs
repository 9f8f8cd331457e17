//! Internal to seamline: transformations of the IR.

mod calls;
mod escape;
mod facts;
mod float_bits;
mod flow;
mod fold;
mod inline;
mod probes;
mod promote;
mod simplify;
mod substitution;
mod sweep;
mod thread;

pub use probes::add_probes;
pub use simplify::simplify;
