//! Whole inputs as JSON: the parameters of one call or of a sequence, and what the outside world supplies.

use ir::Diagnostic;
use serde_json::{Map, Value};

use crate::json::{names_of, read_record};
use crate::{Calls, Length, Shape, Subject};

type Named<'a> = (&'a str, &'a Shape);

impl Subject {
    /// The input of an execution with these cells, which wrote these words. Of a sequence, the last call begun.
    pub fn input_to_json(&self, cells: &[u64], words: &[u64]) -> Value {
        let mut input = self.call_to_json(self.earlier_count(words), cells, words);
        let supplied = self.outside_inputs().map(|(name, shape)| (name.into(), shape.to_json(cells, cells, words)));
        input.extend(supplied.filter(|(_, value)| value.as_array().is_none_or(|items| !items.is_empty())));
        Value::Object(input)
    }

    /// The calls before the one that `input_to_json` gives.
    pub fn earlier_to_json(&self, cells: &[u64], words: &[u64]) -> Vec<Value> {
        (0..self.earlier_count(words)).map(|call| Value::Object(self.call_to_json(call, cells, words))).collect()
    }

    /// The cells for an input that follows the `earlier` calls. What carries over is taken from the first call.
    /// A parameter that the function can write through may be left out, and is then zeros.
    pub fn input_from_json(&self, input: &Value, earlier: &[Value]) -> Result<Vec<u64>, Diagnostic> {
        let most = self.calls.as_ref().map_or(1, |calls| calls.cells.len());
        if earlier.len() >= most {
            let message = format!("the input has {} calls, and at most {most} can be made", earlier.len() + 1);
            return Err(Diagnostic::new(message));
        }
        let mut cells = vec![0; self.cells.len()];
        if let Some(calls) = &self.calls {
            cells[calls.count_cell] = earlier.len() as u64 + 1;
        }
        for (call, given) in earlier.iter().chain([input]).enumerate() {
            self.read_call(call, given, &mut cells).map_err(|error| in_call(error, call, earlier))?;
        }
        for (name, shape) in self.outside_inputs() {
            self.read_outside(name, shape, input.get(name), &mut cells)?;
        }
        Ok(cells)
    }

    /// After a run on an input that wrote `words`: fails if a list had fewer items than the other inputs call for.
    pub fn check_list_lengths(&self, input: &Value, earlier: &[Value], words: &[u64]) -> Result<(), Diagnostic> {
        for (call, given) in earlier.iter().chain([input]).enumerate().take(self.earlier_count(words) + 1) {
            for (name, shape) in self.parameters(call).into_iter().filter(|(name, _)| self.is_given(name, call)) {
                shape.check_lengths(&given[name], name, words).map_err(|error| in_call(error, call, earlier))?;
            }
        }
        Ok(())
    }

    fn earlier_count(&self, words: &[u64]) -> usize {
        self.calls.as_ref().map_or(0, |calls| (words[calls.begun_word] as usize).clamp(1, calls.cells.len()) - 1)
    }

    fn outside_inputs(&self) -> impl Iterator<Item = Named<'_>> {
        self.outside.iter().map(|&index| (self.inputs[index].0.as_str(), &self.inputs[index].1))
    }

    /// The inputs of one call in their declared order. Those that carry over are as they are at the first.
    fn parameters(&self, call: usize) -> Vec<Named<'_>> {
        let is_shared =
            |k: &usize| !self.outside.contains(k) && self.calls.as_ref().is_none_or(|calls| calls.list != *k);
        let shared = (0..self.inputs.len()).filter(is_shared).map(|k| &self.inputs[k]);
        let mut all: Vec<Named> = shared.chain(self.own(call)).map(|(name, shape)| (name.as_str(), shape)).collect();
        if let Some(Calls { order, .. }) = &self.calls {
            all.sort_by_key(|(name, _)| order.iter().position(|other| other == name));
        }
        all
    }

    /// The arguments that a call of a sequence has to itself.
    fn own(&self, call: usize) -> &[(String, Shape)] {
        match self.calls.as_ref().and_then(|calls| self.inputs[calls.list].1.parts().nth(call)) {
            Some(Shape::Record(fields)) => fields,
            _ => &[],
        }
    }

    /// Whether an input takes its value from the cells at this call, and not from the calls before.
    fn is_given(&self, name: &str, call: usize) -> bool {
        call == 0 || self.own(call).iter().any(|(other, _)| other == name)
    }

    fn call_to_json(&self, call: usize, cells: &[u64], words: &[u64]) -> Map<String, Value> {
        let state = self.calls.as_ref().and_then(|calls| calls.states.get(call.checked_sub(1)?));
        let entry = |(name, shape): Named| {
            let mut value = shape.to_json(cells, cells, words);
            if !self.is_given(name, call) && self.is_effect(name) {
                let (_, recorded) = state?.iter().find(|(other, _)| other == name)?;
                value = recorded.laid_over(value, cells, words);
            }
            Some((name.to_owned(), value))
        };
        self.parameters(call).into_iter().filter_map(entry).collect()
    }

    fn is_effect(&self, name: &str) -> bool {
        self.effects.iter().any(|(other, _)| other == name)
    }

    fn read_call(&self, call: usize, given: &Value, cells: &mut [u64]) -> Result<(), Diagnostic> {
        let mut fields = self.parameters(call);
        let Value::Object(given) = given else {
            let help = format!("`{}` takes {}", self.name, names_of(fields.iter().map(|(name, _)| *name)));
            return Err(Diagnostic::new("the input must be a JSON object, with a key for each parameter").help(help));
        };
        fields.extend(self.outside_inputs());
        let is_wanted = |name: &str| self.is_given(name, call) && self.outside_inputs().all(|(other, _)| other != name);
        read_record(&fields, given, "", &is_wanted, &|name| self.is_effect(name), cells)
    }

    /// What is left out is zero, or the least value that may be supplied if zero may not.
    fn read_outside(
        &self,
        name: &str,
        shape: &Shape,
        given: Option<&Value>,
        cells: &mut [u64],
    ) -> Result<(), Diagnostic> {
        for leaf in shape.leaves(name) {
            let cell = &self.cells[leaf.index];
            if cell.scalar.number(cell.low) > 0.0 || cell.scalar.number(cell.high) < 0.0 {
                cells[leaf.index] = cell.low;
            }
        }
        match (shape, given) {
            (_, None) => Ok(()),
            (Shape::List { items, length: Length::Full }, Some(Value::Array(given))) if given.len() < items.len() => {
                Shape::read_items(items, given, name, cells)
            }
            (_, Some(given)) => shape.read(given, name, cells),
        }
    }
}

fn in_call(error: Diagnostic, call: usize, earlier: &[Value]) -> Diagnostic {
    if earlier.is_empty() {
        return error;
    }
    Diagnostic { message: format!("in call {}, {}", call + 1, error.message), ..error }
}

impl Shape {
    /// The value of an effect, with what cannot be written, and so is no part of it, taken from `input`.
    fn laid_over(&self, mut input: Value, cells: &[u64], words: &[u64]) -> Value {
        match (self, &mut input) {
            (Shape::Record(fields), Value::Object(members)) => {
                for (name, shape) in fields {
                    let member = members.entry(name).or_insert(Value::Null);
                    *member = shape.laid_over(member.take(), cells, words);
                }
                input
            }
            (Shape::List { items, length }, Value::Array(given)) => {
                let used = items[..length.resolve(items.len(), cells, words)].iter().enumerate();
                used.map(|(k, item)| item.laid_over(given.get_mut(k).map_or(Value::Null, Value::take), cells, words))
                    .collect()
            }
            _ => self.to_json(words, cells, words),
        }
    }
}
