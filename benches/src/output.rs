//! Outputs as flat numbers, so that any two contenders' can be compared.

use std::collections::HashMap;

use anyhow::{Result, bail, ensure};
use half::{bf16, f16};
use ndarray::{ArrayBase, Data, Dimension};
use tensorfeed::{
    collate::{Batch, Joined, Padded},
    remap::{Table, Vocab},
    tensor::{Scalar, Tensor, with_number},
};

/// An element of an input or an output.
pub(crate) trait Number: Copy {
    const NUMPY_DTYPE: &str;
    fn to_f64(self) -> f64;
    fn append_bytes(self, bytes: &mut Vec<u8>);
}

macro_rules! numbers {
    ($($type:ty => $dtype:literal),*; |$value:ident| $to_f64:expr, $to_bytes:expr) => {$(
        impl Number for $type {
            const NUMPY_DTYPE: &str = $dtype;
            fn to_f64(self) -> f64 {
                let $value = self;
                $to_f64
            }
            fn append_bytes(self, bytes: &mut Vec<u8>) {
                let $value = self;
                bytes.extend($to_bytes);
            }
        }

        impl Output for $type {
            fn append_to(&self, numbers: &mut Vec<f64>) {
                numbers.push(Number::to_f64(*self));
            }
        }
    )*};
}

numbers! {
    i8 => "int8", i16 => "int16", i32 => "int32", i64 => "int64",
    u8 => "uint8", u16 => "uint16", u32 => "uint32", u64 => "uint64", usize => "uintp",
    f32 => "float32", f64 => "float64";
    |value| value as f64, value.to_ne_bytes()
}
numbers! { f16 => "float16", bf16 => "bfloat16"; |value| f64::from(value), value.to_ne_bytes() }
numbers! { bool => "bool"; |value| f64::from(value), [u8::from(value)] }

/// What a contender makes.
pub(crate) trait Output {
    /// Appends every value, in row-major order.
    fn append_to(&self, numbers: &mut Vec<f64>);

    fn numbers(&self) -> Vec<f64> {
        let mut numbers = Vec::new();
        self.append_to(&mut numbers);
        numbers
    }
}

impl<T: Output> Output for [T] {
    fn append_to(&self, numbers: &mut Vec<f64>) {
        self.iter().for_each(|item| item.append_to(numbers));
    }
}

impl<T: Output> Output for Vec<T> {
    fn append_to(&self, numbers: &mut Vec<f64>) {
        self.as_slice().append_to(numbers);
    }
}

impl<T: Output + ?Sized> Output for &T {
    fn append_to(&self, numbers: &mut Vec<f64>) {
        T::append_to(self, numbers);
    }
}

impl<A: Output, B: Output> Output for (A, B) {
    fn append_to(&self, numbers: &mut Vec<f64>) {
        self.0.append_to(numbers);
        self.1.append_to(numbers);
    }
}

impl<S: Data<Elem: Output>, D: Dimension> Output for ArrayBase<S, D> {
    fn append_to(&self, numbers: &mut Vec<f64>) {
        self.iter().for_each(|item| item.append_to(numbers));
    }
}

impl Output for Tensor<'_> {
    fn append_to(&self, numbers: &mut Vec<f64>) {
        // Text gives no values, so comparing it fails.
        with_number!(self.dtype(), T => self.to_vec::<T>().unwrap_or_default().append_to(numbers), str => ());
    }
}

/// Outputs that are compared by one of their parts.
macro_rules! by_part {
    ($([$($generics:tt)*] $type:ty => |$this:ident| $part:expr;)*) => {$(
        impl<$($generics)*> Output for $type {
            fn append_to(&self, numbers: &mut Vec<f64>) {
                let $this = self;
                $part.append_to(numbers);
            }
        }
    )*};
}

by_part! {
    [] str => |text| text.as_bytes();
    [] String => |text| text.as_bytes();
    [] Scalar => |key| key.to::<String>().unwrap_or_else(|_| key.to_string());
    [D: Output] Padded<D> => |padded| padded.data();
    [D: Output] Joined<D> => |joined| joined.data();
    [] Batch => |batch| Vec::from_iter(batch.tensors().map(|(_, tensor)| tensor));
    [] Table => |table| by_id(table.entries());
    [] Vocab => |vocab| by_id(vocab.iter());
    [K: ToString, S] HashMap<K, i64, S> => |map| by_id(map.iter().map(|(key, &id)| (key.to_string(), id)));
}

fn by_id<K>(entries: impl IntoIterator<Item = (K, i64)>) -> Vec<(K, i64)> {
    let mut entries = Vec::from_iter(entries);
    entries.sort_by_key(|entry| entry.1);
    entries
}

/// Fails unless each of the values that `name` gave is within `tolerance` of ours.
pub(crate) fn compare(name: &str, theirs: &[f64], ours: &[f64], tolerance: f64) -> Result<()> {
    let (found, expected) = (theirs.len(), ours.len());
    ensure!(found == expected, "{name} gives {found} values, but ours gives {expected}");
    let agree = |a: f64, b: f64| a == b || (a - b).abs() <= tolerance || a.is_nan() && b.is_nan();
    if let Some(at) = theirs.iter().zip(ours).position(|(&a, &b)| !agree(a, b)) {
        bail!("{name} gives {} at index {at}, but ours gives {}", theirs[at], ours[at]);
    }
    Ok(())
}
