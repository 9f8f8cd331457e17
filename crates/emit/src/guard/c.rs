//! The guard in C.

use subject::Scalar;

use super::{Guard, MARGIN, Parameter};
use crate::Written;
use crate::c::spelling::{integer, literal};
use crate::text::is_word;

pub fn write(guard: &Guard) -> Written {
    let name = guard.name;
    if !is_word(name) {
        return Err("has a name that C cannot spell".into());
    }
    let near = |it: &Parameter| if it.is_varied() { format!("near_{}", it.name) } else { it.name.clone() };
    let draw = |parameter: &Parameter| {
        let (ty, input, near) = (type_name(parameter.scalar), &parameter.name, near(parameter));
        let (surroundings, slope) = (parameter.surroundings().map(double).join(", "), double(parameter.bounds.slope));
        let lines = format!(
            "        {ty} {near} = ({ty}){name}_guard_nearby((double){input}, seamline_reaches[seamline_k], {surroundings});\n        \
             seamline_allowed += {slope} * {name}_guard_distance((double){near}, (double){input});\n"
        );
        if parameter.is_varied() { lines } else { String::new() }
    };
    let is_inside = Some(guard.is_inside(literal)).filter(|it| !it.is_empty()).unwrap_or("1".into());
    let values = [
        ("NAME", name.into()),
        ("RESULT", type_name(guard.result)),
        ("PARAMETERS", guard.each(", ", |it| format!("{} {}", type_name(it.scalar), it.name))),
        ("ARGUMENTS", guard.each(", ", |it| it.name.clone())),
        ("DOUBLES", guard.each(", ", |it| format!("(double){}", it.name))),
        ("INSIDE", is_inside),
        ("REACHES", guard.reaches().map(double).join(", ")),
        ("NOISE", double(guard.noise)),
        ("DRAWS", guard.each("", draw)),
        ("NEARBY", guard.each(", ", near)),
        ("MARGIN", double(MARGIN)),
    ];
    Ok(guard.fill(include_str!("guard.c.in"), &values))
}

fn double(value: f64) -> String {
    literal(Scalar::F64, value.to_bits())
}

fn type_name(scalar: Scalar) -> String {
    match scalar {
        Scalar::Bool => "_Bool".into(),
        Scalar::Int { bits, signed } => integer(bits, signed),
        Scalar::F32 => "float".into(),
        Scalar::F64 => "double".into(),
    }
}
