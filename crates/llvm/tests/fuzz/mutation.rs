//! Small changes to one function of an LLVM text, or to what it refers to. Most keep the text well formed.

use std::collections::{BTreeMap, HashMap};

use rand::Rng;
use rand::seq::IndexedRandom;

const NUMBERS: &str = "0 1 -1 2 7 8 63 64 65 127 128 4097 65536 2147483648 4294967295 4294967296 \
    9223372036854775807 -9223372036854775808 18446744073709551615 340282366920938463463374607431768211455 \
    0x7FF8000000000000 0xK3FFF8000000000000000 1e999 poison undef null zeroinitializer true";
const TYPES: &str = "i0,i1,i3,i8,i16,i24,i32,i64,i65,i128,i129,ptr,void,half,float,double,x86_fp80,{},{ i8 },[0 x i8],\
    [2 x ptr],[100000000 x {}],[4294967296 x i64],<0 x i8>,<4 x float>,<3 x i1>,<100000000 x i1>,label,metadata";
const STRAYS: [&str; 14] = ["", "", "(", ")", "[", "]", "{", "}", "<", "\"", ",", "=", "\n", "é"];

pub struct Sample<'a> {
    lines: Vec<&'a str>,
    /// The line that defines each global, named type and metadata node.
    homes: HashMap<&'a str, usize>,
    /// What follows each word somewhere, and so may stand there elsewhere.
    followers: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Sample<'a> {
    pub fn new(text: &'a str) -> Sample<'a> {
        let lines: Vec<&str> = text.lines().collect();
        let (mut homes, mut followers) = (HashMap::new(), HashMap::<_, Vec<_>>::new());
        for (number, line) in lines.iter().enumerate() {
            let words: Vec<&str> = tokens(line).into_iter().filter(|token| *token != " ").collect();
            if !line.starts_with([' ', ';']) {
                homes.extend(words.iter().find(|word| word.starts_with(['@', '!', '%'])).map(|name| (*name, number)));
            }
            words.windows(2).for_each(|pair| followers.entry(pair[0]).or_default().push(pair[1]));
        }
        for words in followers.values_mut() {
            words.sort_unstable();
            words.dedup();
        }
        Sample { lines, homes, followers }
    }

    pub fn mutant(&self, symbol: &str, random: &mut impl Rng) -> String {
        let start = [format!("@{symbol}"), format!("@\"{symbol}\"")].iter().find_map(|name| self.homes.get(&**name));
        let start = *start.unwrap_or_else(|| panic!("no `{symbol}`"));
        let end = start + self.lines[start..].iter().position(|line| *line == "}").unwrap();
        let mut changed = BTreeMap::<usize, String>::new();
        for _ in 0..*[1, 1, 1, 2, 3, 8].choose(random).unwrap() {
            let trail =
                self.walk(if random.random_ratio(1, 4) { start } else { random.random_range(start..end) }, random);
            let at = *trail.last().unwrap();
            let other = self.lines[random.random_range(start..end)];
            // Names on the way here make cycles.
            let near: Vec<&str> =
                trail.iter().flat_map(|&line| tokens(self.lines[line])).chain(tokens(other)).collect();
            let line = changed.get(&at).map_or(self.lines[at], String::as_str);
            let line = match random.random_range(0..16) {
                0 => String::new(),
                1 => format!("{line}\n{line}"),
                2 => format!("{other}\n{line}"),
                _ => self.with_another_token(line, &near, random),
            };
            changed.insert(at, line);
        }
        let line = |(number, line): (usize, &&'a str)| changed.get(&number).map_or(*line, String::as_str);
        self.lines.iter().enumerate().map(line).collect::<Vec<_>>().join("\n") + "\n"
    }

    /// Follows some references from a line.
    fn walk(&self, from: usize, random: &mut impl Rng) -> Vec<usize> {
        let mut trail = vec![from];
        for _ in 0..*[0, 0, 0, 0, 0, 1, 1, 2, 3, 4, 5, 7].choose(random).unwrap() {
            let names = tokens(self.lines[*trail.last().unwrap()]);
            let homes: Vec<usize> = names.iter().filter_map(|name| self.homes.get(name).copied()).collect();
            trail.extend(homes.choose(random));
        }
        trail
    }

    fn with_another_token(&self, line: &str, near: &[&str], random: &mut impl Rng) -> String {
        let tokens = tokens(line);
        let words: Vec<usize> = (0..tokens.len()).filter(|&at| tokens[at].starts_with(is_of_word)).collect();
        let Some(&at) = words.choose(random) else { return line.into() };
        let (token, before) = (tokens[at], tokens[..at].iter().rfind(|token| **token != " "));
        let is_type = |word: &str| word.starts_with("%struct") || TYPES.split(',').any(|ty| ty == word);
        let choices: Vec<&str> = match random.random_range(0..20) {
            0 => STRAYS.into(),
            1 => {
                let nests = [("[1 x ", "]"), ("{ ", " }"), ("!{", "}"), ("ptrtoint (ptr ", " to i64)")];
                let ((open, close), depth) = (nests.choose(random).unwrap(), 1 << random.random_range(0..15));
                let nested = [open.repeat(depth), token.into(), close.repeat(depth)].concat();
                return [tokens[..at].concat(), nested, tokens[at + 1..].concat()].concat();
            }
            2..6 => before.and_then(|before| self.followers.get(before)).cloned().unwrap_or_default(),
            _ if is_type(token) => TYPES.split(',').collect(),
            6..9 if token.starts_with('%') => NUMBERS.split_whitespace().collect(),
            _ if token.starts_with(['%', '@', '!']) => {
                near.iter().filter(|it| it.starts_with(&token[..1])).copied().collect()
            }
            _ if token.starts_with(|c: char| c.is_ascii_digit() || c == '-') => NUMBERS.split_whitespace().collect(),
            _ => before.and_then(|before| self.followers.get(before)).cloned().unwrap_or_default(),
        };
        let choice = choices.choose(random).copied().unwrap_or_default();
        // The same change all along the line keeps an instruction's types in agreement.
        let everywhere = random.random_ratio(1, 4);
        let replace = |(index, old)| if index == at || everywhere && old == token { choice } else { old };
        tokens.iter().copied().enumerate().map(replace).collect()
    }
}

fn is_of_word(c: char) -> bool {
    c.is_alphanumeric() || "%@!#_.$-+\"".contains(c)
}

/// Words, and the single characters between them.
fn tokens(mut line: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = line.chars().next() {
        let mut is_quoted = false;
        let ends = |c: char| {
            is_quoted ^= c == '"';
            !is_quoted && !is_of_word(c)
        };
        let (token, rest) = line.split_at(line.find(ends).unwrap_or(line.len()).max(first.len_utf8()));
        tokens.push(token);
        line = rest;
    }
    tokens
}
