//! What the benchmarks share: fdlibm, and its native and fuzzed builds.

pub mod checked;
pub mod peers;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

pub const FUNCTIONS: &str = "\
    __ieee754_acos __ieee754_acosh __ieee754_asin __ieee754_atan2 __ieee754_atanh __ieee754_cosh __ieee754_exp \
    __ieee754_fmod __ieee754_hypot __ieee754_log __ieee754_log10 __ieee754_pow __ieee754_remainder __ieee754_scalb \
    __ieee754_sinh __ieee754_sqrt __ieee754_j0 __ieee754_y0 __ieee754_j1 __ieee754_y1 asinh atan ceil cos floor sin \
    tan tanh cbrt expm1 ilogb log1p logb nextafter rint erf erfc __kernel_cos";

/// The bits of two doubles. A function of one ignores the second.
pub type Input = [u64; 2];

/// The command line, without the flag that `cargo bench` adds.
pub fn arguments() -> impl Iterator<Item = String> {
    std::env::args().filter(|word| word != "--bench")
}

/// That of a benchmark, which tells whether its targets are met.
pub fn exit_code(outcome: Result<bool>) -> ExitCode {
    match outcome {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

pub fn fetch_fdlibm() -> Result<PathBuf> {
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../scripts/corpus");
    let folder = output_of(Command::new("python3").arg(script).arg("fdlibm").stderr(Stdio::inherit()))?;
    Ok(String::from_utf8(folder)?.trim_end().into())
}

/// The standard output of a command that must succeed.
pub fn output_of(command: &mut Command) -> Result<Vec<u8>> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {program}: {error}"))?;
    if !output.status.success() {
        return Err(
            format!("{program} failed ({}):\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into()
        );
    }
    Ok(output.stdout)
}
