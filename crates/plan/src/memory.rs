//! Vectors whose allocation failure is an error, not an abort.

use crate::PlanError;

pub(crate) fn reserve<T>(vec: &mut Vec<T>, more: usize) -> Result<(), PlanError> {
    vec.try_reserve(more).map_err(|_| PlanError::Allocation {
        bytes: vec.len().saturating_add(more).saturating_mul(size_of::<T>()),
    })
}

pub(crate) fn push<T>(vec: &mut Vec<T>, item: T) -> Result<(), PlanError> {
    reserve(vec, 1)?;
    vec.push(item);
    Ok(())
}

pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>, PlanError> {
    let mut vec = Vec::new();
    reserve(&mut vec, capacity)?;
    Ok(vec)
}

pub(crate) fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, PlanError> {
    let mut vec = with_capacity(items.len())?;
    vec.extend(items);
    Ok(vec)
}

pub(crate) fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>, PlanError> {
    collect(std::iter::repeat_n(value, len))
}
