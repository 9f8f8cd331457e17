//! The input cells as unknowns.

use ir::{BinaryOp, Order, Type};
use solve::{Conflict, Model, Term};
use subject::{Cell, Scalar};

use crate::build::Build;
use crate::machine::Machine;

impl Machine<'_> {
    /// The input that a model stands for. A cell that the path does not read is as near to zero as it may be.
    pub fn cells(&self, model: &Model) -> Vec<u64> {
        let value = |(cell, term): (&Cell, &Option<Term>)| match term {
            Some(term) => model.value(&self.solver.terms, *term) as u64,
            None if !cell.choices.is_empty() => cell.choices[0],
            None if cell.scalar.number(cell.low) > 0.0 => cell.low,
            None if cell.scalar.number(cell.high) < 0.0 => cell.high,
            None => 0,
        };
        self.graph.cells.iter().zip(&self.inputs).map(value).collect()
    }

    pub(crate) fn input(&mut self, index: Term, ty: Type) -> Result<Term, Conflict> {
        let Some(index) = self.settle(index)? else { return Ok(self.anything(ty)) };
        let terms = &mut self.solver.terms;
        let Some(cell) = self.graph.cells.get(index as usize) else { return Ok(terms.constant(ty, 0)) };
        let unknown = *self.inputs[index as usize].get_or_insert_with(|| terms.unknown(cell.scalar.ty()));
        self.bound(cell, unknown)?;
        Ok(self.solver.terms.reinterpret(unknown, ty))
    }

    fn bound(&mut self, cell: &Cell, unknown: Term) -> Result<(), Conflict> {
        let ty = cell.scalar.ty();
        let (order, least, greatest) = match cell.scalar {
            Scalar::F32 => (Order::Float, f32::MIN.to_bits().into(), f32::MAX.to_bits().into()),
            Scalar::F64 => (Order::Float, f64::MIN.to_bits().into(), f64::MAX.to_bits().into()),
            Scalar::Int { signed: true, .. } => (Order::Signed, (ty.mask() >> 1) + 1, ty.mask() >> 1),
            _ => (Order::Unsigned, 0, ty.mask()),
        };
        for (predicate, bound, widest) in [(order.ge(), cell.low, least), (order.le(), cell.high, greatest)] {
            let is_infinite = ty.is_float() && cell.low != cell.high && cell.scalar.number(bound).is_infinite();
            if u128::from(bound) != widest && !is_infinite {
                let bound = self.solver.terms.constant(ty, bound.into());
                let is_within = self.solver.terms.compare(predicate, unknown, bound);
                self.assume(is_within)?;
            }
        }
        let terms = &mut self.solver.terms;
        let mut is_choice = terms.constant(Type::BOOL, cell.choices.is_empty().into());
        for &choice in &cell.choices {
            let choice = terms.constant(ty, choice.into());
            let is_this = terms.compare(order.eq(), unknown, choice);
            is_choice = terms.binary(BinaryOp::Or, is_choice, is_this);
        }
        self.assume(is_choice)
    }
}
