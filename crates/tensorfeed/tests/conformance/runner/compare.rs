//! What the library gave, against what a case wants.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tensorfeed::tensor::{Scalar, Tensor, unravel};

pub(super) enum Found {
    Tensor(Tensor<'static>),
    Plain(Value),
    List(Vec<Found>),
    Members(Vec<(String, Found)>),
    /// A member that the library refuses to give, which matters only if it is wanted.
    Refused(String),
}

impl Found {
    pub(super) fn plain(value: impl Serialize) -> Self {
        Found::Plain(json!(value))
    }

    pub(super) fn members<'k>(members: impl IntoIterator<Item = (&'k str, Found)>) -> Self {
        Found::Members(members.into_iter().map(|(key, found)| (key.to_owned(), found)).collect())
    }

    pub(super) fn tensor(tensor: Result<impl Into<Tensor<'static>>, impl ToString>) -> Self {
        tensor.map_or_else(
            |error| Found::Refused(error.to_string()),
            |tensor| Found::Tensor(tensor.into()),
        )
    }

    pub(super) fn compare(&self, want: &Value, tolerance: f64) -> Result<(), String> {
        match (self, want) {
            (Found::Plain(found), _) if found == want => Ok(()),
            (Found::Plain(found), _) => Err(format!("expected {want}, found {found}")),
            (Found::Refused(message), _) => Err(format!("refused: {message}")),
            (Found::Tensor(found), _) => {
                let want = Tensor::deserialize(want)
                    .map_err(|error| format!("found a tensor, and `want` is none: {error}"))?;
                compare_tensors(found, &want, tolerance)
            }
            (Found::List(found), Value::Array(want)) if found.len() == want.len() => {
                (0..).zip(found.iter().zip(want)).try_for_each(|(item, (found, want))| {
                    found
                        .compare(want, tolerance)
                        .map_err(|failure| format!("item {item}: {failure}"))
                })
            }
            (Found::List(found), _) => Err(format!("expected {want}, found {} items", found.len())),
            (Found::Members(found), Value::Object(want)) => {
                want.iter().try_for_each(|(key, want)| {
                    let (_, found) = found
                        .iter()
                        .find(|(own, _)| own == key)
                        .ok_or_else(|| format!("`{key}` is missing"))?;
                    found.compare(want, tolerance).map_err(|failure| format!("`{key}`: {failure}"))
                })
            }
            (Found::Members(_), _) => Err(format!("expected {want}, found an object")),
        }
    }
}

fn compare_tensors(found: &Tensor<'_>, want: &Tensor<'_>, tolerance: f64) -> Result<(), String> {
    let kind = |tensor: &Tensor<'_>| format!("{}{:?}", tensor.dtype(), tensor.shape());
    if kind(found) != kind(want) {
        return Err(format!("expected {}, found {}", kind(want), kind(found)));
    }
    (0..want.len()).map(|position| unravel(position, want.shape())).try_for_each(|index| {
        match (want.get(&index), found.get(&index)) {
            (Some(Scalar::Float(want)), Some(Scalar::Float(found)))
                if (want - found).abs() <= tolerance =>
            {
                Ok(())
            }
            (Some(want), Some(found)) if want == found => Ok(()),
            (want, found) => {
                Err(format!("expected {} at index {index:?}, found {}", json!(want), json!(found)))
            }
        }
    })
}
