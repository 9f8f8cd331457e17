//! A mutant of real LLVM text is refused by the reader or the verifier, or else is a program like any other.

mod mutation;
#[path = "../../../conformance/tests/conformance/seeds.rs"]
mod seeds;

use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;
use std::sync::Arc;

use exec::{Executor, Interpreter, Jit, Limits, Outcome, Probing};
use ir::{Builder, Exit, Func, Op, Program, Signature, Type};
use mutation::Sample;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use seamline_llvm::{Library, Linker, Module};

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum End {
    Unread,
    Unverified,
    Verified,
    Ran,
}

/// Mutates the functions that are defined in files whose paths hold `users`.
pub fn fuzz(texts: &[String], users: &'static str, usual_seeds: u64) {
    let with_symbols = |text| {
        let definitions = Module::parse(String::clone(text).into_bytes()).unwrap().definitions().into_iter();
        let own =
            definitions.filter(|found| found.is_function && found.file.as_ref().is_some_and(|file| holds(file, users)));
        (Sample::new(text), own.map(|found| found.symbol).collect::<Vec<_>>())
    };
    let samples: Vec<_> = texts.iter().map(with_symbols).collect();
    let (mut ends, mut failed) = (BTreeMap::<End, u64>::new(), Vec::new());
    for seed in seeds::seeds(usual_seeds) {
        // All that a hang or an overflow of the stack leaves, under `--nocapture`.
        println!("seed {seed}");
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let (sample, symbols) = samples.choose(&mut random).unwrap();
        let symbol = symbols.choose(&mut random).unwrap();
        let mutant = sample.mutant(symbol, &mut random);
        match panic::catch_unwind(AssertUnwindSafe(|| examine(&mutant, symbol, users, &mut random))) {
            Ok(end) => *ends.entry(end).or_default() += 1,
            Err(_) => {
                let kept = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("mutant{seed}.ll"));
                std::fs::write(&kept, mutant).unwrap();
                failed.push(kept);
            }
        }
    }
    println!("{ends:?}");
    assert!(failed.is_empty(), "{failed:?}");
    assert!(ends.values().sum::<u64>() < usual_seeds || ends.contains_key(&End::Ran), "{ends:?}");
}

fn examine(text: &str, symbol: &str, users: &'static str, random: &mut impl Rng) -> End {
    let Ok(module) = Module::parse(text.into()) else { return End::Unread };
    let library = OneModule { module: Arc::new(module), users };
    if random.random_ratio(1, 8) {
        library.module.definitions();
    }
    let mut linker = Linker::new(&library);
    linker.is_for_proof = random.random_ratio(1, 8);
    let Ok(Some(function)) = linker.function(0, symbol) else { return End::Unread };
    if ir::verify(&linker.program).is_err() {
        return End::Unverified;
    }
    let Some(entry) = add_entry(&mut linker.program, function, random).filter(|_| !linker.is_for_proof) else {
        return End::Verified;
    };
    let mut simplified = linker.program.clone();
    passes::simplify(&mut simplified, entry);
    ir::verify(&simplified).unwrap();
    let simplified = Arc::new(simplified);
    run(&mut Interpreter::new(Arc::new(linker.program), entry, 1));
    let interpreted = run(&mut Interpreter::new(simplified.clone(), entry, 1));
    // Compiling takes longer than all the rest.
    if random.random_ratio(1, 4) {
        let compiled = run(&mut Jit::compile(simplified, entry, 1, Probing::Path).unwrap());
        assert!(interpreted == compiled || [interpreted, compiled].contains(&None), "{interpreted:?}, {compiled:?}");
    }
    End::Ran
}

/// `None` if it met a limit.
fn run(executor: &mut dyn Executor) -> Option<(Outcome, u64)> {
    executor.set_limits(Limits { steps: 2000, ..Limits::default() });
    let outcome = executor.run(&[]);
    (![Outcome::OutOfSteps, Outcome::Exhausted].contains(&outcome)).then(|| (outcome, executor.words()[0]))
}

/// Calls a function of numbers with small ones, and gives out its first result if that is an integer.
fn add_entry(program: &mut Program, callee: Func, random: &mut impl Rng) -> Option<Func> {
    let signature = program.functions[callee].signature.clone();
    let mut builder = Builder::new("entry", Signature::default());
    let mut argument = |&ty: &Type| {
        let number = random.random_range(0..40u8);
        let bits = if ty.is_float() { ty.float_bits(number.into()) } else { u128::from(number) & ty.mask() };
        (ty != Type::Ptr).then(|| builder.value(Op::Const(bits), ty))
    };
    let arguments = signature.parameters.iter().map(&mut argument).collect::<Option<_>>()?;
    let results = builder.push(Op::Call { callee, arguments }, &signature.results);
    if let [Type::I8 | Type::I16 | Type::I32 | Type::I64, ..] = signature.results[..] {
        let index = builder.int(Type::I64, 0);
        builder.effect(Op::Output { index, value: results[0] });
    }
    builder.exit(Exit::Return(Vec::new()));
    Some(program.functions.push(builder.finish()))
}

struct OneModule {
    module: Arc<Module>,
    users: &'static str,
}

impl Library for OneModule {
    fn module(&self, _id: usize) -> Result<Arc<Module>, String> {
        Ok(self.module.clone())
    }

    fn find(&self, _symbol: &str, _from: usize) -> Option<usize> {
        None
    }

    fn is_users(&self, path: &Path) -> bool {
        holds(path, self.users)
    }
}

fn holds(path: &Path, part: &str) -> bool {
    path.iter().any(|component| component == part)
}
