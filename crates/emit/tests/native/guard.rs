//! Guards, compiled natively around functions whose slopes and rounding are worked out by hand.

use seamline_emit::{GuardBounds, InputBounds, guard};

use crate::Sample;

fn write(sample: &mut Sample, name: &str, slopes: &[f64], rounding: f64) -> Result<String, String> {
    let subject = sample.tests_of(name).0;
    let input = |(cell, &slope): (&subject::Cell, &f64)| InputBounds { low: cell.low, high: cell.high, slope };
    guard(subject, &GuardBounds { inputs: subject.cells.iter().zip(slopes).map(input).collect(), rounding, steps: 0.0 })
}

fn assert_report(sample: &Sample, expected: &str) {
    let (passes, text) = sample.run();
    assert!(passes, "{text}");
    assert_eq!(text, expected);
}

const C: &str = "
static const double knots[5] = {0, 1, 1.5, 3.5, 4};
/*@ requires 0 <= x <= 3.99; */
static double curve(double x) { int k = (int)x; return knots[k] + (x - k) * (knots[k + 1] - knots[k]); }
/*@ requires -8 <= result <= 8 && gain <= 3; */
float scaled(float result, unsigned char gain, _Bool flip) { return (flip ? -result : result) * 0.3f + gain; }
/*@ requires 0 <= x <= 1; */
double fills(double x, double *out) { return *out = x; }
";

#[test]
fn a_c_guard_is_silent_until_a_fault_is_injected() {
    let mut sample = Sample::new(&[("f.c", C), ("main.c", include_str!("subjects/guarded.c"))], &["f.c"], &[], &[]);
    for (name, slopes, rounding) in [("curve", &[2.0][..], 5e-16), ("scaled", &[0.300001, 1.0, f64::INFINITY], 4e-7)] {
        let text = write(&mut sample, name, slopes, rounding).unwrap();
        std::fs::write(sample.path(&format!("{name}.guard.c")), text).unwrap();
    }
    let strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Wshadow", "-Werror", "-ffreestanding"];
    sample.build("gcc", &[&strict[..], &["-c", "curve.guard.c", "scaled.guard.c"]].concat());
    sample.build("gcc", &["-O2", "main.c", "f.c", "scaled.guard.o", "-o", "run"]);
    assert_report(&sample, "clean 0 0\nflipped 1000\ncorrupted 1000\nnan 1\noutside 2\nhooked 2003\n");
    assert!(write(&mut sample, "fills", &[1.0, 0.0], 0.0).unwrap_err().contains("more than its parameters"));
    assert!(write(&mut sample, "curve", &[f64::INFINITY], 0.0).unwrap_err().contains("no certified slope"));
}

const RUST: &str = "
//@ requires -1.0 <= x <= 1.0 && -50 <= share <= 50;
pub fn blend(x: f64, share: i32, flip: bool) -> f32 { (x * x * x + 0.01 * share as f64 + flip as u8 as f64) as f32 }
";

#[test]
fn a_rust_guard_is_silent_until_a_fault_is_injected() {
    let files = [("f.rs", RUST), ("main.rs", include_str!("subjects/guarded.rs"))];
    let mut sample = Sample::new(&files, &["f.rs"], &[], &[]);
    let text = write(&mut sample, "blend", &[3.0, 0.010001, f64::INFINITY], 1.3e-7).unwrap();
    std::fs::write(sample.path("guard.rs"), text).unwrap();
    sample.build("rustc", &["--edition=2021", "-Dwarnings", "main.rs", "-o", "run"]);
    assert_report(&sample, "clean [0, 0, 0]\nfaulty [1000, 0, 0]\nodd [0, 1, 2]\nhooked 1000\n");
}
