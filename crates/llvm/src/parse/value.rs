//! Operands: names, literals and constant expressions.

use super::Parser;
use super::instruction::is_constant_operator;
use crate::Result;
use crate::lexer::{Token, unescape};
use crate::syntax::{Attributes, Operand, Ty, Typed};

impl<'a> Parser<'a> {
    pub(super) fn typed(&mut self) -> Result<Typed<'a>> {
        let ty = self.ty()?;
        self.attributes()?;
        self.of_type(ty)
    }

    pub(super) fn of_type(&mut self, ty: Ty) -> Result<Typed<'a>> {
        Ok(Typed { operand: self.operand(&ty)?, ty })
    }

    /// The attributes between a parameter's type and its name or value.
    pub(super) fn attributes(&mut self) -> Result<Attributes> {
        let mut attributes = Attributes::default();
        loop {
            match self.lexer.peek() {
                Token::Word(word) if starts_operand(word) => return Ok(attributes),
                Token::Word("byval") => {
                    self.lexer.take();
                    self.lexer.expect(b'(')?;
                    attributes.copied = Some(self.ty()?);
                    self.lexer.expect(b')')?;
                }
                Token::Word(word) => {
                    attributes.is_result |= word == "sret";
                    self.lexer.take();
                    let inside = || Some(self.lexer.clone()).and_then(|mut it| it.eat(b'(').then(|| it.skip_item()));
                    match word {
                        "dereferenceable" => attributes.pointee_size = inside().and_then(|size| size.parse().ok()),
                        "nocapture" | "dead_on_return" => attributes.is_transient = true,
                        "captures" => attributes.is_transient |= inside() == Some("none"),
                        _ => {}
                    }
                    if word == "align" || self.lexer.peek() == Token::Punctuation(b'(') {
                        self.lexer.skip();
                    }
                }
                Token::String(_) | Token::Punctuation(b'=') => self.lexer.skip(),
                _ => return Ok(attributes),
            }
        }
    }

    pub(super) fn operand(&mut self, ty: &Ty) -> Result<Operand<'a>> {
        self.nested(|parser| parser.unnested_operand(ty))
    }

    fn unnested_operand(&mut self, ty: &Ty) -> Result<Operand<'a>> {
        let before = self.lexer.clone();
        Ok(match self.lexer.take() {
            Token::Local(name) => Operand::Local(name),
            Token::Global(name) => Operand::Global(name),
            Token::Number(text) => Operand::Bits(literal(text, ty).ok_or_else(|| before.expected("a number"))?),
            Token::Word("true") => Operand::Bits(1),
            Token::Word("false") => Operand::Bits(0),
            Token::Word("null" | "none" | "undef" | "poison" | "zeroinitializer") => Operand::Zero,
            Token::Word("c") => match self.lexer.take() {
                Token::String(text) => Operand::Bytes(unescape(text)),
                _ => return Err(before.expected("a string")),
            },
            Token::Word("splat") => {
                self.lexer.expect(b'(')?;
                let element = self.typed()?;
                self.lexer.expect(b')')?;
                Operand::Splat(Box::new(element))
            }
            Token::Word("asm") => self.assembly()?,
            Token::Word("blockaddress") => return Err("uses a computed goto".into()),
            Token::Word("dso_local_equivalent" | "no_cfi") => self.operand(ty)?,
            Token::Word(word) if is_constant_operator(word) => Operand::Expression(Box::new(self.expression(word)?)),
            Token::Punctuation(b'[') => Operand::Aggregate(self.list(b']', Self::typed)?),
            Token::Punctuation(b'{') => Operand::Aggregate(self.list(b'}', Self::typed)?),
            Token::Punctuation(b'<') if self.lexer.eat(b'{') => {
                let fields = self.list(b'}', Self::typed)?;
                self.lexer.expect(b'>')?;
                Operand::Aggregate(fields)
            }
            Token::Punctuation(b'<') => Operand::Aggregate(self.list(b'>', Self::typed)?),
            _ => return Err(before.expected("a value")),
        })
    }

    fn assembly(&mut self) -> Result<Operand<'a>> {
        while matches!(self.lexer.peek(), Token::Word(_)) {
            self.lexer.take();
        }
        let Token::String(template) = self.lexer.take() else { return Err(self.lexer.expected("assembly")) };
        self.lexer.expect(b',')?;
        let Token::String(constraints) = self.lexer.take() else { return Err(self.lexer.expected("constraints")) };
        Ok(Operand::Assembly(template, constraints))
    }
}

fn starts_operand(word: &str) -> bool {
    matches!(word, "true" | "false" | "null" | "none" | "undef" | "poison" | "zeroinitializer" | "c" | "splat")
        || matches!(word, "asm" | "blockaddress" | "dso_local_equivalent" | "no_cfi")
        || is_constant_operator(word)
}

fn literal(text: &str, ty: &Ty) -> Option<u128> {
    match ty {
        Ty::Int(_) => text.parse::<i128>().map(|value| value as u128).or_else(|_| text.parse()).ok(),
        Ty::Double => double_bits(text).map(u128::from),
        Ty::Float => double_bits(text).map(|bits| narrow(bits).into()),
        Ty::OtherFloat(_) => {
            let (format, digits) = text.strip_prefix("0x")?.split_at_checked(1)?;
            let bits = u128::from_str_radix(digits, 16).ok()?;
            // The 128-bit formats are written with their low half first.
            Some(if matches!(format, "L" | "M") { bits.rotate_left(64) } else { bits })
        }
        _ => None,
    }
}

fn double_bits(text: &str) -> Option<u64> {
    match text.strip_prefix("0x") {
        Some(digits) => u64::from_str_radix(digits, 16).ok(),
        None => text.parse().ok().map(f64::to_bits),
    }
}

/// A `float` is written as the equal `double`. A cast could change a NaN's payload.
fn narrow(bits: u64) -> u32 {
    let value = f64::from_bits(bits);
    if value.is_nan() {
        ((bits >> 32) as u32 & 0xff80_0000) | ((bits >> 29) as u32 & 0x007f_ffff)
    } else {
        (value as f32).to_bits()
    }
}
