//! The guard in Rust.

use subject::Scalar;

use super::{Guard, MARGIN, Parameter};

pub fn write(guard: &Guard) -> String {
    let near = |it: &Parameter| if it.is_varied() { format!("near_{}", it.name) } else { it.name.clone() };
    let draw = |parameter: &Parameter| {
        let (ty, near) = (type_name(parameter.scalar), near(parameter));
        let [from, to] = [&parameter.name, &near].map(|name| as_double(name, parameter.scalar));
        let (surroundings, slope) = (parameter.surroundings().map(double).join(", "), double(parameter.bounds.slope));
        let lines = format!(
            "            let {near} = self.nearby({from}, share, {surroundings}) as {ty};\n            \
             allowed += {slope} * distance({to}, {from});\n"
        );
        if parameter.is_varied() { lines } else { String::new() }
    };
    let is_inside = Some(guard.is_inside(literal)).filter(|it| !it.is_empty()).unwrap_or("true".into());
    let values = [
        ("RESULT", type_name(guard.result)),
        ("TYPES", guard.each(", ", |it| type_name(it.scalar))),
        ("PARAMETERS", guard.each(", ", |it| format!("{}: {}", it.name, type_name(it.scalar)))),
        ("ARGUMENTS", guard.each(", ", |it| it.name.clone())),
        ("DOUBLES", guard.each(", ", |it| as_double(&it.name, it.scalar))),
        ("OWN", as_double("result", guard.result)),
        ("OTHER", as_double(&format!("(self.function)({})", guard.each(", ", near)), guard.result)),
        ("INSIDE", is_inside),
        ("REACHES", guard.reaches().map(double).join(", ")),
        ("NOISE", double(guard.noise)),
        ("DRAWS", guard.each("", draw)),
        ("MARGIN", double(MARGIN)),
    ];
    guard.fill(include_str!("guard.rs.in"), &values)
}

fn double(value: f64) -> String {
    format!("{value:?}")
}

fn as_double(value: &str, scalar: Scalar) -> String {
    match scalar {
        Scalar::F64 => value.into(),
        Scalar::Bool => format!("{value} as u8 as f64"),
        _ => format!("{value} as f64"),
    }
}

fn literal(scalar: Scalar, bits: u64) -> String {
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::Int { .. } => scalar.integer(bits).to_string(),
        Scalar::F32 => format!("{:?}", f32::from_bits(bits as u32)),
        Scalar::F64 => double(f64::from_bits(bits)),
    }
}

fn type_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "bool".into(),
        Scalar::Int { bits, signed } => format!("{}{bits}", if signed { 'i' } else { 'u' }),
        Scalar::F32 => "f32".into(),
        Scalar::F64 => "f64".into(),
    }
}
