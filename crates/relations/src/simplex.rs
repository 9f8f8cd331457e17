//! Exact linear programming with bounded variables (Dutertre and de Moura, "A fast linear-arithmetic solver for
//! DPLL(T)", 2006), by Bland's rule. Rows are free of fractions, and variables outside the basis hold integers.

use domains::gcd;

use crate::linear::{INFINITE, dot};

const MAX_PIVOTS: usize = 400;

/// Variables are numbered: first the columns, then one for each row. A result of `None` means that the numbers or the
/// work grew too large; the tableau stays valid.
pub struct Simplex {
    /// Each variable's least and greatest value.
    limits: Vec<(i128, i128)>,
    columns: Vec<Column>,
    rows: Vec<Row>,
}

#[derive(Clone, Copy)]
struct Column {
    variable: usize,
    value: i128,
}

/// `scale * variable` is the sum of the columns times their coefficients. The scale is positive.
#[derive(Clone)]
struct Row {
    variable: usize,
    scale: i128,
    coefficients: Vec<i128>,
}

/// How far a column can move, as a fraction, and the row that stops it with the limit that it meets.
struct Step {
    distance: (i128, i128),
    blocker: Option<usize>,
    limit: i128,
}

impl Simplex {
    pub fn new(limits: Vec<(i128, i128)>) -> Simplex {
        let column =
            |(variable, &(low, high)): (usize, &(i128, i128))| Column { variable, value: 0.max(low).min(high) };
        Simplex { columns: limits.iter().enumerate().map(column).collect(), limits, rows: Vec::new() }
    }

    /// Adds a row before any solving.
    pub fn add_row(&mut self, coefficients: Vec<i128>, limits: (i128, i128)) {
        let variable = self.limits.len();
        self.limits.push(limits);
        self.rows.push(Row { variable, scale: 1, coefficients });
    }

    /// Moves to a rational point within all limits, and says whether there is one.
    pub fn solve(&mut self) -> Option<bool> {
        for _ in 0..MAX_PIVOTS {
            let mut broken: Option<(usize, i128, i128)> = None;
            for (index, row) in self.rows.iter().enumerate() {
                let (sum, (low, high)) = (self.sum(row)?, self.limits[row.variable]);
                let repair = if low > -INFINITE && sum < low.checked_mul(row.scale)? {
                    (index, 1, low)
                } else if high < INFINITE && sum > high.checked_mul(row.scale)? {
                    (index, -1, high)
                } else {
                    continue;
                };
                if broken.is_none_or(|(first, ..)| row.variable < self.rows[first].variable) {
                    broken = Some(repair);
                }
            }
            let Some((row, direction, limit)) = broken else { return Some(true) };
            let Some(column) = self.entering(&self.rows[row], direction) else { return Some(false) };
            self.pivot(row, column, limit)?;
        }
        None
    }

    /// The greatest value of a sum of variables times coefficients, rounded down. It needs a solved tableau.
    pub fn maximum(&mut self, objective: &[(usize, i128)]) -> Option<i128> {
        let mut goal = Row { variable: usize::MAX, scale: 1, coefficients: vec![0; self.columns.len()] };
        for &(variable, factor) in objective {
            if let Some(column) = self.columns.iter().position(|column| column.variable == variable) {
                goal.coefficients[column] = dot(goal.coefficients[column], 1, factor, goal.scale)?;
            } else {
                let row = self.rows.iter().find(|row| row.variable == variable)?;
                let factor = factor.checked_mul(goal.scale)?;
                goal = goal.plus(row, factor)?;
            }
        }
        for _ in 0..MAX_PIVOTS {
            let Some(column) = self.entering(&goal, 1) else { return Some(self.sum(&goal)?.div_euclid(goal.scale)) };
            match self.longest_step(column, goal.coefficients[column].signum())? {
                None => return Some(INFINITE),
                Some(Step { blocker: None, limit, .. }) => self.columns[column].value = limit,
                Some(Step { blocker: Some(row), limit, .. }) => {
                    self.pivot(row, column, limit)?;
                    goal = goal.substituted(column, &self.rows[row])?;
                }
            }
        }
        None
    }

    fn sum(&self, row: &Row) -> Option<i128> {
        let mut terms = row.coefficients.iter().zip(&self.columns).filter(|term| *term.0 != 0);
        terms.try_fold(0, |sum: i128, (coefficient, column)| sum.checked_add(coefficient.checked_mul(column.value)?))
    }

    /// The first column that can move the row in a direction.
    fn entering(&self, row: &Row, direction: i128) -> Option<usize> {
        let can_move = |&index: &usize| {
            let Column { variable, value } = self.columns[index];
            match row.coefficients[index].signum() * direction {
                0 => false,
                1 => value < self.limits[variable].1,
                _ => value > self.limits[variable].0,
            }
        };
        (0..self.columns.len()).filter(can_move).min_by_key(|&index| self.columns[index].variable)
    }

    /// The inner `None` is for a column that nothing stops.
    fn longest_step(&self, column: usize, direction: i128) -> Option<Option<Step>> {
        let limit_of = |variable: usize, direction: i128| {
            let (low, high) = self.limits[variable];
            Some(if direction > 0 { high } else { low }).filter(|limit| limit.abs() < INFINITE)
        };
        let Column { variable, value } = self.columns[column];
        let mut best = None;
        if let Some(limit) = limit_of(variable, direction) {
            best = Some(Step { distance: (dot(limit, direction, value, -direction)?, 1), blocker: None, limit });
        }
        for (index, row) in self.rows.iter().enumerate() {
            let rate = row.coefficients[column] * direction;
            let Some(limit) = limit_of(row.variable, rate).filter(|_| rate != 0) else { continue };
            let distance = (dot(limit, row.scale, self.sum(row)?, -1)?.abs(), rate.abs());
            let shorter = match &best {
                None => true,
                Some(Step { distance: known, blocker, .. }) => {
                    let excess = dot(distance.0, known.1, known.0, -distance.1)?;
                    excess < 0 || excess == 0 && blocker.is_some_and(|other| row.variable < self.rows[other].variable)
                }
            };
            if shorter {
                best = Some(Step { distance, blocker: Some(index), limit });
            }
        }
        Some(best)
    }

    /// Exchanges a row's variable, which takes the value `limit`, with a column's.
    fn pivot(&mut self, row: usize, column: usize, limit: i128) -> Option<()> {
        let old = &self.rows[row];
        let sign = old.coefficients[column].signum();
        let mut coefficients: Vec<i128> = old.coefficients.iter().map(|coefficient| -coefficient * sign).collect();
        coefficients[column] = old.scale * sign;
        let solved =
            Row { variable: self.columns[column].variable, scale: old.coefficients[column].abs(), coefficients };
        let touched =
            self.rows.iter().enumerate().filter(|&(index, other)| index != row && other.coefficients[column] != 0);
        let changes: Vec<_> =
            touched.map(|(index, other)| Some((index, other.substituted(column, &solved)?))).collect::<Option<_>>()?;
        self.columns[column] = Column { variable: old.variable, value: limit };
        self.rows[row] = solved;
        changes.into_iter().for_each(|(index, changed)| self.rows[index] = changed);
        Some(())
    }
}

impl Row {
    fn substituted(&self, column: usize, solved: &Row) -> Option<Row> {
        let mut rest = self.clone();
        let factor = std::mem::take(&mut rest.coefficients[column]);
        rest.plus(solved, factor)
    }

    /// Adds the other row's variable, times a factor, to this row's sum.
    fn plus(mut self, other: &Row, factor: i128) -> Option<Row> {
        for (own, &added) in self.coefficients.iter_mut().zip(&other.coefficients) {
            if *own != 0 || added != 0 {
                *own = dot(*own, other.scale, added, factor)?;
            }
        }
        self.scale = dot(self.scale, other.scale, 0, 0)?;
        let divisor = self.coefficients.iter().fold(self.scale, |divisor, &coefficient| gcd(coefficient, divisor));
        if divisor > 1 {
            self.scale /= divisor;
            self.coefficients.iter_mut().for_each(|coefficient| *coefficient /= divisor);
        }
        Some(self)
    }
}
