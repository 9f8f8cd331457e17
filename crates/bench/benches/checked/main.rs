//! Times fdlibm's double functions three ways, one at a time on one thread: compiled by `clang -O2`, in seamline's
//! checked JIT with the path recorded, and under libFuzzer with its value profile.
//!
//! `cargo bench --bench checked [-- --no-fuzzer] [FUNCTION...]`

mod table;

use std::process::ExitCode;

use front::{Project, Request};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use seamline_bench::checked::Checked;
use seamline_bench::peers::Library;
use seamline_bench::{FUNCTIONS, Input, Result, arguments, exit_code, fetch_fdlibm};

use crate::table::{Row, Times};

const INPUTS: usize = 4096;

/// Native and checked code take turns this often, and each keeps its best pass, so that load hits both alike.
const TURNS: usize = 5;
const PASSES_PER_TURN: usize = 12;

fn main() -> ExitCode {
    exit_code(run())
}

/// Whether the targets are met.
fn run() -> Result<bool> {
    if cfg!(debug_assertions) {
        return Err("an unoptimised build says nothing of speed: use `cargo bench`".into());
    }
    let mut names: Vec<String> = arguments().skip(1).collect();
    let fuzzes = names.extract_if(.., |name| name == "--no-fuzzer").count() == 0;
    if let Some(unknown) = names.iter().find(|&name| !FUNCTIONS.split(' ').any(|known| known == name)) {
        return Err(format!("`{unknown}` is neither --no-fuzzer nor one of: {FUNCTIONS}").into());
    }
    if names.is_empty() {
        names = FUNCTIONS.split(' ').map(String::from).collect();
    }

    let root = fetch_fdlibm()?;
    let request = Request { paths: vec![root.clone()], ..Request::default() };
    let project = Project::load(&request, &|_, _| {})?;
    let native = Library::native(&root)?;
    let instrumented = fuzzes.then(|| Library::for_fuzzing(&root)).transpose()?;
    let input_sets = [inputs(by_value), inputs(by_bits)];

    println!("native: {} -O2", native.compiler_name());
    instrumented
        .iter()
        .for_each(|library| println!("libFuzzer: {} -O2, -use_value_profile=1", library.compiler_name()));
    table::print_head();
    let mut rows = Vec::new();
    for name in names {
        let mut checked = Checked::new(&project, &name)?;
        let timer = native.timer(&checked.prototype)?;
        let mut times = [Times { native: f64::INFINITY, checked: f64::INFINITY }; 2];
        for (times, inputs) in times.iter_mut().zip(&input_sets) {
            for _ in 0..TURNS {
                let (nanoseconds, results) = timer.time(inputs, PASSES_PER_TURN)?;
                checked.confirm(inputs, &results)?;
                times.native = times.native.min(nanoseconds);
                times.checked = times.checked.min(checked.time(inputs, PASSES_PER_TURN));
            }
        }
        let fuzzer = instrumented.as_ref().map(|library| library.fuzz(&checked.prototype, &input_sets)).transpose()?;
        let row = Row { name, times, fuzzer, compile_seconds: checked.compile_seconds };
        row.print();
        rows.push(row);
    }
    Ok(table::print_summary(&rows))
}

fn inputs(draw: fn(&mut Xoshiro256PlusPlus) -> f64) -> Vec<Input> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(1);
    (0..INPUTS).map(|_| [(); 2].map(|()| draw(&mut random).to_bits())).collect()
}

fn by_value(random: &mut Xoshiro256PlusPlus) -> f64 {
    random.random_range(-4.0..4.0)
}

fn by_bits(random: &mut Xoshiro256PlusPlus) -> f64 {
    loop {
        let value = f64::from_bits(random.random());
        if value.is_finite() {
            return value;
        }
    }
}
