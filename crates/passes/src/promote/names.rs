//! What the source calls a part of a variable.

use ir::{SourceType, SourceTypes, Target, Type, Variable};

/// Unions nested in unions multiply the ways to reach a byte.
const MOST_STEPS: usize = 256;

/// The member or element of `whole` that is at this offset and has this type: `point.x`, `y[1]`.
pub(super) fn part_of(
    types: &SourceTypes,
    target: Target,
    whole: &Variable,
    offset: u64,
    ty: Type,
) -> Option<Variable> {
    let size = |id| types.get(id).and_then(|ty: &SourceType| ty.size(types, target)).filter(|&size| size > 0);
    let mut pending = vec![(whole.clone(), offset)];
    for _ in 0..MOST_STEPS {
        let (part, offset) = pending.pop()?;
        match types.get(part.ty)? {
            &SourceType::Array { element, .. } if let Some(stride) = size(element) => {
                let name = format!("{}[{}]", part.name, offset / stride);
                pending.push((Variable { name, ty: element }, offset % stride));
            }
            SourceType::Struct { fields, .. } | SourceType::Union { fields, .. } => {
                for field in fields.iter().rev().filter(|field| field.bit_width.is_none()) {
                    let Some(within) = offset.checked_sub(field.bit_offset / 8) else { continue };
                    if size(field.ty).is_some_and(|size| within < size) {
                        let dot = if field.name.is_empty() { "" } else { "." };
                        pending.push((
                            Variable { name: format!("{}{dot}{}", part.name, field.name), ty: field.ty },
                            within,
                        ));
                    }
                }
            }
            scalar if offset == 0 && scalar.scalar() == Some(ty) => return Some(part),
            _ => {}
        }
    }
    None
}
