//! Internal to seamline: transformations of the IR.

mod calls;
mod escape;
mod expand;
mod facts;
mod float_bits;
mod flow;
mod fold;
mod inline;
mod lifetime;
mod probes;
mod promote;
mod simplify;
mod substitution;
mod sweep;
mod thread;

pub use expand::{expand, expand_flat};
pub use inline::{append_body, may_repeat};
pub use lifetime::UNSET;
pub use probes::add_probes;
pub use simplify::{simplify, simplify_function};
pub use sweep::sweep_calls;
