//! The universal program, run with chosen inputs and with seeded choices for all else that it leaves open.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use exec::{Executor, Interpreter, Outcome};
use front::Options;
use ir::{BinaryOp, Block, Builder, Conversion, Exit, GlobalData, MemoryOp, Op, Program, Type, Value};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use seamline_harness::Refusal;
use subject::{Primitive, Universal, Watch};

use crate::support::Code;

/// The cells: the inputs, an item to try facts on, and the values of `Any`.
const ITEM: usize = 32;
const CHOICES: usize = 34;

static C: LazyLock<Code> = LazyLock::new(|| Code::c(include_str!("../subjects/universal.c")));

fn universal(name: &str, spec: &str) -> Universal {
    C.universal(name, spec, Options::default()).unwrap()
}

fn cell(b: &mut Builder, index: Value, ty: Type) -> Value {
    match ty {
        Type::Ptr => b.value(Op::Const(0), ty),
        _ if ty.is_float() => {
            let whole = b.value(Op::Input(index), Type::I64);
            b.convert(Conversion::SignedToFloat, whole, ty)
        }
        _ => {
            let whole = b.value(Op::Input(index), Type::I64);
            b.resize(whole, ty, true)
        }
    }
}

/// Word 0 counts the goals that were met, and each watch has a word after it.
fn runnable(universal: &Universal) -> Program {
    let mut program = universal.program.clone();
    let (name, bytes, pointers) = ("next".into(), vec![CHOICES as u8], Vec::new());
    let next = program.globals.push(GlobalData { name, size: 8, bytes, pointers, constant: false, variable: None });
    for (&id, primitive) in &universal.primitives {
        let signature = program.functions[id].signature.clone();
        let mut b = Builder::new("primitive", signature.clone());
        let arguments = b.parameters(Block::ENTRY).to_vec();
        let fixed = |b: &mut Builder, index: usize, ty| {
            let index = b.int(Type::I64, index as i128);
            cell(b, index, ty)
        };
        let output = |b: &mut Builder, word: usize, value| {
            let index = b.int(Type::I64, word as i128);
            b.effect(Op::Output { index, value });
        };
        let mut result = None;
        match *primitive {
            Primitive::Input(index) => result = Some(fixed(&mut b, index, signature.results[0])),
            Primitive::Any => {
                let (address, one) = (b.value(Op::GlobalAddress(next), Type::Ptr), b.int(Type::I64, 1));
                let index = b.load(Type::I64, address);
                let after = b.binary(BinaryOp::Add, index, one);
                b.store(address, after);
                result = Some(cell(&mut b, index, signature.results[0]));
            }
            Primitive::Object { item } => {
                let item = b.int(Type::I64, item.into());
                let size = b.binary(BinaryOp::Mul, arguments[0], item);
                result = Some(b.value(Op::Memory(MemoryOp::AllocateArgument, vec![size]), Type::Ptr));
            }
            Primitive::Fact { ty, holds, .. } => {
                let item = [fixed(&mut b, ITEM, Type::I64), fixed(&mut b, ITEM + 1, ty)];
                b.effect(Op::Call { callee: holds, arguments: [&item, &arguments[2..]].concat() });
            }
            Primitive::Forget | Primitive::Havoc => {
                let byte = b.int(Type::I8, 77);
                b.store(arguments[0], byte);
            }
            Primitive::Goal(_) => output(&mut b, 0, arguments[0]),
            Primitive::Watch(index) => arguments.iter().for_each(|&value| output(&mut b, 1 + index, value)),
            _ => panic!("{primitive:?} is for flat programs"),
        }
        b.exit(Exit::Return(Vec::from_iter(result)));
        program.functions[id] = b.finish();
    }
    ir::verify(&program).unwrap();
    program
}

/// How executions with these inputs can end, in alphabetical order. `item` is an index and a value.
fn ends_with_item(universal: &Universal, inputs: &[i64], item: [i64; 2]) -> String {
    assert_eq!(inputs.len(), universal.inputs.len(), "{:?}", universal.inputs);
    let mut executor = Interpreter::new(Arc::new(runnable(universal)), universal.entry, 1 + universal.watches.len());
    let (mut rng, mut ends) = (rand_xoshiro::Xoshiro256PlusPlus::seed_from_u64(5), BTreeSet::new());
    for _ in 0..100 {
        let mut cells = inputs.to_vec();
        cells.resize(ITEM, 0);
        cells.extend(item.into_iter().chain((0..16).map(|_| *[0, 1, 2, 3, 9].choose(&mut rng).unwrap())));
        let cells: Vec<u64> = cells.into_iter().map(|cell| cell as u64).collect();
        ends.extend(match executor.run(&cells) {
            Outcome::Returned => Some(if executor.words()[0] == 1 { "goal" } else { "return" }),
            Outcome::Faulted => Some(executor.stop().kind.unwrap().name()),
            Outcome::Unsupported => Some("unsupported"),
            _ => None,
        });
    }
    Vec::from_iter(ends).join(" ")
}

fn ends(name: &str, spec: &str, inputs: &[i64]) -> String {
    ends_with_item(&universal(name, spec), inputs, [-1, 1])
}

fn input_names(universal: &Universal) -> Vec<&str> {
    universal.inputs.iter().map(|input| input.name.as_str()).collect()
}

#[test]
fn arrays_have_any_length_that_the_contract_allows() {
    let spec = "requires 0 <= n <= 1000000000; requires \\valid(a + (0 .. n - 1));";
    assert_eq!(ends("at", spec, &[100_000, 99_999]), "return");
    assert_eq!(ends("at", spec, &[100_000, 100_000]), "bounds");
    assert_eq!(ends("at", spec, &[-1, 0]), "");
    let huge = universal("at", "requires \\valid(a + (0 .. 999999));");
    assert_eq!([999_999, 1_000_000].map(|i| ends_with_item(&huge, &[0, i], [0, 0])), ["return", "bounds"]);
    assert_eq!([&huge, &universal("twice", "")].map(|it| it.inputs[0].cell), [None, Some(0)]);
    assert_eq!(universal("at", spec).assumptions, [""; 0]);
    assert_eq!(universal("at", "").assumptions, ["`a` points to `n` elements"]);
}

#[test]
fn validity_under_a_condition_is_not_granted_without_it() {
    assert_eq!(ends("at", "requires i > 0 ==> \\valid(a + (0 .. n - 1));", &[2, 1]), "return");
    assert_eq!(ends("at", "requires i > 0 ==> \\valid(a + (0 .. n - 1));", &[2, 0]), "bounds memory return");
    assert_eq!(ends("level", "requires s == \\null || \\valid(s);", &[4]), "memory return");
    assert_eq!(ends("level", "requires s != \\null;", &[4]), "return");
    let refusal = C.universal("copy", "requires to == from;", Options::default()).unwrap_err();
    assert!(matches!(refusal, Refusal::Skipped(reason) if reason.contains("apart")));
    assert!(universal("copy", "").assumptions.contains(&"`to` and `from` do not overlap".into()));
}

#[test]
fn facts_admit_exactly_the_items_that_requires_does() {
    let each = universal("at", "requires \\forall integer k; 1 <= k < n ==> -k <= a[k] <= i;");
    let next = universal("at", "requires !\\exists integer k; 0 <= k < n - 1 && (a[k + 1] < -k - 1 || a[k + 1] > i);");
    let one = universal("at", "requires a[n - 1] == 0;");
    let rows =
        universal("corner", "requires \\forall integer j, i; 0 <= i < 2 && 0 <= j < 2 ==> m[i][j] == 2 * i - j;");
    let admitted =
        |index| Vec::from_iter((-1..3).filter(|&value| !ends_with_item(&rows, &[], [index, value]).is_empty()));
    assert_eq!([0, 1, 2, 3, 4].map(admitted), [vec![0], vec![-1], vec![-1, 0, 1, 2], vec![2], vec![1]]);
    for (index, value) in (0..6).flat_map(|index| (-6..4).map(move |value| (index, value))) {
        let is_admitted = |universal| !ends_with_item(universal, &[5, 2], [index, value]).is_empty();
        let expected = !(1..5).contains(&index) || (-index..=2).contains(&value);
        assert_eq!([is_admitted(&each), is_admitted(&next)], [expected; 2], "a[{index}] = {value}");
        assert_eq!(is_admitted(&one), index != 4 || value == 0, "a[{index}] = {value}");
    }
}

#[test]
fn what_is_undecided_is_neither_assumed_nor_proved() {
    for clause in ["\\forall real y; y * y >= 0", "n / (i - 1) > 0", "!(n / (i - 1) > 0)"] {
        assert_eq!(ends("at", &format!("ensures {clause};"), &[5, 1]), "contract return", "{clause}");
        assert_eq!(ends("at", &format!("requires {clause};"), &[5, 1]), "return", "{clause}");
    }
    assert_eq!(ends("at", "ensures i == 1 || n / (i - 1) > 0;", &[5, 1]), "return");
    assert_eq!(ends("at", "approximates (long) a within 1;", &[5, 1]), "contract return");
}

#[test]
fn a_quantifier_fails_for_some_choice_only_if_it_is_false() {
    assert_eq!(ends("ramp", "ensures \\forall integer k; 0 <= k < n ==> a[k] == k;", &[4]), "return");
    assert_eq!(ends("ramp", "ensures \\forall integer k; 0 <= k < n ==> a[k] < 3;", &[4]), "contract return");
    assert_eq!(ends("ramp", "ensures \\exists integer k; 0 <= k < n && a[k] == 7;", &[4]), "contract");
    assert_eq!(ends("bump", "ensures s->level == \\old(s->level) + 1;", &[4]), "return");
    assert_eq!(ends("bump", "ensures s->level == \\old(s->level);", &[4]), "contract");
}

#[test]
fn only_the_subjects_sometime_is_a_goal() {
    assert_eq!([3, 4].map(|x| ends("wishes", "", &[x])), ["goal", "return"]);
    assert!(universal("calls_wishes", "").goals.is_empty());
    assert_eq!([3, 4].map(|x| ends("calls_wishes", "sometime \\result == 4;", &[x])), ["return", "goal"]);
    assert_eq!(C.outputs("wishes", "sometime x == 1;", serde_json::json!({"x": 4}))["result"], 4);
}

#[test]
fn globals_are_arbitrary_unless_nothing_can_write_them() {
    assert_eq!(input_names(&universal("globals", "")), ["i", "shared", "set_elsewhere", "calls"]);
    assert_eq!(ends("globals", "ensures \\result == 1 + 20 + 300 + 2 + 77;", &[0, 1, 20, 299]), "return");
    let sequence = C.universal("counts", "ensures \\result < 3;", Options { earlier_calls: 1, ..Options::default() });
    assert_eq!(ends_with_item(&sequence.unwrap(), &[], [0, 0]), "contract return");
}

#[test]
fn the_outside_gives_whatever_its_contracts_allow() {
    assert_eq!(ends("samples", "ensures \\result <= 3;", &[]), "return");
    assert_eq!(ends("samples", "ensures \\result <= 2;", &[]), "contract return");
    assert_eq!(ends("fetches", "ensures \\result == 77;", &[]), "return");
    assert_eq!(ends("polls", "ensures \\result == 0;", &[0]), "contract return");
    assert_eq!(ends("parses", "", &[]), "unsupported");
    assert!(C.universal("rounds", "", Options::default()).is_err());
}

#[test]
fn an_allowed_check_is_not_listed_and_execution_goes_on() {
    let kinds = |universal: &Universal| {
        Vec::from_iter(universal.checks.iter().map(|site| universal.program.faults[site.fault].kind.name()))
    };
    assert_eq!(kinds(&universal("twice", "ensures \\result > 0;")), ["overflow", "overflow", "contract"]);
    let spec = "allow overflow \"wraps\"; ensures \\result > 0;";
    assert_eq!(kinds(&universal("twice", spec)), ["contract"]);
    assert_eq!(ends("twice", spec, &[i32::MAX.into()]), "contract");
}

/// The last value of each variable at a line, in an execution with these inputs.
fn listing(universal: &Universal, inputs: &[u64], line: u32) -> Vec<String> {
    let mut executor = Interpreter::new(Arc::new(runnable(universal)), universal.entry, 1 + universal.watches.len());
    assert_eq!(executor.run(inputs), Outcome::Returned);
    let shown = |(watch, value): (&Watch, &u64)| match watch {
        Watch::Variable { at, name, .. } if universal.program.sources.location(*at).unwrap().line == line => {
            Some(format!("{name}={value}"))
        }
        _ => None,
    };
    universal.watches.iter().zip(&executor.words()[1..]).filter_map(shown).collect()
}

#[test]
fn a_listing_shows_the_variables_before_each_line() {
    let product = C.universal("product", "", Options { listing: true, ..Options::default() }).unwrap();
    assert_eq!(listing(&product, &[4], 1), ["\\result=24"]);
    assert_eq!(listing(&product, &[4], 2), ["n=4"]);
    assert_eq!(listing(&product, &[4], 3), ["n=4", "all=1"]);
    assert_eq!(listing(&product, &[4], 5), ["n=1", "all=24"]);
    assert_eq!(listing(&product, &[4], 7), ["n=0", "all=24"]);
    assert_eq!(universal("product", "").watches, []);
}

#[test]
fn claims_show_the_outputs_and_what_clauses_compare() {
    let code = Code::c(
        "struct pair { int low, high; }; int total;
        int spread(int x, struct pair *p, int out[2], int *rest, int n) {
            p->low = 1, p->high = 2, out[0] = 3, out[1] = total = x;
            for (int k = 0; k < n; k++) rest[k] = 0;
            return 2 * x;
        }",
    );
    let spec = "requires 0 <= x <= 9 && 0 <= n <= 2; approximates 2 * x + 1 within 1 + 50%; increasing x;
        continuous within x; discontinuous when x == 7;";
    let universal = code.universal("spread", spec, Options { claims: true, ..Options::default() }).unwrap();
    let (claims, subject) = (&universal.claims, code.subject("spread", spec));
    let inputs: Vec<u64> = universal.inputs.iter().map(|input| if input.name == "x" { 7 } else { 0 }).collect();
    let mut executor = Interpreter::new(Arc::new(runnable(&universal)), universal.entry, 1 + universal.watches.len());
    assert_eq!(executor.run(&inputs), Outcome::Returned);
    let seen = |watch: usize| executor.words()[1 + watch];

    let outputs: Vec<_> = claims.outputs.iter().map(|it| format!("{}={}", it.name, seen(it.watch))).collect();
    assert_eq!(outputs, ["\\result=14", "p.low=1", "p.high=2", "out[0]=3", "out[1]=7", "total=7"]);
    assert_eq!(claims.unwatched, ["rest"]);
    let effects = subject.effects.iter().flat_map(|(name, shape)| shape.leaves(name));
    let leaves: Vec<_> = subject.result.as_ref().unwrap().leaves("\\result").into_iter().chain(effects).collect();
    assert!(
        claims.outputs.iter().all(|it| leaves.iter().any(|leaf| leaf.name == it.name && it.word == Some(leaf.index)))
    );

    let [approximation] = &claims.approximations[..] else { panic!("{claims:?}") };
    let watches = [approximation.result, approximation.reference, approximation.allowed];
    assert_eq!(watches.map(|watch| f64::from_bits(seen(watch))), [14.0, 15.0, 8.5]);
    assert!(universal.program.faults[approximation.fault.unwrap()].message.contains("approximates"));
    assert_eq!(claims.continuity.absolute_tolerance.map(seen), Some(7f64.to_bits()));
    assert_eq!(claims.continuity.waived_when.map(seen), Some(1));
    assert_eq!(Some(claims.monotonic[0].cell), universal.inputs.iter().find(|it| it.name == "x").unwrap().cell);
}

#[test]
fn rust_inputs_are_valid_and_a_librarys_checks_are_the_callers() {
    let code = Code::rust(
        "pub fn pick(a: &[u8], i: usize, flag: Option<bool>) -> u8 {
            let j = i / 2;
            //@ sometime j == 3;
            if let Some(true) = flag { a[j] } else { 0 }
        }
        pub fn powers(a: u32, b: u32) -> u32 {
            let x = a.pow(b);
            x ^ b.pow(a)
        }
        pub fn flags(a: &[bool]) -> usize { a.len() }",
    );
    let build = |name, spec| code.universal(name, spec, Options { listing: true, ..Options::default() }).unwrap();
    let pick = build("pick", "");
    assert_eq!(input_names(&pick), ["a.len()", "i"]);
    assert_eq!(ends_with_item(&pick, &[5000, 6], [0, 0]), "goal");
    assert_eq!(ends_with_item(&pick, &[5000, 10_000], [0, 0]), "bounds return");
    assert!(listing(&pick, &[9, 6], 4).contains(&"j=3".into()), "{:?}", pick.watches);
    let small = build("pick", "requires \\forall integer k; 0 <= k < a.len() ==> a[k] < 5;");
    assert_eq!([4, 5].map(|value| ends_with_item(&small, &[9, 0], [8, value])), ["return", ""]);
    assert_eq!([1, 2].map(|value| ends_with_item(&build("flags", ""), &[9], [8, value])), ["return", ""]);

    let powers = build("powers", "");
    let lines = powers.checks.iter().map(|site| powers.program.sources.location(site.at).unwrap().line);
    assert_eq!(BTreeSet::from_iter(lines), [7, 8].into());
    assert_eq!(BTreeSet::from_iter(powers.checks.iter().map(|site| site.fault)).len(), powers.checks.len());
}
