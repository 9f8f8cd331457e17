//! Statements: every way to move data and control.

use rand::Rng;

use super::types::{Number, Type};
use super::{Generator, Variable};

impl Generator {
    /// The variables that they declare stay in scope.
    pub(super) fn statements(&mut self, depth: usize) {
        for _ in 0..self.rng.random_range(2..7) {
            match self.rng.random_range(0..if depth == 0 { 20 } else { 28 }) {
                0..3 => self.declare(),
                3 => self.declare_pointer(),
                4..10 => self.assign(),
                10 | 11 => self.copy(),
                12..15 => self.call(),
                15 | 16 => self.observe(self.variables.len() - 1),
                17 => self.jump(),
                18 => self.repoint(),
                19 => self.strings(),
                20 | 21 => self.choice(depth - 1),
                22 | 23 => self.counted_loop(depth - 1),
                24 => self.switch(depth - 1),
                25 => self.tangle(depth - 1),
                26 => self.heap(depth - 1),
                _ => self.variable_length(depth - 1),
            }
        }
    }

    fn block(&mut self, depth: usize) {
        let outer = self.variables.len();
        self.line("{");
        self.statements(depth);
        self.observe(outer);
        self.line("}");
        self.variables.truncate(outer);
    }

    /// Joins a part of each variable from `first` on to the hash.
    pub(super) fn observe(&mut self, first: usize) {
        for variable in self.variables.clone().split_off(first) {
            let place = self.place_in(&variable, None);
            let is_float = matches!(place.ty, Type::Number(number) if number.is_float());
            self.line(format!("mix{}({});", if is_float { "_real" } else { "" }, place.text));
        }
    }

    pub(super) fn leave(&mut self) {
        let value = self.value(&self.result.clone());
        let hashed = if self.result == Type::Number(Number::U64) { "hash ^ " } else { "" };
        self.line(format!("return {hashed}{value};"));
    }

    fn value(&mut self, ty: &Type) -> String {
        if let &Type::Number(number) = ty {
            return self.expression(number, 2);
        }
        let existing = self.place_of(ty, self.variables.len());
        existing.unwrap_or_else(|| format!("({}){}", ty.declare(""), self.initializer(ty)))
    }

    fn declare(&mut self) {
        let (name, ty) = (self.name(), self.any_type());
        let initial = self.initializer(&ty);
        self.line(format!("{} = {initial};", ty.declare(&name)));
        self.variables.push(Variable { name, ty, writable: true });
    }

    fn declare_pointer(&mut self) {
        let (name, ty) = (format!("(*{})", self.name()), self.value_type());
        let Some(target) = self.place_of(&ty, self.variables.len()) else { return };
        self.line(format!("{} = &{target};", ty.declare(&name)));
        self.variables.push(Variable { name, ty, writable: true });
    }

    /// Only to variables that outlive the pointer and are no pointers themselves, so that none can dangle.
    fn repoint(&mut self) {
        let index = self.rng.random_range(0..self.variables.len());
        let Variable { name, ty, .. } = self.variables[index].clone();
        let Some(pointer) = name.strip_prefix("(*").and_then(|name| name.strip_suffix(')')) else { return };
        if let Some(target) = self.place_of(&ty, index).filter(|target| !target.starts_with('(')) {
            let condition = self.condition(1);
            self.line(format!("if {condition} {pointer} = &{target};"));
        }
    }

    fn assign(&mut self) {
        let variable = self.pick(&self.variables.clone());
        let place = self.place_in(&variable, None);
        let (Type::Number(number), true) = (place.ty, variable.writable) else { return };
        let value = self.expression(number, 3);
        let (operator, value) = match number {
            Number::F64 if !place.addressable => ("=", format!("quiet({value})")),
            Number::F32 if !place.addressable => ("=", format!("quietf({value})")),
            Number::F32 | Number::F64 => (self.pick(&["=", "=", "+=", "*=", "/="]), value),
            Number::Int { signed: false, bits: 64 } => (self.pick(&["=", "+=", "-=", "*=", "^="]), value),
            Number::Int { bits: ..32, .. } => (self.pick(&["=", "+=", "-=", "&=", "|="]), value),
            _ => (self.pick(&["=", "=", "^=", "&=", "|="]), value),
        };
        self.line(format!("{} {operator} {value};", place.text));
    }

    fn copy(&mut self) {
        let ty = self.value_type();
        let visible = self.variables.len();
        let (Some(to), Some(from)) = (self.place_of(&ty, visible), self.place_of(&ty, visible)) else { return };
        let statement = match self.rng.random_range(0..4) {
            0 => format!("memmove(&{to}, &{from}, sizeof {to});"),
            1 => format!("memset(&{to}, 0, sizeof {to});"),
            _ => format!("{to} = {from};"),
        };
        self.line(statement);
    }

    fn call(&mut self) {
        let helper = self.pick(&self.helpers.clone());
        let mut arguments = Vec::new();
        for (ty, by_pointer) in &helper.parameters {
            let argument = if *by_pointer { self.place_of(ty, self.variables.len()) } else { Some(self.value(ty)) };
            let argument = argument.unwrap_or_else(|| {
                let (name, initial) = (self.name(), self.initializer(ty));
                self.line(format!("{} = {initial};", ty.declare(&name)));
                name
            });
            arguments.push(format!("{}{argument}", if *by_pointer { "&" } else { "" }));
        }
        let twin = self.helpers.iter().find(|it| it.parameters == helper.parameters && it.result == helper.result);
        let callee = match twin.map(|twin| twin.name.clone()).filter(|_| self.chance(3)) {
            Some(twin) => format!("({} ? {} : {twin})", self.condition(1), helper.name),
            None => helper.name,
        };
        let name = self.name();
        self.line(format!("{} = {callee}({});", helper.result.declare(&name), arguments.join(", ")));
        self.variables.push(Variable { name, ty: helper.result, writable: true });
    }

    fn jump(&mut self) {
        let condition = self.condition(1);
        self.line(format!("if {condition}"));
        let statement = match self.rng.random_range(0..8) {
            0 => return self.leave(),
            1..4 if self.loops > 0 => self.pick(&["break;", "continue;"]).to_owned(),
            4.. if !self.labels.is_empty() => format!("goto {};", self.pick(&self.labels.clone())),
            _ => "mix(1);".to_owned(),
        };
        self.line(statement);
    }

    fn choice(&mut self, depth: usize) {
        let condition = self.condition(2);
        self.line(format!("if {condition}"));
        self.block(depth);
        if self.chance(2) {
            self.line("else");
            self.block(depth);
        }
    }

    fn counted_loop(&mut self, depth: usize) {
        let (name, limit) = (self.name(), self.expression(Number::I32, 1));
        let (head, tail) = match self.rng.random_range(0..3) {
            0 => (format!("for (; {name} <= ({limit} & 3); {name}++)"), String::new()),
            1 => (format!("while ({name}++ < 3 && {limit} != 1)"), String::new()),
            _ => ("do".to_owned(), format!("while (++{name} < 3);")),
        };
        self.line(format!("int32_t {name} = 0;\n{head}"));
        self.variables.push(Variable { name, ty: Type::Number(Number::I32), writable: false });
        self.loops += 1;
        self.block(depth);
        self.loops -= 1;
        self.line(tail);
    }

    fn switch(&mut self, depth: usize) {
        let ty = self.integer();
        let (value, stride) = (self.expression(ty, 2), self.pick(&[1, 1, 1_000_000_007i64 << 8]));
        self.line(format!("switch ({value} % 4 * {stride}) {{"));
        for key in [2, -1, 0, 1, 3] {
            if self.chance(2) {
                self.line(if key == 0 { "default:".to_owned() } else { format!("case {}:", key * stride) });
                self.block(depth);
                let end = self.pick(&["break;", "break;", ""]);
                self.line(end);
            }
        }
        self.line("}");
    }

    /// A loop with two entries, and a label after it to jump out to.
    fn tangle(&mut self, depth: usize) {
        let (count, condition) = (self.name(), self.condition(1));
        self.line(format!("int {count} = 0;\nif {condition} goto {count}_middle;\n{count}_top:"));
        self.labels.push(format!("{count}_end"));
        self.block(depth);
        self.line(format!("{count}_middle:"));
        self.block(depth);
        self.labels.pop();
        self.line(format!("if (++{count} < 2) goto {count}_top;\n{count}_end:;"));
    }

    fn heap(&mut self, depth: usize) {
        let (name, element, length) = (self.name(), self.value_type(), self.rng.random_range(1..5));
        self.line(format!("{} = calloc({length} + 2, sizeof *{name});", element.declare(&format!("*{name}"))));
        self.variables.push(Variable {
            name: name.clone(),
            ty: Type::Array(Box::new(element), length),
            writable: true,
        });
        self.array_block(depth);
        self.line(format!("{name} = realloc({name}, {length} * sizeof *{name});"));
        self.observe(self.variables.len() - 1);
        self.line(format!("free({name});"));
        self.variables.pop();
    }

    fn variable_length(&mut self, depth: usize) {
        let (name, element, extra) = (self.name(), self.value_type(), self.expression(Number::I32, 1));
        self.line(format!("{{ {};", element.declare(&format!("{name}[3 + ({extra} & 7)]"))));
        self.line(format!("memset({name}, 0, sizeof {name}); mix(sizeof {name});"));
        self.variables.push(Variable { name, ty: Type::Array(Box::new(element), 3), writable: true });
        self.array_block(depth);
        self.observe(self.variables.len() - 1);
        self.variables.pop();
        self.line("}");
    }

    /// A block that is sure to write to the newest variable.
    fn array_block(&mut self, depth: usize) {
        let array = self.variables[self.variables.len() - 1].clone();
        let Type::Array(element, _) = &array.ty else { unreachable!("the newest variable is an array") };
        let (place, value) = (self.place_in(&array, Some(element)), self.value(element));
        self.line(format!("{} = {value};", place.text));
        self.block(depth);
    }

    fn strings(&mut self) {
        let (n, s) = (self.expression(Number::U64, 1), self.name());
        self.line(format!("{{ uint64_t n = {n}; char {s}[40] = \"\"; const char *word = &\"breakpoint\"[n % 11];"));
        self.line(format!("strcpy({s}, word);"));
        for _ in 0..3 {
            let statement = self.pick(&[
                "strcat(S, word + (*word != 0));",
                "strncpy(S, \"peak\", n % 7);",
                "strncat(S, \"tilt\", n % 6);",
                "mix(strlen(S));",
                "mix(sign(strcmp(S, \"point\")));",
                "mix(sign(strncmp(S, \"poise\", n % 6)));",
                "mix(sign(memcmp(S, \"kp\\xff\", 3)));",
                "mix(strchr(S, 'p') ? strchr(S, 'p') - S : -1);",
                "mix(strrchr(S, 't') ? strrchr(S, 't') - S : -1);",
                "mix(strstr(S, \"oin\") != 0);",
                "mix(memchr(S, 'k', n % 9) != 0);",
                "memmove(S + 1, S, 8);",
            ]);
            self.line(statement.replace('S', &s));
        }
        self.line(format!("for (char *c = {s}; *c; c++) mix(*c); }}"));
    }
}
