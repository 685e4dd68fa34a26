//! What a slice takes from one axis.

use std::fmt;
use std::ops::{Range, RangeFrom, RangeFull, RangeTo};

use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// What a [`Slice`](crate::Slice) takes from one axis. Negative positions count from the end.
///
/// | NumPy | Rust | JSON |
/// | --- | --- | --- |
/// | `-1` | `Index::At(-1)`, `(-1).into()` | `-1` |
/// | `1:` | `(1..).into()` | `{"start": 1}` |
/// | `1:-1:2` | `Index::range(1, -1, 2)` | `{"start": 1, "stop": -1, "step": 2}` |
/// | `[2, 0]` | `vec![2, 0].into()` | `[2, 0]` |
/// | `:` | `Index::All`, `(..).into()` | `null` |
/// | `...` | `Index::Ellipsis` | `"..."` |
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Index {
    /// One position. The axis is dropped.
    At(isize),
    /// A range as in NumPy: ends outside the axis are moved to it, and a negative step walks back.
    Range {
        /// The first position, or `None` to start at the axis's end that the step leads away from.
        start: Option<isize>,
        /// The position to stop before, or `None` to go on to the axis's end.
        stop: Option<isize>,
        /// The distance between positions, which is not 0.
        step: isize,
    },
    /// These positions, in this order. Lists on several axes each select on their own.
    List(Vec<isize>),
    /// The whole axis.
    All,
    /// The whole of as many axes as the other entries leave.
    Ellipsis,
}

impl Index {
    /// NumPy's `start:stop:step`, where `None` is an open end.
    pub fn range(
        start: impl Into<Option<isize>>,
        stop: impl Into<Option<isize>>,
        step: isize,
    ) -> Self {
        Index::Range { start: start.into(), stop: stop.into(), step }
    }

    /// The positions that the axis must have.
    pub(super) fn positions(&self) -> &[isize] {
        match self {
            Index::At(position) => std::slice::from_ref(position),
            Index::List(positions) => positions,
            _ => &[],
        }
    }

    /// The least size of an axis that has them all.
    pub(super) fn reach(&self) -> usize {
        let reach = |&position: &isize| position.unsigned_abs() + usize::from(position >= 0);
        self.positions().iter().map(reach).max().unwrap_or(0)
    }
}

macro_rules! index_from {
    ($($type:ty => |$value:pat_param| $index:expr;)*) => {$(
        impl From<$type> for Index {
            fn from($value: $type) -> Self {
                $index
            }
        }
    )*};
}

index_from! {
    isize => |position| Index::At(position);
    Range<isize> => |range| Index::range(range.start, range.end, 1);
    RangeFrom<isize> => |range| Index::range(range.start, None, 1);
    RangeTo<isize> => |range| Index::range(None, range.end, 1);
    RangeFull => |_| Index::All;
    Vec<isize> => |positions| Index::List(positions);
}

const ELLIPSIS: &str = "...";

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct StoredRange {
    start: Option<isize>,
    stop: Option<isize>,
    step: Option<isize>,
}

impl Serialize for Index {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match *self {
            Index::At(position) => position.serialize(serializer),
            Index::Range { start, stop, step } => {
                StoredRange { start, stop, step: Some(step) }.serialize(serializer)
            }
            Index::List(ref positions) => positions.serialize(serializer),
            Index::All => serializer.serialize_unit(),
            Index::Ellipsis => serializer.serialize_str(ELLIPSIS),
        }
    }
}

impl<'de> Deserialize<'de> for Index {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(IndexVisitor)
    }
}

struct IndexVisitor;

impl<'de> Visitor<'de> for IndexVisitor {
    type Value = Index;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(r#"a position, a list of them, {"start", "stop", "step"}, null or "...""#)
    }

    fn visit_i64<E: Error>(self, position: i64) -> Result<Index, E> {
        let refusal = |_| E::invalid_value(Unexpected::Signed(position), &self);
        position.try_into().map(Index::At).map_err(refusal)
    }

    fn visit_u64<E: Error>(self, position: u64) -> Result<Index, E> {
        let refusal = |_| E::invalid_value(Unexpected::Unsigned(position), &self);
        position.try_into().map(Index::At).map_err(refusal)
    }

    fn visit_unit<E: Error>(self) -> Result<Index, E> {
        Ok(Index::All)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Index, E> {
        if text == ELLIPSIS {
            Ok(Index::Ellipsis)
        } else {
            Err(E::invalid_value(Unexpected::Str(text), &self))
        }
    }

    fn visit_seq<A: SeqAccess<'de>>(self, positions: A) -> Result<Index, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(positions)).map(Index::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, range: A) -> Result<Index, A::Error> {
        let StoredRange { start, stop, step } =
            Deserialize::deserialize(MapAccessDeserializer::new(range))?;
        Ok(Index::Range { start, stop, step: step.unwrap_or(1) })
    }
}
