//! What every stored form must do.

use std::fmt::Debug;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Loads JSON. What loads must be stored, load again, and then be stored alike.
pub fn load_stably<T: Serialize + DeserializeOwned>(json: &[u8]) -> Option<[T; 2]> {
    let store = |value: &T| serde_json::to_string(value).expect("what loads can be stored");
    let value = serde_json::from_slice(json).ok()?;
    let stored = store(&value);
    let again = serde_json::from_str(&stored).unwrap_or_else(|error| panic!("{stored}: {error}"));
    assert_eq!(store(&again), stored);
    Some([value, again])
}

/// Like [`load_stably`], and the two values must also be equal.
pub fn load<T: Serialize + DeserializeOwned + PartialEq + Debug>(json: &[u8]) -> Option<T> {
    let [value, again] = load_stably::<T>(json)?;
    assert_eq!(value, again);
    Some(value)
}
