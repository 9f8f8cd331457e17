//! The module of stand-ins for what Rust ships only as machine code.

use std::sync::{Arc, LazyLock};

use crate::Module;
use crate::debug::Unit;
use crate::linker::Defined;
use crate::rust_name::demangled;

/// The library has compiled instances of this for a few types. One stand-in serves them all.
pub const GROW_ONE: &str = "alloc::raw_vec::RawVec::grow_one";

static LIBRARY: LazyLock<Option<Arc<Module>>> =
    LazyLock::new(|| Module::parse(include_bytes!("library.ll").to_vec()).ok().map(Arc::new));

/// The stand-in for a symbol that a module uses and none defines.
pub fn stand_in(from: &Unit, symbol: &str) -> Option<Defined> {
    if !from.module.is_rust {
        return None;
    }
    let module = LIBRARY.clone().filter(|module| module.layout.target == from.module.layout.target)?;
    let path = demangled(symbol).unwrap_or_else(|| symbol.into());
    let name = if path.starts_with("alloc::raw_vec::RawVec<") && path.ends_with(">::grow_one") {
        GROW_ONE
    } else if path.contains("Box<dyn core::error::Error") && path.ends_with(">::from") {
        "boxed_error"
    } else {
        // The storage of a thread-local lies in nameless items within it.
        path.split("::{").next()?
    };
    let index = module.through_aliases(module.defined(name)?).ok()?;
    Some(Defined { unit: Unit { id: Unit::STAND_INS, module }, index })
}
