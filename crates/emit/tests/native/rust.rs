use std::fs;

use crate::{ODD_FLOATS, Sample};

fn build(sample: &Sample, root: &str) {
    sample.build("rustc", &["--edition", "2021", "--test", root, "-o", "run"]);
}

#[test]
fn every_shape_passes_and_each_tampered_expectation_fails() {
    let files = [("shapes.rs", include_str!("subjects/shapes.rs"))];
    let instances = ["width<Meters>", "Filter::step<f32>"];
    let mut sample = Sample::new(&files, &["shapes.rs"], &instances, &["width", "Filter::step"]);
    ODD_FLOATS.iter().for_each(|cells| sample.add("bits_of", cells));
    ODD_FLOATS.iter().for_each(|&[double, _]| sample.add("quotient", &[double, double]));
    let emitted = sample.emit("out/tests.rs");
    assert_eq!((emitted.notes, emitted.tests), (Vec::new(), sample.test_count()));
    build(&sample, "out/tests.rs");
    sample.assert_passes(sample.test_count());

    let names = [
        "count",
        "shorter",
        "exchange",
        "reverse",
        "grow",
        "turn",
        "Filter::step<f32>",
        "Meters::neg",
        "width<Meters>",
    ];
    names.iter().for_each(|name| sample.tamper(name));
    sample.emit("out/tests.rs");
    build(&sample, "out/tests.rs");
    let (passes, text) = sample.run();
    assert!(!passes && text.contains(&format!(" {} failed", names.len())), "{text}");
    assert!(text.contains("the result is 8, expected 9"), "{text}");
}

#[test]
fn a_file_with_inner_attributes_is_a_module() {
    let source = "//! Halves.\npub struct Half(pub f64);\npub fn half(x: f64) -> Half { Half(x / 2.0) }\n";
    let sample = Sample::new(&[("half.rs", source)], &["half.rs"], &[], &[]);
    sample.emit("tests.rs");
    build(&sample, "tests.rs");
    sample.assert_passes(sample.test_count());
}

#[test]
fn the_lines_in_the_header_reach_private_functions_of_a_crate() {
    let files = [
        ("Cargo.toml", "[package]\nname = \"kit\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"),
        (
            "src/lib.rs",
            "//! A kit.\n#![no_std]\npub mod dsp;\nfn own(x: u8) -> u8 { dsp::open(x) }\npub fn all() -> u8 { own(1) }\n",
        ),
        (
            "src/dsp.rs",
            "pub struct Gain { k: u8 }\nfn hidden(g: &Gain) -> u8 { g.k }\npub fn open(k: u8) -> u8 { hidden(&Gain { k }) }\n",
        ),
    ];
    let sample = Sample::new(&files, &["."], &[], &[]);
    let text = sample.emit("generated/cases.rs").text;
    let lines: Vec<_> = text.lines().filter_map(|line| line.strip_prefix("//     ")).collect();
    assert_eq!(lines.len(), 2, "{text}");
    for ((name, source), line) in files[1..].iter().zip(lines) {
        fs::write(sample.path(name), format!("{source}{line}\n")).unwrap();
    }
    build(&sample, "src/lib.rs");
    sample.assert_passes(sample.test_count());
}

#[test]
fn what_macros_write_and_what_traits_provide_is_called_by_its_full_name() {
    let source = "
pub struct Kit<T>(pub T);
#[allow(non_camel_case_types)] #[derive(Clone, Copy)] pub struct q8(pub u8);
pub trait Small { fn count_ones(self) -> u32; fn make(x: u8) -> Self; fn seven() -> Self where Self: Sized { Self::make(7) } }
macro_rules! write_all { ($name:ident, $($ty:ty),*) => {
    fn $name(x: u8) -> u8 { x / 3 }
    impl core::ops::BitXor<u8> for q8 { type Output = q8;
        fn bitxor(self, x: u8) -> q8 { q8(self.0 ^ x) } }
    $(impl Small for $ty {
        fn count_ones(self) -> u32 { 99 }
        fn make(x: u8) -> Self { x.into() } }
    impl Kit<$ty> {
        pub unsafe fn $name(x: $ty) -> $ty { x / 2 } })*
} }
write_all!(part, u8, u16);
macro_rules! cfg_if { (if #[$no:meta] { $($a:item)* } else { $($b:item)* }) => { $($b)* } }
cfg_if! { if #[cfg(any())] { pub trait Small {} } else { pub mod chosen { pub fn inner(x: u8) -> u8 { x } } } }
pub trait Convert<T> { fn convert(x: T) -> Self; }
impl<T: Into<U>, U> Convert<T> for U { fn convert(x: T) -> U { x.into() } }
pub fn same(x: u64) -> u64 { u64::convert(x) }
pub fn both() -> (u8, u16) { (Small::seven(), Small::seven()) }
";
    let sample = Sample::new(&[("made.rs", source)], &["made.rs"], &[], &[]);
    let emitted = sample.emit("tests.rs");
    assert_eq!((emitted.notes, emitted.tests), (Vec::new(), sample.test_count()));
    let calls = ["crate::part(", "<u16 as crate::Small>::seven(", "<crate::Kit<u8>>::part(", "BitXor<u8>>::bitxor("];
    calls.iter().for_each(|call| assert!(emitted.text.contains(call), "no {call} in {}", emitted.text));
    build(&sample, "tests.rs");
    sample.assert_passes(sample.test_count());
}
