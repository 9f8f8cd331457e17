//! Times fdlibm's double functions three ways, one at a time on one thread: compiled by `clang -O2`, in seamline's
//! checked JIT with the path recorded, and under libFuzzer with its value profile.
//!
//! `cargo run --release -p seamline-bench [-- --no-fuzzer] [FUNCTION...]`

mod checked;
mod peers;
mod table;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use front::{Project, Request};
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use crate::checked::Checked;
use crate::peers::Library;
use crate::table::{Row, Times};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const FUNCTIONS: &str = "\
    __ieee754_acos __ieee754_acosh __ieee754_asin __ieee754_atan2 __ieee754_atanh __ieee754_cosh __ieee754_exp \
    __ieee754_fmod __ieee754_hypot __ieee754_log __ieee754_log10 __ieee754_pow __ieee754_remainder __ieee754_scalb \
    __ieee754_sinh __ieee754_sqrt __ieee754_j0 __ieee754_y0 __ieee754_j1 __ieee754_y1 asinh atan ceil cos floor sin \
    tan tanh cbrt expm1 ilogb log1p logb nextafter rint erf erfc __kernel_cos";

const INPUTS: usize = 4096;

/// Native and checked code take turns this often, and each keeps its best pass, so that load hits both alike.
const TURNS: usize = 5;
const PASSES_PER_TURN: usize = 12;

/// The bits of two doubles. A function of one ignores the second.
type Input = [u64; 2];

fn main() -> ExitCode {
    run().map_or_else(
        |error| {
            eprintln!("error: {error}");
            ExitCode::from(2)
        },
        |met| if met { ExitCode::SUCCESS } else { ExitCode::FAILURE },
    )
}

/// Whether the targets are met.
fn run() -> Result<bool> {
    if cfg!(debug_assertions) {
        return Err("an unoptimised build says nothing of speed: add --release".into());
    }
    let mut names: Vec<String> = std::env::args().skip(1).collect();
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

fn fetch_fdlibm() -> Result<PathBuf> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/corpus");
    let folder = output_of(Command::new("python3").arg(script).arg("fdlibm").stderr(Stdio::inherit()))?;
    Ok(String::from_utf8(folder)?.trim_end().into())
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

/// The standard output of a command that must succeed.
fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(
            format!("{program} failed ({}):\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    Ok(output.stdout)
}
