//! What follows from knowing where a pointer points.

use ir::{Address, Op, Predicate, Type, Value};

use super::{Folder, Rewrite};
use crate::facts::{Fact, Object};

impl Folder<'_> {
    pub(super) fn offset(&mut self, base: Value, index: Value, scale: i64) -> Option<Rewrite> {
        let bytes = self.facts.displacement(index, scale)?;
        if bytes == 0 {
            return Some(Rewrite::Value(base));
        }
        let Some(Op::Offset { base, index, scale }) = self.definitions[base] else { return None };
        let total = self.facts.displacement(index, scale)? + bytes;
        Some(self.displaced(base, total))
    }

    fn displaced(&mut self, base: Value, bytes: i64) -> Rewrite {
        Rewrite::Op(Op::Offset { base, index: self.constant(Type::I64, bytes as u128), scale: 1 })
    }

    pub(super) fn load_constant(&mut self, address: Value, ty: Type) -> Option<Rewrite> {
        let target = self.program.target;
        let size = target.size_of(ty);
        let (Object::Global(id), start) = self.facts.inside(self.program, self.function, address, size)? else {
            return None;
        };
        let global = Some(&self.program.globals[id]).filter(|global| global.constant)?;
        let overlaps = |at: u64| at < start + size && start < at + target.size_of(Type::Ptr);
        match global.pointers.iter().find(|&&(at, _)| overlaps(at)) {
            Some(&(at, _)) if at != start || ty != Type::Ptr => None,
            Some(&(_, Address::Function(function))) => Some(Rewrite::Op(Op::FunctionAddress(function))),
            Some(&(_, Address::Global(other, bytes))) => {
                let base = self.emit(Op::GlobalAddress(other), Type::Ptr);
                Some(self.displaced(base, bytes))
            }
            None => {
                let byte = |at: u64| u128::from(global.bytes.get(at as usize).copied().unwrap_or(0));
                let bits = (start..start + size).rfold(0, |bits, at| bits << 8 | byte(at)) & ty.mask();
                (ty != Type::Ptr || bits == 0).then_some(Rewrite::Op(Op::Const(bits)))
            }
        }
    }

    pub(super) fn compare_pointers(&self, predicate: Predicate, a: Value, b: Value) -> Option<Rewrite> {
        // Null, or a place from the start to the end of an object.
        let locate = |value| match self.facts.0[value] {
            Fact::Bits(0) => Some((None, 0)),
            Fact::Place(object @ Object::Function(_), 0) => Some((Some(object), 0)),
            _ => self.facts.inside(self.program, self.function, value, 0).map(|(object, at)| (Some(object), at)),
        };
        let ((left, left_at), (right, right_at)) = (locate(a)?, locate(b)?);
        let truth = if left == right {
            predicate.holds(Some(left_at.cmp(&right_at)))
        } else {
            (predicate.less == predicate.greater).then_some(predicate.less)?
        };
        Some(Rewrite::Op(Op::Const(truth.into())))
    }

    pub(super) fn known_extent(&self, pointer: Value) -> Option<[u64; 2]> {
        let (object, offset) = self.facts.place(pointer)?;
        Some([offset as u64, object.size(self.program, self.function)?])
    }

    /// A direct call if the callee is known. One with the wrong signature stays, to fail when it is run.
    pub(super) fn call_through(&self, pointer: Value, arguments: Vec<Value>, results: &[Value]) -> Op {
        let have =
            |values: &[Value], types: &[Type]| values.iter().map(|&value| self.ty(value)).eq(types.iter().copied());
        match self.facts.place(pointer) {
            Some((Object::Function(callee), 0))
                if have(&arguments, &self.program.functions[callee].signature.parameters)
                    && have(results, &self.program.functions[callee].signature.results) =>
            {
                Op::Call { callee, arguments }
            }
            _ => Op::CallIndirect { callee: pointer, arguments },
        }
    }
}
