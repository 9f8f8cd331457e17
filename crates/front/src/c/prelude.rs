//! The part of the C library that seamline has in C, for the symbols that no file of the user's defines.

use std::ffi::OsString;
use std::sync::{Arc, OnceLock};

use llvm::Module;
use rustc_hash::FxHashSet;

use super::clang::EMIT_IR;
use super::outline::Outline;
use super::unit::Unit;
use super::{Tools, flags};
use crate::cache::Digest;
use crate::memo::Memo;

const SOURCE: &str = include_str!("prelude.c");

/// Its file's name in the debug information.
pub(super) const LABEL: &str = "<C library>";

#[derive(Default)]
pub(super) struct Prelude {
    names: OnceLock<FxHashSet<String>>,
    modules: Memo<Digest, Result<Arc<Module>, String>>,
}

impl Prelude {
    pub fn defines(&self, symbol: &str) -> bool {
        let exported = || {
            let declarations = Outline::scan(SOURCE.as_bytes()).declarations.into_iter();
            let external = declarations.filter(|found| found.has_body && !found.may_be_omitted);
            external.flat_map(|found| found.declarators).map(|declarator| declarator.name).collect()
        };
        self.names.get_or_init(exported).contains(symbol) || symbol == "_ctype_"
    }

    /// Compiled for the same target as `unit`.
    pub fn module(&self, unit: &Unit, tools: &Tools) -> Result<Arc<Module>, String> {
        let mut target = unit.job.flags_without(&unit.index.refused_flags);
        target.retain(|flag| flags::selects_target(&flag.to_string_lossy()));
        let key = target.iter().fold(tools.clang.identity.and(SOURCE), |key, flag| key.and(flag.as_encoded_bytes()));
        self.modules.get(&key, || {
            let text = match tools.cache.get(key) {
                Some(text) => text,
                None => compile(target, tools).inspect(|text| _ = tools.cache.put(key, text))?,
            };
            Module::parse(text).map(Arc::new)
        })
    }
}

fn compile(mut arguments: Vec<OsString>, tools: &Tools) -> Result<Vec<u8>, String> {
    let mut run = || {
        let scratch = super::scratch_folder()?;
        let source = scratch.path().join("prelude.c");
        std::fs::write(&source, format!("#line 1 \"{LABEL}\"\n{SOURCE}")).map_err(super::scratch_error)?;
        let fixed = ["-std=gnu11", "-ffreestanding", "-fwrapv", "-fdebug-compilation-dir=/"];
        arguments.extend(EMIT_IR.iter().chain(&fixed).map(OsString::from));
        tools.clang.run(scratch.path(), &arguments, &source)
    };
    let output = run().map_err(|error| error.to_string())?;
    if !output.succeeded {
        let reason = output.stderr.lines().find(|line| line.contains("error")).unwrap_or_default();
        return Err(format!("seamline's C library does not compile for this target: {reason}"));
    }
    Ok(output.stdout)
}
