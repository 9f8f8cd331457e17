//! The source, with each point coloured and underlined by its ratio.

use std::collections::BTreeMap;
use std::ops::Range;

use super::text::{interval, percent, shortened};
use super::{Class, Expression, Perturb, Point};
use crate::snippet::decode;
use crate::summary::counted;
use crate::text::printable;

/// What lies further right does not push the figures along.
const MOST_INDENT: usize = 72;
/// From red through yellow to green, of a terminal's 256 colours.
const SHADES: [u8; 9] = [196, 202, 208, 214, 220, 184, 148, 112, 40];

/// An expression, and its point if it had a run.
type Mark<'a> = (&'a Expression, Option<&'a Point>);

pub fn listing(perturb: &Perturb, colour: bool) -> String {
    let tried = perturb.points.iter().map(|point| (&point.expression, Some(point)));
    // Callees that no input reaches would bury the rest.
    let is_reached = |it: &&Expression| perturb.points.iter().any(|point| point.expression.function == it.function);
    let mut files: BTreeMap<&str, BTreeMap<u32, Vec<Mark>>> = BTreeMap::new();
    for mark in tried.chain(perturb.untried.iter().filter(is_reached).map(|expression| (expression, None))) {
        files.entry(&mark.0.file).or_default().entry(mark.0.line).or_default().push(mark);
    }
    let mut rows = Vec::new();
    for (file, lines) in files {
        let bytes = std::fs::read(file).unwrap_or_default();
        let source: Vec<&[u8]> = bytes.split(|&byte| byte == b'\n').collect();
        let line =
            |number: u32| Line(source.get((number as usize).wrapping_sub(1)).map_or(&[], |it| it.trim_ascii_end()));
        let ends =
            lines.iter().flat_map(|(&number, marks)| marks.iter().map(move |(it, _)| line(number).cells(it).end));
        let indent = ends.max().unwrap_or(0).min(MOST_INDENT);
        rows.push(format!("   --> {}", printable(file)));
        for (number, mut marks) in lines {
            marks.sort_by_key(|(it, _)| (it.column, std::cmp::Reverse((it.end_line, it.end_column))));
            rows.push(format!("{number:>5} | {}", line(number).painted(if colour { &marks } else { &[] })));
            rows.extend(marks.iter().flat_map(|&mark| underline(mark, line(number).cells(mark.0), indent, colour)));
        }
    }
    rows.join("\n")
}

/// The row under an expression, and one for each reason.
fn underline((expression, point): Mark, cells: Range<usize>, indent: usize, colour: bool) -> Vec<String> {
    let stroke = match point.map(|point| point.class) {
        Some(Class::Fragile) => "!",
        Some(Class::Sensitive) => "^",
        Some(Class::Robust) => "~",
        Some(Class::Antifragile) => "=",
        None => ".",
    };
    let line = format!("{:indent$}", " ".repeat(cells.start) + &stroke.repeat(cells.len().max(1)));
    let text = printable(&shortened(&expression.text, 32));
    let Some(point) = point else {
        let why = if expression.evaluations == 0 { "never evaluated" } else { "not among the runs" };
        return vec![format!("      | {line}  {why}: `{text}`")];
    };
    let verdict = format!("{line}  {:>5} {:11}", percent(point.counts.ratio()), point.class.name());
    let verdict = if colour { paint(&verdict, point) } else { verdict };
    let doubt = interval(&point.counts).map_or(String::new(), |interval| format!(" ({interval})"));
    let reasons = point
        .reasons
        .iter()
        .map(|it| printable(&format!("      | {:indent$}        {}: {}", "", it.kind, it.evidence)));
    [format!("      | {verdict} `{text}`, {}{doubt}", counted(point.counts.runs, "run"))]
        .into_iter()
        .chain(reasons)
        .collect()
}

#[derive(Clone, Copy)]
struct Line<'a>(&'a [u8]);

impl Line<'_> {
    /// The bytes of an expression that starts on this line.
    fn bytes(self, expression: &Expression) -> Range<usize> {
        let offset = |column: u32| (column.saturating_sub(1) as usize).min(self.0.len());
        let end = if expression.end_line > expression.line { self.0.len() } else { offset(expression.end_column) };
        offset(expression.column).min(end)..end
    }

    /// Where those are on the screen.
    fn cells(self, expression: &Expression) -> Range<usize> {
        let (bytes, width) = (self.bytes(expression), |end: usize| self.shown(0..end).chars().count());
        width(bytes.start)..width(bytes.end)
    }

    fn shown(self, bytes: Range<usize>) -> String {
        printable(&decode(&self.0[bytes]).replace('\t', "    ").replace('\u{feff}', ""))
    }

    /// Each byte takes the colour of the innermost point around it, which is the last of those in `marks`.
    fn painted(self, marks: &[Mark]) -> String {
        let spans: Vec<_> = marks.iter().filter_map(|&(it, point)| Some((self.bytes(it), point?))).collect();
        let mut cuts: Vec<usize> = spans.iter().flat_map(|(bytes, _)| [bytes.start, bytes.end]).collect();
        cuts.extend([0, self.0.len()]);
        cuts.sort_unstable();
        cuts.dedup();
        let piece = |cut: &[usize]| {
            let text = self.shown(cut[0]..cut[1]);
            spans.iter().rfind(|(bytes, _)| bytes.contains(&cut[0])).map_or(text.clone(), |(_, it)| paint(&text, it))
        };
        cuts.windows(2).map(piece).collect()
    }
}

fn paint(text: &str, point: &Point) -> String {
    let shade = match point.class {
        Class::Fragile => 0,
        Class::Antifragile => SHADES.len() - 1,
        _ => 1 + (point.counts.ratio() * (SHADES.len() - 2) as f64) as usize,
    };
    format!("\x1b[38;5;{}m{text}\x1b[0m", SHADES[shade.min(SHADES.len() - 1)])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::perturbation::Counts;

    fn point(column: u32, end_column: u32, correct: u64) -> Point {
        let (file, text, function) = (String::new(), String::new(), String::new());
        let expression = Expression { file, line: 1, column, end_line: 1, end_column, text, function, evaluations: 2 };
        let counts = Counts { runs: 2, correct, wrong: 2 - correct, crashed: 0, hung: 0, interval: None };
        Point { expression, counts, class: counts.class(), reasons: Vec::new(), failing: None }
    }

    #[test]
    fn the_innermost_point_gives_the_colour() {
        let (sum, operand) = (point(1, 6, 0), point(5, 6, 2));
        let painted = Line(b"a + b;").painted(&[&sum, &operand].map(|it| (&it.expression, Some(it))));
        assert_eq!(painted, "\x1b[38;5;196ma + \x1b[0m\x1b[38;5;40mb\x1b[0m;");
    }

    #[test]
    fn underlines_allow_for_tabs_and_long_characters() {
        assert_eq!(Line("\té = ab;".as_bytes()).cells(&point(7, 9, 0).expression), 8..10);
        assert_eq!(Line(b"").cells(&point(7, 9, 0).expression), 0..0);
    }
}
