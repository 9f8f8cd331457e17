//! Names, types and prototypes, as the source has them.

use ir::{Field, Passing, Program, SourceType, TypeId};

use crate::support::{Crate, subject};

#[test]
fn definitions_have_their_paths() {
    for compiled in Crate::in_each_mode("shapes.rs") {
        let own = compiled.definitions.iter().filter(|it| it.file == Some(subject("shapes.rs")) && it.line < 21);
        let named = own.filter(|it| it.rust.as_ref().is_some_and(|name| name.crate_name == "kit" && !name.is_unnamed));
        // Only the newer mangling has the arguments of a type.
        let mut names: Vec<String> = named.map(|it| it.name.replace("Holder<i16>", "Holder<T>")).collect();
        names.sort();
        let expected = [
            "<f64 as core::convert::From<kit::Filter>>::from",
            "<kit::Filter as core::ops::arith::Add<f32>>::add",
            "kit::Filter::gain",
            "kit::Filter::step",
            "kit::Holder<T>::get<i16, u8>",
            "kit::exported",
            "kit::same<f32>",
        ];
        assert_eq!(names, expected, "with {}", compiled.mode);
    }
}

#[test]
fn prototypes_follow_the_source() {
    let cases = [
        ("Filter::step", "self: &mut {gain: u8 @8, state: f64 @0} [0], x: f64 [0] -> f64 [0]"),
        (
            "scalars",
            "c: char [0], wide: i128 [0], way: [(\"Back\", -1), (\"On\", 5)] [0], unit: {} [], \
             arg5: {0: u8 @0, 1: f32 @4} [0, 4], arg6: bool [0], small: [u8; 3] [0] -> {0: bool @0, 1: f64 @8} [0, 8]",
        ),
        (
            "pointers",
            "r: &u8 [0], b: box u8 [0], s: mut i16s @0 @8 [0, 8], t: text u8s @0 @8 [0, 8], \
             v: mut f32s @8 @16 @0 copy, text: mut text u8s @8 @16 @0 copy -> [u64; 4] copy",
        ),
        (
            "choices",
            "o: @0 None=0 {} Some {0: &u8 @0} [0], f: @0 Circle=0 {0: f32 @4} Dot=2 {} [0, 4], \
             r: Ok {0: u32 @0} [0], n: @0 None=2 {} Some {0: bool @0} [0] -> void []",
        ),
        ("alike", "pair: {0: &[u8; 16] @0, 1: u64 @8} [0, 8], copy: [u64; 2] copy -> u64 [0]"),
        ("closed", "m: &opaque [0], d: opaque [0, 8], p: opaque [0], f: opaque [0] -> void []"),
        (
            "open",
            "r: {start: u8 @0, end: u8 @1} [0, 1], w: {0: u8 @0} [0], c: {value: {value: u8 @0} @0} [0] -> void []",
        ),
        (
            "recursive",
            "list: &@0 End=0 {} Link=1 {0: u8 @1, 1: box @0 End=0 {} Link=1 {0: .. @1, 1: .. @8} @8} [0] -> void []",
        ),
        ("tracked", "x: i32 [0] -> i32 [0]"),
        #[cfg(all(target_arch = "x86_64", unix))]
        ("foreign", "p: {x: f32 @0, y: f32 @4, z: f64 @8} [0, 8], q: u8 [0] -> f64 [0]"),
    ];
    for compiled in Crate::in_each_mode("shapes.rs") {
        for (name, expected) in cases {
            let (program, function) = compiled.link(name);
            let prototype = program.functions[function].prototype.as_ref().unwrap_or_else(|| panic!("{name} has none"));
            let passed = |ty, passing: &Passing| match passing {
                Passing::Direct(pieces) => {
                    format!("{} {:?}", show(&program, ty, 0), Vec::from_iter(pieces.iter().map(|it| it.0)))
                }
                Passing::Indirect => format!("{} copy", show(&program, ty, 0)),
            };
            let parameters =
                prototype.parameters.iter().map(|it| format!("{}: {}", it.name, passed(it.ty, &it.passing)));
            let result = passed(prototype.result, &prototype.result_passing);
            assert_eq!(format!("{} -> {result}", Vec::from_iter(parameters).join(", ")), expected);
        }
        assert_eq!(compiled.outcomes("tracked", &[[2, 0], [0, 0]]), ["2", "30 contract: assertion `x > 0` fails"]);
    }
}

fn show(program: &Program, ty: TypeId, depth: u32) -> String {
    let inner = |ty: &TypeId| show(program, *ty, depth + 1);
    let record = |fields: &[Field]| {
        let fields =
            fields.iter().map(|field| format!("{}: {} @{}", field.name, inner(&field.ty), field.bit_offset / 8));
        format!("{{{}}}", Vec::from_iter(fields).join(", "))
    };
    let when = |holds: bool, word| if holds { word } else { "" };
    match &program.types[ty] {
        _ if depth > 3 => "..".into(),
        SourceType::Int { bits, signed, .. } => format!("{}{bits}", if *signed { 'i' } else { 'u' }),
        SourceType::Float(ty) => format!("f{}", ty.bits()),
        SourceType::Enum { variants, .. } => format!("{variants:?}"),
        SourceType::Array { element, length } => format!("[{}; {}]", inner(element), length.unwrap()),
        SourceType::Struct { fields, .. } => record(fields),
        SourceType::Reference { pointee, owned: true, .. } => format!("box {}", inner(pointee)),
        SourceType::Reference { pointee, mutable, .. } => format!("&{}{}", when(*mutable, "mut "), inner(pointee)),
        SourceType::Sequence(it) => {
            let offsets = [it.pointer_offset, it.length_offset].into_iter().chain(it.capacity_offset);
            let offsets: String = offsets.map(|offset| format!(" @{offset}")).collect();
            format!("{}{}{}s{offsets}", when(it.mutable, "mut "), when(it.is_text, "text "), inner(&it.element))
        }
        SourceType::Choice(choice) => {
            let variants = choice.variants.iter().map(|variant| {
                let tag = variant.tag.map(|tag| format!("={tag}")).unwrap_or_default();
                format!("{}{tag} {}", variant.name, record(&variant.fields))
            });
            Vec::from_iter(choice.tag.map(|tag| format!("@{}", tag.0)).into_iter().chain(variants)).join(" ")
        }
        SourceType::Opaque { .. } => "opaque".into(),
        other => format!("{other:?}").to_lowercase(),
    }
}
