//! Prototypes, types, names and positions.

use ir::{Passing, Program, SourceType, Type, TypeId};
use seamline_llvm::Linker;

use crate::support::{CLANGS, Files};

fn describe(program: &Program, ty: TypeId) -> String {
    match &program.types[ty] {
        SourceType::Int { is_char: true, .. } => "char".into(),
        SourceType::Int { bits, signed, .. } => format!("{}{bits}", if *signed { 'i' } else { 'u' }),
        SourceType::Float(ty) => format!("f{}", ty.bits()),
        SourceType::Pointer { pointee, to_const } => {
            format!("*{}{}", if *to_const { "const " } else { "" }, describe(program, *pointee))
        }
        SourceType::Array { element, length } => format!("[{}; {length:?}]", describe(program, *element)),
        SourceType::Struct { name, .. } | SourceType::Union { name, .. } => name.clone(),
        SourceType::Enum { name, variants, .. } => format!("{name}{variants:?}"),
        SourceType::Opaque { name, .. } => format!("opaque {name}"),
        other => format!("{other:?}"),
    }
}

/// Each parameter and then the result, as `name: type = passing`.
fn prototype(files: &Files, name: &str) -> Vec<String> {
    let (program, function) = files.link(name);
    let prototype = program.functions[function].prototype.as_ref().unwrap();
    let line = |name: &str, ty, passing: &Passing| {
        let piece = |&(offset, ty): &(u64, Type)| format!("{ty}@{offset}");
        let passing = match passing {
            Passing::Indirect => "indirect".into(),
            Passing::Direct(pieces) => pieces.iter().map(piece).collect::<Vec<_>>().join(" "),
        };
        format!("{name}: {} = {passing}", describe(&program, ty))
    };
    let parameters = prototype.parameters.iter().map(|each| line(&each.name, each.ty, &each.passing));
    parameters.chain([line("result", prototype.result, &prototype.result_passing)]).collect()
}

#[test]
fn parameters_are_matched_to_their_pieces() {
    let source = r#"
        typedef struct { float x, y, z; } vec; struct big { double a[20]; }; struct mix { int i; double d; };
        struct none {}; struct boxed { int *p; };
        vec f(vec v, struct big b, struct none e, struct mix m, struct boxed p, _Bool t, double _Complex z) { return v; }
        struct big old(a, c) float a; signed char c; { struct big r = {{a + c}}; return r; }
    "#;
    let expected = [
        ("x86_64-linux-gnu", ["f32@0 f32@4 f32@8", "i32@0 f64@8", "f64@0 f64@8", "f32@0 f32@4 f32@8"]),
        ("aarch64-linux-gnu", ["f32@0 f32@4 f32@8", "i64@0 i64@8", "f64@0 f64@8", "f32@0 f32@4 f32@8"]),
        ("arm-none-eabi", ["i32@0 i32@4 i32@8", "i64@0 i64@8", "i64@0 i64@8", "indirect"]),
    ];
    for clang in CLANGS.iter() {
        for (target, [v, m, z, result]) in expected {
            let files = Files::compile(clang, &[source], &["-target", target]);
            let mut found = prototype(&files, "f");
            // Versions of clang differ in whether this is an integer or a pointer.
            assert!(found.remove(4).ends_with("@0"), "{clang} {target}");
            let wanted = [
                format!("v: vec = {v}"),
                "b: big = indirect".into(),
                "e: none = ".into(),
                format!("m: mix = {m}"),
                "t: Bool = i1@0".into(),
                format!("z: double complex = {z}"),
                format!("result: vec = {result}"),
            ];
            assert_eq!(found, wanted, "{clang} {target}");
            assert_eq!(prototype(&files, "old"), ["a: f32 = f64@0", "c: i8 = i32@0", "result: big = indirect"]);
        }
    }
}

const TYPES: &str = r#"typedef const double reading;
enum mode { OFF = -1, ON = 2 };
struct node { struct node *next; unsigned low : 3; int high : 5; float grid[2][3]; char rest[]; };
struct hidden;
static const short gain = 3;
int f(reading *r, char *const s, enum mode m, struct node *n, struct hidden *h, void (*g)(void), long double x, ...) {
    int local = gain;
    return local + *&gain;
}
const short *keeps_gain = &gain;
"#;

#[test]
fn types_are_those_of_the_source() {
    for clang in CLANGS.iter() {
        let files = Files::compile(clang, &[TYPES], &[]);
        let found = prototype(&files, "f");
        let found: Vec<_> = found.iter().map(|line| line.split(" = ").next().unwrap()).collect();
        let mode = r#"m: mode[("OFF", -1), ("ON", 2)]"#;
        let wanted = [
            "r: *const f64",
            "s: *char",
            mode,
            "n: *node",
            "h: *opaque hidden",
            "g: *Function",
            "x: opaque long double",
            "result: i32",
        ];
        assert_eq!(found, wanted, "{clang}");

        let mut linker = Linker::new(&files);
        assert_eq!((linker.enumerator(0, "OFF"), linker.enumerator(0, "gain")), (Some(-1), None));
        assert_eq!(linker.type_named(0, "node"), None);
        let [reading, node] = ["reading", "struct node"].map(|name| linker.type_named(0, name).unwrap());
        let gain = linker.global(0, "gain").unwrap().unwrap();
        let program = &linker.program;
        assert_eq!(describe(program, reading), "f64");
        let SourceType::Struct { size: 40, fields, .. } = &program.types[node] else { panic!("{clang}: no struct") };
        let fields =
            fields.iter().map(|f| format!("{} {} {} {:?}", f.name, describe(program, f.ty), f.bit_offset, f.bit_width));
        let wanted = [
            "next *node 0 None",
            "low u32 64 Some(3)",
            "high i32 67 Some(5)",
            "grid [[f32; Some(3)]; Some(2)] 96 None",
            "rest [char; None] 288 None",
        ];
        assert_eq!(fields.collect::<Vec<_>>(), wanted);
        let gain = &program.globals[gain];
        assert_eq!((gain.constant, &gain.bytes[..]), (true, &[3, 0][..]));
        assert_eq!(describe(program, gain.variable.as_ref().unwrap().ty), "i16");
    }
}

#[test]
fn definitions_and_slots_have_names_and_places() {
    for clang in CLANGS.iter() {
        let files = Files::compile(clang, &[TYPES], &[]);
        let mut definitions = files.modules[0].definitions();
        definitions.retain(|definition| definition.file.is_some());
        definitions.sort_by_key(|definition| definition.line);
        let found: Vec<_> = definitions.iter().map(|d| (&*d.name, d.line, d.is_function, d.is_local)).collect();
        assert_eq!(found, [("gain", 5, false, true), ("f", 6, true, false), ("keeps_gain", 10, false, false)]);
        let path = definitions[1].file.as_ref().unwrap();
        assert!(
            path.is_absolute() && path.ends_with("test.c") && !path.to_string_lossy().contains("/sub/"),
            "{path:?}"
        );

        let (program, function) = Files::compile(clang, &["int f(int a) {\n int b = a; return b; }"], &[]).link("f");
        let function = &program.functions[function];
        let names: Vec<_> = function.slots.values().map(|slot| &*slot.variable.as_ref().unwrap().name).collect();
        assert_eq!(names, ["a", "b"]);
        let at = program.sources.location(function.at).unwrap();
        assert!(at.line == 1 && program.sources.files[at.file].is_users);
    }
}
