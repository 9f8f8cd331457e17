//! Numbers, strings and types as C has them.

use ir::{SourceType, SourceTypes, Type, TypeId};
use subject::Scalar;

use super::outline::Outline;
use crate::Written;

pub fn literal(scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::F32 => float(bits, 23, 8, "f"),
        Scalar::F64 => float(bits, 52, 11, ""),
        _ => match scalar.integer(bits) {
            value if value == i64::MIN.into() => "(-9223372036854775807LL - 1)".into(),
            value if value > i64::MAX.into() => format!("{value}ULL"),
            value => value.to_string(),
        },
    }
}

fn float(bits: u64, fraction_bits: u32, exponent_bits: u32, suffix: &str) -> String {
    let (top, quiet) = ((1 << exponent_bits) - 1, 1 << (fraction_bits - 1));
    let (fraction, exponent) = (bits & ((1 << fraction_bits) - 1), bits >> fraction_bits & top);
    let sign = if bits >> (fraction_bits + exponent_bits) & 1 == 1 { "-" } else { "" };
    if exponent == top {
        return match fraction {
            0 => format!("{sign}__builtin_inf{suffix}()"),
            _ if fraction & quiet == 0 => format!("{sign}__builtin_nans{suffix}(\"{fraction:#x}\")"),
            _ => format!("{sign}__builtin_nan{suffix}(\"{:#x}\")", fraction - quiet),
        };
    }
    if exponent == 0 && fraction == 0 {
        return format!("{sign}0.0{suffix}");
    }
    let digits = format!(".{:013x}", fraction << (52 - fraction_bits));
    let (digits, power) = (digits.trim_end_matches('0').trim_end_matches('.'), exponent.max(1) as i64 - top as i64 / 2);
    format!("{sign}0x{}{digits}p{power:+}{suffix}", exponent.min(1))
}

pub fn string(bytes: impl IntoIterator<Item = u8>) -> String {
    let escaped = |byte: u8| match byte {
        b'"' | b'\\' | b'?' => format!("\\{}", byte as char),
        b' '..=b'~' => (byte as char).into(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", bytes.into_iter().map(escaped).collect::<String>())
}

/// A specifier that can stand before a name. Qualifiers are lost, and `long` and `long long` are one.
pub fn type_name(ty: TypeId, types: &SourceTypes, outline: &Outline) -> Written {
    Ok(match &types[ty] {
        SourceType::Void | SourceType::Function | SourceType::Opaque { size: None, .. } => "void".into(),
        SourceType::Bool => "_Bool".into(),
        SourceType::Int { is_char: true, .. } => "char".into(),
        &SourceType::Int { bits, signed, .. } | &SourceType::Enum { bits, signed, .. } => integer(bits, signed),
        SourceType::Float(ty) => if *ty == Type::F32 { "float" } else { "double" }.into(),
        SourceType::Pointer { .. } => "void *".into(),
        SourceType::Array { element, length: Some(length) } => {
            format!("__typeof__({}[{length}])", type_name(*element, types, outline)?)
        }
        SourceType::Struct { name, .. } | SourceType::Opaque { name, .. } if name.contains(' ') => {
            name.replace(" complex", " _Complex")
        }
        SourceType::Struct { name, .. } if !name.is_empty() => outline.type_name("struct", name),
        SourceType::Union { name, .. } if !name.is_empty() => outline.type_name("union", name),
        _ => return Err("uses a type that has no name".into()),
    })
}

pub fn integer(bits: u8, signed: bool) -> String {
    let name = match bits {
        ..=8 if signed => "signed char",
        ..=8 => "char",
        9..=16 => "short",
        17..=32 => "int",
        33..=64 => "long long",
        _ => "__int128",
    };
    format!("{}{name}", if signed { "" } else { "unsigned " })
}
