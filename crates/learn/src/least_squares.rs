//! Least squares by modified Gram-Schmidt (Björck, 1967), leaving out columns that the rows do not determine.

use crate::vector::{add_multiple, dot};

#[derive(Default)]
pub struct LeastSquares {
    /// `None` for a column that was left out.
    columns: Vec<Option<Column>>,
}

struct Column {
    unit: Vec<f64>,
    /// The original, in terms of the earlier columns' units.
    parts: Vec<f64>,
    length: f64,
}

impl LeastSquares {
    /// Adds a column, which is left out if no more than `negligible` of its length is new.
    pub fn push(&mut self, mut values: Vec<f64>, negligible: f64) {
        let parts = self.remove_known(&mut values);
        let length = dot(&values, &values).sqrt();
        values.iter_mut().for_each(|value| *value /= length);
        self.columns.push((length > negligible).then_some(Column { unit: values, parts, length }));
    }

    /// The coefficients of the columns. Leaves the residuals in `values`.
    pub fn solve(&self, values: &mut [f64]) -> Vec<f64> {
        let mut coefficients = self.remove_known(values);
        for (k, column) in self.columns.iter().enumerate().rev() {
            if let Some(column) = column {
                coefficients[k] /= column.length;
                let coefficient = coefficients[k];
                add_multiple(&mut coefficients, &column.parts, -coefficient);
            }
        }
        coefficients
    }

    /// A row's residual divided by this is its error in a fit to the other rows alone (Allen, 1974).
    pub fn freedom(&self, row: usize) -> f64 {
        1.0 - self.columns.iter().flatten().map(|column| column.unit[row] * column.unit[row]).sum::<f64>()
    }

    fn remove_known(&self, values: &mut [f64]) -> Vec<f64> {
        let remove = |column: &Option<Column>| {
            let Some(column) = column else { return 0.0 };
            let part = dot(&column.unit, values);
            add_multiple(values, &column.unit, -part);
            part
        };
        self.columns.iter().map(remove).collect()
    }
}
