//! Inputs and outputs as JSON, exactly: what is written reads back as the same bits.

use ir::Diagnostic;
use serde_json::{Map, Value};

use crate::{Length, Scalar, Shape, join_wide, split_wide};

const QUIET_NAN: u64 = 0x7ff8_0000_0000_0000;
/// How many more bits of fraction a double has than a `float`.
const EXTRA_FRACTION: u32 = 29;

impl Shape {
    /// `row` is whichever of `cells` and `words` the leaves index.
    pub fn to_json(&self, row: &[u64], cells: &[u64], words: &[u64]) -> Value {
        match self {
            Shape::Leaf(index, scalar) => scalar.to_json(row[*index]),
            Shape::List { items, length } => {
                let used = &items[..length.resolve(items.len(), cells, words)];
                used.iter().map(|item| item.to_json(row, cells, words)).collect()
            }
            Shape::Record(fields) => {
                Value::Object(fields.iter().map(|(name, it)| (name.clone(), it.to_json(row, cells, words))).collect())
            }
            Shape::Tuple(items) if items.is_empty() => Value::Null,
            Shape::Tuple(items) => items.iter().map(|item| item.to_json(row, cells, words)).collect(),
            Shape::Choice { tag, variants } => match variants.get(row[*tag] as usize) {
                Some((name, Shape::Nothing)) => name.as_str().into(),
                Some((name, shape)) => Value::from_iter([(name, shape.to_json(row, cells, words))]),
                None => Value::Null,
            },
            Shape::Symbol { index, names } => match names.iter().find(|(_, bits)| *bits == row[*index]) {
                Some((name, _)) => name.as_str().into(),
                None => row[*index].into(),
            },
            Shape::Char(index) => char::from_u32(row[*index] as u32).map_or(Value::Null, |c| c.to_string().into()),
            Shape::Text { bytes, length } => {
                let used = &bytes[..length.resolve(bytes.len(), cells, words)];
                String::from_utf8_lossy(&used.iter().map(|&index| row[index] as u8).collect::<Vec<u8>>()).into()
            }
            // Beyond 64 bits it is a string, since readers of JSON would round a number.
            &Shape::Wide { low, high, signed } => match join_wide(row[low], row[high], signed) {
                bits if let Ok(small) = u64::try_from(bits) => small.into(),
                bits if !signed => bits.to_string().into(),
                bits => i64::try_from(bits as i128).map_or_else(|_| (bits as i128).to_string().into(), Value::from),
            },
            Shape::Nothing => Value::Null,
        }
    }

    /// Sets the cells or words that the shape indexes. `name` is what errors call the value.
    pub fn read(&self, value: &Value, name: &str, cells: &mut [u64]) -> Result<(), Diagnostic> {
        let wrong = |wanted: &str| Diagnostic::new(format!("`{name}` must be {wanted}, and is {}", describe(value)));
        match (self, value) {
            (Shape::Leaf(index, scalar), _) => cells[*index] = scalar.read(value).map_err(|wanted| wrong(&wanted))?,
            (Shape::List { items, length: Length::Cell(_) }, Value::String(text))
                if matches!(items.first(), Some(Shape::Leaf(_, Scalar::Int { bits: 8, .. }))) =>
            {
                let signed = self.leaves(name).first().is_some_and(|leaf| leaf.scalar.integer(0xff) < 0);
                let characters = text.bytes().map(|byte| if signed { (byte as i8).into() } else { Value::from(byte) });
                self.read(&characters.collect(), name, cells)?;
            }
            (Shape::List { items, length }, Value::Array(given)) => {
                match *length {
                    Length::Full if given.len() != items.len() => return Err(wrong(&list_of(items.len()))),
                    _ if given.len() > items.len() => return Err(wrong(&format!("at most {}", list_of(items.len())))),
                    Length::Cell(index) => cells[index] = given.len() as u64,
                    _ => {}
                }
                Shape::read_items(items, given, name, cells)?;
            }
            (Shape::List { items, length: Length::Full }, _) => return Err(wrong(&list_of(items.len()))),
            (Shape::List { .. }, _) => return Err(wrong("a list")),
            (Shape::Record(fields), Value::Object(given)) => {
                let fields: Vec<_> = fields.iter().map(|(name, shape)| (name.as_str(), shape)).collect();
                read_record(&fields, given, name, &|_| true, &|_| false, cells)?;
            }
            (Shape::Record(fields), _) => return Err(wrong(&format!("an object with {}", keys_of(fields)))),
            (Shape::Tuple(items), Value::Array(given)) if given.len() == items.len() => {
                for (k, (item, value)) in items.iter().zip(given).enumerate() {
                    item.read(value, &format!("{name}.{k}"), cells)?;
                }
            }
            (Shape::Tuple(items), Value::Null) if items.is_empty() => {}
            (Shape::Tuple(items), _) => return Err(wrong(&list_of(items.len()))),
            (Shape::Choice { tag, variants }, _) => {
                let (index, fields) = variant_of(variants, value).map_err(|wanted| wrong(&wanted))?;
                cells[*tag] = index as u64;
                variants[index].1.read(fields, &format!("{name}.{}", variants[index].0), cells)?;
            }
            (Shape::Symbol { index, names }, _) => {
                let known = names.iter().find(|(name, bits)| value == name || value == bits);
                cells[*index] = known.ok_or_else(|| wrong(&format!("one of {}", keys_of(names))))?.1;
            }
            (Shape::Char(index), _) => {
                let only = value.as_str().and_then(|text| text.parse::<char>().ok());
                cells[*index] = only.ok_or_else(|| wrong("a string of one character"))?.into();
            }
            (Shape::Text { bytes, length }, Value::String(text)) if text.len() <= bytes.len() => {
                bytes.iter().zip(text.bytes()).for_each(|(&index, byte)| cells[index] = byte.into());
                if let Length::Cell(index) = *length {
                    cells[index] = text.len() as u64;
                }
            }
            (Shape::Text { bytes, .. }, Value::String(_)) => {
                return Err(wrong(&format!("a string of at most {} bytes", bytes.len())));
            }
            (Shape::Text { .. }, _) => return Err(wrong("a string")),
            (&Shape::Wide { low, high, signed }, _) => {
                let digits = value.as_str().map_or_else(|| value.to_string(), String::from);
                let bits = if signed { digits.parse::<i128>().map(|bits| bits as u128) } else { digits.parse() };
                let wanted =
                    format!("an integer that fits `{}128`, in quotes beyond 64 bits", if signed { 'i' } else { 'u' });
                (cells[low], cells[high]) = split_wide(bits.map_err(|_| wrong(&wanted))?, signed);
            }
            (Shape::Nothing, Value::Null) => {}
            (Shape::Nothing, _) => return Err(wrong("null, since seamline gives it no value")),
        }
        Ok(())
    }

    fn is_empty(&self) -> bool {
        matches!(self, Shape::Nothing | Shape::Tuple(_)) && self.parts().next().is_none()
    }

    pub(crate) fn read_items(
        items: &[Shape],
        given: &[Value],
        name: &str,
        cells: &mut [u64],
    ) -> Result<(), Diagnostic> {
        let mut pairs = items.iter().zip(given).enumerate();
        pairs.try_for_each(|(k, (item, value))| item.read(value, &format!("{name}[{k}]"), cells))
    }

    pub(crate) fn check_lengths(&self, value: &Value, name: &str, words: &[u64]) -> Result<(), Diagnostic> {
        match (self, value) {
            (&Shape::List { length: Length::Word(word), .. }, Value::Array(given))
                if words[word] > given.len() as u64 =>
            {
                let message = format!("`{name}` is {}, but the other inputs call for {}", describe(value), words[word]);
                Err(Diagnostic::new(message).help("give more items, or a smaller length"))
            }
            (Shape::List { items, .. }, Value::Array(given)) => (items.iter().zip(given).enumerate())
                .try_for_each(|(k, (item, value))| item.check_lengths(value, &format!("{name}[{k}]"), words)),
            (Shape::Record(fields), _) => (fields.iter())
                .try_for_each(|(field, shape)| shape.check_lengths(&value[field], &format!("{name}.{field}"), words)),
            _ => Ok(()),
        }
    }
}

impl Scalar {
    /// A `float` is written as the double of the same value, and its NaN as the double with the same payload.
    pub fn to_json(self, bits: u64) -> Value {
        let bits = bits & self.ty().mask() as u64;
        match self {
            Scalar::Bool => (bits != 0).into(),
            Scalar::Int { signed: true, .. } => (self.integer(bits) as i64).into(),
            Scalar::Int { .. } => bits.into(),
            Scalar::F32 | Scalar::F64 => match self.number(bits) {
                f64::INFINITY => "inf".into(),
                f64::NEG_INFINITY => "-inf".into(),
                number if !number.is_nan() => number.into(),
                _ => match if self == Scalar::F32 { widen_nan(bits) } else { bits } {
                    QUIET_NAN => "nan".into(),
                    bits => format!("nan:{bits:#018x}").into(),
                },
            },
        }
    }

    /// The bits, or else what the value should have been.
    fn read(self, value: &Value) -> Result<u64, String> {
        match self {
            Scalar::Bool => (value.as_bool().map(u64::from).or(value.as_u64().filter(|&bit| bit <= 1)))
                .ok_or_else(|| "`true` or `false`".into()),
            Scalar::Int { signed, .. } => {
                let mask = self.ty().mask() as i128;
                let (low, high) = if signed { (-(mask >> 1) - 1, mask >> 1) } else { (0, mask) };
                let is_exact = |number: &f64| number.fract() == 0.0 && number.abs() <= (1u64 << 53) as f64;
                let whole = value.as_number().and_then(|number| number.as_i128());
                let whole = whole.or(value.as_f64().filter(is_exact).map(|number| number as i128));
                let fitting = whole.filter(|whole| (low..=high).contains(whole));
                fitting.map(|whole| (whole & mask) as u64).ok_or_else(|| format!("an integer from {low} to {high}"))
            }
            Scalar::F32 | Scalar::F64 => self.read_float(value),
        }
    }

    fn read_float(self, value: &Value) -> Result<u64, String> {
        let payload = |text: &str| u64::from_str_radix(text.strip_prefix("nan:0x")?, 16).ok();
        let bits = match value.as_str() {
            Some("inf" | "+inf") => Some(f64::INFINITY.to_bits()),
            Some("-inf") => Some(f64::NEG_INFINITY.to_bits()),
            Some("nan") => Some(QUIET_NAN),
            Some(text) => payload(text).filter(|&bits| f64::from_bits(bits).is_nan()),
            None => value.as_f64().map(f64::to_bits),
        };
        let bits = bits.ok_or(r#"a number, "inf", "-inf", "nan", or a NaN's bits as in "nan:0x7ff0000000000001""#)?;
        let number = f64::from_bits(bits);
        if self == Scalar::F64 {
            Ok(bits)
        } else if number.is_nan() {
            let narrow = (bits >> 63 << 31) | 0x7f80_0000 | (bits >> EXTRA_FRACTION & 0x7f_ffff);
            (widen_nan(narrow) == bits).then_some(narrow).ok_or_else(|| "a NaN whose payload fits a `float`".into())
        } else if number.is_finite() && (number as f32).is_infinite() {
            Err("within the range of a `float`".into())
        } else {
            Ok((number as f32).to_bits().into())
        }
    }
}

/// By hand, since the processor would make a signalling NaN quiet.
fn widen_nan(bits: u64) -> u64 {
    (bits >> 31 << 63) | 0x7ff0_0000_0000_0000 | (bits & 0x7f_ffff) << EXTRA_FRACTION
}

/// The index of the variant that a value names and the value of its fields, or else what it should have been.
fn variant_of<'a>(variants: &[(String, Shape)], value: &'a Value) -> Result<(usize, &'a Value), String> {
    let named = match value {
        Value::String(name) => Some((name.as_str(), &Value::Null)),
        Value::Object(given) if given.len() == 1 => given.iter().next().map(|(name, fields)| (name.as_str(), fields)),
        Value::Null => Some(("None", value)),
        _ => None,
    };
    let found = named.and_then(|(name, fields)| Some((variants.iter().position(|(other, _)| other == name)?, fields)));
    found.ok_or_else(|| {
        let form = |(name, shape): &(String, Shape)| match shape {
            Shape::Nothing => format!(r#""{name}""#),
            _ => format!(r#"{{"{name}": ...}}"#),
        };
        variants.iter().map(form).collect::<Vec<_>>().join(" or ")
    })
}

/// `owner` is empty for the parameters. A field that is not wanted may be there, and is ignored.
pub(crate) fn read_record(
    fields: &[(&str, &Shape)],
    given: &Map<String, Value>,
    owner: &str,
    is_wanted: &dyn Fn(&str) -> bool,
    is_optional: &dyn Fn(&str) -> bool,
    cells: &mut [u64],
) -> Result<(), Diagnostic> {
    let full_name = |name: &str| if owner.is_empty() { name.to_owned() } else { format!("{owner}.{name}") };
    let names = || fields.iter().map(|&(name, _)| name);
    let known = || match owner {
        "" => format!("the function takes {}", names_of(names())),
        _ => format!("`{owner}` has {}", names_of(names())),
    };
    if let Some(unknown) = given.keys().find(|&key| names().all(|name| name != key)) {
        let distances = names().map(|name| (strsim::damerau_levenshtein(unknown, name), name));
        let near = distances.min().filter(|&(distance, _)| distance <= (unknown.len() + 1) / 3);
        let help = near.map_or_else(known, |(_, name)| format!("did you mean `{name}`?"));
        return Err(Diagnostic::new(format!("the input has `{}`, which is unknown", full_name(unknown))).help(help));
    }
    for &(name, shape) in fields.iter().filter(|(name, _)| is_wanted(name)) {
        match given.get(name) {
            Some(value) => shape.read(value, &full_name(name), cells)?,
            None if shape.is_empty() || is_optional(name) && !matches!(shape, Shape::Leaf(..)) => {}
            None => return Err(Diagnostic::new(format!("the input lacks `{}`", full_name(name))).help(known())),
        }
    }
    Ok(())
}

pub(crate) fn names_of<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<String> = names.map(|name| format!("`{name}`")).collect();
    if names.is_empty() { "nothing".into() } else { names.join(", ") }
}

fn keys_of<T>(pairs: &[(String, T)]) -> String {
    names_of(pairs.iter().map(|(name, _)| name.as_str()))
}

fn list_of(count: usize) -> String {
    format!("a list of {count} item{}", if count == 1 { "" } else { "s" })
}

fn describe(value: &Value) -> String {
    match value {
        Value::Array(items) => list_of(items.len()),
        Value::Object(_) => "an object".into(),
        scalar => scalar.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const BYTE: Scalar = Scalar::Int { bits: 8, signed: true };

    #[test]
    fn every_float_reads_back_as_its_bits() {
        let mut bits = 1u64;
        for _ in 0..50_000 {
            bits = bits.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
            let special = [(Scalar::F64, bits | 0x7ff << 52), (Scalar::F32, bits >> 32 | 0xff << 23)];
            for (scalar, bits) in [(Scalar::F64, bits), (Scalar::F32, bits >> 32)].into_iter().chain(special) {
                let text = scalar.to_json(bits).to_string();
                assert_eq!(scalar.read(&serde_json::from_str(&text).unwrap()), Ok(bits), "{text}");
            }
        }
    }

    #[test]
    fn numbers_have_the_forms_of_the_report() {
        for (scalar, bits, text) in [
            (Scalar::F64, 3f64.to_bits(), "3.0"),
            (Scalar::F64, (-0f64).to_bits(), "-0.0"),
            (Scalar::F64, f64::NEG_INFINITY.to_bits(), r#""-inf""#),
            (Scalar::F64, 0x7ff0_0000_0000_0001, r#""nan:0x7ff0000000000001""#),
            (Scalar::F32, 0.1f32.to_bits().into(), "0.10000000149011612"),
            (Scalar::F32, 0x7fc0_0000, r#""nan""#),
            (Scalar::F32, 0xff80_0001, r#""nan:0xfff0000020000000""#),
            (Scalar::Int { bits: 64, signed: false }, u64::MAX, "18446744073709551615"),
            (BYTE, 0x80, "-128"),
            (Scalar::Bool, 1, "true"),
        ] {
            assert_eq!(scalar.to_json(bits).to_string(), text);
            assert_eq!(scalar.read(&serde_json::from_str(text).unwrap()), Ok(bits));
        }
    }

    #[test]
    fn wrong_input_is_explained() {
        let list = Shape::List { items: vec![Shape::Leaf(1, BYTE), Shape::Leaf(2, BYTE)], length: Length::Full };
        let shape = Shape::Record(vec![("gain".into(), Shape::Leaf(0, Scalar::F32)), ("taps".into(), list)]);
        for (input, words) in [
            (json!({"gain": 1, "taps": [1, 128]}), "`s.taps[1]` must be an integer from -128 to 127, and is 128"),
            (json!({"gain": 1, "taps": [1.5, 1]}), "`s.taps[0]` must be an integer"),
            (json!({"gain": 1, "taps": [1]}), "must be a list of 2 items, and is a list of 1 item"),
            (json!({"gain": 1e39, "taps": [1, 2]}), "within the range of a `float`"),
            (json!({"gain": "nan:0x1", "taps": [1, 2]}), "must be a number"),
            (json!({"gian": 1, "taps": [1, 2]}), "did you mean `gain`?"),
            (json!({"gain": 1}), "lacks `s.taps`"),
            (json!([]), "an object with `gain`, `taps`"),
        ] {
            let error = shape.read(&input, "s", &mut [0; 3]).unwrap_err().to_string();
            assert!(error.contains(words), "{error}");
        }
        let mut cells = [0; 3];
        shape.read(&json!({"taps": [-1, 2.0], "gain": 2}), "s", &mut cells).unwrap();
        assert_eq!(shape.to_json(&cells, &cells, &[]).to_string(), r#"{"gain":2.0,"taps":[-1,2]}"#);
    }
}
