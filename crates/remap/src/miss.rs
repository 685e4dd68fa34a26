//! What becomes of a key that is not in a table.

use serde::{Deserialize, Serialize};
use tensorfeed_core_tensor::Number;
use xxhash_rust::xxh3::xxh3_64;

use crate::key::KeyRef;
use crate::{Id, RemapError};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum Miss {
    #[default]
    Error,
    DefaultId(i64),
    Buckets {
        first: i64,
        count: u64,
    },
}

impl Miss {
    pub(crate) fn checked(self) -> Result<Self, RemapError> {
        match self {
            Miss::Buckets { first, count }
                if count == 0 || first.checked_add_unsigned(count - 1).is_none() =>
            {
                Err(RemapError::Buckets { first, count })
            }
            _ => Ok(self),
        }
    }

    /// Like a pad value, these ids are checked before any key needs them.
    #[inline]
    pub(crate) fn check_fits<T: Id>(self) -> Result<(), RemapError> {
        let ends = match self {
            Miss::Error => return Ok(()),
            Miss::DefaultId(id) => [id, id],
            Miss::Buckets { first, count } => [first, first.wrapping_add_unsigned(count - 1)],
        };
        match ends.into_iter().find(|id| id.cast::<T>().is_none()) {
            Some(id) => Err(RemapError::MissDoesNotFit { id, dtype: T::DTYPE }),
            None => Ok(()),
        }
    }

    #[inline]
    pub(crate) fn id(self, key: KeyRef<'_>) -> Option<i64> {
        match self {
            Miss::Error => None,
            Miss::DefaultId(id) => Some(id),
            Miss::Buckets { first, count } => {
                Some(first.wrapping_add_unsigned(stable_hash(key)? % count))
            }
        }
    }
}

/// Trained models depend on the bucket of each key, so this must never change.
#[inline(never)]
fn stable_hash(key: KeyRef<'_>) -> Option<u64> {
    match key {
        KeyRef::Text(text) => Some(xxh3_64(text.as_bytes())),
        KeyRef::Integer(integer) => Some(xxh3_64(&integer.to_le_bytes())),
        KeyRef::Other(_) => None,
    }
}
