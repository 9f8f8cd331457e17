//! The contract as a formula of the parameters that are numbers, and of the result.

use contract::{CheckedContract, Kind, Term};
use formula::Expr;
use subject::{Shape, Specified};

pub fn specified(contract: &CheckedContract, inputs: &[(String, Shape)], result: Option<&Shape>) -> Option<Specified> {
    let index = |shape: &Shape| if let Shape::Leaf(index, _) = shape { Some(*index) } else { None };
    let cells: Vec<usize> = inputs.iter().filter_map(|(_, shape)| index(shape)).collect();
    let outputs: Vec<usize> = result.and_then(index).into_iter().collect();
    let formula = contract.specification(&mut |term: &Term| {
        let (Kind::Read, [place]) = (&term.kind, &term.operands[..]) else { return None };
        match place.kind {
            Kind::Variable(k) => {
                let cell = index(&inputs.get(k)?.1)?;
                cells.iter().position(|&other| other == cell).map(Expr::Free)
            }
            Kind::Result if !outputs.is_empty() => Some(Expr::Free(cells.len())),
            _ => None,
        }
    })?;
    Some(Specified { formula, cells, outputs })
}
