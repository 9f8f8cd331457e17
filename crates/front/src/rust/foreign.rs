//! The functions that `extern` blocks declare. The debug information says nothing of them.

use ir::{Prototype, SourceType, SourceTypes, TypeId};

use super::build::Build;
use super::files::Text;
use super::outline::{Declared, Function};

/// Each declaration of a symbol, with its index in its file's outline.
pub(super) fn declarations<'a>(build: &'a Build, symbol: &str) -> Vec<(&'a Text, usize)> {
    let is_it = |function: &Function| {
        let name = function.declared.link_name.as_ref().or(function.name.as_ref());
        function.body.is_none() && function.context.owner.is_none() && name.is_some_and(|name| name == symbol)
    };
    let all = build.files.values().flat_map(|file| (0..file.outline.functions.len()).map(move |at| (file, at)));
    all.filter(|&(file, at)| is_it(&file.outline.functions[at])).collect()
}

/// The name of the type that is passed or pointed to, with C's as Rust's own.
pub(super) fn core_name(written: &str) -> &str {
    match written.rsplit([' ', ':', '&']).next().unwrap_or(written) {
        "c_uchar" => "u8",
        "c_ushort" => "u16",
        "c_uint" => "u32",
        "c_ulong" | "c_ulonglong" | "size_t" => "u64",
        "c_short" => "i16",
        "c_int" => "i32",
        "c_float" => "f32",
        "c_double" => "f64",
        other => other,
    }
}

/// Gives a prototype that was made from the signature alone its names, its signs and what its pointers point to.
/// `named` has the type for the [`core_name`] of each parameter, and then of the result.
pub(super) fn refine(
    prototype: &mut Prototype,
    declared: &Declared,
    named: &[Option<TypeId>],
    types: &mut SourceTypes,
) {
    let mut refined = |plain: TypeId, written: &str, named: Option<TypeId>| {
        let is_unsigned = core_name(written).strip_prefix('u').is_some_and(|w| w == "size" || w.parse::<u8>().is_ok());
        let is_single = written.matches(['*', '&']).count() == 1 && !written.contains(['[', '<']);
        match (&types[plain], named) {
            (&SourceType::Int { bits, is_char, .. }, _) if is_unsigned => {
                types.push(SourceType::Int { bits, signed: false, is_char })
            }
            (SourceType::Pointer { .. }, Some(pointee)) if is_single && core_name(written) != "c_void" => {
                types.push(SourceType::Pointer { pointee, to_const: !written.contains("mut ") })
            }
            (SourceType::Int { .. }, Some(named)) if types[named].scalar() == types[plain].scalar() => named,
            _ => plain,
        }
    };
    if prototype.parameters.len() == declared.parameters.len() {
        for ((parameter, (name, written)), &named) in
            prototype.parameters.iter_mut().zip(&declared.parameters).zip(named)
        {
            parameter.name.clone_from(name);
            parameter.ty = refined(parameter.ty, written, named);
        }
    }
    prototype.result = refined(prototype.result, &declared.result, named.last().copied().flatten());
}
