//! Instructions, and the constant expressions that share their syntax.

use ir::{BinaryOp, Conversion, Order, Predicate};

use super::Parser;
use crate::Result;
use crate::lexer::Token;
use crate::syntax::{Call, Cast, Instruction, Operand, Operation, Ty, Typed};

impl<'a> Parser<'a> {
    /// Never fails: what cannot be read becomes `Operation::Unsupported`.
    pub(super) fn instruction(&mut self) -> Instruction<'a> {
        let mut result = None;
        if let Token::Local(name) = self.lexer.peek() {
            result = Some(name);
            self.lexer.take();
            self.lexer.eat(b'=');
        }
        let mut ahead = self.lexer.clone();
        let atomic = ahead.eat_word("atomicrmw")
            || ahead.eat_word("cmpxchg")
            || ahead.eat_word("load") && ahead.eat_word("atomic");
        let mut ahead = self.lexer.clone();
        let volatile = (ahead.eat_word("load") || ahead.eat_word("store")) && ahead.eat_word("volatile");
        let operation = self.operation().unwrap_or_else(Operation::Unsupported);
        let mut instruction = Instruction { result, operation, location: None, synthetic: false, volatile, atomic };
        loop {
            match self.lexer.take() {
                Token::Metadata("dbg") => instruction.location = self.node_id(),
                Token::Metadata("nosanitize") => instruction.synthetic = true,
                Token::End => return instruction,
                _ => {}
            }
        }
    }

    /// The rest of a constant expression, after its operator.
    pub(super) fn expression(&mut self, operator: &str) -> Result<Operation<'a>> {
        let predicate = if matches!(operator, "icmp" | "fcmp") { Some(self.predicate(operator)?) } else { None };
        while let Token::Word(flag) = self.lexer.peek() {
            self.lexer.take();
            if flag == "inrange" {
                self.lexer.skip();
            }
        }
        self.lexer.expect(b'(')?;
        let operation = if let Some(predicate) = predicate {
            Operation::Compare(predicate, self.typed()?, self.next_typed()?)
        } else if let Some(op) = binary_named(operator) {
            Operation::Binary(op, self.typed()?, self.next_typed()?)
        } else {
            self.computation(operator)?
        };
        self.lexer.expect(b')')?;
        Ok(operation)
    }

    fn operation(&mut self) -> Result<Operation<'a>> {
        self.lexer.eat(b'#');
        let Token::Word(opcode) = self.lexer.take() else { return Err(self.lexer.expected("an instruction")) };
        Ok(match opcode {
            "dbg_declare" | "dbg_value" => self.variable(opcode == "dbg_declare").unwrap_or(Operation::Nothing),
            "dbg_label" | "dbg_assign" | "dbg_declare_value" | "fence" => Operation::Nothing,
            "call" | "tail" | "musttail" | "notail" | "invoke" => self.call(opcode == "invoke")?,
            "icmp" | "fcmp" => {
                let predicate = self.predicate(opcode)?;
                let (a, b) = self.pair()?;
                Operation::Compare(predicate, a, b)
            }
            "frem" => self.pair().map(|(a, b)| Operation::FloatRemainder(a, b))?,
            "phi" => self.phi()?,
            "alloca" => Operation::Alloca(self.flagged_type()?, self.more().then(|| self.typed()).transpose()?),
            "load" => Operation::Load(self.flagged_type()?, self.next_typed()?),
            "store" => Operation::Store { value: self.flagged()?, address: self.next_typed()? },
            "atomicrmw" => {
                self.lexer.eat_word("volatile");
                let Token::Word(operator) = self.lexer.take() else { return Err(self.lexer.expected("an operator")) };
                Operation::ReadModifyWrite { operator, address: self.typed()?, value: self.next_typed()? }
            }
            "cmpxchg" => Operation::CompareExchange {
                address: self.flagged()?,
                expected: self.next_typed()?,
                new: self.next_typed()?,
            },
            "br" if self.lexer.peek() == Token::Word("label") => Operation::Jump(self.label()?),
            "br" => Operation::Branch(self.typed()?, self.label()?, self.label()?),
            "switch" => self.switch()?,
            "ret" if self.lexer.peek() == Token::Word("void") => match self.ty()? {
                Ty::Void => Operation::Return(None),
                ty => Operation::Return(Some(self.of_type(ty)?)),
            },
            "ret" => Operation::Return(Some(self.typed()?)),
            "unreachable" => Operation::Unreachable,
            "va_arg" => return Err("takes a variable number of arguments".into()),
            "indirectbr" => return Err("uses a computed goto".into()),
            "callbr" => return Err("uses inline assembly".into()),
            _ => match binary_named(opcode) {
                Some(op) => self.pair().map(|(a, b)| Operation::Binary(op, a, b))?,
                None => self.computation(opcode)?,
            },
        })
    }

    /// The operations that read alike as instructions and as constants.
    fn computation(&mut self, opcode: &str) -> Result<Operation<'a>> {
        if let Some(cast) = cast_named(opcode) {
            let value = self.flagged()?;
            self.lexer.expect_word("to")?;
            return Ok(Operation::Cast(cast, value, self.ty()?));
        }
        Ok(match opcode {
            "fneg" => Operation::Negate(self.flagged()?),
            "freeze" => Operation::Freeze(self.flagged()?),
            "select" => Operation::Select(self.flagged()?, self.next_typed()?, self.next_typed()?),
            "getelementptr" => {
                let (element, base) = (self.flagged_type()?, self.next_typed()?);
                let mut indices = Vec::new();
                while self.more() {
                    indices.push(self.flagged()?);
                }
                Operation::ElementPointer { element, base, indices }
            }
            "extractvalue" => Operation::ExtractValue(self.typed()?, self.path()?),
            "insertvalue" => Operation::InsertValue(self.typed()?, self.next_typed()?, self.path()?),
            "extractelement" => Operation::ExtractElement { vector: self.typed()?, index: self.next_typed()? },
            "insertelement" => Operation::InsertElement {
                vector: self.typed()?,
                element: self.next_typed()?,
                index: self.next_typed()?,
            },
            "shufflevector" => {
                Operation::Shuffle { first: self.typed()?, second: self.next_typed()?, mask: self.next_typed()? }
            }
            _ => return Err(format!("uses the LLVM instruction `{opcode}`")),
        })
    }

    fn call(&mut self, is_invoke: bool) -> Result<Operation<'a>> {
        let result = match self.flagged_type()? {
            Ty::Function(result) => (*result).clone(),
            result => result,
        };
        let callee = self.operand(&Ty::Ptr)?;
        if let Operand::Global(name) = callee
            && let Some(kind) = name.strip_prefix("llvm.dbg.")
        {
            let variable = matches!(kind, "declare" | "value").then(|| self.variable(kind == "declare"));
            return Ok(variable.flatten().unwrap_or(Operation::Nothing));
        }
        self.lexer.expect(b'(')?;
        let arguments = self.list(b')', |parser| {
            let is_metadata = parser.lexer.peek() == Token::Word("metadata");
            if is_metadata {
                parser.lexer.skip_item();
            }
            (!is_metadata).then(|| parser.typed()).transpose()
        })?;
        let call = Call { result, callee, arguments: arguments.into_iter().flatten().collect() };
        if !is_invoke {
            return Ok(Operation::Call(call));
        }
        while !matches!(self.lexer.take(), Token::Word("to") | Token::End) {}
        Ok(Operation::Invoke(call, self.label()?))
    }

    /// The arguments of a debug record or intrinsic, if they tie a whole variable to a local value.
    fn variable(&mut self, in_memory: bool) -> Option<Operation<'a>> {
        self.lexer.expect(b'(').ok()?;
        self.lexer.eat_word("metadata");
        let Operand::Local(local) = self.typed().ok()?.operand else { return None };
        self.lexer.expect(b',').ok()?;
        self.lexer.eat_word("metadata");
        let variable = self.node_id()?;
        self.lexer.expect(b',').ok()?;
        self.lexer.skip_item().ends_with("!DIExpression()").then_some(Operation::Variable {
            local,
            variable,
            in_memory,
        })
    }

    fn phi(&mut self) -> Result<Operation<'a>> {
        let ty = self.flagged_type()?;
        let mut incoming = Vec::new();
        while self.lexer.eat(b'[') {
            let value = self.operand(&ty)?;
            self.lexer.expect(b',')?;
            incoming.push((value, self.lexer.local()?));
            self.lexer.expect(b']')?;
            self.lexer.eat(b',');
        }
        Ok(Operation::Phi(ty, incoming))
    }

    fn switch(&mut self) -> Result<Operation<'a>> {
        let (value, default) = (self.typed()?, self.label()?);
        self.lexer.expect(b'[')?;
        let mut cases = Vec::new();
        while !self.lexer.eat(b']') {
            let case = self.typed()?.integer().ok_or_else(|| self.lexer.expected("a case"))?;
            cases.push((case as u128, self.label()?));
        }
        Ok(Operation::Switch { value, default, cases })
    }

    fn predicate(&mut self, opcode: &str) -> Result<Predicate> {
        while let Token::Word(word) = self.lexer.take() {
            if let Some(predicate) = if opcode == "icmp" { integer_predicate(word) } else { float_predicate(word) } {
                return Ok(predicate);
            }
        }
        Err(self.lexer.expected("a predicate"))
    }

    /// Two operands that share one type.
    fn pair(&mut self) -> Result<(Typed<'a>, Typed<'a>)> {
        let first = self.flagged()?;
        self.lexer.expect(b',')?;
        let second = self.of_type(first.ty.clone())?;
        Ok((first, second))
    }

    fn path(&mut self) -> Result<Vec<u64>> {
        let mut path = Vec::new();
        while self.more() {
            path.push(self.lexer.unsigned()?);
        }
        Ok(path)
    }

    /// Takes a comma, and says whether an operand follows rather than an alignment or an attachment.
    fn more(&mut self) -> bool {
        self.lexer.eat(b',') && !matches!(self.lexer.peek(), Token::Metadata(_) | Token::Word("align" | "addrspace"))
    }

    fn label(&mut self) -> Result<&'a str> {
        self.lexer.eat(b',');
        self.lexer.expect_word("label")?;
        self.lexer.local()
    }

    fn node_id(&mut self) -> Option<u32> {
        if let Token::Metadata(id) = self.lexer.take() { id.parse().ok() } else { None }
    }

    fn flagged_type(&mut self) -> Result<Ty> {
        self.skip_to_type();
        self.ty()
    }

    fn flagged(&mut self) -> Result<Typed<'a>> {
        self.skip_to_type();
        self.typed()
    }

    fn next_typed(&mut self) -> Result<Typed<'a>> {
        self.lexer.expect(b',')?;
        self.typed()
    }
}

pub(super) fn is_constant_operator(word: &str) -> bool {
    matches!(word, "getelementptr" | "select" | "icmp" | "fcmp" | "fneg" | "extractvalue" | "extractelement")
        || cast_named(word).is_some()
        || binary_named(word).is_some()
}

fn binary_named(word: &str) -> Option<BinaryOp> {
    Some(match word {
        "add" => BinaryOp::Add,
        "sub" => BinaryOp::Sub,
        "mul" => BinaryOp::Mul,
        "sdiv" => BinaryOp::SDiv,
        "udiv" => BinaryOp::UDiv,
        "srem" => BinaryOp::SRem,
        "urem" => BinaryOp::URem,
        "and" => BinaryOp::And,
        "or" => BinaryOp::Or,
        "xor" => BinaryOp::Xor,
        "shl" => BinaryOp::Shl,
        "lshr" => BinaryOp::LShr,
        "ashr" => BinaryOp::AShr,
        "fadd" => BinaryOp::FAdd,
        "fsub" => BinaryOp::FSub,
        "fmul" => BinaryOp::FMul,
        "fdiv" => BinaryOp::FDiv,
        _ => return None,
    })
}

fn cast_named(word: &str) -> Option<Cast> {
    Some(match word {
        "trunc" => Cast::Numeric(Conversion::Truncate),
        "zext" => Cast::Numeric(Conversion::ZeroExtend),
        "sext" => Cast::Numeric(Conversion::SignExtend),
        "fptrunc" | "fpext" => Cast::Numeric(Conversion::FloatResize),
        "fptosi" => Cast::Numeric(Conversion::FloatToSigned),
        "fptoui" => Cast::Numeric(Conversion::FloatToUnsigned),
        "sitofp" => Cast::Numeric(Conversion::SignedToFloat),
        "uitofp" => Cast::Numeric(Conversion::UnsignedToFloat),
        "ptrtoint" | "ptrtoaddr" => Cast::PointerToInt,
        "inttoptr" => Cast::IntToPointer,
        "bitcast" | "addrspacecast" => Cast::Reinterpret,
        _ => return None,
    })
}

fn integer_predicate(word: &str) -> Option<Predicate> {
    match word.split_at_checked(1)? {
        ("s", name) => relation(Order::Signed, name),
        ("u", name) => relation(Order::Unsigned, name),
        _ => relation(Order::Unsigned, word),
    }
}

fn float_predicate(word: &str) -> Option<Predicate> {
    let never = Predicate { equal: false, ..Order::Float.eq() };
    let unordered = Predicate { unordered: true, ..never };
    match word {
        "false" => Some(never),
        "true" => Some(never.negated()),
        "uno" => Some(unordered),
        "ord" => Some(unordered.negated()),
        _ => {
            let name = word.strip_prefix(['o', 'u'])?;
            Some(Predicate { unordered: word.starts_with('u'), ..relation(Order::Float, name)? })
        }
    }
}

fn relation(order: Order, name: &str) -> Option<Predicate> {
    Some(match name {
        "eq" => order.eq(),
        "ne" => order.ne(),
        "lt" => order.lt(),
        "le" => order.le(),
        "gt" => order.gt(),
        "ge" => order.ge(),
        _ => return None,
    })
}
