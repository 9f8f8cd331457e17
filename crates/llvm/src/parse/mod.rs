//! Parses the pieces of a module on demand. Attributes and flags that lowering has no use for are passed over, so
//! those of a newer LLVM do no harm.

mod instruction;
mod item;
mod value;

use std::sync::Arc;

use crate::lexer::{Lexer, Token};
use crate::syntax::Ty;
use crate::{MAX_DEPTH, Module, Result, unreadable};

pub struct Parser<'a> {
    module: &'a Module,
    lexer: Lexer<'a>,
    depth: u32,
}

impl<'a> Parser<'a> {
    pub fn new(module: &'a Module, text: &'a str) -> Parser<'a> {
        Parser { module, lexer: Lexer::new(text), depth: 0 }
    }

    pub fn ty(&mut self) -> Result<Ty> {
        let mut ty = self.nested(Self::base_type)?;
        loop {
            match self.lexer.peek() {
                Token::Punctuation(b'*') => ty = Ty::Ptr,
                Token::Punctuation(b'(') if !matches!(ty, Ty::Function(_)) => ty = Ty::Function(Arc::new(ty)),
                Token::Word("addrspace") => self.lexer.skip(),
                _ => return Ok(ty),
            }
            self.lexer.skip();
        }
    }

    fn base_type(&mut self) -> Result<Ty> {
        let before = self.lexer.clone();
        match self.lexer.take() {
            Token::Word(word) => primitive(word).ok_or_else(|| before.expected("a type")),
            Token::Local(name) => {
                self.module.type_names.get(name).map(|&index| Ty::Named(index)).ok_or_else(|| before.expected("a type"))
            }
            Token::Punctuation(b'{') => Ok(Ty::Struct { fields: self.list(b'}', Self::ty)?.into(), packed: false }),
            Token::Punctuation(b'<') if self.lexer.eat(b'{') => {
                let fields = self.list(b'}', Self::ty)?.into();
                self.lexer.expect(b'>')?;
                Ok(Ty::Struct { fields, packed: true })
            }
            Token::Punctuation(b'[') => self.sequence(b']', Ty::Array),
            Token::Punctuation(b'<') => self.sequence(b'>', Ty::Vector),
            _ => Err(before.expected("a type")),
        }
    }

    fn sequence(&mut self, close: u8, make: fn(u64, Arc<Ty>) -> Ty) -> Result<Ty> {
        let count = self.lexer.unsigned()?;
        self.lexer.expect_word("x")?;
        let element = self.ty()?;
        self.lexer.expect(close)?;
        Ok(make(count, Arc::new(element)))
    }

    /// Passes over keywords, flags and attributes, up to a type.
    fn skip_to_type(&mut self) {
        loop {
            match self.lexer.peek() {
                Token::Word(word) if primitive(word).is_some() => return,
                Token::Local(_) | Token::Punctuation(b'{' | b'[' | b'<') | Token::End => return,
                _ => self.lexer.skip(),
            }
        }
    }

    /// Items with commas between them, and the bracket that closes the list.
    fn list<T>(&mut self, close: u8, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.lexer.eat(close) {
            if !items.is_empty() {
                self.lexer.expect(b',')?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(unreadable("it is nested too deeply"));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }
}

fn primitive(word: &str) -> Option<Ty> {
    Some(match word {
        "void" => Ty::Void,
        "ptr" => Ty::Ptr,
        "float" => Ty::Float,
        "double" => Ty::Double,
        "half" | "bfloat" => Ty::OtherFloat(16),
        "x86_fp80" => Ty::OtherFloat(80),
        "fp128" | "ppc_fp128" => Ty::OtherFloat(128),
        "metadata" => Ty::Metadata,
        "label" | "token" | "opaque" | "x86_mmx" | "x86_amx" => Ty::Opaque,
        _ => Ty::Int(word.strip_prefix('i')?.parse().ok()?),
    })
}
