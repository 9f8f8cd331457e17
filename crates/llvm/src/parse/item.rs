//! Functions, variables and aliases.

use super::Parser;
use crate::lexer::{Lexer, Token, symbol};
use crate::module::{Item, ItemKind, line_end};
use crate::syntax::{BasicBlock, Formal, GlobalVariable, Header, Operand};
use crate::{MAX_DEPTH, Module, Result, unreadable};

impl Module {
    pub(crate) fn header(&self, item: &Item) -> Result<Header<'_>> {
        let mut parser = Parser::new(self, &self.text[item.header.clone()]);
        parser.skip_to_type();
        let result = parser.ty()?;
        parser.lexer.take();
        parser.lexer.expect(b'(')?;
        let parameters = parser.list(b')', |parser| {
            if parser.lexer.eat_word("...") {
                return Ok(None);
            }
            let (ty, attributes) = (parser.ty()?, parser.attributes()?);
            let name = if matches!(parser.lexer.peek(), Token::Local(_)) { parser.lexer.local()? } else { "" };
            Ok(Some(Formal { name, ty, attributes }))
        })?;
        Ok(Header { result, parameters: parameters.into_iter().flatten().collect() })
    }

    /// The blocks of a function. There is at least one.
    pub(crate) fn body(&self, item: &Item, header: &Header) -> Vec<BasicBlock<'_>> {
        // An entry with no label takes the number after those of the parameters.
        let numbered = header.parameters.iter().filter(|formal| formal.name.parse::<u32>().is_ok()).count();
        let mut block = BasicBlock { label: numbered.to_string().into(), instructions: Vec::new() };
        let mut blocks = Vec::new();
        let mut rest = &self.text[item.body.clone()];
        while !rest.is_empty() {
            let statement;
            (statement, rest) = rest.split_at(statement_length(rest));
            let mut parser = Parser::new(self, statement);
            if let Some(label) = label(parser.lexer.clone()) {
                let next = BasicBlock { label: label.into(), instructions: Vec::new() };
                let previous = std::mem::replace(&mut block, next);
                blocks.extend((!previous.instructions.is_empty()).then_some(previous));
            } else if parser.lexer.peek() != Token::End {
                block.instructions.push(parser.instruction());
            }
        }
        blocks.push(block);
        blocks
    }

    pub(crate) fn global_variable(&self, item: &Item) -> Result<GlobalVariable<'_>> {
        let mut parser = Parser::new(self, &self.text[item.header.clone()]);
        let constant = loop {
            match parser.lexer.take() {
                Token::Word("constant") => break true,
                Token::Word("global") | Token::End => break false,
                _ => {}
            }
        };
        Ok(GlobalVariable { constant, initial: parser.typed()? })
    }

    /// The type of a variable that is only declared.
    pub(crate) fn declared_type(&self, item: &Item) -> Result<crate::syntax::Ty> {
        let mut parser = Parser::new(self, &self.text[item.header.clone()]);
        while !matches!(parser.lexer.take(), Token::Word("constant" | "global") | Token::End) {}
        parser.ty()
    }

    /// The function or variable that an item stands for.
    pub(crate) fn through_aliases(&self, mut index: usize) -> Result<usize> {
        for _ in 0..MAX_DEPTH {
            let item = &self.items[index];
            if item.kind != ItemKind::Alias {
                return Ok(index);
            }
            let mut parser = Parser::new(self, &self.text[item.header.clone()]);
            parser.skip_to_type();
            let ty = parser.ty()?;
            parser.lexer.expect(b',')?;
            // A constant expression is written here without its type.
            let target = match parser.lexer.peek() {
                Token::Word("bitcast" | "addrspacecast" | "getelementptr") => parser.operand(&ty)?,
                _ => parser.typed()?.operand,
            };
            let Operand::Global(name) = target.uncast() else {
                return Err(format!("uses `{}`, an alias for part of another object", item.symbol));
            };
            index = self.defined(&symbol(name)).ok_or_else(|| unreadable("an alias has no target"))?;
        }
        Err(unreadable("aliases form a cycle"))
    }
}

fn label(mut lexer: Lexer<'_>) -> Option<&str> {
    let (Token::Word(name) | Token::Number(name) | Token::String(name)) = lexer.take() else { return None };
    (lexer.peek() == Token::Punctuation(b':')).then_some(name)
}

/// The length of the first line, and of those that continue it.
fn statement_length(text: &str) -> usize {
    let start = if text.trim_start_matches(' ').starts_with("switch ") { text.find(']').unwrap_or(0) } else { 0 };
    let mut end = line_end(text, start);
    if text[end..].strip_prefix('\n').is_some_and(|next| next.trim_start_matches(' ').starts_with("to label ")) {
        end = line_end(text, end + 1);
    }
    text.len().min(end + 1)
}
