//! Bounds over a polyhedron, from a linear program of just the rows that matter.

use super::Polyhedron;
use crate::linear::{self, Dim, INFINITE};
use crate::simplex::Simplex;
use crate::store::{Store, UNBOUNDED};

/// The size of a linear program. Rows further from the question are left out.
pub const MAX_ROWS: usize = 56;

/// Keeps its programs, so that one answer starts from the last.
pub struct Oracle<'a> {
    polyhedron: &'a Polyhedron,
    programs: Vec<Program>,
}

struct Program {
    dims: Vec<Dim>,
    simplex: Simplex,
    feasible: Option<bool>,
}

impl<'a> Oracle<'a> {
    pub fn new(polyhedron: &'a Polyhedron) -> Oracle<'a> {
        Oracle { polyhedron, programs: Vec::new() }
    }

    pub fn upper(&mut self, terms: &[(Dim, i128)]) -> i128 {
        let plain = self.polyhedron.rough_span(terms).1.min(self.polyhedron.noted_upper(terms));
        let program = self.program(terms);
        let column = |&(dim, coefficient): &(Dim, i128)| (program.dims.partition_point(|&at| at < dim), coefficient);
        let objective: Vec<_> = terms.iter().map(column).collect();
        match program.feasible {
            Some(true) => program.simplex.maximum(&objective).map_or(plain, |exact| exact.clamp(1 - INFINITE, plain)),
            Some(false) => 1 - INFINITE,
            None => plain,
        }
    }

    pub fn is_empty_around(&mut self, terms: &[(Dim, i128)]) -> bool {
        self.program(terms).feasible == Some(false)
    }

    pub fn is_empty(&mut self) -> bool {
        self.polyhedron.empty || self.polyhedron.rows.keys().any(|row| self.is_empty_around(row))
    }

    fn program(&mut self, terms: &[(Dim, i128)]) -> &mut Program {
        let covers = |program: &Program| terms.iter().all(|term| program.dims.binary_search(&term.0).is_ok());
        let index = self.programs.iter().position(covers).unwrap_or_else(|| {
            let (dims, rows) = self.polyhedron.related_rows(terms, MAX_ROWS);
            let dims: Vec<Dim> = dims.into_iter().collect();
            let mut simplex =
                Simplex::new(dims.iter().map(|&dim| self.polyhedron.limits(dim).unwrap_or(UNBOUNDED)).collect());
            for (row, span) in rows {
                simplex.add_row(dims.iter().map(|&dim| linear::coefficient(&row, dim)).collect(), span);
            }
            let feasible = if self.polyhedron.empty { Some(false) } else { simplex.solve() };
            self.programs.push(Program { dims, simplex, feasible });
            self.programs.len() - 1
        });
        &mut self.programs[index]
    }
}
