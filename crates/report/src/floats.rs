//! Floats in JSON, which has no word for the infinities and NaN. For `#[serde(with)]`.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// A float, or a container of them.
pub trait Floats: Sized {
    fn to_json(&self) -> Value;

    fn from_json(value: &Value) -> Option<Self>;
}

pub fn serialize<S: Serializer>(floats: &impl Floats, serializer: S) -> Result<S::Ok, S::Error> {
    floats.to_json().serialize(serializer)
}

pub fn deserialize<'de, D: Deserializer<'de>, T: Floats>(deserializer: D) -> Result<T, D::Error> {
    let value = Value::deserialize(deserializer)?;
    T::from_json(&value).ok_or_else(|| D::Error::custom(format!("expected floats, and found {value}")))
}

impl Floats for f64 {
    fn to_json(&self) -> Value {
        if self.is_finite() { Value::from(*self) } else { Value::from(self.to_string().to_lowercase()) }
    }

    fn from_json(value: &Value) -> Option<f64> {
        match value.as_str() {
            Some("inf") => Some(f64::INFINITY),
            Some("-inf") => Some(f64::NEG_INFINITY),
            Some(text) => text.starts_with("nan").then_some(f64::NAN),
            None => value.as_f64(),
        }
    }
}

impl<T: Floats> Floats for Option<T> {
    fn to_json(&self) -> Value {
        self.as_ref().map_or(Value::Null, T::to_json)
    }

    fn from_json(value: &Value) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::from_json(value).map(Some) }
    }
}

impl<T: Floats> Floats for Vec<T> {
    fn to_json(&self) -> Value {
        self.iter().map(T::to_json).collect()
    }

    fn from_json(value: &Value) -> Option<Self> {
        value.as_array()?.iter().map(T::from_json).collect()
    }
}

impl<T: Floats> Floats for [T; 2] {
    fn to_json(&self) -> Value {
        self.iter().map(T::to_json).collect()
    }

    fn from_json(value: &Value) -> Option<Self> {
        Vec::from_json(value)?.try_into().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_float_reads_back() {
        let floats = vec![0.1, -0.0, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
        assert_eq!(floats.to_json().to_string(), r#"[0.1,-0.0,"inf","-inf","nan"]"#);
        let bits = |floats: &[f64]| floats.iter().map(|it| it.to_bits()).collect::<Vec<_>>();
        assert_eq!(bits(&Vec::from_json(&floats.to_json()).unwrap()), bits(&floats));
    }
}
