//! How rustc passes parameters: not at all, as one value, as a pair of scalars, or as a pointer to a copy.

use ir::{Parameter, Passing, Prototype, TypeId};

use super::{DebugInfo, Node};
use crate::module::Item;
use crate::rust_name::{demangled, is_standard};
use crate::syntax::{Formal, Header, Ty};
use crate::{Module, Result};

impl DebugInfo<'_> {
    /// `header` is without the hidden parameter of `#[track_caller]`.
    pub fn rust_prototype(&mut self, subprogram: &Node, header: &Header) -> Option<Prototype> {
        let module = self.module;
        let types = module.tuple(&module.node(subprogram.reference("type")?)?, "types");
        let (&result, declared) = types.split_first().unwrap_or((&None, &[]));
        let declared = &declared[..declared.len() - usize::from(module.tracks_caller(subprogram))];
        let result = self.source_type(result);
        let (result_passing, mut formals) = match &header.parameters[..] {
            [first, rest @ ..] if first.attributes.is_result => (Passing::Indirect, rest),
            all => (Passing::Direct(module.passed_leaves(&header.result)), all),
        };

        let mut variables = module.children(subprogram, "retainedNodes");
        variables.retain(|variable| variable.reference("scope") == Some(subprogram.id));
        let mut parameters: Vec<Parameter> = Vec::new();
        for (number, &declared) in (1usize..).zip(declared) {
            let ty = self.source_type(declared);
            let passing = self.rust_passing(ty, &mut formals)?;
            let numbered = variables.iter().filter(|variable| variable.number("arg") == Some(number));
            // A parameter whose value is known, as that of an empty type is, loses its number.
            let unnumbered = variables.iter().filter(|it| it.text("arg").is_none() && it.reference("type") == declared);
            let is_empty = passing == Passing::Direct(Vec::new());
            let mut names = numbered.chain(unnumbered.filter(|_| is_empty)).filter_map(|it| it.string("name"));
            let name = names.find(|name| parameters.iter().all(|earlier| earlier.name != *name));
            let name = name.unwrap_or_else(|| format!("arg{number}"));
            parameters.push(Parameter { name, ty, passing, declared_extent: None });
        }
        formals.is_empty().then_some(Prototype { parameters, result, result_passing })
    }

    /// Takes the formals that carry one parameter.
    fn rust_passing(&self, ty: TypeId, formals: &mut &[Formal]) -> Option<Passing> {
        let size = self.program.types[ty].size(&self.program.types, self.program.target)?;
        if size == 0 {
            return Some(Passing::Direct(Vec::new()));
        }
        let first = formals.first()?;
        let (attributes, first_size) = (&first.attributes, self.module.size_of(&first.ty).ok()?);
        // The first half of a pair may be a reference to something of the pair's size, but the callee may keep that.
        let is_copy = size != 2 * first_size || (attributes.pointee_size == Some(size) && attributes.is_transient);
        if attributes.copied.is_some() || (first.ty == Ty::Ptr && size != first_size && is_copy) {
            formals.split_off_first();
            return Some(Passing::Indirect);
        }
        let is_pair = first_size < size && !matches!(first.ty, Ty::Struct { .. });
        let pieces = formals.split_off(..1 + usize::from(is_pair))?;
        let fields = pieces.iter().map(|piece| piece.ty.clone()).collect();
        self.module.leaves(&Ty::Struct { fields, packed: false }).ok().map(Passing::Direct)
    }
}

impl Module {
    /// A definition's header without the hidden parameter of `#[track_caller]`, and that parameter's name. Callers still
    /// pass it, as a spare argument. The standard library's functions keep it: none is a subject.
    pub(crate) fn declared_header(&self, item: &Item) -> Result<(Header<'_>, Option<&str>)> {
        let mut header = self.header(item)?;
        let is_hidden = self.is_rust
            && header.parameters.last().is_some_and(|last| last.ty == Ty::Ptr)
            && !demangled(&item.symbol).is_some_and(|path| is_standard(&path))
            && self.description(item).is_some_and(|subprogram| self.tracks_caller(&subprogram));
        let hidden = header.parameters.pop_if(|_| is_hidden).map(|formal| formal.name);
        Ok((header, hidden))
    }

    /// Whether a function's last parameter is the place of its call, which the source does not declare.
    fn tracks_caller(&self, subprogram: &Node) -> bool {
        let Some(ty) = subprogram.reference("type").and_then(|id| self.node(id)) else { return false };
        let types = self.tuple(&ty, "types");
        let last = types.iter().skip(1).next_back().and_then(|&id| self.node(id?)?.string("name"));
        last.is_some_and(|name| name == "&core::panic::location::Location")
            && !self.children(subprogram, "retainedNodes").iter().any(|variable| {
                variable.number("arg") == Some(types.len() - 1) && variable.reference("scope") == Some(subprogram.id)
            })
    }
}
