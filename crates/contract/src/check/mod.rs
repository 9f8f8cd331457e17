//! Resolves the names in an expression, and gives each part its type.

mod builtin;
mod call;
mod memory;
mod method;
mod quantifier;
mod real_quantifier;
mod rust;
mod rust_names;
mod types;

use ir::{SourceType, TypeId, UnaryOp};

pub use rust::{is_owner, is_unit};
pub use rust_names::rust_type;
pub use types::is_standard_type;

use crate::parse::{Expr, Form, MAX_DEPTH, Phrase, expand, too_deep};
use crate::source::{Problem, Span, quoted_list};
use crate::{Binding, IntRange, Kind, Operator, RealFn, Relation, Scope, Term, Ty};

type Checked = Result<Term, Problem>;

/// Chains, `\let` and quantifiers repeat their parts, so the work is bounded and not only the text.
const MAX_WORK: usize = 500_000;
const MAX_SIZE: usize = 20_000;

/// When a clause is evaluated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    Entry,
    Return,
    /// On return, but memory is read as it was on entry.
    Old,
    Body,
}

pub struct Checker<'a> {
    scope: &'a mut dyn Scope,
    variables: &'a [(String, TypeId)],
    result: Option<TypeId>,
    /// Words of ACSL declarations that were passed over.
    pub declared: Vec<String>,
    moment: Moment,
    /// What `\let` and quantifiers bind, innermost last.
    locals: Vec<(String, Term)>,
    bound_count: usize,
    work: usize,
}

impl<'a> Checker<'a> {
    pub fn new(scope: &'a mut dyn Scope, variables: &'a [(String, TypeId)], result: Option<TypeId>) -> Checker<'a> {
        let (declared, locals) = (Vec::new(), Vec::new());
        Checker { scope, variables, result, declared, moment: Moment::Entry, locals, bound_count: 0, work: 0 }
    }

    /// Starts on a phrase, and gives it with its macros expanded.
    pub fn begin(&mut self, phrase: &Phrase, moment: Moment) -> Result<Expr, Problem> {
        (self.moment, self.work) = (moment, 0);
        let variables = self.variables;
        let is_reserved =
            |name: &str| variables.iter().any(|(other, _)| other == name) || builtin::is_never_macro(name);
        expand(phrase, self.scope, &is_reserved)
    }

    pub fn predicate(&mut self, phrase: &Phrase, moment: Moment) -> Checked {
        let expr = self.begin(phrase, moment)?;
        self.condition(&expr)
    }

    /// An expression as true or false. If a part of it cannot be evaluated, it is undecided.
    fn condition(&mut self, expr: &Expr) -> Checked {
        let term = self.value(expr).and_then(|term| truth(term, expr.span));
        or_undecided(term, expr.span)
    }

    /// An expression, read if it is a scalar in memory.
    fn value(&mut self, expr: &Expr) -> Checked {
        let term = self.term(expr)?;
        self.read(term, expr.span).map(|term| term.at(expr.span))
    }

    fn number(&mut self, expr: &Expr) -> Checked {
        number(self.value(expr)?, expr.span)
    }

    pub fn real(&mut self, expr: &Expr) -> Checked {
        Ok(self.number(expr)?.converted(Ty::Real))
    }

    pub fn integer(&mut self, expr: &Expr) -> Checked {
        integer(self.number(expr)?, expr.span)
    }

    /// `\result` as a double.
    pub fn real_result(&mut self, keyword: &str, span: Span) -> Checked {
        self.moment = Moment::Return;
        let result = self.result(span)?;
        let result = number(self.read(result, span)?, span);
        Ok(result
            .map_err(|_| span.error(format!("`{keyword}` needs a function that returns a number")))?
            .converted(Ty::Real))
    }

    /// Fails unless a parameter and the result are each one number of at most 64 bits.
    pub fn ordered(&mut self, parameter: TypeId, name: &str, keyword: &str, span: Span) -> Result<(), Problem> {
        let types = &self.scope.program().types;
        let Some(ty) = types[parameter].scalar().filter(|&ty| ty != ir::Type::Ptr) else {
            let problem = span.error(format!("`{keyword}` needs a parameter that is a number, and `{name}` is none"));
            return Err(problem.help("for a number in memory, write a function that takes it by value"));
        };
        if ty.bits() > 64 || self.result.is_some_and(|result| types[result].scalar().is_none_or(|ty| ty.bits() > 64)) {
            return Err(span.undecided("compares numbers of more than 64 bits"));
        }
        Ok(())
    }

    fn term(&mut self, expr: &Expr) -> Checked {
        self.work += 1;
        let term = if self.work > MAX_WORK { Err(too_deep(expr.span)) } else { self.form(expr) }?;
        if term.depth > 2 * MAX_DEPTH || term.size > MAX_SIZE {
            return Err(too_deep(expr.span));
        }
        Ok(term.at(expr.span))
    }

    fn form(&mut self, expr: &Expr) -> Checked {
        let (operands, span) = (&expr.operands[..], expr.span);
        match &expr.form {
            Form::Int { value, unsigned_bits } => Ok(Term { unsigned_bits: *unsigned_bits, ..Term::int(*value) }),
            Form::Real(value) => Ok(Term::real(*value)),
            Form::Name(name) => self.name(name, span),
            Form::Call(name) => self.call(name, operands, span),
            Form::Field(name, at) => self.field(&operands[0], name, *at),
            Form::Method(name, at) => self.method(name, operands, *at),
            Form::Index | Form::Dereference => self.index(&operands[0], operands.get(1)),
            Form::AddressOf => self.address_of(&operands[0]),
            Form::Plus => self.number(&operands[0]),
            Form::Negate | Form::Complement => self.sign_change(expr),
            Form::Arithmetic(operator) => self.arithmetic(*operator, &operands[0], &operands[1]),
            Form::Chain(relations) if let Some(test) = self.variant_test(relations, operands)? => Ok(test),
            Form::Chain(relations) => self.chain(relations, operands),
            Form::Not | Form::All | Form::Any | Form::Implies | Form::Agree(_) => self.connective(expr),
            Form::Conditional => self.conditional(expr),
            Form::Cast(name) => self.cast(name, &operands[0]),
            Form::As(name) => self.rust_cast(name, &operands[0]),
            Form::SizeOfType(_) | Form::SizeOf => self.size_of(expr),
            Form::Quantifier { .. } => self.quantifier(expr),
            Form::Let(name) => self.binding(name, &operands[0], &operands[1]),
            Form::At(label) => self.at_label(label, &operands[0], span),
            Form::Range | Form::InclusiveRange => {
                Err(span.undecided("uses a range outside `\\valid` and `\\separated`"))
            }
            Form::Percent => Err(span.error("a percentage must be a whole term of the tolerance's sum")),
            Form::Unsupported(reason) => Err(span.undecided(reason)),
        }
    }

    fn name(&mut self, name: &str, span: Span) -> Checked {
        if let Some((_, term)) = self.locals.iter().rev().find(|(other, _)| other == name) {
            self.work += term.size;
            return Ok(term.clone());
        }
        if let Some(index) = self.variables.iter().position(|(other, _)| other == name) {
            return Ok(Term::new(Kind::Variable(index), Vec::new(), Ty::Place(self.variables[index].1)));
        }
        match name {
            "\\result" => return self.result(span),
            _ if name.starts_with('\\') => {}
            _ => match self.scope.lookup(name) {
                Some(Binding::Constant(value)) => return Ok(Term::int(value)),
                Some(Binding::Global(global)) => {
                    let variable = self.scope.program().globals[global].variable.as_ref();
                    let ty =
                        variable.ok_or_else(|| span.undecided(format!("uses `{name}`, whose type is unknown")))?.ty;
                    return Ok(Term::new(Kind::Global(global), Vec::new(), Ty::Place(ty)));
                }
                Some(Binding::Function(_)) => {
                    return Err(span.error(format!("`{name}` is a function")).help("call it with its arguments"));
                }
                Some(Binding::Macro(_)) | None => {}
            },
        }
        self.builtin_constant(name).or_else(|| self.rust_constant(name)).ok_or_else(|| self.unknown_name(name, span))
    }

    /// Why a name cannot be evaluated, if ACSL that seamline passes over declares it.
    fn passed_over(&mut self, name: &str, span: Span) -> Option<Problem> {
        let is_declared = self.declared.iter().any(|word| word == name) || self.scope.is_declared_in_acsl(name);
        is_declared.then(|| span.undecided(format!("uses `{name}`, whose declaration is passed over")))
    }

    fn unknown_name(&mut self, name: &str, span: Span) -> Problem {
        if let Some(problem) = self.passed_over(name, span) {
            return problem;
        }
        let variables = || self.variables.iter().map(|(name, _)| name.as_str()).filter(|name| !name.is_empty());
        let otherwise = match self.moment {
            Moment::Body => "an assertion can use the variables, macros and enum constants that are in scope".into(),
            _ if variables().next().is_none() => "the function has no parameters".into(),
            _ => format!("the parameters are {}", quoted_list(variables())),
        };
        let locals = self.locals.iter().map(|(name, _)| name.as_str());
        let known = locals.chain(variables()).chain(builtin::CONSTANTS.iter().copied());
        span.error(format!("the contract uses `{name}`, which is not defined here")).suggest(name, known, otherwise)
    }

    fn result(&mut self, span: Span) -> Checked {
        match self.result {
            Some(ty) if matches!(self.moment, Moment::Return | Moment::Old) => match self.source_type(ty) {
                SourceType::Void => Err(span.error("there is no `\\result`, since the function returns `void`")),
                _ => Ok(Term::new(Kind::Result, Vec::new(), Ty::Place(ty))),
            },
            _ => Err(span.error("`\\result` has no value here").help("it belongs in `ensures`")),
        }
    }

    fn binding(&mut self, name: &str, value: &Expr, body: &Expr) -> Checked {
        let value = self.value(value)?;
        self.locals.push((name.into(), value));
        let body = self.value(body);
        self.locals.pop();
        body
    }

    fn at_label(&mut self, label: &str, operand: &Expr, span: Span) -> Checked {
        let moment = match (label, self.moment) {
            ("Pre" | "Old" | "Here", Moment::Entry) | ("Here", Moment::Body) => self.moment,
            ("Pre" | "Old", Moment::Return | Moment::Old) => Moment::Old,
            ("Post" | "Here", Moment::Return | Moment::Old) => Moment::Return,
            _ => return Err(span.undecided(format!("uses a value at `{label}`, which is not kept"))),
        };
        let outer = std::mem::replace(&mut self.moment, moment);
        let term = self.term(operand).and_then(|term| self.read_whole(term, span));
        self.moment = outer;
        term
    }

    fn sign_change(&mut self, expr: &Expr) -> Checked {
        if expr.form == Form::Complement {
            let operand = self.integer(&expr.operands[0])?;
            let unsigned_bits = operand.unsigned_bits;
            let ones = unsigned_bits.map_or(-1, |bits| IntRange::of_type(bits, false).high);
            return Ok(Term { unsigned_bits, ..Term::integer(Operator::Xor, operand, Term::int(ones)) });
        }
        let operand = self.number(&expr.operands[0])?;
        Ok(match operand.ty {
            Ty::Real => Term::math(RealFn::Unary(UnaryOp::FNeg), vec![operand]),
            _ => Term::integer(Operator::Subtract, Term::int(0), operand),
        })
    }

    fn arithmetic(&mut self, operator: Operator, left: &Expr, right: &Expr) -> Checked {
        use Operator::*;
        let (a, b) = (self.value(left)?, self.value(right)?);
        if matches!(operator, Add | Subtract) && [a.ty, b.ty].iter().any(|ty| matches!(ty, Ty::Pointer(_))) {
            return self.pointer_arithmetic(operator, a, b);
        }
        let (a, b) = (number(a, left.span)?, number(b, right.span)?);
        if matches!(operator, Add | Subtract | Multiply | Divide) && (a.ty == Ty::Real || b.ty == Ty::Real) {
            let operands = vec![a.converted(Ty::Real), b.converted(Ty::Real)];
            return Ok(Term::new(Kind::Arithmetic(operator), operands, Ty::Real));
        }
        let help = match operator {
            Remainder => "for reals there is `\\fmod(x, y)`",
            Xor => "a power is written `\\pow(x, y)`",
            _ => "cast it, as in `(int) x`",
        };
        let whole = |term, span| integer(term, span).map_err(|problem| problem.help(help));
        let (a, b) = (whole(a, left.span)?, whole(b, right.span)?);
        if matches!(operator, Divide | Remainder) && b.constant() == Some(0) {
            return Err(right.span.undecided("divides by zero"));
        }
        let is_shift = matches!(operator, ShiftLeft | ShiftRight);
        let unsigned_bits = if is_shift { a.unsigned_bits } else { a.unsigned_bits.max(b.unsigned_bits) };
        Ok(Term { unsigned_bits, ..Term::integer(operator, a, b) })
    }

    fn chain(&mut self, relations: &[Relation], operands: &[Expr]) -> Checked {
        let mut terms = Vec::new();
        for operand in operands {
            match self.value(operand) {
                Err(problem) if !problem.undecided => return Err(problem),
                term => terms.push(term),
            }
        }
        let mut links = Vec::new();
        for (k, &relation) in relations.iter().enumerate() {
            let span = operands[k].span.to(operands[k + 1].span);
            let pair = terms[k].clone().and_then(|left| self.unify(left, terms[k + 1].clone()?, span));
            let link = pair.map(|(left, right)| Term::compare(relation, left, right).at(span));
            links.push(or_undecided(link, span)?);
        }
        Ok(if links.len() == 1 { links.remove(0) } else { Term::condition(Kind::All, links) })
    }

    /// Gives two values one kind of type, as C's usual conversions do.
    fn unify(&mut self, left: Term, right: Term, span: Span) -> Result<(Term, Term), Problem> {
        let null = |ty| Term::new(Kind::Null, Vec::new(), ty);
        match (left.ty, right.ty) {
            (Ty::Pointer(_), Ty::Pointer(_)) => Ok((left, right)),
            (ty @ Ty::Pointer(_), _) if right.constant() == Some(0) => Ok((left, null(ty))),
            (_, ty @ Ty::Pointer(_)) if left.constant() == Some(0) => Ok((null(ty), right)),
            (Ty::Place(_), Ty::Place(_)) => Err(span.undecided("compares or chooses between whole structs")),
            _ => {
                let (left_span, right_span) = (left.span, right.span);
                let (left, right) = (number(left, left_span)?, number(right, right_span)?);
                let is_real = left.ty == Ty::Real || right.ty == Ty::Real;
                Ok(if is_real { (left.converted(Ty::Real), right.converted(Ty::Real)) } else { (left, right) })
            }
        }
    }

    fn connective(&mut self, expr: &Expr) -> Checked {
        let mut operands =
            expr.operands.iter().map(|operand| self.condition(operand)).collect::<Result<Vec<_>, _>>()?;
        Ok(match expr.form {
            Form::Not => Term::condition(Kind::Not, operands),
            Form::All => Term::condition(Kind::All, operands),
            Form::Implies => Term::condition(Kind::Any, vec![operands.remove(0).negated(), operands.remove(0)]),
            Form::Agree(agree) => {
                let operands = operands.into_iter().map(|operand| operand.converted(Ty::Int(IntRange::BOOL)));
                let relation = if agree { Relation::Equal } else { Relation::Unequal };
                Term::condition(Kind::Compare(relation), operands.collect())
            }
            _ => Term::condition(Kind::Any, operands),
        })
    }

    fn conditional(&mut self, expr: &Expr) -> Checked {
        let condition = self.condition(&expr.operands[0])?;
        let (mut if_true, mut if_false) = (self.value(&expr.operands[1])?, self.value(&expr.operands[2])?);
        if (if_true.ty, if_false.ty) != (Ty::Bool, Ty::Bool) {
            (if_true, if_false) = self.unify(if_true, if_false, expr.span)?;
        }
        let ty = match (if_true.ty, if_false.ty) {
            (Ty::Int(a), Ty::Int(b)) => Ty::Int(a.hull(b)),
            (_, ty) if if_true.kind == Kind::Null => ty,
            (ty, _) => ty,
        };
        Ok(Term::new(Kind::Conditional, vec![condition, if_true, if_false], ty))
    }

    fn source_type(&mut self, ty: TypeId) -> SourceType {
        self.scope.program().types[ty].clone()
    }
}

fn or_undecided(condition: Checked, span: Span) -> Checked {
    match condition {
        Err(problem) if problem.undecided => Ok(Term::condition(Kind::Undecided(problem.message), Vec::new()).at(span)),
        other => other,
    }
}

fn truth(term: Term, span: Span) -> Checked {
    let zero = match term.ty {
        Ty::Bool => return Ok(term),
        Ty::Int(_) => Term::int(0),
        Ty::Real => Term::real(0.0),
        Ty::Pointer(_) => Term::new(Kind::Null, Vec::new(), term.ty),
        Ty::Place(_) => return Err(span.error("this is a struct, where a condition is needed")),
    };
    Ok(Term::compare(Relation::Unequal, term, zero).at(span))
}

fn number(term: Term, span: Span) -> Checked {
    match term.ty {
        Ty::Int(_) | Ty::Real => Ok(term),
        Ty::Bool => Ok(term.converted(Ty::Int(IntRange::BOOL))),
        Ty::Pointer(_) => Err(span.error("this is a pointer, where a number is needed").help("use `*p` or `p[k]`")),
        Ty::Place(_) => Err(span
            .error("this is a struct, where a number is needed")
            .help("name one of its fields, or in Rust use `[k]`, `.len()` or `.unwrap()`")),
    }
}

fn integer(term: Term, span: Span) -> Checked {
    let term = number(term, span)?;
    match term.kind {
        // These are integers in ACSL.
        Kind::Math { function: RealFn::Unary(UnaryOp::Floor | UnaryOp::Ceil), .. } => {
            Ok(term.converted(Ty::Int(IntRange::of_type(64, true))))
        }
        _ if term.ty == Ty::Real => Err(span.error("this is a real, where an integer is needed")),
        _ => Ok(term),
    }
}
