//! The values of C's and Rust's literals.

use ir::SourceType;

use super::Form;
use crate::check::rust_type;

/// A number with its prefix and suffix, if it is well formed and fits in 128 bits.
pub fn number(text: &str) -> Option<Form> {
    let text = text.replace(['\'', '_'], "").to_ascii_lowercase();
    if let Some(start) = text.find(['i', 'u'])
        && let Some(SourceType::Int { bits, signed, .. }) = rust_type(&text[start..], 64)
    {
        let value = integer(&text[..start], 10)?;
        return Some(Form::Int { value, unsigned_bits: (!signed && bits <= 64).then_some(bits) });
    }
    let hex = text.strip_prefix("0x");
    let is_real = hex.map_or_else(|| text.contains(['.', 'e', 'f']), |digits| digits.contains(['.', 'p']));
    if is_real {
        let single = text.ends_with('f') || text.ends_with("f32");
        let digits = ["f32", "f64", "f", "l"].iter().find_map(|suffix| text.strip_suffix(suffix)).unwrap_or(&text);
        return Some(Form::Real(match digits.strip_prefix("0x") {
            Some(digits) if single => (hex_float(digits)? as f32).into(),
            Some(digits) => hex_float(digits)?,
            None if single => digits.parse::<f32>().ok()?.into(),
            None => digits.parse().ok()?,
        }));
    }
    let digits = text.trim_end_matches(['u', 'l']);
    let suffix = &text[digits.len()..];
    let value = integer(digits, if digits.starts_with('0') { 8 } else { 10 })?;
    let unsigned_bits = match suffix {
        "" | "l" | "ll" => None,
        "u" if value <= u32::MAX.into() => Some(32),
        "u" | "ul" | "lu" | "ull" | "llu" => Some(64),
        _ => return None,
    };
    Some(Form::Int { value, unsigned_bits })
}

/// `radix` is that of digits with no prefix.
fn integer(text: &str, radix: u32) -> Option<i128> {
    let prefixed = |(prefix, radix)| Some((text.strip_prefix(prefix)?, radix));
    let (digits, radix) = [("0x", 16), ("0o", 8), ("0b", 2)].into_iter().find_map(prefixed).unwrap_or((text, radix));
    i128::from_str_radix(digits, radix).ok()
}

fn hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    let mantissa = u128::from_str_radix(&format!("{whole}{fraction}"), 16).ok()?;
    let exponent = (i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64).clamp(-2000, 2000) as i32;
    // In two steps, since the whole power may be out of range where the product is not.
    Some(mantissa as f64 * 2f64.powi(exponent / 2) * 2f64.powi(exponent - exponent / 2))
}

/// The value of what stands between single quotes.
pub fn character(text: &str) -> Option<i128> {
    let Some(escape) = text.strip_prefix('\\') else {
        let mut characters = text.chars();
        return characters.next().filter(|_| characters.next().is_none()).map(|c| u32::from(c).into());
    };
    let byte = match escape {
        "a" => 7,
        "b" => 8,
        "t" => 9,
        "n" => 10,
        "v" => 11,
        "f" => 12,
        "r" => 13,
        "\\" | "'" | "\"" | "?" => escape.as_bytes()[0],
        _ => match escape.strip_prefix('x') {
            Some(digits) => u8::from_str_radix(digits, 16).ok()?,
            None => u8::from_str_radix(escape, 8).ok()?,
        },
    };
    Some((byte as i8).into())
}
