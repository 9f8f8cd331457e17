//! Turns the calls that were written into the source into calls of markers, and drops those on values of other types.

use ir::{Op, Program, SecondaryMap, Value};
use subject::Wanted;

use super::{CALL_PREFIX, Site};
use crate::points::{Markers, constants};

pub(super) fn to_markers(program: &mut Program, sites: &[Site], wanted: Wanted, markers: &mut Markers) {
    let type_of = |name: &str| Some(name.split_once(CALL_PREFIX)?.1.split_once('<')?.1.strip_suffix('>')?.to_owned());
    let types: SecondaryMap<_, _> = program.functions.iter().map(|(id, it)| (id, type_of(&it.name))).collect();
    for id in program.functions.keys() {
        if !program.functions[id].insts().any(|it| matches!(it.op, Op::Call { callee, .. } if types[callee].is_some()))
        {
            continue;
        }
        let mut function = program.functions[id].clone();
        let (constants, mut sources) = (constants(&function), SecondaryMap::<Value, Option<Value>>::new());
        for block in function.blocks.values_mut() {
            block.insts.retain_mut(|inst| {
                let Op::Call { callee, arguments } = &inst.op else { return true };
                let (Some(ty), [site, parts @ ..]) = (&types[*callee], &arguments[..]) else { return true };
                let Some(site) = constants[*site].and_then(|site| sites.get(site as usize)) else { return true };
                // A large value is copied through memory, by the call.
                if !parts.iter().map(|&it| function.values[it]).eq(inst.results.iter().map(|&it| function.values[it])) {
                    return true;
                }
                if let (&[value], true) = (parts, kind_of(ty) == Some(wanted)) {
                    let callee = markers.marker(program, &site.expression, function.values[value], ty.starts_with('i'));
                    inst.op = Op::Call { callee, arguments: vec![value] };
                    return true;
                }
                inst.results.iter().zip(parts).for_each(|(&result, &part)| sources[result] = Some(part));
                false
            });
        }
        let mut replace = |value: &mut Value| {
            while let Some(source) = sources[*value] {
                *value = source;
            }
        };
        for block in function.blocks.values_mut() {
            block.insts.iter_mut().for_each(|inst| inst.op.for_each_operand_mut(&mut replace));
            block.exit.for_each_operand_mut(&mut replace);
        }
        program.functions[id] = function;
    }
}

fn kind_of(ty: &str) -> Option<Wanted> {
    match ty.split_at_checked(1)? {
        ("i" | "u", "8" | "16" | "32" | "64" | "128" | "size") => Some(Wanted::Integers),
        ("f", "32" | "64") => Some(Wanted::Floats),
        _ => (ty == "bool").then_some(Wanted::Booleans),
    }
}
