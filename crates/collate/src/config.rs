//! The stored form of a collator, and the checks that need no sample.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use tensorfeed_validate::{Port, Signature, TensorSpec};

use crate::columns::same_key;
use crate::settings::Kind;
use crate::{CollateCause, CollateError, Derived, Rule};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub(crate) default: Rule,
    pub(crate) rules: Keyed<Rule>,
    pub(crate) derived: Keyed<Derived>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) signature: Option<Signature>,
}

impl Config {
    pub(crate) fn check(&self) -> Result<(), CollateError> {
        self.default.check()?;
        let function = (self.default.0.kind == Kind::Function).then_some("function");
        if let Some(setting) = self.default.tied_to().map(|_| "like").or(function) {
            return Err(CollateCause::Conflict { setting, other: "the default rule" }.into());
        }
        for (key, rule) in self.rules.iter() {
            let checked = rule.check().and_then(|()| self.leader_of(rule));
            checked.map_err(|error| error.in_field(key))?;
        }
        self.derived
            .iter()
            .try_for_each(|(key, derived)| derived.check().map_err(|error| error.in_field(key)))
    }

    pub(crate) fn rule_for(&self, key: &str) -> &Rule {
        self.rules.get(key).unwrap_or(&self.default)
    }

    pub(crate) fn spec_for(&self, key: &str) -> Option<&TensorSpec> {
        self.signature.as_ref()?.get(key).map(Port::spec)
    }

    /// The key at the end of a chain of `like`.
    pub(crate) fn leader_of<'r>(&'r self, rule: &'r Rule) -> Result<Option<&'r str>, CollateError> {
        let Some(mut key) = rule.tied_to() else { return Ok(None) };
        for _ in self.rules.iter() {
            match self.rule_for(key).tied_to() {
                Some(next) => key = next,
                None => return Ok(Some(key)),
            }
        }
        Err(CollateCause::Conflict { setting: "like", other: "a field that leads back to it" }
            .into())
    }
}

/// A small map that keeps its order, and refuses to load a key twice.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Keyed<T>(Vec<(String, T)>);

impl<T> Keyed<T> {
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &T)> + Clone {
        self.0.iter().map(|(key, value)| (key.as_str(), value))
    }

    pub(crate) fn get(&self, key: &str) -> Option<&T> {
        self.iter().find_map(|(known, value)| same_key(known, key).then_some(value))
    }

    pub(crate) fn set(&mut self, key: String, value: T) {
        match self.0.iter_mut().find(|(known, _)| *known == key) {
            Some((_, old)) => *old = value,
            None => self.0.push((key, value)),
        }
    }
}

impl<T> Default for Keyed<T> {
    fn default() -> Self {
        Keyed(Vec::new())
    }
}

impl<T: Serialize> Serialize for Keyed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.iter())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Keyed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(KeyedVisitor(PhantomData))
    }
}

struct KeyedVisitor<T>(PhantomData<T>);

impl<'de, T: Deserialize<'de>> Visitor<'de> for KeyedVisitor<T> {
    type Value = Keyed<T>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a map from keys")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Keyed<T>, A::Error> {
        let mut keyed = Keyed::default();
        while let Some(key) = map.next_key::<String>()? {
            if keyed.get(&key).is_some() {
                let error = CollateError::from(CollateCause::RepeatedKey).in_field(&key);
                return Err(A::Error::custom(error));
            }
            let in_field = |error| A::Error::custom(format_args!("field `{key}`: {error}"));
            let value = map.next_value().map_err(in_field)?;
            keyed.0.push((key, value));
        }
        Ok(keyed)
    }
}
