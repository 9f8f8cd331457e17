//! The figures, and how they stand against the targets.

/// A checked run may take this many native calls, by the geometric mean.
const MOST_SLOWDOWN: f64 = 4.0;

/// It must be this many times as frequent as libFuzzer's executions.
const LEAST_SPEEDUP: f64 = 10.0;

/// Nanoseconds for one call.
#[derive(Clone, Copy)]
pub struct Times {
    pub native: f64,
    pub checked: f64,
}

pub struct Row {
    pub name: String,
    /// For inputs drawn by value, and by bit pattern.
    pub times: [Times; 2],
    /// Nanoseconds for one execution.
    pub fuzzer: Option<f64>,
    pub compile_seconds: f64,
}

/// Each has its title, and how many decimals it shows.
const COLUMNS: [(&str, usize); 10] = [
    ("native", 1),
    ("checked", 1),
    ("ratio", 2),
    ("native", 1),
    ("checked", 1),
    ("ratio", 2),
    ("libFuzzer", 2),
    ("checked", 1),
    ("ratio", 1),
    ("ms", 1),
];
const SLOWDOWN_COLUMNS: [usize; 2] = [2, 5];
const SPEEDUP_COLUMN: usize = 8;

type Figures = [Option<f64>; COLUMNS.len()];

impl Row {
    fn figures(&self) -> Figures {
        let [by_value, by_bits] = self.times;
        let checked = by_value.checked.midpoint(by_bits.checked);
        [
            Some(by_value.native),
            Some(by_value.checked),
            Some(by_value.checked / by_value.native),
            Some(by_bits.native),
            Some(by_bits.checked),
            Some(by_bits.checked / by_bits.native),
            self.fuzzer.map(|nanoseconds| 1e3 / nanoseconds),
            Some(1e3 / checked),
            self.fuzzer.map(|nanoseconds| nanoseconds / checked),
            Some(self.compile_seconds * 1e3),
        ]
    }

    pub fn print(&self) {
        print_line(&self.name, self.figures());
    }
}

pub fn print_head() {
    println!(
        "\n{:20}{:>30}{:>30}{:>30}{:>10}",
        "", "ns, inputs in -4..4", "ns, any finite bits", "million runs a second", "compile"
    );
    println!("{:20}{}", "", COLUMNS.map(|(title, _)| format!("{title:>10}")).concat());
}

/// Returns whether the targets are met.
pub fn print_summary(rows: &[Row]) -> bool {
    let summarize = |average: fn(Vec<f64>) -> f64| -> Figures {
        std::array::from_fn(|column| rows.iter().map(|row| row.figures()[column]).collect::<Option<_>>().map(average))
    };
    let means = summarize(geometric_mean);
    println!();
    print_line("geometric mean", means);
    print_line("median", summarize(median));

    let verdict = |met| if met { "met" } else { "MISSED" };
    let is_near_native =
        SLOWDOWN_COLUMNS.iter().all(|&column| means[column].is_some_and(|ratio| ratio <= MOST_SLOWDOWN));
    let beats_fuzzer = means[SPEEDUP_COLUMN].map(|ratio| ratio >= LEAST_SPEEDUP);
    println!("\nwithin {MOST_SLOWDOWN} times of native: {}", verdict(is_near_native));
    println!("at least {LEAST_SPEEDUP} times libFuzzer: {}", beats_fuzzer.map_or("not measured", verdict));
    is_near_native && beats_fuzzer != Some(false)
}

fn print_line(name: &str, figures: Figures) {
    let cell = |(figure, (_, decimals)): (Option<f64>, (&str, usize))| match figure {
        Some(figure) => format!("{figure:10.decimals$}"),
        None => format!("{:>10}", "-"),
    };
    println!("{name:20}{}", figures.into_iter().zip(COLUMNS).map(cell).collect::<String>());
}

fn geometric_mean(values: Vec<f64>) -> f64 {
    (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp()
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[(values.len() - 1) / 2].midpoint(values[values.len() / 2])
}

#[test]
fn averages() {
    assert!((geometric_mean(vec![1.0, 4.0, 16.0]) - 4.0).abs() < 1e-12);
    assert_eq!([median(vec![9.0, 1.0, 2.0]), median(vec![9.0, 1.0, 2.0, 4.0])], [2.0, 3.0]);
}
